/*
 * The driver for MySQL and MariaDB. All but `maria_driver` is for its own files, whose prefix keeps
 * them apart from the client library's.
 */
#pragma once

#include "db/db.h"

#include <mysql.h>

/* Strict, so that a bad value is an error; with standard quotes, and 0 as a value like any other.
 */
#define MARIA_SQL_MODE                                                                             \
    "'STRICT_ALL_TABLES,ANSI_QUOTES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION,"                 \
    "ERROR_FOR_DIVISION_BY_ZERO'"
/* In a MariaColumn's `expression`, the field. */
#define MARIA_FIELD "\1"

extern const DbDriver maria_driver;

/* How a column's values are spelled. */
typedef enum {
    FORM_TEXT,
    FORM_NUMBER,
    FORM_HEX,
    FORM_MOMENT,  /* without an offset; in UTC if it had one */
    FORM_SECONDS, /* the same, but in seconds since 1970 if it had an offset */
} Form;

typedef struct {
    Form form;
    const char *expression; /* that makes the column's value of the field; NULL for itself */
    bool is_counter;        /* AUTO_INCREMENT */
} MariaColumn;

typedef struct Watch Watch;
typedef struct Reading Reading;

typedef struct {
    Db base;
    MYSQL *connection;
    const char *url;
    Arena arena;
    Watch *watch;
    bool is_mariadb, in_utc;
    size_t most_bytes;     /* of a statement */
    const char *turn_lock; /* held until the transaction ends; else NULL */

    bool can_load_data, can_bulk;
    MYSQL_STMT *bulk;
    Buffer bulk_sql; /* that it has been prepared with */
    size_t
        wary; /* for this many more rows, one is expected to be refused, or its key to be taken */
    uint64_t affected; /* by the last write; the library forgets it at the end of the answers */
    Span offered;      /* all that the server gets if it asks for a file */
    Buffer sql;
    Reading *reading;
} Maria;

/* What rows ask of a table's AUTO_INCREMENT. */
typedef enum {
    IDS_GIVEN, /* or it has none */
    IDS_GENERATED,
    IDS_ONE_BY_ONE, /* they are scarce, or some are given and some generated */
} MariaIds;

/* Of rows that were sent together. */
typedef struct {
    bool is_clean; /* all are stored, with no warning */
    unsigned code; /* of an error; else 0 */
    const char *state, *message;
} MariaOutcome;

/* A connection to the same server, or NULL. `offered` may be NULL. */
MYSQL *maria_open(const char *url, Span *offered, unsigned timeout_seconds, Error *error);
Db *maria_connect(const char *url, DbAccess access, Error *error);

/* The library's calls block, so a thread asks the waiters meanwhile, and cancels the statement. */
Watch *maria_watch_start(Maria *db);
void maria_watch_set_busy(Watch *watch, bool busy);
bool maria_watch_has_cancelled(const Watch *watch);
void maria_watch_stop(Watch *watch);

/* Starts statements, and reads the first one's answer. They leave any error in the connection. */
bool maria_send(Maria *db, Span sql);
/* 1 if there was a further answer, 0 if none, and -1 if that is an error. */
int maria_next(Maria *db);
/* Statements whose rows are of no interest. */
bool maria_run(Maria *db, const char *sql, Error *error);
/* Is false. */
bool maria_fail(const Maria *db, unsigned code, const char *message, Error *error);
bool maria_fail_as_told(const Maria *db, Error *error);
/* The server's code for what is wrong with a statement, which is not run; 0 if nothing is. */
unsigned maria_try(Maria *db, const char *sql, Error *error);

bool maria_check_script(Db *db, const char *sql, Error *error);
bool maria_run_script(Db *db, const char *sql, Error *error);
/* Whether the statement's first words are one of `starts`, which bars separate. */
bool maria_starts_with(Span statement, const char *starts);

bool maria_describe(Db *db, const char *name, Arena *arena, DbTable *table, Error *error);
/* From information_schema's COLUMN_TYPE. A datetime column whose comment is UTC holds instants. */
DbColumn maria_column_of(const Maria *db, const char *name, const char *declared,
                         const char *comment, Arena *arena);
DbColumn maria_define_column(const Db *db, const char *name, const Type *type, Arena *arena);
const char *maria_name_encoding(const Encoding *encoding);

void maria_encode(const DbShape *shape, const Value *row, Arena *scratch, Buffer *out);
/* The column's expression around `field`, which is SQL. */
void maria_add_expression(Buffer *sql, const DbShape *shape, size_t column, Span field);
/* The same for a field of an encoded row. */
void maria_add_value(Buffer *sql, const DbShape *shape, size_t column, Span field);
bool maria_has_expression(const DbShape *shape, size_t column);
/* Takes the next field of an encoded row, without its escapes. For NULL, it has no data. */
Span maria_take_field(const char **cursor, Arena *arena);
/* Up to the first value. */
void maria_add_insert(Buffer *sql, const DbShape *shape);
/* How many of the rows one statement can take as arrays. May be 0. */
size_t maria_bulk_room(const Maria *db, const DbShape *shape, const DbWrite *write);
/* Unless the outcome is clean, the caller must undo it. */
MariaOutcome maria_bulk_insert(Maria *db, const DbShape *shape, const DbWrite *write);
void maria_bulk_end(Maria *db);
MariaIds maria_judge_ids(const DbShape *shape, const DbWrite *write);
/* The most rows up to `count` for which a statement of unknown length reserves no spare id. */
size_t maria_count_without_gap(size_t count);
bool maria_write(Db *db, const DbShape *shape, DbWrite *write, Error *error);
/* False if the error is not about a row. Else sets `*row` to the one it names, from 1, or 0. */
bool maria_describe_refusal(unsigned code, const char *state, const char *message,
                            const DbShape *shape, DbRefusal *refusal, size_t *row);
/* Whether a warning says that a value was not stored as it was sent. */
bool maria_warns_of_change(unsigned code);

bool maria_describe_query(Db *db, DbQuery *query, Arena *arena, Error *error);
bool maria_fetch(Db *db, const DbQuery *query, DbRows *rows, bool *ended, Error *error);
void maria_end_reading(Maria *db);
