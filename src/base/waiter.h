/* Lets slow work ask its owner whether to go on. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool (*go_on)(void *context); /* NULL: always */
    void *context;
} Waiter;

static inline bool waiter_goes_on(Waiter waiter)
{
    return !waiter.go_on || waiter.go_on(waiter.context);
}
