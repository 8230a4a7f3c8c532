/* Which runs have had a hand in a job's .ERR files. */
#pragma once

#include "run/folder.h"

typedef struct {
    RunStatus load;        /* the latest run that loaded the sources themselves */
    Launch launch;         /* of that run */
    const char **journals; /* a path for each of its tasks; empty for one that no run has begun */
    RunStatus *reloads;    /* of its rejects, newest first */
    size_t reload_count;
} Lineage;

/* The latest runs of the job's other ranges of partitions whose .ERR files hold anything. */
size_t lineage_other_ranges(const Lineage *lineage, Arena *arena, const char ***runs);
/* `job` is as for folder_find. Refuses while a run has the files, or if another job took them. */
bool lineage_find(const char *job, Arena *arena, Lineage *lineage, Error *error);
