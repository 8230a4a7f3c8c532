/* Threads. Like memory, they are assumed to be had. */
#pragma once

#include <pthread.h>
#include <stddef.h>

pthread_t thread_start(void *(*run)(void *context), void *context);
/* The cores that this process may use. */
size_t thread_core_count(void);
