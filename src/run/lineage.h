/* Which runs have had a hand in a job's .ERR files. */
#pragma once

#include "run/folder.h"

typedef struct {
    RunStatus load;     /* the latest run that loaded the sources themselves */
    Launch launch;      /* of that run */
    RunStatus *reloads; /* of its rejects, newest first */
    size_t reload_count;
} Lineage;

/* `job` is as for folder_find. Refuses while a run has the files, or if another job took them. */
bool lineage_find(const char *job, Arena *arena, Lineage *lineage, Error *error);
