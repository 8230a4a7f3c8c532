/* From settings to a running job, for the commands that make one. */
#pragma once

#include "cli/cli.h"
#include "job/job.h"

/* The one task of gantry load. Initialises `settings`. */
void launch_describe_load(Settings *settings, const char *source, const char *target,
                          Diagnostics *diagnostics);
/* As the call's flags say. */
JobOptions launch_options(Call *call, Span control_file);
/* Runs the job, unless there are diagnostics. `path` is what their lines refer to. */
ExitCode launch_job(Call *call, Settings *settings, const JobOptions *options, const char *path,
                    const Diagnostics *diagnostics);
