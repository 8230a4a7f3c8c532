/* Finds what a spreadsheet has below its table: a total, the subtotals behind it, and notes. */
#pragma once

#include "plan/layout.h"

enum { FOOTERS_MOST = 64 };

bool footers_find(const Source *source, const Layout *layout, Waiter waiter,
                  Stray found[FOOTERS_MOST], size_t *count, Error *error);
