#include "ui/specimen_draw.h"

#include "base/path.h"
#include "base/utf8.h"

#include <sys/param.h>

enum { MOST_LINES = 3, CONTEXT_COLUMNS = 12 };

void specimen_add_title(const Rejects *rejects, Buffer *title)
{
    const Specimen *specimen = &rejects->specimen;
    Arena arena = {0};
    buffer_printf(title, "%s line %s (%s of %s)",
                  path_name(arena_span(&arena, specimen->source.name).data),
                  text_count(specimen->reject.at.line).text, text_count(rejects->member + 1).text,
                  text_count(rejects->group->count).text);
    arena_free(&arena);
}

Span specimen_culprit(Specimen *specimen)
{
    const size_t field = specimen->reject.field;
    if (!specimen->has_fields || specimen->corrected || field == 0 ||
        field > block_field_count(&specimen->record, 0))
        return (Span){0};
    return rejects_field(specimen, field - 1);
}

/* The end of `text` that fits `width`. */
static Span tail_of(Span text, int width)
{
    const size_t most = 4 * (size_t)MAX(width, 0);
    if (text.length > most)
        text = span_from(text, utf8_head(text, text.length - most).length);
    for (int excess = draw_width(text) - width; excess > 0 && text.length > 0;)
        excess -= draw_pass_character(&text);
    return text;
}

static void draw_reason(const Reject *reject, Area line)
{
    draw_format(line.top, line.left, line.width, STYLE_WARNING, "%.*s%s%.*s",
                SPAN_ARGS(reject->column), reject->column.length ? ": " : "",
                SPAN_ARGS(reject->reason));
}

/* On one line, shifted so that the field is in sight. */
static int draw_marked(const Reject *reject, Span record, Span culprit, Area area)
{
    const Span before = span_head(record, (size_t)(culprit.data - record.data));
    const Span after = span_from(record, MIN(before.length + culprit.length, record.length));
    const int field_width = MIN(draw_width(span_head(culprit, 1000)), area.width * 2 / 3);
    const int context = MIN(draw_width(span_head(after, 100)), CONTEXT_COLUMNS);
    const Span lead = tail_of(before, area.width - field_width - context - 1);
    const int end = area.left + area.width;
    int x = area.left;
    if (lead.length < before.length)
        x += draw_text(area.top, x, 1, STYLE_DIM, span_of(draw_glyph(GLYPH_CUT)));
    x += draw_text(area.top, x, end - x, STYLE_PLAIN, lead);
    draw_text(area.top, x, field_width, STYLE_BAR, culprit);
    draw_text(area.top, x + field_width, end - x - field_width, STYLE_PLAIN, after);
    if (area.height < 2)
        return 1;
    const int marks = MAX(field_width, 1);
    for (int i = 0; i < marks; i++)
        draw_text(area.top + 1, x + i, 1, STYLE_WARNING, span_of("^"));
    const int needed = draw_width(reject->column) + draw_width(reject->reason) + 3;
    if (needed <= end - x - marks)
        draw_reason(reject, (Area){area.top + 1, 1, x + marks + 1, needed});
    else if (needed <= x - area.left)
        draw_reason(reject, (Area){area.top + 1, 1, x - needed, needed});
    else if (area.height > 2)
        draw_reason(reject, area_below(area, 2));
    return needed > MAX(end - x - marks, x - area.left) && area.height > 2 ? 3 : 2;
}

int specimen_draw(Specimen *specimen, Area area)
{
    const Reject *reject = &specimen->reject;
    const Span culprit = specimen_culprit(specimen);
    if (area.height < 1)
        return 0;
    if (culprit.data)
        return draw_marked(reject, specimen->text, culprit, area);
    int used = 0;
    Span rest = specimen->text;
    for (const int most = MAX(MIN(MOST_LINES, area.height - 2), 1); rest.length > 0; used++) {
        const Span piece = used + 1 < most ? draw_fitting(rest, area.width) : rest;
        draw_text(area.top + used, area.left, area.width, STYLE_PLAIN, piece);
        rest = span_from(rest, piece.length);
    }
    if (specimen->corrected || used >= area.height)
        return used;
    Area rest_of_area = area_below(area, used);
    rest_of_area.height = MIN(rest_of_area.height, 2);
    return used + draw_wrapped(rest_of_area, STYLE_WARNING, reject->reason);
}
