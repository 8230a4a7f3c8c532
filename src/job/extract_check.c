#include "job/extract.h"

#include "base/path.h"
#include "io/destination.h"
#include "job/status_output.h"
#include "plan/extract_plan.h"

static bool check_stream(const Task *task, const Destination *destination, Error *error)
{
    const Job *job = task->job;
    for (OptionId id = OPTION_STARTSEQ; !destination->is_stream && id <= OPTION_ENDSEQ; id++)
        if (task_option(task, id)->text)
            return error_refuse(error, "%s is for pipes, and %s is not one", option_get(id)->name,
                                destination->name);
    if (!destination->is_output || !job->options.output_is_taken || job->options.dry_run ||
        job->options.check_only)
        return true;
    return error_refuse(
        error, "with %s, standard output cannot take the extract; give a file or a named pipe",
        job->options.output_is_taken);
}

static bool check_neighbours(const Task *task, const Destination *destination, Arena *arena,
                             Error *error)
{
    const Job *job = task->job;
    const char *path = task_option(task, OPTION_DESTINATION)->text;
    const bool parallel = job->settings->values[OPTION_PARALLEL].number;
    if (!destination->is_stream && status_output_is_input(job, path))
        return error_refuse(
            error, "%s is read by this job, or is its target, and would be overwritten", path);
    for (const Task *other = job->tasks; other < job->tasks + job->status.task_count; other++) {
        const char *its = task_option(other, OPTION_DESTINATION)->text;
        bool clashes = other < task && its && (parallel || !destination->is_stream) &&
                       path_same_file(its, path);
        for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
            clashes |= path_same_file(status_output_path(other, file, 0, arena), path);
        if (clashes)
            return error_refuse(error, "the task %s writes %s too", other->settings->name,
                                destination->name);
    }
    return true;
}

static bool follows_a_load(const Task *task)
{
    for (const Task *other = task->job->tasks; other < task; other++)
        if (other->settings->kind == TASK_LOAD &&
            strcmp(other->status->target, task->status->target) == 0)
            return !task->job->settings->values[OPTION_PARALLEL].number;
    return false;
}

static bool check_plan(Task *task, Arena *arena, Error *error)
{
    const bool tell = task->job->options.check_only;
    ExtractPlan plan = {0};
    Db *db = task_connect(task, DB_READ, error);
    bool ok = db && extract_plan_make(task->settings, db, arena, &plan, error);
    if (ok && tell)
        task_log(task, true, "%s", extract_plan_describe(&plan, arena));
    if (ok && plan.query.table)
        task->status->table = task_status_text(task, plan.name);
    if (!ok && !plan.is_described && error->code == EXIT_REFUSED && follows_a_load(task)) {
        task_log(task, tell, "unless an earlier task changes the database: %s", error->message);
        task->awaits_a_load = ok = true;
    }
    extract_plan_free(&plan);
    db_close(db);
    return ok;
}

bool extract_check(Task *task, Error *error)
{
    Arena arena = {0};
    Destination destination;
    bool ok = destination_find(&destination, task_option(task, OPTION_DESTINATION)->text, error) &&
              check_stream(task, &destination, error) &&
              check_neighbours(task, &destination, &arena, error) &&
              check_plan(task, &arena, error);
    for (StatusFile file = 0; ok && file < STATUS_FILE_COUNT && !task->job->options.dry_run; file++)
        if (task_option(task, task_file_option(file))->given &&
            task_option(task, task_file_option(file))->number)
            ok = status_output_check(task, file, error);
    task->status->err_file =
        task_status_text(task, status_output_path(task, STATUS_ERR, 0, &arena));
    task->writes_stream = destination.is_stream;
    destination_close(&destination);
    arena_free(&arena);
    return ok;
}
