/* The server's types, and where it would change a value without a word. */
#include "db/maria.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_DIGITS = 65, MOST_SCALE = 30, USUAL_DIGITS = 38, LONGEST_VARCHAR = 16000 };

/* An enum or a set would take a number for the place of a member, and E, é or "e " for e. */
#define EXACT_FIELD "CONVERT(" MARIA_FIELD " USING utf8mb4) COLLATE utf8mb4_bin"
#define SECONDS "CAST(" MARIA_FIELD " AS DECIMAL(20, 6))"

/* The server takes an instant only by way of its own zone's clock, which shows one hour twice. */
static const char instant_sql[] =
    "IF(" MARIA_FIELD " IS NULL OR LOCATE(':', " MARIA_FIELD "), " MARIA_FIELD
    ", IF(UNIX_TIMESTAMP(FROM_UNIXTIME(" SECONDS ")) = " SECONDS ", FROM_UNIXTIME(" SECONDS
    "), 'out of range, or ambiguous without ?time_zone=UTC in the target'))";

static const struct {
    const char *name;
    TypeKind kind;
    int bits; /* of an integer */
    unsigned quirks;
} known_types[] = {
    {"tinyint", TYPE_INTEGER, 8, 0},
    {"smallint", TYPE_INTEGER, 16, 0},
    {"mediumint", TYPE_INTEGER, 24, 0},
    {"int", TYPE_INTEGER, 32, 0},
    {"bigint", TYPE_INTEGER, 64, 0},
    {"year", TYPE_INTEGER, 16, 0},
    {"bit", TYPE_INTEGER, 64, 0},
    {"decimal", TYPE_DECIMAL, 0, 0},
    {"float", TYPE_FLOAT, 0, QUIRK_AS_SINGLE | QUIRK_NO_NAN},
    {"double", TYPE_FLOAT, 0, QUIRK_AS_DOUBLE | QUIRK_NO_NAN},
    {"date", TYPE_DATE, 0, 0},
    {"time", TYPE_TIME, 0, QUIRK_DURATION},
    {"datetime", TYPE_TIMESTAMP, 0, 0},
    {"timestamp", TYPE_TIMESTAMPTZ, 0, 0},
    {"char", TYPE_TEXT, 0, QUIRK_PADDED},
    {"varchar", TYPE_TEXT, 0, 0},
    {"tinytext", TYPE_TEXT, 0, 0},
    {"text", TYPE_TEXT, 0, 0},
    {"mediumtext", TYPE_TEXT, 0, 0},
    {"longtext", TYPE_TEXT, 0, 0},
    {"enum", TYPE_TEXT, 0, 0},
    {"set", TYPE_TEXT, 0, 0},
    {"json", TYPE_TEXT, 0, QUIRK_NOT_TEXT | QUIRK_JSON_DOUBLES},
    {"uuid", TYPE_TEXT, 0, QUIRK_NOT_TEXT},
    {"inet4", TYPE_TEXT, 0, QUIRK_NOT_TEXT},
    {"inet6", TYPE_TEXT, 0, QUIRK_NOT_TEXT},
    {"", TYPE_BLOB, 0, 0}, /* all others, with the geometries in their stored form */
};

static void limit_integer(Span name, const char *declared, int bits, Type *type,
                          MariaColumn *detail)
{
    const bool is_bit = span_is(name, "bit");
    const bool is_unsigned = is_bit || strstr(declared, "unsigned");
    bits = is_bit ? (int)strtol(declared + strlen("bit("), NULL, 10) : bits;
    detail->expression = is_bit ? "CAST(" MARIA_FIELD " AS UNSIGNED)" : NULL;
    if (bits == 64 && is_unsigned) {
        *type = type_of(TYPE_DECIMAL);
        type_apply_limits(type, "(20,0)");
        /* The cast would wrap a negative number round. */
        detail->expression = is_bit ? "CAST(" MARIA_FIELD " AS DECIMAL(20))" : NULL;
        return;
    }
    type->max = (int64_t)(UINT64_MAX >> (64 - bits + !is_unsigned));
    type->min = is_unsigned ? 0 : -type->max - 1;
    if (span_is(name, "year")) { /* it would make 2024 of 24 */
        type->min = 1901;
        type->max = 2155;
    } else if (strcmp(declared, "tinyint(1)") == 0 || strcmp(declared, "bit(1)") == 0) {
        type->kind = TYPE_BOOLEAN;
        type->quirks |= QUIRK_HOLDS_INTEGERS;
    }
}

/* True unless the field is a list of `members`, a bracketed list of strings that hold no comma. */
static const char *test_for_strangers(const char *members, Arena *arena)
{
    const char *rest = "concat(',', replace(" EXACT_FIELD ", ',', ',,'), ',')";
    for (Span list = {members + 1, strlen(members) - 2}; list.length > 0;) {
        const Span member = span_cut(&list, ',');
        rest =
            arena_printf(arena, "replace(%s, concat(',', %.*s, ','), '')", rest, SPAN_ARGS(member));
    }
    return arena_printf(arena, "length(" MARIA_FIELD ") > 0 AND length(%s) > 0", rest);
}

DbColumn maria_column_of(const Maria *db, const char *name, const char *declared,
                         const char *comment, Arena *arena)
{
    const Span base = {declared, strcspn(declared, "( ")};
    const char *limits = declared + base.length;
    size_t known = 0;
    while (known_types[known].name[0] && !span_is(base, known_types[known].name))
        known++;
    MariaColumn *detail = ARENA_NEW(arena, MariaColumn, 1);
    DbColumn column = {name, declared, type_of(known_types[known].kind), .detail = detail};
    Type *type = &column.type;
    if (type->kind == TYPE_FLOAT && limits[0] == '(') /* float(7,2) rounds */
        *type = type_of(TYPE_DECIMAL);
    type->quirks = known_types[known].quirks;
    detail->form = type_is_number(type->kind)     ? FORM_NUMBER
                   : type_is_temporal(type->kind) ? FORM_MOMENT
                                                  : FORM_TEXT;
    if (type->kind == TYPE_INTEGER) {
        limit_integer(base, declared, known_types[known].bits, type, detail);
    } else if (span_is(base, "enum") || span_is(base, "set")) {
        detail->expression = arena_printf(
            arena, "IF(%s, concat('no member: ', " MARIA_FIELD "), " MARIA_FIELD ")",
            span_is(base, "set")
                ? test_for_strangers(limits, arena)
                : arena_printf(arena, "CAST(" EXACT_FIELD " AS BINARY) NOT IN %s", limits));
    } else if (type->kind == TYPE_BLOB) {
        /* binary(4) would pad a shorter value, which is made too long instead. */
        *detail = (MariaColumn){
            FORM_HEX,
            .expression =
                span_is(base, "binary")
                    ? arena_printf(arena,
                                   "IF(length(" MARIA_FIELD
                                   ") < 2 * %s, repeat('x', 256), UNHEX(" MARIA_FIELD "))",
                                   limits)
                    : "UNHEX(" MARIA_FIELD ")"};
    } else {
        type->scale = type_is_temporal(type->kind) && type->kind != TYPE_DATE ? 0 : type->scale;
        type_apply_limits(type, declared);
    }
    if (type->kind == TYPE_TIMESTAMPTZ && !db->in_utc) {
        type->quirks |= QUIRK_OWN_ZONE;
        *detail = (MariaColumn){FORM_SECONDS, .expression = instant_sql};
    }
    if (type->kind == TYPE_TIMESTAMP && strcmp(comment, "UTC") == 0)
        type->kind = TYPE_TIMESTAMPTZ;
    column.loose_equality =
        (type->quirks & (QUIRK_NO_NAN | QUIRK_NOT_TEXT | QUIRK_OWN_ZONE)) || span_is(base, "set");
    return column;
}

static const char *declare_decimal(const Type *type, Arena *arena)
{
    if (type->whole_digits == TYPE_UNLIMITED) {
        const bool is_seen = type->seen_scale > 0 && type->seen_scale < USUAL_DIGITS / 2;
        return arena_printf(arena, "decimal(%d,%d)", is_seen ? USUAL_DIGITS : MOST_DIGITS,
                            is_seen ? type->seen_scale : MOST_SCALE);
    }
    return type->scale > MOST_SCALE || type->whole_digits + type->scale > MOST_DIGITS
               ? "longtext"
               : arena_printf(arena, "decimal(%d,%d)", type->whole_digits + type->scale,
                              type->scale);
}

static const char *declare(const Type *type, Arena *arena)
{
    switch (type->kind) {
    case TYPE_INTEGER:
        return "bigint";
    case TYPE_DECIMAL:
        return declare_decimal(type, arena);
    case TYPE_FLOAT:
        return "double";
    case TYPE_BOOLEAN:
        return "tinyint(1)";
    case TYPE_DATE:
        return "date";
    case TYPE_TIME:
        return arena_printf(arena, "time(%d)", type->scale);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: /* the server's timestamp ends in 2038 */
        return arena_printf(arena, "datetime(%d)", type->scale);
    case TYPE_BLOB:
        return "longblob";
    default:
        return type->characters > LONGEST_VARCHAR
                   ? "longtext"
                   : arena_printf(arena, "varchar(%d)", type->characters);
    }
}

DbColumn maria_define_column(const Db *base, const char *name, const Type *type, Arena *arena)
{
    const Maria *db = (const Maria *)base;
    const char *declared = declare(type, arena);
    DbColumn column =
        maria_column_of(db, name, declared, type->kind == TYPE_TIMESTAMPTZ ? "UTC" : "", arena);
    if (type->kind == TYPE_TIMESTAMPTZ)
        column.declared = arena_printf(arena, "%s COMMENT 'UTC'", declared);
    /* A key needs a length. By the usual collations, "a", "A" and "a " would be one key. */
    if (column.type.kind == TYPE_TEXT)
        column.declared_in_key =
            arena_printf(arena, "%s COLLATE %s", declared[0] == 'v' ? declared : "varchar(255)",
                         db->is_mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin");
    else if (column.type.kind == TYPE_BLOB)
        column.declared_in_key = "varbinary(255)";
    return column;
}

const char *maria_name_encoding(const Encoding *encoding)
{
    /* The server's latin1 is Windows-1252, which has every printable character of ISO 8859-1. */
    static const char *const names[][2] = {
        {"latin1", "|latin1|iso88591|cp1252|windows1252|"},
        {"latin2", "|latin2|iso88592|"},
        {"latin5", "|latin5|iso88599|"},
        {"latin7", "|latin7|iso885913|"},
        {"greek", "|greek|iso88597|"},
        {"hebrew", "|hebrew|iso88598|"},
        {"cp1250", "|cp1250|windows1250|"},
        {"cp1251", "|cp1251|windows1251|"},
        {"cp1256", "|cp1256|windows1256|"},
        {"cp1257", "|cp1257|windows1257|"},
        {"cp850", "|cp850|ibm850|"},
        {"cp852", "|cp852|ibm852|"},
        {"cp866", "|cp866|ibm866|"},
        {"koi8r", "|koi8r|"},
        {"koi8u", "|koi8u|"},
        {"macroman", "|macintosh|"},
        {"tis620", "|tis620|"},
        {"ascii", "|ascii|usascii|"},
        {"sjis", "|sjis|shiftjis|"},
        {"cp932", "|cp932|windows31j|"},
        {"ujis", "|ujis|eucjp|"},
        {"euckr", "|euckr|cp949|uhc|"},
        {"gb2312", "|gb2312|euccn|"},
        {"gbk", "|gbk|cp936|"},
        {"big5", "|big5|cp950|"},
    };
    char word[sizeof encoding->name + 2] = "|";
    char *end = word + 1;
    for (const char *c = encoding->name; *c; c++)
        if (*c != '-' && *c != '_')
            *end++ = *c;
    *end = '|';
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasestr(names[i][1], word))
            return names[i][0];
    return NULL;
}
