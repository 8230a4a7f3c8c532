/* From a bare data file to a control file, a question at a time, over the preview. */
#pragma once

#include "ui/preview.h"

/* What the view shows of it. */
typedef struct {
    size_t step;
    const char *advice;
    const char *heading; /* of `choices`, which are shown above the preview; NULL without */
    const Buffer *choices;
} GuideFace;

typedef enum {
    STEP_SOURCE,
    STEP_LAYOUT,
    STEP_TARGET,
    STEP_TABLE,
    STEP_FIELDS,
    STEP_SAVE,
    STEP_COUNT
} GuideStep;

void guide_run(Console *console, int unused);
