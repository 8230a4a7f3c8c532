/* The engine reports failure by returning false and filling an Error. It never prints. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

/* The public exit codes. */
typedef enum {
    EXIT_DONE = 0,
    EXIT_REJECTS = 1,
    EXIT_REFUSED = 2,
    EXIT_REJECT_LIMIT = 3,
    EXIT_FAILED = 4,
    EXIT_STOPPED = 5,
} ExitCode;

typedef struct {
    ExitCode code;
    bool transient; /* the transaction is lost, but a new attempt may succeed */
    char message[2048];
} Error;

/* The arguments may quote the error's present message. */
PRINTF_LIKE(3, 4) void error_format(Error *error, ExitCode code, const char *format, ...);
/* Puts "context: " before the message. */
PRINTF_LIKE(2, 3) void error_format_context(Error *error, const char *format, ...);

static inline bool error_raised(void)
{
    return false;
}

/* These are false, so that `return error_fail(...)` reads well. "%m" gives errno's text. */
#define error_set(error, code, ...) (error_format((error), (code), __VA_ARGS__), error_raised())
#define error_refuse(error, ...) error_set((error), EXIT_REFUSED, __VA_ARGS__)
#define error_fail(error, ...) error_set((error), EXIT_FAILED, __VA_ARGS__)
#define error_context(error, ...) (error_format_context((error), __VA_ARGS__), error_raised())
