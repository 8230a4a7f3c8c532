/* Where the operator is among the selected run's rejects, and the record that is in view. */
#pragma once

#include "plan/layout.h"
#include "ui/reject_index.h"
#include "ui/runs.h"

/* A record as the operator has rewritten it in the .ERR file. */
typedef struct {
    const char *run;
    size_t task;
    uint64_t entry;
    Span bytes;
} Correction;

typedef struct {
    Arena arena;
    bool present;
    size_t task;
    uint64_t entry;
    Reject reject; /* its bytes are the corrected ones, if it has been */
    Span text;     /* those as UTF-8, without the line end */
    Span header_text;
    bool corrected;
    JournalSource source;
    LayoutChoice layout;
    Block record, header; /* without a layout, they have no fields */
    bool has_fields;
} Specimen;

typedef struct {
    RejectIndex index;
    unsigned generation;
    Group **rows; /* the largest first */
    size_t row_count, row_capacity, selected, top;
    uint64_t total; /* of the selected job or task, whatever the filter */
    Group *group;   /* NULL without rows */
    bool is_chosen; /* by the operator; until then the selection stays on the largest */
    size_t member;
    Specimen specimen;
    bool as_bytes;
    uint64_t paged_entry; /* the record that has been written out in full */

    Arena lasting;
    Correction *corrections, pending;
    size_t correction_count, correction_capacity;
    bool is_saving;
} Rejects;

/* `row` may be NULL. True if there is more to read at once. */
bool rejects_follow(Rejects *rejects, const RunRow *row, const char *filter);
void rejects_move(Rejects *rejects, long rows);
/* To another record of the group. False at its end. */
bool rejects_step(Rejects *rejects, long records);
/* The latest correction of a record of the present run, or NULL. */
const Correction *rejects_find_correction(const Rejects *rejects, size_t task, uint64_t entry);
/* Notes that `pending` is now in the .ERR file. */
void rejects_keep_correction(Rejects *rejects);
/* The bytes of a record of the specimen's source as UTF-8, without the line end. */
Span rejects_decode(const Specimen *specimen, Span bytes, Arena *arena);
/* A field of the specimen as it is written, within its `text`. */
Span rejects_field(Specimen *specimen, size_t field);
/* The header's name for a field, from 0; empty without one. */
Span rejects_field_name(Specimen *specimen, size_t field);
void rejects_free(Rejects *rejects);
