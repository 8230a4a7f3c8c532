/* What is known of a task's sources. A study may read all of one, so the check's serves the load.
 */
#pragma once

#include "job/survey.h"

/* Studies the step's source, unless that has been done for the table as it now is. */
bool studies_get(Survey *survey, const Step *step, Arena *arena, LayoutChoice *choice,
                 Error *error);
