#include "job/task.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* After a stop, how long the last statement and commit may take before they are cancelled. */
static const double stop_grace_seconds = 1;
/* A wait shorter than this is not worth a note. */
static const double lock_note_seconds = 1;

void task_turn_to(Task *task, Activity activity)
{
    if (task->activity == activity && task->activity_since > 0)
        return;
    const double now = clock_now();
    if (task->activity_since > 0)
        task_spend(task, task->activity, now - task->activity_since);
    task->activity = activity;
    task->activity_since = now;
}

void task_log(Task *task, bool aloud, const char *format, ...)
{
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_adopt(&arena, memory_vprintf(format, arguments));
    va_end(arguments);
    text = arena_printf(&arena, "%s: %s", task->settings->name, text);
    text = text_escaped(&arena, text_masked(&arena, text));
    const Job *job = task->job;
    if (job->folder.path)
        folder_log(&job->folder, text);
    if (aloud)
        job->observer.note(job->observer.context, text);
    arena_free(&arena);
}

unsigned task_read_orders(Task *task, Orders *orders)
{
    pthread_mutex_lock(&task->job->lock);
    *orders = (Orders){
        .paused = task->paused,
        .stopping = task->stop_asked_at > 0,
        .rate = *task_option(task, OPTION_RATE),
        .max_rejects = *task_option(task, OPTION_MAX_REJECTS),
        .commit_rows = (uint64_t)task_option(task, OPTION_COMMIT_ROWS)->number,
    };
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        orders->files_on[file] = task_option(task, task_file_option(file))->number;
    orders->rate.amount /= (double)task->rate_sharers;
    /* Instances that have no board to count on each take a share of the limit. */
    const OptionValue *instance = task_option(task, OPTION_INSTANCE);
    if (instance->given && !task->job->settings->values[OPTION_ARRAY].text &&
        orders->max_rejects.unit == UNIT_PLAIN)
        orders->max_rejects.amount = floor(
            (orders->max_rejects.amount + (double)(instance->number - 1)) / (double)instance->last);
    orders->files_on[STATUS_ERR] &= !task->reload; /* it is the source: see reload.h */
    const unsigned number = task->orders_given;
    pthread_mutex_unlock(&task->job->lock);
    return number;
}

void task_confirm_orders(Task *task, unsigned number, RunState state)
{
    pthread_mutex_lock(&task->job->lock);
    task->orders_obeyed = number;
    task->status->state = state;
    pthread_cond_broadcast(&task->job->changed);
    pthread_mutex_unlock(&task->job->lock);
}

void task_await_orders(Task *task, unsigned number, double deadline)
{
    Job *job = task->job;
    pthread_mutex_lock(&job->lock);
    while (task->orders_given == number && clock_now() < deadline)
        clock_wait(&job->changed, &job->lock, deadline);
    pthread_mutex_unlock(&job->lock);
}

bool task_await_turn(Task *task, double time, Error *error)
{
    for (;;) {
        Orders orders;
        const unsigned number = task_read_orders(task, &orders);
        if (orders.stopping)
            return error_set(error, EXIT_STOPPED, "stopped by the operator");
        task_confirm_orders(task, number, orders.paused ? STATE_PAUSED : STATE_RUNNING);
        if (!orders.paused && clock_now() >= time)
            return true;
        task_await_orders(task, number, orders.paused ? clock_now() + 3600 : time);
    }
}

void task_give_order(Task *task)
{
    task->orders_given++;
    pthread_cond_broadcast(&task->job->changed);
}

void task_order_stop(Task *task)
{
    if (task->stop_asked_at == 0)
        task->stop_asked_at = clock_now();
    task_give_order(task);
}

void task_wake(Task *task)
{
    pthread_mutex_lock(&task->job->lock);
    task_give_order(task);
    pthread_mutex_unlock(&task->job->lock);
}

void task_show_progress(Task *task, const Progress *progress)
{
    const Partitioning *partitioning = &progress->partitioning;
    const size_t first = task->range.first;
    const size_t count = MIN(task->range.end, MAX(partitioning->count, first)) - first;
    pthread_mutex_lock(&task->job->lock);
    TaskStatus *status = task->status;
    if (status->partition_count < count)
        status->partitions = ARENA_NEW(&task->job->arena, PartitionStatus, count);
    status->partition_count = count;
    status->counts = status->pending = (Counts){0};
    status->streams = progress->streams;
    status->bytes_total = progress->bytes_total;
    status->bytes_done = 0;
    for (size_t i = first; i < first + count; i++) {
        status->partitions[i - first] = (PartitionStatus){
            .number = i + 1,
            .counts = progress->committed[i],
            .bytes_done = partition_bytes(partitioning, i, progress->reached[i]),
            .bytes_total = partition_bytes(partitioning, i, progress->bytes_total),
        };
        status->counts = counts_sum(status->counts, progress->committed[i]);
        status->pending = counts_sum(status->pending, progress->pending[i]);
        status->bytes_done += progress->reached[i];
    }
    status->bytes_done /= MAX(count, 1);
    pthread_mutex_unlock(&task->job->lock);
}

/* Until the job runs, nothing takes its signals, so they are looked for here. */
static bool is_stopped(const Task *task, double grace)
{
    sigset_t pending;
    if (!task->job->folder.path && sigpending(&pending) == 0) {
        sigandset(&pending, &pending, &task->job->stop_signals);
        return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
               sigismember(&pending, SIGHUP);
    }
    return task->stop_asked_at > 0 && clock_now() >= task->stop_asked_at + grace;
}

static bool work_goes_on(void *context)
{
    return !is_stopped(context, stop_grace_seconds);
}

static bool lock_wait_goes_on(void *context)
{
    Task *task = context;
    task_spend(task, ACTIVITY_LOCK, DB_LOCK_POLL_SECONDS);
    if (task_seconds_spent(task, ACTIVITY_LOCK) > lock_note_seconds &&
        !atomic_exchange(&task->told_of_lock, true))
        task_log(task, true, "waiting for another client's lock on the database");
    return !is_stopped(task, stop_grace_seconds);
}

Waiter task_waiter(Task *task)
{
    return (Waiter){work_goes_on, task};
}

Db *task_connect(Task *task, DbAccess access, Error *error)
{
    Db *kept = access == DB_WRITE ? task->checked_on : NULL;
    if (kept) {
        task->checked_on = NULL;
        return kept;
    }
    Db *db = db_connect(task_option(task, OPTION_TARGET)->text, access, error);
    if (db) {
        db->lock_waiter = (Waiter){lock_wait_goes_on, task};
        db->work_waiter = task_waiter(task);
    }
    return db;
}

void task_show_orders(Task *task)
{
    const OptionValue *rate = task_option(task, OPTION_RATE);
    TaskStatus *status = task->status;
    const bool bare = rate->unit == UNIT_PLAIN && !strchr(rate->text, '/');
    status->rate = bare ? arena_printf(&task->job->arena, "%s/min", rate->text) : rate->text;
    status->rate_per_minute = rate->unit == UNIT_PLAIN ? rate->amount * 60 : 0;
    status->max_rejects = task_option(task, OPTION_MAX_REJECTS)->text;
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        status->files_on[file] = task_option(task, task_file_option(file))->number;
}

const char *task_status_text(Task *task, const char *text)
{
    Arena *arena = &task->job->arena;
    return text_escaped(arena, text_masked(arena, text));
}
