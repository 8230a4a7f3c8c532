/*
 * A load through a plug-in is two ordinary plans: from the source into an imagined table that holds
 * every field, and from the plug-in's output, as if that were a source, into the real table.
 */
#pragma once

#include "plan/plan.h"

/* As plan_make, up to the plug-in. */
bool plan_transform_inputs(const TaskSettings *task, const char *source, const Layout *layout,
                           DbTable *table, const Db *db, Arena *arena, Plan *plan, Error *error);
/* Gives such a plan the rest. */
bool plan_transform_outputs(const TaskSettings *task, NamedTypes outputs, const Db *db,
                            Arena *arena, Plan *plan, Error *error);
