/* All that the console holds, and the views that show it. */
#pragma once

#include "ui/child.h"
#include "ui/editor.h"
#include "ui/guide.h"
#include "ui/pager.h"
#include "ui/pane.h"
#include "ui/rejects.h"
#include "ui/runs.h"
#include "ui/textbox.h"

typedef struct Console Console;

typedef enum {
    VIEW_JOBS,
    VIEW_REJECTS,
    VIEW_EDITOR,
    VIEW_LOG,
    VIEW_TYPING,
    VIEW_GUIDE,
    VIEW_RECORD,
    VIEW_CORRECTION,
    VIEW_ANSWER,
    VIEW_COUNT,
} ViewId;

typedef struct {
    ViewId screen; /* the one that it is part of, or VIEW_COUNT for whichever opened it */
    /* Reads what has changed. True if there is more to read at once. May be NULL. */
    bool (*follow)(Console *console);
    void (*draw)(Console *console, Area area);
    /* By lines; the console turns pages and ends into lines. */
    void (*scroll_by)(Console *console, long lines);
    /* For a view that is typed into: false leaves the key to the table of actions. May be NULL. */
    bool (*take_key)(Console *console, Key key);
    const char *footer; /* names of actions, the most useful first */
} View;

typedef struct {
    char *run;
    Pager pager;
} Log;

typedef struct {
    int y, x; /* y is -1 to hide it */
} Cursor;

struct Console {
    Runs runs;
    Rejects rejects;
    Log log;
    Pager record, answer;
    Textbox correction;
    Editor editor;
    GuideFace guide;
    Preview preview;
    Pane *pane;
    Children children;

    ViewId view, answer_opener;
    Area view_area;
    Cursor cursor;
    Buffer filters[VIEW_COUNT];
    bool typing_filter;

    Buffer message; /* the answer to the last action, in up to a few lines */
    Style message_style;
    bool is_asking;       /* the message is a question, which nothing may replace */
    const char *question; /* awaits one key */
    const char *keys;     /* of a prompt, for the footer: pairs of key and word, parted by '|' */

    Key ahead[64]; /* typed while the console waited */
    size_t ahead_count;
    bool shows_next_launch; /* on the Jobs screen, once it has started */
    double refresh_at;
    int signals;
    bool pasting, leaving;
};

extern const View view_jobs, view_rejects, view_log, view_record, view_correction, view_answer,
    view_editor, view_typing, view_guide;

const View *console_view(ViewId id);
/* Waits for a key while the console goes on. False when it is to end. */
bool console_next_key(Console *console, Key *key);

/* Keeps what is typed meanwhile for later. False if that is Esc or ^C, or the console is to end. */
bool console_await_preview(Console *console);
/* Has the view followed again by then. */
void console_wake(Console *console, double time);

static inline const char *console_filter(Console *console)
{
    return buffer_text(&console->filters[console->view]);
}
