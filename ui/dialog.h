/* What the console says to the operator, and what it asks. */
#pragma once

#include "ui/state.h"

PRINTF_LIKE(2, 3) void dialog_say(Console *console, const char *format, ...);
PRINTF_LIKE(2, 3) void dialog_complain(Console *console, const char *format, ...);
/* A command's output: in the pane, or on a page of its own if it is long. */
void dialog_answer(Console *console, bool is_error, const char *title, Span text);
void dialog_show_page(Console *console, const char *title, Span text);

/* Only a typed y is yes. */
PRINTF_LIKE(2, 3) bool dialog_confirm(Console *console, const char *format, ...);
/* The place of the one that is chosen, or -1. */
int dialog_choose(Console *console, const char *question, const char *const *choices, size_t count);
/* Whether the operator types `answer`. */
bool dialog_challenge(Console *console, const char *question, const char *answer);
/*
 * One line; an empty one means `fallback`, unless that is NULL. NULL on Esc, whose word in the
 * footer is `escape`. `complete` may be NULL; its context is the console.
 */
const char *dialog_ask(Console *console, const char *label, const char *fallback,
                       PromptCompleter *complete, const char *escape, Arena *arena);
void dialog_list_completions(Console *console, Completions *completions);
/* Opens the pane for one command, which starts as `typed`. */
void dialog_command(Console *console, const char *typed);
/* Edits the view's filter, which applies as it is typed. */
void dialog_filter(Console *console);
