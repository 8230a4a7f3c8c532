/*
 * A task's plug-in, between conversion and encoding. It is set up when the first file has been
 * planned, since it needs the columns, and lasts through later files and attempts.
 */
#pragma once

#include "job/lane.h"
#include "job/task.h"
#include "plan/plan.h"

enum { TRANSFORM_INPUT_ROWS = 256 };

/* Sets `task->transform`, if the task has a plug-in. gantry check only looks for the file. */
bool transform_open(Task *task, Error *error);
/* Gives a later file the columns that the plug-in was set up with. */
void transform_fix_inputs(const Transform *transform, LayoutChoice *choice);
/* Completes a plan that ends at the plug-in. */
bool transform_bind(Transform *transform, const Db *db, Arena *arena, Plan *plan, Error *error);

/* Records of one partition, and where their rows go. */
typedef struct {
    const Plan *plan;
    const DbDriver *driver; /* NULL in a dry run */
    Block *block;
    size_t first, end;
    const Value *rows; /* one for each record from `first` */
    Lane *lane;
} TransformWork;

/* Gives the records their verdicts, and adds their rows to the lane. */
bool transform_records(Transform *transform, const TransformWork *work, Error *error);
/* Whether the plug-in, more than parsing, is what a stream waits for. Any thread may ask. */
bool transform_holds_back(const Transform *transform);
/* A call cannot be cancelled, so one that outlasts a stop ends the process, as a crash would. */
void transform_end_if_stuck(const Task *task);
/* Tears down what was set up. Returns `ok`, unless that fails. */
bool transform_close(Task *task, bool ok, Error *error);
