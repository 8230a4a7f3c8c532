#include "job/batch.h"

#include "base/clock.h"
#include "job/feed.h"
#include "job/follower.h"

#include <math.h>
#include <stdlib.h>

enum { BATCH_BYTES = 8 << 20, JOURNAL_BUFFER_BYTES = 256 * 1024 };

static const double batch_seconds = 1;

static void start_counting(Batch *batch, bool open)
{
    batch->open = open;
    batch->opened_at = clock_now();
    batch->records = 0;
    batch->first_offset = batch->next.offset;
}

Batch *batch_new(Attempt *attempt, size_t stream, Db *db, bool begun)
{
    Batch *batch = memory_zeroed(1, sizeof *batch);
    batch->attempt = attempt;
    batch->stream = stream;
    batch->db = db;
    start_counting(batch, begun);
    return batch;
}

static Position lowest_checkpoint(const Batch *batch)
{
    Position lowest = {UINT64_MAX, 0};
    FOR_EACH_PARTITION(partition, batch)
    if (batch->attempt->entry.partitions[partition].next.offset < lowest.offset)
        lowest = batch->attempt->entry.partitions[partition].next;
    return lowest;
}

void batch_turn_to_file(Batch *batch, Position start)
{
    batch->next = batch->journaled = start;
    batch->committed = lowest_checkpoint(batch);
    batch->first_offset = start.offset;
    batch->finished = batch->has_obeyed = false;
}

bool batch_open(Batch *batch, Error *error)
{
    if (batch->open)
        return true;
    if (batch->db && !batch->db->driver->begin(batch->db, error))
        return false;
    start_counting(batch, true);
    return true;
}

static bool write_journal(Batch *batch, bool sync, Error *error)
{
    Attempt *attempt = batch->attempt;
    pthread_mutex_lock(&attempt->journal_lock);
    batch->journaled = batch->next;
    Reject watermark = {
        .code = (Fault)JOURNAL_WATERMARK, .file = attempt->entry.file, .at = batch->next};
    for (size_t i = 0; i < attempt->stream_count; i++)
        if (attempt->batches[i]->journaled.offset < watermark.at.offset)
            watermark.at = attempt->batches[i]->journaled;
    if (batch->unjournaled.length > 0)
        journal_encode(&watermark, &batch->unjournaled);
    const bool ok = journal_append(&attempt->journal, buffer_span(&batch->unjournaled), error) &&
                    (!sync || journal_sync(&attempt->journal, error));
    pthread_mutex_unlock(&attempt->journal_lock);
    batch->unjournaled.length = 0;
    return ok;
}

/* With each write, so that a file without rejects costs the journal nothing. */
static void describe_source(Batch *batch, const Reject *reject, const Orders *orders)
{
    const Attempt *attempt = batch->attempt;
    const bool in_err_file = orders->files_on[STATUS_ERR] || attempt->task->reload;
    const JournalSource source = {span_of(reject->source),
                                  span_of(in_err_file ? attempt->err_file : ""),
                                  span_of(attempt->entry.layout), attempt->plan->layout.header};
    journal_encode_source(reject->file, &source, &batch->unjournaled);
    batch->journaled_source = reject->source;
}

void batch_add_counts(Batch *batch, size_t partition, Counts counts)
{
    batch->uncommitted[partition] = counts_sum(batch->uncommitted[partition], counts);
    batch->unledgered[partition] = counts_sum(batch->unledgered[partition], counts);
}

bool batch_add_unloaded(Batch *batch, const Reject *reject, const Orders *orders, Error *error)
{
    const bool rejects = fault_rejects(reject->code);
    batch_add_counts(
        batch, reject->partition,
        (Counts){.rejected = rejects, .skipped = !rejects && reject->code != FAULT_FRAME});
    batch->records++;
    const Reject traced = reject_traced(&batch->attempt->plan->format, reject);
    if (batch->unjournaled.length == 0 || batch->journaled_source != traced.source)
        describe_source(batch, &traced, orders);
    journal_encode(&traced, &batch->unjournaled);
    batch->next = reject->at;
    return batch->unjournaled.length < JOURNAL_BUFFER_BYTES || write_journal(batch, false, error);
}

bool batch_note_obstacle(Batch *batch, const Reject *reject, const Orders *orders, Error *error)
{
    Reject obstacle = reject_traced(&batch->attempt->plan->format, reject);
    obstacle.code = (Fault)JOURNAL_OBSTACLE;
    describe_source(batch, &obstacle, orders);
    journal_encode(&obstacle, &batch->unjournaled);
    return write_journal(batch, false, error);
}

bool batch_must_stay_open(const Batch *batch)
{
    const Attempt *attempt = batch->attempt;
    /* The old rows of a truncated table go only together with a new one. */
    const bool bare_truncate = task_option(attempt->task, OPTION_TRUNCATE)->number &&
                               attempt->is_new && attempt->loaded == 0;
    return batch->db && (option_is(task_option(attempt->task, OPTION_COMMIT), "task") ||
                         bare_truncate || survey_lacks_ledger(&attempt->survey));
}

double batch_deadline(const Batch *batch)
{
    return batch->open ? batch->opened_at + batch_seconds : INFINITY;
}

bool batch_is_full(const Batch *batch, const Orders *orders)
{
    const Attempt *attempt = batch->attempt;
    /* A stream's share of the source is that of its partitions. */
    const uint64_t own = (attempt_end_partition(attempt) - attempt->task->range.first);
    const uint64_t bytes = (batch->next.offset - batch->first_offset) * own /
                           (attempt->entry.partition_count * attempt->stream_count);
    return orders->commit_rows ? batch->records >= orders->commit_rows : bytes >= BATCH_BYTES;
}

static bool advance_ledger(Batch *batch, Error *error)
{
    Attempt *attempt = batch->attempt;
    FOR_EACH_PARTITION(partition, batch)
    {
        Checkpoint *checkpoint = &attempt->entry.partitions[partition];
        const Checkpoint to = {batch->next,
                               counts_sum(checkpoint->counts, batch->unledgered[partition])};
        batch->unledgered[partition] = (Counts){0};
        /* After a resume, a partition may be ahead of its stream. */
        if (to.next.offset <= checkpoint->next.offset &&
            counts_read(to.counts) == counts_read(checkpoint->counts))
            continue;
        if (!batch->db || attempt->entry.is_deferred)
            *checkpoint = to;
        else if (!ledger_advance(&attempt->survey.ledger, batch->db, &attempt->entry, partition, to,
                                 error))
            return false;
    }
    return ledger_settle(&attempt->survey.ledger, &attempt->entry, error);
}

bool batch_record(Batch *batch, Error *error)
{
    return write_journal(batch, false, error) &&
           source_check_unchanged(batch->attempt->source, error) && advance_ledger(batch, error);
}

/* Moves the transaction's counts to the committed ones, or drops them. */
static bool conclude(Batch *batch, bool committed, Error *error)
{
    Attempt *attempt = batch->attempt;
    pthread_mutex_lock(&attempt->lock);
    if (committed)
        batch->committed = lowest_checkpoint(batch);
    else
        batch->next = batch->committed;
    FOR_EACH_PARTITION(partition, batch)
    {
        Counts *counts = &batch->uncommitted[partition];
        if (committed)
            attempt->progress.committed[partition] =
                counts_sum(attempt->progress.committed[partition], *counts);
        *counts = (Counts){0};
    }
    Place lowest = {attempt->entry.file, batch->committed};
    for (size_t i = 0; i < attempt->stream_count; i++)
        if (attempt->batches[i]->committed.offset < lowest.at.offset)
            lowest.at = attempt->batches[i]->committed;
    attempt->hindsight->progressed |= committed && batch->records > 0;
    const bool ok =
        !committed ||
        (attempt->files ? status_files_advance(attempt->files, lowest, error)
                        : !attempt->task->feed || feed_drop(attempt->task, lowest.at, error));
    pthread_mutex_unlock(&attempt->lock);
    start_counting(batch, false);
    batch_show(batch);
    return ok;
}

static bool share_rejects(Batch *batch, Error *error)
{
    Attempt *attempt = batch->attempt;
    uint64_t count = 0;
    FOR_EACH_PARTITION(partition, batch)
    count += batch->uncommitted[partition].rejected;
    bool has_passed_limit = false;
    const bool ok =
        count == 0 || !attempt->task->follower ||
        follower_count_rejects(attempt->task, batch->db, count, &has_passed_limit, error);
    if (has_passed_limit)
        attempt->hindsight->learned = true;
    return ok;
}

bool batch_commit_last(Batch *batch, Error *error)
{
    Attempt *attempt = batch->attempt;
    if (!batch->open)
        return true;
    if (!batch_record(batch, error) ||
        (batch->stream == 0 && !ledger_flush(&attempt->survey.ledger, error)) ||
        (batch->db && !(write_journal(batch, true, error) && share_rejects(batch, error))))
        return false;
    if (batch->stream == 0 && attempt->is_new)
        attempt->is_new = false; /* a COMMIT that fails may still have landed */
    if (batch->db && !batch->db->driver->commit(batch->db, error)) {
        if (error->transient && survey_lacks_ledger(&attempt->survey))
            error_fail(
                error,
                "the connection failed during COMMIT, and without a ledger only the table can tell "
                "whether the rows are in it: %s",
                error->message);
        return false;
    }
    return conclude(batch, true, error);
}

bool batch_commit(Batch *batch, Error *error)
{
    if (!batch_must_stay_open(batch))
        return batch_commit_last(batch, error);
    return batch->unjournaled.length == 0 || write_journal(batch, false, error);
}

void batch_roll_back(Batch *batch, bool show_rejects)
{
    Attempt *attempt = batch->attempt;
    Error already_failing;
    if (!batch->open)
        return;
    if (batch->db)
        batch->db->driver->roll_back(batch->db);
    if (show_rejects && attempt->is_new && attempt->files &&
        write_journal(batch, false, &already_failing))
        status_files_show_rejects(attempt->files, (Place){attempt->entry.file, batch->next});
    batch->unjournaled.length = 0;
    conclude(batch, false, &already_failing);
}

void batch_show(const Batch *batch)
{
    Attempt *attempt = batch->attempt;
    Progress *progress = &attempt->progress;
    pthread_mutex_lock(&attempt->lock);
    FOR_EACH_PARTITION(partition, batch)
    {
        const uint64_t checkpoint = batch->open ? attempt->entry.partitions[partition].next.offset
                                                : batch->committed.offset;
        progress->pending[partition] = batch->uncommitted[partition];
        progress->reached[partition] =
            attempt->bytes_before +
            (checkpoint > batch->next.offset ? checkpoint : batch->next.offset);
    }
    task_show_progress(attempt->task, progress);
    pthread_mutex_unlock(&attempt->lock);
}

void batch_free(Batch *batch)
{
    buffer_free(&batch->unjournaled);
    free(batch);
}
