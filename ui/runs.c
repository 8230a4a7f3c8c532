#include "ui/runs.h"

#include "base/clock.h"
#include "run/folder.h"

#include <stdlib.h>

static const double sample_seconds = 0.5;

static void sample_speed(Run *run)
{
    if (clock_now() < run->sampled_at + sample_seconds)
        return;
    run->sampled_at = clock_now();
    if (run->speed_count == RUNS_HISTORY)
        memmove(run->speeds, run->speeds + 1, --run->speed_count * sizeof *run->speeds);
    run->speeds[run->speed_count++] = status_current_task(&run->status)->rows_per_second;
}

static bool read_run(Run *run, const char *id)
{
    Arena arena = {0};
    RunStatus status;
    const bool ok = folder_read_status(id, &arena, &status) && strcmp(status.run, id) == 0;
    arena_free(ok ? &run->arena : &arena);
    if (ok) {
        run->arena = arena;
        run->status = status;
        if (!status_has_ended(status.state))
            sample_speed(run);
    }
    return ok;
}

static void free_run(Run *run)
{
    arena_free(&run->arena);
    free(run);
}

static void add_rows(Runs *runs, bool live, RunRow selection)
{
    for (size_t i = 0; i < runs->count; i++) {
        Run *run = runs->items[i];
        const long tasks = run->status.task_count > 1 ? (long)run->status.task_count : 0;
        if (status_has_ended(run->status.state) == live)
            continue;
        runs->live_count += live;
        for (long task = RUNS_WHOLE_JOB; task < tasks; task++) {
            if (run == selection.run && task == selection.task)
                runs->selected = runs->row_count;
            RESERVE(runs->rows, runs->row_capacity, runs->row_count + 1);
            runs->rows[runs->row_count++] = (RunRow){run, task};
        }
    }
}

/* Both lists are newest first, so one pass pairs them. A run that has ended is not read again. */
static void merge(Runs *runs, const char **ids, size_t id_count, RunRow *selection)
{
    Run **items = memory_zeroed(id_count, sizeof(Run *));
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
        const bool known = old < runs->count && strcmp(runs->items[old]->status.run, ids[i]) == 0;
        Run *run = known ? runs->items[old++] : memory_zeroed(1, sizeof *run);
        if (!(known && status_has_ended(run->status.state)) && !read_run(run, ids[i]) && !known) {
            free_run(run);
            continue;
        }
        if (!known && runs->follow_new) {
            *selection = (RunRow){run, RUNS_WHOLE_JOB};
            runs->follow_new = false;
        }
        items[count++] = run;
    }
    free(runs->items);
    runs->items = items;
    runs->count = count;
}

void runs_refresh(Runs *runs)
{
    Arena arena = {0};
    RunRow selection = runs->row_count ? runs->rows[runs->selected] : (RunRow){0};
    size_t id_count;
    const char **ids = folder_list(&arena, &id_count);
    merge(runs, ids, id_count, &selection);
    runs->row_count = runs->selected = runs->live_count = 0;
    add_rows(runs, true, selection);
    add_rows(runs, false, selection);
    arena_free(&arena);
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

void runs_free(Runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        free_run(runs->items[i]);
    free(runs->items);
    free(runs->rows);
}
