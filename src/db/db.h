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
#include "format/encoding.h"
#include "format/fault.h"
#include "format/type.h"
#include "format/value.h"

/* How long a driver sleeps between two questions to its `lock_waiter`. */
#define DB_LOCK_POLL_SECONDS 0.002

/* How long a killed client's connections may take to let go of its partitions. */
#define DB_CLAIM_SECONDS 4.0

typedef struct DbDriver DbDriver;

/* The start of each driver's own connection. */
typedef struct {
    const DbDriver *driver;
    const char *identity; /* the same for every spelling of the target, and free of passwords */
    const char *zone;     /* if it would shift a time that the clocks there skipped; else NULL */
    bool stores_utf16;    /* known once a table has been described */
    Waiter lock_waiter;   /* asked while another client holds a lock */
    Waiter work_waiter;   /* asked during a long statement; a no cancels it */
} Db;

typedef enum {
    DB_INSPECT, /* changes nothing, and creates no file */
    DB_READ,    /* the same, where the database must exist but need not be writable */
    DB_WRITE,
} DbAccess;

typedef struct {
    const char *name;
    const char *declared; /* its type in SQL */
    Type type;
    bool not_null; /* a NULL is certain to be refused */
    bool has_default;
    bool generated;              /* cannot be written */
    bool unchangeable;           /* can be inserted, but not updated */
    bool loose_equality;         /* values that gantry tells apart may be equal to the database */
    const char *declared_in_key; /* of a new column, if being in the key changes that; else NULL */
    const char *charset;         /* of a query's text, where each column has its own; else NULL */
    const void *detail;          /* the driver's own */
} DbColumn;

/* A unique constraint or index. */
typedef struct {
    size_t *columns; /* places in the table; none if it is on an expression */
    size_t column_count;
    bool primary;
    bool partial;
    bool loose_equality; /* as under a case-blind collation */
    bool deferrable;
} DbKey;

typedef struct {
    const char *name;     /* for people */
    const char *sql_name; /* quoted */
    const char *identity; /* the same for every spelling of the name */
    bool exists;
    bool creatable;            /* if it does not exist */
    bool is_clustered;         /* its rows are stored in the order of their key */
    bool unreadable;           /* this role may write rows, but not see them all */
    const char *unloadable;    /* what it is and what to do, if it cannot be loaded; else NULL */
    const char *order_matters; /* why rows can affect each other, keys aside; else NULL */
    DbColumn *columns;
    size_t column_count;
    DbKey *keys;
    size_t key_count;
    uint64_t likely_rows; /* 0 unless the catalog tells */
    const char *options;  /* of a table that is to be created. May be NULL */
    const void *detail;   /* the driver's own */
} DbTable;

/* One part of a name. Unquoted, it may also mean its lower case. */
typedef struct {
    const char *folded, *exact;
} DbIdentifier;

/* In the order of the option's choices. */
typedef enum { DB_INSERT, DB_UPSERT, DB_UPDATE, DB_DELETE } DbOperation;

/* The columns that a load writes, in the order of its rows. */
typedef struct {
    const DbTable *table;
    const DbColumn **columns;
    size_t column_count;
    size_t serial; /* tells it from the other shapes that a connection writes */
    DbOperation operation;
    size_t *key; /* places in `columns`; an insert has a key only if the table has just that one */
    size_t key_count;
    bool rows_interact;       /* through other keys, triggers or references */
    const Encoding *encoding; /* of the text, to be declared; NULL for UTF-8 */
} DbShape;

typedef struct {
    const char **cells; /* row by row; NULL for NULL */
    size_t row_count, column_count;
    uint64_t changed;
} DbResult;

typedef struct {
    Fault code; /* FAULT_NONE: there was none */
    char column[256];
    char reason[512];
} DbRefusal;

/* Encoded rows to write in order, and what came of them. The caller zeroes the outcome. */
typedef struct {
    const char *bytes;
    const size_t *starts; /* of each row in `bytes`, and one more */
    size_t count;         /* the driver may lower it, to one at the least */
    size_t most_left_out;

    /* The first `settled` rows are dealt with. The others have left no trace. */
    size_t settled;
    bool *left_out; /* settled rows that the driver knew would be refused, all for `why` */
    DbRefusal why;
    DbRefusal refusal; /* one of the unsettled rows is at fault */
    size_t likely;     /* that row, from 1, if the database hinted at it */
    bool transaction_lost;
} DbWrite;

/* What an extract reads. The driver fills in all after `encoding`. */
typedef struct {
    const char *sql;          /* one statement, with no ';' after it */
    const DbTable *table;     /* if the rows are those of a table; else NULL */
    const Encoding *encoding; /* to have text in, where the database can be told; NULL for UTF-8 */
    DbColumn *columns;
    size_t column_count;
    uint64_t likely_rows; /* 0 if there is no telling */
    const void *detail;   /* the driver's own */
} DbQuery;

/* Some of a query's rows. Text is as the database has it, and need not be valid. */
typedef struct {
    Value *values;
    size_t count, capacity;
    Arena arena;
    size_t bytes; /* in the arena */
} DbRows;

typedef enum { DB_SAVEPOINT_SET, DB_SAVEPOINT_UNDO, DB_SAVEPOINT_RELEASE } DbSavepointStep;

struct DbDriver {
    bool is_server; /* it takes several writers, and a mistyped name must not make a table */
    const char
        *tables_sql; /* lists the tables that could be loaded, as `describe` takes their names */

    const char
        *own_table_options; /* after CREATE TABLE, for rows that are often updated. May be NULL */

    Db *(*connect)(const char *target, DbAccess access, Error *error);
    void (*close)(Db *db);

    bool (*describe)(Db *db, const char *name, Arena *arena, DbTable *table, Error *error);
    /* The column that a new table gets for `type`. */
    DbColumn (*define_column)(const Db *db, const char *name, const Type *type, Arena *arena);

    /* Its own name for an encoding, or NULL. NULL itself where text cannot be declared. */
    const char *(*name_encoding)(const Encoding *encoding);
    /* One statement, with text for each '?'. `result` may be NULL. */
    bool (*query)(Db *db, const char *sql, const char *const *parameters, Arena *arena,
                  DbResult *result, Error *error);
    /* Runs CREATE TABLE apart from the transaction. NULL where it can be part of that. */
    bool (*create_table)(Db *db, const char *sql, Error *error);
    /* The operator's own statements. They may not end the transaction. */
    bool (*run_script)(Db *db, const char *sql, Error *error);
    /* Finds what is wrong with them whatever the schema, without running them. */
    bool (*check_script)(Db *db, const char *sql, Error *error);
    bool (*truncate)(Db *db, const DbTable *table, Error *error);

    /*
     * Holds partitions `first` to `end` - 1 of the load `name` until the connection closes. With
     * `alone`, first sees that nobody else does, such as the backend of a killed client whose
     * COMMIT may yet land; and keeps other such claims of `name` waiting until the transaction
     * ends. NULL where a write transaction already excludes all others.
     */
    bool (*claim)(Db *db, const char *name, size_t first, size_t end, bool alone, Error *error);
    bool (*begin)(Db *db, Error *error);
    bool (*commit)(Db *db, Error *error);
    void (*roll_back)(Db *db);
    /* One savepoint, around several writes. */
    bool (*savepoint)(Db *db, DbSavepointStep step, Error *error);

    /* Adds one row to `out` in the form that `write` takes. Runs on any thread. */
    void (*encode)(const DbShape *shape, const Value *row, Arena *scratch, Buffer *out);
    bool (*write)(Db *db, const DbShape *shape, DbWrite *write, Error *error);
    /* Moves sequences past the loaded ids. What it may not do, it adds to `notes`. May be NULL. */
    bool (*finish)(Db *db, const DbShape *shape, Buffer *notes, Error *error);

    /* Reads no row. It refuses a statement that would change anything. */
    bool (*describe_query)(Db *db, DbQuery *query, Arena *arena, Error *error);
    /*
     * The first call starts the query. Each adds rows from its one snapshot until `rows` is full,
     * the database keeps it waiting, or the rows have `*ended`. The connection then serves no more.
     */
    bool (*fetch)(Db *db, const DbQuery *query, DbRows *rows, bool *ended, Error *error);
};

typedef enum { DB_ALL_COLUMNS, DB_KEY_COLUMNS, DB_OTHER_COLUMNS } DbColumns;

bool db_names_server(const char *target);
/* Picks the driver by the form of `target`. */
Db *db_connect(const char *target, DbAccess access, Error *error);
/* A SQLite database that is empty, and stays so. */
Db *db_connect_to_nothing(Error *error);
/* Rolls back what is not committed. `db` may be NULL. */
void db_close(Db *db);

/* Parameters for `query`: text, ended by NULL. */
#define DB_PARAMETERS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline const char *db_cell(const DbResult *result, size_t row, size_t column)
{
    return result->cells[row * result->column_count + column];
}

static inline bool db_rows_are_full(const DbRows *rows, const DbQuery *query)
{
    enum { MOST_VALUES = 8192, MOST_BYTES = 256 * 1024 };
    return rows->count * query->column_count >= MOST_VALUES || rows->bytes >= MOST_BYTES;
}

static inline Value *db_add_row(DbRows *rows, size_t width)
{
    RESERVE(rows->values, rows->capacity, ++rows->count * width);
    return rows->values + (rows->count - 1) * width;
}

/* Leaves them empty. */
void db_free_rows(DbRows *rows);

/* A copy that lasts as long as the rows. */
static inline Span db_keep_bytes(DbRows *rows, Span bytes)
{
    rows->bytes += bytes.length;
    return arena_span(&rows->arena, bytes);
}

const char *db_quote_name(Arena *arena, const char *name);
/* The schema is empty unless it is written. A part may stand in any of `quotes`. */
bool db_split_name(const char *written, const char *quotes, Arena *arena, DbIdentifier *schema,
                   DbIdentifier *name, Error *error);
void db_name_table(DbTable *table, const char *schema, const char *name, Arena *arena);
/* Adds `format` for each column, with '@' its quoted name and '#' its number. Returns how many. */
size_t db_list_columns(Buffer *sql, const DbShape *shape, DbColumns which, const char *format,
                       const char *separator);
/* DbDriver.savepoint in standard SQL. */
bool db_savepoint(Db *db, DbSavepointStep step, Error *error);
bool db_is_key(const DbShape *shape, size_t column);
/* Settles all the rows, or refuses them if `left_out` marks too many. True if it settled them. */
bool db_settle(DbWrite *write);
extern const DbRefusal db_discarded;
void db_describe_no_row(const DbShape *shape, DbRefusal *why);
/* For a statement that an extract cannot take. Is false. */
bool db_refuse_query(Error *error);
/* For partitions that another connection holds. Is false. */
bool db_refuse_claim(Error *error);

typedef struct {
    const char *name;
    TypeKind kind;
} DbOwnColumn;

/* One of gantry's own tables. Its key is its first columns. */
typedef struct {
    const DbOwnColumn *columns;
    size_t column_count, key_count;
} DbOwnTable;

const char *db_own_table_sql(const Db *db, const DbTable *missing, DbOwnTable own, Arena *arena);
bool db_create_own_table(Db *db, DbTable *missing, DbOwnTable own, Error *error);
/* In `sql`, "@" stands for the table's name. While that is missing, it does nothing. */
bool db_query_own(Db *db, const DbTable *table, const char *sql, const char *const *parameters,
                  Arena *arena, DbResult *result, Error *error);
/* Each row has a value for every column. While the table is missing, it does nothing. */
bool db_insert_own(Db *db, const DbTable *table, DbOwnTable own, const DbRows *rows, Error *error);
ShortText db_digits(uint64_t number);
uint64_t db_number(const DbResult *result, size_t row, size_t column);
const char *db_create_table_sql(const DbTable *table, Arena *arena);
/* If another run has just created it, the error is transient. */
bool db_create_table(Db *db, const DbTable *table, Error *error);
bool db_table_is_empty(Db *db, const DbTable *table, bool *empty, Error *error);
