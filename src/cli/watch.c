/* The commands that look at a job or steer it: jobs, status, wait, log and cmd. */
#include "cli/cli.h"

#include "base/file.h"
#include "base/utf8.h"
#include "cli/report.h"
#include "run/channel.h"

#include <stdlib.h>
#include <time.h>

enum { ENDED_JOBS_LISTED = 20, JOB_COLUMN_WIDTH = 20, LARGEST_LOG = 1 << 30 };

static void print_job_row(const RunStatus *status)
{
    const Counts counts = status_counts(status);
    const int padding = JOB_COLUMN_WIDTH - (int)utf8_count(span_of(status->job));
    printf("%s%*s %-8s %3d%% %12s %9s  %s%s\n", status->job, padding > 0 ? padding : 0, "",
           status_state_name(status->state), (int)(status_progress(status) * 100),
           text_count(counts.loaded).text, text_count(counts.rejected).text, status->run,
           status->dry_run        ? " dry run"
           : status->reload_of[0] ? " reload"
                                  : "");
}

ExitCode cli_jobs(Call *call)
{
    const bool json = call->flags & FLAG_JSON;
    size_t count;
    const char **ids = folder_list(&call->arena, &count);
    size_t listed = 0;
    size_t ended = 0;
    for (size_t i = 0; i < count; i++) {
        Arena arena = {0};
        RunStatus status;
        if (folder_read_status(ids[i], &arena, &status) &&
            (json || (!status.is_instance &&
                      (!status_has_ended(status.state) || ++ended <= ENDED_JOBS_LISTED)))) {
            if (json) {
                char *text = status_to_json(&status);
                printf("%s%s", listed ? ",\n " : "[", text);
                free(text);
            } else {
                if (listed == 0)
                    printf("%-*s %-8s %4s %12s %9s  %s\n", JOB_COLUMN_WIDTH, "JOB", "STATE", "DONE",
                           "LOADED", "REJECTED", "RUN");
                print_job_row(&status);
            }
            listed++;
        }
        arena_free(&arena);
    }
    if (json)
        puts(listed ? "]" : "[]");
    else if (listed == 0)
        puts("No job has run yet. Start one with gantry load or gantry run, or try gantry demo.");
    else if (ended > ENDED_JOBS_LISTED)
        printf("and %zu older, which the console and --json list\n", ended - ENDED_JOBS_LISTED);
    return EXIT_DONE;
}

static void print_status(const Call *call, const RunStatus *status, bool with_partitions)
{
    if (call->flags & FLAG_JSON)
        report_json(status);
    else
        report_summary(stdout, status, with_partitions);
}

ExitCode cli_status(Call *call)
{
    RunStatus status;
    Error error;
    if (!folder_find(call->words[0], false, &call->arena, &status, &error))
        return report_error(&error);
    print_status(call, &status, true);
    return EXIT_DONE;
}

ExitCode cli_wait(Call *call)
{
    RunStatus status;
    Error error;
    if (!folder_find(call->words[0], false, &call->arena, &status, &error))
        return report_error(&error);
    folder_wait(status.run);
    if (!folder_find(status.run, false, &call->arena, &status, &error))
        return report_error(&error);
    print_status(call, &status, false);
    return status.exit;
}

ExitCode cli_log(Call *call)
{
    RunStatus status;
    Error error;
    if (!folder_find(call->words[0], false, &call->arena, &status, &error))
        return report_error(&error);
    Buffer log = {0};
    file_read(folder_file(status.run, FOLDER_LOG, &call->arena), LARGEST_LOG, &log);
    fputs(buffer_text(&log), stdout);
    buffer_free(&log);
    for (const TaskStatus *task = status.tasks; task < status.tasks + status.task_count; task++) {
        report_rejects(stdout, &status, task, "", UINT64_MAX);
        RunStatus instance;
        for (size_t i = 1; i <= task->instances; i++)
            if (folder_find_instance(&status, task, i, &call->arena, &instance))
                report_rejects(stdout, &instance, instance.tasks, "", UINT64_MAX);
    }
    return EXIT_DONE;
}

Order cli_read_order(const char *const *words, size_t count, Arena *arena)
{
    static const char application[] = ",APPL=";
    Order order = {words[0], "", ""};
    size_t next = 1;
    const char *marker = strcasestr(order.job, application);
    if (marker) {
        Span rest = span_of(marker + strlen(application));
        const Span id = span_cut(&rest, ',');
        order = (Order){arena_copy(arena, order.job, (size_t)(marker - order.job)),
                        arena_copy(arena, id.data, id.length), rest.data};
    } else if (count > 2 && !strchr(words[1], '=')) {
        order.id = words[next++];
    }
    for (; next < count; next++)
        order.command =
            arena_printf(arena, "%s%s%s", order.command, order.command[0] ? "," : "", words[next]);
    return order;
}

static bool send_order(Call *call, const Order *order, Buffer *answer, Error *error)
{
    RunStatus status;
    if (!order->command[0])
        return error_refuse(error, "usage: gantry cmd %s", call->command->usage);
    if (!folder_find(order->job, true, &call->arena, &status, error))
        return false;
    if (status.state == STATE_DONE)
        return error_refuse(error, "%s is not running: it is done", status.job);
    if (status_has_ended(status.state))
        return error_refuse(error,
                            "%s is not running (%s); to start it again, use: gantry resume %s",
                            status.job, status_state_name(status.state), status.job);
    return channel_ask(status.run, order->id, order->command, answer, error);
}

ExitCode cli_cmd(Call *call)
{
    const Order order = cli_read_order(call->words, call->word_count, &call->arena);
    Buffer answer = {0};
    Error error;
    const bool ok = send_order(call, &order, &answer, &error);
    fputs(buffer_text(&answer), stdout);
    buffer_free(&answer);
    return ok ? EXIT_DONE : report_error(&error);
}
