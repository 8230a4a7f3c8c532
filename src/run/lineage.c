#include "run/lineage.h"

#include "base/path.h"

typedef struct {
    RunStatus status;
    Launch launch;
} Run;

static bool read_run(const char *id, Arena *arena, Run *run)
{
    return folder_read_status(id, arena, &run->status) &&
           folder_read_launch(id, arena, &run->launch);
}

static bool is_same_job(const Run *a, const Run *b)
{
    return strcasecmp(a->status.job, b->status.job) == 0 &&
           strcmp(a->launch.directory, b->launch.directory) == 0;
}

static const char *err_file(const Run *run, const TaskStatus *task, Arena *arena)
{
    return path_join(arena, run->launch.directory, task->err_file);
}

/* The task of `later` that has written a .ERR file of `run`, or NULL. */
static const TaskStatus *find_overwriter(const Run *run, const Run *later, Arena *arena,
                                         bool *same_table)
{
    for (size_t i = 0; i < later->status.task_count; i++) {
        const TaskStatus *task = &later->status.tasks[i];
        for (size_t j = 0; task->journal[0] && j < run->status.task_count; j++) {
            const TaskStatus *own = &run->status.tasks[j];
            *same_table =
                strcmp(task->target, own->target) == 0 && strcmp(task->table, own->table) == 0;
            if (task->files_on[STATUS_ERR] &&
                path_same_file(err_file(later, task, arena), err_file(run, own, arena)))
                return task;
        }
    }
    return NULL;
}

/* Goes from a reload or a dry run to the load that it came after. */
static bool find_load(const char *const *ids, size_t count, Arena *arena, Run *run, Error *error)
{
    for (size_t i = 0; i < count && run->status.dry_run && !run->status.reload_of[0]; i++) {
        Run earlier;
        if (strcmp(ids[i], run->status.run) < 0 && read_run(ids[i], arena, &earlier) &&
            is_same_job(run, &earlier))
            *run = earlier;
    }
    const char *origin = run->status.reload_of;
    if (origin[0] && !read_run(origin, arena, run))
        return error_refuse(error, "run %s, whose rejects these are, has been cleared", origin);
    return !run->status.dry_run ||
           error_refuse(error, "%s was a dry run, which leaves nothing to reload", run->status.job);
}

static bool follow_later_loads(const char *const *ids, size_t count, Arena *arena, Run *run,
                               Error *error)
{
    for (size_t i = 0; i < count && strcmp(ids[i], run->status.run) > 0; i++) {
        Run later;
        bool same_table;
        if (!read_run(ids[i], arena, &later) || later.status.dry_run || later.status.reload_of[0])
            continue;
        const TaskStatus *task = find_overwriter(run, &later, arena, &same_table);
        if (task && !(same_table && strcasecmp(later.status.job, run->status.job) == 0))
            return error_refuse(error,
                                "%s now holds the rejects of run %s of %s, into %s; gantry log %s "
                                "still shows the earlier ones",
                                task->err_file, later.status.run, later.status.job, task->table,
                                run->status.run);
        if (task)
            *run = later;
    }
    return true;
}

/* A load's journal is named after the run that began the load. */
static const char *first_run(const RunStatus *status)
{
    const char *first = status->run;
    for (size_t i = 0; i < status->task_count; i++)
        if (status->tasks[i].journal[0] && strcmp(status->tasks[i].journal, first) < 0)
            first = status->tasks[i].journal;
    return first;
}

static bool check_ended(const RunStatus *status, Error *error)
{
    return status_has_ended(status->state) ||
           error_refuse(error, "%s is still %s; reload once it has ended, or stop it first",
                        status->job, status_state_name(status->state));
}

bool lineage_find(const char *job, Arena *arena, Lineage *lineage, Error *error)
{
    Run run;
    size_t count;
    const char **ids = folder_list(arena, &count);
    if (!folder_find(job, false, arena, &run.status, error))
        return false;
    if (!folder_read_launch(run.status.run, arena, &run.launch))
        return error_refuse(error, "the command of run %s is not on record", run.status.run);
    if (!find_load(ids, count, arena, &run, error) ||
        !follow_later_loads(ids, count, arena, &run, error) || !check_ended(&run.status, error))
        return false;
    *lineage = (Lineage){run.status, run.launch, ARENA_NEW(arena, RunStatus, count), 0};
    for (size_t i = 0; i < count && strcmp(ids[i], first_run(&run.status)) > 0; i++) {
        Run later;
        if (!read_run(ids[i], arena, &later) || !later.status.reload_of[0] ||
            later.status.dry_run || !is_same_job(&run, &later))
            continue;
        if (!check_ended(&later.status, error))
            return false;
        lineage->reloads[lineage->reload_count++] = later.status;
    }
    return true;
}
