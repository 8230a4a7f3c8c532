/* Which field, or constant, goes into which column. */
#pragma once

#include "plan/layout.h"

enum { MATCH_NO_FIELD = -1 };

typedef struct {
    const ColumnSettings *settings; /* NULL if the operator said nothing about the column */
    long field;                     /* from 0, or MATCH_NO_FIELD */
} Match;

/* Adds to a table that exists a column with no type yet for each field or listed name that lacks
 * one. */
bool match_widen(const TaskSettings *task, const Layout *layout, DbTable *table, Arena *arena,
                 Error *error);
/* Gives a missing table the names of its columns, and sets a match for each column of `table`. */
bool match_columns(const TaskSettings *task, const Layout *layout, DbTable *table, Arena *arena,
                   Match **matches, Error *error);
