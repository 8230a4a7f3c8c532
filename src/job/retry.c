#include "job/retry.h"

#include "base/clock.h"

#include <math.h>

static const double first_back_off_seconds = 0.5;
static const double longest_back_off_seconds = 30;

bool retry_plan(Retry *retry, Task *task, const Error *error)
{
    const bool is_endless = task_pipe(task) == PIPE_NAMED;
    const int64_t most = task_option(task, OPTION_RETRIES)->number;
    if (++retry->failures > most && !is_endless)
        return false;
    const double pause =
        fmin(ldexp(first_back_off_seconds, (int)fmin((double)retry->failures - 1, 16)),
             longest_back_off_seconds);
    retry->at = clock_now() + pause;
    task_log(task, true,
             is_endless ? "%s; trying again in %s" : "%s; trying again in %s (%d of %d)",
             error->message, text_duration(pause).text, (int)retry->failures, (int)most);
    return true;
}
