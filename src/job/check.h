/* All that can be known about a task before anything is changed. */
#pragma once

#include "job/task.h"

/* First, for every task: a status file may not be any task's source. */
bool check_open_sources(Task *task, Error *error);
/* Hashes the sources, and locks the load unless the job is a check or a dry run. */
bool check_task(Task *task, Error *error);
/* A resume takes up the values that were steered into the load. Any other run drops them. */
void check_take_up_live_values(Task *task);
