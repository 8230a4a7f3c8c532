/* Runs one load task from start to end: plan, before_sql, rows, after_sql, status files. */
#pragma once

#include "job/task.h"

bool load_run(Task *task, Error *error);
