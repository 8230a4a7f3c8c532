#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

void error_format(Error *error, ExitCode code, const char *format, ...)
{
    Error made = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.message, sizeof made.message, format, arguments);
    va_end(arguments);
    *error = made;
}

void error_format_context(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *context = memory_vprintf(format, arguments);
    va_end(arguments);
    const bool transient = error->transient;
    error_format(error, error->code, "%s: %s", context, error->message);
    error->transient = transient;
    free(context);
}
