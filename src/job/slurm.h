/* Slurm's commands. An array is known there by its name, so no job id need be kept. */
#pragma once

#include "db/board.h"
#include "job/task.h"

/* `instances` lists those to run, as in "1,3". */
bool slurm_submit(Task *task, const Board *board, const char *instances, Error *error);
/* Whether any of its instances is pending or running. */
bool slurm_has_array(const Board *board, bool *has, Error *error);
bool slurm_cancel(const Board *board, Error *error);
