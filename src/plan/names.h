/* How the names in a header relate to the names of columns, whatever the locale. */
#pragma once

#include "base/arena.h"
#include "base/span.h"

/* Lower case, with '_' for each run of other characters than letters and digits. May be empty. */
const char *names_simplify(const char *name, Arena *arena);
/* Lower case, letters and digits only: for comparing. May be empty. */
const char *names_squash(const char *name, Arena *arena);
/* A new table's names for these fields: simple, never blank, never the same. */
const char **names_for_columns(const char *const *fields, size_t count, Arena *arena);
