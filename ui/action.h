/* The console's own commands and their keys, in one table. */
#pragma once

#include "ui/state.h"

typedef struct {
    const char *name;
    const char *key_names; /* the first is the footer's */
    const char *label;     /* for the footer */
    const char *help;
    unsigned views; /* a bit for each ViewId that it serves */
    void (*run)(Console *console, int argument);
    int argument;
    wint_t character, function_key;
} Action;

/* Ends with one whose name is NULL. */
const Action *action_table(void);
/* NULL if `view` has none of this name. */
const Action *action_find(ViewId view, const char *name);
void action_for_key(Console *console, Key key);
