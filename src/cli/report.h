/* What the command line prints. */
#pragma once

#include "control/diagnostics.h"
#include "run/status.h"

#include <stdio.h>

/* A message on standard error, made safe to print and free of passwords. */
PRINTF_LIKE(1, 2) void report_line(const char *format, ...);
/* Returns the error's code. */
ExitCode report_error(const Error *error);
/* `path` is the control file's. */
void report_diagnostics(const Diagnostics *diagnostics, const char *path);

void report_json(const RunStatus *status);
/* Redraws the progress bar in place on standard error. */
void report_progress(const RunStatus *status);
void report_clear_progress(void);
/* The state and counts of each task, why any stopped, and the first rejects. */
void report_summary(FILE *out, const RunStatus *status, bool with_partitions);
/* Prints up to `most` of a task's rejects, and returns how many it has. */
uint64_t report_rejects(FILE *out, const RunStatus *status, const TaskStatus *task,
                        const char *indent, uint64_t most);
