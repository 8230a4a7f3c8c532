#include "base/memory.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *memory_checked(void *allocated)
{
    if (!allocated) {
        fputs("gantry: out of memory\n", stderr);
        _exit(EXIT_FAILED);
    }
    return allocated;
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_checked(calloc(count ? count : 1, size));
}

void *memory_grow(void *array, size_t *capacity, size_t wanted, size_t size)
{
    const size_t stepped = *capacity + *capacity / 2 + 8;
    *capacity = wanted > stepped ? wanted : stepped;
    return memory_checked(reallocarray(array, *capacity, size));
}

char *memory_strdup(const char *text)
{
    return memory_checked(strdup(text));
}

char *memory_vprintf(const char *format, va_list arguments)
{
    char *text = NULL;
    return memory_checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *memory_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    return text;
}
