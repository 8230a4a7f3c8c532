/* The rows of a query, by binary COPY, which spares the server all the printing that gantry can do.
 */
#include "db/postgres.h"

#include "base/clock.h"

#include <endian.h>
#include <poll.h>
#include <stdlib.h>

enum { PATIENCE_MILLISECONDS = 20, FILE_HEADER_BYTES = 19 };

/* The server sends 8 KB at a time, and waking a reader for each slows it. A
 * nap lets more gather, and is too short to fill a socket. */
static const double nap_seconds = 0.0003;

typedef struct {
    const char *select;
    Wire *wires;
} Reading;

static bool check(Postgres *db, PGresult *result, Error *error)
{
    const bool is_mistake = postgres_has_state(result, "42") || postgres_has_state(result, "0A");
    if (postgres_check(db, result, error))
        return true;
    error->code = is_mistake ? EXIT_REFUSED : error->code;
    return false;
}

static const Reading *plan_reading(const PGresult *described, DbQuery *query, Arena *arena)
{
    Reading *reading = ARENA_NEW(arena, Reading, 1);
    Buffer sql = {0};
    query->column_count = (size_t)PQnfields(described);
    query->columns = ARENA_NEW(arena, DbColumn, query->column_count);
    reading->wires = ARENA_NEW(arena, Wire, query->column_count);
    for (int i = 0; i < (int)query->column_count; i++) {
        query->columns[i].name = arena_strdup(arena, PQfname(described, i));
        reading->wires[i] = postgres_wire_of(PQftype(described, i), &query->columns[i].type);
        buffer_add_text(&sql, i ? ", " : "SELECT ");
        /* A cast to text is not always the type's own output, and a row of NULLs "IS NULL". */
        if (reading->wires[i] == WIRE_SPELLED)
            buffer_printf(&sql, "CASE num_nonnulls(c%d) WHEN 1 THEN concat(c%d) END", i, i);
        else
            buffer_printf(&sql, "c%d", i);
    }
    buffer_printf(&sql, " FROM (%s\n) AS q(", query->sql);
    for (size_t i = 0; i < query->column_count; i++)
        buffer_printf(&sql, "c%zu%c", i, i + 1 < query->column_count ? ',' : ')');
    reading->select = arena_adopt(arena, buffer_text(&sql));
    return reading;
}

/* This also finds a missing privilege, and a statement that cannot stand inside another. */
static bool explain(Postgres *db, DbQuery *query, Arena *arena, Error *error)
{
    const Reading *reading = query->detail;
    PGresult *result = postgres_send(db, arena_printf(arena, "EXPLAIN %s", reading->select));
    const char *rows = PQntuples(result) > 0 ? strstr(PQgetvalue(result, 0, 0), " rows=") : NULL;
    query->likely_rows = rows && query->table ? strtoull(rows + strlen(" rows="), NULL, 10) : 0;
    const bool is_no_query =
        postgres_has_state(result, "42601") || postgres_has_state(result, "0A");
    return check(db, result, error) || (is_no_query && db_refuse_query(error));
}

bool postgres_describe_query(Db *base, DbQuery *query, Arena *arena, Error *error)
{
    Postgres *db = (Postgres *)base;
    if (!check(db, postgres_await(db, PQsendPrepare(db->connection, "", query->sql, 0, NULL)),
               error))
        return false;
    PGresult *described = postgres_await(db, PQsendDescribePrepared(db->connection, ""));
    const bool gives_rows = PQnfields(described) > 0 && PQnparams(described) == 0;
    query->detail = plan_reading(described, query, arena);
    return check(db, described, error) && (gives_rows || db_refuse_query(error)) &&
           explain(db, query, arena, error);
}

/* The settings decide how the server prints the types that gantry does not. */
static bool start_copy(Postgres *db, const DbQuery *query, Error *error)
{
    const Reading *reading = query->detail;
    char *sql = memory_printf("SET extra_float_digits = 3; SET IntervalStyle = postgres;"
                              " SET bytea_output = hex; SET synchronize_seqscans = off;"
                              " SET client_encoding = '%s'; COPY (%s) TO STDOUT (FORMAT binary)",
                              query->encoding ? postgres_name_encoding(query->encoding) : "UTF8",
                              reading->select);
    db->is_copying_out = postgres_check(db, postgres_send(db, sql), error);
    free(sql);
    return db->is_copying_out;
}

static void decode_row(Span message, const DbQuery *query, DbRows *rows)
{
    const Reading *reading = query->detail;
    /* No row starts so, since its count of fields would be too high. */
    if (span_starts_with(message, "PGCOPY"))
        message = span_from(message, FILE_HEADER_BYTES);
    if (span_starts_with(message, "\xff\xff")) /* the trailer */
        return;
    const char *cursor = db_keep_bytes(rows, message).data + sizeof(uint16_t);
    Value *row = db_add_row(rows, query->column_count);
    for (size_t i = 0; i < query->column_count; i++) {
        const Span field = postgres_take_field(&cursor);
        row[i] = field.data[0] == '\xff'
                     ? (Value){.kind = VALUE_NULL}
                     : postgres_decode(span_from(field, sizeof(uint32_t)), reading->wires[i],
                                       query->columns[i].type.kind, &rows->arena);
    }
}

bool postgres_fetch(Db *base, const DbQuery *query, DbRows *rows, bool *ended, Error *error)
{
    Postgres *db = (Postgres *)base;
    if (!db->is_copying_out && !start_copy(db, query, error))
        return false;
    struct pollfd input = {.fd = PQsocket(db->connection), .events = POLLIN};
    while (!db_rows_are_full(rows, query)) {
        char *message;
        const int length = PQgetCopyData(db->connection, &message, true);
        if (length < 0)
            return *ended = postgres_check(db, postgres_await(db, length == -1), error);
        if (length > 0) {
            decode_row((Span){message, (size_t)length}, query, rows);
            PQfreemem(message);
            continue;
        }
        if (poll(&input, 1, 0) == 0)
            clock_sleep(nap_seconds);
        const bool has_input = poll(&input, 1, PATIENCE_MILLISECONDS) > 0;
        if (!has_input && rows->count > 0)
            break;
        if (!(has_input ? PQconsumeInput(db->connection) : postgres_await_input(db)))
            return postgres_check(db, NULL, error);
    }
    return true;
}
