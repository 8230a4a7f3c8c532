#include "ui/detail.h"

#include "base/path.h"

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
    return task->message[0]
               ? MIN((int)strlen(task->message) / MAX(COLS - 2 * MARGIN, 1) + 1, MOST_REASON_LINES)
               : 0;
}

int detail_height(const RunRow *row)
{
    const TaskStatus *task = runs_task_of(row);
    return FACT_LINES + reason_lines(task) + partition_rows(task) + 2;
}

static void draw_heading(const TaskStatus *task, int y)
{
    /* Folders give way first, so that the target stays in sight. */
    Buffer title = {0};
    for (int brevity = 0; brevity < 4; brevity++) {
        title.length = 0;
        if (brevity < 3 && strcmp(task->name, path_name(task->source)) != 0)
            buffer_printf(&title, "%s: ", task->name);
        buffer_printf(&title, "%s %s %s %s (%s)",
                      brevity > 0 ? path_name(task->source) : task->source, draw_glyph(GLYPH_ARROW),
                      brevity > 1 ? path_name(task->target) : task->target, task->table,
                      task->operation);
        if (draw_width(buffer_span(&title)) <= COLS - 4)
            break;
    }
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
    int x = draw_fact(y, MARGIN, "rate", STYLE_BOLD, task->rate);
    x = draw_fact(y, x, "streams", STYLE_PLAIN, text_count(task->streams).text);
    x = draw_fact(y, x, "rejects", task->counts.rejected ? STYLE_WARNING : STYLE_PLAIN,
                  text_count(task->counts.rejected).text);
    if (strcasecmp(task->max_rejects, "unlimited") != 0) {
        const bool plain = task->max_rejects[strspn(task->max_rejects, "0123456789")] == '\0';
        x = draw_fact(y, x - CELL_GAP + 1, "of", STYLE_PLAIN,
                      plain ? text_count(strtoull(task->max_rejects, NULL, 10)).text
                            : task->max_rejects);
    }
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        x = draw_fact(y, x, status_file_name(file), task->files_on[file] ? STYLE_BOLD : STYLE_DIM,
                      task->files_on[file] ? "on" : "off") -
            1;
}

static void draw_speed(const RunRow *row, const TaskStatus *task, int y)
{
    const Run *run = row->run;
    const size_t width = (size_t)MAX(MIN(COLS - 50, RUNS_HISTORY), 0);
    const size_t count = MIN(run->speed_count, width);
    int x = MARGIN + draw_text(y, MARGIN, COLS, STYLE_DIM, span_of("rows/s "));
    draw_sparkline(y, x, run->speeds + run->speed_count - count, count);
    x += (int)width + CELL_GAP;
    if (task->state == STATE_PAUSED)
        draw_text(y, x, COLS, STYLE_WARNING, span_of("paused; p resumes"));
    else if (task->held_back[0])
        draw_fact(y, x, "held back by", STYLE_PLAIN, task->held_back);
}

/* Returns the next free line. */
static int draw_outcome(const RunRow *row, const TaskStatus *task, int y, int end)
{
    const RunStatus *status = &row->run->status;
    Span reason = span_of(task->message);
    for (int lines = reason_lines(task); reason.length > 0 && y < end; lines--) {
        const Span piece = lines > 1 ? draw_fitting(reason, COLS - MARGIN - 1) : reason;
        draw_text(y++, MARGIN, COLS, detail_style(task->state), piece);
        reason = span_from(reason, piece.length);
    }
    if (y >= end)
        return y;
    if (task->state == STATE_DONE)
        draw_format(y, MARGIN, COLS, STYLE_PLAIN, "%s read, %s %s, %s rejected, %s skipped",
                    text_count(counts_read(task->counts)).text,
                    text_count(task->counts.loaded).text, status->dry_run ? "would load" : "loaded",
                    text_count(task->counts.rejected).text, text_count(task->counts.skipped).text);
    else if (!status_has_ended(status->state))
        draw_text(y, MARGIN, COLS, STYLE_DIM,
                  span_of(task->state == STATE_WAITING ? "waiting for its turn" : ""));
    else if (status->exit == EXIT_REJECT_LIMIT)
        draw_text(y, MARGIN, COLS, STYLE_PLAIN,
                  span_of("To go on, type :resume and a setting, such as max_rejects=unlimited"));
    else
        draw_text(y, MARGIN, COLS, STYLE_PLAIN, span_of("p resumes it"));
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
    draw_bar(y, x, bar, detail_style(task->state), progress);
    x += bar;
    draw_format(y, x, PERCENT, STYLE_PLAIN, " %3d%%", (int)(progress * 100));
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
            draw_right(y, x, width, STYLE_DIM, "LOADED  REJ'D");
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
    draw_heading(task, y++);
    draw_settings(task, y++);
    if (y < end && (task->state == STATE_RUNNING || task->state == STATE_PAUSED))
        draw_speed(row, task, y++);
    else
        y = draw_outcome(row, task, y, end);
    draw_partitions(task, y + (end - y > partition_rows(task) + 1), end);
}
