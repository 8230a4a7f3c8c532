/* Every mistake that one pass found, each with its place. A zeroed list is empty. */
#pragma once

#include "base/arena.h"

typedef struct {
    size_t line; /* in the control file; 0 for a mistake elsewhere */
    const char *message;
} Diagnostic;

typedef struct {
    Diagnostic *items; /* by line, with the placeless ones last */
    size_t count, capacity;
    Arena arena;
} Diagnostics;

PRINTF_LIKE(3, 4) void diagnostics_add(Diagnostics *list, size_t line, const char *format, ...);
void diagnostics_free(Diagnostics *list);
