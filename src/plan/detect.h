/*
 * Settles a source's layout from its first records. The names of the table's columns are the best
 * evidence; the shape of the records is the next. Where two readings are plausible, it refuses.
 */
#pragma once

#include "plan/sample.h"

bool detect_layout(const TaskSettings *task, const Source *source, const DbTable *table,
                   Arena *arena, LayoutChoice *choice, Error *error);

/* The rest is for detection's own files. */

/* Reads the sample with `dialect`'s delimiter, and the quotes and spacing that suit it. */
void detect_quoting(Reading *reading, Sample *sample, const Dialect *dialect);
/* `dialect` has all that is set. */
bool detect_delimiter(Reading *reading, Sample *sample, const Dialect *dialect, Error *error);
/* Sets `header`, `has_subheader`, `skip`, `field_count` and `spare_fields`. */
bool detect_header(const Reading *reading, LayoutChoice *choice, Error *error);

/* How a record differs from those below it, in the columns that hold figures or codes there. */
typedef struct {
    size_t words;           /* it has a word above figures */
    size_t figures;         /* or a figure */
    size_t labels;          /* of those, a year or a date above something else */
    size_t hints_for;       /* a word above codes */
    size_t hints_against;   /* a value that recurs below, or has the shape of those below */
    size_t blanks, markers; /* it has nothing, or NA and the like, above figures; a corner aside */
    size_t typed_columns;
} Contrast;

Contrast detect_contrast(const Reading *reading, size_t record);
/* Whether the record below a header is more of it: units, other names, or a rule. */
bool detect_is_subheader(const Reading *reading, size_t record);
/* Whether it is surely a header. */
bool detect_stands_out(Contrast contrast);
