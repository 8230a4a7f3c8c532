/* What gantry's own tables in a target have in common. */
#include "db/db.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const DbTable *define(const Db *db, const DbTable *missing, DbOwnTable own, Arena *arena)
{
    DbTable *table = ARENA_NEW(arena, DbTable, 1);
    *table = (DbTable){missing->name,
                       missing->sql_name,
                       .columns = ARENA_NEW(arena, DbColumn, own.column_count),
                       .column_count = own.column_count,
                       .keys = ARENA_NEW(arena, DbKey, 1),
                       .key_count = 1};
    table->keys[0] =
        (DbKey){ARENA_NEW(arena, size_t, own.key_count), own.key_count, .primary = true};
    for (size_t i = 0; i < own.column_count; i++) {
        const Type type = type_of(own.columns[i].kind);
        table->columns[i] = db->driver->define_column(db, own.columns[i].name, &type, arena);
        table->columns[i].declared = arena_printf(arena, "%s NOT NULL", table->columns[i].declared);
        if (i < own.key_count)
            table->keys[0].columns[i] = i;
    }
    return table;
}

const char *db_own_table_sql(const Db *db, const DbTable *missing, DbOwnTable own, Arena *arena)
{
    return db_create_table_sql(define(db, missing, own, arena), arena);
}

bool db_create_own_table(Db *db, DbTable *missing, DbOwnTable own, Error *error)
{
    Arena arena = {0};
    missing->exists = db_create_table(db, define(db, missing, own, &arena), error);
    arena_free(&arena);
    return missing->exists;
}

bool db_query_own(Db *db, const DbTable *table, const char *sql, const char *const *parameters,
                  Arena *arena, DbResult *result, Error *error)
{
    const size_t at = strcspn(sql, "@");
    if (result)
        *result = (DbResult){0};
    return !table->exists ||
           db->driver->query(
               db, arena_printf(arena, "%.*s%s%s", (int)at, sql, table->sql_name, sql + at + 1),
               parameters, arena, result, error) ||
           (error->code != EXIT_STOPPED && error_context(error, "%s", table->name));
}

ShortText db_digits(uint64_t number)
{
    ShortText out;
    snprintf(out.text, sizeof out.text, "%" PRIu64, number);
    return out;
}

uint64_t db_number(const DbResult *result, size_t row, size_t column)
{
    return strtoull(db_cell(result, row, column), NULL, 10);
}
