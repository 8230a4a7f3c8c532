/* How a source becomes rows of a table. Planning writes nothing. */
#pragma once

#include "format/convert.h"
#include "plan/match.h"

typedef struct {
    Layout layout;
    DbTable *table; /* if it does not exist, as it is to be created */
    RowFormat format;
    const Converter *outputs; /* check a plug-in's rows; NULL without one */
    DbShape shape;            /* parallel to those, or else to `format.columns` */
    bool needs_one_stream;
    bool skips_duplicates;
    const char *order_matters; /* why partitions cannot be written side by side; else NULL */
} Plan;

const char *plan_operation_name(const TaskSettings *task);

/* The task's table: the one it names, or else the one named after `source`. */
bool plan_find_table(const TaskSettings *task, const char *source, Db *db, Arena *arena,
                     DbTable **table, Error *error);
Type plan_declared_type(const ColumnSettings *column);
/* For a column that no table declares. */
Type plan_new_type(const Layout *layout, const Match *match);
void plan_set_null_markers(Converter *converter, const TaskSettings *task,
                           const ColumnSettings *column, Arena *arena);
/* `format` is the column's own, or else the task's. */
bool plan_set_date_format(Converter *converter, const TaskSettings *task, const char *format,
                          Error *error);
/* For pass_through_mode. */
bool plan_check_encoding(const Db *db, const Encoding *encoding, Error *error);
/* Without its columns. */
RowFormat plan_row_format(const TaskSettings *task, const Layout *layout);
/* The plan borrows from `task` and `table`, and lives in `arena`. It stops before any plug-in. */
bool plan_make(const TaskSettings *task, const char *source, const Layout *layout, DbTable *table,
               const Db *db, Arena *arena, Plan *plan, Error *error);
