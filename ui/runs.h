/* The user's runs as their folders show them, in rows, with one row selected. */
#pragma once

#include "run/status.h"

enum { RUNS_HISTORY = 120, RUNS_WHOLE_JOB = -1 };

typedef struct {
    Arena arena;
    RunStatus status;
    double speeds[RUNS_HISTORY]; /* rows a second, oldest first */
    size_t speed_count;
    double sampled_at;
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
    size_t selected;
    size_t live_count;
    bool follow_new; /* select the next run that appears */
} Runs;

/* Reads what has changed. The selection stays on its job. */
void runs_refresh(Runs *runs);
/* NULL if there are no runs. */
const RunRow *runs_selected(const Runs *runs);
/* The row's own task, or the one that its job is at. */
const TaskStatus *runs_task_of(const RunRow *row);
void runs_free(Runs *runs);
