/* Subcommands that run beside the console, so that none of them can block the keyboard. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

enum { CHILDREN_MOST = 16 };

typedef struct {
    pid_t pid;
    int fd; /* its standard output and error */
    Buffer title, output;
    bool failed;
} Child;

typedef struct {
    Child items[CHILDREN_MOST];
    size_t count;
} Children;

/* Runs `gantry WORDS...`. */
bool child_start(Children *children, const char *title, const char *const *words, size_t count,
                 Error *error);
/* Reads what is ready. True once the child has finished; then child_remove it. */
bool child_read(Child *child);
void child_remove(Children *children, size_t index);
