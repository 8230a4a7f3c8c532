/* A task's plan without a job: for gantry init, and for the editor's preview. It writes nothing. */
#pragma once

#include "io/source_list.h"
#include "plan/plan.h"

typedef struct {
    Arena arena;
    SourceList sources;
    Source source;  /* the first, or its start */
    bool is_sample; /* the source goes on */
    bool is_unread; /* it is a pipe whose records belong to a load, so there is no layout */
    Db *db;
    DbTable *table;
    bool has_layout, has_plan; /* how far it got */
    Layout layout;
    Plan plan;
} Draft;

/* With `sample_bytes`, it reads only so much of the first source. The caller frees it in any case.
 */
bool draft_open(Draft *draft, const TaskSettings *task, size_t sample_bytes, Error *error);
/* Gives a fixed-width task that has no columns yet those that the source suggests. */
bool draft_suggest_columns(Draft *draft, Settings *settings, TaskSettings *task, Error *error);
/* Without a target, the table is taken to be a new one in SQLite. */
bool draft_plan(Draft *draft, const TaskSettings *task, Error *error);
void draft_free(Draft *draft);
