/* Text to dates and times and back, on the Gregorian calendar, in the years 1 to 9999. */
#pragma once

#include "format/fault.h"
#include "format/type.h"
#include "format/value.h"
#include "format/zone.h"

/* Days count from March of the year 0, in eras of 400 years. */
enum { DATETIME_TEXT_SIZE = 32, DATETIME_DAYS_TO_1970 = 719468, DATETIME_DAYS_IN_ERA = 146097 };

#define DATETIME_SECOND INT64_C(1000000)
#define DATETIME_DAY (86400 * DATETIME_SECOND)

typedef struct {
    const char *format; /* with strptime's directives; NULL for ISO 8601 */
    bool round;
    const Zone *zone; /* of a time with no offset, bound for timestamptz; NULL for the target's */
    const Zone *target_zone; /* if known; only to find the times that it skipped */
} DateStyle;

Fault datetime_parse(Span text, const Type *type, const DateStyle *style, Value *value);
/* NULL if `format` is usable, else what is wrong with it. */
const char *datetime_format_problem(const char *format);
/* Whether it has any of these letters after a '%'. */
bool datetime_format_has(const char *format, const char *directives);
bool datetime_format_has_date(const char *format);
/* ISO 8601 with a blank before the time, and no NUL after it. */
size_t datetime_format(const Value *value, char out[DATETIME_TEXT_SIZE]);
/* As `format` says, and then any time of day that it has no place for. */
void datetime_format_as(const Value *value, const char *format, Buffer *out);
/* Whether a date or timestamp lies in the years that the functions here take. */
bool datetime_is_in_range(const Value *value);
