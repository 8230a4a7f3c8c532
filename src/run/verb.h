/* The steering commands that are not settings. */
#pragma once

#include <stdbool.h>

typedef enum { VERB_PAUSE, VERB_RESUME, VERB_CHECKPOINT, VERB_STOP, VERB_COUNT } Verb;

const char *verb_name(Verb verb);
const char *verb_help(Verb verb);
/* Ignores case. */
bool verb_find(const char *word, Verb *verb);
