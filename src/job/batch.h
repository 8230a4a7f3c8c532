/*
 * A stream's transaction. A commit syncs the journal, then advances the ledger beside the rows, and
 * only then lets the counts and the status files follow. A crash between any two is safe.
 */
#pragma once

#include "job/attempt.h"

/* `begun`: the caller has begun its transaction. */
Batch *batch_new(Attempt *attempt, size_t stream, Db *db, bool begun);
/* Turns to the attempt's present file, at `start`. */
void batch_turn_to_file(Batch *batch, Position start);
bool batch_open(Batch *batch, Error *error);
void batch_add_counts(Batch *batch, size_t partition, Counts counts);
/* Counts a record as rejected or skipped. */
bool batch_add_unloaded(Batch *batch, const Reject *reject, const Orders *orders, Error *error);
/* Shows the console the record that the load stops before. A resume drops the entry. */
bool batch_note_obstacle(Batch *batch, const Reject *reject, const Orders *orders, Error *error);
/* Whether a commit now would break all-or-nothing. */
bool batch_must_stay_open(const Batch *batch);
/* When the transaction is due to commit by its age. */
double batch_deadline(const Batch *batch);
bool batch_is_full(const Batch *batch, const Orders *orders);
/* Brings the journal and the ledger up to date, inside the transaction. */
bool batch_record(Batch *batch, Error *error);
/* Commits, unless nothing is open. A transaction that must stay so only journals its rejects. */
bool batch_commit(Batch *batch, Error *error);
/* Commits whatever is open. */
bool batch_commit_last(Batch *batch, Error *error);
/* With `show_rejects`, a load that has committed nothing still tells which records it refused. */
void batch_roll_back(Batch *batch, bool show_rejects);
void batch_show(const Batch *batch);
void batch_free(Batch *batch);

static inline void batch_add_loaded(Batch *batch, size_t partition)
{
    batch->uncommitted[partition].loaded++;
    batch->unledgered[partition].loaded++;
    batch->records++;
}
