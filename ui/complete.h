/* What can come next in the command pane. */
#pragma once

#include "ui/state.h"

/* `completions->typed` starts as the line up to the cursor. */
void complete_line(const Console *console, Completions *completions);
/* The same for a shell. Prints the text that an item replaces, and then the items. */
ExitCode complete_for_shell(const char *before);
/* The same for a line that is one setting, about the preview's columns. */
void complete_setting(const Console *console, Completions *completions);
