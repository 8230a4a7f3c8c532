#include "ui/detail.h"

#include "base/clock.h"
#include "base/path.h"
#include "ui/mend.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    MARGIN = 3,
    FACT_LINES = 2, /* the rule, and the speed or the outcome */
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
    if (silence < 10) /* a duration so short would have tenths */
        snprintf(out.text, sizeof out.text, "last %ds ago", (int)silence);
    else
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
    return x + draw_text(y, x, COLS, style, span_of(value));
}

/* In the order of the screen. Those from FACT_FILES on stay together. */
typedef enum {
    FACT_RATE,
    FACT_STREAMS,
    FACT_REJECTS,
    FACT_FILES,
    FACT_COUNT = FACT_FILES + STATUS_FILE_COUNT
} FactId;

typedef struct {
    const char *label, *value;
    Style style;
    const char *limit; /* what the value is out of; may be empty */
} Fact;

static const char *reject_limit(const TaskStatus *task, Arena *arena)
{
    const char *limit = task->max_rejects;
    if (strcasecmp(limit, "unlimited") == 0)
        return "";
    if (limit[strspn(limit, "0123456789")] == '\0')
        limit = arena_strdup(arena, text_count(strtoull(limit, NULL, 10)).text);
    return arena_printf(arena, task->pipe == PIPE_NAMED ? ", at most %s an hour" : " of %s", limit);
}

static void list_facts(const TaskStatus *task, Arena *arena, Fact facts[FACT_COUNT])
{
    const uint64_t rejected =
        counts_read(task->counts) > 0 ? task->counts.rejected : task->pending.rejected;
    facts[FACT_RATE] = (Fact){"rate", task->rate, STYLE_BOLD, ""};
    facts[FACT_STREAMS] = (Fact){
        task->instances ? "instances" : "streams",
        arena_strdup(arena, text_count(task->streams).text), STYLE_PLAIN,
        task->instances ? arena_printf(arena, " of %s", text_count(task->instances).text) : ""};
    facts[FACT_REJECTS] = (Fact){"rejects", arena_strdup(arena, text_count(rejected).text),
                                 rejected ? STYLE_WARNING : STYLE_PLAIN, reject_limit(task, arena)};
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        facts[FACT_FILES + file] =
            (Fact){status_file_name(file), task->files_on[file] ? "on" : "off",
                   task->files_on[file] ? STYLE_BOLD : STYLE_DIM, ""};
}

static int gap_after(FactId id)
{
    return id < FACT_FILES ? CELL_GAP : CELL_GAP - 1;
}

/* The status files take a second line where one is too short. */
static int settings_lines(const TaskStatus *task)
{
    Arena arena = {0};
    Fact facts[FACT_COUNT];
    list_facts(task, &arena, facts);
    int end = MARGIN - gap_after(FACT_COUNT - 1);
    for (FactId id = 0; id < FACT_COUNT; id++)
        end +=
            (int)(strlen(facts[id].label) + 1 + strlen(facts[id].value) + strlen(facts[id].limit)) +
            gap_after(id);
    arena_free(&arena);
    return end > COLS ? 2 : 1;
}

static void draw_settings(const TaskStatus *task, int y, int lines)
{
    Arena arena = {0};
    Fact facts[FACT_COUNT];
    list_facts(task, &arena, facts);
    int x = MARGIN;
    for (FactId id = 0; id < FACT_COUNT; id++) {
        if (id == FACT_FILES && lines > 1) {
            x = MARGIN;
            y++;
        }
        const Fact *fact = &facts[id];
        if (x + draw_width(span_of(fact->label)) + 1 + draw_width(span_of(fact->value)) > COLS) {
            draw_text(y, MIN(x, COLS - 1), 1, STYLE_DIM, span_of(draw_glyph(GLYPH_CUT)));
            x = COLS;
            continue;
        }
        x = draw_fact(y, x, fact->label, fact->style, fact->value);
        x += draw_text(y, x, COLS, STYLE_PLAIN, span_of(fact->limit)) + gap_after(id);
    }
    arena_free(&arena);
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

int detail_height(const RunRow *row)
{
    const TaskStatus *task = runs_task_of(row);
    return FACT_LINES + settings_lines(task) + reason_lines(task) + partition_rows(task) + 2;
}

void detail_draw(const RunRow *row, Area area)
{
    const TaskStatus *task = runs_task_of(row);
    const int end = area.top + area.height;
    int y = area.top;
    draw_heading(row, y++);
    const int lines = area.height > FACT_LINES + 1 + reason_lines(task) ? settings_lines(task) : 1;
    draw_settings(task, y, lines);
    y += lines;
    if (y < end && (task->state == STATE_RUNNING || task->state == STATE_PAUSED))
        draw_speed(task, y++);
    else
        y = draw_outcome(row, task, y, end);
    draw_partitions(task, y + (end - y > partition_rows(task) + 1), end);
}
