/*
 * A task with slurm = N loads nothing itself. It prepares the target, submits the instances, shows
 * the ledger's counts as its own, passes commands on by the board, and at last runs after_sql. The
 * instances do not need it, and a resume takes up watching them again.
 */
#pragma once

#include "job/task.h"

bool array_run(Task *task, Error *error);
