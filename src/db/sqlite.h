/* The SQLite driver. All but `sqlite_driver` is for its own files. */
#pragma once

#include "db/db.h"

#include <sqlite3.h>

#define SQLITE_ROWS "gantry rows"

extern const DbDriver sqlite_driver;

typedef struct {
    Db base;
    sqlite3 *handle;
    char *path;

    sqlite3_stmt *statement; /* lasts one transaction, so that it never meets a changed schema */
    bool guarded;            /* each write needs a savepoint */
    sqlite3_stmt *lookup;    /* for an update or delete under triggers: whether a key is there */
    size_t prepared_for;     /* a shape's serial */
    size_t column_count;
    const Value *next_row, *rows_end; /* what the insert is reading */
} Sqlite;

void sqlite_drop_statements(Sqlite *db);
/* Reports the connection's last error. */
bool sqlite_fail(Sqlite *db, Error *error);
bool sqlite_exec(Sqlite *db, const char *sql, Error *error);
bool sqlite_has_deferred_violation(Sqlite *db);
/* Whether long statements ask the work waiter. */
void sqlite_allow_interruption(Sqlite *db, bool allowed);

/* The name of a file layer that writes the database behind SQLite's back. See sqlite_file.c. */
const char *sqlite_file_layer(void);

bool sqlite_describe(Db *db, const char *name, Arena *arena, DbTable *table, Error *error);
DbColumn sqlite_column_of(const char *name, const char *declared, bool strict);
bool sqlite_describe_query(Db *db, DbQuery *query, Arena *arena, Error *error);
bool sqlite_fetch(Db *db, const DbQuery *query, DbRows *rows, bool *ended, Error *error);
DbColumn sqlite_define_column(const Db *db, const char *name, const Type *type, Arena *arena);
void sqlite_encode(const DbShape *shape, const Value *row, Arena *scratch, Buffer *out);
bool sqlite_write(Db *db, const DbShape *shape, DbWrite *write, Error *error);
/* Registers SQLITE_ROWS, a virtual table that yields `next_row` up to `rows_end`. */
int sqlite_add_rows_table(Sqlite *db);
