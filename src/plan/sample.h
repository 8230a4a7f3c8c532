/* The start of a source as text, and the ways of cutting it: the evidence for detection. */
#pragma once

#include "plan/layout.h"

typedef struct {
    const TaskSettings *task;
    const char *path;
    const DbTable *table;
    Arena arena;
    Buffer text;        /* whole lines, as UTF-8 */
    uint64_t line;      /* of its first */
    bool is_whole;      /* the source ends with it */
    const char **known; /* squashed names that a header might hold, sorted */
    size_t known_count;
} Sample;

/* The sample as one dialect cuts it. Records that are empty or comments are left out of its counts.
 */
typedef struct {
    Sample *sample;
    Dialect dialect;
    Block block;
    size_t usual_fields;  /* the most frequent number above one; else 1 */
    size_t usual_records; /* that have it */
    size_t start;         /* the first of those */
    size_t records, records_from_start;
    size_t broken;      /* by their quotes */
    size_t named;       /* the first record that names the table's columns; else SIZE_MAX */
    size_t names_known; /* in that */
} Reading;

/* About `bytes`, after `skip` lines. `dialect` gives the encoding. The caller frees the sample in
 * any case. */
bool sample_take(Sample *sample, const TaskSettings *task, const Source *source,
                 const DbTable *table, const Dialect *dialect, uint64_t skip, size_t bytes,
                 Error *error);
bool sample_holds(const Sample *sample, const char *bytes);
bool sample_may_have_header(const Sample *sample);
void sample_free(Sample *sample);

/* `reading` is zeroed, or an earlier one. */
void reading_make(Reading *reading, Sample *sample, const Dialect *dialect);
/* For a source that no delimiter divides. */
void reading_take_as_one_column(Reading *reading);
void reading_free(Reading *reading);

static inline size_t reading_width(const Reading *reading, size_t record)
{
    return block_field_count(&reading->block, record);
}

/* As written, but for blanks around it. */
Span reading_raw(const Reading *reading, size_t record, size_t field);
/* Without quotes and the blanks around it. Empty past the record's last. */
Span reading_field(const Reading *reading, size_t record, size_t field);
size_t reading_count_filled(const Reading *reading, size_t record);
/* The last fields that are empty in every usual record from `first` on, if there is one. */
size_t reading_count_unused(const Reading *reading, size_t first);
/* Whether its fields count up evenly, as those of a header of numbers do. */
bool reading_counts_columns(const Reading *reading, size_t record);
bool reading_is_empty(const Reading *reading, size_t record);
bool reading_is_comment(const Reading *reading, size_t record);
/* Whether it has the usual number of fields, and is neither empty nor a comment. */
bool reading_is_usual(const Reading *reading, size_t record);
uint64_t reading_line(const Reading *reading, size_t record);
/* Puts the place and the start of a record before the error's message. False. */
bool reading_blame(const Reading *reading, size_t record, Error *error);
