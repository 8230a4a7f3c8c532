#include "db/db.h"

#include "db/sqlite.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_POSTGRES
#include "db/postgres.h"
#define POSTGRES_DRIVER &postgres_driver
#else
#define POSTGRES_DRIVER NULL
#endif
#ifdef WITH_MARIADB
#include "db/maria.h"
#define MARIA_DRIVER &maria_driver
#else
#define MARIA_DRIVER NULL
#endif

static const struct {
    const char *scheme, *package;
    const DbDriver *driver;
} servers[] = {{"postgresql://", "libpq", POSTGRES_DRIVER},
               {"postgres://", "libpq", POSTGRES_DRIVER},
               {"mysql://", "libmariadb", MARIA_DRIVER},
               {"mariadb://", "libmariadb", MARIA_DRIVER}};

bool db_names_server(const char *target)
{
    return strstr(target, "://") != NULL;
}

Db *db_connect(const char *target, DbAccess access, Error *error)
{
    const char *scheme_end = strstr(target, "://");
    if (!scheme_end)
        return sqlite_driver.connect(target, access, error);
    size_t i = 0;
    while (i < COUNT_OF(servers) && !span_starts_with(span_of(target), servers[i].scheme))
        i++;
    if (i == COUNT_OF(servers))
        error_refuse(error, "%.*s:// is no target; give a SQLite file, postgresql:// or mysql://",
                     (int)(scheme_end - target), target);
    else if (!servers[i].driver)
        error_refuse(error, "this gantry was built without %s, which %s needs", servers[i].package,
                     servers[i].scheme);
    else
        return servers[i].driver->connect(target, access, error);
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

void db_free_rows(DbRows *rows)
{
    free(rows->values);
    arena_free(&rows->arena);
    *rows = (DbRows){0};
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

bool db_refuse_claim(Error *error)
{
    error_refuse(error, "another job is loading these partitions of this source into this table");
    error->transient = true;
    return false;
}

const char *db_create_table_sql(const DbTable *table, Arena *arena)
{
    const DbKey key = table->key_count > 0 ? table->keys[0] : (DbKey){0};
    Buffer sql = {0};
    buffer_printf(&sql, "CREATE TABLE %s (", table->sql_name);
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        const char *declared = column->declared;
        for (size_t part = 0; part < key.column_count && column->declared_in_key; part++)
            declared = key.columns[part] == i ? column->declared_in_key : declared;
        buffer_printf(&sql, "%s%s %s", i ? ", " : "", db_quote_name(arena, column->name), declared);
    }
    for (size_t i = 0; i < key.column_count; i++)
        buffer_printf(&sql, "%s%s", i ? ", " : ", PRIMARY KEY (",
                      db_quote_name(arena, table->columns[key.columns[i]].name));
    buffer_add_text(&sql, key.column_count > 0 ? "))" : ")");
    buffer_add_text(&sql, table->options ? table->options : "");
    return arena_adopt(arena, buffer_text(&sql));
}

bool db_create_table(Db *db, const DbTable *table, Error *error)
{
    Arena arena = {0};
    const char *sql = db_create_table_sql(table, &arena);
    const bool ok =
        (db->driver->create_table ? db->driver->create_table(db, sql, error)
                                  : db->driver->query(db, sql, NULL, &arena, NULL, error)) ||
        error_context(error, "cannot create the table %s", table->name);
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
