/* Finds a source's strays: its header again, a second header row, and a total or notes at its end.
 */
#pragma once

#include "plan/layout.h"

/* Sets `layout->choice.strays`. */
bool strays_find(const Source *source, Waiter waiter, Arena *arena, Layout *layout, Error *error);
