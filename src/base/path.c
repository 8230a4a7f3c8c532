#include "base/path.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *path_join(Arena *arena, const char *folder, const char *name)
{
    if (name[0] == '/' || folder[0] == '\0')
        return arena_strdup(arena, name);
    return arena_printf(arena, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                        name);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_resolve(Arena *arena, const char *folder, const char *name)
{
    const char *home = getenv("HOME");
    return home && strncmp(name, "~/", 2) == 0 ? path_join(arena, home, name + 2)
                                               : path_join(arena, folder, name);
}

const char *path_folder(Arena *arena, const char *path)
{
    const size_t length = (size_t)(path_name(path) - path);
    return arena_copy(arena, path, length > 1 ? length - 1 : length);
}

const char *path_stem(Arena *arena, const char *path)
{
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return arena_copy(arena, name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
}

const char *path_canonical(Arena *arena, const char *path)
{
    char *real = realpath(path[0] ? path : ".", NULL);
    if (real)
        return arena_adopt(arena, real);
    const char *folder = path_folder(arena, path);
    real = realpath(folder[0] ? folder : ".", NULL);
    return real ? path_join(arena, arena_adopt(arena, real), path_name(path))
                : arena_strdup(arena, path);
}

const char *path_shortened(Arena *arena, const char *path)
{
    const char *here = arena_printf(arena, "%s/", path_canonical(arena, "."));
    return span_starts_with(span_of(path), here) ? path + strlen(here) : path;
}

bool path_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    if (stat(a, &first) == 0 && stat(b, &second) == 0)
        return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
    Arena arena = {0};
    const bool same = strcmp(path_canonical(&arena, a), path_canonical(&arena, b)) == 0;
    arena_free(&arena);
    return same;
}

bool path_make_folders(const char *path, unsigned mode, Error *error)
{
    char *prefix = memory_printf("%s/", path);
    bool ok = true;
    for (char *slash = strchr(prefix + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, mode) != 0 && errno != EEXIST)
            ok = error_fail(error, "cannot create the folder %s: %m", prefix);
        *slash = '/';
    }
    free(prefix);
    return ok;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    remove(path);
    return 0;
}

void path_remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
