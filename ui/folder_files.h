/* The files in the working directory that an operator may want, told by their names. */
#pragma once

#include "base/arena.h"

typedef enum { FOLDER_CONTROL_FILES, FOLDER_DATA, FOLDER_DATABASES } FolderKind;

/* One a line, newest first. */
const char *folder_files(FolderKind kind, Arena *arena);
