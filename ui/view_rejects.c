/* The Rejects screen: the causes, and below them the selected one's records. */
#include "base/path.h"
#include "ui/detail.h"
#include "ui/mend.h"
#include "ui/specimen_draw.h"

#include <sys/param.h>

enum { MARGIN = 3, COUNT_WIDTH = 9, WIDEST_COLUMN = 24, LONGEST_VALUE = 24, SPECIMEN_LINES = 7 };

typedef struct {
    int column_x, column_width, reason_x, reason_width, values_x;
} Grid;

static bool follow_rejects(Console *console)
{
    return rejects_follow(&console->rejects, runs_selected(&console->runs),
                          buffer_text(&console->filters[VIEW_REJECTS]));
}

static void draw_heading(const Rejects *rejects, const RunRow *row, int y)
{
    const uint64_t committed = runs_counts_of(row).rejected;
    Buffer count = {0};
    Buffer title = {0};
    if (rejects->index.progress < 1)
        buffer_printf(&count, "%s rejects, %d%% read", text_count(committed).text,
                      (int)(rejects->index.progress * 100));
    else
        buffer_printf(&count, "%s reject%s", text_count(rejects->total).text,
                      text_plural(rejects->total));
    if (rejects->index.progress == 1 && rejects->total > committed &&
        status_has_ended(row->run->status.state))
        buffer_printf(&count, ", %s not committed", text_count(rejects->total - committed).text);
    detail_describe(row, buffer_text(&count), COLS - 4, &title);
    draw_rule(y, buffer_text(&title));
    buffer_free(&count);
    buffer_free(&title);
}

static void add_place(const Group *group, const RunRow *row, Buffer *out)
{
    const RunStatus *run = &row->run->status;
    if (row->task == RUNS_WHOLE_JOB && run->task_count > 1)
        buffer_printf(out, "%s:", run->tasks[group->task].name);
    buffer_add(out, group->column);
}

static Grid lay_out(const Rejects *rejects, const RunRow *row)
{
    Grid grid = {.column_x = MARGIN + COUNT_WIDTH + 1, .column_width = (int)strlen("COLUMN")};
    Buffer place = {0};
    for (size_t i = 0; i < rejects->row_count; i++) {
        place.length = 0;
        add_place(rejects->rows[i], row, &place);
        grid.column_width = MAX(grid.column_width, draw_width(buffer_span(&place)));
        if (rejects->rows[i]->value_count > 0)
            grid.reason_width = MAX(grid.reason_width, draw_width(rejects->rows[i]->reason));
    }
    buffer_free(&place);
    grid.column_width = MIN(grid.column_width, MIN(WIDEST_COLUMN, COLS / 4));
    grid.reason_x = grid.column_x + grid.column_width + 2;
    grid.reason_width = MIN(MAX(grid.reason_width, 8), (COLS - grid.reason_x) * 2 / 3);
    grid.values_x = grid.reason_x + grid.reason_width + 2;
    return grid;
}

static void draw_values(const Group *group, int y, int x)
{
    uint64_t shown = 0;
    for (size_t i = 0; i < group->value_count; i++) {
        const ValueCount *value = &group->values[i];
        const int width = MIN(draw_width(value->text), LONGEST_VALUE);
        const ShortText count = text_count(value->count);
        const bool is_last = shown + value->count == group->count;
        if (i > 0 && x + width + (int)strlen(count.text) + (is_last ? 6 : 9) > COLS)
            break;
        x += draw_format(y, x, COLS, STYLE_DIM, i ? ", \"" : "\"");
        x += draw_text(y, x,
                       MIN(width, MAX(COLS - x - (int)strlen(count.text) - (is_last ? 3 : 6), 4)),
                       STYLE_PLAIN, value->text);
        x += value->count > 1 ? draw_format(y, x, COLS, STYLE_DIM, "\" %s%s",
                                            draw_glyph(GLYPH_TIMES), count.text)
                              : draw_format(y, x, COLS, STYLE_DIM, "\"");
        shown += value->count;
    }
    if (shown > 0 && shown < group->count)
        draw_format(y, x, COLS, STYLE_DIM, ", %s", draw_glyph(GLYPH_CUT));
}

static void draw_groups(Rejects *rejects, const RunRow *row, Area area)
{
    const Grid grid = lay_out(rejects, row);
    if (area.height > 1) {
        draw_right(area.top, MARGIN, COUNT_WIDTH - 1, STYLE_DIM, "COUNT");
        draw_text(area.top, grid.column_x, COLS, STYLE_DIM, span_of("COLUMN"));
        draw_text(area.top, grid.reason_x, COLS, STYLE_DIM, span_of("REASON"));
        draw_text(area.top, grid.values_x, COLS, STYLE_DIM, span_of("VALUES"));
        area = area_below(area, 1);
    }
    const size_t end = draw_list_frame(area, rejects->row_count, rejects->selected, &rejects->top);
    Buffer place = {0};
    for (size_t i = rejects->top; i < end; i++) {
        const Group *group = rejects->rows[i];
        const int y = area.top + (int)(i - rejects->top);
        place.length = 0;
        add_place(group, row, &place);
        draw_right(y, MARGIN - 1, COUNT_WIDTH, STYLE_WARNING,
                   group->is_obstacle ? "stop at" : text_count(group->count).text);
        draw_text(y, grid.column_x, grid.column_width, STYLE_BOLD, buffer_span(&place));
        draw_text(y, grid.reason_x, group->value_count ? grid.reason_width : COLS,
                  i == rejects->selected ? STYLE_BAR : STYLE_PLAIN, group->reason);
        draw_values(group, y, grid.values_x);
    }
    buffer_free(&place);
}

/* Returns the lines that it took. */
static int draw_advice(const Rejects *rejects, const RunRow *row, Area area)
{
    const Specimen *specimen = &rejects->specimen;
    Buffer text = {0};
    if (specimen->corrected)
        buffer_printf(&text, "%s the .ERR file; r reloads what that holds",
                      specimen->reject.bytes.length ? "corrected in" : "removed from");
    else if (status_is_extract(&row->run->status.tasks[specimen->task]))
        buffer_printf(&text, "%s%.*s%s", specimen->reject.hint.length ? "hint: set " : "",
                      SPAN_ARGS(specimen->reject.hint),
                      specimen->reject.hint.length
                          ? " (a applies it)"
                          : "change the row or the settings, and extract again");
    else if (rejects->group->is_obstacle)
        buffer_printf(&text, "the load stopped before this record; %s%.*s%s",
                      specimen->reject.hint.length ? "a applies the hint " : "",
                      SPAN_ARGS(specimen->reject.hint),
                      specimen->reject.hint.length ? "" : "p resumes it");
    else if (specimen->reject.hint.length > 0)
        buffer_printf(&text, "hint: set %.*s (a applies it), or press e to correct the record",
                      SPAN_ARGS(specimen->reject.hint));
    else
        buffer_add_text(&text, "press e to correct the record, then r to reload");
    int used =
        draw_wrapped(area, specimen->corrected ? STYLE_GOOD : STYLE_PLAIN, buffer_span(&text));
    text.length = 0;
    if (row->run->hints.count > 0) {
        buffer_add_text(&text, "applied: ");
        mend_describe_hints(row->run, &text);
    } else if (row->run->is_superseded) {
        buffer_add_text(&text, "the job has run again since, so these may have been dealt with");
    }
    used += draw_wrapped(area_below(area, used), row->run->hints.count ? STYLE_GOOD : STYLE_WARNING,
                         buffer_span(&text));
    buffer_free(&text);
    return used;
}

static void draw_following(Rejects *rejects, const RunRow *row, Area area)
{
    const Group *group = rejects->group;
    Arena arena = {0};
    Reject reject;
    if (rejects->member + 1 < group->count && area.height > 1)
        draw_format(area.top, MARGIN, COLS, STYLE_DIM, "%s more with this cause (Right, Left):",
                    text_count(group->count - rejects->member - 1).text);
    for (size_t i = 1; (int)i < area.height && rejects->member + i < group->count &&
                       reject_index_read(&rejects->index, &row->run->status, group,
                                         rejects->member + i, &arena, &reject, NULL);
         i++) {
        const Correction *correction = rejects_find_correction(
            rejects, group->task, group->members[rejects->member + i].entry);
        draw_right(area.top + (int)i, MARGIN - 1, COUNT_WIDTH, STYLE_DIM,
                   text_count(reject.at.line).text);
        draw_text(area.top + (int)i, MARGIN + COUNT_WIDTH + 1, COLS,
                  correction ? STYLE_GOOD : STYLE_PLAIN,
                  rejects_decode(&rejects->specimen, correction ? correction->bytes : reject.bytes,
                                 &arena));
        arena_reset(&arena);
    }
    arena_free(&arena);
}

static void draw_records(Rejects *rejects, const RunRow *row, Area area)
{
    Buffer title = {0};
    specimen_add_title(rejects, &title);
    draw_rule(area.top, buffer_text(&title));
    buffer_free(&title);
    area = (Area){area.top + 1, area.height - 1, MARGIN, COLS - MARGIN - 1};
    area = area_below(area, specimen_draw(&rejects->specimen, area));
    area = area_below(area, draw_advice(rejects, row, area) + 1);
    draw_following(rejects, row, area);
}

static void draw_none(const Rejects *rejects, const RunRow *row, Area area)
{
    const TaskStatus *task = runs_task_of(row);
    const bool ended = status_has_ended(row->run->status.state);
    const char *text =
        rejects->index.progress < 1 ? "Reading..."
        : rejects->total > 0        ? "No cause matches the filter."
        : task->instances && task->counts.rejected > 0
            ? "Each instance keeps its own rejects. To list the instances, filter the Jobs screen "
              "by this job's name."
        : runs_counts_of(row).rejected > 0 ? "The list of rejects is not on record."
        : !ended                           ? "No record has been rejected so far."
        : task->message[0]                 ? task->message
        : row->run->load_is_unfinished
            ? "These rejects have all loaded. The load itself has not finished; p resumes it."
        : row->run->status.reload_of[0] ? "Every record has now loaded."
                                        : "No record was rejected.";
    draw_wrapped((Area){area.top + 1, area.height - 1, MARGIN, COLS - MARGIN - 1}, STYLE_PLAIN,
                 span_of(text));
}

static void draw_rejects(Console *console, Area area)
{
    Rejects *rejects = &console->rejects;
    const RunRow *row = runs_selected(&console->runs);
    if (!row) {
        detail_draw_no_job(area);
        return;
    }
    draw_heading(rejects, row, area.top);
    area = area_below(area, 1);
    if (rejects->row_count == 0) {
        draw_none(rejects, row, area);
        return;
    }
    const int wanted = (int)rejects->row_count + 2;
    const int room = MAX(MIN(area.height - SPECIMEN_LINES, area.height * 2 / 3), 2);
    const int list = MIN(MIN(wanted, room), area.height);
    if (list > 0)
        draw_groups(rejects, row, (Area){area.top, list, 0, COLS});
    if (area.height - list > 1 && rejects->specimen.present)
        draw_records(rejects, row, area_below(area, list));
}

static void move_group(Console *console, long lines)
{
    rejects_move(&console->rejects, lines);
}

const View view_rejects = {VIEW_REJECTS, follow_rejects, draw_rejects, move_group,
                           .footer =
                               "apply correct reload open command toggle next filter help back"};
