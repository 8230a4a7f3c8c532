/* Settles all that the settings leave open about a source: its layout, formats and types. */
#pragma once

#include "plan/layout.h"

typedef struct {
    const Source *source; /* it may be shelved */
    LayoutChoice choice;
} Subject;

/*
 * Fills in each subject's choice. Several are studied together only for a table that is to be made
 * from all of them; the first names its columns.
 */
bool study_sources(const TaskSettings *task, const DbTable *table, Subject *subjects, size_t count,
                   Waiter waiter, Arena *arena, Error *error);
