/*
 * The open transaction. A commit syncs the journal, then advances the ledger beside the rows, and
 * only then lets the counts and the status files follow. A crash between any two is safe.
 */
#pragma once

#include "job/status_files.h"
#include "job/survey.h"
#include "run/journal.h"

typedef struct {
    Task *task;
    const Plan *plan;
    Db *db; /* NULL in a dry run, as are `ledger` and `files` */
    const Ledger *ledger;
    StatusFiles *files;
    Journal *journal;

    LedgerEntry entry;   /* as committed */
    bool entry_is_new;   /* nothing of the load is committed yet */
    Checkpoint *written; /* with the open transaction, for each partition */
    Counts total;        /* likewise */
    Position next;       /* the first record that is not counted */
    Buffer unjournaled;

    bool open;
    double opened_at;
    uint64_t records, first_offset; /* of this transaction */
} Batch;

/* For a transaction that the caller has begun. Takes up the counts of `batch->entry`. */
void batch_start(Batch *batch, Arena *arena);
bool batch_open(Batch *batch, Error *error);
/* Counts a record as rejected or skipped. */
bool batch_add_unloaded(Batch *batch, const Reject *reject, Error *error);
/* Whether a commit now would break all-or-nothing. */
bool batch_must_stay_open(const Batch *batch);
/* When the transaction is due to commit by its age. */
double batch_deadline(const Batch *batch);
bool batch_is_full(const Batch *batch, const Orders *orders);
/* Commits, unless nothing is open or the transaction must stay so. */
bool batch_commit(Batch *batch, Error *error);
/* Commits whatever is open. */
bool batch_commit_last(Batch *batch, Error *error);
/* With `show_rejects`, a load that has committed nothing still tells which records it refused. */
void batch_roll_back(Batch *batch, bool show_rejects);
void batch_show(const Batch *batch);
void batch_free(Batch *batch);

static inline void batch_add_loaded(Batch *batch, size_t partition)
{
    batch->written[partition].counts.loaded++;
    batch->total.loaded++;
    batch->records++;
}
