#include "job/job.h"

#include "base/clock.h"
#include "base/thread.h"
#include "job/array.h"
#include "job/check.h"
#include "job/extract.h"
#include "job/feed.h"
#include "job/follower.h"
#include "job/load.h"
#include "job/monitor.h"
#include "job/transform.h"
#include "plan/plan.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static void block_stop_signals(Job *job)
{
    sigemptyset(&job->stop_signals);
    sigaddset(&job->stop_signals, SIGINT);
    sigaddset(&job->stop_signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaddset(&job->stop_signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &job->stop_signals, NULL);
    /* A closed standard error or a limit on file size is an error to handle, not a death. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void init_task(Job *job, size_t index)
{
    Task *task = &job->tasks[index];
    task->job = job;
    task->settings = job->settings->tasks[index];
    task->status = &job->status.tasks[index];
    task->reload = job->options.reloads ? &job->options.reloads[index] : NULL;
    task->range = settings_range(task->settings);
    task->rate_sharers = (size_t)MAX(task_option(task, OPTION_INSTANCE)->last, 1);
    memcpy(task->at_start, task->settings->values, sizeof task->at_start);
    const bool loads = task->settings->kind == TASK_LOAD;
    const char *table = loads || task_option(task, OPTION_QUERY)->text
                            ? NULL
                            : task_option(task, OPTION_TABLE)->text;
    const char *transform = task_option(task, OPTION_TRANSFORM)->text;
    *task->status = (TaskStatus){
        .name = task_status_text(task, task->settings->name),
        .source = loads ? task_status_text(task, task_option(task, OPTION_SOURCE)->text) : "",
        .destination =
            loads ? "" : task_status_text(task, task_option(task, OPTION_DESTINATION)->text),
        .target = task_status_text(task, task_option(task, OPTION_TARGET)->text),
        .operation = plan_operation_name(task->settings),
        .truncates = task_option(task, OPTION_TRUNCATE)->number,
        .transform = task_status_text(task, transform ? transform : ""),
        .err_file = "",
        .table = table ? task_status_text(task, table) : "",
        .message = "",
        .journal = "",
        .held_back = "",
        .seconds_left = -1,
        .streams = 1,
        .instances = task_leads_array(task) ? (size_t)task_option(task, OPTION_SLURM)->number : 0,
    };
}

Job *job_new(Settings *settings, const JobOptions *options, JobObserver observer)
{
    Job *job = memory_zeroed(1, sizeof *job);
    job->settings = settings;
    job->options = *options;
    job->observer = observer;
    pthread_mutex_init(&job->lock, NULL);
    pthread_cond_init(&job->changed, NULL);
    block_stop_signals(job);
    /* libpq would pass these on, and the client's settings must change no value. */
    unsetenv("PGTZ");
    unsetenv("PGDATESTYLE");
    job->status = (RunStatus){
        .job = text_escaped(&job->arena, settings->values[OPTION_NAME].text),
        .pid = getpid(),
        .started = clock_wall(),
        .dry_run = options->dry_run,
        .is_instance = settings->values[OPTION_ARRAY].text,
        .reload_of = options->reloads ? options->reload_of : "",
        .tasks = ARENA_NEW(&job->arena, TaskStatus, settings->task_count),
        .task_count = settings->task_count,
    };
    job->tasks = ARENA_NEW(&job->arena, Task, settings->task_count);
    for (size_t i = 0; i < settings->task_count; i++)
        init_task(job, i);
    return job;
}

/* Every source is opened first, since no task may write over another's. */
static bool check_in_round(Task *task, bool is_first_round, Error *error)
{
    if (task->settings->kind == TASK_EXTRACT)
        return is_first_round || extract_check(task, error);
    return (is_first_round ? check_open_sources : check_task)(task, error);
}

ExitCode job_check(Job *job, Diagnostics *diagnostics)
{
    const size_t count = job->status.task_count;
    bool *failed = ARENA_NEW(&job->arena, bool, count);
    ExitCode code = EXIT_DONE;
    for (size_t i = 0; i < 2 * count && code != EXIT_STOPPED; i++) {
        Task *task = &job->tasks[i % count];
        Error error;
        if (failed[i % count] || check_in_round(task, i < count, &error))
            continue;
        failed[i % count] = true;
        follower_report_refusal(task, &error);
        code = MAX(code, error.code);
        if (task->settings->line)
            error_context(&error, "%s", task->settings->name);
        diagnostics_add(diagnostics, task->settings->line, "%s", error.message);
    }
    return code;
}

bool job_will_truncate(const Job *job, size_t task)
{
    return job->tasks[task].will_truncate;
}

static RunState state_after(ExitCode code)
{
    if (code == EXIT_DONE || code == EXIT_REJECTS)
        return STATE_DONE;
    return code == EXIT_REJECT_LIMIT || code == EXIT_STOPPED ? STATE_STOPPED : STATE_FAILED;
}

/* With on_failure = stop, a failure ends the tasks beside it as well as those after it. */
static void note_exit(Task *task, ExitCode code)
{
    Job *job = task->job;
    const bool goes_on = option_is(&job->settings->values[OPTION_ON_FAILURE], "continue");
    if (job->is_ending)
        return;
    job->status.exit = MAX(job->status.exit, code);
    job->is_ending = code > EXIT_REJECTS && !goes_on;
    for (size_t i = 0; job->is_ending && i < job->status.task_count; i++)
        task_order_stop(&job->tasks[i]);
}

static void *run_task(void *context)
{
    Task *task = context;
    Job *job = task->job;
    Error error = {0};
    follower_start(task);
    const bool ok = task->settings->kind == TASK_EXTRACT
                        ? extract_run(task, &error)
                        : transform_close(task,
                                          task_leads_array(task)
                                              ? array_run(task, &error)
                                              : feed_close(task, load_run(task, &error), &error),
                                          &error);

    pthread_mutex_lock(&job->lock);
    TaskStatus *status = task->status;
    const Counts counts = status->counts;
    /* Exit 2 promises that nothing was changed. */
    if (!ok && error.code == EXIT_REFUSED &&
        (job->status.task_count > 1 || counts_read(counts) > 0))
        error.code = EXIT_FAILED;
    if (!ok && error.code == EXIT_STOPPED && job->is_ending)
        error_set(&error, EXIT_STOPPED, "stopped, because another task did not finish");
    const ExitCode code = !ok ? error.code : counts.rejected ? EXIT_REJECTS : EXIT_DONE;
    status->state = state_after(code);
    status->message = ok ? "" : task_status_text(task, error.message);
    load_state_release(&task->state, ok);
    source_list_close(&task->sources);
    err_file_close(&task->err_file);
    note_exit(task, code);
    pthread_cond_broadcast(&job->changed);
    pthread_mutex_unlock(&job->lock);

    follower_stop(task, code, status->message);
    if (!ok)
        task_log(task, false, "%s", error.message);
    task_log(task, false, "%s: %s %s, %s rejected, %s skipped",
             status_state_name(state_after(code)), text_count(counts.loaded).text,
             status_verb(status, false), text_count(counts.rejected).text,
             text_count(counts.skipped).text);
    return NULL;
}

static void run_tasks(Job *job)
{
    const size_t count = job->status.task_count;
    const bool parallel = job->settings->values[OPTION_PARALLEL].number;
    for (size_t i = 0; i < count && (parallel || !job->is_ending); i++) {
        if (parallel)
            job->tasks[i].thread = thread_start(run_task, &job->tasks[i]);
        else
            run_task(&job->tasks[i]);
    }
    for (size_t i = 0; i < count && parallel; i++)
        pthread_join(job->tasks[i].thread, NULL);
    pthread_mutex_lock(&job->lock);
    job->status.state = state_after(job->status.exit);
    job->status.finished = clock_wall();
    pthread_cond_broadcast(&job->changed);
    pthread_mutex_unlock(&job->lock);
}

bool job_run(Job *job, Error *error)
{
    if (!folder_create(&job->folder, &job->options.launch, job->options.control_file, &job->arena,
                       error))
        return false;
    job->status.run = job->folder.id;
    job->status.state = job->status.tasks[0].state = STATE_RUNNING;
    for (size_t i = 0; i < job->status.task_count; i++) {
        check_take_up_live_values(&job->tasks[i]);
        task_show_orders(&job->tasks[i]);
    }
    /* A writer may come as soon as the job is known to run. If this fails, the task tries again. */
    for (size_t i = 0;
         i < (job->settings->values[OPTION_PARALLEL].number ? job->status.task_count : 1); i++)
        feed_open(&job->tasks[i], error);
    return monitor_run(job, run_tasks, error);
}

const RunStatus *job_status(const Job *job)
{
    return &job->status;
}

void job_free(Job *job)
{
    for (size_t i = 0; i < job->status.task_count; i++) {
        db_close(job->tasks[i].checked_on);
        feed_close(&job->tasks[i], false, &(Error){.code = EXIT_FAILED});
        transform_close(&job->tasks[i], false, &(Error){0});
        load_state_release(&job->tasks[i].state, false);
        source_list_close(&job->tasks[i].sources);
        err_file_close(&job->tasks[i].err_file);
        arena_free(&job->tasks[i].findings);
    }
    /* Last, so that whoever waits for the run finds its other locks gone too. */
    folder_close(&job->folder);
    pthread_cond_destroy(&job->changed);
    pthread_mutex_destroy(&job->lock);
    arena_free(&job->arena);
    free(job);
}
