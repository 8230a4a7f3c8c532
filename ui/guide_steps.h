/* What the files of the guide share. */
#pragma once

#include "ui/complete.h"
#include "ui/dialog.h"
#include "ui/guide.h"

typedef struct {
    Console *console;
    Arena arena;
    const char *source, *target, *table;
    const char *refused; /* the last answer, for the next prompt to start as; else NULL */
    const char **settings;
    size_t count, capacity;
    size_t count_before[STEP_COUNT];
    const char *cuts; /* "FIRST-LAST\n" for each field of fixed width; NULL until they are known */
    Buffer choices;
} Guide;

typedef enum { GO_BACK, GO_AGAIN, GO_ON } GuideOutcome;

/* guide_talk.c: asking the operator and the preview. Lists have one item a line. */

void guide_add_setting(Guide *guide, const char *setting);
const char *guide_found(Guide *guide, PreviewKind kind);
/* The `field`th of each line of a kind, with `after` each. */
const char *guide_list(Guide *guide, PreviewKind kind, size_t field, const char *after);
size_t guide_count_lines(const char *text);
/* False if the operator gives up waiting. */
bool guide_look(Guide *guide, bool with_target);
void guide_offer_choices(Guide *guide, const char *heading, const char *lines);
const char *guide_ask(Guide *guide, const char *advice, const char *label, const char *fallback,
                      DialogCompleter *complete);
void guide_complete_path(const Console *console, Completions *completions);
void guide_complete_choice(const Console *console, Completions *completions);
const char *guide_first_line(Guide *guide, const char *lines);
/* The first setting that a message spells out in full, or NULL. */
const char *guide_setting_in(Guide *guide, const char *message);
/* Keeps a setting unless it is a mistake. */
bool guide_try_setting(Guide *guide, const char *setting, bool with_target);

/* guide_fields.c: which field is for which column. */

/* From "1-11 13 22-30": a field without an end reaches to the next. */
const char *guide_read_cuts(Guide *guide, const char *typed);
/* Looks with the cuts, which stay out of the settings until their columns have names. */
bool guide_look_with_cuts(Guide *guide, bool with_target);
GuideOutcome guide_settle_fields(Guide *guide);
