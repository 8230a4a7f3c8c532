/*
 * Rows as arrays of parameters, which only MariaDB takes. That spares the server LOAD DATA's search
 * for the end of each field, a fifth of its work on rows with text.
 */
#include "db/maria.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    MOST_VALUES = 32 * 1024,
    MOST_BYTES = 512 * 1024,
    VALUE_OVERHEAD_BYTES = 10,
    FEWEST_BYTES_A_VALUE = 12
};

size_t maria_bulk_room(const Maria *db, const DbShape *shape, const DbWrite *write)
{
    bool suits = db->can_bulk && db->most_bytes > MOST_BYTES + MOST_VALUES * VALUE_OVERHEAD_BYTES;
    for (size_t i = 0; suits && i < shape->column_count; i++)
        suits = !maria_has_expression(shape, i);
    const size_t most = suits ? MIN(write->count, MOST_VALUES / MAX(shape->column_count, 1)) : 0;
    size_t count = 0;
    while (count < most && write->starts[count + 1] - write->starts[0] <= MOST_BYTES)
        count++;
    /* A parameter costs the server more than a short field does. */
    return write->starts[count] - write->starts[0] >=
                   count * shape->column_count * FEWEST_BYTES_A_VALUE
               ? count
               : 0;
}

/* The files of a glob mostly have the same statement. */
static bool prepare(Maria *db, const DbShape *shape)
{
    Buffer *sql = &db->sql;
    sql->length = 0;
    maria_add_insert(sql, shape);
    db_list_columns(sql, shape, DB_ALL_COLUMNS, "?", ",");
    buffer_add_char(sql, ')');
    if (span_equal(buffer_span(sql), buffer_span(&db->bulk_sql)))
        return true;
    maria_bulk_end(db);
    db->bulk = memory_checked(mysql_stmt_init(db->connection));
    if (mysql_stmt_prepare(db->bulk, sql->data, sql->length) != 0)
        return false;
    buffer_add(&db->bulk_sql, buffer_span(sql));
    return true;
}

static MYSQL_BIND *bind_rows(const DbShape *shape, const DbWrite *write, Arena *arena)
{
    const size_t width = shape->column_count;
    const size_t count = write->count;
    const size_t cells = width * count;
    MYSQL_BIND *binds = ARENA_NEW(arena, MYSQL_BIND, width);
    const char **texts = ARENA_NEW(arena, const char *, cells);
    unsigned long *lengths = ARENA_NEW(arena, unsigned long, cells);
    char *marks = ARENA_NEW(arena, char, cells);
    for (size_t row = 0; row < count; row++) {
        const char *cursor = write->bytes + write->starts[row];
        for (size_t at = row; at < cells; at += count) {
            const Span field = maria_take_field(&cursor, arena);
            texts[at] = field.data;
            lengths[at] = field.length;
            marks[at] = field.data ? STMT_INDICATOR_NONE : STMT_INDICATOR_NULL;
        }
    }
    for (size_t i = 0; i < width; i++)
        binds[i] = (MYSQL_BIND){.buffer_type = MYSQL_TYPE_STRING,
                                .buffer = texts + i * count,
                                .length = lengths + i * count,
                                .u.indicator = marks + i * count};
    return binds;
}

MariaOutcome maria_bulk_insert(Maria *db, const DbShape *shape, const DbWrite *write)
{
    Arena arena = {0};
    maria_watch_set_busy(db->watch, true);
    const bool is_clean = prepare(db, shape) &&
                          mysql_stmt_attr_set(db->bulk, STMT_ATTR_ARRAY_SIZE,
                                              &(unsigned){(unsigned)write->count}) == 0 &&
                          mysql_stmt_bind_param(db->bulk, bind_rows(shape, write, &arena)) == 0 &&
                          mysql_stmt_execute(db->bulk) == 0 &&
                          mysql_warning_count(db->connection) == 0 &&
                          mysql_stmt_affected_rows(db->bulk) == write->count;
    arena_free(&arena);
    maria_watch_set_busy(db->watch, false);
    return (MariaOutcome){is_clean, mysql_stmt_errno(db->bulk), mysql_stmt_sqlstate(db->bulk),
                          mysql_stmt_error(db->bulk)};
}

void maria_bulk_end(Maria *db)
{
    if (db->bulk)
        mysql_stmt_close(db->bulk);
    db->bulk = NULL;
    buffer_free(&db->bulk_sql);
}
