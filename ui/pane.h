/* The command line of the console: libedit does the editing, and curses the drawing. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <wchar.h>

typedef struct Pane Pane;

typedef struct {
    wint_t code;
    bool is_function; /* `code` is one of curses' KEY_ constants */
} Key;

/* Waits for a key while the console goes on. False when the console is to end. */
typedef bool PaneKeySource(void *context, Key *key);

Pane *pane_open(PaneKeySource *next_key, void *context, Error *error);
/* Edits one line, which starts as `typed`. NULL if it was cancelled. */
const char *pane_read_line(Pane *pane, const wchar_t *typed, Arena *arena);
bool pane_is_editing(const Pane *pane);
/* Draws the line being edited, and returns the column of its cursor. */
int pane_draw(const Pane *pane, int y);
void pane_close(Pane *pane);
