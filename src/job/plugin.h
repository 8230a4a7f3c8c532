/*
 * A shared object, and calls into it. One that crashes may have spoilt any memory, so the process
 * says why and ends at once, before anything more can be committed.
 */
#pragma once

#include "gantry/transform.h"
#include "run/folder.h"

#include <setjmp.h>

typedef struct {
    const char *path;
    const RunFolder *folder; /* that hears of a crash, once it has been made */
    const GantryTransform *hooks;

    const char *blame; /* how a crash's message starts */
    char *signal_stack;
    jmp_buf escape;
    Error failure;
} Plugin;

/* Only looks at the file. */
bool plugin_find(const char *path, Error *error);
/* It stays loaded, since threads or exit handlers of its own may outlast the task. */
bool plugin_load(Plugin *plugin, const char *path, const RunFolder *folder, Arena *arena,
                 Error *error);
/* Runs `call`, which enters the plug-in. False if that ended in plugin_escape. */
bool plugin_call(Plugin *plugin, void (*call)(void *context), void *context, Error *error);
__attribute__((noreturn)) void plugin_escape(Plugin *plugin, const char *reason);
/* Leaves the message in the run's folder. It may be called from a signal handler. */
__attribute__((noreturn)) void plugin_end_process(const RunFolder *folder, const char *blame,
                                                  const char *words);
