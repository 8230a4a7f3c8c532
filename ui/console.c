/* The event loop. */
#include "ui/console.h"

#include "base/clock.h"
#include "cli/report.h"
#include "ui/action.h"
#include "ui/dialog.h"
#include "ui/frame.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { FIRST_CHILD_POLL = 2 };

static const double live_refresh_seconds = 0.2;
static const double idle_refresh_seconds = 1;

const View *console_view(ViewId id)
{
    static const View *const views[VIEW_COUNT] = {
        [VIEW_JOBS] = &view_jobs,
        [VIEW_REJECTS] = &view_rejects,
        [VIEW_LOG] = &view_log,
        [VIEW_RECORD] = &view_record,
        [VIEW_CORRECTION] = &view_correction,
        [VIEW_ANSWER] = &view_answer,
        [VIEW_EDITOR] = &view_editor,
        [VIEW_TYPING] = &view_typing,
        [VIEW_GUIDE] = &view_guide,
    };
    return views[id];
}

/* Not while a command is under way, whose own answer would take the message's place. */
static void announce_endings(Console *console)
{
    for (const Run *run; !children_are_starting(&console->children) && !console->is_asking &&
                         !pane_is_editing(console->pane) &&
                         (run = runs_take_ended(&console->runs));) {
        const Counts counts = status_counts(&run->status);
        /* When there is no more room, the latest news is what counts. */
        if (run->was_launched || draw_count_lines(buffer_span(&console->message), COLS - 2,
                                                  FRAME_MESSAGE_LINES) >= FRAME_MESSAGE_LINES)
            dialog_clear(console);
        if (run->status.state == STATE_FAILED || run->status.state == STATE_DEAD)
            console->message_style = STYLE_BAD;
        buffer_printf(&console->message, "%s%s %s: %s %s, %s rejected\n", run->status.job,
                      run->status.reload_of[0] ? " reload" : "",
                      status_state_name(run->status.state), text_count(counts.loaded).text,
                      run->status.dry_run ? "would load" : "loaded",
                      text_count(counts.rejected).text);
    }
}

static void refresh_runs(Console *console)
{
    const bool whole = runs_refresh(&console->runs);
    console->refresh_at = clock_now() + (!whole                        ? 0
                                         : console->runs.running_count ? live_refresh_seconds
                                                                       : idle_refresh_seconds);
    announce_endings(console);
}

static void hear_children(Console *console, const struct pollfd *waits)
{
    for (size_t i = console->children.count; i-- > 0;) {
        Child *child = &console->children.items[i];
        if (!waits[i].revents || !child_read(child))
            continue;
        if (child->starts_job && console->shows_next_launch && !child->failed &&
            console->view == VIEW_EDITOR)
            console->view = VIEW_JOBS;
        console->shows_next_launch &= !child->starts_job;
        if (child->on_end)
            child->on_end(console, child);
        else
            dialog_answer(console, child->failed, buffer_text(&child->title),
                          buffer_span(&child->output));
        child_remove(&console->children, i);
        refresh_runs(console);
        console->runs.follow_new &= children_are_starting(&console->children);
    }
}

/* Waits until something happens, or it is time to look at the runs again. */
static void wait_for_event(Console *console, bool busy)
{
    struct pollfd waits[FIRST_CHILD_POLL + CHILDREN_MOST] = {
        {.fd = STDIN_FILENO, .events = POLLIN}, {.fd = console->signals, .events = POLLIN}};
    /* A child's answer waits its turn behind a question. */
    const size_t heard = console->is_asking ? 0 : console->children.count;
    for (size_t i = 0; i < heard; i++)
        waits[FIRST_CHILD_POLL + i] =
            (struct pollfd){.fd = console->children.items[i].fd, .events = POLLIN};
    const double wait = busy ? 0 : MAX(console->refresh_at - clock_now(), 0) * 1000 + 1;
    if (poll(waits, FIRST_CHILD_POLL + heard, (int)wait) > 0) {
        console->leaving |= (waits[0].revents & (POLLHUP | POLLERR | POLLNVAL)) || waits[1].revents;
        hear_children(console, waits + FIRST_CHILD_POLL);
    }
    if (clock_now() >= console->refresh_at)
        refresh_runs(console);
}

/* Deals with the keys that mean the same in every mode. True if the key is still to be used. */
static bool filter_key(Console *console, Key *key)
{
    if (key->is_function && (key->code == KEY_PASTE_BEGIN || key->code == KEY_PASTE_END)) {
        console->pasting = key->code == KEY_PASTE_BEGIN;
        return false;
    }
    key->is_pasted = console->pasting;
    if (console->pasting) /* text, never a command */
        return !key->is_function && !console->question;
    if (key->is_function)
        return key->code != KEY_RESIZE;
    if (key->code == CONTROL('Z'))
        draw_suspend();
    if (key->code == CONTROL('L'))
        clearok(curscr, true);
    return key->code != CONTROL('Z') && key->code != CONTROL('L');
}

/* Brings the view up to date with the filter, the selection and the files. True if more is due. */
static bool follow(Console *console)
{
    const View *view = console_view(console->view);
    if (console->typing_filter) {
        console->filters[console->view].length = 0;
        pane_add_text(console->pane, &console->filters[console->view]);
    }
    runs_filter(&console->runs, buffer_text(&console->filters[VIEW_JOBS]));
    return view->follow && view->follow(console);
}

void console_wake(Console *console, double time)
{
    console->refresh_at = MIN(console->refresh_at, time);
}

typedef enum { EVENT_KEY, EVENT_CHALLENGE, EVENT_PREVIEW, EVENT_END } Event;

/* `awaited` is the one event that it takes besides keys and the end. */
static Event next_event(Console *console, Event awaited, Key *key)
{
    while (!console->leaving) {
        if (awaited == EVENT_CHALLENGE && !console->pasting &&
            child_with_challenge(&console->children))
            return EVENT_CHALLENGE;
        if (awaited == EVENT_PREVIEW && !console->preview.child)
            return EVENT_PREVIEW;
        if (awaited != EVENT_PREVIEW && console->ahead_count > 0) {
            *key = console->ahead[0];
            memmove(console->ahead, console->ahead + 1, --console->ahead_count * sizeof *key);
            return EVENT_KEY;
        }
        const int kind = get_wch(&key->code);
        key->is_function = kind == KEY_CODE_YES;
        if (kind == ERR) {
            const bool busy = follow(console);
            frame_draw(console);
            wait_for_event(console, busy);
        } else if (filter_key(console, key)) {
            return EVENT_KEY;
        }
    }
    return EVENT_END;
}

bool console_next_key(Console *console, Key *key)
{
    return next_event(console, EVENT_KEY, key) == EVENT_KEY;
}

bool console_await_preview(Console *console)
{
    Key key;
    Event event;
    console->keys = "Esc|stop waiting";
    while ((event = next_event(console, EVENT_PREVIEW, &key)) == EVENT_KEY &&
           !key_is(key, ESCAPE, 0) && !key_is(key, CONTROL('C'), 0))
        if (console->ahead_count < COUNT_OF(console->ahead))
            console->ahead[console->ahead_count++] = key;
    console->keys = NULL;
    if (event != EVENT_PREVIEW)
        console->ahead_count = 0;
    preview_cancel(console);
    return event == EVENT_PREVIEW;
}

static bool key_for_pane(void *context, Key *key)
{
    return console_next_key(context, key);
}

static void put_challenge(Console *console)
{
    Arena arena = {0};
    const char *question, *answer;
    const pid_t asker = child_take_challenge(&console->children, &arena, &question, &answer);
    child_reply(&console->children, asker, dialog_challenge(console, question, answer));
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

static void greet(Console *console, const char *hint, const char *file)
{
    Arena arena = {0};
    const char *unsaved = document_find_unsaved(&arena);
    if (file)
        editor_open(console, file);
    else if (hint)
        dialog_say(console, "%s", hint);
    else if (unsaved)
        dialog_say(console, "Changes to %s were left unsaved. To get them back, type :edit %s",
                   unsaved, unsaved);
    arena_free(&arena);
}

static void run(Console *console, const char *hint, const char *file)
{
    console->signals = take_ending_signals();
    refresh_runs(console);
    greet(console, hint, file);
    Key key = {0};
    for (Event event; (event = next_event(console, EVENT_CHALLENGE, &key)) != EVENT_END;) {
        /* Keys typed ahead must find each view as if it had been drawn. */
        if (!key.is_pasted)
            follow(console);
        if (event == EVENT_CHALLENGE)
            put_challenge(console);
        else
            action_for_key(console, key);
    }
    document_keep_unsaved(&console->editor.document);
    preview_cancel(console);
    while (console->children.count > 0)
        child_remove(&console->children, 0);
    close(console->signals);
}

static void free_console(Console *console)
{
    runs_free(&console->runs);
    rejects_free(&console->rejects);
    free(console->log.run);
    pager_free(&console->log.pager);
    pager_free(&console->record);
    pager_free(&console->answer);
    textbox_free(&console->correction);
    editor_free(&console->editor);
    preview_free(&console->preview);
    for (ViewId id = 0; id < VIEW_COUNT; id++)
        buffer_free(&console->filters[id]);
    buffer_free(&console->message);
}

ExitCode console_run(const char *hint, const char *file)
{
    Console console = {0};
    Error error;
    if (!draw_open(&error))
        return report_error(&error);
    console.pane = pane_open(key_for_pane, &console, &error);
    if (console.pane) {
        run(&console, hint, file);
        pane_close(console.pane);
    }
    draw_close();
    const size_t live = console.runs.running_count + console.runs.paused_count;
    if (live > 0)
        report_line("%zu job%s in the background; gantry shows %s again", live,
                    live == 1 ? " goes on" : "s go on", live == 1 ? "it" : "them");
    if (document_is_modified(&console.editor.document))
        report_line("%s was not saved; the editor has the text when you open it again",
                    console.editor.document.path);
    free_console(&console);
    return console.pane ? EXIT_DONE : report_error(&error);
}
