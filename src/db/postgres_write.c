/*
 * Each write is one statement under a savepoint: binary COPY where that will do, and otherwise an
 * INSERT, UPDATE or DELETE over arrays.
 *
 * Inserts and upserts begin by hoping that every key is new, which makes them a plain COPY. A
 * duplicate makes the connection wary for a while. Then an insert asks which keys are taken and
 * copies the rest, and an upsert updates first.
 */
#include "db/postgres.h"

#include <stdlib.h>

enum { WARY_WRITES = 8, ARRAY_BYTES = 512 * 1024 };

static const PostgresTable *table_of(const DbShape *shape)
{
    return shape->table->detail;
}

bool postgres_has_spelled_column(const DbShape *shape)
{
    for (size_t i = 0; i < shape->column_count; i++)
        if (postgres_column(shape, i)->wire == WIRE_SPELLED)
            return true;
    return false;
}

static bool can_copy(const DbShape *shape)
{
    return postgres_copies_text(shape) ||
           (table_of(shape)->copyable && !postgres_has_spelled_column(shape));
}

/* What must come before a statement, so that it can be undone alone. */
static const char *savepoint_sql(Postgres *db)
{
    static const char *const sql[] = {
        [SAVEPOINT_NONE] = "SET CONSTRAINTS ALL IMMEDIATE; SAVEPOINT gantry_rows;",
        [SAVEPOINT_UNUSED] = "SAVEPOINT gantry_rows;",
        [SAVEPOINT_SHARED] = "",
        [SAVEPOINT_USED] = "RELEASE gantry_rows; SAVEPOINT gantry_rows;",
    };
    const Savepoint was = db->savepoint;
    db->savepoint = SAVEPOINT_USED;
    return sql[was];
}

/* The last write's own savepoint must go first, or releasing it later would take this one too. */
bool postgres_savepoint(Db *base, DbSavepointStep step, Error *error)
{
    Postgres *db = (Postgres *)base;
    char *sql = memory_printf("%s RELEASE gantry_rows", savepoint_sql(db));
    const bool ok =
        (step != DB_SAVEPOINT_SET || postgres_check(db, postgres_send(db, sql), error)) &&
        db_savepoint(base, step, error);
    db->savepoint = SAVEPOINT_UNUSED;
    free(sql);
    return ok;
}

static bool undo(Postgres *db, Error *error)
{
    db->savepoint = SAVEPOINT_UNUSED;
    return postgres_check(db, postgres_send(db, "ROLLBACK TO gantry_rows; RELEASE gantry_rows"),
                          error);
}

/* Clears a failed `result`. False only if it is not about a row. */
static bool take_failure(Postgres *db, const DbShape *shape, DbWrite *write, PGresult *result,
                         Error *error)
{
    if (!postgres_is_about_a_row(result, shape) || PQstatus(db->connection) != CONNECTION_OK)
        return postgres_check(db, result, error);
    postgres_describe_refusal(result, shape, &write->refusal);
    write->settled = 0;
    PQclear(result);
    return undo(db, error);
}

/* Runs `db->sql` over arrays, under the savepoint. */
static PGresult *run_over_arrays(Postgres *db, const DbShape *shape, const DbWrite *write,
                                 DbColumns which, const bool *except)
{
    PGresult *result = postgres_send(db, savepoint_sql(db));
    if (!postgres_succeeded(result))
        return result;
    PQclear(result);
    return postgres_send_arrays(db, shape, write, which, except);
}

static PGresult *copy_rows(Postgres *db, const DbShape *shape, const DbWrite *write)
{
    static const char header[] = "PGCOPY\n\377\r\n\0"
                                 "\0\0\0\0"
                                 "\0\0\0"; /* signature, flags, no extension */
    db->sql.length = 0;
    buffer_printf(&db->sql, "%s COPY %s (", savepoint_sql(db), shape->table->sql_name);
    db_list_columns(&db->sql, shape, DB_ALL_COLUMNS, "@", ", ");
    const bool is_text = postgres_copies_text(shape);
    buffer_add_text(&db->sql, is_text ? ") FROM STDIN" : ") FROM STDIN (FORMAT binary)");
    PGresult *result = postgres_send(db, buffer_text(&db->sql));
    if (PQresultStatus(result) != PGRES_COPY_IN)
        return result;
    PQclear(result);
    bool sent = is_text || postgres_put_copy_data(db, (Span){header, sizeof header});
    for (size_t first = 0, end = 0; sent && first < write->count; first = ++end) {
        while (end < write->count && !write->left_out[end])
            end++;
        sent = postgres_put_copy_data(db, (Span){write->bytes + write->starts[first],
                                                 write->starts[end] - write->starts[first]});
    }
    /* If the server has refused a row meanwhile, these fail, and its error is waiting. */
    if (sent && (is_text || postgres_put_copy_data(db, span_of("\377\377"))))
        PQputCopyEnd(db->connection, NULL);
    return postgres_await(db, PQstatus(db->connection) == CONNECTION_OK);
}

static void add_insert(Buffer *sql, const DbShape *shape)
{
    buffer_printf(sql, "INSERT INTO %s (", shape->table->sql_name);
    db_list_columns(sql, shape, DB_ALL_COLUMNS, "@", ", ");
    buffer_add_text(sql, ") OVERRIDING SYSTEM VALUE SELECT ");
    db_list_columns(sql, shape, DB_ALL_COLUMNS, "c#", ", ");
    buffer_add_text(sql, " FROM ");
    postgres_add_unnest(sql, shape, DB_ALL_COLUMNS);
}

/* Settles the rows, of which `sent` went to the server and `stored` are now in the table. */
static bool count_stored(Postgres *db, DbWrite *write, size_t sent, size_t stored, Error *error)
{

    write->settled = stored == sent || stored == 0 ? write->count : 0;
    if (stored == sent)
        return true;
    if (stored > 0) {
        write->refusal = db_discarded;
        return undo(db, error);
    }
    /* What a trigger did instead of these rows is meant to stay. */
    write->why = db_discarded;
    memset(write->left_out, true, write->count);
    return true;
}

static size_t count_sent(const DbWrite *write)
{
    size_t sent = 0;
    for (size_t i = 0; i < write->count; i++)
        sent += !write->left_out[i];
    return sent;
}

/* Inserts the rows that are not left out. */
static bool insert_rows(Postgres *db, const DbShape *shape, DbWrite *write, Error *error)
{
    const size_t sent = count_sent(write);
    const bool copies = can_copy(shape);
    db->sql.length = 0;
    if (sent == 0)
        return count_stored(db, write, 0, 0, error);
    if (!copies)
        add_insert(&db->sql, shape);
    PGresult *result = copies ? copy_rows(db, shape, write)
                              : run_over_arrays(db, shape, write, DB_ALL_COLUMNS, write->left_out);
    if (!postgres_succeeded(result)) {
        size_t place = copies ? postgres_row_in_context(result, table_of(shape)) : 0;
        for (write->likely = 0; place > 0 && write->likely < write->count; write->likely++)
            place -= !write->left_out[write->likely];
        return take_failure(db, shape, write, result, error);
    }
    const size_t stored = strtoull(PQcmdTuples(result), NULL, 10);
    PQclear(result);
    return count_stored(db, write, sent, stored, error);
}

/* Sets `marks[n - 1]` to `mark` for each n in `result`, and clears that. */
static void mark_rows(PGresult *result, bool *marks, size_t count, bool mark)
{
    for (int i = 0; i < PQntuples(result); i++) {
        const size_t row = strtoull(PQgetvalue(result, i, 0), NULL, 10) - 1;
        if (row < count)
            marks[row] = mark;
    }
    PQclear(result);
}

/* The numbers of the rows whose key is in the table. */
static PGresult *find_taken(Postgres *db, const DbShape *shape, const DbWrite *write)
{
    Buffer *sql = &db->sql;
    sql->length = 0;
    buffer_add_text(sql, "SELECT n FROM ");
    postgres_add_unnest(sql, shape, DB_KEY_COLUMNS);
    if (shape->key_count == 1) {
        /* One ordered pass over the index, and then a hash: faster than a descent for each key. */
        const char *cast = postgres_column(shape, shape->key[0])->cast;
        db_list_columns(sql, shape, DB_KEY_COLUMNS, " WHERE (c# IN (SELECT @ FROM ", "");
        buffer_printf(sql, "%s WHERE ", shape->table->sql_name);
        db_list_columns(sql, shape, DB_KEY_COLUMNS, "@", "");
        buffer_printf(sql, " = ANY (ARRAY(SELECT unnest($1)%s)))) IS TRUE", cast);
    } else {
        buffer_printf(sql, " WHERE EXISTS (SELECT FROM %s t WHERE ", shape->table->sql_name);
        db_list_columns(sql, shape, DB_KEY_COLUMNS, "t.@ = s.c#", " AND ");
        buffer_add_char(sql, ')');
    }
    return run_over_arrays(db, shape, write, DB_KEY_COLUMNS, NULL);
}

static bool insert_warily(Postgres *db, const DbShape *shape, DbWrite *write, Error *error)
{
    PGresult *taken = find_taken(db, shape, write);
    if (!postgres_succeeded(taken))
        return take_failure(db, shape, write, taken, error);
    postgres_find_repeats(db, shape, write, false);
    mark_rows(taken, write->left_out, write->count, true);
    db->wary = count_sent(write) < write->count ? WARY_WRITES : db->wary - 1;
    write->why = db->duplicate;
    return !db_settle(write) || insert_rows(db, shape, write, error);
}

static bool upsert_on_conflict(Postgres *db, const DbShape *shape, DbWrite *write, Error *error)
{
    const bool only_key = shape->column_count == shape->key_count;
    Buffer *sql = &db->sql;
    sql->length = 0;
    add_insert(sql, shape);
    buffer_add_text(sql, " ON CONFLICT (");
    db_list_columns(sql, shape, DB_KEY_COLUMNS, "@", ", ");
    buffer_add_text(sql, only_key ? ") DO NOTHING" : ") DO UPDATE SET ");
    db_list_columns(sql, shape, DB_OTHER_COLUMNS, "@ = excluded.@", ", ");
    PGresult *result = run_over_arrays(db, shape, write, DB_ALL_COLUMNS, NULL);
    if (!postgres_succeeded(result))
        return take_failure(db, shape, write, result, error);
    const size_t stored = strtoull(PQcmdTuples(result), NULL, 10);
    PQclear(result);
    return count_stored(db, write, write->count, only_key ? write->count : stored, error);
}

/* Updates or deletes. In `left_out`, the rows that found one get `mark`, and the others its
 * opposite. */
static bool match_rows(Postgres *db, const DbShape *shape, DbWrite *write, bool mark, Error *error)
{
    Buffer *sql = &db->sql;
    sql->length = 0;
    if (shape->operation == DB_DELETE) {
        buffer_printf(sql, "DELETE FROM %s t USING ", shape->table->sql_name);
    } else {
        buffer_printf(sql, "UPDATE %s t SET ", shape->table->sql_name);
        db_list_columns(sql, shape, DB_OTHER_COLUMNS, "@ = s.c#", ", ");
        buffer_add_text(sql, " FROM ");
    }
    postgres_add_unnest(sql, shape, DB_ALL_COLUMNS);
    buffer_add_text(sql, " WHERE ");
    db_list_columns(sql, shape, DB_KEY_COLUMNS, "t.@ = s.c#", " AND ");
    buffer_add_text(sql, " RETURNING s.n");
    PGresult *result = run_over_arrays(db, shape, write, DB_ALL_COLUMNS, NULL);
    if (!postgres_succeeded(result))
        return take_failure(db, shape, write, result, error);
    memset(write->left_out, !mark, write->count);
    mark_rows(result, write->left_out, write->count, mark);
    return true;
}

/* An UPDATE and a COPY of the rest do less work than ON CONFLICT, which locks each row first. */
static bool upsert_warily(Postgres *db, const DbShape *shape, DbWrite *write, Error *error)
{
    if (!match_rows(db, shape, write, true, error))
        return false;
    if (write->refusal.code)
        return true;
    db->wary = count_sent(write) < write->count ? WARY_WRITES : db->wary - 1;
    db->savepoint = SAVEPOINT_SHARED;
    const bool ok = insert_rows(db, shape, write, error);
    db->savepoint = db->savepoint == SAVEPOINT_SHARED ? SAVEPOINT_USED : db->savepoint;
    memset(write->left_out, false, write->count);
    if (!ok || write->refusal.code != FAULT_DUPLICATE)
        return ok;
    /* Another client has just inserted the key, or two records spell one key differently. */
    write->refusal.code = FAULT_NONE;
    write->likely = 0;
    return upsert_on_conflict(db, shape, write, error);
}

/* Whether two keys that differ as bytes are sure to differ for the server. */
static bool key_bytes_decide(const DbShape *shape)
{
    enum { OID_BPCHAR = 1042 };
    for (size_t i = 0; i < shape->key_count; i++) {
        const PostgresColumn *column = postgres_column(shape, shape->key[i]);
        if (shape->columns[shape->key[i]]->loose_equality || column->wire == WIRE_NUMERIC ||
            column->element == OID_BPCHAR)
            return false;
    }
    return true;
}

static bool change_rows(Postgres *db, const DbShape *shape, DbWrite *write, Error *error)
{
    if (!match_rows(db, shape, write, false, error))
        return false;
    db_describe_no_row(shape, &write->why);
    if (table_of(shape)->has_triggers && !write->refusal.code && write->left_out[0]) {
        /* If the row is there, a trigger kept it from the change. */
        db->savepoint = SAVEPOINT_SHARED;
        PGresult *taken = find_taken(db, shape, write);
        const bool discarded = PQntuples(taken) > 0;
        if (!postgres_check(db, taken, error))
            return false;
        if (discarded)
            return count_stored(db, write, 1, 0, error);
    }
    /* Of two equal keys only one finds the row, so the other must try again alone. */
    if (write->count > 1 && !key_bytes_decide(shape))
        write->most_left_out = 0;
    return write->refusal.code || db_settle(write) || undo(db, error);
}

/* Arrays are copied twice on their way out, so they are kept small. */
static void limit_to_arrays(DbWrite *write)
{
    size_t count = 1;
    while (count < write->count && write->starts[count + 1] - write->starts[0] <= ARRAY_BYTES)
        count++;
    write->count = count;
}

static bool write_by_key(Postgres *db, const DbShape *shape, DbWrite *write, Error *error)
{
    limit_to_arrays(write);
    /* An UPDATE or DELETE takes its rows in any order, and checks references only at its end. */
    if (shape->rows_interact && shape->operation != DB_UPSERT)
        write->count = 1;
    /* One statement cannot change a row twice. */
    write->count = postgres_find_repeats(db, shape, write, true);
    if (shape->operation != DB_UPSERT)
        return change_rows(db, shape, write, error);
    const bool simple = db->wary > 0 && shape->table->key_count == 1 &&
                        !shape->table->order_matters && shape->column_count > shape->key_count;
    return (simple ? upsert_warily : upsert_on_conflict)(db, shape, write, error);
}

bool postgres_write_rows(Postgres *db, const DbShape *shape, DbWrite *write, Error *error)
{
    const PostgresTable *table = table_of(shape);
    const bool inserts = shape->operation == DB_INSERT;
    const bool plain =
        shape->key_count > 0 && table->copyable && !table->has_triggers && !table->inherited;
    if (!can_copy(shape))
        limit_to_arrays(write);
    if (!inserts && (shape->operation != DB_UPSERT || db->wary > 0 || !plain))
        return write_by_key(db, shape, write, error);
    if (db->wary > 0 && plain)
        return insert_warily(db, shape, write, error);
    if (!insert_rows(db, shape, write, error))
        return false;
    /* Each partition words its duplicates differently, so there they are left to the server. */
    if (write->refusal.code != FAULT_DUPLICATE || !plain ||
        (inserts && (table->partitioned || shape->table->unreadable)))
        return true;
    db->wary = WARY_WRITES;
    db->duplicate = write->refusal;
    write->refusal.code = FAULT_NONE;
    write->likely = 0;
    return (inserts ? insert_warily : write_by_key)(db, shape, write, error);
}
