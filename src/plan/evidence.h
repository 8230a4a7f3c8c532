/* What the values of one column have been seen to be. It adds up in any order. */
#pragma once

#include "base/arena.h"
#include "plan/figure.h"

#define EVIDENCE_MARKS ".,' _"

enum { AT_POINT, AT_COMMA, EVIDENCE_MARK_COUNT = sizeof EVIDENCE_MARKS - 1 };
/* Beyond the forms that gantry knows, there is the one that the operator has set. */
enum { EVIDENCE_SET_FORM = FIGURE_DATE_FORMS, EVIDENCE_FORMS };

/* How many values showed something, and the first that did. */
typedef struct {
    uint64_t count;
    uint64_t line;
    char value[48];
} Witness;

typedef struct {
    uint64_t count;
    Witness decimal[2], doubtful[2]; /* by AT_POINT and AT_COMMA */
    uint64_t grouped[EVIDENCE_MARK_COUNT];
    unsigned most_whole, most_decimals, most_significant, most_ungrouped;
    unsigned fewest_whole_below; /* the complement, so that this too is a maximum */
    bool has_round_doubt;        /* a value like 1.500, whose zero a decimal has little use for */
    bool has_code, has_exponent, beyond_integers, beyond_doubles;
} NumberEvidence;

typedef struct {
    uint64_t count;
    uint64_t fits[EVIDENCE_FORMS];
    Witness sole[EVIDENCE_FORMS]; /* it fits no other form */
    Witness doubtful;             /* it is one day by one form, and another by another */
    uint64_t zoned, timed;
    size_t last_form;
} DateEvidence;

typedef struct {
    bool any_type; /* else only `numbers` or `dates` is wanted */
    bool numbers, dates;
    const char *set_format; /* the only one to try besides ISO 8601; NULL to try all */
} Question;

typedef struct {
    uint64_t filled, booleans, times;
    NumberEvidence numbers;
    DateEvidence dates;
} Evidence;

/* `text` is trimmed, and not NULL. */
void evidence_add(Evidence *evidence, const Question *question, Span text, uint64_t line,
                  Arena *scratch);
void evidence_merge(Evidence *evidence, const Evidence *other);
/* Whether no type but text holds every value. */
bool evidence_is_text(const Evidence *evidence);
