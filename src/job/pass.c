#include "job/pass.h"

#include "base/path.h"
#include "base/thread.h"
#include "io/reader.h"
#include "job/feed.h"
#include "job/status_output.h"
#include "job/stream.h"
#include "job/target.h"

#include <sys/param.h>

enum { MOST_STREAMS_BY_DEFAULT = 8, BYTES_WORTH_A_STREAM = 2 << 20 };

static bool has_short_records(const Attempt *attempt)
{
    enum { SHORT_BYTES = 64 };
    const Plan *plan = attempt->plan;
    if (attempt->source->pipe || attempt->source->size < BYTES_WORTH_A_STREAM)
        return true;
    Reader reader = reader_start(attempt->source, &plan->format.dialect, plan->layout.data,
                                 plan->format.max_record, plan->format.column_count);
    Block block = {0};
    const bool is_short = reader_next(&reader, &block, &(Error){0}) &&
                          block.bytes.length < block.record_count * SHORT_BYTES;
    block_free(&block);
    reader_free(&reader);
    return is_short;
}

/* Why one stream must do, or by default should; else NULL. */
static const char *need_for_one_stream(const Attempt *attempt, bool by_default)
{
    if (!attempt->db->driver->is_server)
        return "the database has one writer";
    if (batch_must_stay_open(attempt->batches[0]))
        return "the load must commit as one";
    if (attempt->plan->needs_one_stream)
        return "the table has a key, and a plug-in could give it any value";
    if (!by_default || attempt->plan->order_matters)
        return by_default ? attempt->plan->order_matters : NULL;
    return attempt->plan->table->is_clustered && attempt->plan->shape.key_count == 0 &&
                   has_short_records(attempt)
               ? "all would write to the table's last page"
               : NULL;
}

static size_t count_streams(const Attempt *attempt, bool tell)
{
    Task *task = attempt->task;
    const size_t asked = (size_t)task_option(task, OPTION_STREAMS)->number;
    const char *reason = need_for_one_stream(attempt, asked == 0);
    if (attempt_is_dry(attempt))
        return 1;
    if (tell && reason && (asked > 1 || reason == attempt->plan->order_matters))
        task_log(task, asked > 1, "one stream, since %s", reason);
    else if (tell && !reason && attempt->plan->order_matters && (asked > 1 || task->range.given))
        task_log(task, true, "rows and rejects may depend on timing, since %s",
                 attempt->plan->order_matters);
    const size_t by_default = (size_t)MIN(MIN(thread_core_count(), MOST_STREAMS_BY_DEFAULT),
                                          attempt->source->size / BYTES_WORTH_A_STREAM + 1);
    return reason ? 1
                  : MIN(asked ? asked : by_default,
                        attempt_end_partition(attempt) - task->range.first);
}

/* Streams that were not asked for are not worth failing over, as at a connection limit. */
static bool connect_streams(Attempt *attempt, size_t *count, Error *error)
{
    for (size_t i = 1; i < *count; i++) {
        if (attempt->batches[i])
            continue;
        Db *db = task_connect(attempt->task, DB_WRITE, error);
        if (!db && !task_option(attempt->task, OPTION_STREAMS)->number) {
            task_log(attempt->task, false, "only %zu stream%s: %s", i, text_plural(i),
                     error->message);
            *count = i;
            break;
        }
        if (db)
            attempt->batches[i] = batch_new(attempt, i, db, false);
        if (!db || !survey_claim(&attempt->survey, db, false, &attempt->arena, error))
            return false;
    }
    return true;
}

static LedgerEntry entry_for(const Attempt *attempt, const Step *step, Arena *arena)
{
    const Layout *layout = &attempt->plan->layout;
    const LedgerEntry entry = {
        .load_id = attempt->load_id,
        .run = attempt->task->job->folder.id,
        .file = step->number,
        .source_path = step->file->ledger_path,
        .source_hash = step->file->hash.hex,
        .source_size = attempt->source->pipe ? 0 : attempt->source->size,
        .first_record = arena_strdup(arena, layout->first_record.hex),
        .layout = layout_store(&layout->choice, arena),
        .partition_count = layout->choice.partitioning.count,
        .partitions = ARENA_NEW(arena, Checkpoint, layout->choice.partitioning.count),
    };
    if (step->resumes)
        memcpy(entry.partitions, step->entry->partitions,
               MIN(entry.partition_count, step->entry->partition_count) * sizeof(Checkpoint));
    return entry;
}

/* These changes commit with the first batch. */
static bool enter_in_ledger(Attempt *attempt, const Step *step, Error *error)
{
    Ledger *ledger = &attempt->survey.ledger;
    const Plan *plan = attempt->plan;
    if (attempt_is_dry(attempt)) {
        for (size_t i = 0; i < attempt->entry.partition_count; i++)
            attempt->entry.partitions[i].next = plan->layout.data;
        return true;
    }
    if (survey_is_finished(&attempt->survey, step))
        return true;
    return batch_open(attempt->batches[0], error) &&
           target_create_table(&attempt->survey, plan, error) &&
           (step->resumes || !step->entry ||
            ledger_drop(ledger, step->entry->source_hash, false, error)) &&
           ledger_claim(ledger, &attempt->entry, plan->layout.data, error);
}

static bool run_streams(Attempt *attempt, ScoutedFile *file, Position from, bool tell, Error *error)
{
    Batch *first = attempt->batches[0];
    size_t count = count_streams(attempt, tell);
    /* Other streams and instances must see the table and the ledger's rows. */
    const bool shared =
        attempt->task->range.given && attempt->is_new && !survey_lacks_ledger(&attempt->survey);
    if (((count > 1 || shared) && !batch_commit_last(first, error)) ||
        !connect_streams(attempt, &count, error))
        return false;
    attempt->progress.streams = attempt->stream_count = count;
    for (size_t i = 0; i < count; i++)
        batch_turn_to_file(attempt->batches[i], from);
    Pipeline *pipeline =
        file->pipeline ? file->pipeline
                       : pipeline_start(attempt, (PipelineWork){&file->source, &file->plan, from,
                                                                attempt->entry.partitions, count});
    file->pipeline = NULL;
    if (!stream_run_all(attempt, pipeline, error))
        return false;
    attempt->stream_count = 1;
    first->committed = count > 1 ? first->next : first->committed;
    return batch_open(first, error);
}

static void begin_pipe(Attempt *attempt, const Step *step, Arena *arena)
{
    const Task *task = attempt->task;
    Feed *feed = task->feed;
    feed->framing = framing_start(task->settings, feed->pipe, &attempt->plan->layout,
                                  feed->head.ends_from, arena);
    /* What came before startseq is in no partition, so the first counts it. */
    if (!step->resumes && !feed->head_is_inherited && task->range.first == 0)
        batch_add_counts(attempt->batches[0], 0, (Counts){.skipped = feed->head.start.passed});
}

static void note_columns(Attempt *attempt)
{
    const DbShape *shape = &attempt->plan->shape;
    if (!attempt->was_written && shape->column_count > 0)
        attempt->was_written = ARENA_NEW(&attempt->arena, bool, shape->table->column_count);
    for (size_t i = 0; i < shape->column_count; i++)
        attempt->was_written[shape->columns[i] - shape->table->columns] = true;
}

bool pass_run(Attempt *attempt, ScoutedFile *file, Error *error)
{
    Survey *survey = &attempt->survey;
    const Step *step = file->step;
    Arena *arena = &file->arena;
    attempt->source = &file->source;
    attempt->plan = &file->plan;
    note_columns(attempt);
    const bool tell = !attempt->hindsight->is_replay;
    if (tell)
        survey_tell_plan(survey, step, attempt->plan);
    attempt->entry = entry_for(attempt, step, arena);
    if (!enter_in_ledger(attempt, step, error))
        return false;

    const Position from = ledger_lowest(&survey->ledger, &attempt->entry);
    attempt->progress.partitioning = attempt->plan->layout.choice.partitioning;
    batch_turn_to_file(attempt->batches[0], from);
    if (attempt->task->feed)
        begin_pipe(attempt, step, arena);
    batch_show(attempt->batches[0]);
    if (attempt->files) {
        const size_t group = status_files_add_source(attempt->files, step->number,
                                                     &step->file->source, attempt->plan);
        if (!attempt->err_file[0] || group != attempt->err_group)
            attempt->err_file = path_canonical(
                &attempt->arena, status_output_path(attempt->task, STATUS_ERR, group, arena));
        attempt->err_group = group;
        /* Unless earlier files are still in the open transaction. */
        if ((step->resumes || step == survey->selection.steps) &&
            !status_files_advance(attempt->files, (Place){step->number, from}, error))
            return false;
    }
    return survey_is_finished(survey, step) ||
           run_streams(attempt, file, from, tell && step == survey->selection.steps, error);
}
