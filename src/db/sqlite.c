/* Connections, statements and transactions. Journal mode and syncing stay as the file has them. */
#include "db/sqlite.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/path.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { STEPS_BETWEEN_CHECKS = 20000 };

/* The turnstile is only a courtesy, so it cannot hold a load up for longer than this. */
static const double turnstile_seconds = 3;

bool sqlite_fail(Sqlite *db, Error *error)
{
    const int code = sqlite3_errcode(db->handle) & 0xff;
    const int cause = sqlite3_system_errno(db->handle);
    /* Both waits end only when their waiter says so. */
    if ((code == SQLITE_BUSY && !waiter_goes_on(db->base.lock_waiter)) || code == SQLITE_INTERRUPT)
        return error_set(error, EXIT_STOPPED, "stopped; the open transaction was rolled back");
    if (code == SQLITE_IOERR && cause)
        return error_fail(error, "%s: %s", sqlite3_errmsg(db->handle), strerror(cause));
    return error_set(error, code == SQLITE_NOTADB ? EXIT_REFUSED : EXIT_FAILED, "%s",
                     sqlite3_errmsg(db->handle));
}

bool sqlite_exec(Sqlite *db, const char *sql, Error *error)
{
    return sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK || sqlite_fail(db, error);
}

bool sqlite_has_deferred_violation(Sqlite *db)
{
    int violated = 0;
    int unused;
    sqlite3_db_status(db->handle, SQLITE_DBSTATUS_DEFERRED_FKS, &violated, &unused, 0);
    return violated != 0;
}

static int wait_for_lock(void *context, int tries)
{
    (void)tries;
    const Sqlite *db = context;
    clock_sleep(DB_LOCK_POLL_SECONDS);
    return waiter_goes_on(db->base.lock_waiter);
}

void sqlite_drop_statements(Sqlite *db)
{
    sqlite3_finalize(db->statement);
    sqlite3_finalize(db->lookup);
    db->statement = db->lookup = NULL;
}

static void sqlite_close(Db *base)
{
    Sqlite *db = (Sqlite *)base;
    sqlite_drop_statements(db);
    sqlite3_close(db->handle);
    free(db->path);
    free(db);
}

/* Called before SQLite starts up: its memory statistics take a mutex at every allocation. */
static void configure_library(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static bool open_file(Sqlite *db, DbAccess access_wanted, Arena *arena, Error *error)
{
    const bool exists = db->path[0] && access(db->path, F_OK) == 0;
    const char *folder = path_folder(arena, db->path);
    if (access_wanted == DB_READ && access(db->path, R_OK) != 0)
        return error_refuse(error, "%m");
    /* A transaction keeps its journal beside the file. */
    if (db->path[0] && access_wanted != DB_READ &&
        (access(folder[0] ? folder : ".", W_OK) != 0 || (exists && access(db->path, W_OK) != 0)))
        return error_refuse(error, "cannot write there: %m");
    /* Even to inspect, open for writing: a killed load leaves a journal to roll back. */
    const bool inspect = access_wanted != DB_WRITE;
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(inspect && !exists ? ":memory:" : db->path, &db->handle, flags,
                        inspect ? NULL : sqlite_file_layer()))
        return error_refuse(error, "%s", sqlite3_errmsg(db->handle));
    sqlite3_extended_result_codes(db->handle, true);
    sqlite3_busy_handler(db->handle, wait_for_lock, db);
    return sqlite_exec(db, "PRAGMA foreign_keys = ON", error) &&
           (!inspect || sqlite_exec(db, "PRAGMA query_only = ON", error));
}

static Db *sqlite_connect(const char *target, DbAccess access_wanted, Error *error)
{
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure_library);
    Arena arena = {0};
    Sqlite *db = memory_zeroed(1, sizeof *db);
    /* An absolute path is never taken for ":memory:" or a URI. */
    db->path = memory_strdup(target[0] ? path_canonical(&arena, target) : "");
    db->base = (Db){.driver = &sqlite_driver, .identity = db->path};
    const bool ok =
        open_file(db, access_wanted, &arena, error) || error_context(error, "%s", target);
    arena_free(&arena);
    if (ok)
        return &db->base;
    sqlite_close(&db->base);
    return NULL;
}

static int collect_rows(sqlite3_stmt *statement, Arena *arena, DbResult *result)
{
    Buffer cells = {0};
    *result = (DbResult){.column_count = (size_t)sqlite3_column_count(statement)};
    int code;
    for (; (code = sqlite3_step(statement)) == SQLITE_ROW; result->row_count++) {
        for (int i = 0; i < (int)result->column_count; i++) {
            const char *text = (const char *)sqlite3_column_text(statement, i);
            const char *cell = text ? arena_strdup(arena, text) : NULL;
            buffer_add(&cells, (Span){(const char *)&cell, sizeof cell});
        }
    }
    result->cells =
        memcpy(arena_zeroed(arena, cells.length), buffer_span(&cells).data, cells.length);
    buffer_free(&cells);
    return code;
}

static bool sqlite_query(Db *base, const char *sql, const char *const *parameters, Arena *arena,
                         DbResult *result, Error *error)
{
    Sqlite *db = (Sqlite *)base;
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL) != SQLITE_OK)
        return sqlite_fail(db, error);
    for (int i = 0; parameters && parameters[i]; i++)
        sqlite3_bind_text(statement, i + 1, parameters[i], -1, SQLITE_STATIC);
    DbResult rows;
    const bool ok = collect_rows(statement, arena, &rows) == SQLITE_DONE || sqlite_fail(db, error);
    rows.changed = (uint64_t)sqlite3_changes64(db->handle);
    if (result)
        *result = rows;
    sqlite3_finalize(statement);
    return ok;
}

static int authorize_script(void *only_checking, int action, const char *first, const char *second,
                            const char *schema, const char *trigger)
{
    (void)first, (void)second, (void)schema, (void)trigger;
    if (action == SQLITE_TRANSACTION)
        return SQLITE_DENY;
    /* Some pragmas act as soon as they are compiled. */
    return action == SQLITE_PRAGMA && only_checking ? SQLITE_IGNORE : SQLITE_OK;
}

static bool script_failed(Sqlite *db, Error *error)
{
    if (sqlite3_errcode(db->handle) != SQLITE_AUTH)
        return sqlite_fail(db, error);
    return error_fail(error,
                      "it runs in the load's transaction; leave out BEGIN, COMMIT and ROLLBACK");
}

static int should_interrupt(void *context)
{
    const Sqlite *db = context;
    return !waiter_goes_on(db->base.work_waiter);
}

void sqlite_allow_interruption(Sqlite *db, bool allowed)
{
    sqlite3_progress_handler(db->handle, STEPS_BETWEEN_CHECKS, allowed ? should_interrupt : NULL,
                             db);
}

static bool sqlite_run_script(Db *base, const char *sql, Error *error)
{
    Sqlite *db = (Sqlite *)base;
    sqlite_drop_statements(db);
    sqlite3_set_authorizer(db->handle, authorize_script, NULL);
    sqlite_allow_interruption(db, true);
    const bool ok =
        sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK || script_failed(db, error);
    sqlite_allow_interruption(db, false);
    sqlite3_set_authorizer(db->handle, NULL, NULL);
    /* Left pending, it would be blamed on the rows that follow. */
    return ok && (!sqlite_has_deferred_violation(db) ||
                  error_fail(error, "FOREIGN KEY constraint failed"));
}

static bool sqlite_check_script(Db *base, const char *sql, Error *error)
{
    Sqlite *db = (Sqlite *)base;
    sqlite3_set_authorizer(db->handle, authorize_script, db);
    int code = SQLITE_OK;
    while (code == SQLITE_OK && *sql) {
        sqlite3_stmt *statement = NULL;
        code = sqlite3_prepare_v2(db->handle, sql, -1, &statement, &sql);
        sqlite3_finalize(statement);
    }
    /* Other errors may be about a table that does not exist yet. */
    const char *message = sqlite3_errmsg(db->handle);
    const bool wrong = code == SQLITE_AUTH || strstr(message, "syntax error") ||
                       strstr(message, "unrecognized token") || strstr(message, "incomplete input");
    if (wrong) {
        script_failed(db, error);
        error->code = EXIT_REFUSED;
    }
    sqlite3_set_authorizer(db->handle, NULL, NULL);
    return !wrong;
}

static bool sqlite_truncate(Db *base, const DbTable *table, Error *error)
{
    char *sql = memory_printf("DELETE FROM %s", table->sql_name);
    const bool ok = sqlite_run_script(base, sql, error);
    free(sql);
    return ok;
}

/*
 * SQLite has no queue for its lock, so a load that commits and begins again would starve all
 * others. Gantry's writers therefore pass a turnstile, which one holds while it waits for the lock.
 * It is an abstract socket's name: that needs no file, and goes with its process.
 */
static bool sqlite_begin(Db *base, Error *error)
{
    Sqlite *db = (Sqlite *)base;
    struct sockaddr_un turnstile = {.sun_family = AF_UNIX};
    snprintf(turnstile.sun_path + 1, sizeof turnstile.sun_path - 1, "gantry-%s",
             hash_of(span_of(db->path)).hex);
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const double deadline = clock_now() + turnstile_seconds;
    while (bind(fd, (const struct sockaddr *)&turnstile, sizeof turnstile) != 0 &&
           errno == EADDRINUSE && clock_now() < deadline && wait_for_lock(db, 0))
        continue;
    const bool ok = sqlite_exec(db, "BEGIN IMMEDIATE", error);
    close(fd);
    return ok;
}

static bool sqlite_commit(Db *base, Error *error)
{
    Sqlite *db = (Sqlite *)base;
    sqlite_drop_statements(db);
    return sqlite_exec(db, "COMMIT", error);
}

static void sqlite_roll_back(Db *base)
{
    Sqlite *db = (Sqlite *)base;
    sqlite_drop_statements(db);
    if (!sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
}

const DbDriver sqlite_driver = {
    .tables_sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'gantry_ledger'"
                  " AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY 1 LIMIT 2000",
    .connect = sqlite_connect,
    .close = sqlite_close,
    .describe = sqlite_describe,
    .define_column = sqlite_define_column,
    .query = sqlite_query,
    .run_script = sqlite_run_script,
    .check_script = sqlite_check_script,
    .truncate = sqlite_truncate,
    .begin = sqlite_begin,
    .commit = sqlite_commit,
    .roll_back = sqlite_roll_back,
    .savepoint = db_savepoint,
    .encode = sqlite_encode,
    .write = sqlite_write,
    .describe_query = sqlite_describe_query,
    .fetch = sqlite_fetch,
};
