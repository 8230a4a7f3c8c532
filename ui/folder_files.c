#include "ui/folder_files.h"

#include "base/buffer.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The keyboard waits for this. */
enum { MOST_ENTRIES = 20000, MOST_FILES = 200 };

typedef struct {
    const char *name;
    time_t modified;
} File;

static bool is_of_kind(const char *name, FolderKind kind)
{
    static const char *const extensions[] = {"ini", "csv tsv txt dat tab psv copy gz zst xz",
                                             "db sqlite sqlite3"};
    const char *dot = strrchr(name, '.');
    for (Span rest = span_of(extensions[kind]); dot && name[0] != '.' && rest.length > 0;)
        if (span_is(span_cut(&rest, ' '), dot + 1))
            return !strchr(name, '\n');
    return false;
}

static int newest_first(const void *a, const void *b)
{
    const File *first = a;
    const File *second = b;
    return first->modified == second->modified  ? strcmp(first->name, second->name)
           : first->modified > second->modified ? -1
                                                : 1;
}

const char *folder_files(FolderKind kind, Arena *arena)
{
    File files[MOST_FILES];
    size_t count = 0;
    size_t seen = 0;
    DIR *folder = opendir(".");
    struct stat info;
    for (const struct dirent *entry;
         folder && count < MOST_FILES && seen++ < MOST_ENTRIES && (entry = readdir(folder));)
        if (is_of_kind(entry->d_name, kind) && fstatat(AT_FDCWD, entry->d_name, &info, 0) == 0 &&
            S_ISREG(info.st_mode))
            files[count++] = (File){arena_strdup(arena, entry->d_name), info.st_mtime};
    if (folder)
        closedir(folder);
    qsort(files, count, sizeof *files, newest_first);
    Buffer lines = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&lines, "%s\n", files[i].name);
    return arena_adopt(arena, buffer_text(&lines));
}
