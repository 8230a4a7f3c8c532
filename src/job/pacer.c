#include "job/pacer.h"

#include <math.h>

static const double step_seconds = 0.005;
/* Time lost to a commit is made up, or the rate would not be reached. A longer stall is not. */
static const double catch_up_seconds = 0.1;

Pacer pacer_start(double per_second, double now)
{
    return (Pacer){per_second, now};
}

double pacer_step(double per_second)
{
    return per_second * step_seconds;
}

double pacer_due(Pacer *pacer, double cost, double now)
{
    const double seconds = cost / pacer->per_second;
    pacer->paid_until = fmax(pacer->paid_until, now - seconds - catch_up_seconds);
    return pacer->paid_until + seconds;
}

void pacer_spend(Pacer *pacer, double cost)
{
    pacer->paid_until += cost / pacer->per_second;
}
