/*
 * Opens and plans a load's files in order. For a glob it does so on a thread of its own, a few
 * files ahead, and converts the small ones too: else that work and the database's would take turns.
 */
#pragma once

#include "job/pipeline.h"

typedef struct Scout Scout;

typedef struct {
    const Step *step;
    Source source;
    Plan plan;
    Arena arena; /* holds the plan */
    Pipeline
        *pipeline; /* started, for one stream and from the first record; or NULL. It may be taken */
} ScoutedFile;

/* From here on, only the scout may plan with the attempt's survey. */
Scout *scout_new(Attempt *attempt);
/* Lets go of the previous file, unless it fails and returns NULL. */
ScoutedFile *scout_next(Scout *scout, Error *error);
void scout_free(Scout *scout);
