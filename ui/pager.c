#include "ui/pager.h"

#include <stdlib.h>

typedef struct {
    const Pager *pager;
    const char *filter;
    int width;
} Page;

static size_t line_start(const Pager *pager, size_t offset)
{
    const char *newline = offset ? memrchr(pager->text.data, '\n', offset) : NULL;
    return newline ? (size_t)(newline - pager->text.data) + 1 : 0;
}

static Span line_at(const Pager *pager, size_t offset)
{
    Span rest = span_from(buffer_span(&pager->text), offset);
    return span_cut(&rest, '\n');
}

static bool is_shown(const Page *page, Span line)
{
    const size_t length = strlen(page->filter);
    for (size_t i = 0; i + length <= line.length; i++)
        if (strncasecmp(line.data + i, page->filter, length) == 0)
            return true;
    return false;
}

static int indent_at(const Page *page, size_t offset)
{
    const bool goes_on = offset > 0 && page->pager->text.data[offset - 1] != '\n';
    return goes_on && page->pager->indent < page->width / 2 ? page->pager->indent : 0;
}

/* The first row at or after `offset` that the filter lets through. */
static size_t skip_hidden(const Page *page, size_t offset)
{
    const Pager *pager = page->pager;
    while (page->filter[0] && offset < pager->text.length &&
           !is_shown(page, line_at(pager, line_start(pager, offset))))
        offset += line_at(pager, offset).length + 1;
    return offset < pager->text.length ? offset : pager->text.length;
}

/* The row that starts at `offset`. Moves `offset` to the next. */
static Span take_row(const Page *page, size_t *offset)
{
    const Span line = line_at(page->pager, *offset);
    const Span piece = draw_fitting(line, page->width - indent_at(page, *offset));
    *offset = skip_hidden(page, *offset + piece.length + (piece.length == line.length));
    return piece;
}

/* `offset` itself if there is none. */
static size_t previous_row(const Page *page, size_t offset)
{
    for (size_t end = offset; end > 0;) {
        size_t start = line_start(page->pager, end - 1);
        if (is_shown(page, line_at(page->pager, start))) {
            for (size_t next = start; next < end; take_row(page, &next))
                start = next;
            return start;
        }
        end = start;
    }
    return offset;
}

static size_t last_top(const Page *page, Area area)
{
    size_t last = page->pager->text.length;
    for (int y = 1; y < area.height; y++)
        last = previous_row(page, last);
    return last;
}

static Style style_at(const Pager *pager, size_t offset)
{
    const char first = pager->text.data[line_start(pager, offset)];
    return pager->has_marks && first == '>'      ? STYLE_WARNING
           : pager->has_headings && first != ' ' ? STYLE_BOLD
                                                 : STYLE_PLAIN;
}

void pager_draw(Pager *pager, const char *filter, Area area)
{
    const Page page = {pager, filter, area.width - 2};
    const size_t last = last_top(&page, area);
    const size_t top =
        pager->stays_at_end || pager->top > last ? last : skip_hidden(&page, pager->top);
    size_t offset = top;
    for (int y = 1; y < area.height && offset < pager->text.length; y++) {
        const int indent = indent_at(&page, offset);
        const Style style = style_at(pager, offset);
        draw_text(area.top + y, 1 + indent, page.width - indent, style, take_row(&page, &offset));
    }
    if (filter[0] && top == pager->text.length && area.height > 1)
        draw_text(area.top + 1, 1, page.width, STYLE_DIM, span_of("No line holds that."));
    draw_rule(area.top, buffer_text(&pager->title));
    if (offset < pager->text.length || previous_row(&page, top) != top)
        draw_format(area.top, area.width - 7, 6, STYLE_DIM, " %3zu%% ",
                    offset * 100 / pager->text.length);
}

void pager_move(Pager *pager, const char *filter, Area area, long lines)
{
    const Page page = {pager, filter, area.width - 2};
    const size_t last = last_top(&page, area);
    pager->top = pager->stays_at_end || pager->top > last ? last : skip_hidden(&page, pager->top);
    const bool down = lines > 0;
    /* No text has more lines than bytes, so such a move needs no walk. */
    if ((size_t)labs(lines) > pager->text.length) {
        pager->top = down ? last : 0;
        lines = 0;
    }
    for (; lines > 0 && pager->top < last; lines--)
        take_row(&page, &pager->top);
    for (; lines < 0; lines++)
        pager->top = previous_row(&page, pager->top);
    pager->stays_at_end = down && pager->top >= last;
}

void pager_clear(Pager *pager, const char *title)
{
    pager->title.length = pager->text.length = 0;
    *pager = (Pager){.title = pager->title, .text = pager->text};
    buffer_add_text(&pager->title, title);
}

void pager_free(Pager *pager)
{
    buffer_free(&pager->title);
    buffer_free(&pager->text);
}
