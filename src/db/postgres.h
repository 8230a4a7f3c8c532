/* The PostgreSQL driver. All but `postgres_driver` is for its own files. */
#pragma once

#include "db/db.h"

#include <libpq-fe.h>

/* In an error of the server's, this and a column's place say that its `is_exact` was false. */
#define POSTGRES_INEXACT "gantry would round column "

enum { POSTGRES_DAYS_TO_2000 = 10957, POSTGRES_NUMERIC_NEGATIVE = 0x4000 };

extern const DbDriver postgres_driver;

/* The form in which a column's values travel. */
typedef enum {
    WIRE_BOOL,
    WIRE_INT2,
    WIRE_INT4,
    WIRE_INT8,
    WIRE_FLOAT4,
    WIRE_FLOAT8,
    WIRE_NUMERIC,
    WIRE_DATE,
    WIRE_TIME,
    WIRE_TIMESTAMP,
    WIRE_BYTES,
    WIRE_JSONB,
    WIRE_TEXT,
    WIRE_SPELLED, /* text that the server must be asked to parse, which rules out binary COPY */
} Wire;

typedef struct {
    Wire wire;
    Oid element, array; /* the types of an array of such values */
    const char *cast;   /* what makes an element the column's type: "::type", or "" */
    /* What is true of an element, '#', unless the server would round or cut it. May be NULL. */
    const char *is_exact;
} PostgresColumn;

typedef struct {
    const char *bare_name;
    bool has_triggers, partitioned, inherited, has_spelled_column;
    bool copyable; /* COPY does what INSERT would: no view, rule or row security */
} PostgresTable;

typedef enum {
    SAVEPOINT_NONE,   /* the transaction has not written yet */
    SAVEPOINT_UNUSED, /* the last one was rolled back */
    SAVEPOINT_USED,
    SAVEPOINT_SHARED, /* the next statement stands or falls with the last */
} Savepoint;

/* Rows by their key's hash. A slot is in use only if its stamp is the table's. */
typedef struct {
    struct {
        uint32_t stamp, row;
    } * slots;
    size_t capacity;
    uint32_t stamp;
} KeyTable;

typedef struct {
    Db base;
    PGconn *connection;
    Buffer identity;
    char *zone;
    bool in_utc;
    bool is_copying_out;
    double give_up_at; /* once the present statement has been cancelled; else 0 */

    Savepoint savepoint;
    unsigned wary;       /* for this many more writes, keys are expected to be taken */
    DbRefusal duplicate; /* how the server words a duplicate of the shape's key */
    KeyTable keys;
    Buffer sql, arrays;
    const Encoding *encoding; /* that has been declared for the present write; else NULL */
    Buffer encoded_sql;
} Postgres;

/* Finds out whether a long wait is for another client's lock. Zero it for each wait. */
typedef struct {
    PGconn *connection; /* for the caller to finish */
    double asked_at;
    bool blocked;
} Lookout;

void postgres_look_out(Lookout *lookout, PGconn *waiting);

static inline const PostgresColumn *postgres_column(const DbShape *shape, size_t column)
{
    return shape->columns[column]->detail;
}

/*
 * These wait without blocking a stop. Each returns the last result, or the first that is an error;
 * NULL means that the connection failed, or that a stop gave up on it.
 */
PGresult *postgres_await(Postgres *db, int sent);
PGresult *postgres_send(Postgres *db, const char *sql);
bool postgres_put_copy_data(Postgres *db, Span bytes);
bool postgres_await_input(Postgres *db);
bool postgres_succeeded(const PGresult *result);
/* Clears `result`, and fills `error` unless it succeeded. */
bool postgres_check(Postgres *db, PGresult *result, Error *error);
bool postgres_run(Postgres *db, const char *sql, Error *error);
void postgres_fail_with_connection(const PGconn *connection, Error *error);
bool postgres_claim(Db *db, const char *name, size_t first, size_t end, bool alone, Error *error);
bool postgres_has_state(const PGresult *result, const char *prefix);

bool postgres_describe(Db *db, const char *name, Arena *arena, DbTable *table, Error *error);
DbColumn postgres_define_column(const Db *db, const char *name, const Type *type, Arena *arena);
Wire postgres_wire_of(Oid oid, Type *type);
bool postgres_describe_query(Db *db, DbQuery *query, Arena *arena, Error *error);
bool postgres_fetch(Db *db, const DbQuery *query, DbRows *rows, bool *ended, Error *error);
/* A field of binary COPY, without its length. The value may point into it, or into `arena`. */
Value postgres_decode(Span field, Wire wire, TypeKind kind, Arena *arena);
/* Whether its rows are COPY text, and not binary. */
bool postgres_copies_text(const DbShape *shape);
void postgres_encode(const DbShape *shape, const Value *row, Arena *scratch, Buffer *out);
/* Takes the next field of an encoded row, with its length before it. */
Span postgres_take_field(const char **cursor);
bool postgres_write(Db *db, const DbShape *shape, DbWrite *write, Error *error);
bool postgres_write_rows(Postgres *db, const DbShape *shape, DbWrite *write, Error *error);
const char *postgres_name_encoding(const Encoding *encoding);
/* The statement in the encoding that is declared. It lasts until the next call. */
const char *postgres_for_wire(Postgres *db, const char *sql);
bool postgres_savepoint(Db *base, DbSavepointStep step, Error *error);
bool postgres_finish(Db *db, const DbShape *shape, Buffer *notes, Error *error);

bool postgres_has_spelled_column(const DbShape *shape);
bool postgres_is_about_a_row(const PGresult *result, const DbShape *shape);
/* The row of a COPY that an error names, from 1; else 0. */
size_t postgres_row_in_context(const PGresult *result, const PostgresTable *table);
void postgres_describe_refusal(const PGresult *result, const DbShape *shape, DbRefusal *refusal);

/* Marks in `left_out`, or with `cut` stops at, each row whose key an earlier one has. */
size_t postgres_find_repeats(Postgres *db, const DbShape *shape, DbWrite *write, bool cut);
/* Runs `db->sql`, whose parameters are the `which` columns of the rows, as arrays. */
PGresult *postgres_send_arrays(Postgres *db, const DbShape *shape, const DbWrite *write,
                               DbColumns which, const bool *except);
/* Adds a FROM item for those parameters: s, with a column cN for each, and n, which counts from 1.
 */
void postgres_add_unnest(Buffer *sql, const DbShape *shape, DbColumns which);
