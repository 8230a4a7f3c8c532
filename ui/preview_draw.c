/* A preview on the screen: as a table, or as lines of text under a ruler. */
#include "ui/preview.h"

#include "base/text.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_COLUMNS = 200, WIDEST_CELL = 26, GAP = 2, MOST_NOTE_LINES = 3 };

typedef struct {
    Span names[MOST_COLUMNS], types[MOST_COLUMNS];
    int widths[MOST_COLUMNS];
    size_t count;
    int gutter;
} Table;

static void measure(const Preview *preview, int rows, Table *table)
{
    Span rest = buffer_span(&preview->answer);
    Span fields;
    for (; table->count < MOST_COLUMNS && preview_next(&rest, PREVIEW_COLUMN, &fields);
         table->count++) {
        table->names[table->count] = span_cut(&fields, '\t');
        table->types[table->count] = fields;
        table->widths[table->count] =
            MAX(draw_width(table->names[table->count]), draw_width(fields));
    }
    for (rest = buffer_span(&preview->answer);
         rows-- > 0 && preview_next(&rest, PREVIEW_ROW, &fields);) {
        table->gutter = (int)span_cut(&fields, '\t').length + 1;
        for (size_t i = 0; i < table->count && fields.length > 0 && fields.data[0] != CELL_RECORD;
             i++) {
            const Span cell = span_cut(&fields, '\t');
            table->widths[i] = MAX(table->widths[i], draw_width(cell) - (cell.data[0] != CELL_BAD));
        }
    }
    for (size_t i = 0; i < table->count; i++)
        table->widths[i] = MIN(table->widths[i], WIDEST_CELL);
}

static void scroll_to(Preview *preview, const Table *table, Span column, int room)
{
    preview->first_column = MIN(preview->first_column, table->count - 1);
    for (size_t i = 0; column.length > 0 && i < table->count; i++) {
        if (column.length != table->names[i].length ||
            strncasecmp(column.data, table->names[i].data, column.length) != 0)
            continue;
        size_t first = i;
        for (room -= table->widths[i]; first > 0 && (room -= table->widths[first - 1] + GAP) >= 0;)
            first--;
        preview->first_column = MAX(MIN(preview->first_column, i), first);
    }
}

static void draw_cell(int y, int x, int width, int end, Span cell)
{
    const Span text = span_from(cell, 1);
    const int shift = cell.data[0] == CELL_NUMBER ? MAX(width - draw_width(text), 0) : 0;
    if (cell.data[0] == CELL_BAD)
        draw_text(y, x, MIN(width, end - x), STYLE_BAD, cell);
    else
        draw_text(y, x + shift, MIN(width, end - x) - shift,
                  cell.data[0] == CELL_NULL ? STYLE_DIM : STYLE_PLAIN, text);
}

static void draw_table(Preview *preview, Area area, Span column)
{
    Table *table = memory_zeroed(1, sizeof *table);
    measure(preview, area.height - 2, table);
    const int left = area.left + table->gutter;
    const int end = area.left + area.width - 1;
    scroll_to(preview, table, column, end - left);
    int x = left;
    size_t shown = preview->first_column;
    for (; shown < table->count && x < end && area.height > 0; x += table->widths[shown++] + GAP) {
        const int width = MIN(table->widths[shown], end - x);
        const bool is_chosen = span_equal(column, table->names[shown]);
        draw_text(area.top, x, width, is_chosen ? STYLE_BAR : STYLE_BOLD, table->names[shown]);
        if (area.height > 1)
            draw_text(area.top + 1, x, width, STYLE_ACCENT, table->types[shown]);
    }
    if (area.height > 0) {
        draw_text(area.top, area.left, 1, STYLE_BOLD,
                  span_of(preview->first_column > 0 ? "<" : ""));
        draw_text(area.top, end, 1, STYLE_BOLD,
                  span_of(shown < table->count || x - GAP > end ? ">" : ""));
    }
    Span rest = buffer_span(&preview->answer);
    Span fields;
    for (int y = area.top + 2;
         y < area.top + area.height && preview_next(&rest, PREVIEW_ROW, &fields); y++) {
        const Span line = span_cut(&fields, '\t');
        draw_text(y, left - 1 - (int)line.length, (int)line.length, STYLE_DIM, line);
        if (fields.length > 0 && fields.data[0] == CELL_RECORD)
            draw_format(y, left, end - left, STYLE_BAD, "!%.*s", SPAN_ARGS(span_from(fields, 1)));
        x = left;
        for (size_t i = 0; i < shown && fields.length > 0 && fields.data[0] != CELL_RECORD; i++) {
            const Span cell = span_cut(&fields, '\t');
            if (i >= preview->first_column) {
                draw_cell(y, x, table->widths[i], end, cell);
                x += table->widths[i] + GAP;
            }
        }
    }
    free(table);
}

/* Returns the first position in sight, from 0. */
static int draw_ruler(const Preview *preview, Area area, Span column)
{
    Span rest = buffer_span(&preview->answer);
    Span fields;
    int shift = 0;
    for (size_t i = 0; preview_next(&rest, PREVIEW_CUT, &fields); i++) {
        const int first = (int)strtol(span_cut(&fields, '\t').data, NULL, 10) - 1;
        const int last = (int)strtol(span_cut(&fields, '\t').data, NULL, 10);
        if (column.length ? span_equal(column, fields) : i == preview->first_column)
            shift = MAX(column.length ? MIN(last - area.width, first) : first, 0);
    }
    for (int at = shift + 1; at <= shift + area.width; at++)
        draw_text(area.top, area.left + at - shift - 1, 1, STYLE_DIM,
                  span_of(at % 5 == 0 ? "+" : "."));
    for (int at = (shift + 13) / 10 * 10; at <= shift + area.width; at += 10)
        draw_right(area.top, area.left + at - shift - (int)strlen(text_count((uint64_t)at).text),
                   (int)strlen(text_count((uint64_t)at).text), STYLE_PLAIN,
                   text_count((uint64_t)at).text);
    rest = buffer_span(&preview->answer);
    for (size_t i = 0; area.height > 1 && preview_next(&rest, PREVIEW_CUT, &fields); i++) {
        const int first = (int)strtol(span_cut(&fields, '\t').data, NULL, 10) - 1 - shift;
        const int end = (int)strtol(span_cut(&fields, '\t').data, NULL, 10) - shift;
        for (int at = MAX(first, 0); at < MIN(end, area.width); at++)
            draw_text(area.top + 1, area.left + at, 1, i % 2 ? STYLE_WARNING : STYLE_ACCENT,
                      span_of(first + 1 == end ? "|"
                              : at == first    ? "["
                              : at + 1 == end  ? "]"
                                               : "-"));
    }
    return shift;
}

/* Returns the lines that it took. */
static int draw_source(const Preview *preview, Area area, Span column)
{
    const bool has_ruler = preview_find(preview, PREVIEW_CUT).data && area.height > 2;
    const int shift = has_ruler ? draw_ruler(preview, area, column) : 0;
    Span rest = buffer_span(&preview->answer);
    Span line;
    int y = has_ruler ? 2 : 0;
    for (; y < area.height && preview_next(&rest, PREVIEW_TEXT, &line); y++) {
        for (int passed = 0; passed < shift && line.length > 0;)
            passed += draw_pass_character(&line);
        draw_text(area.top + y, area.left, area.width, STYLE_PLAIN, line);
    }
    return y;
}

static int draw_notes(const Preview *preview, PreviewKind kind, Style style, Area area)
{
    Buffer text = {0};
    Span rest = buffer_span(&preview->answer);
    for (Span note; preview_next(&rest, kind, &note);)
        buffer_printf(&text, "%.*s\n", SPAN_ARGS(note));
    area.height = MIN(area.height, kind == PREVIEW_PROBLEM ? MOST_NOTE_LINES + 1
                                                           : MIN(MOST_NOTE_LINES, area.height / 4));
    const int used = draw_wrapped(area, style, buffer_span(&text));
    buffer_free(&text);
    return used;
}

void preview_draw(Preview *preview, Area area, Span column)
{
    const Span summary = preview_find(preview, PREVIEW_SUMMARY);
    const Span title = preview_find(preview, PREVIEW_TITLE);
    char *heading = memory_printf("preview%s%.*s", summary.data ? ": " : "",
                                  SPAN_ARGS(summary.data ? summary : span_of("")));
    if (area.height > 0)
        draw_rule_in(area, heading);
    free(heading);
    area = (Area){area.top + 1, area.height - 1, area.left + 1, area.width - 1};
    if (title.data && area.height > 3)
        area = area_below(area, draw_wrapped((Area){area.top, area.height > 12 ? 2 : 1, area.left,
                                                    area.width - 1},
                                             STYLE_DIM, title));
    area = area_below(area, draw_notes(preview, PREVIEW_PROBLEM, STYLE_BAD, area));
    area = area_below(area, draw_notes(preview, PREVIEW_NOTE, STYLE_WARNING, area));
    if (!preview_find(preview, PREVIEW_COLUMN).data) {
        draw_source(preview, (Area){area.top, area.height, area.left, area.width - 1}, column);
        return;
    }
    if (preview_find(preview, PREVIEW_CUT).data && area.height >= 7)
        area = area_below(area, draw_source(preview,
                                            (Area){area.top, MAX(area.height / 2 - 1, 3), area.left,
                                                   area.width - 1},
                                            column) +
                                    (area.height > 9));
    draw_table(preview, area, column);
}
