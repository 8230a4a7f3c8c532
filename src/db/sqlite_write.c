/*
 * Rows reach SQLite through a virtual table and one INSERT ... SELECT, which takes half the time
 * of binding them to a many-row INSERT.
 *
 * A plain table gets OR FAIL, which keeps the rows before a refused one and needs no statement
 * journal. Where that would leave work half done, the insert is guarded by a savepoint instead.
 */
#include "db/sqlite.h"

#include "format/datetime.h"
#include "format/number.h"

#include <stdio.h>
#include <stdlib.h>

#define ROWS_MODULE "gantry rows"

typedef struct {
    sqlite3_vtab base;
    Sqlite *db;
} RowsTable;

typedef struct {
    sqlite3_vtab_cursor base;
    const Value *row, *end;
    size_t width;
} RowsCursor;

static Value as_text(const Value *value, size_t (*format)(const Value *, char *), Arena *scratch)
{
    char *text = arena_bytes(scratch, NUMBER_TEXT_SIZE);
    _Static_assert((int)NUMBER_TEXT_SIZE >= (int)DATETIME_TEXT_SIZE, "one size serves both");
    return value_of_bytes(VALUE_TEXT, (Span){text, format(value, text)});
}

static Value number_cell(const Value *value, const Type *type, Arena *scratch)
{
    /* Spelled here, because SQLite would print only 15 digits. */
    if (!(type->quirks & (QUIRK_AS_DOUBLE | QUIRK_AS_NUMERIC)))
        return value->kind == VALUE_LONG_DECIMAL ? value_of_bytes(VALUE_TEXT, value_bytes(value))
                                                 : as_text(value, number_format, scratch);
    Value cell = {.kind = VALUE_INTEGER};
    if (value->kind != VALUE_FLOAT && number_as_integer(value, &cell.integer))
        return cell;
    return (Value){.kind = VALUE_FLOAT, .real = number_as_double(value)};
}

/* An encoded row is its values, reduced to SQLite's five storage classes. */
void sqlite_encode(const DbShape *shape, const Value *row, Arena *scratch, Buffer *out)
{
    const size_t size = shape->column_count * sizeof *row;
    Value *cells = (void *)buffer_room(out, size);
    out->length += size;
    for (size_t i = 0; i < shape->column_count; i++) {
        const ValueKind kind = row[i].kind;
        if (kind == VALUE_DECIMAL || kind == VALUE_LONG_DECIMAL || kind == VALUE_FLOAT)
            cells[i] = number_cell(&row[i], &shape->columns[i]->type, scratch);
        else if (kind == VALUE_BOOLEAN)
            cells[i] = (Value){.kind = VALUE_INTEGER, .integer = row[i].integer};
        else if (kind >= VALUE_DATE)
            cells[i] = as_text(&row[i], datetime_format, scratch);
        else
            cells[i] = row[i];
    }
}

static int rows_connect(sqlite3 *handle, void *context, int count, const char *const *arguments,
                        sqlite3_vtab **made, char **message)
{
    (void)count, (void)arguments, (void)message;
    Sqlite *db = context;
    Buffer sql = {0};
    for (size_t i = 0; i < db->column_count; i++)
        buffer_printf(&sql, "%sc%zu", i ? ", " : "CREATE TABLE x(", i);
    buffer_add_char(&sql, ')');
    const int code = sqlite3_declare_vtab(handle, buffer_text(&sql));
    buffer_free(&sql);
    if (code == SQLITE_OK) {
        RowsTable *table = memory_zeroed(1, sizeof *table);
        table->db = db;
        *made = &table->base;
    }
    return code;
}

static int rows_best_index(sqlite3_vtab *table, sqlite3_index_info *index)
{
    (void)table, (void)index;
    return SQLITE_OK;
}

static int rows_disconnect(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int rows_open(sqlite3_vtab *table, sqlite3_vtab_cursor **made)
{
    const Sqlite *db = ((RowsTable *)table)->db;
    RowsCursor *cursor = memory_zeroed(1, sizeof *cursor);
    *cursor = (RowsCursor){.row = db->next_row, .end = db->rows_end, .width = db->column_count};
    *made = &cursor->base;
    return SQLITE_OK;
}

static int rows_close(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int rows_filter(sqlite3_vtab_cursor *cursor, int index, const char *name, int count,
                       sqlite3_value **arguments)
{
    (void)cursor, (void)index, (void)name, (void)count, (void)arguments;
    return SQLITE_OK;
}

static int rows_next(sqlite3_vtab_cursor *base)
{
    RowsCursor *cursor = (RowsCursor *)base;
    cursor->row += cursor->width;
    return SQLITE_OK;
}

static int rows_eof(sqlite3_vtab_cursor *base)
{
    const RowsCursor *cursor = (RowsCursor *)base;
    return cursor->row == cursor->end;
}

static int rows_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const Value *cell = &((RowsCursor *)base)->row[column];
    if (cell->kind == VALUE_TEXT)
        sqlite3_result_text(context, cell->bytes, (int)cell->length, SQLITE_STATIC);
    else if (cell->kind == VALUE_INTEGER)
        sqlite3_result_int64(context, cell->integer);
    else if (cell->kind == VALUE_FLOAT)
        sqlite3_result_double(context, cell->real);
    else if (cell->kind == VALUE_BLOB)
        sqlite3_result_blob(context, cell->bytes, (int)cell->length, SQLITE_STATIC);
    return SQLITE_OK;
}

static const sqlite3_module rows_module = {
    .xConnect = rows_connect,
    .xBestIndex = rows_best_index,
    .xDisconnect = rows_disconnect,
    .xOpen = rows_open,
    .xClose = rows_close,
    .xFilter = rows_filter,
    .xNext = rows_next,
    .xEof = rows_eof,
    .xColumn = rows_column,
};

/* Decides on the guard, and returns the conflict clause that goes with it; NULL on failure. */
static const char *choose_conflict(Sqlite *db, const DbTable *table, Arena *arena, Error *error)
{
    /* Foreign keys and AUTOINCREMENT are dealt with at a statement's end, which FAIL skips. */
    static const char sql[] =
        "SELECT max(type = 'trigger' OR sql LIKE '%REFERENCES%' OR sql LIKE '%AUTOINCREMENT%'"
        "    OR sql LIKE 'CREATE VIRTUAL%'), max(type = 'table' AND sql LIKE '%ON%CONFLICT%')"
        " FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE";
    DbResult traits;
    if (!db->base.driver->query(&db->base, sql, DB_PARAMETERS(table->name), arena, &traits, error))
        return NULL;
    const char *guarded = db_cell(&traits, 0, 0);
    const char *has_own_clause = db_cell(&traits, 0, 1);
    db->guarded = guarded && guarded[0] == '1';
    if (!db->guarded)
        return "OR FAIL";
    /* A clause here overrides those inside triggers too, so it is given only where needed. */
    return has_own_clause && has_own_clause[0] == '1' ? "OR ABORT" : "";
}

static bool prepare_insert(Sqlite *db, const DbShape *shape, Error *error)
{
    Arena arena = {0};
    Buffer sql = {0};
    const char *conflict = choose_conflict(db, shape->table, &arena, error);
    bool ok = conflict != NULL;
    if (ok) {
        buffer_printf(&sql, "INSERT %s INTO %s (", conflict, shape->table->sql_name);
        for (size_t i = 0; i < shape->column_count; i++)
            buffer_printf(&sql, "%s%s", i ? ", " : "",
                          db_quote_name(&arena, shape->columns[i]->name));
        buffer_add_text(&sql, ") SELECT * FROM \"" ROWS_MODULE "\"");
        db->column_count = shape->column_count;
        ok = (sqlite3_create_module(db->handle, ROWS_MODULE, &rows_module, db) == SQLITE_OK &&
              sqlite3_prepare_v2(db->handle, buffer_text(&sql), -1, &db->insert, NULL) ==
                  SQLITE_OK) ||
             sqlite_fail(db, error);
    }
    buffer_free(&sql);
    arena_free(&arena);
    return ok;
}

static Fault fault_of(int code)
{
    switch (code) {
    case SQLITE_CONSTRAINT_PRIMARYKEY:
    case SQLITE_CONSTRAINT_UNIQUE:
    case SQLITE_CONSTRAINT_ROWID:
        return FAULT_DUPLICATE;
    case SQLITE_CONSTRAINT_FOREIGNKEY:
        return FAULT_FOREIGN_KEY;
    case SQLITE_CONSTRAINT_CHECK:
        return FAULT_CHECK;
    case SQLITE_CONSTRAINT_NOTNULL:
        return FAULT_MISSING;
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
    case SQLITE_ERROR: /* at run time: a function in a check, an index or a trigger gave up */
        return FAULT_REFUSED;
    default:
        return (code & 0xff) == SQLITE_CONSTRAINT ? FAULT_REFUSED : FAULT_NONE;
    }
}

static void describe_refusal(Fault code, const char *reason, const DbTable *table,
                             DbRefusal *refusal)
{
    refusal->code = code;
    refusal->column[0] = '\0';
    snprintf(refusal->reason, sizeof refusal->reason, "%s", reason);
    /* "UNIQUE constraint failed: orders.id" names its column. */
    const char *colon = strstr(reason, ": ");
    const size_t length = strlen(table->name);
    if (colon && code != FAULT_CHECK && strncmp(colon + 2, table->name, length) == 0 &&
        colon[2 + length] == '.' && !strstr(colon + 2, ", "))
        snprintf(refusal->column, sizeof refusal->column, "%s", colon + 3 + length);
}

/* False only if the failure is not about a row. */
static bool step_insert(Sqlite *db, const DbShape *shape, size_t count, size_t *written,
                        DbRefusal *refusal, Error *error)
{
    const int code = sqlite3_step(db->insert);
    const bool ok = code == SQLITE_DONE || fault_of(code) || sqlite_fail(db, error);
    if (ok && code != SQLITE_DONE)
        describe_refusal(fault_of(code), sqlite3_errmsg(db->handle), shape->table, refusal);
    sqlite3_reset(db->insert);
    *written = (size_t)sqlite3_changes64(db->handle);
    if (code == SQLITE_DONE && sqlite_has_deferred_violation(db))
        describe_refusal(FAULT_FOREIGN_KEY, "FOREIGN KEY constraint failed", shape->table, refusal);
    else if (code == SQLITE_DONE && *written != count)
        describe_refusal(FAULT_DISCARDED, "discarded by a trigger", shape->table, refusal);
    return ok;
}

bool sqlite_write(Db *base, const DbShape *shape, Span rows, size_t count, size_t *written,
                  DbRefusal *refusal, Error *error)
{
    Sqlite *db = (Sqlite *)base;
    if (!db->insert && !prepare_insert(db, shape, error))
        return false;
    db->next_row = (const void *)rows.data;
    db->rows_end = db->next_row + count * shape->column_count;
    refusal->code = FAULT_NONE;
    if ((db->guarded && !sqlite_exec(db, "SAVEPOINT gantry_rows", error)) ||
        !step_insert(db, shape, count, written, refusal, error))
        return false;

    refusal->transaction_lost = sqlite3_get_autocommit(db->handle);
    if (refusal->code && (db->guarded || refusal->transaction_lost))
        *written = 0;
    if (!db->guarded || refusal->transaction_lost)
        return true;
    /* What a trigger did instead of one discarded row is meant to stay. */
    const bool undo = refusal->code && !(refusal->code == FAULT_DISCARDED && count == 1);
    return (!undo || sqlite_exec(db, "ROLLBACK TO gantry_rows", error)) &&
           sqlite_exec(db, "RELEASE gantry_rows", error);
}
