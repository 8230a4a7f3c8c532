/* Finds a source's strays: its header again, a second header row, and its footers. */
#pragma once

#include "plan/layout.h"

bool strays_find(const Source *source, const Layout *layout, bool with_footers, Waiter waiter,
                 Arena *arena, Strays *strays, Error *error);
