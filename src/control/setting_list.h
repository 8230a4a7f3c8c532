/* Settings as they are typed: "[TASK:][COLUMN.]key=value" or "--key=value", joined with commas. */
#pragma once

#include "control/settings.h"

/* Takes the next setting from `*rest`, which is empty after the last. Its text goes in `arena`. */
bool setting_list_next(Span *rest, Arena *arena, Setting *setting, Error *error);
/* Applies the settings in one command-line word. */
void setting_list_apply(Settings *settings, const char *word, Diagnostics *diagnostics);
