/* The SQLite driver. All but `sqlite_driver` is for its own files. */
#pragma once

#include "db/db.h"

#include <sqlite3.h>

extern const DbDriver sqlite_driver;

typedef struct {
    Db base;
    sqlite3 *handle;
    char *path;

    sqlite3_stmt *insert; /* lasts one transaction, so that it never meets a changed schema */
    bool guarded;         /* each insert needs a savepoint */
    size_t column_count;
    const Value *next_row, *rows_end; /* what the insert is reading */
} Sqlite;

/* Reports the connection's last error. */
bool sqlite_fail(Sqlite *db, Error *error);
bool sqlite_exec(Sqlite *db, const char *sql, Error *error);
bool sqlite_has_deferred_violation(Sqlite *db);

/* The name of a file layer that writes the database behind SQLite's back. See sqlite_file.c. */
const char *sqlite_file_layer(void);

bool sqlite_describe(Db *db, const char *name, Arena *arena, DbTable *table, Error *error);
DbColumn sqlite_define_column(const char *name, const Type *type, Arena *arena);
void sqlite_encode(const DbShape *shape, const Value *row, Arena *scratch, Buffer *out);
bool sqlite_write(Db *db, const DbShape *shape, Span rows, size_t count, size_t *written,
                  DbRefusal *refusal, Error *error);
