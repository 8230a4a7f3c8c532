/* A page of text: the help, or a command's long answer. */
#include "ui/state.h"

static void draw_answer(Console *console, Area area)
{
    pager_draw(&console->answer, console_filter(console), area);
}

static void move_answer(Console *console, long lines)
{
    pager_move(&console->answer, console_filter(console), console->view_area, lines);
}

const View view_answer = {VIEW_COUNT, .draw = draw_answer, .scroll_by = move_answer,
                          .footer = "down page-down bottom filter command back"};
