/* Statements, transactions and locks. */
#include "db/maria.h"

#include "base/clock.h"
#include "base/hash.h"

#include <errmsg.h>
#include <mysqld_error.h>
#include <stdlib.h>

enum { STREAM_SLOTS = 32, DEFINE_CONNECT_SECONDS = 10 };

bool maria_send(Maria *db, Span sql)
{
    maria_watch_set_busy(db->watch, true);
    const bool ok = mysql_real_query(db->connection, sql.data, sql.length) == 0;
    maria_watch_set_busy(db->watch, false);
    return ok;
}

int maria_next(Maria *db)
{
    maria_watch_set_busy(db->watch, true);
    mysql_free_result(mysql_use_result(db->connection));
    const int outcome = mysql_errno(db->connection) ? 1 : mysql_next_result(db->connection);
    maria_watch_set_busy(db->watch, false);
    return outcome == 0 ? 1 : outcome < 0 ? 0 : -1;
}

bool maria_fail(const Maria *db, unsigned code, const char *message, Error *error)
{
    /* Lost connections and shutdowns; deadlocks and lock timeouts; tables that two runs create. */
    static const unsigned passing[] = {
        CR_SERVER_GONE_ERROR,    CR_SERVER_LOST,        CR_SERVER_LOST_EXTENDED,
        CR_SSL_CONNECTION_ERROR, ER_SERVER_SHUTDOWN,    ER_CONNECTION_KILLED,
        ER_QUERY_INTERRUPTED,    ER_NET_READ_ERROR,     ER_LOCK_DEADLOCK,
        ER_LOCK_WAIT_TIMEOUT,    ER_TABLE_EXISTS_ERROR, ER_TABLE_DEF_CHANGED};
    if (maria_watch_has_cancelled(db->watch))
        return error_set(error, EXIT_STOPPED,
                         "stopped; the statement was cancelled, and its transaction rolled back");
    error_fail(error, "%s", message);
    error->transient = mysql_get_socket(db->connection) < 0;
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        error->transient |= code == passing[i];
    return false;
}

bool maria_fail_as_told(const Maria *db, Error *error)
{
    return maria_fail(db, mysql_errno(db->connection), mysql_error(db->connection), error);
}

bool maria_run(Maria *db, const char *sql, Error *error)
{
    int more = maria_send(db, span_of(sql)) ? 1 : -1;
    while (more > 0)
        more = maria_next(db);
    return more == 0 || maria_fail_as_told(db, error);
}

unsigned maria_try(Maria *db, const char *sql, Error *error)
{
    MYSQL_STMT *statement = memory_checked(mysql_stmt_init(db->connection));
    maria_watch_set_busy(db->watch, true);
    const unsigned code =
        mysql_stmt_prepare(statement, sql, strlen(sql)) ? mysql_stmt_errno(statement) : 0;
    maria_watch_set_busy(db->watch, false);
    if (code)
        maria_fail(db, code, mysql_stmt_error(statement), error);
    mysql_stmt_close(statement);
    return code;
}

static void maria_close(Db *base)
{
    Maria *db = (Maria *)base;
    maria_end_reading(db);
    maria_bulk_end(db);
    maria_watch_stop(db->watch);
    mysql_close(db->connection);
    buffer_free(&db->sql);
    arena_free(&db->arena);
    free(db);
}

static Span with_parameters(const Maria *db, const char *sql, const char *const *parameters,
                            Arena *arena)
{
    Buffer out = {0};
    for (bool quoted = false; *sql; sql++) {
        quoted ^= *sql == '"';
        if (*sql != '?' || quoted || !parameters || !*parameters) {
            buffer_add_char(&out, *sql);
            continue;
        }
        const size_t length = strlen(*parameters);
        buffer_add_char(&out, '\'');
        out.length += mysql_real_escape_string(db->connection, buffer_room(&out, 2 * length),
                                               *parameters++, length);
        buffer_add_char(&out, '\'');
    }
    return span_of(arena_adopt(arena, buffer_text(&out)));
}

static bool maria_query(Db *base, const char *sql, const char *const *parameters, Arena *arena,
                        DbResult *result, Error *error)
{
    Maria *db = (Maria *)base;
    if (result)
        *result = (DbResult){0};
    if (!maria_send(db, with_parameters(db, sql, parameters, arena)))
        return maria_fail_as_told(db, error);
    maria_watch_set_busy(db->watch, true);
    MYSQL_RES *rows = mysql_store_result(db->connection);
    maria_watch_set_busy(db->watch, false);
    if (result) {
        *result = (DbResult){.row_count = rows ? mysql_num_rows(rows) : 0,
                             .column_count = mysql_field_count(db->connection),
                             .changed = mysql_affected_rows(db->connection)};
        const char **cell = result->cells =
            ARENA_NEW(arena, const char *, result->row_count * result->column_count);
        for (MYSQL_ROW row; rows && (row = mysql_fetch_row(rows));)
            for (size_t i = 0; i < result->column_count; i++)
                *cell++ = row[i] ? arena_strdup(arena, row[i]) : NULL;
    }
    mysql_free_result(rows);
    return rows || mysql_field_count(db->connection) == 0 || maria_fail_as_told(db, error);
}

/* On a connection of its own, since it would commit the open transaction. */
static bool maria_create_table(Db *base, const char *sql, Error *error)
{
    Maria *db = (Maria *)base;
    MYSQL *beside = maria_open(db->url, NULL, DEFINE_CONNECT_SECONDS, error);
    char *full = memory_printf("%s ENGINE = InnoDB DEFAULT CHARSET = utf8mb4", sql);
    const bool ok = beside && ((mysql_query(beside, "SET sql_mode = " MARIA_SQL_MODE) == 0 &&
                                mysql_query(beside, full) == 0) ||
                               maria_fail(db, mysql_errno(beside), mysql_error(beside), error));
    free(full);
    mysql_close(beside);
    return ok;
}

/* TRUNCATE would commit. */
static bool maria_truncate(Db *base, const DbTable *table, Error *error)
{
    static const char cascades_sql[] =
        "SELECT concat(constraint_schema, '.', table_name) FROM "
        "information_schema.referential_constraints"
        " WHERE concat(unique_constraint_schema, '.', referenced_table_name) = ?"
        " AND table_name <> referenced_table_name AND delete_rule NOT IN ('RESTRICT', 'NO ACTION')";
    Arena arena = {0};
    DbResult cascades;
    const bool ok =
        maria_query(base, cascades_sql, DB_PARAMETERS(table->name), &arena, &cascades, error) &&
        (cascades.row_count == 0 ||
         error_fail(error, "that would change the rows of %s that refer to it",
                    db_cell(&cascades, 0, 0))) &&
        maria_run((Maria *)base, arena_printf(&arena, "DELETE FROM %s", table->sql_name), error);
    arena_free(&arena);
    return ok;
}

/* Whether the condition holds. */
static bool ask(Maria *db, const char *condition, bool *holds, Error *error)
{
    Arena arena = {0};
    DbResult result;
    const bool ok = maria_query(&db->base, arena_printf(&arena, "SELECT (%s) IS TRUE", condition),
                                NULL, &arena, &result, error);
    *holds = ok && result.row_count > 0 && db_cell(&result, 0, 0)[0] == '1';
    arena_free(&arena);
    return ok;
}

static void list_locks(Buffer *sql, const char *before, const char *prefix, size_t first,
                       size_t end, const char *after)
{
    for (size_t i = first; i < end; i++)
        buffer_printf(sql, "%s'%s%zu'%s", before, prefix, i, after);
}

/*
 * Named locks cannot be shared. So the first connection holds one for each partition, and each
 * further one takes a free slot, all of which a newcomer must find free.
 */
static bool claim_locks(Maria *db, const char *name, size_t first, size_t end, bool alone,
                        Arena *arena, Error *error)
{
    const char *slot = arena_printf(arena, "%s.%zu.", name, first);
    Buffer sql = {0};
    bool got = false;
    list_locks(&sql, alone ? "IS_FREE_LOCK(" : "GET_LOCK(", slot, 0, STREAM_SLOTS,
               alone ? ") AND " : ", 0) OR ");
    list_locks(&sql, "GET_LOCK(", arena_printf(arena, "%s.", name), first, alone ? end : first,
               ", 0) AND ");
    buffer_add_text(&sql, "1");
    const char *condition = arena_adopt(arena, buffer_text(&sql));
    if (alone && !ask(db, arena_printf(arena, "GET_LOCK('%s', 31536000)", name), &got, error))
        return false;
    db->turn_lock = alone ? arena_strdup(&db->arena, name) : NULL;
    for (const double deadline = clock_now() + DB_CLAIM_SECONDS; ask(db, condition, &got, error);
         clock_sleep(0.05))
        if (got || clock_now() > deadline)
            return got || db_refuse_claim(error);
    return false;
}

static bool maria_claim(Db *base, const char *name, size_t first, size_t end, bool alone,
                        Error *error)
{
    Arena arena = {0};
    const bool ok =
        claim_locks((Maria *)base, arena_printf(&arena, "gantry.%s", hash_of(span_of(name)).hex),
                    first, end, alone, &arena, error);
    arena_free(&arena);
    return ok;
}

static bool maria_begin(Db *base, Error *error)
{
    return maria_run((Maria *)base, "START TRANSACTION", error);
}

static bool end_transaction(Maria *db, const char *verb, Error *error)
{
    char *sql = db->turn_lock ? memory_printf("%s; DO RELEASE_LOCK('%s')", verb, db->turn_lock)
                              : memory_strdup(verb);
    db->turn_lock = NULL;
    const bool ok = maria_run(db, sql, error);
    free(sql);
    return ok;
}

static bool maria_commit(Db *base, Error *error)
{
    return end_transaction((Maria *)base, "COMMIT", error);
}

static void maria_roll_back(Db *base)
{
    end_transaction((Maria *)base, "ROLLBACK", &(Error){0});
}

const DbDriver maria_driver = {
    .is_server = true,
    .tables_sql =
        "SELECT table_name FROM information_schema.tables WHERE table_schema = database()"
        " AND table_type <> 'VIEW' AND table_name <> 'gantry_ledger' ORDER BY 1 LIMIT 2000",
    .connect = maria_connect,
    .close = maria_close,
    .describe = maria_describe,
    .define_column = maria_define_column,
    .name_encoding = maria_name_encoding,
    .query = maria_query,
    .create_table = maria_create_table,
    .run_script = maria_run_script,
    .check_script = maria_check_script,
    .truncate = maria_truncate,
    .claim = maria_claim,
    .begin = maria_begin,
    .commit = maria_commit,
    .roll_back = maria_roll_back,
    .savepoint = db_savepoint,
    .encode = maria_encode,
    .write = maria_write,
    .describe_query = maria_describe_query,
    .fetch = maria_fetch,
};
