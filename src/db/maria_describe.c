/* What information_schema says about a table. */
#include "db/maria.h"

#include "base/clock.h"

#include <mysqld_error.h>
#include <stdlib.h>

static const double creation_seconds = 4;

static const char table_sql[] = "SELECT t.table_schema, t.table_name, t.engine, e.transactions = "
                                "'YES' AND e.savepoints = 'YES', coalesce(t.table_rows, 0), "
                                "t.table_type LIKE '%VIEW', t.table_comment"
                                " FROM information_schema.tables t LEFT JOIN "
                                "information_schema.engines e ON e.engine = t.engine"
                                " WHERE t.table_schema = ? AND t.table_name = ?";

enum { AT_SCHEMA, AT_NAME, AT_ENGINE, AT_ROLLS_BACK, AT_ROWS, AT_IS_VIEW, AT_COMMENT };

static const char columns_sql[] =
    "SELECT column_name, column_type, column_comment, is_nullable = 'NO',"
    " column_default IS NOT NULL OR column_type LIKE 'enum%', extra LIKE '%auto_increment%',"
    " extra REGEXP '(VIRTUAL|STORED) GENERATED', character_set_name, collation_name NOT LIKE '%bin'"
    " FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY "
    "ordinal_position";

enum {
    OF_NAME,
    OF_TYPE,
    OF_COMMENT,
    OF_NOT_NULL,
    OF_DEFAULT,
    OF_COUNTER,
    OF_GENERATED,
    OF_CHARSET,
    OF_BLIND
};

static const char keys_sql[] =
    "SELECT index_name, column_name, sub_part IS NOT NULL FROM information_schema.statistics"
    " WHERE table_schema = ? AND table_name = ? AND non_unique = 0"
    " ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index";

static const char triggers_sql[] = "SELECT 1 FROM information_schema.triggers WHERE "
                                   "event_object_schema = ? AND event_object_table = ?";

static const char self_reference_sql[] =
    "SELECT 1 FROM information_schema.key_column_usage WHERE table_schema = ? AND table_name = ?"
    " AND referenced_table_schema = table_schema AND referenced_table_name = table_name";

static bool is_true(const DbResult *rows, size_t row, size_t column)
{
    return db_cell(rows, row, column) && db_cell(rows, row, column)[0] == '1';
}

static DbColumn read_column(const Maria *db, const DbResult *rows, size_t row, Arena *arena)
{
    DbColumn column = maria_column_of(db, db_cell(rows, row, OF_NAME), db_cell(rows, row, OF_TYPE),
                                      db_cell(rows, row, OF_COMMENT), arena);
    const char *charset = db_cell(rows, row, OF_CHARSET);
    column.not_null = is_true(rows, row, OF_NOT_NULL) && !is_true(rows, row, OF_COUNTER);
    column.has_default = is_true(rows, row, OF_DEFAULT) || is_true(rows, row, OF_COUNTER);
    MariaColumn *detail = memcpy(ARENA_NEW(arena, MariaColumn, 1), column.detail, sizeof *detail);
    detail->is_counter = is_true(rows, row, OF_COUNTER);
    column.detail = detail;
    column.generated = is_true(rows, row, OF_GENERATED);
    column.loose_equality |= is_true(rows, row, OF_BLIND);
    if (charset && strstr("ucs2 utf16le utf32", charset))
        column.type.quirks |= QUIRK_WIDE;
    return column;
}

static void read_keys(const DbResult *rows, Arena *arena, DbTable *table)
{
    table->keys = ARENA_NEW(arena, DbKey, rows->row_count);
    for (size_t row = 0; row < rows->row_count; row++) {
        const char *index = db_cell(rows, row, 0);
        const char *column = db_cell(rows, row, 1);
        if (row == 0 || strcmp(index, db_cell(rows, row - 1, 0)) != 0)
            table->keys[table->key_count++] = (DbKey){ARENA_NEW(arena, size_t, rows->row_count),
                                                      .primary = strcmp(index, "PRIMARY") == 0};
        DbKey *key = &table->keys[table->key_count - 1];
        key->partial |= !column;                      /* an expression */
        key->loose_equality |= is_true(rows, row, 2); /* a prefix */
        for (size_t i = 0; column && i < table->column_count; i++)
            if (strcmp(table->columns[i].name, column) == 0)
                key->columns[key->column_count++] = i;
    }
}

/* Privileges may come by roles, so the only sure way to tell is to have the statement prepared. */
static bool is_allowed(Maria *db, const char *sql)
{
    const unsigned code = maria_try(db, sql, &(Error){0});
    return code != ER_TABLEACCESS_DENIED_ERROR && code != ER_DBACCESS_DENIED_ERROR &&
           code != ER_COLUMNACCESS_DENIED_ERROR;
}

static bool read_parts(Db *db, const char *const *names, Arena *arena, DbTable *table, Error *error)
{
    DbResult columns, keys, triggers, references;
    if (!db->driver->query(db, columns_sql, names, arena, &columns, error) ||
        !db->driver->query(db, keys_sql, names, arena, &keys, error) ||
        !db->driver->query(db, triggers_sql, names, arena, &triggers, error) ||
        !db->driver->query(db, self_reference_sql, names, arena, &references, error))
        return false;
    table->columns = ARENA_NEW(arena, DbColumn, columns.row_count);
    for (; table->column_count < columns.row_count; table->column_count++) {
        DbColumn *column = &table->columns[table->column_count];
        *column = read_column((const Maria *)db, &columns, table->column_count, arena);
        /* One may fill it in. But MariaDB would make a timestamp the present time. */
        column->not_null &= triggers.row_count == 0 || column->type.kind == TYPE_TIMESTAMPTZ;
    }
    read_keys(&keys, arena, table);
    table->order_matters = triggers.row_count     ? "it has triggers"
                           : references.row_count ? "it has a foreign key to itself"
                                                  : NULL;
    table->unreadable =
        !is_allowed((Maria *)db, arena_printf(arena, "SELECT * FROM %s", table->sql_name));
    return true;
}

/* While another run creates a table, it is listed with no engine. */
static bool find_table(Db *db, const char *database, const char *name, Arena *arena,
                       DbResult *found, Error *error)
{
    for (const double deadline = clock_now() + creation_seconds;;
         clock_sleep(DB_LOCK_POLL_SECONDS)) {
        if (!db->driver->query(db, table_sql, DB_PARAMETERS(database, name), arena, found, error))
            return false;
        if (found->row_count == 0 || db_cell(found, 0, AT_ENGINE) || is_true(found, 0, AT_IS_VIEW))
            return true;
        if (clock_now() > deadline)
            return error_fail(error, "the server cannot open %s: %s", name,
                              db_cell(found, 0, AT_COMMENT));
    }
}

bool maria_describe(Db *base, const char *written, Arena *arena, DbTable *table, Error *error)
{
    Maria *db = (Maria *)base;
    DbIdentifier schema, name;
    DbResult found;
    if (!db_split_name(written, "\"`", arena, &schema, &name, error))
        return false;
    const char *database = schema.exact[0] ? schema.exact : db->connection->db;
    if (!database)
        return error_refuse(error, "the target names no database; end it with /DATABASE");
    if (!find_table(base, database, name.exact, arena, &found, error) ||
        (found.row_count == 0 && !find_table(base, database, name.folded, arena, &found, error)))
        return false;
    *table = (DbTable){.exists = found.row_count > 0, .is_clustered = true};
    const char *const *names =
        DB_PARAMETERS(table->exists ? db_cell(&found, 0, AT_SCHEMA) : database,
                      table->exists ? db_cell(&found, 0, AT_NAME) : name.exact);
    db_name_table(table, names[0], names[1], arena);
    if (!table->exists) {
        table->creatable =
            is_allowed(db, arena_printf(arena, "CREATE TABLE %s (n int)", table->sql_name));
        return true;
    }
    table->likely_rows = strtoull(db_cell(&found, 0, AT_ROWS), NULL, 10);
    if (is_true(&found, 0, AT_IS_VIEW))
        table->unloadable = "a view; set table to the table behind it";
    else if (!is_true(&found, 0, AT_ROLLS_BACK))
        table->unloadable = arena_printf(
            arena,
            "kept by %s, which cannot roll back; ALTER TABLE ... ENGINE = InnoDB changes that",
            db_cell(&found, 0, AT_ENGINE));
    return read_parts(base, names, arena, table, error);
}
