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
    }
    arena_free(&arena);
}

void steering_send(Console *console, const char *const *words, size_t count)
{
    const RunRow *row = steering_selected(console);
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
    if (strcasecmp(words[0], "stop") != 0 || status_has_ended(status->state) ||
        dialog_confirm(console, "Stop %s%s%s? It can be resumed.", status->job, whole ? "" : ": ",
                       whole ? "" : runs_task_of(row)->name))
        steering_run(console, "answer", all, length + count);
    arena_free(&arena);
}

static bool can_resume(Console *console, const Run *run, size_t setting_count)
{
    const RunStatus *status = &run->status;
    if (!status_has_ended(status->state) && setting_count > 0)
        dialog_complain(console,
                        "%s is still running; give settings and resume one after the other",
                        status->job);
    else if (!status_has_ended(status->state))
        steering_send(console, (const char *const[]){"resume"}, 1);
    else if (runs_to_resume(&console->runs, run)->status.state == STATE_DONE)
        dialog_complain(console, "%s is done; there is nothing to resume%s", status->job,
                        status->exit == EXIT_REJECTS ? ", but r reloads its rejects" : "");
    else
        return true;
    return false;
}

void steering_relaunch(Console *console, const char *verb, const char *const *settings,
                       size_t count)
{
    const RunRow *row = steering_selected(console);
    if (!row || (strcmp(verb, "resume") == 0 && !can_resume(console, row->run, count)))
        return;
    const Hints *hints = &row->run->hints;
    const char **words = memory_zeroed(2 + hints->count + count, sizeof *words);
    size_t length = 0;
    /* An extract has nothing to reload: it is written anew. */
    words[length++] = status_only_extracts(&row->run->status) ? "resume" : verb;
    words[length++] = row->run->status.run;
    for (size_t i = 0; i < hints->count; i++)
        words[length++] = hints->settings[i];
    for (size_t i = 0; i < count; i++)
        words[length++] = settings[i];
    steering_run(console, verb, words, length);
    free(words);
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
        steering_relaunch(console, "resume", &settings[choice], choice > 0);
    arena_free(&arena);
}

void steering_toggle_pause(Console *console, int unused)
{
    (void)unused;
    const RunRow *row = steering_selected(console);
    const RunStatus *load = row ? &runs_to_resume(&console->runs, row->run)->status : NULL;
    if (load && status_has_ended(load->state) && load->exit == EXIT_REJECT_LIMIT)
        resume_at_limit(console, load);
    else if (row &&
             (runs_state_of(row) == STATE_PAUSED || status_has_ended(row->run->status.state)))
        steering_relaunch(console, "resume", NULL, 0);
    else if (row)
        steering_send(console, (const char *const[]){"pause"}, 1);
}

void steering_stop(Console *console, int unused)
{
    (void)unused;
    steering_send(console, (const char *const[]){"stop"}, 1);
}

/* Doubles or halves the limit; without one, halves the present speed. */
void steering_change_rate(Console *console, int direction)
{
    const RunRow *row = steering_selected(console);
    if (!row)
        return;
    const TaskStatus *task = runs_task_of(row);
    const bool ended = status_has_ended(row->run->status.state);
    if (!ended && direction > 0 && strcasecmp(task->rate, "unlimited") == 0) {
        dialog_complain(console, "%s has no rate limit", task->name);
        return;
    }
    const double now =
        task->rate_per_minute > 0 ? task->rate_per_minute : task->rows_per_second * 60;
    if (!ended && now <= 0) {
        dialog_complain(console, "%s has no speed to go by yet; press = and type a rate",
                        task->name);
        return;
    }
    const double per_minute = fmax(round(direction > 0 ? now * 2 : now / 2), 1);
    const bool brisk = per_minute >= 6000 || fmod(per_minute, 60) == 0;
    char *setting =
        memory_printf("rate=%s/%s", text_count((uint64_t)(per_minute / (brisk ? 60 : 1))).text,
                      brisk ? "s" : "min");
    steering_send(console, (const char *const[]){setting}, 1);
    free(setting);
}

void steering_toggle_file(Console *console, int file)
{
    const RunRow *row = steering_selected(console);
    if (!row)
        return;
    char *setting = memory_printf("%s=%s", status_file_key((StatusFile)file),
                                  runs_task_of(row)->files_on[file] ? "false" : "true");
    steering_send(console, (const char *const[]){setting}, 1);
    free(setting);
}

void steering_reload(Console *console, int unused)
{
    (void)unused;
    steering_relaunch(console, "reload", NULL, 0);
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
