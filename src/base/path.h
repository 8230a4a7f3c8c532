/* File names. Results live in the given arena. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* `name` as seen from `folder`; an absolute name or an empty folder leaves it as it is. */
const char *path_join(Arena *arena, const char *folder, const char *name);
/* The same for a name as people type it, which may start with "~/". */
const char *path_resolve(Arena *arena, const char *folder, const char *name);
/* Empty for a bare name. */
const char *path_folder(Arena *arena, const char *path);
const char *path_name(const char *path);
/* The name without its last extension. */
const char *path_stem(Arena *arena, const char *path);
/* Absolute and free of links. The file itself need not exist. */
const char *path_canonical(Arena *arena, const char *path);
/* Relative to the working directory if it lies below that; else as it is. */
const char *path_shortened(Arena *arena, const char *path);
/* Whether the two name one file, now or once it is made. */
bool path_same_file(const char *a, const char *b);
bool path_make_folders(const char *path, unsigned mode, Error *error);
/* Removes a folder and all that it holds. */
void path_remove_tree(const char *path);
