/* A virtual table over encoded rows. INSERT ... SELECT from it takes half the time of binding. */
#include "db/sqlite.h"

#include <stdlib.h>

typedef struct {
    sqlite3_vtab base;
    Sqlite *db;
} RowsTable;

typedef struct {
    sqlite3_vtab_cursor base;
    const Value *row, *end;
    size_t width;
} RowsCursor;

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

int sqlite_add_rows_table(Sqlite *db)
{
    return sqlite3_create_module(db->handle, SQLITE_ROWS, &rows_module, db);
}
