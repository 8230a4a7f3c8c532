/* Sending statements, and waiting for their results without blocking a stop. */
#include "db/postgres.h"

#include "base/clock.h"

#include <poll.h>

enum { COPY_PIECE_BYTES = 128 * 1024, POLL_MILLISECONDS = 50 };

/* After a cancel, how long the server has to answer. */
static const double cancel_seconds = 2;

static void cancel_statement(Postgres *db)
{
    char ignored[256];
    PGcancel *cancel = PQgetCancel(db->connection);
    PQcancel(cancel, ignored, sizeof ignored);
    PQfreeCancel(cancel);
}

/* What to wait for, once all is sent. */
typedef enum { AWAIT_NOTHING, AWAIT_INPUT, AWAIT_RESULT } Awaited;

static bool await_socket(Postgres *db, Awaited awaited)
{
    PGconn *connection = db->connection;
    double *give_up_at = &db->give_up_at;
    Lookout lookout = {0};
    bool ok = true;
    for (int unsent; ok && ((unsent = PQflush(connection)) != 0 || awaited == AWAIT_INPUT ||
                            (awaited == AWAIT_RESULT && PQisBusy(connection)));) {
        struct pollfd wait = {PQsocket(connection), (short)(POLLIN | (unsent ? POLLOUT : 0)), 0};
        const int patience =
            lookout.blocked ? (int)(DB_LOCK_POLL_SECONDS * 1000) : POLL_MILLISECONDS;
        const int ready = unsent < 0 ? 0 : poll(&wait, 1, patience);
        ok = unsent >= 0 && (ready <= 0 || PQconsumeInput(connection));
        if (ready > 0 && awaited == AWAIT_INPUT)
            awaited = AWAIT_NOTHING;
        if (ok && ready == 0 && *give_up_at == 0)
            postgres_look_out(&lookout, connection);
        if (*give_up_at == 0 &&
            !waiter_goes_on(lookout.blocked ? db->base.lock_waiter : db->base.work_waiter)) {
            cancel_statement(db);
            *give_up_at = clock_now() + cancel_seconds;
        }
        ok &= *give_up_at == 0 || clock_now() <= *give_up_at;
    }
    PQfinish(lookout.connection);
    return ok;
}

/* In pieces, each sent before the next: libpq moves all that is unsent after every partial send. */
bool postgres_put_copy_data(Postgres *db, Span bytes)
{
    for (Span piece; (piece = span_head(bytes, COPY_PIECE_BYTES)).length > 0;
         bytes = span_from(bytes, piece.length))
        if (PQputCopyData(db->connection, piece.data, (int)piece.length) != 1 ||
            (piece.length == COPY_PIECE_BYTES && !await_socket(db, AWAIT_NOTHING)))
            return false;
    return true;
}

bool postgres_await_input(Postgres *db)
{
    return await_socket(db, AWAIT_INPUT);
}

bool postgres_succeeded(const PGresult *result)
{
    const ExecStatusType status = PQresultStatus(result);
    return status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE;
}

PGresult *postgres_await(Postgres *db, int sent)
{
    PGresult *kept = NULL;
    while (sent > 0 && await_socket(db, AWAIT_RESULT)) {
        PGresult *result = PQgetResult(db->connection);
        if (!result) {
            db->give_up_at = 0;
            return kept;
        }
        const bool keep = !kept || postgres_succeeded(kept);
        PQclear(keep ? kept : result);
        kept = keep ? result : kept;
        if (PQresultStatus(kept) == PGRES_COPY_IN || PQresultStatus(kept) == PGRES_COPY_OUT)
            return kept;
    }
    if (postgres_succeeded(kept)) {
        PQclear(kept);
        kept = NULL;
    }
    return kept;
}

PGresult *postgres_send(Postgres *db, const char *sql)
{
    return postgres_await(db, PQsendQuery(db->connection, postgres_for_wire(db, sql)));
}

bool postgres_has_state(const PGresult *result, const char *prefix)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return state && strncmp(state, prefix, strlen(prefix)) == 0;
}

/* libpq's messages run over several lines, and some say the same thing twice. */
void postgres_fail_with_connection(const PGconn *connection, Error *error)
{
    const char *message = PQerrorMessage(connection);
    error_fail(error, "%.*s", (int)strcspn(message, "\n"),
               message[0] ? message : "the connection was lost");
}

bool postgres_check(Postgres *db, PGresult *result, Error *error)
{
    const bool ok = postgres_succeeded(result);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!ok && (!message || postgres_has_state(result, "57014")) &&
        !waiter_goes_on(db->base.work_waiter)) {
        error_set(error, EXIT_STOPPED,
                  "stopped; the statement was cancelled, and its transaction rolled back");
    } else if (!ok) {
        const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
        if (message)
            error_fail(error, "%s%s%s", message, detail ? ": " : "", detail ? detail : "");
        else
            postgres_fail_with_connection(db->connection, error);
        /* Lost connections; deadlocks; shutdowns; lock timeouts; and tables that two runs create.
         */
        static const char *const passing[] = {"08",    "40",    "57P",  "55P03",
                                              "25P03", "42P07", "42710"};
        error->transient = !message || PQstatus(db->connection) == CONNECTION_BAD;
        for (size_t i = 0; i < COUNT_OF(passing); i++)
            error->transient |= postgres_has_state(result, passing[i]);
        const char *schema = PQresultErrorField(result, PG_DIAG_SCHEMA_NAME);
        error->transient |=
            postgres_has_state(result, "23505") && schema && strcmp(schema, "pg_catalog") == 0;
    }
    PQclear(result);
    return ok;
}

bool postgres_run(Postgres *db, const char *sql, Error *error)
{
    return postgres_check(db, postgres_send(db, sql), error);
}
