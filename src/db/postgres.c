/* Connections, statements, transactions and locks. */
#include "db/postgres.h"

#include "base/clock.h"
#include "base/hash.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#define DATE_STYLE "SET DateStyle = 'ISO, YMD'"

enum {
    COPY_PIECE_BYTES = 128 * 1024,
    SOCKET_BYTES = 1 << 20,
    POLL_MILLISECONDS = 50,
    OLDEST_SERVER = 120000,
    CHECKS_CLIENT_SINCE = 140000
};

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
static void fail_with_connection(const PGconn *connection, Error *error)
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
            fail_with_connection(db->connection, error);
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

static bool run(Postgres *db, const char *sql, Error *error)
{
    return postgres_check(db, postgres_send(db, sql), error);
}

static void postgres_close(Db *base)
{
    Postgres *db = (Postgres *)base;
    PQfinish(db->connection);
    buffer_free(&db->identity);
    buffer_free(&db->sql);
    buffer_free(&db->arrays);
    buffer_free(&db->encoded_sql);
    free(db->keys.slots);
    free(db);
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

/* libpq quotes the part of a URL that it cannot use, and that may be a piece of the password. */
static bool explain_failed_connection(const Postgres *db, const char *url, Error *error)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    const Span password = text_url_password(url);
    const bool malformed = !options || memchr(password.data, '@', password.length) ||
                           memchr(password.data, '/', password.length);
    PQconninfoFree(options);
    if (malformed && (password.length > 0 || strstr(url, "password=")))
        return error_refuse(error,
                            "cannot connect to %s; is the URL right? In a password, write %%, @ "
                            "and / as %%25, %%40 and %%2F",
                            url);
    fail_with_connection(db->connection, error);
    error->code = malformed ? EXIT_REFUSED : EXIT_FAILED;
    error->transient = !malformed;
    return false;
}

static bool start_session(Postgres *db, DbAccess access, Error *error)
{
    PGconn *connection = db->connection;
    if (PQserverVersion(connection) < OLDEST_SERVER)
        return error_refuse(error, "PostgreSQL 12 or later is needed");
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    PQsetnonblocking(connection, true);
    /* TCP sizes its own buffer. A local socket's would run dry while this process waits for a core.
     */
    if (PQhost(connection)[0] == '/')
        setsockopt(PQsocket(connection), SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BYTES}, sizeof(int));
    buffer_printf(&db->identity, "%s:%s/%s", PQhost(connection), PQport(connection),
                  PQdb(connection));
    db->base.identity = buffer_text(&db->identity);
    const char *zone = PQparameterStatus(connection, "TimeZone");
    db->in_utc = zone && (strcmp(zone, "UTC") == 0 || strcmp(zone, "Etc/UTC") == 0 ||
                          strcmp(zone, "GMT") == 0);
    char *sql = memory_printf(
        DATE_STYLE "; SET jit = off; SET default_transaction_isolation = 'read "
                   "committed'%s%s",
        /* So that a killed client's backend does not sit in a lock's queue with its partitions. */
        PQserverVersion(connection) >= CHECKS_CLIENT_SINCE
            ? "; SET client_connection_check_interval = 500"
            : "",
        access != DB_WRITE ? "; SET default_transaction_read_only = on" : "");
    const bool ok = run(db, sql, error);
    free(sql);
    return ok;
}

static Db *postgres_connect(const char *target, DbAccess access, Error *error)
{
    /* What stands before dbname gives way to the URL; what stands after it does not. */
    const char *const keys[] = {"fallback_application_name", "connect_timeout", "dbname",
                                "client_encoding", NULL};
    const char *const values[] = {"gantry", getenv("PGCONNECT_TIMEOUT") ? NULL : "10", target,
                                  "UTF8", NULL};
    Postgres *db = memory_zeroed(1, sizeof *db);
    db->base.driver = &postgres_driver;
    db->connection = memory_checked(PQconnectdbParams(keys, values, true));
    if (PQstatus(db->connection) == CONNECTION_OK ? start_session(db, access, error)
                                                  : explain_failed_connection(db, target, error))
        return &db->base;
    postgres_close(&db->base);
    return NULL;
}

static const char *number_placeholders(const char *sql, Arena *arena)
{
    Buffer out = {0};
    int count = 0;
    for (bool quoted = false; *sql; sql++) {
        quoted ^= *sql == '"';
        if (*sql == '?' && !quoted)
            buffer_printf(&out, "$%d", ++count);
        else
            buffer_add_char(&out, *sql);
    }
    return arena_adopt(arena, buffer_text(&out));
}

static bool postgres_query(Db *base, const char *sql, const char *const *parameters, Arena *arena,
                           DbResult *result, Error *error)
{
    Postgres *db = (Postgres *)base;
    int count = 0;
    while (parameters && parameters[count])
        count++;
    PGresult *rows =
        postgres_await(db, PQsendQueryParams(db->connection, number_placeholders(sql, arena), count,
                                             NULL, parameters, NULL, NULL, 0));
    if (result && postgres_succeeded(rows)) {
        *result = (DbResult){.row_count = (size_t)PQntuples(rows),
                             .column_count = (size_t)PQnfields(rows),
                             .changed = strtoull(PQcmdTuples(rows), NULL, 10)};
        const char **cell = result->cells =
            ARENA_NEW(arena, const char *, result->row_count * result->column_count);
        for (int row = 0; row < PQntuples(rows); row++)
            for (int column = 0; column < PQnfields(rows); column++)
                *cell++ = PQgetisnull(rows, row, column)
                              ? NULL
                              : arena_strdup(arena, PQgetvalue(rows, row, column));
    }
    return postgres_check(db, rows, error);
}

/* Takes over `sql`. NULL if it is not UTF-8. */
static char *wrap_literal(Postgres *db, const char *before, char *sql, const char *after)
{
    char *literal = sql ? PQescapeLiteral(db->connection, sql, strlen(sql)) : NULL;
    char *wrapped = literal ? memory_printf("%s%s%s", before, literal, after) : NULL;
    PQfreemem(literal);
    free(sql);
    return wrapped;
}

static bool postgres_run_script(Db *base, const char *script, Error *error)
{
    Postgres *db = (Postgres *)base;
    /* Inside EXECUTE, the server itself refuses a COMMIT. */
    char *sql = wrap_literal(
        db, "DO ", wrap_literal(db, "BEGIN EXECUTE ", memory_strdup(script), "; END"), "");
    /* What decides the meaning of names and values goes back to what the plan was made with. */
    const bool ok =
        (sql ? run(db, sql, error) : error_fail(error, "it is not UTF-8 text")) &&
        run(db, "RESET search_path; RESET TimeZone; RESET client_encoding; " DATE_STYLE, error);
    free(sql);
    return ok;
}

static bool postgres_check_script(Db *base, const char *script, Error *error)
{
    Postgres *db = (Postgres *)base;
    /* The server parses all of a string before it runs any, and the first statement then ends it.
     */
    char *sql = memory_printf("SELECT 1/0 AS gantry_checks_only_the_syntax;\n%s", script);
    PGresult *result = postgres_send(db, sql);
    free(sql);
    const bool parsed = postgres_has_state(result, "22012");
    const bool wrong = postgres_has_state(result, "42601");
    postgres_check(db, result, error);
    if (wrong)
        error->code = EXIT_REFUSED;
    return parsed;
}

static bool postgres_truncate(Db *base, const DbTable *table, Error *error)
{
    char *sql = memory_printf("TRUNCATE %s", table->sql_name);
    const bool ok = run((Postgres *)base, sql, error);
    free(sql);
    return ok;
}

/* Runs `function` on the advisory lock of each partition, and tells whether all said true. */
static bool lock_each(Db *db, const char *function, const char *const *range, bool *all,
                      Error *error)
{
    Arena arena = {0};
    DbResult result = {0};
    const char *sql = arena_printf(
        &arena, "SELECT bool_and(%s(?, part)) FROM generate_series(?::int + 1, ?::int) part",
        function);
    const bool ok = postgres_query(db, sql, range, &arena, &result, error);
    *all = ok && result.row_count > 0 && db_cell(&result, 0, 0)[0] == 't';
    arena_free(&arena);
    return ok;
}

/*
 * A load's connections share its locks. A newcomer tests them by taking them exclusively for its
 * transaction, inside a savepoint so that it can let go again.
 */
static bool claim_locks(Postgres *db, const char *const *range, bool alone, Arena *arena,
                        Error *error)
{
    Db *base = &db->base;
    bool all;
    if (!alone)
        return lock_each(base, "pg_try_advisory_lock_shared", range, &all, error) &&
               (all || postgres_query(base,
                                      "SELECT pg_advisory_lock_shared(?, part) FROM "
                                      "generate_series(?::int + 1, ?::int) part",
                                      range, arena, NULL, error));
    if (!postgres_query(base, "SELECT pg_advisory_xact_lock(?, 0)", DB_PARAMETERS(range[0]), arena,
                        NULL, error))
        return false;
    for (const double deadline = clock_now() + DB_CLAIM_SECONDS;;
         clock_sleep(POLL_MILLISECONDS / 1000.0)) {
        if (!run(db, "SAVEPOINT gantry_claim", error) ||
            !lock_each(base, "pg_try_advisory_xact_lock", range, &all, error) ||
            (all && !lock_each(base, "pg_try_advisory_lock_shared", range, &all, error)) ||
            !run(db, "ROLLBACK TO gantry_claim; RELEASE gantry_claim", error))
            return false;
        if (all)
            return true;
        if (clock_now() > deadline)
            return db_refuse_claim(error);
    }
}

static bool postgres_claim(Db *base, const char *name, size_t first, size_t end, bool alone,
                           Error *error)
{
    Arena arena = {0};
    const char *const *range =
        DB_PARAMETERS(arena_printf(&arena, "%d", (int)(hash_number(span_of(name), 0) >> 33)),
                      arena_printf(&arena, "%zu", first), arena_printf(&arena, "%zu", end));
    const bool ok = claim_locks((Postgres *)base, range, alone, &arena, error);
    arena_free(&arena);
    return ok;
}

static bool postgres_begin(Db *base, Error *error)
{
    Postgres *db = (Postgres *)base;
    db->savepoint = SAVEPOINT_NONE;
    return run(db, "BEGIN", error);
}

static bool postgres_commit(Db *base, Error *error)
{
    Postgres *db = (Postgres *)base;
    /* A COMMIT of a failed transaction would report success. */
    return (PQtransactionStatus(db->connection) != PQTRANS_INERROR ||
            error_fail(error, "the transaction has failed")) &&
           run(db, "COMMIT", error);
}

static void postgres_roll_back(Db *base)
{
    Postgres *db = (Postgres *)base;
    const PGTransactionStatusType status = PQtransactionStatus(db->connection);
    if (status == PQTRANS_INTRANS || status == PQTRANS_INERROR)
        PQclear(postgres_send(db, "ROLLBACK"));
}

const DbDriver postgres_driver = {
    .is_server = true,
    .tables_sql =
        "SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
        " WHERE relkind IN ('r', 'p') AND NOT relispartition AND relname <> 'gantry_ledger'"
        " AND nspname !~ '^(pg_|information_schema$)' ORDER BY 1 LIMIT 2000",
    .connect = postgres_connect,
    .close = postgres_close,
    .describe = postgres_describe,
    .define_column = postgres_define_column,
    .name_encoding = postgres_name_encoding,
    .query = postgres_query,
    .run_script = postgres_run_script,
    .check_script = postgres_check_script,
    .truncate = postgres_truncate,
    .claim = postgres_claim,
    .begin = postgres_begin,
    .commit = postgres_commit,
    .roll_back = postgres_roll_back,
    .savepoint = postgres_savepoint,
    .encode = postgres_encode,
    .write = postgres_write,
    .finish = postgres_finish,
    .describe_query = postgres_describe_query,
    .fetch = postgres_fetch,
};
