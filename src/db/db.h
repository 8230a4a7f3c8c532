/*
 * The driver interface. A connection belongs to one thread at a time.
 *
 * Drivers do not check values: they describe each column as a Type, and encode rows that have
 * passed it. A failure is about a row (a DbRefusal), worth a retry (Error.transient), or fatal. A
 * full disk, a deadlock or a missing privilege is never about a row.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/waiter.h"
#include "format/fault.h"
#include "format/type.h"
#include "format/value.h"

typedef struct DbDriver DbDriver;

/* The start of each driver's own connection. */
typedef struct {
    const DbDriver *driver;
    const char *identity; /* the same for every spelling of the target, and free of passwords */
    Waiter lock_waiter;   /* asked while another client holds a lock */
    Waiter work_waiter;   /* asked during a long statement; a no cancels it */
} Db;

typedef enum {
    DB_INSPECT, /* changes nothing, and creates no file */
    DB_WRITE,
} DbAccess;

typedef struct {
    const char *name;
    const char *declared; /* its type in SQL */
    Type type;
    bool not_null; /* a NULL is certain to be refused */
    bool has_default;
    bool generated; /* cannot be written */
} DbColumn;

typedef struct {
    const char *name;     /* for people */
    const char *sql_name; /* quoted */
    const char *identity; /* the same for every spelling of the name */
    bool exists;
    DbColumn *columns;
    size_t column_count;
} DbTable;

/* The columns that a load writes, in the order of its rows. */
typedef struct {
    const DbTable *table;
    const DbColumn **columns;
    size_t column_count;
} DbShape;

typedef struct {
    const char **cells; /* row by row; NULL for NULL */
    size_t row_count, column_count;
    uint64_t changed;
} DbResult;

typedef struct {
    Fault code; /* FAULT_NONE: every row was written */
    char column[256];
    char reason[512];
    bool transaction_lost; /* the refusal rolled everything back */
} DbRefusal;

struct DbDriver {
    Db *(*connect)(const char *target, DbAccess access, Error *error);
    void (*close)(Db *db);

    bool (*describe)(Db *db, const char *name, Arena *arena, DbTable *table, Error *error);
    /* The column that a new table gets for `type`. */
    DbColumn (*define_column)(const char *name, const Type *type, Arena *arena);

    /* One statement, with text for each '?'. `result` may be NULL. */
    bool (*query)(Db *db, const char *sql, const char *const *parameters, Arena *arena,
                  DbResult *result, Error *error);
    /* The operator's own statements. They may not end the transaction. */
    bool (*run_script)(Db *db, const char *sql, Error *error);
    /* Finds what is wrong with them whatever the schema, without running them. */
    bool (*check_script)(Db *db, const char *sql, Error *error);
    bool (*truncate)(Db *db, const DbTable *table, Error *error);

    /* Takes the locks that keep other loads of the table out. */
    bool (*begin)(Db *db, Error *error);
    bool (*commit)(Db *db, Error *error);
    void (*roll_back)(Db *db);

    /* Adds one row to `out` in the form that `write` takes. Runs on any thread. */
    void (*encode)(const DbShape *shape, const Value *row, Arena *scratch, Buffer *out);
    /*
     * Writes encoded rows in order, and sets `*written` to how many of the first are in the table.
     * After a refusal, one of the others is at fault, and none of them has left a trace.
     */
    bool (*write)(Db *db, const DbShape *shape, Span rows, size_t count, size_t *written,
                  DbRefusal *refusal, Error *error);
};

/* Picks the driver by the form of `target`. */
Db *db_connect(const char *target, DbAccess access, Error *error);
/* Rolls back what is not committed. `db` may be NULL. */
void db_close(Db *db);

/* Parameters for `query`: text, ended by NULL. */
#define DB_PARAMETERS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline const char *db_cell(const DbResult *result, size_t row, size_t column)
{
    return result->cells[row * result->column_count + column];
}

const char *db_quote_name(Arena *arena, const char *name);
bool db_create_table(Db *db, const DbTable *table, Error *error);
bool db_table_is_empty(Db *db, const DbTable *table, bool *empty, Error *error);
