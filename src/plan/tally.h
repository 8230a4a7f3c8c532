/* Reads a source for the evidence about its columns. */
#pragma once

#include "plan/verdict.h"

/* How a field of this source answers an inquiry. */
typedef struct {
    size_t field;
    Converter reading; /* for its markers of NULL */
    Inquiry *inquiry;
} Probe;

/* Reads the first megabyte, and the rest if a verdict is still open; `most_records` at the most. */
bool tally_source(const Source *source, const Layout *layout, const RowFormat *format,
                  const Probe *probes, size_t probe_count, uint64_t most_records, Waiter waiter,
                  Error *error);
