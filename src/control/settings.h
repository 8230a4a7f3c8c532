/* A job's settings, and the one way to change them. */
#pragma once

#include "base/text.h"
#include "control/diagnostics.h"
#include "control/option.h"

enum { SETTINGS_MOST_TASKS = 1000, SETTINGS_MOST_COLUMNS = 4000 };

typedef struct {
    const char *name;
    size_t line;
    OptionValue values[OPTION_COUNT]; /* those not given are the task's */
} ColumnSettings;

typedef struct {
    const char *name;
    size_t line;
    TaskKind kind;
    OptionValue values[OPTION_COUNT];
    ColumnSettings **columns;
    size_t column_count, column_capacity;
    const Zone *target_zone; /* where the check has found a need for it; else NULL */
} TaskSettings;

typedef struct {
    Arena arena;
    const char *path;   /* of the control file; NULL without one */
    const char *folder; /* likewise; empty without one */
    OptionValue values[OPTION_COUNT];
    TaskSettings **tasks;
    size_t task_count, task_capacity;
    unsigned kinds; /* TaskKind bits, of all the tasks that were ever added */
} Settings;

/* The partitions that a task loads, from 0, with `end` the first that it does not. */
typedef struct {
    size_t first, end;
    bool given;
} PartRange;

/* [TASK:][COLUMN.]key=value */
typedef struct {
    const char *task;   /* NULL: the whole job */
    const char *column; /* NULL: the whole task */
    const char *key;
    const char *value;
} Setting;

/* A setting that has been checked, and can no longer fail. */
typedef struct {
    TaskSettings *task;
    const char *column;
    OptionId id;
    OptionValue value;
} Change;

void settings_init(Settings *settings, const char *job_name);
/* The task starts with what the job has been given so far. */
TaskSettings *settings_add_task(Settings *settings, TaskKind kind, const char *name, size_t line);
OptionValue settings_default(Settings *settings, OptionId id);
/* The copy is not among the job's tasks. It shares the columns, which must not change any more. */
TaskSettings *settings_copy_task(Settings *settings, const TaskSettings *task);
void settings_replace_tasks(Settings *settings, TaskSettings *const *tasks, size_t count);
/* By name or command_id. On failure, the error lists the valid ones. */
TaskSettings *settings_find_task(const Settings *settings, const char *id, Error *error);
ColumnSettings *settings_find_column(const TaskSettings *task, const char *name);
const OptionValue *settings_of_column(const TaskSettings *task, const ColumnSettings *column,
                                      OptionId id);

/* Without a range, it covers any number of partitions. */
PartRange settings_range(const TaskSettings *task);
/* p5 or p1-4. */
ShortText settings_range_name(PartRange range);
/* Parts of settings_finish. The first leaves an instance of an array only its own task. */
void settings_join_array(Settings *settings, Diagnostics *diagnostics);
void settings_place_instance(Settings *settings, TaskSettings *task, Diagnostics *diagnostics);

/* Paths in the value are taken from `folder`. */
bool settings_prepare(Settings *settings, const Setting *setting, const char *folder,
                      Change *change, Error *error);
/* A change overrides all that came before it, wider or narrower. */
void settings_apply(Settings *settings, const Change *change);

/* Whether pass_through_mode can look for `text`, none of whose bytes may be half a character. */
bool settings_passes_through(const char *text);
/*
 * Fills in the defaults that depend on other settings, and checks what must go together. No other
 * thread may be running: see zone_load.
 */
void settings_finish(Settings *settings, Diagnostics *diagnostics);
void settings_free(Settings *settings);
