/*
 * The ledger: a table in the target, with a row for each partition of each file that has been
 * loaded. It changes only in the transaction that holds the rows it counts.
 */
#pragma once

#include "db/db.h"
#include "format/block.h"

enum { LEDGER_VERSION = 1 };

typedef struct {
    uint64_t loaded, rejected, skipped;
} Counts;

typedef struct {
    Position next; /* every record of the partition before this is accounted for */
    Counts counts;
} Checkpoint;

/* One file in one table, as far as the ledger's range of partitions goes. */
typedef struct {
    /* The run that began the load and the task's number; NULL if only other ranges have begun. */
    const char *load_id; /* that there is one is the mark that before_sql has run */
    const char *run;     /* that last advanced it */
    uint32_t file;       /* its place among the load's files */
    const char *source_path;
    const char *source_hash;
    uint64_t source_size;
    const char *first_record; /* a hash */
    const char *layout;       /* all that places record borders and partitions */
    bool done;                /* the whole load is, with after_sql */
    bool emptied;             /* the table has been found empty since */
    bool all_done;            /* so are the loads of all other ranges */
    bool rows_elsewhere; /* other ranges have loaded rows, and the table has not been empty since */
    bool is_deferred;    /* it is claimed, and its rows wait for ledger_settle */
    size_t partition_count;
    Checkpoint *partitions; /* at line 0 where the ledger has no row */
} LedgerEntry;

typedef struct {
    Db *db;
    DbTable store;        /* the ledger's own table; while it is missing, changes do nothing */
    const DbTable *table; /* that is loaded */
    const char *operation;
    size_t first, end; /* this instance's partitions, from 0 */
    DbRows held;       /* new rows that wait for ledger_flush; whoever settles must free them */
} Ledger;

static inline uint64_t counts_read(Counts counts)
{
    return counts.loaded + counts.rejected + counts.skipped;
}

static inline Counts counts_sum(Counts a, Counts b)
{
    return (Counts){a.loaded + b.loaded, a.rejected + b.rejected, a.skipped + b.skipped};
}

Counts ledger_total(const LedgerEntry *entry);
/* The lowest checkpoint in the ledger's range. */
Position ledger_lowest(const Ledger *ledger, const LedgerEntry *entry);
const char *ledger_create_sql(const Ledger *ledger, Arena *arena);

bool ledger_create(Ledger *ledger, Error *error);
/* The entries with this content or this path, compressed or not; with no hash, all of the table's.
 * Newest first. */
bool ledger_find(const Ledger *ledger, const char *source_hash, const char *source_path,
                 Arena *arena, LedgerEntry **entries, size_t *count, Error *error);
/* Removes the range's rows for this content, or those of `every_range`. */
bool ledger_drop(const Ledger *ledger, const char *source_hash, bool every_range, Error *error);
bool ledger_drop_path(const Ledger *ledger, const char *source_path, Error *error);
/*
 * Makes the range's rows the entry's load's, and adds at `start` those that are missing. If all
 * are, that is left to ledger_settle, which spares a small file all its updates.
 */
bool ledger_claim(Ledger *ledger, LedgerEntry *entry, Position start, Error *error);
/* Makes the rows of a deferred entry, as they now stand. Small files' are written together. */
bool ledger_settle(Ledger *ledger, LedgerEntry *entry, Error *error);
/* Writes the rows that are held back, as must be done before a commit. */
bool ledger_flush(Ledger *ledger, Error *error);
/* Fails unless the ledger still stands where `entry` does. Moves `entry` too. `db` is the writer.
 */
bool ledger_advance(const Ledger *ledger, Db *db, LedgerEntry *entry, size_t partition,
                    Checkpoint to, Error *error);
bool ledger_mark_done(Ledger *ledger, const char *load_id, const char *run, Error *error);
/* If the table is empty, notes that none of the rows counted so far is in it any more. */
bool ledger_mark_emptied(const Ledger *ledger, Error *error);
/* Removes all of the table's entries. */
bool ledger_forget(const Ledger *ledger, Error *error);
