#include "job/load.h"

#include "base/clock.h"
#include "job/batch.h"
#include "job/feed.h"
#include "job/pass.h"
#include "job/recovery.h"
#include "job/reload.h"
#include "job/retry.h"
#include "job/target.h"

#include <stdlib.h>

static bool begin_load(Attempt *attempt, Error *error)
{
    Task *task = attempt->task;
    Survey *survey = &attempt->survey;
    Hindsight *hindsight = attempt->hindsight;
    if (!target_look(survey, task, attempt->db, &attempt->arena, error) ||
        !survey_select(survey, hindsight->own_id, &attempt->arena, error))
        return false;
    if (!hindsight->told)
        survey_tell(survey);
    if (!hindsight->told && task->reload &&
        task_option(task, OPTION_OPERATION)->number != DB_INSERT)
        task_log(task, true, "these records take effect now, after any later ones with their keys");
    const LedgerEntry *resumed = survey->selection.resumed;
    attempt->is_new = !resumed;
    attempt->load_id = resumed ? resumed->load_id : hindsight->own_id;
    attempt->batches[0] = batch_new(attempt, 0, attempt_is_dry(attempt) ? NULL : attempt->db, true);
    const Counts counts = survey_progress(survey, &attempt->progress);
    attempt->read = counts_read(counts);
    attempt->loaded = counts.loaded;
    attempt->rejected = counts.rejected;
    task_show_progress(task, &attempt->progress);
    return (resumed || attempt_is_dry(attempt) || target_prepare(survey, error)) &&
           recovery_open(attempt, counts, error);
}

static bool check_totals(Attempt *attempt, Error *error)
{
    Task *task = attempt->task;
    Batch *batch = attempt->batches[0];
    Orders orders;
    task_read_orders(task, &orders);
    const bool over = task_pipe(task) != PIPE_NAMED &&
                      attempt->rejected > limit_at_the_end(&orders.max_rejects, attempt->read);
    if (over && !batch->db)
        task_log(task, true, "a load would stop at the reject limit (max_rejects=%s)",
                 orders.max_rejects.text);
    /* A count has been enforced record by record, and may have been lowered since. */
    else if (over && orders.max_rejects.unit == UNIT_PERCENT)
        return batch_commit(batch, error) &&
               error_set(
                   error, EXIT_REJECT_LIMIT,
                   "stopped at the reject limit (max_rejects=%s)%s: %s of %s records were rejected",
                   orders.max_rejects.text, batch->open ? " and rolled back" : "",
                   text_count(attempt->rejected).text, text_count(attempt->read).text);
    return !batch->db || !task_option(task, OPTION_TRUNCATE)->number || attempt->loaded > 0 ||
           error_fail(error, "no row loaded, so the truncate was rolled back and %s keeps its rows",
                      attempt->survey.table->name);
}

static bool move_sequences(Attempt *attempt, Error *error)
{
    Db *db = attempt->db;
    Buffer notes = {0};
    DbShape shape = attempt->plan->shape;
    /* The files of a glob need not all have the same columns. */
    shape.columns =
        ARENA_NEW(&attempt->arena, const DbColumn *, attempt->survey.table->column_count);
    shape.column_count = 0;
    for (size_t i = 0; attempt->was_written && i < attempt->survey.table->column_count; i++)
        if (attempt->was_written[i])
            shape.columns[shape.column_count++] = &attempt->survey.table->columns[i];
    const bool ok = !db->driver->finish || db->driver->finish(db, &shape, &notes, error);
    if (notes.length > 0)
        task_log(attempt->task, true, "%shave its owner call setval", buffer_text(&notes));
    buffer_free(&notes);
    return ok;
}

/* Or that array's resume would run after_sql again. */
static bool end_any_array(const Attempt *attempt, Error *error)
{
    Board board;
    return !attempt->db->driver->is_server || attempt->task->range.given ||
           (survey_find_board(&attempt->survey, &board, error) && board_end_array(&board, error));
}

static bool end_load(Attempt *attempt, Error *error)
{
    Batch *batch = attempt->batches[0];
    Error cut_short;
    if (attempt->task->feed && !feed_note_end(attempt->task, &cut_short)) {
        if (batch_commit(batch, error))
            *error = cut_short;
        return false;
    }
    if (!check_totals(attempt, error))
        return false;
    if (!batch->db)
        return batch_commit_last(batch, error);
    /* If after_sql fails, the rows stay, and a resume has only that to do. */
    return (!task_option(attempt->task, OPTION_AFTER_SQL)->text || batch_commit(batch, error)) &&
           batch_open(batch, error) && move_sequences(attempt, error) &&
           target_run_hook(&attempt->survey, OPTION_AFTER_SQL, error) &&
           end_any_array(attempt, error) && batch_record(batch, error) &&
           ledger_mark_done(&attempt->survey.ledger, attempt->load_id,
                            attempt->task->job->folder.id, error) &&
           batch_commit_last(batch, error);
}

static bool load_files(Attempt *attempt, Scout *scout, Error *error)
{
    const Selection *selection = &attempt->survey.selection;
    const bool done = selection->resumed && selection->resumed->done;
    Batch *batch = attempt->batches[0];
    for (size_t i = 0;
         i < selection->step_count && (!done || attempt->files || attempt->task->reload); i++) {
        /* Small files share a transaction, or syncing would be all that they cost. */
        if (i > 0 && !(batch_record(batch, error) &&
                       (clock_now() < batch_deadline(batch) || batch_commit(batch, error))))
            return false;
        attempt->bytes_before += i > 0 ? attempt->source->size : 0;
        attempt->entry = (LedgerEntry){0};
        ScoutedFile *file = scout_next(scout, error);
        if (!file || !pass_run(attempt, file, error))
            return false;
    }
    return done || end_load(attempt, error);
}

static bool end_attempt(Attempt *attempt, Scout *scout, bool ok, Error *error)
{
    if (attempt->batches[0])
        batch_roll_back(attempt->batches[0], !ok && !error->transient);
    for (size_t i = 0; i < OPTION_MOST_STREAMS && attempt->batches[i]; i++) {
        if (i > 0)
            db_close(attempt->batches[i]->db);
        batch_free(attempt->batches[i]);
    }
    Error closing;
    if (attempt->files && !status_files_close(attempt->files, ok, &closing) &&
        (ok || error->code != EXIT_FAILED || error->transient)) {
        *error = closing;
        ok = false;
    }
    const bool stopped = !ok && (error->code == EXIT_STOPPED || error->code == EXIT_REJECT_LIMIT);
    if (attempt->task->err_file.path && attempt->plan && (ok || stopped) &&
        !reload_settle(attempt, ok, &closing)) {
        *error = closing;
        ok = false;
    }
    scout_free(scout);
    db_free_rows(&attempt->survey.ledger.held);
    db_close(attempt->db);
    journal_close(&attempt->journal);
    return ok;
}

static bool try_load(Task *task, Hindsight *hindsight, Error *error)
{
    Attempt *attempt = memory_zeroed(1, sizeof *attempt);
    attempt->task = task;
    attempt->hindsight = hindsight;
    attempt->stream_count = 1;
    attempt->err_file = "";
    attempt->survey.runs_plugin = true;
    pthread_mutex_init(&attempt->lock, NULL);
    pthread_mutex_init(&attempt->journal_lock, NULL);
    Scout *scout = scout_new(attempt);
    attempt->db = task_connect(task, attempt_is_dry(attempt) ? DB_INSPECT : DB_WRITE, error);
    const bool loaded =
        attempt->db && begin_load(attempt, error) && load_files(attempt, scout, error);
    hindsight->told |= attempt->batches[0] != NULL;
    const bool ok = end_attempt(attempt, scout, loaded, error);
    pthread_mutex_destroy(&attempt->journal_lock);
    pthread_mutex_destroy(&attempt->lock);
    arena_free(&attempt->arena);
    free(attempt);
    return ok;
}

bool load_run(Task *task, Error *error)
{
    if (task_pipe(task) == PIPE_NAMED && task->job->options.dry_run) {
        task_log(task, true,
                 "a dry run does not read a named pipe, so only the settings and the target were "
                 "checked");
        return true;
    }
    if (!feed_open(task, error))
        return false;
    char *own_id = memory_printf("%s.%td", task->job->folder.id, task - task->job->tasks + 1);
    Hindsight hindsight = {.own_id = own_id};
    Retry retry = {0};
    bool ok;
    while (!(ok = task_await_turn(task, retry.at, error) && feed_begin(task, error) &&
                  try_load(task, &hindsight, error)) &&
           error->transient) {
        retry.failures = hindsight.progressed ? 0 : retry.failures;
        /* Exit 2 would promise that nothing has changed, and a refusal at the start is no passing
         * fault. */
        if (error->code == EXIT_REFUSED && hindsight.told)
            error->code = EXIT_FAILED;
        if (error->code == EXIT_REFUSED || !(hindsight.learned || retry_plan(&retry, task, error)))
            break;
        hindsight.is_replay = hindsight.learned;
        hindsight.learned = hindsight.progressed = false;
    }
    free(hindsight.known);
    free(own_id);
    return ok;
}
