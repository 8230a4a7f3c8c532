#pragma once

#include "base/error.h"

/* Runs the console until the operator leaves. See Host.open_console. */
ExitCode console_run(const char *hint, const char *file);
