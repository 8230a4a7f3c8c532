/* The rows of a query, by a prepared statement, since as text the server rounds its floats. */
#include "db/maria.h"

#include "format/convert.h"

#include <stdlib.h>
#include <sys/socket.h>

enum { BINARY_CHARSET = 63, FIRST_BUFFER_BYTES = 256 };

typedef struct {
    Buffer bytes;
    unsigned long length;
    my_bool is_null;
    Converter reading; /* of what arrives as text */
} Cell;

struct Reading {
    MYSQL_STMT *statement;
    MYSQL_BIND *binds;
    Cell *cells;
    size_t count;
    bool is_running;
};

void maria_end_reading(Maria *db)
{
    Reading *reading = db->reading;
    if (!reading)
        return;
    /* Or closing the statement would wait for all its rows. */
    if (reading->is_running)
        shutdown(mysql_get_socket(db->connection), SHUT_RDWR);
    mysql_stmt_close(reading->statement);
    for (size_t i = 0; i < reading->count; i++)
        buffer_free(&reading->cells[i].bytes);
    db->reading = NULL;
}

static TypeKind kind_of(const MYSQL_FIELD *field, bool in_utc)
{
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_BIT:
        return field->length == 1 ? TYPE_BOOLEAN : TYPE_INTEGER;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
        return TYPE_INTEGER;
    case MYSQL_TYPE_NEWDECIMAL:
        return TYPE_DECIMAL;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
        return TYPE_FLOAT;
    case MYSQL_TYPE_DATE:
        return TYPE_DATE;
    case MYSQL_TYPE_TIME:
        return TYPE_TIME;
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        return field->type == MYSQL_TYPE_TIMESTAMP && in_utc ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP;
    default:
        return field->charsetnr == BINARY_CHARSET && field->type != MYSQL_TYPE_JSON ? TYPE_BLOB
                                                                                    : TYPE_TEXT;
    }
}

static DbColumn describe_field(const Maria *db, const MYSQL_FIELD *field, const DbTable *table,
                               Arena *arena)
{
    DbColumn column = {arena_strdup(arena, field->name),
                       .type = type_of(kind_of(field, db->in_utc || table))};
    const MARIADB_CHARSET_INFO *charset = mariadb_get_charset_by_nr(field->charsetnr);
    if (column.type.kind == TYPE_TEXT)
        column.charset = charset ? charset->csname : "";
    column.type.quirks = field->type == MYSQL_TYPE_FLOAT ? QUIRK_AS_SINGLE : 0;
    for (size_t i = 0; table && i < table->column_count; i++)
        if (table->columns[i].type.kind == TYPE_TIMESTAMPTZ &&
            strcmp(table->columns[i].name, column.name) == 0)
            column.type.kind = TYPE_TIMESTAMPTZ;
    return column;
}

static void make_room(Cell *cell, MYSQL_BIND *bind, size_t length)
{
    bind->buffer = buffer_room(&cell->bytes, length);
    bind->buffer_length = cell->bytes.capacity;
}

static void bind_field(const MYSQL_FIELD *field, const Type *type, Cell *cell, MYSQL_BIND *bind)
{
    const bool is_integer = type->kind == TYPE_INTEGER || type->kind == TYPE_BOOLEAN;
    *bind = (MYSQL_BIND){.length = &cell->length,
                         .is_null = &cell->is_null,
                         .is_unsigned = (my_bool)((field->flags & UNSIGNED_FLAG) != 0),
                         .buffer_type = field->type == MYSQL_TYPE_BIT ? MYSQL_TYPE_BLOB
                                        : is_integer                  ? MYSQL_TYPE_LONGLONG
                                        : type->kind == TYPE_FLOAT    ? field->type
                                                                      : MYSQL_TYPE_STRING};
    cell->reading = convert_plain(*type);
    make_room(cell, bind, FIRST_BUFFER_BYTES);
}

bool maria_describe_query(Db *base, DbQuery *query, Arena *arena, Error *error)
{
    Maria *db = (Maria *)base;
    maria_end_reading(db);
    /* The columns are to tell their own character sets. The operator's query has the server's
     * modes. */
    if (!maria_run(db,
                   query->table ? "SET character_set_results = NULL, time_zone = '+00:00'"
                                : "SET character_set_results = NULL, sql_mode = DEFAULT",
                   error))
        return false;
    Reading *reading = db->reading = ARENA_NEW(&db->arena, Reading, 1);
    MYSQL_STMT *statement = reading->statement = memory_checked(mysql_stmt_init(db->connection));
    maria_watch_set_busy(db->watch, true);
    const bool is_prepared = mysql_stmt_prepare(statement, query->sql, strlen(query->sql)) == 0;
    maria_watch_set_busy(db->watch, false);
    if (!is_prepared) {
        maria_fail(db, mysql_stmt_errno(statement), mysql_stmt_error(statement), error);
        error->code = error->code == EXIT_FAILED && !error->transient ? EXIT_REFUSED : error->code;
        return false;
    }
    if (mysql_stmt_field_count(statement) == 0 || mysql_stmt_param_count(statement) > 0 ||
        !maria_starts_with(span_of(query->sql), "select|with|(|table|values|show"))
        return db_refuse_query(error);
    query->column_count = reading->count = mysql_stmt_field_count(statement);
    query->columns = ARENA_NEW(arena, DbColumn, reading->count);
    reading->binds = ARENA_NEW(&db->arena, MYSQL_BIND, reading->count);
    reading->cells = ARENA_NEW(&db->arena, Cell, reading->count);
    const MYSQL_FIELD *fields = mariadb_stmt_fetch_fields(statement);
    for (size_t i = 0; i < reading->count; i++) {
        query->columns[i] = describe_field(db, &fields[i], query->table, arena);
        bind_field(&fields[i], &query->columns[i].type, &reading->cells[i], &reading->binds[i]);
    }
    query->likely_rows = query->table ? query->table->likely_rows : 0;
    return true;
}

static Value integer_of(uint64_t bits, bool is_unsigned, TypeKind kind, DbRows *rows)
{
    if (is_unsigned && bits > INT64_MAX)
        return value_of_bytes(VALUE_LONG_DECIMAL,
                              span_of(arena_printf(&rows->arena, "%ju", (uintmax_t)bits)));
    return (Value){.kind = kind == TYPE_BOOLEAN && bits <= 1 ? VALUE_BOOLEAN : VALUE_INTEGER,
                   .integer = (int64_t)bits};
}

/* What no value can hold, like a zero date or a time of 800 hours, stays the server's text. */
static Value read_cell(const Cell *cell, const MYSQL_BIND *bind, DbRows *rows)
{
    const TypeKind kind = cell->reading.type.kind;
    const Span bytes = {cell->bytes.data, cell->length};
    Value value = {.kind = VALUE_NULL};
    if (cell->is_null)
        return value;
    if (bind->buffer_type == MYSQL_TYPE_LONGLONG)
        return integer_of(*(const uint64_t *)bind->buffer, bind->is_unsigned, kind, rows);
    if (kind == TYPE_FLOAT)
        return (Value){.kind = VALUE_FLOAT,
                       .real = bind->buffer_type == MYSQL_TYPE_FLOAT
                                   ? *(const float *)bind->buffer
                                   : *(const double *)bind->buffer};
    if (bind->buffer_type == MYSQL_TYPE_BLOB) {
        uint64_t bits = 0;
        for (size_t i = 0; i < bytes.length; i++)
            bits = bits << 8 | (unsigned char)bytes.data[i];
        return integer_of(bits, true, kind, rows);
    }
    if (kind != TYPE_TEXT && kind != TYPE_BLOB &&
        convert_text(&cell->reading, bytes, false, &rows->arena, &value) == FAULT_NONE)
        return value;
    return value_of_bytes(kind == TYPE_BLOB ? VALUE_BLOB : VALUE_TEXT, db_keep_bytes(rows, bytes));
}

static bool read_row(Reading *reading, const DbQuery *query, DbRows *rows)
{
    Value *row = db_add_row(rows, query->column_count);
    for (unsigned i = 0; i < reading->count; i++) {
        Cell *cell = &reading->cells[i];
        MYSQL_BIND *bind = &reading->binds[i];
        if (!cell->is_null && cell->length >= bind->buffer_length) {
            make_room(cell, bind, cell->length);
            if (mysql_stmt_fetch_column(reading->statement, bind, i, 0) != 0 ||
                mysql_stmt_bind_result(reading->statement, reading->binds) != 0)
                return false;
        }
        row[i] = read_cell(cell, bind, rows);
    }
    return true;
}

bool maria_fetch(Db *base, const DbQuery *query, DbRows *rows, bool *ended, Error *error)
{
    Maria *db = (Maria *)base;
    Reading *reading = db->reading;
    MYSQL_STMT *statement = reading->statement;
    if (!reading->is_running && !query->encoding &&
        !maria_run(db, "SET character_set_results = utf8mb4", error))
        return false;
    maria_watch_set_busy(db->watch, true);
    bool ok = reading->is_running || (mysql_stmt_execute(statement) == 0 &&
                                      mysql_stmt_bind_result(statement, reading->binds) == 0);
    while (ok && !*ended && !db_rows_are_full(rows, query)) {
        const int outcome = mysql_stmt_fetch(statement);
        *ended = outcome == MYSQL_NO_DATA;
        ok = *ended || (outcome != 1 && read_row(reading, query, rows));
    }
    maria_watch_set_busy(db->watch, false);
    reading->is_running = !*ended;
    return ok || maria_fail(db, mysql_stmt_errno(statement), mysql_stmt_error(statement), error);
}
