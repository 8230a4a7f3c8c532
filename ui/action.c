#include "ui/action.h"

#include "base/utf8.h"
#include "ui/command.h"
#include "ui/correction.h"
#include "ui/dialog.h"
#include "ui/frame.h"
#include "ui/help.h"
#include "ui/mend.h"
#include "ui/steering.h"

#include <limits.h>
#include <stdlib.h>

enum { BY_PAGE = 2, TO_END = 3 };

enum {
    JOBS = 1 << VIEW_JOBS,
    RECORD = 1 << VIEW_RECORD,
    REJECTS = 1 << VIEW_REJECTS | RECORD,
    CORRECTION = 1 << VIEW_CORRECTION,
    EDITOR = 1 << VIEW_EDITOR,
    TYPING = 1 << VIEW_TYPING,
    ON_A_JOB = JOBS | REJECTS | 1 << VIEW_LOG,
    ANYWHERE = ON_A_JOB | EDITOR | 1 << VIEW_ANSWER,
};

static void move_by(Console *console, int how)
{
    const long page = console->view_area.height > 3 ? console->view_area.height - 2 : 1;
    const long lines = abs(how) == TO_END ? INT_MAX : abs(how) == BY_PAGE ? page : 1;
    console_view(console->view)->scroll_by(console, how < 0 ? -lines : lines);
}

static void show(Console *console, int view)
{
    console->view = (ViewId)view;
}

static void turn_screen(Console *console, int direction)
{
    enum { SCREEN_COUNT = VIEW_LOG + 1 };
    show(console, ((int)frame_screen(console) + SCREEN_COUNT + direction) % SCREEN_COUNT);
}

static void go_back(Console *console, int or_quit)
{
    const ViewId screen = frame_screen(console);
    if (!or_quit && console_filter(console)[0])
        console->filters[console->view].length = 0;
    else if (console->view == VIEW_ANSWER)
        console->view = console->answer_opener;
    else if (console->view != VIEW_JOBS)
        console->view = console->view == screen ? VIEW_JOBS : screen;
    else
        console->leaving = or_quit;
}

static void leave(Console *console, int unused)
{
    (void)unused;
    console->leaving = true;
}

static void open_pane(Console *console, int with_rate)
{
    command_prompt(console, with_rate ? "rate=" : "");
}

static void open_filter(Console *console, int unused)
{
    (void)unused;
    dialog_filter(console);
}

static void start_typing(Console *console, int unused)
{
    if (console->editor.document.path)
        console->view = VIEW_TYPING;
    else
        editor_choose_file(console, unused);
}

static void toggle_preview(Console *console, int unused)
{
    (void)unused;
    console->editor.shows_only_preview ^= true;
}

static void shift_preview(Console *console, int direction)
{
    size_t *first = &console->preview.first_column;
    *first = direction > 0 ? *first + 1 : *first - (*first > 0);
}

static void step_record(Console *console, int direction)
{
    if (!rejects_step(&console->rejects, direction))
        dialog_say(console, "There is no %s record with this cause.",
                   direction > 0 ? "later" : "earlier");
}

static const Action actions[] = {
    {"rejects", "Enter", "rejects", "the job's rejects", JOBS, show, VIEW_REJECTS, '\r', KEY_ENTER},
    {"edit", "e", "edit", "its control file; edit FILE opens any", JOBS, editor_choose_file, true,
     'e', 0},
    {"clear-run", "d", "clear", "forget the run, after asking", JOBS, steering_clear, false, 'd',
     0},
    {"clear", "D", "clear all", "forget every run that is over and done with", JOBS, steering_clear,
     true, 'D', 0},

    {"open", "Enter", "fields", "the record as named fields", REJECTS, mend_open_record, false,
     '\r', KEY_ENTER},
    {"bytes", "x", "bytes", "the record as bytes", REJECTS, mend_open_record, true, 'x', 0},
    {"next", "Right l", "next", "the next record with this cause", REJECTS, step_record, 1, 'l',
     KEY_RIGHT},
    {"previous", "Left h", "previous", "the previous one", REJECTS, step_record, -1, 'h', KEY_LEFT},
    {"apply", "a", "apply", "use the hint in the next reload or resume", REJECTS, mend_apply_hint,
     0, 'a', 0},
    {"unapply", "u", "undo hints", "drop the hints applied so far", REJECTS, mend_drop_hints, 0,
     'u', 0},
    {"correct", "e", "edit", "correct the record in the .ERR file", REJECTS, correction_begin, 0,
     'e', 0},

    {"save", "Enter ^S", "save", "write it to .ERR; if it is empty, remove it", CORRECTION,
     correction_save, 0, '\r', KEY_ENTER},
    {"save", NULL, NULL, NULL, CORRECTION, correction_save, 0, CONTROL('S'), 0},
    {"cancel", "Esc ^C", "cancel", "leave it as it was", CORRECTION, go_back, false, ESCAPE, 0},
    {"cancel", NULL, NULL, NULL, CORRECTION, go_back, false, CONTROL('C'), 0},

    {"type", "i Enter", "type", "type in the control file", EDITOR, start_typing, false, 'i', 0},
    {"type", NULL, NULL, NULL, EDITOR, start_typing, false, '\r', KEY_ENTER},
    {"launch", "r", "run", "save it, and start its job", EDITOR, editor_launch, false, 'r', 0},
    {"dry-run", "d", "dry run", "the same, but change no table", EDITOR, editor_launch, true, 'd',
     0},
    {"save", "w ^S", "save", "save it", EDITOR, editor_save, 0, 'w', 0},
    {"save", NULL, NULL, NULL, EDITOR, editor_save, 0, CONTROL('S'), 0},
    {"external", "e", "$EDITOR", "save it, and open it in your own editor", EDITOR,
     editor_hand_over, 0, 'e', 0},
    {"preview", "v", "preview", "give the preview the whole screen, or not", EDITOR, toggle_preview,
     0, 'v', 0},
    {"shift", "Right Left", "columns", "show other columns of the preview", EDITOR, shift_preview,
     1, 'l', KEY_RIGHT},
    {"shift", NULL, NULL, NULL, EDITOR, shift_preview, -1, 'h', KEY_LEFT},
    {"find", "/", "find", "go to the next place that holds some text", EDITOR, editor_find, 0, '/',
     0},
    {"filter", NULL, NULL, NULL, EDITOR, editor_find, 0, 0, 0},
    {"undo", "u ^_", "undo", "undo the last change", EDITOR, editor_undo, false, 'u', 0},
    {"undo", NULL, NULL, NULL, EDITOR, editor_undo, false, CONTROL('_'), 0},
    {"redo", "^R", "redo", "make it again", EDITOR, editor_undo, true, CONTROL('R'), 0},
    {"open-file", "o", "open", "open another control file", EDITOR, editor_choose_file, false, 'o',
     0},

    {"complete", "Tab", "complete", "a section, key, value, path or column", TYPING,
     editor_complete, 0, '\t', 0},
    {"save", "^S", "save", "save the file", TYPING, editor_save, 0, CONTROL('S'), 0},
    {"find", "^F", "find", "go to the next place that holds some text", TYPING, editor_find, 0,
     CONTROL('F'), 0},
    {"external", "^O", "$EDITOR", "save it, and open it in your own editor", TYPING,
     editor_hand_over, 0, CONTROL('O'), 0},
    {"dry-run", "^T", "try", "save it, and try its job; no table changes", TYPING, editor_launch,
     true, CONTROL('T'), 0},
    {"launch", "^X", "run", "save it, and start its job", TYPING, editor_launch, false,
     CONTROL('X'), 0},
    {"done", "Esc ^C", "keys", "stop typing; the text stays", TYPING, go_back, false, ESCAPE, 0},
    {"done", NULL, NULL, NULL, TYPING, go_back, false, CONTROL('C'), 0},

    {"toggle", "p", "pause", "pause it, or resume it even after a stop", ON_A_JOB,
     steering_toggle_pause, 0, 'p', 0},
    {"stop", "s", "stop", "stop it, after asking", ON_A_JOB, steering_stop, 0, 's', 0},
    {"faster", "+/-", "rate", "double or halve its rate limit", ON_A_JOB, steering_change_rate, 1,
     '+', 0},
    {"slower", NULL, NULL, NULL, ON_A_JOB, steering_change_rate, -1, '-', 0},
    {"set-rate", "=", "set rate", "type a rate", ON_A_JOB, open_pane, true, '=', 0},
    {"toggle-err", "E", ".ERR", "switch its .ERR file on or off", ON_A_JOB, steering_toggle_file,
     STATUS_ERR, 'E', 0},
    {"toggle-suc", "S", ".SUC", "its .SUC file", ON_A_JOB, steering_toggle_file, STATUS_SUC, 'S',
     0},
    {"toggle-mes", "M", ".MES", "its .MES file", ON_A_JOB, steering_toggle_file, STATUS_MES, 'M',
     0},
    {"reload", "r", "reload", "load its rejects again", ON_A_JOB, steering_reload, 0, 'r', 0},

    {"new", "n", "new", "be guided from a data file to a job", ANYWHERE, guide_run, 0, 'n', 0},
    {"jobs", "1", "jobs", "the Jobs screen", ANYWHERE, show, VIEW_JOBS, '1', 0},
    {"rejects", "2", "rejects", "the Rejects screen", ANYWHERE, show, VIEW_REJECTS, '2', 0},
    {"editor", "3", "editor", "the Editor screen", ANYWHERE, show, VIEW_EDITOR, '3', 0},
    {"log", "4", "log", "the Log screen", ANYWHERE, show, VIEW_LOG, '4', 0},
    {"next-screen", "Tab", "screen", "the next screen", ANYWHERE, turn_screen, 1, '\t', 0},
    {"previous-screen", "Shift-Tab", "", "the previous one", ANYWHERE, turn_screen, -1, 0,
     KEY_BTAB},
    {"down", "j Down", "down", "the next row or line", ANYWHERE, move_by, 1, 'j', KEY_DOWN},
    {"up", "k Up", "up", "the previous one", ANYWHERE, move_by, -1, 'k', KEY_UP},
    {"page-down", "Space PgDn", "page", "a page down", ANYWHERE, move_by, BY_PAGE, ' ', KEY_NPAGE},
    {"page-up", "b PgUp", "back", "a page up", ANYWHERE, move_by, -BY_PAGE, 'b', KEY_PPAGE},
    {"top", "g Home", "top", "the first", ANYWHERE, move_by, -TO_END, 'g', KEY_HOME},
    {"bottom", "G End", "end", "the last", ANYWHERE, move_by, TO_END, 'G', KEY_END},
    {"filter", "/", "filter", "show only what holds some text", ANYWHERE, open_filter, 0, '/', 0},
    {"command", ":", "command", "type a command", ANYWHERE, open_pane, false, ':', 0},
    {"help", "?", "help", "this page", ANYWHERE, help_show, 0, '?', 0},
    {"back", "Esc", "back", "drop the filter, or go back", ANYWHERE, go_back, false, ESCAPE, 0},
    {"close", "q", "quit", "go back, or leave from the Jobs screen", ANYWHERE, go_back, true, 'q',
     0},
    {"quit", "Q", "quit", "leave the console; jobs go on", ANYWHERE, leave, 0, 'Q', 0},
    {0},
};

const Action *action_table(void)
{
    return actions;
}

const Action *action_find(ViewId view, const char *name)
{
    for (const Action *action = actions; action->name; action++)
        if ((action->views & 1U << view) && strcasecmp(action->name, name) == 0)
            return action;
    return NULL;
}

static void paste_into_pane(Console *console, Key key)
{
    Buffer first = {0};
    utf8_add(&first, key.code < ' ' ? ' ' : (uint32_t)key.code);
    command_prompt(console, buffer_text(&first));
    buffer_free(&first);
}

void action_for_key(Console *console, Key key)
{
    const View *view = console_view(console->view);
    if (view->take_key && view->take_key(console, key))
        return;
    if (key.is_pasted) {
        paste_into_pane(console, key);
        return;
    }
    for (const Action *action = actions; action->name; action++) {
        if ((action->views & 1U << console->view) &&
            key_is(key, action->character, action->function_key)) {
            dialog_clear(console);
            action->run(console, action->argument);
            return;
        }
    }
    if (key_is(key, CONTROL('C'), 0))
        dialog_say(console, "Press Q to leave the console. Jobs go on without it.");
    else if (!key.is_function && !view->take_key)
        dialog_say(console,
                   "That key does nothing here. Press : to type a command, or ? for help.");
}
