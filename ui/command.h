/* The lines typed in the pane: actions, subcommands and steering. */
#pragma once

#include "ui/state.h"

/* Opens the pane for one command, which starts as `typed`, and runs it. */
void command_prompt(Console *console, const char *typed);
