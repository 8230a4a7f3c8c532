/* What the console does to the selected job. Each is a command of the shell, in a child. */
#pragma once

#include "ui/state.h"

/* Complains if there is none. */
const RunRow *steering_selected(Console *console);
/* Runs `gantry WORDS...`. One that makes a job runs it in the background, and selects it. */
void steering_run(Console *console, const char *title, const char *const *words, size_t count);
/* Sends a steering command, of one word or more. */
void steering_send(Console *console, const char *const *words, size_t count);
/* The hints that have been applied go before `settings`. */
void steering_resume_with(Console *console, const char *const *settings, size_t count);
void steering_reload_with(Console *console, const char *const *settings, size_t count);

void steering_toggle_pause(Console *console, int unused);
void steering_stop(Console *console, int unused);
void steering_change_rate(Console *console, int direction);
void steering_toggle_file(Console *console, int file);
void steering_reload(Console *console, int unused);
void steering_clear(Console *console, int all);
