/* The line at the foot of the console: libedit does the editing, and curses the drawing. */
#pragma once

#include "ui/completions.h"
#include "ui/key.h"

typedef struct Pane Pane;

/* `before` is the line up to the cursor. */
typedef void PromptCompleter(void *context, const char *before, Completions *completions);

typedef struct {
    const char *label;
    const char *typed;         /* what the line starts as; may be NULL */
    bool is_command;           /* it has a history, and a shell's quoting */
    PromptCompleter *complete; /* may be NULL */
    void *context;
} Prompt;

/* Waits for a key while the console goes on. False when the console is to end. */
typedef bool PaneKeySource(void *context, Key *key);

Pane *pane_open(PaneKeySource *next_key, void *context, Error *error);
/* Edits one line. NULL if it was cancelled. */
const char *pane_read_line(Pane *pane, const Prompt *prompt, Arena *arena);
/* Its name: vi has a use of its own for Escape. */
const char *pane_cancel_key(const Pane *pane);
bool pane_is_editing(const Pane *pane);
/* Adds the line as it stands. */
void pane_add_text(const Pane *pane, Buffer *out);
/* Draws the line being edited, and returns the column of its cursor. */
int pane_draw(const Pane *pane, int y);
void pane_close(Pane *pane);
