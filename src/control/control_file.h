/* Control files: text in, settings and diagnostics out. */
#pragma once

#include "control/settings.h"

enum { CONTROL_FILE_LONGEST = 1 << 20 };

/* Initialises `settings`. `path` names the job, and is where relative paths start. */
void control_file_parse(Span text, const char *path, Settings *settings, Diagnostics *diagnostics);
