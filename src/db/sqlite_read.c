/* The rows of a query. One statement reads one snapshot. */
#include "db/sqlite.h"

#include <stdlib.h>

/* The span of the rowids, unless the file is too small to hold that many rows. */
static uint64_t guess_rows(Db *db, const DbTable *table, Arena *arena)
{
    const char *sql =
        arena_printf(arena,
                     "SELECT n FROM (SELECT (SELECT max(_rowid_) FROM %s) - (SELECT min(_rowid_) "
                     "FROM %s) + 1 AS n),"
                     " pragma_page_count, pragma_page_size WHERE n < page_count * page_size / 4",
                     table->sql_name, table->sql_name);
    DbResult result;
    Error has_no_rowid;
    return !table->unloadable && db->driver->query(db, sql, NULL, arena, &result, &has_no_rowid) &&
                   result.row_count > 0
               ? strtoull(db_cell(&result, 0, 0), NULL, 10)
               : 0;
}

static bool prepare_query(Sqlite *db, const char *sql, Error *error)
{
    sqlite3_stmt *next = NULL;
    sqlite_drop_statements(db);
    if (sqlite3_prepare_v2(db->handle, sql, -1, &db->statement, &sql) != SQLITE_OK) {
        sqlite_fail(db, error);
        error->code = sqlite3_errcode(db->handle) == SQLITE_ERROR ? EXIT_REFUSED : error->code;
        return false;
    }
    const bool has_more = sqlite3_prepare_v2(db->handle, sql, -1, &next, NULL) != SQLITE_OK || next;
    sqlite3_finalize(next);
    return (!has_more && sqlite3_stmt_readonly(db->statement) &&
            sqlite3_column_count(db->statement) > 0 &&
            sqlite3_bind_parameter_count(db->statement) == 0) ||
           db_refuse_query(error);
}

bool sqlite_describe_query(Db *base, DbQuery *query, Arena *arena, Error *error)
{
    Sqlite *db = (Sqlite *)base;
    DbResult encoding;
    if (!base->driver->query(base, "PRAGMA encoding", NULL, arena, &encoding, error) ||
        !prepare_query(db, query->sql, error))
        return false;
    base->stores_utf16 = strcmp(db_cell(&encoding, 0, 0), "UTF-8") != 0;
    query->column_count = (size_t)sqlite3_column_count(db->statement);
    query->columns = ARENA_NEW(arena, DbColumn, query->column_count);
    for (int i = 0; i < (int)query->column_count; i++) {
        const char *declared = sqlite3_column_decltype(db->statement, i);
        query->columns[i] =
            sqlite_column_of(arena_strdup(arena, sqlite3_column_name(db->statement, i)),
                             arena_strdup(arena, declared ? declared : ""), false);
    }
    query->likely_rows = query->table ? guess_rows(base, query->table, arena) : 0;
    return true;
}

/* The connection has no mutex, so the unprotected value that a column gives is safe to read. */
static inline Value read_cell(sqlite3_value *cell, TypeKind declared, DbRows *rows)
{
    const int type = sqlite3_value_type(cell);
    if (type == SQLITE_INTEGER) {
        const int64_t integer = sqlite3_value_int64(cell);
        const bool is_boolean = declared == TYPE_BOOLEAN && (integer == 0 || integer == 1);
        return (Value){.kind = is_boolean ? VALUE_BOOLEAN : VALUE_INTEGER, .integer = integer};
    }
    if (type == SQLITE_FLOAT)
        return (Value){.kind = VALUE_FLOAT, .real = sqlite3_value_double(cell)};
    if (type == SQLITE_NULL)
        return (Value){.kind = VALUE_NULL};
    /* Counting converts UTF-16 text. After that, asking for a blob spares SQLite a copy with a NUL.
     */
    const size_t length = (size_t)sqlite3_value_bytes(cell);
    const Span bytes = {length ? sqlite3_value_blob(cell) : "", length};
    return value_of_bytes(type == SQLITE_TEXT ? VALUE_TEXT : VALUE_BLOB,
                          db_keep_bytes(rows, bytes));
}

bool sqlite_fetch(Db *base, const DbQuery *query, DbRows *rows, bool *ended, Error *error)
{
    Sqlite *db = (Sqlite *)base;
    sqlite_allow_interruption(db, true);
    int code = SQLITE_ROW;
    while (!db_rows_are_full(rows, query) && (code = sqlite3_step(db->statement)) == SQLITE_ROW) {
        Value *row = db_add_row(rows, query->column_count);
        for (size_t i = 0; i < query->column_count; i++) {
            sqlite3_value *cell = sqlite3_column_value(db->statement, (int)i);
            if (base->stores_utf16 && sqlite3_value_type(cell) == SQLITE_TEXT)
                sqlite3_value_text(cell);
            row[i] = read_cell(cell, query->columns[i].type.kind, rows);
        }
    }
    *ended = code == SQLITE_DONE;
    return code == SQLITE_ROW || *ended || sqlite_fail(db, error);
}
