/* What the console says to the operator, and what it asks. */
#pragma once

#include "ui/state.h"

/* `completions->typed` starts as the line up to the cursor. */
typedef void DialogCompleter(const Console *console, Completions *completions);

typedef struct {
    const char *label;
    const char *typed;          /* what the line starts as; may be NULL */
    bool is_command;            /* see Prompt */
    DialogCompleter *complete;  /* may be NULL */
    const char *enter, *escape; /* the footer's words for those keys */
} DialogLine;

PRINTF_LIKE(2, 3) void dialog_say(Console *console, const char *format, ...);
PRINTF_LIKE(2, 3) void dialog_complain(Console *console, const char *format, ...);
void dialog_clear(Console *console);
/* A command's output: in the pane, or on a page of its own if it is long. */
void dialog_answer(Console *console, bool is_error, const char *title, Span text);
void dialog_show_page(Console *console, const char *title, Span text);

/* Only a typed y is yes. */
PRINTF_LIKE(2, 3) bool dialog_confirm(Console *console, const char *format, ...);
/* The place of the one that is chosen, or -1. */
int dialog_choose(Console *console, const char *question, const char *const *choices, size_t count);
/* Whether the operator types `answer`. */
bool dialog_challenge(Console *console, const char *question, const char *answer);
/* NULL if it is cancelled. */
const char *dialog_read_line(Console *console, const DialogLine *line, Arena *arena);
/* The same, but an empty line means `fallback`, which the label shows, unless that is NULL. */
const char *dialog_ask(Console *console, DialogLine line, const char *fallback, Arena *arena);
void dialog_list_completions(Console *console, Completions *completions);
/* Edits the view's filter, which applies as it is typed. */
void dialog_filter(Console *console);
