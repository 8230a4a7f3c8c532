#include "ui/detail.h"

#include "base/clock.h"
#include "base/path.h"
#include "ui/mend.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    MARGIN = 3,
    FACT_LINES = 3, /* with the rule */
    MOST_REASON_LINES = 3,
    NARROWEST_CELL = 37,
    WIDEST_CELL = 78,
    CELL_GAP = 3,
    USUAL_PARTITION_ROWS = 8,
};

Style detail_style(RunState state)
{
    static const Style styles[STATE_COUNT] = {
        [STATE_WAITING] = STYLE_DIM,     [STATE_RUNNING] = STYLE_ACCENT,
        [STATE_PAUSED] = STYLE_WARNING,  [STATE_DONE] = STYLE_GOOD,
        [STATE_STOPPED] = STYLE_WARNING, [STATE_FAILED] = STYLE_BAD,
        [STATE_DEAD] = STYLE_BAD,
    };
    return styles[state];
}

ShortText detail_instead_of_bar(const TaskStatus *task)
{
    ShortText out = {""};
    const double silence = floor(clock_wall() - task->last_record_at);
    if (!task->pipe || (task->state != STATE_RUNNING && task->state != STATE_PAUSED))
        return task->pipe ? (ShortText){"pipe"} : out;
    if (task->last_record_at == 0 || silence < 2)
        return task->last_record_at > 0 ? (ShortText){"flowing"} : (ShortText){"no data yet"};
    snprintf(out.text, sizeof out.text, "last %.16s ago", text_duration(silence).text);
    return out;
}

static int most_columns(void)
{
    return MAX((COLS - MARGIN + CELL_GAP - 1) / (NARROWEST_CELL + CELL_GAP - 1), 1);
}

/* Two columns where they fit, and more only when the partitions are many. */
static int partition_rows(const TaskStatus *task)
{
    const int count = (int)task->partition_count;
    const int columns = MIN(MAX(count / USUAL_PARTITION_ROWS, 2), most_columns());
    return (count + columns - 1) / columns;
}

static int reason_lines(const TaskStatus *task)
{
    return MIN(draw_count_lines(span_of(task->message), COLS - MARGIN - 1, MOST_REASON_LINES),
               MOST_REASON_LINES);
}

int detail_height(const RunRow *row)
{
    const TaskStatus *task = runs_task_of(row);
    return FACT_LINES + reason_lines(task) + partition_rows(task) + 2;
}

static bool is_stalled(const TaskStatus *task)
{
    enum { SILENT_SECONDS = 5 };
    if (strcmp(task->held_back, "a lock") == 0)
        return true;
    size_t silent = 0;
    while (silent < task->history_count && task->history[task->history_count - 1 - silent] == 0)
        silent++;
    return silent >= SILENT_SECONDS && task->rows_per_second == 0 && task->held_back[0] &&
           strcmp(task->held_back, "the rate limit") != 0 &&
           !(task->pipe && strcmp(task->held_back, "the source") == 0);
}

const char *detail_state_name(const RunRow *row)
{
    const RunStatus *status = &row->run->status;
    const RunState state = runs_state_of(row);
    if (state == STATE_RUNNING && is_stalled(runs_task_of(row)))
        return "stalled";
    if (state == STATE_WAITING && status_has_ended(status->state))
        return "not run";
    return state == STATE_DONE && status->dry_run ? "dry run" : status_state_name(state);
}

void detail_describe(const RunRow *row, const char *news, int width, Buffer *title)
{
    /* The source and the folders give way first, so that the target stays in sight. */
    const TaskStatus *task = runs_task_of(row);
    const RunStatus *status = &row->run->status;
    const bool of_all = news && row->task == RUNS_WHOLE_JOB && status->task_count > 1;
    const char *name = news && row->task == RUNS_WHOLE_JOB ? status->job : task->name;
    for (int brevity = 0; brevity < 5; brevity++) {
        title->length = 0;
        const bool names_source = brevity < 4 && !of_all && !(news && brevity > 1);
        if (news)
            buffer_printf(title, "%s: %s  ", name, news);
        else if (brevity < 3 &&
                 strcmp(name,
                        path_name(status_is_extract(task) ? task->destination : task->source)) != 0)
            buffer_printf(title, "%s: ", name);
        if (status_is_extract(task) && !of_all) {
            buffer_printf(title, "%s %s %s %s (extract)",
                          brevity > 2 ? path_name(task->target) : task->target,
                          task->table[0] ? task->table : "query", draw_glyph(GLYPH_ARROW),
                          brevity > 0 ? path_name(task->destination) : task->destination);
        } else {
            if (names_source)
                buffer_printf(title, "%s ", brevity > 0 ? path_name(task->source) : task->source);
            if (task->transform[0] && !news)
                buffer_printf(title, "%s %s ", draw_glyph(GLYPH_ARROW), path_name(task->transform));
            buffer_printf(title, "%s %s", draw_glyph(GLYPH_ARROW),
                          brevity > 2 ? path_name(task->target) : task->target);
            if (!of_all)
                buffer_printf(title, " %s (%s%s)", task->table, task->truncates ? "truncate, " : "",
                              task->operation);
        }
        if (draw_width(buffer_span(title)) <= width)
            break;
    }
}

void detail_draw_no_job(Area area)
{
    if (area.height > 1)
        draw_text(area.top + 1, MARGIN, COLS, STYLE_PLAIN,
                  span_of("No job is selected. Press 1 for the Jobs screen."));
}

static void draw_heading(const RunRow *row, int y)
{
    Buffer title = {0};
    detail_describe(row, NULL, COLS - 4, &title);
    draw_rule(y, buffer_text(&title));
    buffer_free(&title);
}

static int draw_fact(int y, int x, const char *label, Style style, const char *value)
{
    x += draw_format(y, x, COLS, STYLE_DIM, "%s ", label);
    return x + draw_text(y, x, COLS, style, span_of(value)) + CELL_GAP;
}

static void draw_settings(const TaskStatus *task, int y)
{
    const uint64_t rejected =
        counts_read(task->counts) > 0 ? task->counts.rejected : task->pending.rejected;
    int x = draw_fact(y, MARGIN, "rate", STYLE_BOLD, task->rate);
    x = draw_fact(y, x, task->instances ? "instances" : "streams", STYLE_PLAIN,
                  text_count(task->streams).text);
    if (task->instances)
        x = draw_fact(y, x - CELL_GAP + 1, "of", STYLE_PLAIN, text_count(task->instances).text);
    x = draw_fact(y, x, "rejects", rejected ? STYLE_WARNING : STYLE_PLAIN,
                  text_count(rejected).text);
    if (strcasecmp(task->max_rejects, "unlimited") != 0) {
        const bool plain = task->max_rejects[strspn(task->max_rejects, "0123456789")] == '\0';
        x = draw_fact(
            y, x - CELL_GAP + 1, task->pipe == PIPE_NAMED ? "/ hourly" : "of", STYLE_PLAIN,
            plain ? text_count(strtoull(task->max_rejects, NULL, 10)).text : task->max_rejects);
    }
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        x = draw_fact(y, x, status_file_name(file), task->files_on[file] ? STYLE_BOLD : STYLE_DIM,
                      task->files_on[file] ? "on" : "off") -
            1;
}

static void draw_speed(const TaskStatus *task, int y)
{
    const size_t width = (size_t)MAX(MIN(COLS - 42, STATUS_HISTORY), 0);
    const size_t count = MIN(task->history_count, width);
    int x = MARGIN + draw_text(y, MARGIN, COLS, STYLE_DIM, span_of("rows/s "));
    draw_sparkline(y, x, task->history + task->history_count - count, count);
    x += (int)MIN(MAX(count, 10), width) + CELL_GAP;
    if (task->state == STATE_PAUSED)
        draw_text(y, x, COLS, STYLE_WARNING, span_of("paused; p resumes"));
    else if (task->held_back[0])
        draw_fact(y, x, "held back by", STYLE_PLAIN, task->held_back);
}

static void describe_outcome(const RunRow *row, const TaskStatus *task, Buffer *text)
{
    const Run *run = row->run;
    if (run->hints.count > 0) {
        buffer_add_text(text, "applied: ");
        mend_describe_hints(run, text);
    } else if (run->load_is_unfinished) {
        buffer_add_text(text, "The load itself has not finished; p resumes it");
    } else if (task->state == STATE_DONE) {
        buffer_printf(text, "%s read, %s %s, %s rejected, %s skipped",
                      text_count(counts_read(task->counts)).text,
                      text_count(task->counts.loaded).text, status_verb(task, run->status.dry_run),
                      text_count(task->counts.rejected).text,
                      text_count(task->counts.skipped).text);
    } else if (!status_has_ended(run->status.state)) {
        buffer_add_text(text, task->state == STATE_WAITING ? "waiting for its turn" : "");
    } else if (run->is_superseded) {
        buffer_add_text(text, "The job has run again since.");
    } else if (run->status.exit == EXIT_REJECT_LIMIT) {
        buffer_add_text(text, "Enter shows the causes; p resumes it");
    } else if (status_can_resume(&run->status)) {
        buffer_add_text(text, status_is_extract(task) ? "p starts it again" : "p resumes it");
    }
}

/* Returns the next free line. */
static int draw_outcome(const RunRow *row, const TaskStatus *task, int y, int end)
{
    y += draw_wrapped((Area){y, MIN(reason_lines(task), end - y), MARGIN, COLS - MARGIN - 1},
                      detail_style(task->state), span_of(task->message));
    if (y >= end)
        return y;
    Buffer text = {0};
    describe_outcome(row, task, &text);
    draw_text(y, MARGIN, COLS, STYLE_PLAIN, buffer_span(&text));
    buffer_free(&text);
    return y + 1;
}

static void draw_partition(const TaskStatus *task, size_t index, int y, int x, int width)
{
    enum { PERCENT = 5, LOADED = 11, REJECTED = 7 };
    const PartitionStatus *partition = &task->partitions[index];
    const double progress = task->state == STATE_DONE ? 1
                            : partition->bytes_total
                                ? (double)partition->bytes_done / (double)partition->bytes_total
                                : 0;
    const int label =
        (int)strlen(text_count(task->partitions[task->partition_count - 1].number).text);
    const int bar = MAX(width - label - 1 - PERCENT - LOADED - REJECTED, 0);
    draw_right(y, x, label, STYLE_DIM, text_count(partition->number).text);
    x += label + 1;
    if (status_task_progress(task) >= 0) {
        draw_bar(y, x, bar, detail_style(task->state), progress);
        draw_format(y, x + bar, PERCENT, STYLE_PLAIN, " %3d%%", (int)(progress * 100));
    }
    x += bar;
    draw_right(y, x + PERCENT, LOADED, STYLE_PLAIN, text_count(partition->counts.loaded).text);
    draw_right(y, x + PERCENT + LOADED, REJECTED,
               partition->counts.rejected ? STYLE_WARNING : STYLE_DIM,
               text_count(partition->counts.rejected).text);
}

static void draw_partitions(const TaskStatus *task, int y, int end)
{
    const int count = (int)task->partition_count;
    if (count == 0 || end - y < 2)
        return;
    int rows = MIN(partition_rows(task), end - y - 1);
    const int columns = MIN((count + rows - 1) / rows, most_columns());
    const bool cut = rows * columns < count;
    rows -= cut && rows > 1;
    const int width = MIN((COLS - MARGIN - 1 - CELL_GAP * (columns - 1)) / columns, WIDEST_CELL);
    for (int column = 0; column < columns; column++) {
        const int x = MARGIN + column * (width + CELL_GAP);
        draw_text(y, x, width, STYLE_DIM, span_of("PARTITION"));
        if (width >= 30)
            draw_right(y, x, width, STYLE_DIM,
                       status_is_extract(task) ? "WRITTEN  REJ'D" : "LOADED  REJ'D");
        for (int line = 0; line < rows && column * rows + line < count; line++)
            draw_partition(task, (size_t)column * (size_t)rows + (size_t)line, y + 1 + line, x,
                           width);
    }
    if (cut && y + 1 + rows < end)
        draw_format(y + 1 + rows, MARGIN, COLS, STYLE_DIM, "and %d more; :status lists them",
                    count - rows * columns);
}

void detail_draw(const RunRow *row, Area area)
{
    const TaskStatus *task = runs_task_of(row);
    const int end = area.top + area.height;
    int y = area.top;
    draw_heading(row, y++);
    draw_settings(task, y++);
    if (y < end && (task->state == STATE_RUNNING || task->state == STATE_PAUSED))
        draw_speed(task, y++);
    else
        y = draw_outcome(row, task, y, end);
    draw_partitions(task, y + (end - y > partition_rows(task) + 1), end);
}
