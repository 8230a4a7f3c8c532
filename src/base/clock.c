#include "base/clock.h"

#include <time.h>

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static struct timespec timespec_of(double seconds)
{
    const time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

double clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

void clock_sleep(double seconds)
{
    const struct timespec length = timespec_of(seconds);
    nanosleep(&length, NULL);
}

void clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline)
{
    const struct timespec until = timespec_of(deadline);
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}
