/* From a column's evidence to its type and format, or to the setting that must decide. */
#pragma once

#include "plan/evidence.h"
#include "plan/layout.h"

/* What is asked about one column, and what has been found. */
typedef struct {
    const char *name;
    TypeKind kind;                     /* TYPE_AUTO if it is to be inferred */
    bool format_is_own;                /* the column has a date_format, not just its task */
    char decimal_mark, thousands_mark; /* as they are set; else 0 */
    bool thousands_are_set;
    Question question;
    Evidence evidence;
} Inquiry;

/* What the rest of the file suggests about a number like 1.234. */
typedef struct {
    char delimiter;
    bool has_decimal_points, has_decimal_commas;
    bool groups_with_points, groups_with_commas;
} Surroundings;

void verdict_note_surroundings(const Inquiry *inquiry, Surroundings *around);
/* Whether records that have not been seen could change the verdict, not just be rejected by it. */
bool verdict_is_open(const Inquiry *inquiry, Surroundings around);
/* Returns the doubt that only a setting can settle, with which an inferred column is text; or NULL.
 */
const char *verdict_give(const Inquiry *inquiry, Surroundings around, Arena *arena,
                         FieldFormat *format);
