#include "run/lineage.h"

#include "base/path.h"

#include <sys/stat.h>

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

/* A resume that ended before a task's turn has its counts, but an earlier run has its journal. */
static const char *find_journal(const char *const *ids, size_t count, const Run *run, size_t index,
                                Arena *arena)
{
    const TaskStatus *task = &run->status.tasks[index];
    Run holder = *run;
    for (size_t i = 0;
         i < count && task->counts.rejected > 0 && !holder.status.tasks[index].journal[0]; i++) {
        Run earlier;
        if (strcmp(ids[i], run->status.run) < 0 && read_run(ids[i], arena, &earlier) &&
            is_same_job(run, &earlier) && !earlier.status.reload_of[0] && !earlier.status.dry_run &&
            index < earlier.status.task_count &&
            strcmp(earlier.status.tasks[index].err_file, task->err_file) == 0)
            holder = earlier;
    }
    const char *name = path_name(holder.status.tasks[index].journal);
    return name[0] ? folder_file(holder.status.run, name, arena) : "";
}

static bool check_ended(const RunStatus *status, Error *error)
{
    return status_has_ended(status->state) ||
           error_refuse(error, "%s is still %s; reload once it has ended, or stop it first",
                        status->job, status_state_name(status->state));
}

size_t lineage_other_ranges(const Lineage *lineage, Arena *arena, const char ***runs)
{
    const Run own = {lineage->load, lineage->launch};
    size_t count;
    size_t found = 0;
    const char **ids = *runs = folder_list(arena, &count);
    const char *seen = arena_printf(arena, "\n%s\n", own.status.tasks[0].err_file);
    for (size_t i = 0; i < count && status_has_range(&own.status); i++) {
        Run other;
        if (!read_run(ids[i], arena, &other) || !is_same_job(&own, &other) ||
            other.status.dry_run || other.status.reload_of[0] || !status_has_range(&other.status) ||
            strstr(seen, arena_printf(arena, "\n%s\n", other.status.tasks[0].err_file)))
            continue;
        seen = arena_printf(arena, "%s%s\n", seen, other.status.tasks[0].err_file);
        bool has_rejects = false;
        struct stat info;
        for (size_t j = 0; j < other.status.task_count; j++)
            has_rejects |= stat(err_file(&other, &other.status.tasks[j], arena), &info) == 0 &&
                           info.st_size > 0;
        if (has_rejects)
            ids[found++] = ids[i];
    }
    return found;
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
    *lineage =
        (Lineage){run.status, run.launch, ARENA_NEW(arena, const char *, run.status.task_count),
                  ARENA_NEW(arena, RunStatus, count), 0};
    const char *first_run = run.status.run;
    for (size_t i = 0; i < run.status.task_count; i++) {
        /* A load's journal is named after the run that began the load. */
        const char *name =
            path_name(lineage->journals[i] = find_journal(ids, count, &run, i, arena));
        first_run = name[0] && strcmp(name, first_run) < 0 ? name : first_run;
    }
    for (size_t i = 0; i < count && strcmp(ids[i], first_run) > 0; i++) {
        Run later;
        if (!read_run(ids[i], arena, &later) || !later.status.reload_of[0] ||
            later.status.dry_run || !is_same_job(&run, &later))
            continue;
        if (status_has_range(&run.status) &&
            strcmp(later.status.tasks[0].err_file, run.status.tasks[0].err_file) != 0 &&
            strcmp(later.status.reload_of, run.status.run) != 0)
            continue;
        if (!check_ended(&later.status, error))
            return false;
        lineage->reloads[lineage->reload_count++] = later.status;
    }
    return true;
}
