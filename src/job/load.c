/*
 * Each attempt starts from what the ledger says, so a first run, a resume and a retry after a lost
 * transaction are one path.
 */
#include "job/load.h"

#include "base/clock.h"
#include "base/path.h"
#include "job/limit.h"
#include "job/recovery.h"
#include "job/stream.h"

#include <stdlib.h>

typedef struct {
    Task *task;
    Db *db;
    RunMode mode;
    unsigned attempts;
    Hindsight hindsight;
} Load;

typedef struct {
    Load *load;
    Task *task;
    Arena arena;
    Survey survey;
    Journal journal;
    Batch batch;
} Attempt;

static bool run_hook(const Attempt *attempt, OptionId hook, Error *error)
{
    Db *db = attempt->load->db;
    const char *sql = task_option(attempt->task, hook)->text;
    if (!sql)
        return true;
    task_log(attempt->task, false, "running %s", option_get(hook)->name);
    return db->driver->run_script(db, sql, error) ||
           error_context(error, "%s", option_get(hook)->name);
}

static LedgerEntry new_entry(Attempt *attempt)
{
    const Task *task = attempt->task;
    const Layout *layout = &attempt->survey.plan.layout;
    Arena *arena = &attempt->arena;
    const LedgerEntry entry = {
        .load_id = arena_printf(arena, "%s.%td", task->job->folder.id, task - task->job->tasks + 1),
        .source_path = text_escaped(arena, path_canonical(arena, task->source.path)),
        .source_hash = task->source_hash.hex,
        .first_record = layout->first_record.hex,
        .layout = layout_store(&layout->choice, arena),
        .partition_count = layout->choice.partitions,
        .partitions = ARENA_NEW(arena, Checkpoint, layout->choice.partitions),
    };
    for (size_t i = 0; i < entry.partition_count; i++)
        entry.partitions[i].next = layout->data;
    return entry;
}

/* All of this commits with the first batch, or not at all. */
static bool prepare_target(Attempt *attempt, Error *error)
{
    Task *task = attempt->task;
    Db *db = attempt->load->db;
    Survey *survey = &attempt->survey;
    /* before_sql may make or change the table. */
    if (task_option(task, OPTION_BEFORE_SQL)->text &&
        !(run_hook(attempt, OPTION_BEFORE_SQL, error) &&
          survey_take(task, db, RUN_AGAIN, &attempt->arena, survey, error)))
        return false;
    const DbTable *table = survey->plan.table;
    if (!table->exists && !db_create_table(db, table, error))
        return false;
    if (!task_option(task, OPTION_TRUNCATE)->number)
        return !survey->table_empty || ledger_mark_emptied(&survey->ledger, error);
    return (db->driver->truncate(db, table, error) ||
            error_context(error, "cannot truncate %s", table->name)) &&
           ledger_forget(&survey->ledger, error);
}

static bool begin_load(Attempt *attempt, Error *error)
{
    Task *task = attempt->task;
    Batch *batch = &attempt->batch;
    Survey *survey = &attempt->survey;
    Db *db = task->job->options.dry_run ? NULL : attempt->load->db;
    if ((db && !db->driver->begin(db, error)) ||
        !survey_take(task, attempt->load->db, attempt->load->mode, &attempt->arena, survey,
                     error) ||
        (db && !survey->resumed && !prepare_target(attempt, error)))
        return false;
    if (attempt->load->attempts++ == 0)
        survey_tell(task, survey);
    *batch = (Batch){
        .task = task,
        .plan = &survey->plan,
        .db = db,
        .ledger = &survey->ledger,
        .journal = &attempt->journal,
        .entry = survey->resumed ? *survey->resumed : new_entry(attempt),
        .entry_is_new = !survey->resumed,
    };
    batch->entry.run = task->job->folder.id;
    batch_start(batch, &attempt->arena);
    return !db || survey->resumed || ledger_add(&survey->ledger, &batch->entry, error);
}

static bool check_totals(Attempt *attempt, Error *error)
{
    Task *task = attempt->task;
    Batch *batch = &attempt->batch;
    Orders orders;
    task_read_orders(task, &orders);
    const uint64_t read = counts_read(batch->total);
    const bool over = batch->total.rejected > limit_at_the_end(&orders.max_rejects, read);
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
                   text_count(batch->total.rejected).text, text_count(read).text);
    return !batch->db || !task_option(task, OPTION_TRUNCATE)->number || batch->total.loaded > 0 ||
           error_fail(error, "no row loaded, so the truncate was rolled back and %s keeps its rows",
                      batch->plan->table->name);
}

static bool end_load(Attempt *attempt, Error *error)
{
    Batch *batch = &attempt->batch;
    if (!check_totals(attempt, error))
        return false;
    if (!batch->db)
        return batch_commit_last(batch, error);
    /* If after_sql fails, the rows stay, and a resume has only that to do. */
    return (!task_option(attempt->task, OPTION_AFTER_SQL)->text || batch_commit(batch, error)) &&
           batch_open(batch, error) && run_hook(attempt, OPTION_AFTER_SQL, error) &&
           ledger_mark_done(batch->ledger, &batch->entry, error) && batch_commit_last(batch, error);
}

static bool run_attempt(Attempt *attempt, Error *error)
{
    Batch *batch = &attempt->batch;
    Db *db = attempt->load->db;
    if (!begin_load(attempt, error)) {
        db->driver->roll_back(db);
        return false;
    }
    const bool ok = recovery_open(batch, &attempt->survey, &attempt->arena, error) &&
                    (batch->entry.done || (stream_run(batch, &attempt->load->hindsight, error) &&
                                           end_load(attempt, error)));
    if (batch->open)
        batch_roll_back(batch, !ok && !error->transient);
    if (!batch->entry_is_new)
        attempt->load->mode = RUN_RESUME;
    Error closing;
    if (!batch->files || status_files_close(batch->files, ok, &closing))
        return ok;
    if (ok || error->code != EXIT_FAILED || error->transient)
        *error = closing;
    return false;
}

/* A task may be paused or stopped before its turn comes. */
static bool await_turn(Task *task, Error *error)
{
    for (;;) {
        Orders orders;
        const unsigned number = task_read_orders(task, &orders);
        if (orders.stopping)
            return error_set(error, EXIT_STOPPED, "stopped by the operator");
        task_confirm_orders(task, number, orders.paused ? STATE_PAUSED : STATE_RUNNING);
        if (!orders.paused)
            return true;
        task_await_orders(task, number, clock_now() + 3600);
    }
}

bool load_run(Task *task, Error *error)
{
    const JobOptions *options = &task->job->options;
    Load load = {.task = task, .mode = options->mode};
    if (!await_turn(task, error) || !source_check_unchanged(&task->source, error) ||
        !(load.db = db_connect(task_option(task, OPTION_TARGET)->text,
                               options->dry_run ? DB_INSPECT : DB_WRITE, error)))
        return false;
    task_watch_db(task, load.db);
    bool ok;
    do {
        Attempt attempt = {.load = &load, .task = task};
        ok = run_attempt(&attempt, error);
        batch_free(&attempt.batch);
        journal_close(&attempt.journal);
        arena_free(&attempt.arena);
    } while (!ok && error->transient);
    free(load.hindsight.known);
    db_close(load.db);
    return ok;
}
