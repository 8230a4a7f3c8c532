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

/* One file in one table. That it exists is the mark that before_sql has run. */
typedef struct {
    const char *load_id; /* the run that began the load, and the task's number */
    const char *run;     /* the run that last advanced it */
    const char *source_path;
    const char *source_hash;
    const char *first_record; /* a hash */
    const char *layout;       /* all that places record borders and partitions */
    bool done;                /* with after_sql */
    bool emptied;             /* the table has been found empty since */
    size_t partition_count;
    Checkpoint *partitions;
} LedgerEntry;

typedef struct {
    Db *db;
    DbTable store;        /* the ledger's own table */
    const char *table_id; /* the table that is loaded */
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

bool ledger_open(Ledger *ledger, Db *db, const char *name, const DbTable *table, Arena *arena,
                 Error *error);
/* The entries with this content or this path, newest first. */
bool ledger_find(const Ledger *ledger, const char *source_hash, const char *source_path,
                 Arena *arena, LedgerEntry **entries, size_t *count, Error *error);
/* Replaces an entry for the same content. Creates the ledger if need be. */
bool ledger_add(Ledger *ledger, const LedgerEntry *entry, Error *error);
/* Fails unless the ledger still stands at `from`. */
bool ledger_advance(const Ledger *ledger, const LedgerEntry *entry, size_t partition,
                    const Checkpoint *from, const Checkpoint *to, Error *error);
bool ledger_mark_done(const Ledger *ledger, const LedgerEntry *entry, Error *error);
/* Notes that none of the rows counted so far is in the table any more. */
bool ledger_mark_emptied(const Ledger *ledger, Error *error);
/* Removes the table's entries. */
bool ledger_forget(const Ledger *ledger, Error *error);
