/* The user's runs as their folders show them, in rows, with one row selected. */
#pragma once

#include "run/status.h"
#include "ui/hints.h"

#include <time.h>

enum { RUNS_WHOLE_JOB = -1 };

typedef struct {
    Arena arena;
    RunStatus status;
    Hints hints;
    bool was_launched; /* from this console */
    bool end_is_news;  /* it was seen running, or launched here, and its end has not been told */
    bool load_is_unfinished; /* it is a reload, of a load that has yet to be resumed */
    bool is_superseded;      /* the same job has run again since */
} Run;

typedef struct {
    Run *run;
    long task; /* or RUNS_WHOLE_JOB */
} RunRow;

typedef struct {
    Run **items; /* newest first */
    size_t count;
    RunRow *rows; /* the live runs first; a job of several tasks has a row for each too */
    size_t row_count, row_capacity;
    size_t selected, top;
    size_t running_count, paused_count;
    bool follow_new; /* select the next run that appears */
    Buffer filter;
    struct timespec listed; /* when the folder had last changed, as of its last whole listing */
} Runs;

/* Reads what has changed; the selection stays on its job. False if there is more to read. */
bool runs_refresh(Runs *runs);
/* Leaves the rows whose job, state, task, source or target holds `text`. */
void runs_filter(Runs *runs, const char *text);
/* A run whose end is news, once. */
const Run *runs_take_ended(Runs *runs);
/* NULL if there are no rows. */
const RunRow *runs_selected(const Runs *runs);
/* The row's own task, or the one that its job is at. */
const TaskStatus *runs_task_of(const RunRow *row);
RunState runs_state_of(const RunRow *row);
bool runs_is_stalled(const RunRow *row);
/* A word for how the job or task is doing, which may be more exact than its state. */
const char *runs_state_name(const RunRow *row);
Counts runs_counts_of(const RunRow *row);
/* The run that a resume of `run` goes on with: itself, or the unfinished load that it reloaded. */
const Run *runs_to_resume(const Runs *runs, const Run *run);
void runs_free(Runs *runs);
