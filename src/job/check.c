#include "job/check.h"

#include "job/feed.h"
#include "job/follower.h"
#include "job/identity.h"
#include "job/reload.h"
#include "job/status_output.h"
#include "job/survey.h"
#include "job/transform.h"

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

bool check_open_sources(Task *task, Error *error)
{
    const OptionValue *source = task_option(task, OPTION_SOURCE);
    const char *target = task_option(task, OPTION_TARGET)->text;
    if (!source_list_open(&task->sources, source->text, source->folder_length, &task->job->arena,
                          error))
        return false;
    if (source_list_holds(&task->sources, target))
        return error_refuse(error, "%s is both the source and the target", target);
    for (SourceFile *file = task->sources.files; file < task->sources.files + task->sources.count;
         file++)
        file->ledger_path = survey_ledger_path(&file->source, &task->findings);
    task->status->pipe = task_pipe(task);
    return feed_check(task, error);
}

static bool is_truncated_earlier(const Task *task, const Survey *survey)
{
    const Job *job = task->job;
    for (const Task *other = job->tasks;
         other < task && !job->settings->values[OPTION_PARALLEL].number; other++)
        if (task_option(other, OPTION_TRUNCATE)->number &&
            strcmp(other->status->target, task->status->target) == 0 &&
            strcmp(other->status->table, survey->table->name) == 0)
            return true;
    return false;
}

/* On this host, by the load's state; on any host, by the server's locks. */
static bool claim_load(Task *task, const Survey *survey, Arena *arena, Error *error)
{
    const JobOptions *options = &task->job->options;
    Db *db = survey->ledger.db;
    if (options->dry_run || options->check_only || task_pipe(task) == PIPE_ANONYMOUS)
        return true;
    const char *name = arena_printf(arena, "%s\n%s", db->identity, survey_load_name(survey, arena));
    const bool ok = load_state_acquire(&task->state, name, task->range, &task->job->arena, error) &&
                    (!db->driver->claim || (db->driver->begin(db, error) &&
                                            survey_claim(survey, db, true, arena, error)));
    db->driver->roll_back(db);
    return ok;
}

static bool check_status_files(Task *task, Error *error)
{
    for (StatusFile file = 0; file < STATUS_FILE_COUNT && !task->job->options.dry_run; file++)
        if (task_option(task, task_file_option(file))->number &&
            !status_output_check(task, file, error))
            return false;
    return true;
}

static bool check_plans(Task *task, Survey *survey, Error *error)
{
    const bool tell = task->job->options.check_only;
    const Selection *selection = &survey->selection;
    /* before_sql may be about to make the table fit, and the load looks again after it. */
    const char *hook = selection->resumed ? NULL : task_option(task, OPTION_BEFORE_SQL)->text;
    const bool may_change =
        hook && (strcasestr(hook, "alter table") || strcasestr(hook, "create table"));
    if (tell)
        survey_tell(survey);
    if (tell && task_pipe(task))
        task_log(task, true, "a check does not read a pipe, so its layout is not known yet");
    bool ok = true;
    for (size_t i = 0; ok && i < selection->step_count && !task_pipe(task); i++) {
        const Step *step = &selection->steps[i];
        Arena arena = {0};
        Source source = {0};
        Plan plan = {0};
        ok = source_reopen(&step->file->source, &source, error) &&
             survey_plan(survey, step, &source, &arena, &plan, error);
        if (ok && tell)
            survey_tell_plan(survey, step, &plan);
        if (!ok && may_change && plan.table) {
            task_log(task, tell, "unless before_sql changes the table: %s", error->message);
            ok = true;
        }
        source_shelve(&source);
        arena_free(&arena);
    }
    return ok;
}

static void show_survey(Task *task, const Survey *survey, Arena *arena)
{
    Progress *progress = ARENA_NEW(arena, Progress, 1);
    survey_progress(survey, progress);
    task->status->table = task_status_text(task, survey->table->name);
    task->status->err_file = task_status_text(task, status_output_path(task, STATUS_ERR, 0, arena));
    task_show_progress(task, progress);
}

static bool check_array(const Task *task, const Survey *survey, Error *error)
{
    if (!task_leads_array(task))
        return true;
    if (!survey->ledger.db->driver->is_server || task_pipe(task))
        return error_refuse(error, "slurm needs a server as the target, and files as the source");
    const bool has_key = survey->table->key_count > 0 || task_option(task, OPTION_KEY)->text;
    if (has_key && task_option(task, OPTION_TRANSFORM)->text)
        return error_refuse(error,
                            "with a plug-in, a table with a key cannot be loaded by instances");
    return !survey_lacks_ledger(survey) ||
           error_refuse(error,
                        "slurm needs the ledger, which this role can neither create nor read");
}

/* Now, since zone_load may not be called once the job has threads. */
static void load_target_zone(Task *task, const Survey *survey)
{
    const char *zone = survey->ledger.db->zone;
    bool is_needed = false;
    for (size_t i = 0; i < survey->table->column_count; i++)
        is_needed |= survey->table->columns[i].type.kind == TYPE_TIMESTAMPTZ;
    for (size_t i = 0; i < task->settings->column_count; i++)
        is_needed |= plan_declared_type(task->settings->columns[i]).kind == TYPE_TIMESTAMPTZ;
    if (is_needed && zone && strcmp(zone, "localtime") != 0 && zone_exists(zone))
        task->settings->target_zone = zone_load(zone, &task->job->settings->arena);
}

/* A new connection, with its cold caches, would be a third of a small load's time on a server. */
static bool loads_at_once(const Task *task)
{
    const Job *job = task->job;
    return job->status.task_count == 1 && !job->options.dry_run && !job->options.check_only &&
           !task_pipe(task) && !task_leads_array(task) &&
           db_names_server(task_option(task, OPTION_TARGET)->text);
}

bool check_task(Task *task, Error *error)
{
    const bool keeps_connection = loads_at_once(task);
    Db *db = task_connect(task, keeps_connection ? DB_WRITE : DB_INSPECT, error);
    if (!db)
        return false;
    Arena arena = {0};
    Survey survey = {0};
    const bool found = survey_look(&survey, task, db, &arena, error);
    survey.will_be_truncated = found && is_truncated_earlier(task, &survey);
    if (found)
        load_target_zone(task, &survey);
    const bool ok =
        found && check_array(task, &survey, error) && identity_hash_sources(task, error) &&
        follower_check(task, &survey, error) && (!task->reload || reload_check(task, error)) &&
        claim_load(task, &survey, &arena, error) && survey_select(&survey, NULL, &arena, error) &&
        check_plans(task, &survey, error) && check_hooks(task, db, error) &&
        check_status_files(task, error) && transform_open(task, error);
    if (ok)
        show_survey(task, &survey, &arena);
    task->will_truncate = ok && task_option(task, OPTION_TRUNCATE)->number &&
                          !survey.selection.resumed && !task->job->options.dry_run;
    arena_free(&arena);
    if (ok && keeps_connection)
        task->checked_on = db;
    else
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
            task->job->options.mode == RUN_RESUME && !task->reload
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
