#include "ui/runs.h"

#include "base/clock.h"
#include "run/folder.h"

#include <stdlib.h>
#include <sys/stat.h>

/* The first screen does not wait for a long past. */
static const double reading_seconds = 0.025;

static bool read_run(Run *run, const char *id)
{
    Arena arena = {0};
    RunStatus status;
    const bool ok = folder_read_status(id, &arena, &status) && strcmp(status.run, id) == 0;
    arena_free(ok ? &run->arena : &arena);
    if (ok) {
        run->arena = arena;
        run->status = status;
        run->end_is_news |= !status_has_ended(status.state);
    }
    return ok;
}

static void free_run(Run *run)
{
    hints_free(&run->hints);
    arena_free(&run->arena);
    free(run);
}

static bool passes(Run *run, const char *filter)
{
    const RunStatus *status = &run->status;
    bool found = !filter[0] || strcasestr(status->job, filter) || strstr(status->run, filter) ||
                 strcasestr(status_state_name(status->state), filter) ||
                 strcasestr(runs_state_name(&(RunRow){run, RUNS_WHOLE_JOB}), filter) ||
                 (status->reload_of[0] && strcasestr("reload", filter));
    for (const TaskStatus *task = status->tasks;
         !found && task < status->tasks + status->task_count; task++)
        found = strcasestr(task->name, filter) || strcasestr(task->source, filter) ||
                strcasestr(task->destination, filter) || strcasestr(task->target, filter) ||
                strcasestr(task->table, filter);
    return found;
}

static void add_rows(Runs *runs, bool live, RunRow selection)
{
    for (size_t i = 0; i < runs->count; i++) {
        Run *run = runs->items[i];
        const long tasks = run->status.task_count > 1 ? (long)run->status.task_count : 0;
        if (status_has_ended(run->status.state) == live)
            continue;
        const bool counts = !run->status.is_instance;
        runs->paused_count += counts && run->status.state == STATE_PAUSED;
        runs->running_count += counts && live && run->status.state != STATE_PAUSED;
        if ((!counts && runs->filter.length == 0) || !passes(run, buffer_text(&runs->filter)))
            continue;
        for (long task = RUNS_WHOLE_JOB; task < tasks; task++) {
            if (run == selection.run && task == selection.task)
                runs->selected = runs->row_count;
            RESERVE(runs->rows, runs->row_capacity, runs->row_count + 1);
            runs->rows[runs->row_count++] = (RunRow){run, task};
        }
    }
}

/* If the selected run has gone, the row that takes its place is selected. */
static void make_rows(Runs *runs, RunRow selection)
{
    runs->selected = selection.run ? 0 : runs->selected;
    runs->row_count = runs->running_count = runs->paused_count = 0;
    add_rows(runs, true, selection);
    add_rows(runs, false, selection);
    if (runs->selected >= runs->row_count)
        runs->selected = runs->row_count ? runs->row_count - 1 : 0;
}

static int by_job_then_age(const void *a, const void *b)
{
    const RunStatus *first = &(*(Run *const *)a)->status;
    const RunStatus *second = &(*(Run *const *)b)->status;
    const int order = strcasecmp(first->job, second->job);
    return order ? order : strcmp(second->run, first->run);
}

static void mark_superseded(Runs *runs)
{
    Run **sorted = memory_zeroed(runs->count, sizeof(Run *));
    memcpy(sorted, runs->items, runs->count * sizeof(Run *));
    qsort(sorted, runs->count, sizeof(Run *), by_job_then_age);
    for (size_t i = 0; i < runs->count; i++) {
        const Run *later = i > 0 ? sorted[i - 1] : NULL;
        sorted[i]->is_superseded = later &&
                                   strcasecmp(later->status.job, sorted[i]->status.job) == 0 &&
                                   (later->is_superseded || !later->status.dry_run);
    }
    free(sorted);
}

/* The load that a reload leaves unfinished is still to have them. */
static void inherit_hints(Run *run, const Run *from)
{
    if (strcmp(run->status.job, from->status.job) != 0 ||
        (from->status.state == STATE_DONE && !from->load_is_unfinished))
        return;
    for (size_t i = 0; i < from->hints.count; i++)
        hints_add(&run->hints, from->hints.settings[i]);
}

static Run *meet_run(Runs *runs, const char *id, bool is_newest, RunRow *selection)
{
    Run *run = memory_zeroed(1, sizeof *run);
    if (!read_run(run, id)) {
        free_run(run);
        return NULL;
    }
    if (runs->follow_new && is_newest) {
        if (selection->run && run->status.reload_of[0])
            inherit_hints(run, selection->run);
        *selection = (RunRow){run, RUNS_WHOLE_JOB};
        run->was_launched = run->end_is_news = true;
        runs->follow_new = false;
    }
    return run;
}

/* Both lists are newest first, so one pass pairs them. Returns whether it met every run. */
static bool merge(Runs *runs, const char **ids, size_t id_count, RunRow *selection, bool *in_time)
{
    Run **items = memory_zeroed(id_count, sizeof(Run *));
    const double deadline = clock_now() + reading_seconds;
    size_t count = 0;
    size_t old = 0;
    for (size_t i = 0; i <= id_count; i++) {
        while (old < runs->count &&
               (i == id_count || strcmp(runs->items[old]->status.run, ids[i]) > 0)) {
            if (selection->run == runs->items[old])
                selection->run = NULL;
            free_run(runs->items[old++]);
        }
        if (i == id_count)
            break;
        if (old < runs->count && strcmp(runs->items[old]->status.run, ids[i]) == 0)
            items[count++] = runs->items[old++];
        else if ((*in_time &= clock_now() < deadline))
            count += (items[count] = meet_run(runs, ids[i], old == 0, selection)) != NULL;
    }
    free(runs->items);
    runs->items = items;
    runs->count = count;
    return count == id_count;
}

/* A listing stands once its folder is older than the grain of any file system's clock. */
static bool list_runs(Runs *runs, RunRow *selection)
{
    Arena arena = {0};
    struct stat info = {0};
    bool in_time = true;
    stat(folder_state_path("runs", &arena), &info);
    if (!runs->items || memcmp(&info.st_mtim, &runs->listed, sizeof runs->listed) != 0) {
        size_t id_count;
        const char **ids = folder_list(&arena, &id_count);
        const bool met_all = merge(runs, ids, id_count, selection, &in_time);
        const double age = clock_wall() - (double)info.st_mtim.tv_sec;
        runs->listed = in_time && age > (met_all ? 2 : 60) ? info.st_mtim : (struct timespec){0, 1};
        mark_superseded(runs);
    }
    arena_free(&arena);
    return in_time;
}

bool runs_refresh(Runs *runs)
{
    RunRow selection = runs->row_count ? runs->rows[runs->selected] : (RunRow){0};
    for (size_t i = 0; i < runs->count; i++)
        if (!status_has_ended(runs->items[i]->status.state))
            read_run(runs->items[i], runs->items[i]->status.run);
    const bool whole = list_runs(runs, &selection);
    for (size_t i = 0; i < runs->count; i++) {
        Run *run = runs->items[i];
        run->load_is_unfinished = !run->is_superseded && runs_to_resume(runs, run) != run;
    }
    make_rows(runs, selection);
    return whole;
}

void runs_filter(Runs *runs, const char *text)
{
    if (strcmp(text, buffer_text(&runs->filter)) == 0)
        return;
    runs->filter.length = 0;
    buffer_add_text(&runs->filter, text);
    make_rows(runs, runs->row_count ? runs->rows[runs->selected] : (RunRow){0});
}

const Run *runs_take_ended(Runs *runs)
{
    for (size_t i = 0; i < runs->count; i++) {
        Run *run = runs->items[i];
        if (run->end_is_news && status_has_ended(run->status.state)) {
            run->end_is_news = false;
            return run;
        }
    }
    return NULL;
}

const RunRow *runs_selected(const Runs *runs)
{
    return runs->row_count ? &runs->rows[runs->selected] : NULL;
}

const TaskStatus *runs_task_of(const RunRow *row)
{
    const RunStatus *status = &row->run->status;
    return row->task == RUNS_WHOLE_JOB ? status_current_task(status) : &status->tasks[row->task];
}

RunState runs_state_of(const RunRow *row)
{
    return row->task == RUNS_WHOLE_JOB ? row->run->status.state : runs_task_of(row)->state;
}

static bool is_stalled(const TaskStatus *task)
{
    enum { SILENT_SECONDS = 5 };
    if (strcmp(task->held_back, "a lock") == 0)
        return true;
    size_t silent = 0;
    while (silent < task->history_count && task->history[task->history_count - 1 - silent] == 0)
        silent++;
    return silent >= SILENT_SECONDS && task->rows_per_second == 0 && task->held_back[0] &&
           strcmp(task->held_back, "the rate limit") != 0 &&
           !(task->pipe && strcmp(task->held_back, "the source") == 0);
}

bool runs_is_stalled(const RunRow *row)
{
    return runs_state_of(row) == STATE_RUNNING && is_stalled(runs_task_of(row));
}

const char *runs_state_name(const RunRow *row)
{
    const RunStatus *status = &row->run->status;
    const RunState state = runs_state_of(row);
    if (runs_is_stalled(row))
        return "stalled";
    if (state == STATE_WAITING && status_has_ended(status->state))
        return "not run";
    return state == STATE_DONE && status->dry_run ? "dry run" : status_state_name(state);
}

Counts runs_counts_of(const RunRow *row)
{
    return row->task == RUNS_WHOLE_JOB ? status_counts(&row->run->status)
                                       : runs_task_of(row)->counts;
}

const Run *runs_to_resume(const Runs *runs, const Run *run)
{
    const bool is_over = run->status.reload_of[0] && run->status.state == STATE_DONE;
    for (size_t i = 0; is_over && i < runs->count; i++)
        if (strcmp(runs->items[i]->status.run, run->status.reload_of) == 0 &&
            runs->items[i]->status.state != STATE_DONE)
            return runs->items[i];
    return run;
}

void runs_free(Runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        free_run(runs->items[i]);
    free(runs->items);
    free(runs->rows);
    buffer_free(&runs->filter);
}
