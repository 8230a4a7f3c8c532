/* Work that runs beside the console, so that none of it can block the keyboard. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

enum { CHILDREN_MOST = 16 };

typedef struct Console Console;

typedef struct Child {
    pid_t pid;
    int fd; /* its standard input, output and error */
    Buffer title, output;
    bool failed;
    bool starts_job;
    void (*on_end)(Console *console, struct Child *child); /* NULL: its output is shown */
} Child;

typedef struct {
    Child items[CHILDREN_MOST];
    size_t count;
} Children;

/* Calls `work` in a copy of this process. The result lasts until a child is removed. */
Child *child_start(Children *children, const char *title, ExitCode (*work)(const void *context),
                   const void *context, Error *error);
/* Runs `gantry WORDS...`. */
Child *child_run_command(Children *children, const char *title, const char *const *words,
                         size_t count, Error *error);
/* Reads what is ready. True once the child has finished; then child_remove it. */
bool child_read(Child *child);
void child_remove(Children *children, size_t index);
/* NULL if it has been removed. */
Child *child_find(Children *children, pid_t pid);
/* Ends it, and removes it. */
void child_cancel(Children *children, pid_t pid);
bool children_are_starting(const Children *children);

/* One that waits for the operator to type something, or NULL. See Host.challenge. */
Child *child_with_challenge(Children *children);
/* There must be one. Returns its process. */
pid_t child_take_challenge(Children *children, Arena *arena, const char **question,
                           const char **answer);
void child_reply(Children *children, pid_t pid, bool approved);
