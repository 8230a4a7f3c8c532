/* Looks at a task's table and ledger, and plans the load from what it finds. It writes nothing. */
#pragma once

#include "job/task.h"
#include "plan/plan.h"

typedef struct {
    Ledger ledger;
    bool table_empty;
    const LedgerEntry *resumed; /* NULL for a new load */
    const char *replaces;       /* the ledger's load of the same content, or "" */
    Plan plan;                  /* only the layout and table, if `resumed` is done */
} Survey;

bool survey_take(Task *task, Db *db, RunMode mode, Arena *arena, Survey *survey, Error *error);
/* What the operator should know of the decisions. */
void survey_tell(Task *task, const Survey *survey);
