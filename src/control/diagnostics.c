#include "control/diagnostics.h"

#include <stdlib.h>

/* More than this, and the file is not a control file at all. */
enum { MOST_DIAGNOSTICS = 100 };

void diagnostics_add(Diagnostics *list, size_t line, const char *format, ...)
{
    if (list->count == MOST_DIAGNOSTICS)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_adopt(&list->arena, memory_vprintf(format, arguments));
    va_end(arguments);

    RESERVE(list->items, list->capacity, list->count + 1);
    size_t at = list->count++;
    /* Unsigned arithmetic makes line 0 the largest. */
    for (; at > 0 && list->items[at - 1].line - 1 > line - 1; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = (Diagnostic){line, message};
}

void diagnostics_free(Diagnostics *list)
{
    free(list->items);
    arena_free(&list->arena);
    *list = (Diagnostics){0};
}
