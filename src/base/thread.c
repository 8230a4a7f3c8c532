#include "base/thread.h"

#include "base/memory.h"

#include <sched.h>

pthread_t thread_start(void *(*run)(void *context), void *context)
{
    pthread_t thread;
    memory_checked(pthread_create(&thread, NULL, run, context) == 0 ? &thread : NULL);
    return thread;
}

size_t thread_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}
