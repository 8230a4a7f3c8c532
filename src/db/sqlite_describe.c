/*
 * SQLite stores anything anywhere, so a column's declared type is read for what its author meant,
 * and its affinity for how SQLite would change a value on the way in.
 */
#include "db/sqlite.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>

static const struct {
    const char *words; /* first words of a declared type */
    TypeKind kind;
    int64_t min, max;
} declared_kinds[] = {
    {"integer int bigint int4 int8 int64 mediumint serial bigserial long", TYPE_INTEGER, INT64_MIN,
     INT64_MAX},
    {"smallint int2", TYPE_INTEGER, INT16_MIN, INT16_MAX},
    {"tinyint", TYPE_INTEGER, INT8_MIN, UINT8_MAX}, /* signed in some databases, not in others */
    {"unsigned", TYPE_INTEGER, 0, INT64_MAX},
    {"numeric decimal dec number money decimal_text", .kind = TYPE_DECIMAL},
    {"real double float float4 float8", .kind = TYPE_FLOAT},
    {"boolean bool bit", .kind = TYPE_BOOLEAN},
    {"date", .kind = TYPE_DATE},
    {"time", .kind = TYPE_TIME},
    {"timestamp datetime datetime2", .kind = TYPE_TIMESTAMP},
    {"timestamptz datetimeoffset", .kind = TYPE_TIMESTAMPTZ},
    {"blob bytea binary varbinary tinyblob mediumblob longblob", .kind = TYPE_BLOB},
};

static Type declared_type(const char *declared)
{
    const Span first = {declared, strcspn(declared, " \t\n(")};
    const bool zoned = strcasestr(declared, "with time zone");
    for (size_t i = 0; i < COUNT_OF(declared_kinds); i++) {
        for (Span words = span_of(declared_kinds[i].words); words.length > 0;) {
            const Span word = span_cut(&words, ' ');
            if (word.length != first.length || strncasecmp(word.data, first.data, word.length) != 0)
                continue;
            Type type = type_of(declared_kinds[i].kind);
            if (zoned)
                type = type_of(type.kind == TYPE_TIMESTAMP ? TYPE_TIMESTAMPTZ : TYPE_TEXT);
            if (type.kind == TYPE_INTEGER) {
                const bool is_unsigned = strcasestr(declared, "unsigned");
                type.min = is_unsigned ? 0 : declared_kinds[i].min;
                type.max = is_unsigned && declared_kinds[i].max == INT16_MAX
                               ? UINT16_MAX
                               : declared_kinds[i].max;
            }
            return type;
        }
    }
    /* Spellings such as int32 and float64. */
    if (strcasestr(declared, "int") && !strcasestr(declared, "point") &&
        !strcasestr(declared, "interval"))
        return type_of(TYPE_INTEGER);
    return type_of(strcasestr(declared, "float") || strcasestr(declared, "double") ? TYPE_FLOAT
                                                                                   : TYPE_TEXT);
}

/* The rules, in order, of "Determination Of Column Affinity" in SQLite's datatype3.html. */
static unsigned affinity_quirks(const char *declared, bool strict)
{
    const unsigned numeric = QUIRK_NO_NAN | QUIRK_AS_NUMERIC | QUIRK_PARSES_TEXT;
    if (strcasestr(declared, "INT"))
        return numeric;
    if (strcasestr(declared, "CHAR") || strcasestr(declared, "CLOB") ||
        strcasestr(declared, "TEXT"))
        return 0;
    if (strcasestr(declared, "BLOB") || !declared[0] ||
        (strict && strcasecmp(declared, "ANY") == 0))
        return QUIRK_NO_NAN | QUIRK_AS_NUMERIC;
    if (strcasestr(declared, "REAL") || strcasestr(declared, "FLOA") ||
        strcasestr(declared, "DOUB"))
        return QUIRK_NO_NAN | QUIRK_AS_DOUBLE | QUIRK_PARSES_TEXT;
    return numeric;
}

DbColumn sqlite_column_of(const char *name, const char *declared, bool strict)
{
    DbColumn column = {.name = name, .declared = declared, .type = declared_type(declared)};
    /* Limits that mean nothing here, such as int(11), are passed over. */
    type_apply_limits(&column.type, declared);
    column.type.quirks = affinity_quirks(declared, strict);
    column.loose_equality =
        column.type.kind == TYPE_TEXT && (column.type.quirks & QUIRK_PARSES_TEXT);
    return column;
}

DbColumn sqlite_define_column(const Db *db, const char *name, const Type *type, Arena *arena)
{
    (void)db;
    const char *declared = arena_strdup(arena, type_name(type).text);
    const char *limits = declared + strcspn(declared, "(");
    if (type->kind == TYPE_FLOAT)
        declared = "real";
    /* The word "text" gives it text affinity, which keeps every digit. */
    else if (type->kind == TYPE_DECIMAL && *limits && type->whole_digits + type->scale > DBL_DIG)
        declared = arena_printf(arena, "decimal_text%s", limits);
    return sqlite_column_of(name, declared, false);
}

static bool is_true(const char *cell)
{
    return cell && cell[0] != '0';
}

static bool read_columns(Db *db, bool strict, Arena *arena, DbTable *table, Error *error)
{
    /* A trigger may deal with a NULL, and a NULL in a rowid's alias asks for a new id. */
    static const char sql[] = "SELECT name, type, hidden, dflt_value IS NOT NULL,"
                              "  \"notnull\" AND NOT (pk AND NOT EXISTS"
                              "    (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'))"
                              " FROM pragma_table_xinfo(?1) WHERE hidden <> 1 ORDER BY cid";
    DbResult rows;
    if (!db->driver->query(db, sql, DB_PARAMETERS(table->name), arena, &rows, error))
        return false;
    table->column_count = rows.row_count;
    table->columns = ARENA_NEW(arena, DbColumn, rows.row_count);
    for (size_t i = 0; i < rows.row_count; i++) {
        DbColumn *column = &table->columns[i];
        *column = sqlite_column_of(db_cell(&rows, i, 0), db_cell(&rows, i, 1), strict);
        column->generated = is_true(db_cell(&rows, i, 2));
        column->has_default = is_true(db_cell(&rows, i, 3));
        column->not_null = is_true(db_cell(&rows, i, 4)) && !table->order_matters;
    }
    return true;
}

static bool read_keys(Db *db, Arena *arena, DbTable *table, Error *error)
{
    /* A rowid's alias has no index. */
    static const char sql[] =
        "SELECT list.seq, list.origin = 'pk', list.partial, key.cid, key.coll <> 'BINARY'"
        " FROM pragma_index_list(?1) list, pragma_index_xinfo(list.name) key WHERE list.\"unique\" "
        "AND key.key"
        " UNION ALL SELECT -1, 1, 0, cid, 0 FROM pragma_table_xinfo(?1) WHERE pk"
        "  AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk') ORDER BY 1";
    DbResult rows;
    if (!db->driver->query(db, sql, DB_PARAMETERS(table->name), arena, &rows, error))
        return false;
    table->keys = ARENA_NEW(arena, DbKey, rows.row_count);
    for (size_t i = 0; i < rows.row_count; i++) {
        if (i == 0 || strcmp(db_cell(&rows, i, 0), db_cell(&rows, i - 1, 0)) != 0)
            table->keys[table->key_count++] =
                (DbKey){.columns = ARENA_NEW(arena, size_t, rows.row_count),
                        .primary = is_true(db_cell(&rows, i, 1)),
                        .partial = is_true(db_cell(&rows, i, 2))};
        DbKey *key = &table->keys[table->key_count - 1];
        const long column = strtol(db_cell(&rows, i, 3), NULL, 10);
        key->loose_equality |= is_true(db_cell(&rows, i, 4));
        key->partial |= column < 0; /* an expression */
        if (column >= 0)
            key->columns[key->column_count++] = (size_t)column;
    }
    return true;
}

/* Takes off a "main." and a pair of quotes. */
static const char *bare_name(const char *name, Arena *arena)
{
    if (strncasecmp(name, "main.", 5) == 0 && name[5])
        name += 5;
    const size_t length = strlen(name);
    const bool quoted = length > 2 && name[0] == '"' && strchr(name + 1, '"') == name + length - 1;
    return quoted ? arena_copy(arena, name + 1, length - 2) : arena_strdup(arena, name);
}

bool sqlite_describe(Db *db, const char *name, Arena *arena, DbTable *table, Error *error)
{
    static const char sql[] =
        "SELECT name, type, strict, EXISTS (SELECT 1 FROM sqlite_schema s WHERE s.type = 'trigger'"
        " AND s.tbl_name = t.name COLLATE NOCASE) FROM pragma_table_list t"
        " WHERE schema = 'main' AND name = ? COLLATE NOCASE";
    name = bare_name(name, arena);
    DbResult found;
    DbResult encoding;
    if (!db->driver->query(db, sql, DB_PARAMETERS(name), arena, &found, error) ||
        !db->driver->query(db, "PRAGMA encoding", NULL, arena, &encoding, error))
        return error_context(error, "%s", db->identity);
    db->stores_utf16 = strcmp(db_cell(&encoding, 0, 0), "UTF-8") != 0;
    char *identity = arena_strdup(arena, name);
    for (char *c = identity; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    *table = (DbTable){
        .name = found.row_count ? db_cell(&found, 0, 0) : name,
        .sql_name = arena_printf(arena, "main.%s", db_quote_name(arena, name)),
        .identity = identity,
        .exists = found.row_count > 0,
        .creatable = true,
        .order_matters =
            found.row_count > 0 && is_true(db_cell(&found, 0, 3)) ? "it has triggers" : NULL,
    };
    if (strncmp(identity, "sqlite_", 7) == 0)
        return error_refuse(error, "SQLite keeps names like %s for itself; set table", name);
    if (table->exists && strcmp(db_cell(&found, 0, 1), "view") == 0)
        table->unloadable = "a view; set table to the table behind it";
    return !table->exists ||
           (read_columns(db, is_true(db_cell(&found, 0, 2)), arena, table, error) &&
            read_keys(db, arena, table, error));
}
