/* When to try again after a lost connection or a deadlock. A zeroed Retry has seen no failure. */
#pragma once

#include "job/task.h"

typedef struct {
    int64_t failures; /* in a row */
    double at;        /* by clock_now */
} Retry;

/* Counts the failure and tells the operator. False if the task's retries are used up. */
bool retry_plan(Retry *retry, Task *task, const Error *error);
