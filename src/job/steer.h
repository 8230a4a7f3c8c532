/* Commands to a running job. */
#pragma once

#include "job/task.h"

/* `id` names a task, or is empty. All of a command takes effect, or none of it. */
bool steer_command(Job *job, const char *id, const char *command, Arena *arena, const char **answer,
                   Error *error);
void steer_stop_for_signal(Job *job, int signal);
