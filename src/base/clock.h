/* Time, in seconds. */
#pragma once

#include <pthread.h>

/* Monotonic: for intervals. */
double clock_now(void);
/* Since 1970: for display. */
double clock_wall(void);
void clock_sleep(double seconds);
/* Waits on a condition, at most until clock_now() reaches `deadline`. */
void clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline);
