/* The console's own commands and their keys, in one table, and the lines typed in the pane. */
#pragma once

#include "ui/state.h"

void action_for_key(Console *console, Key key);
void action_for_line(Console *console, const char *line);
