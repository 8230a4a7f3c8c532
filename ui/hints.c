#include "ui/hints.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void hints_add(Hints *hints, const char *setting)
{
    const size_t key = strcspn(setting, "=") + 1;
    const bool is_list = key > 6 && strncmp(setting + key - 6, ".null=", 6) == 0;
    size_t at = 0;
    while (at < hints->count && strncmp(hints->settings[at], setting, key) != 0)
        at++;
    RESERVE(hints->settings, hints->capacity, at + 1);
    if (at < hints->count && is_list) {
        const char *marker =
            strrchr(setting + key, ',') ? strrchr(setting, ',') + 1 : setting + key;
        if (!strstr(arena_printf(&hints->arena, ",%s,", hints->settings[at] + key),
                    arena_printf(&hints->arena, ",%s,", marker)))
            hints->settings[at] = arena_printf(&hints->arena, "%s,%s", hints->settings[at], marker);
        return;
    }
    hints->settings[at] = arena_strdup(&hints->arena, setting);
    hints->count += at == hints->count;
}

void hints_free(Hints *hints)
{
    arena_free(&hints->arena);
    free(hints->settings);
    *hints = (Hints){0};
}
