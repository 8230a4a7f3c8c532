/* Looks at a task's table and ledger, and plans the load from what it finds. It writes nothing. */
#pragma once

#include "db/board.h"
#include "job/task.h"
#include "plan/plan.h"

typedef struct {
    Task *task;
    Arena *arena;
    DbTable *table;
    Ledger ledger;
    History history;
    Selection selection;
    size_t plans_made;
    bool has_studied;       /* for studies.c */
    bool runs_plugin;       /* else its plans stop before that */
    bool will_be_truncated; /* by an earlier task, before this one's turn comes */
} Survey;

/* Describes the table and the ledger's own, anew. */
bool survey_look(Survey *survey, Task *task, Db *db, Arena *arena, Error *error);
/* What tells this load from all others on the target. */
const char *survey_load_name(const Survey *survey, Arena *arena);
/* The place on the board of an array that runs this load. */
bool survey_find_board(const Survey *survey, Board *board, Error *error);
/* Claims this instance's partitions on a server. See DbDriver.claim. */
bool survey_claim(const Survey *survey, Db *db, bool alone, Arena *arena, Error *error);
/* Where the load stands. Returns its counts. */
Counts survey_progress(const Survey *survey, Progress *progress);
bool survey_lacks_ledger(const Survey *survey);
/* Reads the ledger, and decides which files to load. `own_load` is as in History. */
bool survey_select(Survey *survey, const char *own_load, Arena *arena, Error *error);
/*
 * Plans one file, which is open as `source`. A table that is missing gets its columns from the
 * first plan, whose `table` says so; for later plans it counts as there.
 */
bool survey_plan(Survey *survey, const Step *step, const Source *source, Arena *arena, Plan *plan,
                 Error *error);
/* Whether the ledger shows that a file has no more records for this instance. */
bool survey_is_finished(const Survey *survey, const Step *step);
/* Whether the file is to be read by the layout that the ledger has for it. */
bool survey_keeps_layout(const Survey *survey, const Step *step);
/* A file's path as the ledger keeps it. */
const char *survey_ledger_path(const Source *source, Arena *arena);
/* What the operator should know of the decisions. */
void survey_tell(const Survey *survey);
void survey_tell_plan(const Survey *survey, const Step *step, const Plan *plan);
