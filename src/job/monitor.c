#include "job/monitor.h"

#include "base/clock.h"
#include "base/thread.h"
#include "job/steer.h"
#include "job/transform.h"
#include "run/channel.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 100, SAMPLE_COUNT = 100, BRISK_RECORDS = 50, BRISK_SAMPLES = 10 };

typedef struct {
    double time;
    uint64_t records, bytes;
    double seconds_spent[ACTIVITY_COUNT];
} Sample;

/* A task's recent past, newest first. */
typedef struct {
    Sample samples[SAMPLE_COUNT];
    size_t count;
    unsigned orders; /* a command starts the measurement afresh */
    uint32_t history[STATUS_HISTORY];
    Sample last_second;
} Gauge;

typedef struct {
    Job *job;
    void (*work)(Job *job);
    Gauge *gauges;
    char *published;
    int listener, signals, wake;
    atomic_bool ended;
} Monitor;

static const char *busiest(const Task *task, const Sample *now, const Sample *then)
{
    static const char *const names[ACTIVITY_COUNT] = {
        "the database", "the source",      "parsing",     "a lock",        "the rate limit",
        "formatting",   "the destination", "the plug-in", "Slurm's queue", "its instances"};
    const double period = now->time - then->time;
    if (now->seconds_spent[ACTIVITY_LOCK] - then->seconds_spent[ACTIVITY_LOCK] > period / 2)
        return names[ACTIVITY_LOCK];
    /* Time is booked when an activity ends, so the rest belongs to the present one. */
    double spent[ACTIVITY_COUNT];
    double rest = period;
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        spent[activity] = now->seconds_spent[activity] - then->seconds_spent[activity];
        rest -= spent[activity];
    }
    const Activity present = task->activity;
    spent[present] += rest;
    /* A limit that leaves time to spare is what binds, however busy the rest is. */
    Activity most = spent[ACTIVITY_RATE] > period / 10 ? ACTIVITY_RATE : 0;
    for (Activity activity = 0; activity < ACTIVITY_COUNT && most != ACTIVITY_RATE; activity++)
        most = spent[activity] > spent[most] ? activity : most;
    return names[most];
}

static void extend_history(TaskStatus *status, Gauge *gauge, const Sample *now)
{
    const Sample *then = &gauge->last_second;
    const double seconds = now->time - then->time;
    const bool active = status->state == STATE_RUNNING || status->state == STATE_PAUSED;
    status->history = gauge->history;
    if (!active || then->time == 0) {
        status->history_count = 0;
        gauge->last_second = *now;
    } else if (seconds >= 1) {
        if (status->history_count == STATUS_HISTORY)
            memmove(gauge->history, gauge->history + 1, --status->history_count * sizeof(uint32_t));
        const uint64_t records = now->records > then->records ? now->records - then->records : 0;
        gauge->history[status->history_count++] = (uint32_t)((double)records / seconds + 0.5);
        gauge->last_second = *now;
    }
}

static void measure(Task *task, Gauge *gauge)
{
    TaskStatus *status = task->status;
    Sample now = {.time = clock_now(),
                  .bytes = status->bytes_done,
                  .records = counts_read(status->counts) + counts_read(status->pending)};
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        now.seconds_spent[activity] = task_seconds_spent(task, activity);
    extend_history(status, gauge, &now);
    if (status->pipe && gauge->count > 0 && now.records > gauge->samples[0].records)
        status->last_record_at = floor(clock_wall());
    if (status->state != STATE_RUNNING || gauge->orders != task->orders_given ||
        now.bytes < gauge->samples[0].bytes)
        gauge->count = 0;
    gauge->orders = task->orders_given;
    if (status->state != STATE_RUNNING) {
        status->rows_per_second = 0;
        status->seconds_left = -1;
        status->held_back = "";
        return;
    }
    if (gauge->count > 0 && now.time - gauge->samples[0].time < TICK_MILLISECONDS / 2000.0)
        return;
    gauge->count += gauge->count < SAMPLE_COUNT;
    memmove(gauge->samples + 1, gauge->samples, (gauge->count - 1) * sizeof now);
    gauge->samples[0] = now;
    /* A second is enough for a brisk load. A trickle needs longer to give a steady figure. */
    size_t back = 0;
    while (back + 1 < gauge->count &&
           (back < BRISK_SAMPLES || now.records - gauge->samples[back].records < BRISK_RECORDS))
        back++;
    if (back == 0)
        return;
    const Sample *then = &gauge->samples[back];
    const double bytes_per_second = (double)(now.bytes - then->bytes) / (now.time - then->time);
    status->rows_per_second = (double)(now.records - then->records) / (now.time - then->time);
    status->seconds_left = bytes_per_second > 0 && status->bytes_total >= now.bytes
                               ? (double)(status->bytes_total - now.bytes) / bytes_per_second
                               : -1;
    status->held_back =
        busiest(task, &now, &gauge->samples[back < BRISK_SAMPLES ? back : BRISK_SAMPLES]);
}

/* `copy` gets a status that needs no lock. */
static bool publish(Monitor *monitor, Arena *arena, RunStatus *copy)
{
    Job *job = monitor->job;
    pthread_mutex_lock(&job->lock);
    bool paused = false;
    bool running = false;
    for (size_t i = 0; i < job->status.task_count; i++) {
        measure(&job->tasks[i], &monitor->gauges[i]);
        paused |= job->status.tasks[i].state == STATE_PAUSED;
        running |= job->status.tasks[i].state == STATE_RUNNING;
    }
    if (!status_has_ended(job->status.state))
        job->status.state = paused && !running ? STATE_PAUSED : STATE_RUNNING;
    char *json = status_to_json(&job->status);
    pthread_mutex_unlock(&job->lock);

    status_from_json(span_of(json), arena, copy);
    const bool same = monitor->published && strcmp(json, monitor->published) == 0;
    const bool ok = same || folder_write_status(&job->folder, json);
    free(ok ? monitor->published : json);
    if (ok)
        monitor->published = json;
    return ok;
}

static void *work_then_tell(void *context)
{
    Monitor *monitor = context;
    monitor->work(monitor->job);
    monitor->ended = true;
    eventfd_write(monitor->wake, 1);
    return NULL;
}

static void watch(Monitor *monitor)
{
    Job *job = monitor->job;
    struct pollfd waits[] = {{.fd = monitor->listener, .events = POLLIN},
                             {.fd = monitor->signals, .events = POLLIN},
                             {.fd = monitor->wake, .events = POLLIN}};
    for (bool ended = false; !ended;) {
        poll(waits, COUNT_OF(waits), TICK_MILLISECONDS);
        Arena arena = {0};
        struct signalfd_siginfo signal;
        if (waits[1].revents && read(monitor->signals, &signal, sizeof signal) > 0)
            steer_stop_for_signal(job, (int)signal.ssi_signo);
        ChannelRequest request;
        const char *answer = NULL;
        Error error = {.code = EXIT_DONE};
        const bool asked = waits[0].revents && channel_accept(monitor->listener, &arena, &request);
        if (asked && !steer_command(job, request.id, request.command, &arena, &answer, &error))
            answer = error.message;
        for (size_t i = 0; i < job->status.task_count; i++)
            transform_end_if_stuck(&job->tasks[i]);
        ended = monitor->ended;
        /* Before the answer, so that a status read after it shows the command's effect. */
        RunStatus status;
        publish(monitor, &arena, &status);
        if (asked)
            channel_answer(&request, error.code, answer);
        if (!ended)
            job->observer.progress(job->observer.context, &status);
        arena_free(&arena);
    }
}

static bool start(Monitor *monitor, Error *error)
{
    Job *job = monitor->job;
    if (monitor->listener < 0)
        return false;
    Arena arena = {0};
    RunStatus status;
    const bool ok =
        (monitor->signals >= 0 && monitor->wake >= 0 && publish(monitor, &arena, &status)) ||
        error_fail(error, "cannot start the run in %s: %m", job->folder.path);
    if (ok)
        job->observer.started(job->observer.context, &status);
    arena_free(&arena);
    return ok;
}

bool monitor_run(Job *job, void (*work)(Job *job), Error *error)
{
    Monitor monitor = {
        .job = job,
        .work = work,
        .gauges = memory_zeroed(job->status.task_count, sizeof(Gauge)),
        .listener = channel_listen(&job->folder, error),
        .signals = signalfd(-1, &job->stop_signals, SFD_CLOEXEC),
        .wake = eventfd(0, EFD_CLOEXEC),
    };
    const bool ok = start(&monitor, error);
    if (ok) {
        const pthread_t worker = thread_start(work_then_tell, &monitor);
        watch(&monitor);
        pthread_join(worker, NULL);
    }
    channel_close(&job->folder, monitor.listener);
    close(monitor.signals);
    close(monitor.wake);
    free(monitor.published);
    free(monitor.gauges);
    return ok;
}
