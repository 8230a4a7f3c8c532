#pragma once

#include "base/error.h"

/* Runs the console until the operator leaves. `hint` is shown in the pane, unless it is NULL. */
ExitCode console_run(const char *hint);
