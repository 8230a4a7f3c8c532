/*
 * A job is one process that runs the tasks of one set of settings.
 *
 * The calling thread watches the command socket and signals, and publishes the status. A second
 * thread runs the tasks. Each load starts threads of its own: see pipeline.h and status_files.h.
 */
#pragma once

#include "control/settings.h"
#include "plan/resume.h"
#include "run/folder.h"

typedef struct Job Job;

/* What a task of gantry reload knows about the load whose .ERR file is its source. */
typedef struct {
    const char *path;
    const char *load_id;
    const char *original_source; /* as it was set; it names the table by default */
    const char *only_source;     /* the file that every record came from; NULL for a glob */
    const char *layout;          /* empty if the run did not record it */
    Span header;
    size_t max_record;
    const char **journals; /* of the earlier reloads, newest first, and then of the load */
    size_t journal_count;
} Reload;

typedef struct {
    RunMode mode;
    bool dry_run;
    bool check_only;   /* job_check is all that will be called, so it need not lock anything */
    bool has_no_input; /* standard input is not the operator's */
    const char *output_is_taken; /* by what, so that no extract can have it; else NULL */
    Launch launch;
    Span control_file;
    const Reload *reloads; /* one for each task; NULL for any other job */
    const char *reload_of; /* a run's id */
} JobOptions;

/* Calls come from any of the job's threads. Their text is safe to print. */
typedef struct {
    void (*note)(void *context, const char *text);
    void (*started)(void *context, const RunStatus *status); /* it now takes commands */
    void (*progress)(void *context, const RunStatus *status);
    void *context;
} JobObserver;

/* Blocks the signals that mean stop, which the job takes from here on. Borrows `settings`. */
Job *job_new(Settings *settings, const JobOptions *options, JobObserver observer);
/* Checks every task against its source and target, and changes neither. */
ExitCode job_check(Job *job, Diagnostics *diagnostics);
/* Whether the task, if it runs, is going to empty its table. */
bool job_will_truncate(const Job *job, size_t task);
/* Runs a job that has passed job_check. False if it could not start; else its status tells. */
bool job_run(Job *job, Error *error);
const RunStatus *job_status(const Job *job);
void job_free(Job *job);
