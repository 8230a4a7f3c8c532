#include "run/verb.h"

#include <strings.h>

static const struct {
    const char *name, *help;
} verbs[VERB_COUNT] = {
    [VERB_PAUSE] = {"pause", "commit, and wait"},
    [VERB_RESUME] = {"resume", "go on"},
    [VERB_CHECKPOINT] = {"checkpoint", "commit now"},
    [VERB_STOP] = {"stop", "commit, and end; the job can be resumed"},
};

const char *verb_name(Verb verb)
{
    return verbs[verb].name;
}

const char *verb_help(Verb verb)
{
    return verbs[verb].help;
}

bool verb_find(const char *word, Verb *verb)
{
    for (*verb = 0; *verb < VERB_COUNT; ++*verb)
        if (strcasecmp(word, verbs[*verb].name) == 0)
            return true;
    return false;
}
