/* What a load does to its target before and after the rows. */
#pragma once

#include "job/survey.h"

/* Unless it is a dry run, begins a transaction and claims the partitions first. */
bool target_look(Survey *survey, Task *task, Db *db, Arena *arena, Error *error);
/* For a new load. All of this commits with the transaction, or not at all. */
bool target_prepare(Survey *survey, Error *error);
/* Creates the plan's table if it is missing. */
bool target_create_table(const Survey *survey, const Plan *plan, Error *error);
bool target_run_hook(const Survey *survey, OptionId hook, Error *error);
