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
                       .key_count = 1,
                       .options = db->driver->own_table_options,
                       .detail = missing->detail};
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

static bool blame(const DbTable *table, Error *error)
{
    return error->code != EXIT_STOPPED && error_context(error, "%s", table->name);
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
           blame(table, error);
}

static bool write_all(Db *db, const DbShape *shape, const Buffer *rows, const size_t *starts,
                      size_t count, Arena *arena, Error *error)
{
    bool *left_out = ARENA_NEW(arena, bool, count);
    for (size_t done = 0; done < count;) {
        DbWrite write = {rows->data, starts + done, count - done, .left_out = left_out};
        if (!db->driver->write(db, shape, &write, error))
            return false;
        if (write.refusal.code == FAULT_DUPLICATE)
            return error_fail(error, "another run has meanwhile loaded one of these files");
        if (write.refusal.code || memchr(left_out, true, write.count))
            return error_fail(error, "%s", (write.refusal.code ? write.refusal : write.why).reason);
        done += write.settled;
    }
    return true;
}

bool db_insert_own(Db *db, const DbTable *table, DbOwnTable own, const DbRows *rows, Error *error)
{
    if (!table->exists)
        return true;
    Arena arena = {0};
    const DbShape shape = {define(db, table, own, &arena),
                           ARENA_NEW(&arena, const DbColumn *, own.column_count), own.column_count,
                           .serial = SIZE_MAX};
    for (size_t i = 0; i < own.column_count; i++)
        shape.columns[i] = &shape.table->columns[i];
    Buffer encoded = {0};
    size_t *starts = ARENA_NEW(&arena, size_t, rows->count + 1);
    for (size_t i = 0; i < rows->count; i++) {
        db->driver->encode(&shape, rows->values + i * own.column_count, &arena, &encoded);
        starts[i + 1] = encoded.length;
    }
    const bool ok =
        write_all(db, &shape, &encoded, starts, rows->count, &arena, error) || blame(table, error);
    buffer_free(&encoded);
    arena_free(&arena);
    return ok;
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
