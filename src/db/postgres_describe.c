/* What the catalog says about a table. A domain counts as its base type; the server checks the
 * rest. */
#include "db/postgres.h"

#include <stdlib.h>

enum { OID_TEXT = 25, OID_TEXT_ARRAY = 1009, TYPMOD_HEADER = 4 };

/* The OIDs of built-in types never change. */
static const struct {
    const char *name;
    Oid oid, array;
    Wire wire;
    TypeKind kind;
    unsigned quirks;
} known_types[] = {
    /* The first of each kind is what a new table gets. */
    {"text", OID_TEXT, OID_TEXT_ARRAY, WIRE_TEXT, TYPE_TEXT, 0},
    {"varchar", 1043, 1015, WIRE_TEXT, TYPE_TEXT, 0},
    {"char", 1042, 1014, WIRE_TEXT, TYPE_TEXT, QUIRK_PADDED},
    {"json", 114, 199, WIRE_TEXT, TYPE_TEXT, QUIRK_NOT_TEXT},
    {"jsonb", 3802, 3807, WIRE_JSONB, TYPE_TEXT, QUIRK_NOT_TEXT},
    {"bigint", 20, 1016, WIRE_INT8, TYPE_INTEGER, 0},
    {"integer", 23, 1007, WIRE_INT4, TYPE_INTEGER, 0},
    {"smallint", 21, 1005, WIRE_INT2, TYPE_INTEGER, 0},
    {"numeric", 1700, 1231, WIRE_NUMERIC, TYPE_DECIMAL, 0},
    {"double precision", 701, 1022, WIRE_FLOAT8, TYPE_FLOAT, QUIRK_AS_DOUBLE},
    {"real", 700, 1021, WIRE_FLOAT4, TYPE_FLOAT, QUIRK_AS_SINGLE},
    {"boolean", 16, 1000, WIRE_BOOL, TYPE_BOOLEAN, 0},
    {"date", 1082, 1182, WIRE_DATE, TYPE_DATE, 0},
    {"time", 1083, 1183, WIRE_TIME, TYPE_TIME, 0},
    {"timestamp", 1114, 1115, WIRE_TIMESTAMP, TYPE_TIMESTAMP, 0},
    {"timestamptz", 1184, 1185, WIRE_TIMESTAMP, TYPE_TIMESTAMPTZ, 0},
    {"bytea", 17, 1001, WIRE_BYTES, TYPE_BLOB, 0},
    {"uuid", 2950, 2951, WIRE_BYTES, TYPE_UUID, 0},
};

static const char table_sql[] =
    "SELECT c.oid, n.nspname, c.relname, c.relkind,"
    " NOT has_table_privilege(c.oid, 'SELECT') OR row_security_active(c.oid),"
    " c.relhasrules OR row_security_active(c.oid),"
    " EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY (tree) AND NOT tgisinternal AND tgenabled "
    "<> 'D'),"
    " EXISTS (SELECT FROM pg_constraint WHERE conrelid = ANY (tree) AND confrelid = ANY (tree)),"
    " EXISTS (SELECT FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = ANY "
    "(tree)"
    "  AND (indisexclusion OR indisunique AND indrelid <> c.oid AND NOT i.relispartition))"
    ", c.relhassubclass FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,"
    " LATERAL (SELECT c.oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)) AS tree) t"
    " WHERE c.relname IN ($1::name, $2::name) AND c.relkind IN ('r', 'p', 'v', 'f', 'm')"
    " AND CASE WHEN $3 = '' THEN pg_table_is_visible(c.oid) ELSE n.nspname IN ($3::name, $4::name) "
    "END"
    " ORDER BY c.relname = $1::name DESC, n.nspname = $3::name DESC";

enum {
    AT_OID,
    AT_SCHEMA,
    AT_NAME,
    AT_KIND,
    AT_UNREADABLE,
    AT_REWRITTEN,
    AT_TRIGGERS,
    AT_SELF_REFERENCE,
    AT_OTHER_KEYS,
    AT_CHILDREN
};

static const char schema_sql[] =
    "SELECT nspname, has_schema_privilege(oid, 'CREATE'), $3::name FROM pg_namespace"
    " WHERE nspname IN (CASE WHEN $1 = '' THEN current_schema() ELSE $1::name END, $2::name)"
    " ORDER BY nspname = $1::name DESC";

static const char columns_sql[] =
    "WITH RECURSIVE base(number, type, typmod) AS ("
    "  SELECT attnum, atttypid, atttypmod FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND "
    "NOT attisdropped"
    "  UNION ALL SELECT number, typbasetype, typtypmod FROM base JOIN pg_type ON oid = type WHERE "
    "typtype = 'd')"
    " SELECT attnum, attname, format_type(atttypid, atttypmod), t.oid, typmod, t.typtype = 'e',"
    " t.typcategory = 'S', format_type(t.oid, -1), attnotnull,"
    " atthasdef OR attidentity <> '' OR (SELECT typdefault IS NOT NULL FROM pg_type WHERE oid = "
    "atttypid),"
    " attgenerated <> '',"
    " EXISTS (SELECT FROM pg_collation WHERE oid = attcollation AND NOT collisdeterministic)"
    ", format_type(t.oid, typmod), attidentity = 'a'"
    " FROM base JOIN pg_type t ON t.oid = type AND t.typtype <> 'd'"
    " JOIN pg_attribute ON attrelid = $1 AND attnum = number ORDER BY attnum";

enum {
    OF_NUMBER,
    OF_NAME,
    OF_DECLARED,
    OF_TYPE,
    OF_TYPMOD,
    OF_ENUM,
    OF_STRING,
    OF_BASE,
    OF_NOT_NULL,
    OF_DEFAULT,
    OF_GENERATED,
    OF_BLIND,
    OF_LIMITED,
    OF_ALWAYS
};

static const char keys_sql[] =
    "SELECT indisprimary, indpred IS NOT NULL OR indexprs IS NOT NULL,"
    " EXISTS (SELECT FROM pg_collation WHERE oid = ANY (indcollation::oid[]) AND NOT "
    "collisdeterministic)"
    "  OR to_jsonb(i) @> '{\"indnullsnotdistinct\": true}', indnkeyatts, indkey"
    ", NOT indimmediate FROM pg_index i WHERE indrelid = $1 AND indisunique AND indisready ORDER "
    "BY indexrelid";

static bool is_true(const DbResult *rows, size_t row, size_t column)
{
    return db_cell(rows, row, column)[0] == 't';
}

static long number_at(const DbResult *rows, size_t row, size_t column)
{
    return strtol(db_cell(rows, row, column), NULL, 10);
}

static void leave_to_server(DbColumn *column, PostgresColumn *detail, Wire wire, const char *base,
                            Arena *arena)
{
    /* A cast to a type with a length would cut the value; assigning it afterwards refuses it. */
    *detail =
        (PostgresColumn){wire, OID_TEXT, OID_TEXT_ARRAY, arena_printf(arena, "::%s", base), NULL};
    column->loose_equality = wire == WIRE_SPELLED;
}

static size_t find_known(Oid type)
{
    size_t known = 0;
    while (known < COUNT_OF(known_types) && known_types[known].oid != type)
        known++;
    return known;
}

Wire postgres_wire_of(Oid oid, Type *type)
{
    const size_t known = find_known(oid);
    *type = type_of(known < COUNT_OF(known_types) ? known_types[known].kind : TYPE_TEXT);
    type->quirks = known < COUNT_OF(known_types) ? known_types[known].quirks : 0;
    return known < COUNT_OF(known_types) ? known_types[known].wire : WIRE_SPELLED;
}

static DbColumn known_column(const Postgres *db, size_t known, Arena *arena, PostgresColumn **made)
{
    PostgresColumn *detail = *made = ARENA_NEW(arena, PostgresColumn, 1);
    *detail = (PostgresColumn){known_types[known].wire, known_types[known].oid,
                               known_types[known].array, "", NULL};
    DbColumn column = {.type = type_of(known_types[known].kind), .detail = detail};
    column.type.quirks = known_types[known].quirks | QUIRK_NO_NUL;
    column.loose_equality = column.type.kind == TYPE_FLOAT || (column.type.quirks & QUIRK_NOT_TEXT);
    if (detail->wire == WIRE_INT2 || detail->wire == WIRE_INT4) {
        column.type.max = detail->wire == WIRE_INT2 ? INT16_MAX : INT32_MAX;
        column.type.min = -column.type.max - 1;
    }
    if (column.type.kind == TYPE_TIMESTAMPTZ && !db->in_utc) {
        column.type.quirks |= QUIRK_OWN_ZONE;
        leave_to_server(&column, detail, WIRE_SPELLED, "timestamptz", arena);
    }
    return column;
}

DbColumn postgres_define_column(const Db *db, const char *name, const Type *type, Arena *arena)
{
    const ShortText spelled = type_name(type);
    const char *limits = spelled.text + strcspn(spelled.text, "(");
    size_t known = 0;
    while (known_types[known].kind != type->kind)
        known++;
    known += type->kind == TYPE_TEXT && limits[0];
    PostgresColumn *detail;
    DbColumn column = known_column((const Postgres *)db, known, arena, &detail);
    /* Every table has columns of these names already. */
    const bool is_taken =
        strstr(" tableoid xmin cmin xmax cmax ctid ", arena_printf(arena, " %s ", name));
    column.name = is_taken ? arena_printf(arena, "%s_", name) : name;
    column.declared = arena_printf(arena, "%s%s", known_types[known].name, limits);
    type_apply_limits(&column.type, column.declared);
    return column;
}

static void apply_typmod(Type *type, long typmod)
{
    if (typmod < 0)
        return;
    if (type->kind == TYPE_TEXT) {
        type->characters = (int)typmod - TYPMOD_HEADER;
    } else if (type->kind == TYPE_DECIMAL) {
        /* The scale has 11 bits, and since version 15 a sign. */
        const int bits = (int)typmod - TYPMOD_HEADER;
        const int scale = ((bits & 0x7ff) ^ 0x400) - 0x400;
        const int whole = (bits >> 16) - scale;
        type->scale = scale;
        type->whole_digits = whole > 0 ? whole : 0;
    } else {
        type->scale = (int)typmod;
    }
}

/* The server's parsers round to a declared precision, and a few cut, without a word. */
static const char *exactness_test(const DbResult *rows, size_t row, Arena *arena)
{
    enum { OID_CHAR = 18, OID_NAME = 19, OID_MONEY = 790 };
    const char *base = db_cell(rows, row, OF_BASE);
    const long type = number_at(rows, row, OF_TYPE);
    if (type == OID_CHAR || type == OID_NAME)
        return arena_printf(arena, "#::%s::text = #", base);
    if (type == OID_MONEY)
        /* It also passes over every thousands mark, wherever that stands. */
        return "# !~ ('[.][0-9]{' || scale(0::money::numeric) || '}0*[1-9]') AND # !~ ('[' ||"
               " translate(substring(1000::money::text from '1([.,])0') || ' ', ' ', '') ||"
               " '](?![0-9]{3}(?![0-9]))') IS NOT FALSE";
    return number_at(rows, row, OF_TYPMOD) < 0 ? NULL
                                               : arena_printf(arena, "#::%s = #::%s::%s", base,
                                                              base, db_cell(rows, row, OF_LIMITED));
}

static DbColumn read_column(const Postgres *db, const DbResult *rows, size_t row, Arena *arena)
{
    const size_t known = find_known((Oid)number_at(rows, row, OF_TYPE));
    PostgresColumn *detail;
    DbColumn column = known_column(db, known < COUNT_OF(known_types) ? known : 0, arena, &detail);
    if (known < COUNT_OF(known_types)) {
        apply_typmod(&column.type, number_at(rows, row, OF_TYPMOD));
    } else {
        /* An enum's binary form is its label. */
        leave_to_server(&column, detail, is_true(rows, row, OF_ENUM) ? WIRE_TEXT : WIRE_SPELLED,
                        db_cell(rows, row, OF_BASE), arena);
        detail->is_exact = exactness_test(rows, row, arena);
        column.type.quirks |= is_true(rows, row, OF_STRING) ? 0 : QUIRK_NOT_TEXT;
    }
    column.unchangeable = is_true(rows, row, OF_ALWAYS);
    column.name = db_cell(rows, row, OF_NAME);
    column.declared = db_cell(rows, row, OF_DECLARED);
    column.not_null = is_true(rows, row, OF_NOT_NULL);
    column.has_default = is_true(rows, row, OF_DEFAULT);
    column.generated = is_true(rows, row, OF_GENERATED);
    column.loose_equality |= is_true(rows, row, OF_BLIND);
    return column;
}

static DbKey read_key(const DbResult *keys, size_t row, const DbResult *columns, Arena *arena)
{
    const long count = number_at(keys, row, 3);
    DbKey key = {ARENA_NEW(arena, size_t, (size_t)count),
                 0,
                 is_true(keys, row, 0),
                 is_true(keys, row, 1),
                 is_true(keys, row, 2),
                 is_true(keys, row, 5)};
    const char *numbers = db_cell(keys, row, 4);
    for (long i = 0; i < count; i++) {
        char *end;
        const long number = strtol(numbers, &end, 10);
        numbers = end;
        for (size_t column = 0; column < columns->row_count; column++)
            if (number_at(columns, column, OF_NUMBER) == number)
                key.columns[key.column_count++] = column;
    }
    return key;
}

static bool read_parts(Db *db, const char *oid, Arena *arena, DbTable *table, PostgresTable *detail,
                       Error *error)
{
    DbResult columns;
    DbResult keys;
    if (!db->driver->query(db, columns_sql, DB_PARAMETERS(oid), arena, &columns, error) ||
        !db->driver->query(db, keys_sql, DB_PARAMETERS(oid), arena, &keys, error))
        return false;
    table->columns = ARENA_NEW(arena, DbColumn, columns.row_count);
    table->keys = ARENA_NEW(arena, DbKey, keys.row_count);
    for (; table->column_count < columns.row_count; table->column_count++) {
        DbColumn *column = &table->columns[table->column_count];
        *column = read_column((const Postgres *)db, &columns, table->column_count, arena);
        column->not_null &= !detail->has_triggers; /* one may fill it in */
        detail->has_spelled_column |=
            ((const PostgresColumn *)column->detail)->wire == WIRE_SPELLED;
    }
    for (; table->key_count < keys.row_count; table->key_count++)
        table->keys[table->key_count] = read_key(&keys, table->key_count, &columns, arena);
    return true;
}

static void set_name(DbTable *table, const char *schema, const char *name, PostgresTable *detail,
                     Arena *arena)
{
    detail->bare_name = name;
    table->detail = detail;
    db_name_table(table, schema, name, arena);
}

static bool describe_missing(Db *db, DbIdentifier schema, DbIdentifier name, Arena *arena,
                             DbTable *table, Error *error)
{
    DbResult found;
    if (!db->driver->query(db, schema_sql, DB_PARAMETERS(schema.folded, schema.exact, name.folded),
                           arena, &found, error))
        return false;
    if (found.row_count == 0 && schema.exact[0])
        return error_refuse(error, "the database has no schema %s", schema.exact);
    PostgresTable *detail = ARENA_NEW(arena, PostgresTable, 1);
    detail->copyable = true;
    table->creatable = found.row_count > 0 && is_true(&found, 0, 1);
    set_name(table, found.row_count ? db_cell(&found, 0, 0) : "public",
             found.row_count ? db_cell(&found, 0, 2) : name.folded, detail, arena);
    return true;
}

bool postgres_describe(Db *db, const char *written, Arena *arena, DbTable *table, Error *error)
{
    DbIdentifier schema, name;
    if (!db_split_name(written, "\"", arena, &schema, &name, error))
        return false;
    *table = (DbTable){0};
    DbResult found;
    if (!db->driver->query(db, table_sql,
                           DB_PARAMETERS(name.folded, name.exact, schema.folded, schema.exact),
                           arena, &found, error))
        return false;
    if (found.row_count == 0)
        return describe_missing(db, schema, name, arena, table, error);

    const char kind = db_cell(&found, 0, AT_KIND)[0];
    PostgresTable *detail = ARENA_NEW(arena, PostgresTable, 1);
    *detail = (PostgresTable){.has_triggers = is_true(&found, 0, AT_TRIGGERS),
                              .partitioned = kind == 'p',
                              .inherited = kind == 'r' && is_true(&found, 0, AT_CHILDREN),
                              .copyable = kind != 'v' && !is_true(&found, 0, AT_REWRITTEN)};
    set_name(table, db_cell(&found, 0, AT_SCHEMA), db_cell(&found, 0, AT_NAME), detail, arena);
    /* Rows in another server's table would not commit with the ledger. */
    if (kind == 'f' || kind == 'm')
        table->unloadable = kind == 'f' ? "a foreign table; set table to the table behind it"
                                        : "a materialized view; set table to the table behind it";
    table->exists = true;
    table->unreadable = is_true(&found, 0, AT_UNREADABLE);
    if (detail->has_triggers || kind == 'v')
        table->order_matters = kind == 'v' ? "it is a view" : "it has triggers";
    else if (is_true(&found, 0, AT_SELF_REFERENCE))
        table->order_matters = "it has a foreign key to itself";
    else if (is_true(&found, 0, AT_OTHER_KEYS))
        table->order_matters =
            "it has an exclusion constraint, or a partition with a key of its own";
    return read_parts(db, db_cell(&found, 0, AT_OID), arena, table, detail, error);
}
