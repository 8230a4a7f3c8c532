#include "job/limit.h"

#include <sys/param.h>

/* An estimate errs on the side of going on, since the count at the end is exact. */
static const double estimate_margin = 1.25;

uint64_t limit_at_the_end(const OptionValue *limit, uint64_t records)
{
    if (limit->unit == UNIT_PERCENT)
        return (uint64_t)((double)records * limit->amount / 100 + 1e-6);
    return limit->unit == UNIT_UNLIMITED ? UINT64_MAX : (uint64_t)limit->amount;
}

uint64_t limit_on_the_way(const OptionValue *limit, uint64_t records, uint64_t bytes,
                          uint64_t total_bytes)
{
    if (limit->unit != UNIT_PERCENT)
        return limit_at_the_end(limit, 0);
    if (records < LIMIT_RECORDS_TO_ESTIMATE)
        return UINT64_MAX;
    const double estimate = (double)records * (double)total_bytes / (double)bytes;
    return limit_at_the_end(limit, (uint64_t)(estimate * estimate_margin));
}

uint64_t limit_by_the_hour(const OptionValue *limit, LimitHour *hour, LimitCounts counts,
                           double now)
{
    const int64_t minute = (int64_t)(now / 60) + LIMIT_MINUTES;
    hour->minute = MAX(hour->minute, minute - LIMIT_MINUTES);
    while (hour->minute < minute)
        hour->counts[++hour->minute % LIMIT_MINUTES] = counts;
    const LimitCounts before = hour->counts[(minute + 1) % LIMIT_MINUTES];
    const uint64_t read = counts.read - MIN(before.read, counts.read);
    const bool is_early = limit->unit == UNIT_PERCENT && read < LIMIT_RECORDS_TO_ESTIMATE;
    return is_early || limit->unit == UNIT_UNLIMITED
               ? UINT64_MAX
               : before.rejected + limit_at_the_end(limit, read);
}
