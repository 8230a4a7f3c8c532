#include "db/db.h"

#include "db/sqlite.h"

Db *db_connect(const char *target, DbAccess access, Error *error)
{
    const char *scheme_end = strstr(target, "://");
    if (!scheme_end)
        return sqlite_driver.connect(target, access, error);
    error_refuse(error, "%.*s targets are not available in this release; give a SQLite file name",
                 (int)(scheme_end - target), target);
    return NULL;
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

bool db_create_table(Db *db, const DbTable *table, Error *error)
{
    Arena arena = {0};
    Buffer sql = {0};
    buffer_printf(&sql, "CREATE TABLE %s (", table->sql_name);
    for (size_t i = 0; i < table->column_count; i++)
        buffer_printf(&sql, "%s%s %s", i ? ", " : "", db_quote_name(&arena, table->columns[i].name),
                      table->columns[i].declared);
    buffer_add_char(&sql, ')');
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
    const bool ok = !table->exists || db->driver->query(db, sql, NULL, &arena, &result, error);
    *empty = result.row_count == 0;
    arena_free(&arena);
    return ok;
}
