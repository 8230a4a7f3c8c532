/* Text to type in, with undo. Bytes that are not touched stay as they are. Long lines wrap. */
#pragma once

#include "base/buffer.h"
#include "ui/draw.h"
#include "ui/key.h"

typedef struct {
    size_t offset;
    Buffer removed, inserted;
} TextEdit;

typedef struct {
    Buffer text;
    size_t cursor, top; /* offsets */
    int width, height;  /* as last drawn */
    int wanted_column;  /* for moves up and down; -1 for the cursor's own */
    const char *line_end;
    TextEdit *edits; /* those from `done` on can be redone */
    size_t done, edit_count, edit_capacity;
    bool joins;       /* the next character typed goes into the last edit */
    bool after_cr;    /* the last character pasted was one */
    unsigned version; /* counts changes */
    Buffer cut;
} Textbox;

typedef struct {
    const char *name, *key_names, *help;
    void (*run)(Textbox *box, int argument);
    int argument;
    wint_t character, function_key;
} TextboxKey;

/* How a line is to look. */
typedef struct {
    int gutter; /* columns to the left of the text */
    /* Draws the gutter of a line, from 1, and gives each of its bytes a style. */
    void (*dress)(void *context, size_t number, Span line, int y, Style *styles);
    void *context;
} TextboxLook;

void textbox_reset(Textbox *box, Span text);
/* One step to undo. The cursor ends up after the new text. */
void textbox_replace(Textbox *box, size_t offset, size_t length, Span text);
bool textbox_undo(Textbox *box, bool redo);
/* Of the line that holds `offset`; the end is before its line end. */
size_t textbox_line_start(const Textbox *box, size_t offset);
size_t textbox_line_end(const Textbox *box, size_t offset);
/* By one character, or one line end. */
size_t textbox_next(const Textbox *box, size_t offset);
size_t textbox_previous(const Textbox *box, size_t offset);
/* From 1. */
size_t textbox_line_number(const Textbox *box, size_t offset);
void textbox_free(Textbox *box);

/* Ends with one whose name is NULL. */
const TextboxKey *textbox_keys(void);
/* False if the key means nothing to it. */
bool textbox_take_key(Textbox *box, Key key);

/* By rows of the screen. */
void textbox_move_rows(Textbox *box, long rows);
/* `look` may be NULL. Gives the place of the cursor. */
void textbox_draw(Textbox *box, Area area, const TextboxLook *look, int *y, int *x);
