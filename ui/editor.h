/* The Editor screen's state, and its commands. */
#pragma once

#include "ui/document.h"
#include "ui/preview.h"

/* Where the cursor is, in the terms of a control file. */
typedef struct {
    Span kind, name; /* of the section, as in [load orders]; empty above the first */
    Span before;     /* the line up to the cursor */
    Span key;        /* of that line; empty for a comment or a heading */
    bool is_blank;   /* that line has nothing on it */
} EditorPlace;

typedef struct {
    Document document;
    unsigned seen_version;
    double changed_at; /* 0 once the preview has been asked for */
    Buffer previewed;  /* the task, and whether its target was left alone */
    Buffer search;
    bool shows_only_preview;
} Editor;

/* False, with a complaint, if the file cannot be read. */
bool editor_open(Console *console, const char *path);
/* Asks for the file, unless `of_job` and the selected job has one. */
void editor_choose_file(Console *console, int of_job);
void editor_save(Console *console, int unused);
void editor_launch(Console *console, int dry_run);
void editor_hand_over(Console *console, int unused);
void editor_find(Console *console, int unused);
void editor_undo(Console *console, int redo);
void editor_free(Editor *editor);

EditorPlace editor_place(const Textbox *box);
void editor_complete(Console *console, int unused);
/* Adds what the key at the cursor means. */
void editor_explain(const EditorPlace *place, Buffer *out);
/* Gives each byte of a line its colour. */
void editor_colour(Span line, Style *styles);
