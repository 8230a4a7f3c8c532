/* Brings a load's journal and status files into line with its ledger, and opens them. */
#pragma once

#include "job/batch.h"

/* Opens `batch->journal` and sets `batch->files`, unless there is nothing for them to do. */
bool recovery_open(Batch *batch, const Survey *survey, Arena *arena, Error *error);
