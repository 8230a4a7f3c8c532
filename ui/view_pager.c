/* Text to scroll through: help, a log, or a long answer. Long lines wrap. */
#include "ui/draw.h"
#include "ui/state.h"

#include <stdlib.h>

/* The screen line that starts at `offset`. Moves `offset` to the next. */
static Span take_line(const Pager *pager, size_t *offset)
{
    Span rest = span_from(buffer_span(&pager->text), *offset);
    const Span line = span_cut(&rest, '\n');
    const Span piece = draw_fitting(line, COLS - 2);
    *offset =
        piece.length == line.length ? pager->text.length - rest.length : *offset + piece.length;
    return piece;
}

static size_t previous_line(const Pager *pager, size_t offset)
{
    if (offset == 0)
        return 0;
    const char *newline = memrchr(pager->text.data, '\n', offset - 1);
    size_t start = newline ? (size_t)(newline - pager->text.data) + 1 : 0;
    for (size_t next = start; next < offset; take_line(pager, &next))
        start = next;
    return start;
}

static void draw_pager(Console *console, Area area)
{
    const Pager *pager = &console->pager;
    size_t offset = pager->top;
    for (int y = 1; y < area.height && offset < pager->text.length; y++)
        draw_text(area.top + y, 1, COLS - 2, STYLE_PLAIN, take_line(pager, &offset));
    Buffer title = {0};
    buffer_add(&title, buffer_span(&pager->title));
    if (pager->top > 0 || offset < pager->text.length)
        buffer_printf(&title, " (%zu%%)", offset * 100 / pager->text.length);
    draw_rule(area.top, buffer_text(&title));
    buffer_free(&title);
}

static void move_pager(Console *console, long lines)
{
    Pager *pager = &console->pager;
    size_t last = pager->text.length;
    for (int y = 1; y < console->view_area.height; y++)
        last = previous_line(pager, last);
    /* No text has more lines than bytes, so such a move needs no walk. */
    if ((size_t)labs(lines) > pager->text.length)
        pager->top = lines > 0 ? last : 0;
    for (; lines > 0 && pager->top < last; lines--)
        take_line(pager, &pager->top);
    for (; lines < 0 && pager->top > 0; lines++)
        pager->top = previous_line(pager, pager->top);
}

void view_pager_open(Console *console, const char *title, Span text)
{
    Pager *pager = &console->pager;
    pager->title.length = pager->text.length = pager->top = 0;
    buffer_add_text(&pager->title, title);
    buffer_add(&pager->text, text);
    console->message.length = 0;
    console->view = &view_pager;
}

const View view_pager = {draw_pager, move_pager,
                         "j/k|scroll|Space|page|g/G|ends|:|command|Esc|back"};
