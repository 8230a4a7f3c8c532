/* What a value looks like, before it is known how its column writes numbers or dates. */
#pragma once

#include "format/value.h"

#include <stdbool.h>

typedef struct {
    char decimal_mark, thousands_mark; /* that it shows; else 0 */
    char doubtful_mark;                /* as in 1.234, which could be either */
    unsigned whole_digits, decimals, significant_digits;
    bool has_exponent;
    bool could_be_code; /* 0042, +49, 5. or 2E10: as a number, it would not read the same */
} Numeral;

/* False if it is no number in any style. */
bool figure_read_numeral(Span text, Numeral *numeral);

typedef struct {
    const char *format; /* NULL for ISO 8601 */
    unsigned family;    /* a value fits the formats of at most one; they stand together */
    bool lacks_century;
    bool is_number; /* 20240131 */
} DateForm;

enum { FIGURE_DATE_FORMS = 27, FIGURE_ISO = 0 };

extern const DateForm figure_date_forms[FIGURE_DATE_FORMS];

/* The value is a timestamp, with a zone only if the text has one. */
bool figure_read_date(Span text, const char *format, Value *value);
/* Whether it is a number, a date or a time, in any style. */
bool figure_is_one(Span text);
