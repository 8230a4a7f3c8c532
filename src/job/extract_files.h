/*
 * An extract's journal and status files. A rejected row cannot be had in the extract's own format,
 * so it is kept as plain CSV, with its place among the query's rows for a line number.
 */
#pragma once

#include "job/status_output.h"
#include "plan/extract_plan.h"
#include "run/journal.h"

typedef struct {
    Task *task;
    const ExtractPlan *plan;
    Outputs outputs;
    bool wanted[STATUS_FILE_COUNT];
    Journal journal;
    Writer csv;
    Span csv_header;
    Buffer entries, text;
    Arena arena, scratch;
} ExtractFiles;

/* They must be closed, even if this fails. */
bool extract_files_open(ExtractFiles *files, Task *task, const ExtractPlan *plan, Error *error);
bool extract_files_switch(ExtractFiles *files, const bool on[STATUS_FILE_COUNT], Error *error);
/* `*reject` describes the row until the next call. */
bool extract_files_reject(ExtractFiles *files, const Value *row, const WriterFault *fault,
                          Reject *reject, Error *error);
/* Takes the records that the destination has taken, and writes out all that is held. */
bool extract_files_advance(ExtractFiles *files, Span records, uint64_t rows_seen, Error *error);
/* Without `keeps_successes`, empties .SUC, whose records did not reach anyone. */
void extract_files_close(ExtractFiles *files, bool keeps_successes);
