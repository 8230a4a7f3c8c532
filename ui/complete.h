/* What can come next in the command pane. */
#pragma once

#include "ui/state.h"

/* `before` is the line up to the cursor. */
void complete_line(const Console *console, const char *before, Completions *completions);
