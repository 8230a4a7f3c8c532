/* The lines typed in the pane: actions, subcommands and steering. */
#pragma once

#include "ui/state.h"

void command_run(Console *console, const char *line);
