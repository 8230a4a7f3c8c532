/* How many rejects max_rejects allows. A percentage is of all the source's records. */
#pragma once

#include "control/option.h"

enum { LIMIT_RECORDS_TO_ESTIMATE = 1000 };

enum { LIMIT_MINUTES = 61 };

typedef struct {
    uint64_t read, rejected;
} LimitCounts;

/* A named pipe's limit is for each hour, so its counts are kept as they stood at each minute. */
typedef struct {
    int64_t minute; /* the latest; 0 before the first */
    LimitCounts counts[LIMIT_MINUTES];
} LimitHour;

/* The count of rejects that may be reached `now`, in seconds. */
uint64_t limit_by_the_hour(const OptionValue *limit, LimitHour *hour, LimitCounts counts,
                           double now);
uint64_t limit_at_the_end(const OptionValue *limit, uint64_t records);
/* While the number of records can only be estimated, from those read and the bytes they took. */
uint64_t limit_on_the_way(const OptionValue *limit, uint64_t records, uint64_t bytes,
                          uint64_t total_bytes);
