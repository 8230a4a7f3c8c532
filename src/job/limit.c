#include "job/limit.h"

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
