/* The state that a job's threads share. Unless it says otherwise, a field needs `Job.lock`. */
#pragma once

#include "io/source_list.h"
#include "job/job.h"
#include "plan/layout.h"
#include "run/err_file.h"
#include "run/load_state.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

/* What a task spends its time on. */
typedef enum {
    ACTIVITY_DATABASE,
    ACTIVITY_SOURCE,
    ACTIVITY_PARSING,
    ACTIVITY_LOCK,
    ACTIVITY_RATE,
    ACTIVITY_FORMATTING,
    ACTIVITY_DESTINATION,
    ACTIVITY_PLUGIN,
    ACTIVITY_QUEUE,
    ACTIVITY_INSTANCES,
    ACTIVITY_COUNT,
} Activity;

/* All that can be steered. */
typedef struct {
    bool paused, stopping;
    OptionValue rate, max_rejects;
    uint64_t commit_rows; /* 0: by time and size */
    bool files_on[STATUS_FILE_COUNT];
} Orders;

/* How far a load is, by partition. */
typedef struct {
    Partitioning partitioning;
    Counts committed[OPTION_MOST_PARTITIONS], pending[OPTION_MOST_PARTITIONS];
    uint64_t reached[OPTION_MOST_PARTITIONS]; /* in the bytes of all the load's files */
    uint64_t bytes_total;
    size_t streams;
} Progress;

typedef struct Feed Feed;
typedef struct Follower Follower;
typedef struct Transform Transform;

typedef struct {
    Job *job;
    pthread_t thread; /* if the tasks run in parallel */
    PartRange range;
    TaskSettings *settings; /* only its live values need the lock */
    TaskStatus *status;
    const Reload *reload; /* NULL for any other task */
    OptionValue at_start[OPTION_COUNT];

    /* Set by the check, and fixed from then on. */
    SourceList sources;
    LoadState state;
    ErrFile err_file; /* that a reload holds */
    Db *checked_on;   /* a connection that the first task_connect for writing takes; or NULL */
    bool will_truncate;
    bool writes_stream;   /* an extract, to a pipe or a device */
    bool awaits_a_load;   /* an extract that an earlier task has yet to make possible */
    Follower *follower;   /* NULL unless it is an instance of an array */
    Transform *transform; /* NULL without a plug-in */
    Feed *feed;           /* while a pipe is being read; else NULL */
    /* What studying the sources has found, for the task's own thread. See studies.h. */
    Arena findings;
    const LayoutChoice **choices; /* one for each source; NULL until it has been studied */
    Hash studied_table;

    bool paused;
    _Atomic double stop_asked_at; /* 0: not asked */
    atomic_uint orders_given;     /* counts commands, so that a stream sees one without the lock */
    unsigned orders_obeyed;

    /* Without the lock. */
    _Atomic Activity activity;
    double activity_since; /* for the thread that speaks for the task */
    atomic_uint_fast64_t microseconds_spent[ACTIVITY_COUNT];
    _Atomic double plugin_entered_at; /* 0 outside a call */
    atomic_bool told_of_lock;
    atomic_size_t rate_sharers;              /* instances, with this one */
    atomic_uint_fast64_t rejected_elsewhere; /* by other instances, as far as is known */
} Task;

struct Job {
    Settings *settings;
    JobOptions options;
    JobObserver observer;
    sigset_t stop_signals;
    RunFolder folder;

    pthread_mutex_t lock;
    pthread_cond_t changed; /* an order was given or obeyed */
    Arena arena;
    RunStatus status;
    Task *tasks;
    bool is_ending; /* a task has failed, and no other is to go on */
};

static inline const OptionValue *task_option(const Task *task, OptionId id)
{
    return &task->settings->values[id];
}

static inline bool task_leads_array(const Task *task)
{
    return task_option(task, OPTION_SLURM)->given && !task->job->options.dry_run;
}

static inline PipeKind task_pipe(const Task *task)
{
    return task->sources.count > 0 ? task->sources.files[0].source.pipe : PIPE_NONE;
}

static inline OptionId task_file_option(StatusFile file)
{
    return (OptionId)(OPTION_CREATE_ERR + file);
}

static inline void task_spend(Task *task, Activity activity, double seconds)
{
    task->microseconds_spent[activity] += (uint64_t)(seconds * 1e6);
}

static inline double task_seconds_spent(const Task *task, Activity activity)
{
    return (double)task->microseconds_spent[activity] / 1e6;
}

/* Books the time since the last turn. */
void task_turn_to(Task *task, Activity activity);

/* These take the lock themselves. */

/* Writes to the run's log, and with `aloud` tells the operator too. */
PRINTF_LIKE(3, 4) void task_log(Task *task, bool aloud, const char *format, ...);
/* Returns the number of the last command that `orders` reflects. */
unsigned task_read_orders(Task *task, Orders *orders);
void task_confirm_orders(Task *task, unsigned number, RunState state);
/* Waits for a command after `number`, at most until `deadline`. */
void task_await_orders(Task *task, unsigned number, double deadline);
/* Waits until `time`, and then for as long as the task is paused. Fails if it is stopped. */
bool task_await_turn(Task *task, double time, Error *error);
/* Ends every task_await_orders. */
void task_wake(Task *task);
void task_show_progress(Task *task, const Progress *progress);
/* Opens a connection to the target, whose waits end when the task is stopped. */
Db *task_connect(Task *task, DbAccess access, Error *error);
Waiter task_waiter(Task *task);

/* The caller holds the lock. */
void task_give_order(Task *task);
void task_order_stop(Task *task);
void task_show_orders(Task *task);
/* Text for the status: safe to print, and with no password. The caller holds the lock. */
const char *task_status_text(Task *task, const char *text);
