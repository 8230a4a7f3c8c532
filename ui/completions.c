#include "ui/completions.h"

#include "base/path.h"
#include "base/utf8.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A folder of more is not read to its end, since the keyboard waits. */
enum { MOST_ITEMS = 500, MOST_ENTRIES = 100000 };

void completions_offer(Completions *completions, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *item = memory_vprintf(format, arguments);
    va_end(arguments);
    bool fits = strncasecmp(item, completions->typed, strlen(completions->typed)) == 0 &&
                completions->count < MOST_ITEMS;
    for (size_t i = 0; fits && i < completions->count; i++)
        fits = strcmp(completions->items[i], item) != 0;
    if (fits) {
        RESERVE(completions->items, completions->capacity, completions->count + 1);
        completions->items[completions->count++] = arena_strdup(&completions->arena, item);
    }
    free(item);
}

void completions_offer_paths(Completions *completions, const char *folder, const char *suffix)
{
    Arena *arena = &completions->arena;
    const char *name = path_name(completions->typed);
    const char *before = arena_copy(arena, completions->typed, (size_t)(name - completions->typed));
    const char *real = path_resolve(arena, folder, before[0] ? before : ".");
    DIR *entries = opendir(real);
    size_t seen = 0;
    for (const struct dirent *entry; entries && completions->count < MOST_ITEMS &&
                                     seen++ < MOST_ENTRIES && (entry = readdir(entries));) {
        const char *found = entry->d_name;
        if (strncmp(found, name, strlen(name)) != 0 || (found[0] == '.' && name[0] != '.') ||
            !utf8_is_valid(span_of(found)))
            continue;
        struct stat info;
        const bool is_folder =
            fstatat(dirfd(entries), found, &info, 0) == 0 && S_ISDIR(info.st_mode);
        const char *extension = strrchr(found, '.');
        if (is_folder || !suffix || (extension && strcasecmp(extension, suffix) == 0))
            completions_offer(completions, "%s%s%s", before, found, is_folder ? "/" : "");
    }
    if (entries)
        closedir(entries);
}

void completions_offer_values(Completions *completions, OptionId id, const char *folder)
{
    const Option *option = option_get(id);
    if (option->syntax == SYNTAX_PATH || option->syntax == SYNTAX_TARGET)
        completions_offer_paths(completions, folder, NULL);
    for (Span rest = span_of(option_suggestions(id)); rest.length > 0;) {
        const Span value = span_cut(&rest, '|');
        completions_offer(completions, "%.*s", SPAN_ARGS(value));
    }
}

void completions_offer_keys(Completions *completions, unsigned scopes, bool live_only,
                            const char *after)
{
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if ((option_get(id)->scopes & scopes) && (option_get(id)->live || !live_only))
            completions_offer(completions, "%s%s", option_get(id)->name, after);
}

const char *completions_common(Completions *completions)
{
    if (completions->count == 0)
        return completions->typed;
    Span common = span_of(completions->items[0]);
    for (size_t i = 1; i < completions->count; i++) {
        size_t same = 0;
        while (same < common.length && completions->items[i][same] == common.data[same])
            same++;
        common = utf8_head(span_of(completions->items[0]), same);
    }
    /* Items that were left out may differ sooner. */
    return common.length < strlen(completions->typed) || completions->count == MOST_ITEMS
               ? completions->typed
               : arena_span(&completions->arena, common).data;
}

bool completions_are_final(const Completions *completions)
{
    const char *item = completions->count == 1 ? completions->items[0] : "";
    return item[0] && !strchr("=:/. ", item[strlen(item) - 1]);
}

static int in_order(const void *a, const void *b)
{
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

void completions_list(Completions *completions, Buffer *out)
{
    const char *slash = strrchr(completions->typed, '/');
    const size_t folder = slash ? (size_t)(slash - completions->typed) + 1 : 0;
    qsort(completions->items, completions->count, sizeof *completions->items, in_order);
    for (size_t i = 0; i < completions->count; i++)
        buffer_printf(out, "%s  ", completions->items[i] + folder);
    buffer_add_char(out, '\n');
}

void completions_free(Completions *completions)
{
    free(completions->items);
    arena_free(&completions->arena);
}
