#include "run/status.h"

#include "base/path.h"
#include "control/option.h"
#include "io/destination.h"

const char *status_verb(const TaskStatus *task, bool dry_run)
{
    if (status_is_extract(task))
        return dry_run ? "would be written" : "written";
    return dry_run ? "would load" : "loaded";
}

const char *status_state_name(RunState state)
{
    static const char *const names[STATE_COUNT] = {"waiting", "running", "paused", "done",
                                                   "stopped", "failed",  "dead"};
    return names[state];
}

const char *status_file_name(StatusFile file)
{
    static const char *const names[STATUS_FILE_COUNT] = {"ERR", "SUC", "MES"};
    return names[file];
}

const char *status_file_key(StatusFile file)
{
    return option_get((OptionId)(OPTION_CREATE_ERR + file))->name;
}

const char *status_instance_prefix(const RunStatus *status, const TaskStatus *task, Arena *arena)
{
    return status->task_count > 1 ? arena_printf(arena, "%s.%s.", status->job, task->name)
                                  : arena_printf(arena, "%s.", status->job);
}

bool status_only_extracts(const RunStatus *status)
{
    for (size_t i = 0; i < status->task_count; i++)
        if (!status_is_extract(&status->tasks[i]))
            return false;
    return true;
}

Counts status_counts(const RunStatus *status)
{
    Counts total = {0};
    for (size_t i = 0; i < status->task_count; i++)
        total = counts_sum(total, status->tasks[i].counts);
    return total;
}

bool status_has_range(const RunStatus *status)
{
    const TaskStatus *task = &status->tasks[0];
    const char *name = path_name(task->err_file);
    return span_starts_with(span_of(name), task->name) &&
           span_starts_with(span_of(name + strlen(task->name)), ".p");
}

static double progress(uint64_t done, uint64_t total, RunState state)
{
    return state == STATE_DONE ? 1 : total ? (double)done / (double)total : 0;
}

double status_task_progress(const TaskStatus *task)
{
    const bool has_no_total =
        task->pipe || (status_is_extract(task) && task->bytes_done > 0 && task->bytes_total == 0);
    return has_no_total && task->state != STATE_DONE
               ? -1
               : progress(task->bytes_done, task->bytes_total, task->state);
}

double status_progress(const RunStatus *status)
{
    uint64_t done = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < status->task_count; i++) {
        if (status_task_progress(&status->tasks[i]) < 0)
            return -1;
        done += status->tasks[i].bytes_total ? status->tasks[i].bytes_done : 0;
        total += status->tasks[i].bytes_total;
    }
    return progress(done, total, status->state);
}

bool status_can_resume(const RunStatus *status)
{
    for (size_t i = 0; i < status->task_count; i++)
        if (status->tasks[i].pipe == PIPE_ANONYMOUS ||
            destination_is_output(status->tasks[i].destination))
            return false;
    return true;
}

const TaskStatus *status_current_task(const RunStatus *status)
{
    const TaskStatus *unfinished = NULL;
    for (size_t i = 0; i < status->task_count; i++) {
        const TaskStatus *task = &status->tasks[i];
        if (task->state == status->state && task->state != STATE_DONE)
            return task;
        if (!unfinished && task->state != STATE_DONE)
            unfinished = task;
    }
    return unfinished ? unfinished : &status->tasks[status->task_count - 1];
}

void status_mark_dead(RunStatus *status, const char *last_words)
{
    status->state = last_words ? STATE_FAILED : STATE_DEAD;
    status->exit = EXIT_FAILED;
    for (size_t i = 0; i < status->task_count; i++) {
        TaskStatus *task = &status->tasks[i];
        if (task->state != STATE_RUNNING && task->state != STATE_PAUSED)
            continue;
        task->state = status->state;
        task->message = last_words ? last_words
                        : status_is_extract(task)
                            ? "the process vanished before the extract was complete"
                            : "the process vanished; what it had committed is safe";
        task->held_back = "";
        task->pending = (Counts){0};
        task->rows_per_second = 0;
        task->history_count = 0;
        task->seconds_left = -1;
    }
}
