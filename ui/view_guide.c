/* The guide's screen: where it is, what to choose from, and the preview so far. */
#include "ui/state.h"

#include <sys/param.h>

static bool follow_guide(Console *console)
{
    preview_follow(console);
    return false;
}

static void draw_guide(Console *console, Area area)
{
    static const char *const steps[STEP_COUNT] = {"source", "layout", "target",
                                                  "table",  "fields", "save"};
    const GuideFace *face = &console->guide;
    int x = 1 + draw_text(area.top, 1, COLS, STYLE_BOLD, span_of("New load: "));
    for (size_t i = 0; i < STEP_COUNT; i++)
        x += draw_format(area.top, x, COLS, i == face->step ? STYLE_BAR : STYLE_DIM,
                         i == face->step ? "[%s]" : " %s ", steps[i]);
    Area text = {area.top + 1, MIN(area.height - 1, 3), 1, COLS - 2};
    area = area_below(area, 1 + draw_wrapped(text, STYLE_PLAIN, span_of(face->advice)));
    if (face->heading && face->choices->length > 0 && area.height > 1) {
        draw_text(area.top, 1, COLS, STYLE_DIM, span_of(face->heading));
        text = (Area){area.top + 1,
                      face->step == STEP_SOURCE ? area.height - 1
                                                : MIN(area.height / 4 + 1, area.height - 1),
                      3, COLS - 4};
        area = area_below(area, 1 + draw_wrapped(text, STYLE_ACCENT, buffer_span(face->choices)));
    }
    if (face->step > STEP_SOURCE)
        preview_draw(&console->preview, area, span_of(""));
}

const View view_guide = {VIEW_EDITOR, follow_guide, draw_guide, .footer = ""};
