/* Text to numbers and back. A number that its type cannot hold as written is a fault. */
#pragma once

#include "base/arena.h"
#include "format/fault.h"
#include "format/type.h"
#include "format/value.h"

enum { NUMBER_TEXT_SIZE = 32, NUMBER_WORD_DIGITS = 18 };

extern const int64_t number_powers_of_ten[NUMBER_WORD_DIGITS + 1];

/* The two digits of a number below 100. Returns their end. */
static inline char *number_put_pair(char *out, unsigned number)
{
#define TENS(d) #d "0" #d "1" #d "2" #d "3" #d "4" #d "5" #d "6" #d "7" #d "8" #d "9"
    static const char pairs[] =
        TENS(0) TENS(1) TENS(2) TENS(3) TENS(4) TENS(5) TENS(6) TENS(7) TENS(8) TENS(9);
#undef TENS
    memcpy(out, &pairs[2 * (size_t)number], 2);
    return out + 2;
}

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

/* Whether an integer or a short decimal plainly fits `type`, as `value`. If not, it still may. */
bool number_fits_plainly(const Value *number, const Type *type, Value *value);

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
size_t number_format_single(float real, char out[NUMBER_TEXT_SIZE]);
