/* The ways in which a word that has been begun could go on. */
#pragma once

#include "base/buffer.h"
#include "control/option.h"

typedef struct {
    Arena arena;
    const char *typed; /* the end of the word, which an item replaces */
    char open_quote;   /* that the word has begun with; else 0 */
    bool is_for_shell;
    const char **items;
    size_t count, capacity;
} Completions;

/* Keeps the text if it starts with what was typed, in any case. */
PRINTF_LIKE(2, 3) void completions_offer(Completions *completions, const char *format, ...);
/* `folder` is where a relative path starts. `suffix`, unless NULL, is what a file must end in. */
void completions_offer_paths(Completions *completions, const char *folder, const char *suffix);
void completions_offer_values(Completions *completions, OptionId id, const char *folder);
/* `scopes` are OptionScope bits. Each key is followed by `after`. */
void completions_offer_keys(Completions *completions, unsigned scopes, bool live_only,
                            const char *after);

/* What all the items begin with, or else what was typed. */
const char *completions_common(Completions *completions);
/* Whether the one item is a whole word, after which comes a blank. */
bool completions_are_final(const Completions *completions);
void completions_list(Completions *completions, Buffer *out);
void completions_free(Completions *completions);
