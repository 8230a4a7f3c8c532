#include "io/source_list.h"

#include "base/buffer.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static bool add(SourceList *list, const char *path, Arena *arena, Error *error)
{
    Source *source = &list->files[list->count++].source;
    const bool ok = source_open(source, arena_strdup(arena, path), error);
    if (list->is_glob)
        source_shelve(source); /* there may be more than a process can hold open */
    return ok &&
           (!list->is_glob || !source->pipe ||
            error_refuse(error, "%s is not a regular file, and a glob takes only those", path));
}

static bool add_matches(SourceList *list, const char *path, size_t literal, Arena *arena,
                        Error *error)
{
    Buffer pattern = {0};
    for (size_t i = 0; path[i]; i++)
        buffer_printf(&pattern, i < literal && strchr("*?[\\", path[i]) ? "\\%c" : "%c", path[i]);
    glob_t found = {0};
    glob(buffer_text(&pattern), GLOB_MARK, NULL, &found);
    list->files = ARENA_NEW(arena, SourceFile, found.gl_pathc);
    bool ok = true;
    for (size_t i = 0; ok && i < found.gl_pathc; i++)
        ok = found.gl_pathv[i][strlen(found.gl_pathv[i]) - 1] == '/' ||
             add(list, found.gl_pathv[i], arena, error);
    globfree(&found);
    buffer_free(&pattern);
    return ok && (list->count > 0 || error_refuse(error, "no file matches %s", path));
}

bool source_list_open(SourceList *list, const char *path, size_t literal, Arena *arena,
                      Error *error)
{
    *list = (SourceList){.is_glob = strpbrk(path + literal, "*?[") && access(path, F_OK) != 0};
    if (list->is_glob)
        return add_matches(list, path, literal, arena, error);
    list->files = ARENA_NEW(arena, SourceFile, 1);
    return add(list, path, arena, error);
}

bool source_list_holds(const SourceList *list, const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (list->files[i].source.device == info.st_dev &&
            list->files[i].source.inode == info.st_ino)
            return true;
    return false;
}

void source_list_close(SourceList *list)
{
    for (size_t i = 0; i < list->count; i++)
        source_shelve(&list->files[i].source);
}
