/* Traces the records of a .ERR file back to their sources, for $file, $line and messages. */
#pragma once

#include "job/job.h"
#include "plan/layout.h"

/* Sets `layout->provenance`. */
bool provenance_trace(const Reload *reload, const Source *source, Arena *arena, Layout *layout,
                      Error *error);
