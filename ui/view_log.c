/* The Log screen: the selected run's log, as it grows. */
#include "run/folder.h"
#include "ui/detail.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { READ_BYTES = 1 << 20, STAMP_WIDTH = 21 };

static bool follow_log(Console *console)
{
    Log *log = &console->log;
    const RunRow *row = runs_selected(&console->runs);
    const char *run = row ? row->run->status.run : "";
    if (!log->run || strcmp(log->run, run) != 0) {
        free(log->run);
        log->run = memory_strdup(run);
        pager_clear(&log->pager, "log");
        log->pager.indent = STAMP_WIDTH;
        log->pager.stays_at_end = true;
    }
    if (!row)
        return false;
    Arena arena = {0};
    const int fd = open(folder_file(run, FOLDER_LOG, &arena), O_RDONLY | O_CLOEXEC);
    Buffer *text = &log->pager.text;
    const ssize_t got =
        fd < 0 ? 0 : pread(fd, buffer_room(text, READ_BYTES), READ_BYTES, (off_t)text->length);
    text->length += got > 0 ? (size_t)got : 0;
    if (fd >= 0)
        close(fd);
    arena_free(&arena);
    return got == READ_BYTES;
}

static void draw_log(Console *console, Area area)
{
    const RunRow *row = runs_selected(&console->runs);
    if (!row) {
        detail_draw_no_job(area);
        return;
    }
    Pager *pager = &console->log.pager;
    pager->title.length = 0;
    detail_describe(row, runs_state_name(row), area.width - 12, &pager->title);
    pager_draw(pager, console_filter(console), area);
}

static void move_log(Console *console, long lines)
{
    pager_move(&console->log.pager, console_filter(console), console->view_area, lines);
}

const View view_log = {VIEW_LOG, follow_log, draw_log, move_log,
                       .footer = "up top bottom filter toggle command help back"};
