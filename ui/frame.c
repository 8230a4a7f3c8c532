#include "ui/frame.h"

#include "ui/action.h"

#include <sys/param.h>
#include <time.h>

enum { KEY_GAP = 2 };

ViewId frame_screen(const Console *console)
{
    return console_view(console->view == VIEW_ANSWER ? console->answer_opener : console->view)
        ->screen;
}

static void draw_title(const Console *console)
{
    static const struct {
        ViewId screen;
        const char *title;
    } tabs[] = {{VIEW_JOBS, " 1 Jobs "},
                {VIEW_REJECTS, " 2 Rejects "},
                {VIEW_EDITOR, " 3 Editor "},
                {VIEW_LOG, " 4 Log "}};
    draw_fill(0, STYLE_BAR);
    int x = draw_format(0, 0, COLS, STYLE_BAR, " gantry  ");
    for (size_t i = 0; i < COUNT_OF(tabs); i++) {
        const bool present = tabs[i].screen == frame_screen(console);
        if (present || COLS >= 50)
            x += draw_text(0, x, COLS, present ? STYLE_BOLD : STYLE_BAR, span_of(tabs[i].title));
    }
    Buffer right = {0};
    if (console->runs.running_count > 0)
        buffer_printf(&right, "%zu running  ", console->runs.running_count);
    if (console->runs.paused_count > 0)
        buffer_printf(&right, "%zu paused  ", console->runs.paused_count);
    struct tm parts;
    localtime_r(&(time_t){time(NULL)}, &parts);
    buffer_printf(&right, " %02d:%02d:%02d ", parts.tm_hour, parts.tm_min, parts.tm_sec);
    if (COLS - x > (int)right.length)
        draw_right(0, x, COLS - x, STYLE_BAR, buffer_text(&right));
    buffer_free(&right);
}

static int first_key_length(const Action *action)
{
    return (int)strcspn(action->key_names, " ");
}

static int footer_width(const Action *action)
{
    return first_key_length(action) + 1 + (int)strlen(action->label) + KEY_GAP;
}

/* Adds "key|label|" for as many of the view's actions as fit; the last two are never left out. */
static void list_keys(ViewId view, Buffer *keys)
{
    enum { MOST = 20, ALWAYS = 2 };
    const Action *listed[MOST];
    size_t count = 0;
    int spare = COLS - 1 + KEY_GAP;
    for (Span rest = span_of(console_view(view)->footer); rest.length > 0 && count < MOST;
         count++) {
        const Span word = span_cut(&rest, ' ');
        char name[32];
        snprintf(name, sizeof name, "%.*s", SPAN_ARGS(word));
        listed[count] = action_find(view, name);
        spare -= footer_width(listed[count]);
    }
    size_t shown = count > ALWAYS ? count - ALWAYS : 0;
    while (spare < 0 && shown > 0)
        spare += footer_width(listed[--shown]);
    for (size_t i = 0; i < count; i++)
        if (i < shown || i + ALWAYS >= count)
            buffer_printf(keys, "%.*s|%s|", first_key_length(listed[i]), listed[i]->key_names,
                          listed[i]->label);
}

static void draw_footer(const Console *console, int y)
{
    Buffer keys = {0};
    if (console->keys)
        buffer_add_text(&keys, console->keys);
    else
        list_keys(console->view, &keys);
    int x = 1;
    for (Span rest = buffer_span(&keys); rest.length > 0;) {
        const Span key = span_cut(&rest, '|');
        const Span word = span_cut(&rest, '|');
        if (x + (int)(key.length + word.length) + 1 > COLS)
            break;
        x += draw_text(y, x, COLS, STYLE_BOLD, key) + 1;
        x += draw_text(y, x, COLS, STYLE_DIM, word) + KEY_GAP;
    }
    buffer_free(&keys);
}

static void draw_prompt(Console *console, int y)
{
    if (console->question)
        console->cursor =
            (Cursor){y, 1 + draw_format(y, 1, COLS, STYLE_WARNING, "%s ", console->question)};
    else if (pane_is_editing(console->pane))
        console->cursor = (Cursor){y, pane_draw(console->pane, y)};
    else if (console_filter(console)[0] && LINES > 4)
        draw_format(y, 1, COLS, STYLE_ACCENT, "/%s  (Esc shows all)", console_filter(console));
}

void frame_draw(Console *console)
{
    erase();
    const Span message = buffer_span(&console->message);
    const int room = MIN(MAX(LINES / 4, 1), FRAME_MESSAGE_LINES);
    const int message_lines = MAX(draw_count_lines(message, COLS - 2, room), 1);
    const int prompt_y = LINES > 4 ? LINES - 2 : LINES - 1;
    const int rule_y = prompt_y - MIN(message_lines, room) - 1;
    console->cursor.y = -1;
    if (LINES > 1)
        draw_title(console);
    console->view_area = (Area){1, rule_y - 1, 0, COLS};
    if (console->view_area.height > 0)
        console_view(console->view)->draw(console, console->view_area);
    if (rule_y > 0)
        draw_rule(rule_y, NULL);
    if (rule_y >= 0)
        draw_wrapped((Area){rule_y + 1, prompt_y - rule_y - 1, 1, COLS - 2}, console->message_style,
                     message);
    if (LINES > 4)
        draw_footer(console, LINES - 1);
    draw_prompt(console, prompt_y);
    curs_set(console->cursor.y >= 0);
    move(console->cursor.y >= 0 ? console->cursor.y : prompt_y,
         console->cursor.y >= 0 ? MIN(console->cursor.x, COLS - 1) : 0);
    refresh();
}
