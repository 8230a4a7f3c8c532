/* The job's first thread: it answers commands, takes signals and publishes the status. */
#pragma once

#include "job/task.h"

/* Runs `work` on another thread, and watches until it returns. False if it could not start. */
bool monitor_run(Job *job, void (*work)(Job *job), Error *error);
