/*
 * Rows as arrays of parameters, which only MariaDB takes. That spares the server LOAD DATA's search
 * for the end of each field, a fifth of its work on short rows.
 */
#include "db/maria.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_VALUES = 32 * 1024, MOST_BYTES = 512 * 1024, VALUE_OVERHEAD_BYTES = 10 };

bool maria_bulk_suits(const Maria *db, const DbShape *shape, const DbWrite *write)
{
    bool suits = db->can_bulk;
    for (size_t i = 0; suits && i < shape->column_count; i++)
        suits = !maria_has_expression(shape, i);
    for (size_t i = 0; suits && i < write->count; i++)
        suits = write->starts[i + 1] - write->starts[i] <= MOST_BYTES;
    return suits && db->most_bytes > MOST_BYTES + MOST_VALUES * VALUE_OVERHEAD_BYTES;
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

static MYSQL_BIND *bind_rows(const DbShape *shape, const DbWrite *write, size_t first, size_t count,
                             Arena *arena)
{
    const size_t width = shape->column_count;
    MYSQL_BIND *binds = ARENA_NEW(arena, MYSQL_BIND, width);
    const char **texts = ARENA_NEW(arena, const char *, width *count);
    unsigned long *lengths = ARENA_NEW(arena, unsigned long, width *count);
    char *marks = ARENA_NEW(arena, char, width *count);
    for (size_t row = 0; row < count; row++) {
        const char *cursor = write->bytes + write->starts[first + row];
        for (size_t at = row; at < width * count; at += count) {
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

static bool execute(Maria *db, const DbShape *shape, const DbWrite *write, size_t first,
                    size_t count)
{
    Arena arena = {0};
    const bool ran =
        mysql_stmt_attr_set(db->bulk, STMT_ATTR_ARRAY_SIZE, &(unsigned){(unsigned)count}) == 0 &&
        mysql_stmt_bind_param(db->bulk, bind_rows(shape, write, first, count, &arena)) == 0 &&
        mysql_stmt_execute(db->bulk) == 0;
    arena_free(&arena);
    return ran;
}

MariaOutcome maria_bulk_insert(Maria *db, const DbShape *shape, const DbWrite *write)
{
    const size_t most_rows = MAX(MOST_VALUES / shape->column_count, 1);
    maria_watch_set_busy(db->watch, true);
    bool is_clean = prepare(db, shape);
    for (size_t first = 0, end = 0; is_clean && first < write->count; first = end) {
        while (end < MIN(write->count, first + most_rows) &&
               write->starts[end + 1] - write->starts[first] <= MOST_BYTES)
            end++;
        is_clean = execute(db, shape, write, first, end - first) &&
                   mysql_warning_count(db->connection) == 0 &&
                   mysql_stmt_affected_rows(db->bulk) == end - first;
    }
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
