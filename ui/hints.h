/* Settings that the operator has taken from hints, for a run's next resume or reload. */
#pragma once

#include "base/arena.h"

typedef struct {
    Arena arena;
    const char **settings;
    size_t count, capacity;
} Hints;

/* Markers of NULL add up. Any other setting takes the place of one with its key. */
void hints_add(Hints *hints, const char *setting);
/* Leaves it empty, and ready for use. */
void hints_free(Hints *hints);
