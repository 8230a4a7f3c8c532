/* Text to numbers and back. A number that its type cannot hold as written is a fault. */
#pragma once

#include "base/arena.h"
#include "format/fault.h"
#include "format/type.h"
#include "format/value.h"

enum { NUMBER_TEXT_SIZE = 32 };

typedef struct {
    char decimal_mark;
    char thousands_mark; /* 0: none */
    bool round;          /* half away from zero, to what the type holds */
} NumberStyle;

/* `type` is integer, decimal or float. The digits of a long decimal go in `arena`. */
Fault number_parse(Span text, const Type *type, const NumberStyle *style, Arena *arena,
                   Value *value);

/* The same, but faster, for text that is followed by eight readable bytes. */
Fault number_parse_padded(Span text, const Type *type, const NumberStyle *style, Arena *arena,
                          Value *value);

/* The length of `mark` if `text` starts with it, else 0. A space may also be one that does not
 * break. */
size_t number_mark_length(Span text, char mark);
/* Whether `text` reads as a number but is not how that number prints, as "007" and "1e3" do. */
bool number_would_be_respelled(Span text);

/* The nearest double to any number. */
double number_as_double(const Value *value);
/* Whether an integer or decimal is a whole number that fits 64 bits. */
bool number_as_integer(const Value *value, int64_t *integer);
/* Spells an integer, short decimal or float so that it reads back the same. */
size_t number_format(const Value *value, char out[NUMBER_TEXT_SIZE]);
