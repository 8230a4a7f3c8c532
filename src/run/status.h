/* What a run tells the world about itself. Its text is safe to print. */
#pragma once

#include "db/ledger.h"
#include "io/source.h"

enum { STATUS_VERSION = 1, STATUS_HISTORY = 120 };

typedef enum {
    STATE_WAITING,
    STATE_RUNNING,
    STATE_PAUSED,
    STATE_DONE,
    STATE_STOPPED,
    STATE_FAILED,
    STATE_DEAD,
    STATE_COUNT,
} RunState;

typedef enum { STATUS_ERR, STATUS_SUC, STATUS_MES, STATUS_FILE_COUNT } StatusFile;

typedef struct {
    size_t number; /* from 1 */
    Counts counts;
    uint64_t bytes_done, bytes_total;
} PartitionStatus;

typedef struct {
    const char *name, *target, *table, *operation; /* the table is empty for a query */
    const char *source, *destination;              /* one of the two is empty */
    const char *transform;                         /* the plug-in; else empty */
    RunState state;
    const char *message; /* why it stopped or failed; else empty */
    const char *err_file;
    const char *journal; /* a file in the run's folder; empty until there is one */

    Counts counts;                    /* committed */
    Counts pending;                   /* in the open transaction */
    uint64_t bytes_done, bytes_total; /* the total is 0 if it is unknown */
    PipeKind pipe;
    double last_record_at; /* of a pipe, since 1970; 0 before the first */
    double rows_per_second;
    uint32_t
        *history; /* records in each of the last seconds, oldest first; none once it has ended */
    size_t history_count;
    double seconds_left;   /* negative if unknown */
    const char *held_back; /* by what; empty unless it is running */

    const char *rate, *max_rejects;
    double rate_per_minute; /* 0 without a limit on rows */
    bool files_on[STATUS_FILE_COUNT];
    bool truncates;
    size_t streams;   /* of an array, the instances that are running */
    size_t instances; /* 0 unless it is an array */

    PartitionStatus *partitions;
    size_t partition_count;
} TaskStatus;

typedef struct {
    const char *job, *run;
    int pid;
    RunState state;
    ExitCode exit;            /* once it has ended */
    double started, finished; /* since 1970; `finished` is 0 until then */
    bool dry_run;
    bool is_instance;      /* of an array, whose own run stands for it */
    const char *reload_of; /* the run whose rejects it loads; else empty */
    TaskStatus *tasks;
    size_t task_count;
} RunStatus;

static inline bool status_has_ended(RunState state)
{
    return state >= STATE_DONE;
}

static inline bool status_is_extract(const TaskStatus *task)
{
    return task->destination[0] != '\0';
}

/* What became of the records that `loaded` counts. */
const char *status_verb(const TaskStatus *task, bool dry_run);
const char *status_state_name(RunState state);
/* "ERR", "SUC" or "MES". */
const char *status_file_name(StatusFile file);
/* "create_err" and so on. */
const char *status_file_key(StatusFile file);
Counts status_counts(const RunStatus *status);
/* An instance of the task's array is a job of this name and its number. */
const char *status_instance_prefix(const RunStatus *status, const TaskStatus *task, Arena *arena);
bool status_only_extracts(const RunStatus *status);
/* Whether the run is one of several instances. Only the names of its status files tell. */
bool status_has_range(const RunStatus *status);
/* From 0 to 1; negative while there is no total to go by. */
double status_task_progress(const TaskStatus *task);
double status_progress(const RunStatus *status);
bool status_can_resume(const RunStatus *status);
/* The task that is running, or that ended the run; else the last. */
const TaskStatus *status_current_task(const RunStatus *status);
/* Amends the last status of a process that vanished. With `last_words`, it counts as failed. */
void status_mark_dead(RunStatus *status, const char *last_words);

/* One line of JSON, which the caller frees. */
char *status_to_json(const RunStatus *status);
bool status_from_json(Span text, Arena *arena, RunStatus *status);
