/*
 * One attempt at a load, and all that its streams share. Each attempt starts from what the ledger
 * says, so a first run, a resume and a retry after a lost connection are one path.
 */
#pragma once

#include "job/pacer.h"
#include "job/status_files.h"
#include "job/survey.h"
#include "run/journal.h"

typedef struct Attempt Attempt;

/* A stream's open transaction. See batch.h. */
typedef struct {
    Attempt *attempt;
    size_t stream;
    Db *db;        /* NULL in a dry run */
    Position next; /* its first record that is not counted */
    Counts uncommitted[OPTION_MOST_PARTITIONS];
    Counts unledgered[OPTION_MOST_PARTITIONS]; /* the part of those that is of the present file */
    Buffer unjournaled;
    const char *journaled_source; /* of the last entry in that */
    bool open;
    double opened_at;
    uint64_t records, first_offset; /* of this transaction */

    /* With `Attempt.lock`. */
    Position journaled, committed;
    unsigned obeyed; /* the last command */
    bool has_obeyed, finished;
} Batch;

/* A record whose refusal took the whole transaction with it, as SQLite's RAISE(ROLLBACK) does. */
typedef struct {
    Place place;
    DbRefusal refusal;
} KnownRefusal;

/* What outlasts an attempt. */
typedef struct {
    KnownRefusal *known; /* the next attempt rejects these without asking again */
    size_t known_count, known_capacity;
    bool one_by_one;     /* there has been one, so every refusal must name its record */
    atomic_bool learned; /* the last attempt ended on one, which is no reason to back off */
    bool is_replay;      /* this attempt follows such an end */
    bool progressed;     /* the last attempt committed records */
    bool told;           /* the operator has heard the plan */
    const char *own_id;  /* what a load is called if this run begins it */
} Hindsight;

struct Attempt {
    Task *task;
    Hindsight *hindsight;
    Arena arena;
    Db *db;
    Survey survey;
    const char *load_id;
    bool is_new; /* no commit has been tried, and the load was not there before */
    Journal journal;
    StatusFiles *files; /* NULL in a dry run, and when there is nothing to load */

    bool *was_written; /* for each column of the table; NULL before any is */

    /* The present file. */
    const Source *source;
    const Plan *plan; /* NULL before the first */
    LedgerEntry entry;
    const char *err_file; /* in full; empty in a dry run */
    size_t err_group;
    uint64_t bytes_before; /* of the load's earlier files */
    size_t stream_count;
    Batch
        *batches[OPTION_MOST_STREAMS]; /* the first has `db`, and carries over from file to file */

    /* Of the whole load, with the open transactions. */
    atomic_uint_fast64_t read, loaded, rejected;
    atomic_bool failing; /* one stream has failed, so the others are to stop */

    pthread_mutex_t lock, journal_lock;
    Pacer pacer;
    Progress progress;
};

static inline bool attempt_is_dry(const Attempt *attempt)
{
    return attempt->task->job->options.dry_run;
}

/* The partition after this instance's last, in the present file. */
static inline size_t attempt_end_partition(const Attempt *attempt)
{
    const size_t count = attempt->entry.partition_count;
    return attempt->task->range.end < count ? attempt->task->range.end : count;
}

/* A stream's partitions are every `stream_count`th of the range. */
#define FOR_EACH_PARTITION(partition, batch)                                                       \
    for (size_t partition = (batch)->attempt->task->range.first + (batch)->stream;                 \
         (partition) < attempt_end_partition((batch)->attempt);                                    \
         (partition) += (batch)->attempt->stream_count)
