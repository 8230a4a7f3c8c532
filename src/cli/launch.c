/* Runs a job here or in the background, and the commands that describe one: load, extract, run,
 * check. */
#include "cli/launch.h"

#include "base/file.h"
#include "base/path.h"
#include "cli/report.h"
#include "control/control_file.h"
#include "control/setting_list.h"
#include "io/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    unsigned flags;
    bool shows_bar;
    int parent; /* a pipe to the process that waits for a detached job to start; else -1 */
} Audience;

static void show_note(void *context, const char *text)
{
    const Audience *audience = context;
    if (audience->shows_bar)
        report_clear_progress();
    fprintf(stderr, "%s\n", text);
}

static void show_progress(void *context, const RunStatus *status)
{
    const Audience *audience = context;
    if (audience->shows_bar)
        report_progress(status);
}

/* A detached job lets go of the terminal and of its parent once it takes commands. */
static void show_start(void *context, const RunStatus *status)
{
    const Audience *audience = context;
    if (audience->parent < 0)
        return;
    fprintf(stderr, "%s: running in the background (run %s)\n", status->job, status->run);
    if (audience->flags & FLAG_JSON)
        report_json(status);
    fflush(stdout);
    setsid();
    const int nowhere = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nowhere, fd);
    if (nowhere > STDERR_FILENO)
        close(nowhere);
    file_write_fd(audience->parent, span_of("!"));
    close(audience->parent);
}

JobOptions launch_options(Call *call, Span control_file)
{
    const char **words = ARENA_NEW(&call->arena, const char *, call->word_count + 2);
    words[0] = call->command->name;
    memcpy(words + 1, call->words, call->word_count * sizeof *words);
    words[call->word_count + 1] = "--dry-run";
    const bool dry_run = call->flags & FLAG_DRY_RUN;
    return (JobOptions){
        .mode = call->flags & FLAG_RESUME  ? RUN_RESUME
                : call->flags & FLAG_AGAIN ? RUN_AGAIN
                                           : RUN_PLAIN,
        .dry_run = dry_run,
        .check_only = call->command->run == cli_check,
        .has_no_input = call->host.challenge,
        .output_is_taken = call->host.challenge        ? "the console"
                           : call->flags & FLAG_DETACH ? "--detach"
                           : call->flags & FLAG_JSON   ? "--json"
                                                       : NULL,
        .launch = {path_canonical(&call->arena, "."), words, call->word_count + 1 + dry_run},
        .control_file = control_file,
    };
}

static ExitCode run_checked_job(Job *job, const Audience *audience)
{
    Error error;
    const bool ran = job_run(job, &error);
    if (audience->shows_bar)
        report_clear_progress();
    if (!ran)
        return report_error(&error);
    report_summary(stderr, job_status(job), false);
    if (audience->flags & FLAG_JSON)
        report_json(job_status(job));
    return job_status(job)->exit;
}

static bool approve_truncates(Call *call, const Job *job)
{
    const RunStatus *status = job_status(job);
    for (size_t i = 0; call->host.challenge && i < status->task_count; i++) {
        const TaskStatus *task = &status->tasks[i];
        const char *question = arena_printf(
            &call->arena, "%s will delete every row of %s in %s. To go on, type the table's name.",
            status->job, task->table, task->target);
        if (job_will_truncate(job, i) && !call->host.challenge(question, task->table)) {
            report_line("nothing was done: the name %s was not typed", task->table);
            return false;
        }
    }
    return true;
}

static bool writes_to_terminal(const Settings *settings)
{
    for (size_t i = 0; i < settings->task_count; i++)
        if (settings->tasks[i]->kind == TASK_EXTRACT &&
            destination_is_output(settings->tasks[i]->values[OPTION_DESTINATION].text))
            return isatty(STDOUT_FILENO);
    return false;
}

static ExitCode run_here(Call *call, Settings *settings, const JobOptions *options,
                         const char *path, int parent)
{
    const char *terminal = getenv("TERM");
    Audience audience = {
        .flags = call->flags,
        .shows_bar = parent < 0 && isatty(STDERR_FILENO) && terminal &&
                     strcmp(terminal, "dumb") != 0 && !writes_to_terminal(settings),
        .parent = parent,
    };
    Job *job =
        job_new(settings, options, (JobObserver){show_note, show_start, show_progress, &audience});
    Diagnostics diagnostics = {0};
    ExitCode code = job_check(job, &diagnostics);
    report_diagnostics(&diagnostics, path);
    if (code == EXIT_DONE && options->check_only)
        fprintf(stderr, "%s: ready to run\n", job_status(job)->job);
    else if (code == EXIT_DONE)
        code = approve_truncates(call, job) ? run_checked_job(job, &audience) : EXIT_REFUSED;
    diagnostics_free(&diagnostics);
    job_free(job);
    return code;
}

static ExitCode run_detached(Call *call, Settings *settings, const JobOptions *options,
                             const char *path)
{
    int started[2];
    fflush(NULL);
    const pid_t child = pipe2(started, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        report_line("cannot start a process: %m");
        return EXIT_FAILED;
    }
    if (child == 0) {
        close(started[0]);
        _exit((int)run_here(call, settings, options, path, started[1]));
    }
    close(started[1]);
    char byte;
    int ending;
    const bool running = TEMP_FAILURE_RETRY(read(started[0], &byte, 1)) == 1;
    close(started[0]);
    if (running)
        return EXIT_DONE;
    return waitpid(child, &ending, 0) == child && WIFEXITED(ending) ? (ExitCode)WEXITSTATUS(ending)
                                                                    : EXIT_FAILED;
}

ExitCode launch_job(Call *call, Settings *settings, const JobOptions *options, const char *path,
                    const Diagnostics *diagnostics)
{
    report_diagnostics(diagnostics, path);
    if (diagnostics->count > 0)
        return EXIT_REFUSED;
    return call->flags & FLAG_DETACH ? run_detached(call, settings, options, path)
                                     : run_here(call, settings, options, path, -1);
}

/* Applies the command line's settings and runs the job. Frees `settings` and `diagnostics`. */
static ExitCode launch(Call *call, Settings *settings, Span control_file, Diagnostics *diagnostics)
{
    for (size_t i = call->command->operand_count; i < call->word_count; i++)
        setting_list_apply(settings, call->words[i], diagnostics);
    settings_finish(settings, diagnostics);
    const JobOptions options = launch_options(call, control_file);
    const ExitCode code = launch_job(call, settings, &options, call->words[0], diagnostics);
    diagnostics_free(diagnostics);
    settings_free(settings);
    return code;
}

/* The job and its one task are named after the file. */
static void describe_task(Settings *settings, TaskKind kind, const char *file, const char *target,
                          Diagnostics *diagnostics)
{
    const bool loads = kind == TASK_LOAD;
    const char *name = strcmp(file, "-") != 0 ? path_name(file) : loads ? "stdin" : "stdout";
    const Setting given[] = {{.key = loads ? "source" : "destination", .value = file},
                             {.key = "target", .value = target}};
    settings_init(settings, name);
    settings_add_task(settings, kind, name, 0);
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        Change change;
        Error error;
        if (settings_prepare(settings, &given[i], "", &change, &error))
            settings_apply(settings, &change);
        else
            diagnostics_add(diagnostics, 0, "%s", error.message);
    }
}

void launch_describe_load(Settings *settings, const char *source, const char *target,
                          Diagnostics *diagnostics)
{
    describe_task(settings, TASK_LOAD, source, target, diagnostics);
}

ExitCode cli_extract(Call *call)
{
    Settings settings;
    Diagnostics diagnostics = {0};
    describe_task(&settings, TASK_EXTRACT, call->words[1], call->words[0], &diagnostics);
    return launch(call, &settings, span_of(""), &diagnostics);
}

ExitCode cli_load(Call *call)
{
    Settings settings;
    Diagnostics diagnostics = {0};
    launch_describe_load(&settings, call->words[0], call->words[1], &diagnostics);
    return launch(call, &settings, span_of(""), &diagnostics);
}

ExitCode cli_run(Call *call)
{
    const char *path = call->words[0];
    Buffer text = {0};
    ExitCode code = EXIT_REFUSED;
    if (file_read(path, CONTROL_FILE_LONGEST, &text)) {
        Settings settings;
        Diagnostics diagnostics = {0};
        control_file_parse(buffer_span(&text), path, &settings, &diagnostics);
        code = launch(call, &settings, buffer_span(&text), &diagnostics);
    } else if (text.length > CONTROL_FILE_LONGEST) {
        report_line("%s is over 1 MB, too large for a control file; to load data, use gantry load",
                    path);
    } else {
        report_line("cannot read %s: %m", path);
    }
    buffer_free(&text);
    return code;
}

ExitCode cli_check(Call *call)
{
    return cli_run(call);
}
