#include "job/array.h"

#include "base/clock.h"
#include "io/reader.h"
#include "job/follower.h"
#include "job/retry.h"
#include "job/slurm.h"
#include "job/target.h"

#include <stdlib.h>
#include <sys/param.h>

static const double look_seconds = 0.2;
/* Slurm's controller serves a whole site, so it is asked often only once no instance runs. */
static const double queue_seconds = 5, last_queue_seconds = 0.5;
/* An instance that was killed never answers. */
static const double answer_seconds = 2.5;

typedef struct {
    Task *task;
    size_t instance_count;
    bool is_open;      /* this run has opened the array, or taken it up */
    bool is_submitted; /* or was found in Slurm's queue */
    bool progressed;

    /* Of the present attempt. */
    Arena arena, scratch;
    Survey survey;
    Board board;
    BoardRow *rows; /* in `scratch`, with the head first */
    size_t row_count;
    Progress progress;
} Array;

static bool read_board(Array *array, Error *error)
{
    arena_reset(&array->scratch);
    return board_read(&array->board, &array->scratch, &array->rows, &array->row_count, error);
}

static bool is_done(const BoardRow *row)
{
    return row->state == BOARD_ENDED && row->exit <= EXIT_REJECTS;
}

static bool show_ledger(Array *array, const char *files, Error *error)
{
    const SourceList *sources = &array->task->sources;
    Progress *progress = &array->progress;
    LedgerEntry *entries;
    size_t count;
    if (!ledger_find(&array->survey.ledger, sources->is_glob ? NULL : sources->files[0].hash.hex,
                     sources->is_glob ? NULL : "", &array->scratch, &entries, &count, error))
        return false;
    *progress =
        (Progress){.partitioning = {(size_t)task_option(array->task, OPTION_PARTITIONS)->number,
                                    .key_count = 1}};
    for (size_t i = 0; i < sources->count; i++)
        progress->bytes_total +=
            strstr(files, sources->files[i].hash.hex) ? sources->files[i].source.size : 0;
    for (const LedgerEntry *entry = entries; entry < entries + count; entry++) {
        for (size_t i = 0; strstr(files, entry->source_hash) &&
                           i < MIN(entry->partition_count, OPTION_MOST_PARTITIONS);
             i++) {
            progress->committed[i] =
                counts_sum(progress->committed[i], entry->partitions[i].counts);
            progress->reached[i] += entry->partitions[i].next.offset;
        }
    }
    for (size_t i = 1; i < array->row_count; i++)
        progress->streams += array->rows[i].state == BOARD_RUNNING;
    task_show_progress(array->task, progress);
    return true;
}

static const char *list_files(const Selection *selection, Arena *arena)
{
    Buffer hashes = {0};
    for (size_t i = 0; i < selection->step_count; i++)
        buffer_printf(&hashes, "%s ", selection->steps[i].file->hash.hex);
    return arena_adopt(arena, buffer_text(&hashes));
}

static bool find_sound_record(const Plan *plan, const Source *source, bool *found, Error *error)
{
    const RowFormat *format = &plan->format;
    Reader reader = reader_start(source, &format->dialect, plan->layout.data, format->max_record,
                                 format->column_count);
    Value *row = memory_zeroed(format->column_count + 1, sizeof *row);
    Block block = {0};
    bool ok = true;
    while (!*found && (ok = reader_next(&reader, &block, error)) && block.record_count > 0) {
        arena_reset(&block.scratch);
        for (size_t i = 0; i < block.record_count && !*found; i++) {
            convert_records(format, &block, i, i + 1, row);
            *found = !block.records[i].fault;
        }
    }
    block_free(&block);
    free(row);
    reader_free(&reader);
    return ok;
}

/* The instances all resume, so the ledger must keep nothing that would stop them. */
static bool prepare_target(Array *array, Error *error)
{
    Survey *survey = &array->survey;
    const Selection *selection = &survey->selection;
    bool ok = target_prepare(survey, error);
    for (size_t i = 0; ok && i < selection->step_count && survey->history.mode == RUN_AGAIN; i++)
        ok = ledger_drop_path(&survey->ledger, selection->steps[i].file->ledger_path, error);
    bool is_worth_it = false;
    for (const Step *step = selection->steps;
         ok && !is_worth_it && step < selection->steps + selection->step_count; step++) {
        Source source = {0};
        Plan plan;
        is_worth_it = !survey->history.truncate;
        ok = source_reopen(&step->file->source, &source, error) &&
             survey_plan(survey, step, &source, &array->arena, &plan, error) &&
             (is_worth_it || find_sound_record(&plan, &source, &is_worth_it, error)) &&
             target_create_table(survey, &plan, error);
        if (ok && step == selection->steps)
            survey_tell_plan(survey, step, &plan);
        source_shelve(&source);
    }
    return ok &&
           (is_worth_it ||
            error_fail(error,
                       "no row would load, so the truncate was rolled back and %s keeps its rows",
                       survey->table->name));
}

static bool find_board(Array *array, Db *db, Error *error)
{
    return survey_look(&array->survey, array->task, db, &array->arena, error) &&
           survey_find_board(&array->survey, &array->board, error) &&
           (array->board.store.exists || board_create(&array->board, error));
}

/* Sets `is_open`, unless all is loaded already. */
static bool open_array(Array *array, Db *db, Error *error)
{
    Task *task = array->task;
    Survey *survey = &array->survey;
    bool is_queued;
    if (!find_board(array, db, error) || !slurm_has_array(&array->board, &is_queued, error) ||
        !target_look(survey, task, db, &array->arena, error) || !read_board(array, error) ||
        !survey_select(survey, NULL, &array->arena, error))
        return false;
    const RunMode mode = survey->history.mode;
    const bool may_resume = mode == RUN_RESUME || (mode == RUN_PLAIN && task->sources.is_glob &&
                                                   !survey->history.truncate);
    const bool resumes = array->row_count > 0 && array->rows[0].state != BOARD_ENDED &&
                         (array->is_open || (may_resume && survey->table->exists));
    if (is_queued && !resumes)
        return error_refuse(
            error,
            "this load's instances are still in Slurm's queue; to watch them again, add --resume");
    if (resumes && array->row_count != array->instance_count + 1)
        return error_refuse(error, "this load began with slurm=%zu, and must go on so",
                            array->row_count - 1);
    if (resumes && !follower_has_files(task, array->rows[0].files, error))
        return false;
    const LedgerEntry *begun = survey->selection.resumed;
    const char *files = list_files(&survey->selection, &array->arena);
    if (!resumes)
        survey_tell(survey);
    if (!resumes && begun && begun->done)
        return show_ledger(array, files, error);
    if (!resumes && !((begun || prepare_target(array, error)) &&
                      board_open_array(&array->board, array->instance_count, files, error)))
        return false;
    if (is_queued && !array->is_submitted)
        task_log(task, true, "its instances are in Slurm's queue; watching them again");
    array->is_submitted |= is_queued;
    array->is_open = true;
    return db->driver->commit(db, error) && read_board(array, error);
}

static bool submit(Array *array, Error *error)
{
    Buffer instances = {0};
    bool ok = true;
    for (size_t i = 1; ok && i < array->row_count; i++) {
        if (is_done(&array->rows[i]))
            continue;
        buffer_printf(&instances, "%s%zu", instances.length ? "," : "", i);
        ok = board_write(&array->board, i, &(BoardRow){.text = ""}, error);
    }
    ok = ok && (instances.length == 0 ||
                slurm_submit(array->task, &array->board, buffer_text(&instances), error));
    array->is_submitted = ok;
    buffer_free(&instances);
    return ok;
}

static bool post_orders(Array *array, const Orders *orders, Error *error)
{
    BoardRow head = {.serial = array->rows[0].serial + 1,
                     .text = follower_spell_orders(array->task, orders->paused, &array->scratch)};
    return board_write(&array->board, 0, &head, error) &&
           (orders->stopping ? slurm_cancel(&array->board, error)
                             : array->is_submitted || submit(array, error));
}

static bool all_have_obeyed(const Array *array)
{
    for (size_t i = 1; i < array->row_count; i++)
        if (array->rows[i].state == BOARD_RUNNING && array->rows[i].serial != array->rows[0].serial)
            return false;
    return true;
}

static size_t first_unfinished(const Array *array)
{
    size_t i = 1;
    while (i < array->row_count && is_done(&array->rows[i]))
        i++;
    return i;
}

/* Until every instance is done, or Slurm has none left. */
static bool watch(Array *array, Orders *orders, Error *error)
{
    Task *task = array->task;
    unsigned number = task_read_orders(task, orders) - 1;
    double posted_at = 0;
    double asked_at = 0;
    for (bool is_queued = true; is_queued && first_unfinished(array) < array->row_count;) {
        if (task->orders_given != number) {
            number = task_read_orders(task, orders);
            posted_at = clock_now();
            if (!post_orders(array, orders, error))
                return false;
        }
        const bool is_answered = task->orders_obeyed == number;
        task_await_orders(task, number,
                          clock_now() + (is_answered ? look_seconds : look_seconds / 8));
        if (clock_now() >
            asked_at + (array->progress.streams > 0 ? queue_seconds : last_queue_seconds)) {
            /* A controller that does not answer has not lost its jobs. */
            is_queued = !slurm_has_array(&array->board, &is_queued, error) || is_queued;
            asked_at = clock_now();
        }
        if (!read_board(array, error) ||
            (array->row_count == 0 &&
             !error_fail(error, "the array is gone from %s", array->board.store.name)) ||
            !show_ledger(array, array->rows[0].files, error))
            return false;
        array->progressed = true;
        task_turn_to(task, array->progress.streams > 0 ? ACTIVITY_INSTANCES : ACTIVITY_QUEUE);
        if (!is_answered && (all_have_obeyed(array) || clock_now() > posted_at + answer_seconds))
            task_confirm_orders(task, number, orders->paused ? STATE_PAUSED : STATE_RUNNING);
    }
    return show_ledger(array, array->rows[0].files, error);
}

static bool conclude(Array *array, const Orders *orders, Error *error)
{
    Db *db = array->board.db;
    size_t worst = first_unfinished(array);
    if (worst == array->row_count)
        return db->driver->begin(db, error) &&
               target_run_hook(&array->survey, OPTION_AFTER_SQL, error) &&
               board_end_array(&array->board, error) && db->driver->commit(db, error);
    if (orders->stopping)
        return error_set(error, EXIT_STOPPED, "stopped by the operator");
    const BoardRow *row = &array->rows[worst];
    if (row->state == BOARD_ENDED)
        return error_set(error, row->exit == EXIT_REFUSED ? EXIT_FAILED : row->exit,
                         "instance %zu: %s", worst, row->text);
    return error_fail(
        error, "instance %zu ended without a word; Slurm's output file for it may tell why", worst);
}

static bool try_array(Array *array, Error *error)
{
    Orders orders;
    array->survey = (Survey){.runs_plugin = true};
    Db *db = task_connect(array->task, DB_WRITE, error);
    const bool ok =
        db && open_array(array, db, error) &&
        (!array->is_open || (watch(array, &orders, error) && conclude(array, &orders, error)));
    db_close(db);
    arena_free(&array->scratch);
    arena_free(&array->arena);
    return ok;
}

bool array_run(Task *task, Error *error)
{
    Array *array = memory_zeroed(1, sizeof *array);
    array->task = task;
    array->instance_count = (size_t)task_option(task, OPTION_SLURM)->number;
    Retry retry = {0};
    bool ok = task_await_turn(task, 0, error);
    while (ok && !(ok = try_array(array, error)) && error->transient) {
        retry.failures = array->progressed ? 0 : retry.failures;
        array->progressed = false;
        ok = retry_plan(&retry, task, error);
        task_await_orders(task, task->orders_given, ok ? retry.at : 0);
    }
    if (!ok && array->is_open && error->code == EXIT_REFUSED)
        error->code = EXIT_FAILED;
    free(array);
    return ok;
}
