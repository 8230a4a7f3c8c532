/* A rejected record, to type in. */
#include "ui/specimen_draw.h"
#include "ui/state.h"

#include <sys/param.h>

enum { MARGIN = 3 };

static void draw_correction(Console *console, Area area)
{
    const Specimen *specimen = &console->rejects.specimen;
    const Reject *reject = &specimen->reject;
    Buffer text = {0};
    buffer_add_text(&text, "correct ");
    if (specimen->present)
        specimen_add_title(&console->rejects, &text);
    draw_rule(area.top, buffer_text(&text));
    area = (Area){area.top + 1, area.height - 1, MARGIN, COLS - MARGIN - 1};
    if (specimen->present && area.height > 5) {
        text.length = 0;
        buffer_printf(&text, "%.*s%s%.*s", SPAN_ARGS(reject->column),
                      reject->column.length ? ": " : "", SPAN_ARGS(reject->reason));
        draw_text(area.top, area.left, area.width, STYLE_WARNING, buffer_span(&text));
        draw_text(area.top + 2, area.left, area.width, STYLE_DIM, specimen->header_text);
        area = area_below(area, 3);
    }
    buffer_free(&text);
    textbox_draw(&console->correction, area, NULL, &console->cursor.y, &console->cursor.x);
}

static bool take_key(Console *console, Key key)
{
    return !key_is(key, '\r', KEY_ENTER) && textbox_take_key(&console->correction, key);
}

const View view_correction = {VIEW_REJECTS, .draw = draw_correction, .take_key = take_key,
                              .footer = "save cancel"};
