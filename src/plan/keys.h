/* Which columns identify a row, and whether rows may be written in any order. */
#pragma once

#include "plan/plan.h"

/* The `key` setting, or the primary key. It has no columns if there is neither. */
bool keys_find(const TaskSettings *task, DbTable *table, Arena *arena, DbKey *key, Error *error);
bool keys_include(const DbKey *key, size_t column);
/* Sets the shape's key, the partitions' key unless the layout is a stored one, and `order_matters`.
 */
bool keys_apply(const DbKey *key, Arena *arena, Plan *plan, Error *error);
