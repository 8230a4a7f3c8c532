#include "job/batch.h"

#include "base/clock.h"

#include <math.h>

enum { BATCH_BYTES = 8 << 20, JOURNAL_BUFFER_BYTES = 256 * 1024 };

static const double batch_seconds = 1;

static void note_opened(Batch *batch)
{
    batch->open = true;
    batch->opened_at = clock_now();
    batch->records = 0;
    batch->first_offset = batch->next.offset;
}

static void return_to_committed(Batch *batch)
{
    memcpy(batch->written, batch->entry.partitions,
           batch->entry.partition_count * sizeof *batch->written);
    batch->total = ledger_total(&batch->entry);
    batch->next = batch->entry.partitions[0].next;
    batch_show(batch);
}

void batch_start(Batch *batch, Arena *arena)
{
    batch->written = ARENA_NEW(arena, Checkpoint, batch->entry.partition_count);
    return_to_committed(batch);
    note_opened(batch);
}

bool batch_open(Batch *batch, Error *error)
{
    if (batch->open)
        return true;
    if (batch->db && !batch->db->driver->begin(batch->db, error))
        return false;
    note_opened(batch);
    return true;
}

static bool write_journal(Batch *batch, Error *error)
{
    const bool ok = journal_append(batch->journal, buffer_span(&batch->unjournaled), error);
    batch->unjournaled.length = 0;
    return ok;
}

bool batch_add_unloaded(Batch *batch, const Reject *reject, Error *error)
{
    Counts *counts = &batch->written[reject->partition].counts;
    const Counts one = {.rejected = fault_rejects(reject->code),
                        .skipped = !fault_rejects(reject->code)};
    *counts = counts_sum(*counts, one);
    batch->total = counts_sum(batch->total, one);
    batch->records++;
    journal_encode(reject, &batch->unjournaled);
    return batch->unjournaled.length < JOURNAL_BUFFER_BYTES || write_journal(batch, error);
}

bool batch_must_stay_open(const Batch *batch)
{
    /* The old rows of a truncated table go only together with a new one. */
    const bool bare_truncate = task_option(batch->task, OPTION_TRUNCATE)->number &&
                               batch->entry_is_new && batch->total.loaded == 0;
    return batch->db &&
           (option_is(task_option(batch->task, OPTION_COMMIT), "task") || bare_truncate);
}

double batch_deadline(const Batch *batch)
{
    return batch->open ? batch->opened_at + batch_seconds : INFINITY;
}

bool batch_is_full(const Batch *batch, const Orders *orders)
{
    return orders->commit_rows ? batch->records >= orders->commit_rows
                               : batch->next.offset - batch->first_offset >= BATCH_BYTES;
}

static bool commit_to_target(Batch *batch, Error *error)
{
    if (!journal_sync(batch->journal, error) ||
        !source_check_unchanged(&batch->task->source, error))
        return false;
    for (size_t i = 0; i < batch->entry.partition_count; i++)
        if (batch->next.offset != batch->entry.partitions[i].next.offset &&
            !ledger_advance(batch->ledger, &batch->entry, i, &batch->entry.partitions[i],
                            &batch->written[i], error))
            return false;
    return batch->db->driver->commit(batch->db, error);
}

bool batch_commit_last(Batch *batch, Error *error)
{
    if (!batch->open)
        return true;
    for (size_t i = 0; i < batch->entry.partition_count; i++)
        batch->written[i].next = batch->next;
    if (!write_journal(batch, error) || (batch->db && !commit_to_target(batch, error)))
        return false;
    batch->open = batch->entry_is_new = false;
    batch->records = 0;
    batch->first_offset = batch->next.offset;
    memcpy(batch->entry.partitions, batch->written,
           batch->entry.partition_count * sizeof *batch->written);
    batch_show(batch);
    return !batch->files || status_files_advance(batch->files, batch->next, error);
}

bool batch_commit(Batch *batch, Error *error)
{
    return batch_must_stay_open(batch) || batch_commit_last(batch, error);
}

void batch_roll_back(Batch *batch, bool show_rejects)
{
    Error already_failing;
    if (batch->db)
        batch->db->driver->roll_back(batch->db);
    if (show_rejects && batch->entry_is_new && batch->files &&
        write_journal(batch, &already_failing))
        status_files_show_rejects(batch->files, batch->next);
    batch->open = false;
    return_to_committed(batch);
}

void batch_show(const Batch *batch)
{
    task_show_progress(batch->task, &batch->plan->layout.choice, batch->entry.partitions,
                       batch->written, batch->next.offset);
}

void batch_free(Batch *batch)
{
    buffer_free(&batch->unjournaled);
}
