/*
 * An insert into a plain table gets OR FAIL, which keeps the rows before a refused one and needs no
 * statement journal. Where that would leave work half done, a savepoint guards the write instead.
 */
#include "db/sqlite.h"

#include "format/datetime.h"
#include "format/number.h"

#include <stdio.h>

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

/* Decides on the guard, and returns the conflict clause that goes with it; NULL on failure. */
static const char *choose_conflict(Sqlite *db, const DbShape *shape, Arena *arena, Error *error)
{
    /* Foreign keys and AUTOINCREMENT are dealt with at a statement's end, which FAIL skips. */
    static const char sql[] =
        "SELECT max(type = 'trigger' OR sql LIKE '%REFERENCES%' OR sql LIKE '%AUTOINCREMENT%'"
        "    OR sql LIKE 'CREATE VIRTUAL%'), max(type = 'table' AND "
        " replace(replace(replace(replace(sql, ' ', ''), char(9), ''), char(10), ''), char(13), "
        "'') LIKE '%ONCONFLICT%')"
        " FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE";
    DbResult traits;
    if (!db->base.driver->query(&db->base, sql, DB_PARAMETERS(shape->table->name), arena, &traits,
                                error))
        return NULL;
    const char *guarded = db_cell(&traits, 0, 0);
    const char *has_own_clause = db_cell(&traits, 0, 1);
    db->guarded = (guarded && guarded[0] == '1') || shape->operation != DB_INSERT;
    if (!db->guarded)
        return "OR FAIL";
    /* A clause here overrides those inside triggers too, so it is given only where needed. */
    return has_own_clause && has_own_clause[0] == '1' ? "OR ABORT" : "";
}

static void compose(Buffer *sql, const DbShape *shape, const char *conflict)
{
    const char *table = shape->table->sql_name;
    if (shape->operation == DB_UPDATE) {
        buffer_printf(sql, "UPDATE %s %s SET ", conflict, table);
        db_list_columns(sql, shape, DB_OTHER_COLUMNS, "@ = ?#", ", ");
    } else if (shape->operation == DB_DELETE) {
        buffer_printf(sql, "DELETE FROM %s", table);
    } else {
        buffer_printf(sql, "INSERT %s INTO %s (", conflict, table);
        db_list_columns(sql, shape, DB_ALL_COLUMNS, "@", ", ");
        buffer_add_text(sql, ") SELECT * FROM \"" SQLITE_ROWS "\"");
    }
    if (shape->operation == DB_UPSERT) {
        buffer_add_text(sql, " WHERE true ON CONFLICT (");
        db_list_columns(sql, shape, DB_KEY_COLUMNS, "@", ", ");
        buffer_add_text(sql, ") DO UPDATE SET ");
        db_list_columns(sql, shape,
                        shape->column_count > shape->key_count ? DB_OTHER_COLUMNS : DB_KEY_COLUMNS,
                        "@ = excluded.@", ", ");
    } else if (shape->operation != DB_INSERT) {
        buffer_add_text(sql, " WHERE ");
        db_list_columns(sql, shape, DB_KEY_COLUMNS, "@ = ?#", " AND ");
    }
}

static bool prepare(Sqlite *db, const DbShape *shape, Error *error)
{
    Arena arena = {0};
    Buffer sql = {0};
    const char *conflict = choose_conflict(db, shape, &arena, error);
    bool ok = conflict != NULL;
    if (ok) {
        compose(&sql, shape, conflict);
        db->column_count = shape->column_count;
        ok = (sqlite_add_rows_table(db) == SQLITE_OK &&
              sqlite3_prepare_v2(db->handle, buffer_text(&sql), -1, &db->statement, NULL) ==
                  SQLITE_OK) ||
             sqlite_fail(db, error);
    }
    if (ok && shape->operation > DB_UPSERT && shape->table->order_matters) {
        sql.length = 0;
        buffer_printf(&sql, "SELECT 1 FROM %s WHERE ", shape->table->sql_name);
        db_list_columns(&sql, shape, DB_KEY_COLUMNS, "@ = ?#", " AND ");
        ok =
            sqlite3_prepare_v2(db->handle, buffer_text(&sql), -1, &db->lookup, NULL) == SQLITE_OK ||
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
    /* "UNIQUE constraint failed: orders.id" names its table and column. */
    const char *colon = strstr(reason, ": ");
    const size_t length = strlen(table->name);
    const bool ours =
        colon && strncmp(colon + 2, table->name, length) == 0 && colon[2 + length] == '.';
    /* A duplicate that a trigger made elsewhere is not one that on_duplicate may skip. */
    const bool foreign = code == FAULT_DUPLICATE && !ours && !strstr(reason, ": index '");
    *refusal = (DbRefusal){.code = foreign ? FAULT_REFUSED : code};
    snprintf(refusal->reason, sizeof refusal->reason, "%s", reason);
    if (ours && code != FAULT_CHECK && !strstr(colon + 2, ", "))
        snprintf(refusal->column, sizeof refusal->column, "%s", colon + 3 + length);
}

/* False only if the failure is not about a row. */
static bool step(Sqlite *db, const DbShape *shape, size_t *changed, DbRefusal *refusal,
                 Error *error)
{
    const int code = sqlite3_step(db->statement);
    const bool ok = code == SQLITE_DONE || fault_of(code) || sqlite_fail(db, error);
    if (ok && code != SQLITE_DONE)
        describe_refusal(fault_of(code), sqlite3_errmsg(db->handle), shape->table, refusal);
    sqlite3_reset(db->statement);
    *changed = (size_t)sqlite3_changes64(db->handle);
    if (code == SQLITE_DONE && sqlite_has_deferred_violation(db))
        describe_refusal(FAULT_FOREIGN_KEY, "FOREIGN KEY constraint failed", shape->table, refusal);
    return ok;
}

static bool insert_rows(Sqlite *db, const DbShape *shape, DbWrite *write, Error *error)
{
    db->next_row = (const void *)(write->bytes + write->starts[0]);
    db->rows_end = db->next_row + write->count * shape->column_count;
    if (!step(db, shape, &write->settled, &write->refusal, error))
        return false;
    if (write->refusal.code || write->settled == write->count)
        return true;
    /* What a trigger did instead of one discarded row is meant to stay. */
    *(write->count == 1 ? &write->why : &write->refusal) = db_discarded;
    write->left_out[0] = write->count == 1;
    write->settled = write->count;
    return true;
}

static void bind_row(sqlite3_stmt *statement, const Value *row, size_t count)
{
    for (int i = 0; i < (int)count; i++) {
        const Value *cell = &row[i];
        if (cell->kind == VALUE_TEXT)
            sqlite3_bind_text(statement, i + 1, cell->bytes, (int)cell->length, SQLITE_STATIC);
        else if (cell->kind == VALUE_INTEGER)
            sqlite3_bind_int64(statement, i + 1, cell->integer);
        else if (cell->kind == VALUE_FLOAT)
            sqlite3_bind_double(statement, i + 1, cell->real);
        else if (cell->kind == VALUE_BLOB)
            sqlite3_bind_blob(statement, i + 1, cell->bytes, (int)cell->length, SQLITE_STATIC);
        else
            sqlite3_bind_null(statement, i + 1);
    }
}

static bool change_rows(Sqlite *db, const DbShape *shape, DbWrite *write, Error *error)
{
    db_describe_no_row(shape, &write->why);
    write->count = db->lookup ? 1 : write->count;
    for (size_t i = 0; i < write->count; i++) {
        size_t changed;
        bind_row(db->statement, (const void *)(write->bytes + write->starts[i]),
                 shape->column_count);
        if (!step(db, shape, &changed, &write->refusal, error))
            return false;
        if (write->refusal.code) {
            write->likely = i + 1;
            return true;
        }
        write->left_out[i] = changed == 0;
    }
    /* If the row is there, a trigger kept it from the change. */
    if (db->lookup && write->left_out[0]) {
        bind_row(db->lookup, (const void *)(write->bytes + write->starts[0]), shape->column_count);
        if (sqlite3_step(db->lookup) == SQLITE_ROW) {
            write->why = db_discarded;
            write->most_left_out = 1;
        }
        if (sqlite3_reset(db->lookup) != SQLITE_OK)
            return sqlite_fail(db, error);
    }
    db_settle(write);
    return true;
}

bool sqlite_write(Db *base, const DbShape *shape, DbWrite *write, Error *error)
{
    Sqlite *db = (Sqlite *)base;
    /* Under commit = task, one transaction may see the files of a glob in several shapes. */
    if (db->prepared_for != shape->serial)
        sqlite_drop_statements(db);
    db->prepared_for = shape->serial;
    const bool inserts = shape->operation == DB_INSERT || shape->operation == DB_UPSERT;
    if ((!db->statement && !prepare(db, shape, error)) ||
        (db->guarded && !sqlite_exec(db, "SAVEPOINT gantry_rows", error)) ||
        !(inserts ? insert_rows : change_rows)(db, shape, write, error))
        return false;

    write->transaction_lost = sqlite3_get_autocommit(db->handle);
    if (write->refusal.code && (db->guarded || write->transaction_lost))
        write->settled = 0;
    else if (write->refusal.code && write->settled > 0)
        write->likely = write->settled + 1;
    return !db->guarded || write->transaction_lost ||
           ((!write->refusal.code || sqlite_exec(db, "ROLLBACK TO gantry_rows", error)) &&
            sqlite_exec(db, "RELEASE gantry_rows", error));
}
