/* A text box on the screen. A row is as much of a line as fits, with a column kept for the cursor.
 */
#include "ui/textbox.h"

#include <stdlib.h>
#include <sys/param.h>

static int row_width(const Textbox *box)
{
    return MAX(box->width - 1, 1);
}

/* How far `columns` reach from `start`, within its line. */
static size_t reach(const Textbox *box, size_t start, int columns)
{
    Span rest = span_from(buffer_span(&box->text), start);
    while (rest.length > 0 && !is_line_end(rest.data[0])) {
        Span after = rest;
        if ((columns -= draw_pass_character(&after)) < 0)
            break;
        rest = after;
    }
    return box->text.length - rest.length;
}

static bool ends_line(const Textbox *box, size_t offset)
{
    return offset == box->text.length || is_line_end(box->text.data[offset]);
}

static size_t row_end(const Textbox *box, size_t start)
{
    const size_t end = reach(box, start, row_width(box));
    return end > start || ends_line(box, end) ? end : textbox_next(box, start);
}

/* `start` itself for the last row. */
static size_t next_row(const Textbox *box, size_t start)
{
    const size_t end = row_end(box, start);
    return end == box->text.length ? start : ends_line(box, end) ? textbox_next(box, end) : end;
}

static size_t row_of(const Textbox *box, size_t offset)
{
    size_t start = textbox_line_start(box, offset);
    for (size_t next; (next = next_row(box, start)) > start && next <= offset;)
        start = next;
    return start;
}

static size_t previous_row(const Textbox *box, size_t start)
{
    return row_of(box, textbox_previous(box, start));
}

static int column_of(const Textbox *box, size_t start, size_t offset)
{
    return draw_width(span_head(span_from(buffer_span(&box->text), start), offset - start));
}

void textbox_move_rows(Textbox *box, long rows)
{
    size_t start = row_of(box, box->cursor);
    if (box->wanted_column < 0)
        box->wanted_column = column_of(box, start, box->cursor);
    for (; rows > 0 && next_row(box, start) > start; rows--)
        start = next_row(box, start);
    for (; rows < 0 && start > 0; rows++)
        start = previous_row(box, start);
    const size_t end = row_end(box, start);
    const size_t last = ends_line(box, end) ? end : textbox_previous(box, end);
    box->cursor = MIN(reach(box, start, box->wanted_column), last);
}

/* The top that puts the row at `start` on the last line. */
static size_t top_for_last(const Textbox *box, size_t start)
{
    for (int i = 1; i < box->height; i++)
        start = previous_row(box, start);
    return start;
}

static void scroll_to_cursor(Textbox *box)
{
    const size_t cursor_row = row_of(box, box->cursor);
    box->top = row_of(box, MIN(box->top, box->cursor));
    size_t last = box->top;
    int rows = 1;
    for (; rows < box->height && next_row(box, last) > last; rows++)
        last = next_row(box, last);
    /* No text stays out of sight above while there is room below. */
    if (last < cursor_row || rows < box->height)
        box->top = top_for_last(box, MAX(last, cursor_row));
}

static void draw_row(Span row, const Style *styles, int y, int x)
{
    for (size_t start = 0, end = 0; start < row.length; start = end) {
        while (end < row.length && styles[end] == styles[start])
            end++;
        x += draw_text(y, x, COLS, styles[start], (Span){row.data + start, end - start});
    }
}

void textbox_draw(Textbox *box, Area area, const TextboxLook *look, int *y, int *x)
{
    const int left = area.left + (look ? look->gutter : 0);
    box->width = area.left + area.width - left;
    box->height = MAX(area.height, 1);
    scroll_to_cursor(box);
    const char *text = buffer_span(&box->text).data;
    const size_t cursor_row = row_of(box, box->cursor);
    size_t number = textbox_line_number(box, box->top) - 1;
    size_t line = 0;
    Style *styles = NULL;
    size_t start = box->top;
    for (int row = area.top; row < area.top + area.height; row++) {
        const bool starts_line = start == 0 || is_line_end(text[start - 1]);
        if (!styles || starts_line) {
            line = textbox_line_start(box, start);
            const Span whole = {text + line, textbox_line_end(box, start) - line};
            free(styles);
            styles = memory_zeroed(whole.length + 1, sizeof *styles);
            if (look)
                look->dress(look->context, ++number, whole, row, styles);
        }
        draw_row((Span){text + start, row_end(box, start) - start}, styles + (start - line), row,
                 left);
        if (start == cursor_row) {
            *y = row;
            *x = left + column_of(box, start, box->cursor);
        }
        if (next_row(box, start) == start)
            break;
        start = next_row(box, start);
    }
    free(styles);
}
