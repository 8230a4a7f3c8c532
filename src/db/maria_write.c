/*
 * Each write stands under a savepoint. An insert tries all its rows at once: as arrays, or by LOAD
 * DATA LOCAL, which turns every fault into a warning. At any trouble that is undone, and the
 * connection is wary for a while. Then each row has a strict INSERT of its own, which names the
 * culprit and wastes no AUTO_INCREMENT ids.
 */
#include "db/maria.h"

#include <mysqld_error.h>

#include <sys/param.h>

#define SAVEPOINT "SAVEPOINT gantry_rows;"

enum {
    FEWEST_LOADED_ROWS = 32,
    WARY_ROWS = 2000,
    ROWS_FOR_A_LOST_ID = 10, /* so undone writes use up a tenth of the ids at the most */
    STATEMENT_BYTES = 512 * 1024
};

typedef enum { INSERT_TOGETHER, INSERT_ONE_EACH, INSERT_OR_UPDATE } Insertion;

static Span row_at(const DbWrite *write, size_t row)
{
    return (Span){write->bytes + write->starts[row],
                  write->starts[row + 1] - write->starts[row] - 1};
}

static bool undo(Maria *db, Error *error)
{
    return maria_run(db, "ROLLBACK TO gantry_rows", error);
}

static void compose_load(Buffer *sql, const DbShape *shape)
{
    Arena arena = {0};
    buffer_printf(sql, "LOAD DATA LOCAL INFILE 'gantry' INTO TABLE %s CHARACTER SET utf8mb4 (",
                  shape->table->sql_name);
    for (size_t i = 0; i < shape->column_count; i++)
        buffer_printf(sql, "%s%s", i ? ", " : "",
                      maria_has_expression(shape, i)
                          ? arena_printf(&arena, "@c%zu", i)
                          : db_quote_name(&arena, shape->columns[i]->name));
    buffer_add_char(sql, ')');
    for (size_t i = 0, count = 0; i < shape->column_count; i++) {
        if (!maria_has_expression(shape, i))
            continue;
        buffer_printf(sql, "%s %s = ", count++ ? "," : " SET",
                      db_quote_name(&arena, shape->columns[i]->name));
        maria_add_expression(sql, shape, i, span_of(arena_printf(&arena, "@c%zu", i)));
    }
    arena_free(&arena);
}

static MariaOutcome load_data(Maria *db, const DbShape *shape, const DbWrite *write)
{
    db->sql.length = 0;
    compose_load(&db->sql, shape);
    db->offered =
        (Span){write->bytes + write->starts[0], write->starts[write->count] - write->starts[0]};
    const bool ran = maria_send(db, buffer_span(&db->sql));
    db->offered = (Span){0};
    return (MariaOutcome){ran && mysql_warning_count(db->connection) == 0 &&
                              mysql_affected_rows(db->connection) == write->count,
                          mysql_errno(db->connection), mysql_sqlstate(db->connection),
                          mysql_error(db->connection)};
}

/* Settles all the rows, or none. */
static bool try_at_once(Maria *db, const DbShape *shape, MariaIds ids, DbWrite *write, Error *error)
{
    const size_t room = maria_bulk_room(db, shape, write);
    const bool in_bulk = room >= FEWEST_LOADED_ROWS;
    if (!in_bulk && !db->can_load_data)
        return true;
    write->count = in_bulk ? room : write->count;
    if (ids == IDS_GENERATED)
        write->count = maria_count_without_gap(write->count);
    /* Apart, since the library takes a request for data only after a statement that starts with
     * LOAD. */
    if (!maria_run(db, SAVEPOINT, error))
        return false;
    const MariaOutcome outcome = (in_bulk ? maria_bulk_insert : load_data)(db, shape, write);
    if (outcome.is_clean) {
        write->settled = write->count;
        return true;
    }
    if (outcome.code && (maria_fail(db, outcome.code, outcome.message, error),
                         error->transient || error->code == EXIT_STOPPED))
        return false;
    /* An error that is not about a row, as from a server or a proxy that forbids this way, would
     * recur. */
    if (outcome.code && !maria_describe_refusal(outcome.code, outcome.state, outcome.message, shape,
                                                &(DbRefusal){0}, &(size_t){0}))
        *(in_bulk ? &db->can_bulk : &db->can_load_data) = false;
    db->wary = MAX(WARY_ROWS, ids == IDS_GENERATED ? ROWS_FOR_A_LOST_ID * write->count : 0);
    return undo(db, error);
}

/* Adds the `which` fields of a row, each after its column's name and "=" unless it is all of them.
 */
static void add_fields(Buffer *sql, const DbShape *shape, Span row, DbColumns which,
                       const char *separator, const char *const *names)
{
    for (size_t i = 0, count = 0; i < shape->column_count; i++) {
        const Span field = span_cut(&row, '\t');
        if (which != DB_ALL_COLUMNS && db_is_key(shape, i) != (which == DB_KEY_COLUMNS))
            continue;
        buffer_add_text(sql, count++ ? separator : "");
        if (which != DB_ALL_COLUMNS) {
            buffer_add_text(sql, names[i]);
            buffer_add_char(sql, '=');
        }
        maria_add_value(sql, shape, i, field);
    }
}

static bool has_room(const Maria *db, const DbWrite *write, size_t row)
{
    return row == 0 || db->sql.length + 8 * row_at(write, row).length <
                           MIN(STATEMENT_BYTES, db->most_bytes / 2);
}

static void compose_insert(Maria *db, const DbShape *shape, DbWrite *write, Insertion how)
{
    const bool one_each = how == INSERT_ONE_EACH;
    const bool updates = how == INSERT_OR_UPDATE;
    Buffer *sql = &db->sql;
    Buffer head = {0};
    maria_add_insert(&head, shape);
    size_t row = 0;
    for (; row < write->count && has_room(db, write, row); row++) {
        buffer_add_text(sql, row == 0 ? "" : one_each ? ");" : "),(");
        if (row == 0 || one_each)
            buffer_add(sql, buffer_span(&head));
        add_fields(sql, shape, row_at(write, row), DB_ALL_COLUMNS, ",", NULL);
    }
    buffer_free(&head);
    write->count = row;
    buffer_add_text(sql, updates ? ") ON DUPLICATE KEY UPDATE " : ")");
    if (updates)
        db_list_columns(sql, shape,
                        shape->column_count > shape->key_count ? DB_OTHER_COLUMNS : DB_KEY_COLUMNS,
                        "@ = VALUES(@)", ", ");
}

/* A statement for each row, since only that tells which of them found one. */
static void compose_changes(Maria *db, const DbShape *shape, DbWrite *write)
{
    Buffer *sql = &db->sql;
    Arena arena = {0};
    const char **names = ARENA_NEW(&arena, const char *, shape->column_count);
    for (size_t i = 0; i < shape->column_count; i++)
        names[i] = db_quote_name(&arena, shape->columns[i]->name);
    const bool deletes = shape->operation == DB_DELETE;
    size_t row = 0;
    for (; row < write->count && has_room(db, write, row); row++) {
        buffer_printf(sql, "%s%s %s%s", row ? ";" : "", deletes ? "DELETE FROM" : "UPDATE",
                      shape->table->sql_name, deletes ? "" : " SET ");
        if (!deletes)
            add_fields(sql, shape, row_at(write, row),
                       shape->column_count > shape->key_count ? DB_OTHER_COLUMNS : DB_KEY_COLUMNS,
                       ",", names);
        buffer_add_text(sql, " WHERE ");
        add_fields(sql, shape, row_at(write, row), DB_KEY_COLUMNS, " AND ", names);
    }
    write->count = row;
    arena_free(&arena);
}

/* Of the last statement. */
static bool read_warnings(Maria *db, const DbShape *shape, DbWrite *write, Error *error)
{
    Arena arena = {0};
    DbResult warnings = {0};
    const bool ok = maria_driver.query(&db->base, "SHOW WARNINGS", NULL, &arena, &warnings, error);
    for (size_t i = 0; i < warnings.row_count && !write->refusal.code; i++) {
        const unsigned code = (unsigned)db_number(&warnings, i, 1);
        if (maria_warns_of_change(code))
            maria_describe_refusal(code, "22", db_cell(&warnings, i, 2), shape, &write->refusal,
                                   &write->likely);
    }
    arena_free(&arena);
    return ok;
}

/* A duplicate that a trigger made elsewhere is not one that on_duplicate may skip. */
static bool blame_triggers(Maria *db, const DbShape *shape, DbRefusal *refusal, Error *error)
{
    if (refusal->code != FAULT_DUPLICATE || !shape->table->order_matters)
        return true;
    /* MySQL names the key's table, and MariaDB adds a note on the trigger. */
    Arena arena = {0};
    DbResult notes = {0};
    const bool ok = maria_driver.query(&db->base, "SHOW WARNINGS", NULL, &arena, &notes, error);
    bool is_foreign = !db->is_mariadb &&
                      !strstr(refusal->reason,
                              arena_printf(&arena, "'%s.", strrchr(shape->table->name, '.') + 1));
    for (size_t i = 0; i < notes.row_count; i++)
        is_foreign |= db_number(&notes, i, 1) == ER_SP_STACK_TRACE;
    if (is_foreign) {
        refusal->code = FAULT_REFUSED;
        refusal->column[0] = '\0';
    }
    arena_free(&arena);
    return ok;
}

/* Runs `db->sql`. If it has `one_each` statement for a row, those that find no row are left out. */
static bool run_statements(Maria *db, const DbShape *shape, DbWrite *write, bool one_each,
                           Error *error)
{
    if (db->sql.length + 2 > db->most_bytes) {
        write->refusal =
            (DbRefusal){FAULT_REFUSED, .reason = "too large for the server's max_allowed_packet"};
        return true;
    }
    MYSQL *connection = db->connection;
    size_t done = 0;
    size_t first_warned = 0;
    int more = maria_send(db, buffer_span(&db->sql)) ? maria_next(db) : -1;
    for (db->affected = 0; more > 0; more = maria_next(db), done++) {
        db->affected += mysql_affected_rows(connection);
        write->left_out[done] = one_each && mysql_affected_rows(connection) == 0;
        first_warned =
            first_warned || mysql_warning_count(connection) == 0 ? first_warned : done + 1;
    }
    if (more < 0 &&
        !maria_describe_refusal(mysql_errno(connection), mysql_sqlstate(connection),
                                mysql_error(connection), shape, &write->refusal, &write->likely))
        return maria_fail_as_told(db, error);
    if ((more < 0 && !blame_triggers(db, shape, &write->refusal, error)) ||
        (more == 0 && first_warned && done == 1 && !read_warnings(db, shape, write, error)))
        return false;
    /* Only the last statement's warnings can be read, so that row must be tried alone. */
    if (more == 0 && first_warned && done > 1)
        write->refusal.code = FAULT_REFUSED;
    if (one_each)
        write->likely = first_warned ? first_warned : more < 0 ? done + 1 : 0;
    if (one_each && more < 0 && !first_warned && !memchr(write->left_out, true, done)) {
        write->settled = done; /* the statement that failed has undone itself */
        write->count = done + 1;
        return true;
    }
    return (!write->refusal.code && db_settle(write)) || undo(db, error);
}

static bool insert_rows(Maria *db, const DbShape *shape, DbWrite *write, Insertion how,
                        Error *error)
{
    db->sql.length = 0;
    buffer_add_text(&db->sql, SAVEPOINT);
    compose_insert(db, shape, write, how);
    return run_statements(db, shape, write, how == INSERT_ONE_EACH, error);
}

static bool change_rows(Maria *db, const DbShape *shape, DbWrite *write, Error *error)
{
    db->sql.length = 0;
    buffer_add_text(&db->sql, SAVEPOINT);
    compose_changes(db, shape, write);
    db_describe_no_row(shape, &write->why);
    return run_statements(db, shape, write, true, error);
}

/* ON DUPLICATE KEY would update the row that any unique key collides with, even by a prefix. */
static bool upsert_alone(Maria *db, const DbShape *shape, DbWrite *write, Error *error)
{
    write->count = write->most_left_out = 1;
    if (!change_rows(db, shape, write, error))
        return false;
    if (write->refusal.code || !write->left_out[0])
        return true;
    write->settled = 0;
    return insert_rows(db, shape, write, INSERT_TOGETHER, error);
}

bool maria_write(Db *base, const DbShape *shape, DbWrite *write, Error *error)
{
    Maria *db = (Maria *)base;
    if (shape->operation > DB_UPSERT)
        return change_rows(db, shape, write, error);
    const bool updates = shape->operation == DB_UPSERT;
    if (updates && (shape->table->key_count > 1 || shape->table->keys[0].loose_equality))
        return upsert_alone(db, shape, write, error);
    const MariaIds ids = maria_judge_ids(shape, write);
    const bool one_each = !updates && ids == IDS_ONE_BY_ONE;
    /* Warnings would hide faults inside triggers too. An upsert hopes that its keys are new. */
    if (db->wary == 0 && !one_each && write->count >= FEWEST_LOADED_ROWS &&
        !shape->table->order_matters && !try_at_once(db, shape, ids, write, error))
        return false;
    if (write->settled > 0)
        return true;
    const bool ok = insert_rows(db, shape, write,
                                updates                    ? INSERT_OR_UPDATE
                                : one_each || db->wary > 0 ? INSERT_ONE_EACH
                                                           : INSERT_TOGETHER,
                                error);
    /* An updated row counts twice. */
    const bool is_calm = !write->refusal.code && db->affected <= write->count;
    db->wary = is_calm ? db->wary - MIN(db->wary, write->count) : MAX(db->wary, WARY_ROWS);
    return ok;
}
