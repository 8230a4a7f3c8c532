/* The event loop, and the frame around the views: title bar, pane and footer. */
#include "ui/console.h"

#include "base/clock.h"
#include "cli/report.h"
#include "ui/action.h"
#include "ui/draw.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

enum { MOST_MESSAGE_LINES = 4, CONTROL_L = 12, CONTROL_Z = 26, FIRST_CHILD_POLL = 2 };

static const double live_refresh_seconds = 0.1;
static const double idle_refresh_seconds = 1;

static void draw_title(const Console *console)
{
    char clock[16];
    struct tm parts;
    strftime(clock, sizeof clock, "%H:%M:%S", localtime_r(&(time_t){time(NULL)}, &parts));
    draw_fill(0, STYLE_BAR);
    Buffer right = {0};
    if (console->runs.live_count > 0)
        buffer_printf(&right, "%zu running   ", console->runs.live_count);
    buffer_printf(&right, "%s ", clock);
    const int used = draw_format(0, 0, COLS, STYLE_BAR, " gantry   Jobs");
    if (COLS - used > (int)right.length)
        draw_right(0, used, COLS - used, STYLE_BAR, buffer_text(&right));
    buffer_free(&right);
}

static void draw_footer(const Console *console, int y)
{
    const char *keys = console->view->keys;
    if (console->question)
        keys = "y|yes|n|no";
    else if (pane_is_editing(console->pane))
        keys = "Enter|run|Esc|cancel|Up|history|^R|search";
    int x = 1;
    for (Span rest = span_of(keys); rest.length > 0;) {
        const Span key = span_cut(&rest, '|');
        const Span word = span_cut(&rest, '|');
        if (x + (int)(key.length + word.length) + 1 > COLS)
            break;
        x += draw_text(y, x, COLS, STYLE_BOLD, key) + 1;
        x += draw_text(y, x, COLS, STYLE_DIM, word) + 2;
    }
}

/* Wraps `text` into up to `most` lines, and returns how many it needs. */
static int wrap(Span text, Span *lines, int most)
{
    int count = 0;
    while (text.length > 0 && count <= most) {
        for (Span line = span_cut(&text, '\n'); line.length > 0 && count <= most; count++) {
            const Span piece = draw_fitting(line, COLS - 2);
            if (count < most)
                lines[count] = count == most - 1 ? line : piece;
            line = span_from(line, piece.length);
        }
    }
    return count;
}

static void draw(Console *console)
{
    erase();
    Span lines[MOST_MESSAGE_LINES];
    const int room = MIN(MAX(LINES / 4, 1), MOST_MESSAGE_LINES);
    const int wanted = wrap(buffer_span(&console->message), lines, room);
    const int message_lines = MIN(wanted, room);
    const int prompt_y = LINES > 4 ? LINES - 2 : LINES - 1;
    const int rule_y = prompt_y - MAX(message_lines, 1) - 1;
    if (LINES > 1)
        draw_title(console);
    console->view_area = (Area){1, rule_y - 1};
    if (console->view_area.height > 0)
        console->view->draw(console, console->view_area);
    if (rule_y > 0)
        draw_rule(rule_y, NULL);
    for (int i = 0; i < message_lines && rule_y >= 0; i++)
        draw_text(rule_y + 1 + i, 1, COLS - 2, console->message_is_error ? STYLE_BAD : STYLE_PLAIN,
                  lines[i]);
    if (LINES > 4)
        draw_footer(console, LINES - 1);

    int cursor = -1;
    if (console->question)
        cursor = 1 + draw_format(prompt_y, 1, COLS, STYLE_WARNING, "%s [y/N] ", console->question);
    else if (pane_is_editing(console->pane))
        cursor = pane_draw(console->pane, prompt_y);
    curs_set(cursor >= 0);
    move(prompt_y, MIN(MAX(cursor, 0), COLS - 1));
    refresh();
}

void console_say(Console *console, bool is_error, const char *title, Span text)
{
    Span lines[MOST_MESSAGE_LINES];
    console->message.length = 0;
    console->message_is_error = is_error;
    if (title[0] && wrap(text, lines, MOST_MESSAGE_LINES) > MOST_MESSAGE_LINES) {
        view_pager_open(console, title, text);
        return;
    }
    while (text.length > 0) {
        static const char prefix[] = "gantry: ";
        const Span line = span_cut(&text, '\n');
        buffer_add(&console->message,
                   span_from(line, span_starts_with(line, prefix) ? strlen(prefix) : 0));
        buffer_add_char(&console->message, '\n');
    }
}

static void hear_children(Console *console, const struct pollfd *waits)
{
    for (size_t i = console->children.count; i-- > 0;) {
        Child *child = &console->children.items[i];
        if (!waits[i].revents || !child_read(child))
            continue;
        const char *title = buffer_text(&child->title);
        if (!child->failed && span_starts_with(span_of(title), "log"))
            view_pager_open(console, title, buffer_span(&child->output));
        else
            console_say(console, child->failed, title, buffer_span(&child->output));
        child_remove(&console->children, i);
        runs_refresh(&console->runs);
        console->runs.follow_new &= console->children.count > 0;
    }
}

/* Waits until something happens, or it is time to look at the runs again. */
static void wait_for_event(Console *console)
{
    struct pollfd waits[FIRST_CHILD_POLL + CHILDREN_MOST] = {
        {.fd = STDIN_FILENO, .events = POLLIN}, {.fd = console->signals, .events = POLLIN}};
    for (size_t i = 0; i < console->children.count; i++)
        waits[FIRST_CHILD_POLL + i] =
            (struct pollfd){.fd = console->children.items[i].fd, .events = POLLIN};
    const double wait = MAX(console->refresh_at - clock_now(), 0);
    if (poll(waits, FIRST_CHILD_POLL + console->children.count, (int)(wait * 1000) + 1) > 0) {
        console->leaving |= (waits[0].revents & (POLLHUP | POLLERR | POLLNVAL)) || waits[1].revents;
        hear_children(console, waits + FIRST_CHILD_POLL);
    }
    if (clock_now() >= console->refresh_at) {
        runs_refresh(&console->runs);
        console->refresh_at =
            clock_now() + (console->runs.live_count ? live_refresh_seconds : idle_refresh_seconds);
    }
}

/* Deals with the keys that mean the same in every mode. True if the key is still to be used. */
static bool filter_key(Console *console, Key *key)
{
    if (key->is_function && (key->code == KEY_PASTE_BEGIN || key->code == KEY_PASTE_END)) {
        console->pasting = key->code == KEY_PASTE_BEGIN;
        return false;
    }
    if (console->pasting) { /* text, never a command */
        key->code = key->code < ' ' || key->code == 127 ? ' ' : key->code;
        return !key->is_function && !console->question;
    }
    if (key->is_function)
        return key->code != KEY_RESIZE;
    if (key->code == CONTROL_Z)
        draw_suspend();
    if (key->code == CONTROL_L)
        clearok(curscr, true);
    return key->code != CONTROL_Z && key->code != CONTROL_L;
}

static bool next_key(void *context, Key *key)
{
    Console *console = context;
    while (!console->leaving) {
        const int kind = get_wch(&key->code);
        key->is_function = kind == KEY_CODE_YES;
        if (kind == ERR) {
            draw(console);
            wait_for_event(console);
        } else if (filter_key(console, key)) {
            return true;
        }
    }
    return false;
}

bool console_confirm(Console *console, const char *question)
{
    console->question = question;
    Key key;
    const bool yes =
        next_key(console, &key) && !key.is_function && (key.code == 'y' || key.code == 'Y');
    console->question = NULL;
    console_say(console, false, "", span_of(yes ? "" : "Nothing was done."));
    return yes;
}

void console_prompt(Console *console, const wchar_t *typed)
{
    Arena arena = {0};
    const char *line = pane_read_line(console->pane, typed, &arena);
    if (line)
        action_for_line(console, line);
    arena_free(&arena);
}

static int take_ending_signals(void)
{
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGHUP);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGQUIT);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    return signalfd(-1, &ending, SFD_CLOEXEC);
}

static void run(Console *console, const char *hint)
{
    console->signals = take_ending_signals();
    console->view = &view_jobs;
    runs_refresh(&console->runs);
    console_say(console, false, "", span_of(hint ? hint : ""));
    for (Key key; next_key(console, &key);) {
        if (console->pasting)
            console_prompt(console, (const wchar_t[]){(wchar_t)key.code, L'\0'});
        else
            action_for_key(console, key);
    }
    while (console->children.count > 0)
        child_remove(&console->children, 0);
    close(console->signals);
}

ExitCode console_run(const char *hint)
{
    Console console = {0};
    Error error;
    if (!draw_open(&error))
        return report_error(&error);
    console.pane = pane_open(next_key, &console, &error);
    if (console.pane) {
        run(&console, hint);
        pane_close(console.pane);
    }
    draw_close();
    if (console.runs.live_count > 0)
        report_line("%zu job%s in the background; gantry shows %s again", console.runs.live_count,
                    console.runs.live_count == 1 ? " goes on" : "s go on",
                    console.runs.live_count == 1 ? "it" : "them");
    runs_free(&console.runs);
    buffer_free(&console.message);
    buffer_free(&console.pager.title);
    buffer_free(&console.pager.text);
    return console.pane ? EXIT_DONE : report_error(&error);
}
