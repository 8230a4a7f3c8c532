/*
 * Encoded rows as statement parameters: one array for each column. An array's elements have the
 * same form as the fields of binary COPY, so this only sorts bytes.
 */
#include "db/postgres.h"

#include "base/hash.h"

#include <endian.h>
#include <stdlib.h>

enum { FIELD_COUNT_BYTES = 2, ARRAY_HEADER_BYTES = 20, BINARY = 1 };

static bool is_among(const DbShape *shape, size_t column, DbColumns which)
{
    return which == DB_ALL_COLUMNS || db_is_key(shape, column);
}

static const char *fields_of(const DbWrite *write, size_t row)
{
    return write->bytes + write->starts[row] + FIELD_COUNT_BYTES;
}

static void add_element(Buffer *sql, const DbShape *shape, size_t column)
{
    const PostgresColumn *detail = postgres_column(shape, column);
    const size_t number = column + 1;
    if (!detail->is_exact) {
        buffer_printf(sql, "c%zu%s AS c%zu, ", number, detail->cast, number);
        return;
    }
    buffer_add_text(sql, "(CASE WHEN NOT (");
    for (const char *c = detail->is_exact; *c; c++) {
        if (*c == '#')
            buffer_printf(sql, "c%zu", number);
        else
            buffer_add_char(sql, *c);
    }
    /* Plain SQL has no RAISE, so the column's number is passed off as a boolean. */
    buffer_printf(sql,
                  ") THEN ('" POSTGRES_INEXACT
                  "%zu' || left(c%zu, 0))::boolean::text ELSE c%zu END)%s AS c%zu, ",
                  column, number, number, detail->cast, number);
}

void postgres_add_unnest(Buffer *sql, const DbShape *shape, DbColumns which)
{
    buffer_add_text(sql, "(SELECT ");
    for (size_t i = 0; i < shape->column_count; i++)
        if (is_among(shape, i, which))
            add_element(sql, shape, i);
    /* The subqueries hide the arrays' size. Else the planner would scan a growing table for each.
     */
    const size_t count = which == DB_ALL_COLUMNS ? shape->column_count : shape->key_count;
    buffer_add_text(sql, "n FROM ROWS FROM (");
    for (size_t i = 1; i <= count; i++)
        buffer_printf(sql, "%sunnest((SELECT $%zu))", i > 1 ? ", " : "", i);
    buffer_add_text(sql, ") WITH ORDINALITY AS u(");
    db_list_columns(sql, shape, which, "c#", ", ");
    buffer_add_text(sql, ", n)) s");
}

PGresult *postgres_send_arrays(Postgres *db, const DbShape *shape, const DbWrite *write,
                               DbColumns which, const bool *except)
{
    const size_t count = write->count;
    Arena arena = {0};
    const char **cursors = ARENA_NEW(&arena, const char *, count);
    const char **values = ARENA_NEW(&arena, const char *, shape->column_count);
    int *lengths = ARENA_NEW(&arena, int, shape->column_count);
    int *formats = ARENA_NEW(&arena, int, shape->column_count);
    Oid *types = ARENA_NEW(&arena, Oid, shape->column_count);
    size_t rows = 0;
    for (size_t row = 0; row < count; row++)
        if (!except || !except[row])
            cursors[rows++] = fields_of(write, row);

    char *out = buffer_room(&db->arrays, write->starts[count] - write->starts[0] +
                                             ARRAY_HEADER_BYTES * shape->column_count);
    int sent = 0;
    size_t wanted = which == DB_ALL_COLUMNS ? shape->column_count : shape->key_count;
    for (size_t column = 0; wanted > 0; column++) {
        const bool among = is_among(shape, column, which);
        /* Dimensions, whether there may be NULLs, element type, length, first subscript. */
        const uint32_t header[] = {htobe32(1), htobe32(1),
                                   htobe32(postgres_column(shape, column)->element),
                                   htobe32((uint32_t)rows), htobe32(1)};
        values[sent] = out;
        out = mempcpy(out, header, among ? sizeof header : 0);
        for (size_t row = 0; row < rows; row++) {
            const Span field = postgres_take_field(&cursors[row]);
            out = mempcpy(out, field.data, among ? field.length : 0);
        }
        lengths[sent] = (int)(out - values[sent]);
        types[sent] = postgres_column(shape, column)->array;
        formats[sent] = BINARY;
        sent += among;
        wanted -= among;
    }
    PGresult *result = postgres_await(
        db, PQsendQueryParams(db->connection, postgres_for_wire(db, buffer_text(&db->sql)), sent,
                              types, values, lengths, formats, 0));
    arena_free(&arena);
    return result;
}

/* False if a part of the key is NULL, and so equals nothing. */
static bool take_key(const DbShape *shape, const DbWrite *write, size_t row, Buffer *key)
{
    const char *cursor = fields_of(write, row);
    key->length = 0;
    for (size_t column = 0, taken = 0; taken < shape->key_count; column++) {
        const Span field = postgres_take_field(&cursor);
        if (!db_is_key(shape, column))
            continue;
        if (field.data[0] == '\xff')
            return false;
        buffer_add(key, field);
        taken++;
    }
    return true;
}

static void clear_keys(KeyTable *table, size_t rows)
{
    if (table->capacity < 2 * rows || table->stamp == UINT32_MAX) {
        free(table->slots);
        table->capacity = (size_t)1 << (64 - __builtin_clzll(2 * rows));
        table->slots = memory_zeroed(table->capacity, sizeof *table->slots);
        table->stamp = 0;
    }
    table->stamp++;
}

size_t postgres_find_repeats(Postgres *db, const DbShape *shape, DbWrite *write, bool cut)
{
    KeyTable *table = &db->keys;
    Buffer key = {0};
    Buffer other = {0};
    clear_keys(table, write->count);
    size_t row = 0;
    for (; row < write->count; row++) {
        if (!take_key(shape, write, row, &key))
            continue;
        size_t slot = hash_number(buffer_span(&key), 0) & (table->capacity - 1);
        while (table->slots[slot].stamp == table->stamp &&
               !(take_key(shape, write, table->slots[slot].row, &other) &&
                 span_equal(buffer_span(&key), buffer_span(&other))))
            slot = (slot + 1) & (table->capacity - 1);
        const bool repeated = table->slots[slot].stamp == table->stamp;
        if (repeated && cut)
            break;
        write->left_out[row] = repeated;
        table->slots[slot].stamp = table->stamp;
        table->slots[slot].row = (uint32_t)row;
    }
    buffer_free(&key);
    buffer_free(&other);
    return row;
}
