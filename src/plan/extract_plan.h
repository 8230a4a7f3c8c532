/* How a table or a query becomes records. Planning reads no row, and writes nothing. */
#pragma once

#include "control/settings.h"
#include "db/db.h"
#include "format/writer.h"

typedef struct {
    const char *name; /* of the table; "query" for a query */
    DbQuery query;
    bool is_described; /* the database knows the query, so any failure was of the settings */
    Writer writer;
    Span opening, closing; /* what stands before the first record, and after the last */
    Span header;           /* with any byte-order mark */
    bool has_header;
    const char *left_out; /* columns that a fixed record has no place for; else NULL */

    size_t partition_count;
    size_t *key; /* places in a row, which decide its partition */
    size_t key_count;
    bool has_number_key;
    bool is_filtered; /* the query gives only this instance's partitions */
} ExtractPlan;

/* The plan lives in `arena`, but must be freed too, even if this fails. */
bool extract_plan_make(const TaskSettings *task, Db *db, Arena *arena, ExtractPlan *plan,
                       Error *error);
const char *extract_plan_describe(const ExtractPlan *plan, Arena *arena);
void extract_plan_free(ExtractPlan *plan);

/* The first part of making a plan. */
bool extract_plan_query(const TaskSettings *task, Db *db, Arena *arena, ExtractPlan *plan,
                        Error *error);
/* From 0. It depends on nothing but the row, so instances agree whatever their snapshots. */
size_t extract_plan_partition(const ExtractPlan *plan, const Value *row);
