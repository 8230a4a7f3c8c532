/* A draft as the control file that makes the same decisions. */
#pragma once

#include "plan/draft.h"

/* The draft must have a layout. Without a plan, the columns are those that the task lists. */
void draft_text_write(const Draft *draft, const Settings *settings, const TaskSettings *task,
                      Buffer *out);
