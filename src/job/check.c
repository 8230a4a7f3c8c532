#include "job/check.h"

#include "base/path.h"
#include "job/status_files.h"
#include "job/survey.h"

static bool check_hooks(const Task *task, Db *db, Error *error)
{
    static const OptionId hooks[] = {OPTION_BEFORE_SQL, OPTION_AFTER_SQL};
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        const char *sql = task_option(task, hooks[i])->text;
        if (sql && !db->driver->check_script(db, sql, error))
            return error_context(error, "%s", option_get(hooks[i])->name);
    }
    return true;
}

static bool claim_load(Task *task, Db *db, Arena *arena, Error *error)
{
    const JobOptions *options = &task->job->options;
    DbTable *table;
    if (options->dry_run)
        return true;
    if (!plan_find_table(task->settings, db, arena, &table, error) ||
        !source_hash(&task->source, task_waiter(task), &task->source_hash, error))
        return false;
    const char *key =
        arena_printf(arena, "%s\n%s\n%s", db->identity, table->identity, task->source_hash.hex);
    return options->check_only || load_state_acquire(&task->state, key, &task->job->arena, error);
}

static bool check_status_files(Task *task, Error *error)
{
    for (StatusFile file = 0; file < STATUS_FILE_COUNT && !task->job->options.dry_run; file++)
        if (task_option(task, task_file_option(file))->number &&
            !status_files_check(task, file, error))
            return false;
    return true;
}

static void show_survey(Task *task, const Survey *survey)
{
    const LayoutChoice *layout = &survey->plan.layout.choice;
    Arena arena = {0};
    const Checkpoint *partitions = survey->resumed
                                       ? survey->resumed->partitions
                                       : ARENA_NEW(&arena, Checkpoint, layout->partitions);
    task->status->table = task_status_text(task, survey->plan.table->name);
    task->status->bytes_total = task->source.size;
    task_show_progress(task, layout, partitions, partitions, partitions[0].next.offset);
    arena_free(&arena);
}

bool check_task(Task *task, Error *error)
{
    const char *target = task_option(task, OPTION_TARGET)->text;
    if (!source_open(&task->source, task_option(task, OPTION_SOURCE)->text, error))
        return false;
    if (path_same_file(task->source.path, target))
        return error_refuse(error, "%s is both the source and the target", target);
    Db *db = db_connect(target, DB_INSPECT, error);
    if (!db)
        return false;
    task_watch_db(task, db);
    Arena arena = {0};
    Survey survey;
    const bool ok = claim_load(task, db, &arena, error) &&
                    survey_take(task, db, task->job->options.mode, &arena, &survey, error) &&
                    check_hooks(task, db, error) && check_status_files(task, error);
    if (ok)
        show_survey(task, &survey);
    if (ok && task->job->options.check_only)
        survey_tell(task, &survey);
    arena_free(&arena);
    db_close(db);
    return ok;
}

void check_take_up_live_values(Task *task)
{
    Settings *settings = task->job->settings;
    /* A dry run writes nothing that the rate could protect. */
    if (task->job->options.dry_run && !task_option(task, OPTION_RATE)->typed)
        task->settings->values[OPTION_RATE] = (OptionValue){"unlimited", .unit = UNIT_UNLIMITED};
    for (OptionId id = 0; id < OPTION_COUNT && task->state.path; id++) {
        if (!option_get(id)->live)
            continue;
        const char *live =
            task->job->options.mode == RUN_RESUME
                ? load_state_live(&task->state, id, task_option(task, id), &settings->arena)
                : NULL;
        Change change = {.task = task->settings, .id = id};
        Error unused;
        if (live && option_parse(id, live, "", &settings->arena, &change.value, &unused)) {
            settings_apply(settings, &change);
            task_log(task, true, "%s=%s, as it was steered before", option_get(id)->name, live);
        } else {
            load_state_drop_live(&task->state, id);
        }
    }
}
