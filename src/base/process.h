/* Other programs. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/*
 * Runs one, found by PATH, and waits for it. `words` and `variables`, which are added to the
 * environment, end with NULL. If it fails, the error has what it said.
 */
bool process_run(const char *const *words, const char *const *variables, Span input, Buffer *output,
                 Error *error);
