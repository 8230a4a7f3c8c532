/* How many rejects max_rejects allows. A percentage is of all the source's records. */
#pragma once

#include "control/option.h"

enum { LIMIT_RECORDS_TO_ESTIMATE = 1000 };

uint64_t limit_at_the_end(const OptionValue *limit, uint64_t records);
/* While the number of records can only be estimated, from those read and the bytes they took. */
uint64_t limit_on_the_way(const OptionValue *limit, uint64_t records, uint64_t bytes,
                          uint64_t total_bytes);
