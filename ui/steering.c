#include "ui/steering.h"

#include "cli/cli.h"
#include "ui/dialog.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const RunRow *steering_selected(Console *console)
{
    const RunRow *row = runs_selected(&console->runs);
    if (!row && console->runs.count > 0)
        dialog_complain(console, "no job is selected; on the Jobs screen, Esc drops the filter");
    else if (!row)
        dialog_complain(console,
                        "there is no job yet; start one with :run FILE.ini or :load FILE DATABASE");
    return row;
}

void steering_run(Console *console, const char *title, const char *const *words, size_t count)
{
    Arena arena = {0};
    const bool launches = cli_find(words[0])->flags & FLAG_DETACH;
    const char **all = ARENA_NEW(&arena, const char *, count + 1);
    all[0] = words[0];
    all[1] = "--detach";
    memcpy(all + 1 + launches, words + 1, (count - 1) * sizeof *words);
    Error error;
    Child *child = child_run_command(&console->children, title, all, count + launches, &error);
    if (!child) {
        dialog_complain(console, "%s", error.message);
    } else if (launches) {
        child->starts_job = console->runs.follow_new = true;
        dialog_say(console, "checking the sources and the target...");
    } else {
        dialog_say(console, "waiting for an answer...");
    }
    arena_free(&arena);
}

/* Complains unless there is one. */
static const RunRow *selected_live(Console *console)
{
    const RunRow *row = steering_selected(console);
    if (!row || !status_has_ended(row->run->status.state))
        return row;
    const RunStatus *status = &row->run->status;
    const bool resumes =
        status->state != STATE_DONE && !row->run->is_superseded && status_can_resume(status);
    dialog_complain(console, "%s is not running (%s)%s", status->job,
                    status_state_name(status->state), resumes ? "; p resumes it" : "");
    return NULL;
}

void steering_send(Console *console, const char *const *words, size_t count)
{
    const RunRow *row = selected_live(console);
    if (!row)
        return;
    /* The runs are read again while a question waits, so nothing may point into them. */
    Arena arena = {0};
    const RunStatus *status = &row->run->status;
    const char **all = ARENA_NEW(&arena, const char *, count + 3);
    const bool whole = row->task == RUNS_WHOLE_JOB;
    size_t length = 0;
    all[length++] = "cmd";
    all[length++] = arena_strdup(&arena, status->run);
    if (!whole)
        all[length++] = arena_strdup(&arena, runs_task_of(row)->name);
    memcpy(all + length, words, count * sizeof *words);
    if (strcasecmp(words[0], "stop") != 0 ||
        dialog_confirm(console, "Stop %s%s%s? It can be resumed.", status->job, whole ? "" : ": ",
                       whole ? "" : runs_task_of(row)->name))
        steering_run(console, "answer", all, length + count);
    arena_free(&arena);
}

static void send_word(Console *console, const char *word)
{
    steering_send(console, &word, 1);
}

/* The hints that have been applied go before `settings`. */
static void relaunch(Console *console, const Run *run, const char *verb,
                     const char *const *settings, size_t count)
{
    const char **words = memory_zeroed(2 + run->hints.count + count, sizeof *words);
    size_t length = 0;
    words[length++] = verb;
    words[length++] = run->status.run;
    for (size_t i = 0; i < run->hints.count; i++)
        words[length++] = run->hints.settings[i];
    for (size_t i = 0; i < count; i++)
        words[length++] = settings[i];
    steering_run(console, verb, words, length);
    free(words);
}

void steering_resume_with(Console *console, const char *const *settings, size_t count)
{
    const RunRow *row = steering_selected(console);
    if (!row)
        return;
    const RunStatus *status = &row->run->status;
    if (!status_has_ended(status->state) && count > 0)
        dialog_complain(console,
                        "%s is still running; give settings and resume one after the other",
                        status->job);
    else if (!status_has_ended(status->state))
        send_word(console, "resume");
    else if (runs_to_resume(&console->runs, row->run)->status.state == STATE_DONE)
        dialog_complain(console, "%s is done; there is nothing to resume%s", status->job,
                        status->exit == EXIT_REJECTS ? ", but r reloads its rejects" : "");
    else
        relaunch(console, row->run, "resume", settings, count);
}

void steering_reload_with(Console *console, const char *const *settings, size_t count)
{
    const RunRow *row = steering_selected(console);
    if (row) /* An extract has nothing to reload: it is written anew. */
        relaunch(console, row->run, status_only_extracts(&row->run->status) ? "resume" : "reload",
                 settings, count);
}

/* The rejects so far still count, so the next one that no hint covers would stop it again. */
static void resume_at_limit(Console *console, const RunStatus *status)
{
    enum { LEAST_MORE = 100 };
    Arena arena = {0};
    const TaskStatus *task = status_current_task(status);
    const uint64_t more = task->counts.rejected > LEAST_MORE ? task->counts.rejected : LEAST_MORE;
    const char *prefix = status->task_count > 1 ? arena_printf(&arena, "%s:", task->name) : "";
    const char *const settings[] = {
        NULL, arena_printf(&arena, "%smax_rejects=%" PRIu64, prefix, task->counts.rejected + more),
        arena_printf(&arena, "%smax_rejects=unlimited", prefix)};
    const char *const choices[] = {
        "keep the limit: stop again at the next reject",
        arena_printf(&arena, "allow %s more rejects", text_count(more).text), "allow any number"};
    const int choice = dialog_choose(console, "It is at its reject limit. Resume how?", choices,
                                     COUNT_OF(choices));
    if (choice >= 0)
        steering_resume_with(console, &settings[choice], choice > 0);
    arena_free(&arena);
}

void steering_toggle_pause(Console *console, int unused)
{
    (void)unused;
    const RunRow *row = steering_selected(console);
    if (!row)
        return;
    const RunStatus *load = &runs_to_resume(&console->runs, row->run)->status;
    if (status_has_ended(load->state) && load->exit == EXIT_REJECT_LIMIT)
        resume_at_limit(console, load);
    else if (runs_state_of(row) == STATE_PAUSED || status_has_ended(row->run->status.state))
        steering_resume_with(console, NULL, 0);
    else
        send_word(console, "pause");
}

void steering_stop(Console *console, int unused)
{
    (void)unused;
    send_word(console, "stop");
}

/* Doubles or halves the limit; without one, halves the present speed. */
void steering_change_rate(Console *console, int direction)
{
    const RunRow *row = selected_live(console);
    if (!row)
        return;
    const TaskStatus *task = runs_task_of(row);
    if (direction > 0 && strcasecmp(task->rate, "unlimited") == 0) {
        dialog_complain(console, "%s has no rate limit", task->name);
        return;
    }
    const double now =
        task->rate_per_minute > 0 ? task->rate_per_minute : task->rows_per_second * 60;
    if (now <= 0) {
        dialog_complain(console, "%s has no speed to go by yet; press = and type a rate",
                        task->name);
        return;
    }
    const double per_minute = fmax(round(direction > 0 ? now * 2 : now / 2), 1);
    const bool brisk = per_minute >= 6000 || fmod(per_minute, 60) == 0;
    char *setting =
        memory_printf("rate=%s/%s", text_count((uint64_t)(per_minute / (brisk ? 60 : 1))).text,
                      brisk ? "s" : "min");
    send_word(console, setting);
    free(setting);
}

void steering_toggle_file(Console *console, int file)
{
    const RunRow *row = steering_selected(console);
    if (!row)
        return;
    char *setting = memory_printf("%s=%s", status_file_key((StatusFile)file),
                                  runs_task_of(row)->files_on[file] ? "false" : "true");
    send_word(console, setting);
    free(setting);
}

void steering_reload(Console *console, int unused)
{
    (void)unused;
    steering_reload_with(console, NULL, 0);
}

void steering_clear(Console *console, int all)
{
    const RunRow *row = steering_selected(console);
    if (!row)
        return;
    const RunStatus *status = &row->run->status;
    char *run = memory_strdup(status->run);
    if (all ? dialog_confirm(console, "Forget every run that has ended, with its log? A job's "
                                      "latest stays if it can be resumed or reloaded.")
            : !status_has_ended(status->state) ||
                  dialog_confirm(console,
                                 "Forget this run of %s, with its log and its list of rejects? "
                                 "Tables and status files stay.",
                                 status->job))
        steering_run(console, "clear", (const char *const[]){"clear", run}, all ? 1 : 2);
    free(run);
}
