#include "job/steer.h"

#include "base/clock.h"
#include "control/setting_list.h"
#include "job/status_output.h"
#include "run/verb.h"

#include <stdlib.h>

/* How long an answer waits for the commit that a command needs. */
static const double patience_seconds = 3;

typedef struct {
    Job *job;
    Arena *arena;
    const char *id;
    const TaskSettings *chosen; /* NULL: the whole job */
    Buffer answer;
} Steering;

static bool reaches(const TaskSettings *chosen, const Task *task)
{
    return (!chosen || chosen == task->settings) && !status_has_ended(task->status->state);
}

static bool is_active(const Task *task)
{
    return task->status->state == STATE_RUNNING || task->status->state == STATE_PAUSED;
}

PRINTF_LIKE(3, 4) static void tell(Steering *steering, Task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    task_log(task, false, "command: %s", text);
    buffer_printf(&steering->answer, "%s: %s\n", task->status->name, text);
    free(text);
}

/* A stop is obeyed by ending. */
static bool has_obeyed(const Task *task)
{
    return !is_active(task) ||
           (task->orders_obeyed == task->orders_given && task->stop_asked_at == 0);
}

static void await_obedience(Job *job, bool until_end)
{
    const double deadline = clock_now() + patience_seconds;
    for (size_t i = 0; i < job->status.task_count; i++)
        while (!has_obeyed(&job->tasks[i]) && clock_now() < deadline)
            clock_wait(&job->changed, &job->lock, deadline);
    while (until_end && !status_has_ended(job->status.state) && clock_now() < deadline)
        clock_wait(&job->changed, &job->lock, deadline);
}

static void order_verb(Task *task, Verb verb)
{
    if (verb == VERB_PAUSE || verb == VERB_RESUME)
        task->paused = verb == VERB_PAUSE;
    (verb == VERB_STOP ? task_order_stop : task_give_order)(task);
}

static void tell_of_verb(Steering *steering, Task *task, Verb verb, RunState was)
{
    const TaskStatus *status = task->status;
    const bool holds = counts_read(status->pending) > 0;
    const char *word = verb_name(verb);
    if (!has_obeyed(task))
        tell(steering, task, "will %s as soon as the database answers", word);
    else if (verb == VERB_CHECKPOINT && holds)
        tell(steering, task, "no checkpoint: this load commits all or nothing");
    else if (verb == VERB_CHECKPOINT)
        tell(steering, task, "checkpoint at %s records",
             text_count(counts_read(status->counts)).text);
    else if (status->state == STATE_WAITING)
        tell(steering, task, "will %s when its turn comes", verb == VERB_RESUME ? "run" : word);
    else
        tell(steering, task, "%s (was %s)%s", status_state_name(status->state),
             status_state_name(was),
             status->state == STATE_PAUSED && holds ? "; its transaction stays open" : "");
}

static void steer_verb(Steering *steering, Verb verb)
{
    Job *job = steering->job;
    RunState *was = ARENA_NEW(steering->arena, RunState, job->status.task_count);
    bool *told = ARENA_NEW(steering->arena, bool, job->status.task_count);
    bool first = true;
    for (size_t i = 0; i < job->status.task_count; i++) {
        Task *task = &job->tasks[i];
        if (!reaches(steering->chosen, task))
            continue;
        was[i] = task->status->state;
        told[i] = first || is_active(task);
        first = false;
        order_verb(task, verb);
    }
    await_obedience(job, verb == VERB_STOP && (!steering->chosen || job->status.task_count == 1));
    for (size_t i = 0; i < job->status.task_count; i++)
        if (told[i])
            tell_of_verb(steering, &job->tasks[i], verb, was[i]);
}

static bool refuse_fixed(const char *key, Arena *arena, Error *error)
{
    const char *live = "";
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (option_get(id)->live)
            live = arena_printf(arena, "%s, %s", live, option_get(id)->name);
    return error_refuse(error, "%s cannot change while the job runs; these can: %s", key, live + 2);
}

static bool check_change(Steering *steering, const Change *change, Error *error)
{
    Job *job = steering->job;
    if (change->column || !option_get(change->id)->live)
        return refuse_fixed(option_get(change->id)->name, steering->arena, error);
    bool reached = false;
    for (size_t i = 0; i < job->status.task_count; i++) {
        Task *task = &job->tasks[i];
        if (!reaches(change->task, task))
            continue;
        reached = true;
        for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
            if (change->id == task_file_option(file) && change->value.number &&
                !job->options.dry_run && !task_option(task, change->id)->number &&
                !status_output_check(task, file, error))
                return false;
    }
    return reached ||
           error_refuse(error, "%s has ended", change->task ? change->task->name : "the job");
}

static const char *shown_value(const Task *task, OptionId id)
{
    return id == OPTION_RATE ? task->status->rate : task_option(task, id)->text;
}

static void apply_change(Steering *steering, Change change)
{
    Job *job = steering->job;
    const TaskSettings *chosen = change.task;
    for (size_t i = 0; i < job->status.task_count; i++) {
        Task *task = &job->tasks[i];
        if (!reaches(chosen, task))
            continue;
        const char *was = shown_value(task, change.id);
        change.task = task->settings;
        settings_apply(job->settings, &change);
        task_show_orders(task);
        task_give_order(task);
        Error error;
        const bool kept = !task->state.path ||
                          load_state_keep_live(&task->state, change.id, &task->at_start[change.id],
                                               change.value.text, &error);
        tell(steering, task, "%s %s (was %s)%s%s", option_get(change.id)->name,
             shown_value(task, change.id), was,
             kept ? "" : "; a resume will not know it: ", kept ? "" : error.message);
    }
}

static bool steer_settings(Steering *steering, const char *command, Error *error)
{
    Change *changes = ARENA_NEW(steering->arena, Change, strlen(command) / 2 + 1);
    size_t count = 0;
    for (Span rest = span_of(command); rest.length > 0; count++) {
        Setting setting;
        if (!setting_list_next(&rest, steering->arena, &setting, error))
            return false;
        if (!setting.task && steering->chosen)
            setting.task = steering->id;
        if (!settings_prepare(steering->job->settings, &setting, "", &changes[count], error) ||
            !check_change(steering, &changes[count], error))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        apply_change(steering, changes[i]);
    await_obedience(steering->job, false);
    return true;
}

static bool steer(Steering *steering, const char *command, Error *error)
{
    if (steering->id[0] &&
        !(steering->chosen = settings_find_task(steering->job->settings, steering->id, error)))
        return false;
    if (strchr(command, '='))
        return steer_settings(steering, command, error);
    Verb verb;
    if (!verb_find(command, &verb))
        return error_refuse(error,
                            "unknown command \"%s\"; give pause, resume, checkpoint, stop, or a "
                            "setting like rate=100",
                            command);
    steer_verb(steering, verb);
    return steering->answer.length > 0 ||
           error_refuse(error, "%s has ended",
                        steering->chosen ? steering->chosen->name : "the job");
}

bool steer_command(Job *job, const char *id, const char *command, Arena *arena, const char **answer,
                   Error *error)
{
    Steering steering = {.job = job, .arena = arena, .id = id};
    pthread_mutex_lock(&job->lock);
    const bool ok = steer(&steering, command, error);
    pthread_mutex_unlock(&job->lock);
    *answer = arena_adopt(arena, buffer_text(&steering.answer));
    return ok;
}

void steer_stop_for_signal(Job *job, int signal)
{
    pthread_mutex_lock(&job->lock);
    for (size_t i = 0; i < job->status.task_count; i++) {
        if (is_active(&job->tasks[i]))
            task_log(&job->tasks[i], false, "SIG%s: stopping", sigabbrev_np(signal));
        order_verb(&job->tasks[i], VERB_STOP);
    }
    pthread_mutex_unlock(&job->lock);
}
