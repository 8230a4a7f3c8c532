#include "job/target.h"

bool target_run_hook(const Survey *survey, OptionId hook, Error *error)
{
    Db *db = survey->ledger.db;
    const char *sql = task_option(survey->task, hook)->text;
    if (!sql)
        return true;
    task_log(survey->task, false, "running %s", option_get(hook)->name);
    return db->driver->run_script(db, sql, error) ||
           error_context(error, "%s", option_get(hook)->name);
}

static bool create_missing_ledger(Survey *survey, Error *error)
{
    return survey->ledger.store.exists || survey_lacks_ledger(survey) ||
           ledger_create(&survey->ledger, error);
}

/* A server's ledger is made in a transaction of its own, or a long first one would hold up all
 * others. */
bool target_look(Survey *survey, Task *task, Db *db, Arena *arena, Error *error)
{
    if (task->job->options.dry_run)
        return survey_look(survey, task, db, arena, error);
    if (db->driver->is_server && !(survey_look(survey, task, db, arena, error) &&
                                   /* If another run creates it first, the next look finds it. */
                                   (create_missing_ledger(survey, error) || error->transient)))
        return false;
    return db->driver->begin(db, error) &&
           (!db->driver->is_server || survey_claim(survey, db, true, arena, error)) &&
           survey_look(survey, task, db, arena, error);
}

bool target_prepare(Survey *survey, Error *error)
{
    Task *task = survey->task;
    Db *db = survey->ledger.db;
    /* before_sql may make or change the table. */
    if ((task_option(task, OPTION_BEFORE_SQL)->text &&
         !(target_run_hook(survey, OPTION_BEFORE_SQL, error) &&
           survey_look(survey, task, db, survey->arena, error))) ||
        !create_missing_ledger(survey, error))
        return false;
    /* From here on, a resume knows the load's files as those that no other load has finished. */
    for (const Step *step = survey->selection.steps;
         step < survey->selection.steps + survey->selection.step_count; step++)
        if (step->entry &&
            !ledger_drop(&survey->ledger, step->entry->source_hash, step->is_stale, error))
            return false;
    const DbTable *table = survey->table;
    if (!task_option(task, OPTION_TRUNCATE)->number)
        return !table->exists || table->unreadable || ledger_mark_emptied(&survey->ledger, error);
    return (!table->exists || db->driver->truncate(db, table, error) ||
            error_context(error, "cannot truncate %s", table->name)) &&
           ledger_forget(&survey->ledger, error);
}

bool target_create_table(const Survey *survey, const Plan *plan, Error *error)
{
    return plan->table->exists || (db_create_table(survey->ledger.db, plan->table, error) &&
                                   ledger_mark_emptied(&survey->ledger, error));
}
