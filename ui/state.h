/* All that the console holds, and the views that show it. */
#pragma once

#include "ui/child.h"
#include "ui/pane.h"
#include "ui/runs.h"

typedef struct Console Console;

typedef struct {
    int top, height;
} Area;

typedef struct {
    void (*draw)(Console *console, Area area);
    /* By lines; the console turns pages and ends into lines. */
    void (*scroll_by)(Console *console, long lines);
    const char *keys; /* for the footer: pairs of key and word, with '|' between all */
} View;

typedef struct {
    Buffer title, text;
    size_t top; /* where in `text` the first line shown starts */
} Pager;

struct Console {
    Runs runs;
    Pane *pane;
    Children children;
    const View *view;
    Area view_area;
    size_t list_top;
    Pager pager;

    Buffer message; /* the answer to the last action, in up to a few lines */
    bool message_is_error;
    const char *question; /* awaits y or n */
    double refresh_at;
    int signals;
    bool pasting, leaving;
};

extern const View view_jobs, view_pager;

void view_pager_open(Console *console, const char *title, Span text);

/* Shows `text` in the pane, or in the pager if it is long. */
void console_say(Console *console, bool is_error, const char *title, Span text);
/* Asks in the pane. Only a typed y is yes. */
bool console_confirm(Console *console, const char *question);
/* Opens the pane for one command, which starts as `typed`. */
void console_prompt(Console *console, const wchar_t *typed);
