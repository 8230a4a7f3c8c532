/* Connections, statements and transactions. */
#include "db/postgres.h"

#include <stdlib.h>
#include <sys/socket.h>

#define DATE_STYLE "SET DateStyle = 'ISO, YMD'"

enum { SOCKET_BYTES = 1 << 20, OLDEST_SERVER = 120000, CHECKS_CLIENT_SINCE = 140000 };

static void postgres_close(Db *base)
{
    Postgres *db = (Postgres *)base;
    PQfinish(db->connection);
    buffer_free(&db->identity);
    buffer_free(&db->sql);
    buffer_free(&db->arrays);
    buffer_free(&db->encoded_sql);
    free(db->zone);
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
    postgres_fail_with_connection(db->connection, error);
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
    if (zone && !db->in_utc)
        db->base.zone = db->zone = memory_strdup(zone);
    char *sql = memory_printf(
        DATE_STYLE "; SET jit = off; SET default_transaction_isolation = 'read "
                   "committed'%s%s",
        /* So that a killed client's backend does not sit in a lock's queue with its partitions. */
        PQserverVersion(connection) >= CHECKS_CLIENT_SINCE
            ? "; SET client_connection_check_interval = 500"
            : "",
        access != DB_WRITE ? "; SET default_transaction_read_only = on" : "");
    const bool ok = postgres_run(db, sql, error);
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
        (sql ? postgres_run(db, sql, error) : error_fail(error, "it is not UTF-8 text")) &&
        postgres_run(db, "RESET search_path; RESET TimeZone; RESET client_encoding; " DATE_STYLE,
                     error);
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
    const bool ok = postgres_run((Postgres *)base, sql, error);
    free(sql);
    return ok;
}

static bool postgres_begin(Db *base, Error *error)
{
    Postgres *db = (Postgres *)base;
    db->savepoint = SAVEPOINT_NONE;
    return postgres_run(db, "BEGIN", error);
}

static bool postgres_commit(Db *base, Error *error)
{
    Postgres *db = (Postgres *)base;
    /* A COMMIT of a failed transaction would report success. */
    return (PQtransactionStatus(db->connection) != PQTRANS_INERROR ||
            error_fail(error, "the transaction has failed")) &&
           postgres_run(db, "COMMIT", error);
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
    /* An update that finds room on its page leaves the index alone. */
    .own_table_options = " WITH (fillfactor = 45)",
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
