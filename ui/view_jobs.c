/* The Jobs screen: a row for each run, and below them the selected one in detail. */
#include "ui/detail.h"
#include "ui/draw.h"
#include "ui/folder_files.h"
#include "ui/state.h"

#include <sys/param.h>
#include <time.h>

#define RELOAD_TAG " reload"

typedef enum {
    AT_JOB,
    AT_STATE,
    AT_PROGRESS,
    AT_LOADED,
    AT_REJECTED,
    AT_SPEED,
    AT_TIME,
    AT_STARTED,
    AT_COUNT
} Column;

enum { MARGIN = 3, PERCENT_WIDTH = 5, FEWEST_LIST_ROWS = 4, WIDEST_BAR = 40, WIDEST_NAME = 40 };

static const struct {
    const char *title;
    int width;
    int needs; /* the narrowest terminal that shows it */
} columns[AT_COUNT] = {
    {"JOB", 0, 0},       {"STATE", 7, 20},  {"PROGRESS", 0, 30}, {"LOADED", 11, 46},
    {"REJECTED", 9, 56}, {"ROWS/S", 9, 76}, {"ETA", 6, 68},      {"STARTED", 13, 110},
};

typedef struct {
    int x[AT_COUNT], width[AT_COUNT];
} Grid;

/* What a row says, whether it is a job or one of its tasks. */
typedef struct {
    const char *name, *state;
    Style style;
    double progress;
    Counts counts;
} Summary;

static int name_width(const RunStatus *status)
{
    int width =
        draw_width(span_of(status->job)) + (status->reload_of[0] ? (int)strlen(RELOAD_TAG) : 0);
    for (size_t i = 0; status->task_count > 1 && i < status->task_count; i++)
        width = MAX(width, draw_width(span_of(status->tasks[i].name)) + 2);
    return width + 1;
}

static Grid lay_out(const Runs *runs)
{
    Grid grid = {0};
    int spare = COLS - MARGIN;
    for (Column column = 0; column < AT_COUNT; column++) {
        grid.width[column] = COLS >= columns[column].needs ? columns[column].width : 0;
        spare -= COLS >= columns[column].needs ? columns[column].width + 1 : 0;
    }
    int longest = 12;
    for (size_t i = 0; i < MIN(runs->count, 100); i++)
        longest = MAX(longest, MIN(name_width(&runs->items[i]->status), WIDEST_NAME));
    if (COLS >= columns[AT_PROGRESS].needs)
        grid.width[AT_PROGRESS] =
            MIN(MAX(spare - longest, spare * 2 / 5), WIDEST_BAR + PERCENT_WIDTH);
    grid.width[AT_JOB] = spare - grid.width[AT_PROGRESS];
    int x = MARGIN;
    for (Column column = 0; column < AT_COUNT; column++) {
        grid.x[column] = x;
        x += grid.width[column] ? grid.width[column] + 1 : 0;
    }
    return grid;
}

static Summary summarise(const RunRow *row)
{
    const RunStatus *status = &row->run->status;
    const TaskStatus *task = runs_task_of(row);
    const bool whole = row->task == RUNS_WHOLE_JOB;
    return (Summary){
        .name = whole ? status->job : task->name,
        .state = runs_state_name(row),
        .style = runs_is_stalled(row) ? STYLE_WARNING
                 : row->run->is_superseded && status_has_ended(status->state)
                     ? STYLE_DIM
                     : detail_style(runs_state_of(row)),
        .progress = whole ? status_progress(status) : status_task_progress(task),
        .counts = runs_counts_of(row),
    };
}

static void draw_cell(const Grid *grid, int y, Column column, Style style, const char *text)
{
    if (column < AT_LOADED)
        draw_text(y, grid->x[column], grid->width[column], style, span_of(text));
    else if (grid->width[column] > 0)
        draw_right(y, grid->x[column], grid->width[column], style, text);
}

static void draw_pending(const Grid *grid, int y, Column column, uint64_t count)
{
    char text[sizeof(ShortText) + 2];
    snprintf(text, sizeof text, "(%s)", text_count(count).text);
    draw_cell(grid, y, column, STYLE_DIM, text);
}

static void draw_times(const Grid *grid, int y, const RunRow *row)
{
    const RunStatus *status = &row->run->status;
    const TaskStatus *task = runs_task_of(row);
    if (task->state == STATE_RUNNING) {
        draw_cell(grid, y, AT_SPEED, STYLE_PLAIN,
                  text_count((uint64_t)(task->rows_per_second + 0.5)).text);
        draw_cell(grid, y, AT_TIME, STYLE_PLAIN,
                  task->seconds_left < 0 ? "-" : text_duration(task->seconds_left).text);
    } else if (row->task == RUNS_WHOLE_JOB && status->finished > 0) {
        draw_cell(grid, y, AT_TIME, STYLE_DIM,
                  text_duration(status->finished - status->started).text);
    }
    char started[32];
    struct tm parts;
    strftime(started, sizeof started, "%b %e %H:%M",
             localtime_r(&(time_t){(time_t)status->started}, &parts));
    draw_cell(grid, y, AT_STARTED, STYLE_DIM, row->task == RUNS_WHOLE_JOB ? started : "");
}

static void draw_row(const Grid *grid, int y, const RunRow *row, bool selected)
{
    const Summary summary = summarise(row);
    const int indent = row->task == RUNS_WHOLE_JOB ? 0 : 2;
    const char *tag = indent == 0 && row->run->status.reload_of[0] ? RELOAD_TAG : "";
    const int x = grid->x[AT_JOB] + indent;
    const int used = draw_text(y, x, grid->width[AT_JOB] - indent - (int)strlen(tag),
                               selected ? STYLE_BAR : STYLE_PLAIN, span_of(summary.name));
    draw_text(y, x + used, grid->width[AT_JOB] - used, STYLE_DIM, span_of(tag));
    draw_cell(grid, y, AT_STATE, summary.style, summary.state);
    if (summary.progress < 0) {
        draw_cell(grid, y, AT_PROGRESS, STYLE_DIM, detail_instead_of_bar(runs_task_of(row)).text);
    } else if (grid->width[AT_PROGRESS] >= PERCENT_WIDTH) {
        const int bar = grid->width[AT_PROGRESS] - PERCENT_WIDTH;
        draw_bar(y, grid->x[AT_PROGRESS], bar, summary.style, summary.progress);
        draw_format(y, grid->x[AT_PROGRESS] + bar, PERCENT_WIDTH, STYLE_PLAIN, " %3d%%",
                    (int)(summary.progress * 100));
    }
    /* A load that commits all or nothing would show only zeros until its end. */
    const Counts pending = runs_task_of(row)->pending;
    if (counts_read(summary.counts) == 0 && counts_read(pending) > 0) {
        draw_pending(grid, y, AT_LOADED, pending.loaded);
        draw_pending(grid, y, AT_REJECTED, pending.rejected);
    } else {
        draw_cell(grid, y, AT_LOADED, STYLE_PLAIN, text_count(summary.counts.loaded).text);
        draw_cell(grid, y, AT_REJECTED, summary.counts.rejected ? STYLE_WARNING : STYLE_PLAIN,
                  text_count(summary.counts.rejected).text);
    }
    draw_times(grid, y, row);
}

static void draw_list(Console *console, Area area)
{
    Runs *runs = &console->runs;
    const Grid grid = lay_out(runs);
    if (area.height > 1) {
        for (Column column = 0; column < AT_COUNT; column++)
            draw_cell(&grid, area.top, column, STYLE_DIM, columns[column].title);
        area = area_below(area, 1);
    }
    const size_t end = draw_list_frame(area, runs->row_count, runs->selected, &runs->top);
    for (size_t i = runs->top; i < end; i++)
        draw_row(&grid, area.top + (int)(i - runs->top), &runs->rows[i], i == runs->selected);
}

static void draw_welcome(Area area)
{
    Arena arena = {0};
    area = (Area){area.top + 1, area.height - 1, MARGIN, COLS - MARGIN - 1};
    area = area_below(
        area,
        1 + draw_wrapped(
                area, STYLE_PLAIN,
                span_of("No job has run yet. Press n to be guided from a data file to a job.\n"
                        "Or press : and type one of\n\n"
                        "  load FILE DATABASE    load a file into SQLite, PostgreSQL or MySQL\n"
                        "  run FILE.ini          start the job in a control file\n"
                        "  edit FILE.ini         open it in the editor")));
    const char *files = arena_printf(&arena, "%s%s", folder_files(FOLDER_CONTROL_FILES, &arena),
                                     folder_files(FOLDER_DATA, &arena));
    if (files[0]) {
        area = area_below(area, draw_wrapped(area, STYLE_DIM, span_of("In this folder:")));
        draw_wrapped((Area){area.top, area.height, MARGIN + 2, area.width - 2}, STYLE_PLAIN,
                     span_of(files));
    }
    arena_free(&arena);
}

static void draw_jobs(Console *console, Area area)
{
    const RunRow *row = runs_selected(&console->runs);
    if (!row) {
        if (console->runs.count == 0)
            draw_welcome(area);
        else
            draw_text(area.top + (area.height > 1), MARGIN, COLS, STYLE_PLAIN,
                      span_of("No job matches the filter."));
        return;
    }
    /* The list gives way to the detail, down to a few rows. */
    const int wanted = (int)MIN(console->runs.row_count, 1000) + 1;
    const int least = MIN(MIN(wanted, FEWEST_LIST_ROWS + 1), area.height);
    const int list = MIN(MAX(area.height - detail_height(row), least), MAX(wanted + 1, least));
    draw_list(console, (Area){area.top, list, 0, COLS});
    if (area.height - list > 1)
        detail_draw(row, area_below(area, list));
}

static void move_selection(Console *console, long lines)
{
    Runs *runs = &console->runs;
    const long last = (long)runs->row_count - 1;
    runs->selected = (size_t)MAX(MIN((long)runs->selected + lines, last), 0);
}

const View view_jobs = {VIEW_JOBS, .draw = draw_jobs, .scroll_by = move_selection,
                        .footer = "new edit toggle faster rejects command stop filter reload "
                                  "toggle-suc clear-run help close"};
