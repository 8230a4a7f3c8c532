/* Why a record did not load. Journals store these numbers: add new ones at the end. */
#pragma once

#include <stdbool.h>

typedef enum {
    FAULT_NONE,
    FAULT_EMPTY_ROW, /* skipped, not rejected */
    FAULT_DISCARDED, /* by a trigger or on_duplicate: skipped, not rejected */
    FAULT_BAD_CLOSE,
    FAULT_UNCLOSED,
    FAULT_TOO_LONG,
    FAULT_FIELD_COUNT,
    FAULT_ENCODING,
    FAULT_MISSING,
    FAULT_SYNTAX,
    FAULT_RANGE,
    FAULT_FRACTION,
    FAULT_PRECISION,
    FAULT_WIDTH,
    FAULT_CALENDAR,
    FAULT_TIME_OF_DAY,
    FAULT_ZONE,
    FAULT_NUMERIC_TEXT,
    FAULT_DUPLICATE,
    FAULT_FOREIGN_KEY,
    FAULT_CHECK,
    FAULT_REFUSED,
    FAULT_NO_ROW,
    FAULT_NUL,
    FAULT_UNTRACED,
    FAULT_SHORT,
    FAULT_SKIPPED_TIME,
    FAULT_CODE,
    FAULT_UNFINISHED,
    FAULT_FRAME,      /* a pipe's sequence or repeated header, which is not counted at all */
    FAULT_UNWRITABLE, /* an extract's format would not give the value back */
    FAULT_PLUGIN,
    FAULT_STRAY,
    FAULT_ELSEWHERE = 255, /* never stored: the record is another run's, or another instance's */
} Fault;

static inline bool fault_rejects(Fault fault)
{
    return fault > FAULT_DISCARDED && fault != FAULT_FRAME;
}
