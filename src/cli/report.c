#include "cli/report.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/utf8.h"
#include "run/folder.h"
#include "run/journal_reader.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { REJECTS_IN_SUMMARY = 5, REJECTS_IN_DRY_RUN = 20, BAR_WIDTH = 20, USUAL_WIDTH = 80 };

void report_line(const char *format, ...)
{
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_adopt(&arena, memory_vprintf(format, arguments));
    va_end(arguments);
    fprintf(stderr, "gantry: %s\n", text_escaped(&arena, text_masked(&arena, text)));
    arena_free(&arena);
}

ExitCode report_error(const Error *error)
{
    report_line("%s", error->message);
    return error->code;
}

void report_diagnostics(const Diagnostics *diagnostics, const char *path)
{
    for (size_t i = 0; i < diagnostics->count; i++) {
        const Diagnostic *item = &diagnostics->items[i];
        if (item->line)
            report_line("%s:%zu: %s", path, item->line, item->message);
        else
            report_line("%s", item->message);
    }
}

void report_json(const RunStatus *status)
{
    char *json = status_to_json(status);
    puts(json);
    free(json);
}

void report_clear_progress(void)
{
    fputs("\r\033[K", stderr);
}

void report_progress(const RunStatus *status)
{
    const TaskStatus *task = status_current_task(status);
    const double progress = status_task_progress(task);
    const Counts counts = counts_sum(task->counts, task->pending);
    Buffer line = {0};
    for (int i = 0; i < BAR_WIDTH && progress >= 0; i++)
        buffer_printf(&line, "%s%c", i ? "" : "[", i < (int)(progress * BAR_WIDTH) ? '#' : '-');
    if (progress >= 0)
        buffer_printf(&line, "] %3d%%  ", (int)(progress * 100));
    buffer_printf(&line, "%s rows", text_count(counts.loaded).text);
    if (counts.rejected > 0)
        buffer_printf(&line, "  %s rejected", text_count(counts.rejected).text);
    if (task->state != STATE_RUNNING)
        buffer_printf(&line, "  %s", status_state_name(task->state));
    else if (task->seconds_left >= 0 || progress < 0)
        buffer_printf(&line, "  %s/s", text_count((uint64_t)(task->rows_per_second + 0.5)).text);
    if (task->seconds_left >= 0)
        buffer_printf(&line, "  %s left", text_duration(task->seconds_left).text);
    if (status->task_count > 1)
        buffer_printf(&line, "  %s", task->name);
    struct winsize size;
    const size_t width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
    /* No character is wider than its bytes are many, so this never wraps. */
    fprintf(stderr, "\r%.*s\033[K", SPAN_ARGS(utf8_head(buffer_span(&line), width - 1)));
    buffer_free(&line);
}

uint64_t report_rejects(FILE *out, const RunStatus *status, const TaskStatus *task,
                        const char *indent, uint64_t most)
{
    Arena arena = {0};
    Buffer line = {0};
    JournalReader reader;
    uint64_t count = 0;
    if (task->journal[0] &&
        journal_reader_open(&reader, folder_file(status->run, path_name(task->journal), &arena))) {
        for (Reject reject;
             count < most && journal_reader_next(&reader, PLACE_LAST, &reject) && !ferror(out);) {
            if (!fault_rejects(reject.code))
                continue;
            line.length = 0;
            reject_format(&reject, &line);
            fprintf(out, "%s%s\n", indent, buffer_text(&line));
            count++;
        }
        journal_reader_close(&reader);
    }
    buffer_free(&line);
    arena_free(&arena);
    return count;
}

static const char *quoted_job(const RunStatus *status, Buffer *quoted)
{
    text_shell_quote(quoted, status->job);
    return buffer_text(quoted);
}

static void print_counts(FILE *out, const char *label, Counts counts, const char *verb)
{
    fprintf(out, "%s%s read, %s %s, %s rejected, %s skipped\n", label,
            text_count(counts_read(counts)).text, text_count(counts.loaded).text, verb,
            text_count(counts.rejected).text, text_count(counts.skipped).text);
}

static void print_details(FILE *out, const TaskStatus *task, bool dry_run)
{
    fprintf(out, "    rate %s, %s %zu, max_rejects %s", task->rate,
            task->instances ? "running instances" : "streams", task->streams, task->max_rejects);
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        fprintf(out, ", %s %s", status_file_name(file), task->files_on[file] ? "on" : "off");
    fputc('\n', out);
    if (task->held_back[0] && status_task_progress(task) < 0)
        fprintf(out, "    %s rows/s, held back by %s\n",
                text_count((uint64_t)(task->rows_per_second + 0.5)).text, task->held_back);
    else if (task->held_back[0])
        fprintf(out, "    %d%% done, %s rows/s, %s left, held back by %s\n",
                (int)(status_task_progress(task) * 100),
                text_count((uint64_t)(task->rows_per_second + 0.5)).text,
                task->seconds_left >= 0 ? text_duration(task->seconds_left).text : "unknown time",
                task->held_back);
    for (size_t i = 0; i < task->partition_count; i++) {
        fprintf(out, "    partition %zu: ", task->partitions[i].number);
        print_counts(out, "", task->partitions[i].counts, status_verb(task, dry_run));
    }
}

static void print_task(FILE *out, const RunStatus *status, const TaskStatus *task, bool details)
{
    const bool never_ran = task->state == STATE_WAITING && status_has_ended(status->state);
    if (status_is_extract(task))
        fprintf(out, "  %s, %s%s -> %s", task->target, task->table[0] ? "table " : "query",
                task->table, task->destination);
    else
        fprintf(out, "  %s -> %s%s%s, table %s", task->source, path_name(task->transform),
                task->transform[0] ? " -> " : "", task->target, task->table);
    if (status->task_count > 1)
        fprintf(out, " (%s: %s)", task->name,
                never_ran ? "not run" : status_state_name(task->state));
    print_counts(out, "\n    ", task->counts, status_verb(task, status->dry_run));
    if (details)
        print_details(out, task, status->dry_run);
    const uint64_t shown = report_rejects(
        out, status, task, "    ", status->dry_run ? REJECTS_IN_DRY_RUN : REJECTS_IN_SUMMARY);
    if (shown > 0 && shown < task->counts.rejected) {
        Buffer job = {0};
        fprintf(out, "    and %s more: gantry log %s\n",
                text_count(task->counts.rejected - shown).text, quoted_job(status, &job));
        buffer_free(&job);
    }
    if (task->counts.rejected > 0 && task->files_on[STATUS_ERR] && !status->dry_run)
        fprintf(out, "    the rejected records %s in %s\n", status->reload_of[0] ? "stay" : "are",
                task->err_file);
    if (task->message[0])
        fprintf(out, "    %s\n", task->message);
}

static bool has_rejects_to_reload(const RunStatus *status)
{
    for (const TaskStatus *task = status->tasks; task < status->tasks + status->task_count; task++)
        if (task->counts.rejected > 0 && task->files_on[STATUS_ERR] && !status_is_extract(task))
            return true;
    return false;
}

void report_summary(FILE *out, const RunStatus *status, bool with_partitions)
{
    const double seconds =
        (status->finished > 0 ? status->finished : clock_wall()) - status->started;
    const bool ended = status_has_ended(status->state);
    fprintf(out, "%s: %s%s%s%s", status->job, status->reload_of[0] ? "reload " : "",
            status->dry_run ? "dry run " : "", status_state_name(status->state),
            ended && status->exit == EXIT_REJECTS ? " with rejects" : "");
    if (!ended || status->finished > 0)
        fprintf(out, " %s %s", status->state == STATE_DONE ? "in" : "after",
                text_duration(seconds).text);
    fprintf(out, " (run %s)\n", status->run);
    for (size_t i = 0; i < status->task_count; i++)
        print_task(out, status, &status->tasks[i], with_partitions);
    if (status->state == STATE_DONE && !status->dry_run && has_rejects_to_reload(status)) {
        Buffer job = {0};
        fprintf(out, "To try them again, corrected or with a hint: gantry reload %s [SETTING]\n",
                quoted_job(status, &job));
        buffer_free(&job);
    }
    if (ended && status->state != STATE_DONE && !status->dry_run && status_can_resume(status)) {
        Buffer job = {0};
        fprintf(out, "%s: gantry resume %s%s\n",
                status_is_extract(status_current_task(status)) ? "To start it again" : "To go on",
                quoted_job(status, &job),
                status->exit == EXIT_REJECT_LIMIT
                    ? " SETTING, with a hint above or a higher max_rejects"
                    : "");
        buffer_free(&job);
    }
}
