/* The files that a source names: one, or all that a glob matches, in name order. */
#pragma once

#include "base/arena.h"
#include "io/source.h"

typedef struct {
    Source source; /* shelved if it came from a glob */
    /* For the owner to fill in. */
    Hash hash;
    const char *ledger_path;
} SourceFile;

typedef struct {
    SourceFile *files;
    size_t count;
    bool is_glob;
} SourceList;

/* The first `literal` bytes of `path` are never a pattern. Nor is the name of a file that exists.
 */
bool source_list_open(SourceList *list, const char *path, size_t literal, Arena *arena,
                      Error *error);
bool source_list_holds(const SourceList *list, const char *path);
void source_list_close(SourceList *list);
