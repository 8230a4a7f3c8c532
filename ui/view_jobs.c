/* The Jobs screen: a row for each run, and below them the selected one in detail. */
#include "ui/detail.h"
#include "ui/draw.h"
#include "ui/state.h"

#include <glob.h>
#include <sys/param.h>
#include <time.h>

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
        longest = MAX(longest, MIN((int)strlen(runs->items[i]->status.job) + 1, WIDEST_NAME));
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
    const RunState state = whole ? status->state : task->state;
    Summary summary = {
        .name = whole ? status->job : task->name,
        .state = status_state_name(state),
        .style = detail_style(state),
        .progress = whole ? status_progress(status) : status_task_progress(task),
        .counts = whole ? status_counts(status) : task->counts,
    };
    if (state == STATE_RUNNING && strcmp(task->held_back, "a lock") == 0) {
        summary.state = "stalled";
        summary.style = STYLE_WARNING;
    } else if (state == STATE_WAITING && status_has_ended(status->state)) {
        summary.state = "not run";
    } else if (state == STATE_DONE && status->dry_run) {
        summary.state = "dry run";
    }
    return summary;
}

static void draw_cell(const Grid *grid, int y, Column column, Style style, const char *text)
{
    if (column < AT_LOADED)
        draw_text(y, grid->x[column], grid->width[column], style, span_of(text));
    else if (grid->width[column] > 0)
        draw_right(y, grid->x[column], grid->width[column], style, text);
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
    draw_text(y, 1, 1, STYLE_BOLD, span_of(selected ? ">" : ""));
    draw_text(y, grid->x[AT_JOB] + indent, grid->width[AT_JOB] - indent,
              selected ? STYLE_BAR : STYLE_PLAIN, span_of(summary.name));
    draw_cell(grid, y, AT_STATE, summary.style, summary.state);
    if (grid->width[AT_PROGRESS] >= PERCENT_WIDTH) {
        const int bar = grid->width[AT_PROGRESS] - PERCENT_WIDTH;
        draw_bar(y, grid->x[AT_PROGRESS], bar, summary.style, summary.progress);
        draw_format(y, grid->x[AT_PROGRESS] + bar, PERCENT_WIDTH, STYLE_PLAIN, " %3d%%",
                    (int)(summary.progress * 100));
    }
    draw_cell(grid, y, AT_LOADED, STYLE_PLAIN, text_count(summary.counts.loaded).text);
    draw_cell(grid, y, AT_REJECTED, summary.counts.rejected ? STYLE_WARNING : STYLE_PLAIN,
              text_count(summary.counts.rejected).text);
    draw_times(grid, y, row);
}

static void draw_list(Console *console, Area area)
{
    const Runs *runs = &console->runs;
    const Grid grid = lay_out(runs);
    if (area.height > 1) {
        for (Column column = 0; column < AT_COUNT; column++)
            draw_cell(&grid, area.top, column, STYLE_DIM, columns[column].title);
        area = (Area){area.top + 1, area.height - 1};
    }
    const size_t height = (size_t)area.height;
    size_t top = MIN(console->list_top, runs->row_count - MIN(runs->row_count, height));
    top = MAX(MIN(top, runs->selected), runs->selected + 1 - MIN(runs->selected + 1, height));
    console->list_top = top;
    for (size_t i = top; i < MIN(runs->row_count, top + height); i++)
        draw_row(&grid, area.top + (int)(i - top), &runs->rows[i], i == runs->selected);
    if (top > 0)
        draw_text(area.top, 0, 1, STYLE_DIM, span_of("^"));
    if (top + height < runs->row_count)
        draw_text(area.top + area.height - 1, 0, 1, STYLE_DIM, span_of("v"));
}

static void draw_welcome(Area area)
{
    static const char *const lines[] = {
        "",
        "No job has run yet. Press : and type one of",
        "",
        "  load FILE DATABASE    load a CSV file into a SQLite database",
        "  run FILE.ini          start the job in a control file",
        "",
    };
    int y = area.top;
    const int end = area.top + area.height;
    for (size_t i = 0; i < COUNT_OF(lines) && y < end; i++)
        draw_text(y++, MARGIN, COLS, STYLE_PLAIN, span_of(lines[i]));
    glob_t found = {0};
    if (glob("*.{ini,csv,tsv,txt}", GLOB_BRACE, NULL, &found) == 0 && y < end) {
        draw_text(y++, MARGIN, COLS, STYLE_DIM, span_of("In this folder:"));
        for (size_t i = 0; i < found.gl_pathc && y < end; i++)
            draw_text(y++, MARGIN + 2, COLS, STYLE_PLAIN, span_of(found.gl_pathv[i]));
    }
    globfree(&found);
}

static void draw_jobs(Console *console, Area area)
{
    const RunRow *row = runs_selected(&console->runs);
    if (!row) {
        draw_welcome(area);
        return;
    }
    /* The list gives way to the detail, down to a few rows. */
    const int wanted = (int)MIN(console->runs.row_count, 1000) + 1;
    const int least = MIN(MIN(wanted, FEWEST_LIST_ROWS + 1), area.height);
    const int list = MIN(MAX(area.height - detail_height(row), least), MAX(wanted + 1, least));
    draw_list(console, (Area){area.top, list});
    if (area.height - list > 1)
        detail_draw(row, (Area){area.top + list, area.height - list});
}

static void move_selection(Console *console, long lines)
{
    Runs *runs = &console->runs;
    const long last = (long)runs->row_count - 1;
    runs->selected = (size_t)MAX(MIN((long)runs->selected + lines, last), 0);
}

const View view_jobs = {draw_jobs, move_selection,
                        ":|command|p|pause/resume|+/-|rate|s|stop|Enter|rejects|?|help|q|quit"};
