#include "db/db.h"

#include "db/postgres.h"
#include "db/sqlite.h"

#include <stdio.h>

Db *db_connect(const char *target, DbAccess access, Error *error)
{
    const char *scheme_end = strstr(target, "://");
    if (!scheme_end)
        return sqlite_driver.connect(target, access, error);
    const Span scheme = {target, (size_t)(scheme_end - target)};
    if (span_equal(scheme, span_of("postgresql")) || span_equal(scheme, span_of("postgres")))
        return postgres_driver.connect(target, access, error);
    error_refuse(error,
                 "this release cannot load into %.*s://; give a SQLite file or postgresql://",
                 SPAN_ARGS(scheme));
    return NULL;
}

Db *db_connect_to_nothing(Error *error)
{
    return sqlite_driver.connect("", DB_INSPECT, error);
}

void db_close(Db *db)
{
    if (db)
        db->driver->close(db);
}

const char *db_quote_name(Arena *arena, const char *name)
{
    Buffer quoted = {0};
    buffer_add_char(&quoted, '"');
    for (const char *c = name; *c; c++)
        buffer_add(&quoted, *c == '"' ? span_of("\"\"") : (Span){c, 1});
    buffer_add_char(&quoted, '"');
    return arena_adopt(arena, buffer_text(&quoted));
}

bool db_savepoint(Db *db, DbSavepointStep step, Error *error)
{
    static const char *const sql[] = {"SAVEPOINT gantry_record",
                                      "ROLLBACK TO SAVEPOINT gantry_record",
                                      "RELEASE SAVEPOINT gantry_record"};
    Arena arena = {0};
    const bool ok = db->driver->query(db, sql[step], NULL, &arena, NULL, error);
    arena_free(&arena);
    return ok;
}

bool db_is_key(const DbShape *shape, size_t column)
{
    for (size_t i = 0; i < shape->key_count; i++)
        if (shape->key[i] == column)
            return true;
    return false;
}

size_t db_list_columns(Buffer *sql, const DbShape *shape, DbColumns which, const char *format,
                       const char *separator)
{
    Arena arena = {0};
    size_t count = 0;
    for (size_t i = 0; i < shape->column_count; i++) {
        if (which != DB_ALL_COLUMNS && db_is_key(shape, i) != (which == DB_KEY_COLUMNS))
            continue;
        buffer_add_text(sql, count++ ? separator : "");
        for (const char *c = format; *c; c++) {
            if (*c == '@')
                buffer_add_text(sql, db_quote_name(&arena, shape->columns[i]->name));
            else if (*c == '#')
                buffer_printf(sql, "%zu", i + 1);
            else
                buffer_add_char(sql, *c);
        }
    }
    arena_free(&arena);
    return count;
}

bool db_settle(DbWrite *write)
{
    const size_t count = write->count;
    size_t left_out = 0;
    for (size_t i = count; i-- > 0;) {
        left_out += write->left_out[i];
        write->likely = write->left_out[i] ? i + 1 : write->likely;
    }
    if (left_out > write->most_left_out)
        write->refusal = write->why;
    else
        write->settled = count;
    return left_out <= write->most_left_out;
}

const DbRefusal db_discarded = {.code = FAULT_DISCARDED, .reason = "discarded by a trigger"};

void db_describe_no_row(const DbShape *shape, DbRefusal *why)
{
    *why = (DbRefusal){.code = FAULT_NO_ROW, .reason = "no row has this key"};
    if (shape->key_count == 1)
        snprintf(why->column, sizeof why->column, "%s", shape->columns[shape->key[0]]->name);
}

bool db_refuse_query(Error *error)
{
    return error_refuse(
        error, "it must be one statement that gives rows, takes no parameters and changes nothing");
}

bool db_create_table(Db *db, const DbTable *table, Error *error)
{
    Arena arena = {0};
    Buffer sql = {0};
    buffer_printf(&sql, "CREATE TABLE %s (", table->sql_name);
    for (size_t i = 0; i < table->column_count; i++)
        buffer_printf(&sql, "%s%s %s", i ? ", " : "", db_quote_name(&arena, table->columns[i].name),
                      table->columns[i].declared);
    for (size_t i = 0; table->key_count > 0 && i < table->keys[0].column_count; i++)
        buffer_printf(&sql, "%s%s", i ? ", " : ", PRIMARY KEY (",
                      db_quote_name(&arena, table->columns[table->keys[0].columns[i]].name));
    buffer_add_text(&sql, table->key_count > 0 ? "))" : ")");
    const bool ok = db->driver->query(db, buffer_text(&sql), NULL, &arena, NULL, error) ||
                    error_context(error, "cannot create the table %s", table->name);
    buffer_free(&sql);
    arena_free(&arena);
    return ok;
}

bool db_table_is_empty(Db *db, const DbTable *table, bool *empty, Error *error)
{
    Arena arena = {0};
    DbResult result = {0};
    const char *sql = arena_printf(&arena, "SELECT 1 FROM %s LIMIT 1", table->sql_name);
    const bool ok = !table->exists || table->unreadable ||
                    db->driver->query(db, sql, NULL, &arena, &result, error);
    *empty = result.row_count == 0 && !table->unreadable;
    arena_free(&arena);
    return ok;
}
