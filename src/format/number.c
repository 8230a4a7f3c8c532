/*
 * Most numbers are a sign, at most 18 digits and a point: those are read into a machine word and
 * accepted if they plainly fit. All others, and every fault, are settled on a string of digits.
 */
#include "format/number.h"

#include <endian.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { LARGEST_EXPONENT = 100000 };

const int64_t number_powers_of_ten[NUMBER_WORD_DIGITS + 1] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
};

/* 0.DIGITS times ten to the `point`, with no zero at either end. Zero has no digits. */
typedef struct {
    char text[TYPE_MOST_DIGITS + 1];
    int count;
    int point;
    int written_scale; /* digits after the point as written, trailing zeros too */
    bool negative;
} Digits;

static bool read_word(Span text, char decimal_mark, int64_t *digits, int *scale)
{
    const char *at = text.data;
    const char *end = at + text.length;
    const bool negative = at < end && *at == '-';
    at += negative;
    if (at == end || end - at > NUMBER_WORD_DIGITS)
        return false;
    const char *first = at;
    int64_t sum = 0;
    for (; at < end && is_digit(*at); at++)
        sum = sum * 10 + (*at - '0');
    *scale = 0;
    if (at < end && *at == decimal_mark && at > first) {
        *scale = (int)(end - ++at);
        for (; at < end && is_digit(*at); at++)
            sum = sum * 10 + (*at - '0');
    }
    *digits = negative ? -sum : sum;
    return at == end && (sum != 0 || !negative);
}

/* Up to eight characters at once. A loop over digits mispredicts wherever their number varies. */
static inline bool read_short_word(Span text, char decimal_mark, int64_t *digits, int *scale)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t word;
    memcpy(&word, text.data, sizeof word);
    /* Each digit becomes its value, with the last in the top byte and zeros before the first. */
    word = (le64toh(word) ^ '0' * ones) << 8 * (sizeof word - text.length);
    const uint64_t others = ((word + 0x76 * ones) | word) & 0x80 * ones;
    *scale = 0;
    if (others) {
        const int shift = __builtin_ctzll(others) - 7;
        if ((others & (others - 1)) || (char)((word >> shift) ^ '0') != decimal_mark || shift == 56)
            return false;
        const uint64_t before = (UINT64_C(1) << shift) - 1;
        word = (word & before) << 8 | (word & ~before << 8);
        *scale = 7 - shift / 8;
    }
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *digits = (int64_t)((word * 10000 + (word >> 32)) & 0xffffffff);
    return true;
}

static inline __attribute__((always_inline)) bool fits_plainly(int64_t digits, int scale,
                                                               const Type *type, Value *value)
{
    const int64_t size = llabs(digits);
    const bool any_double_holds = size < number_powers_of_ten[DBL_DIG];
    if (type->quirks & QUIRK_AS_SINGLE) {
        enum { EXACT_POWERS = 10 };
        *value = (Value){.kind = VALUE_FLOAT,
                         .real = (float)digits / (float)number_powers_of_ten[scale]};
        return type->kind == TYPE_FLOAT && size < number_powers_of_ten[FLT_DIG] &&
               scale <= EXACT_POWERS;
    }
    if (type->kind == TYPE_FLOAT) {
        /* Both operands are exact, so the one division rounds correctly. */
        *value = (Value){.kind = VALUE_FLOAT,
                         .real = (double)digits / (double)number_powers_of_ten[scale]};
        return any_double_holds;
    }
    if ((type->quirks & (QUIRK_AS_DOUBLE | (scale ? QUIRK_AS_NUMERIC : 0))) && !any_double_holds)
        return false;
    if (type->whole_digits < NUMBER_WORD_DIGITS - scale &&
        size >= number_powers_of_ten[type->whole_digits + scale])
        return false;
    if (type->kind == TYPE_INTEGER) {
        *value = (Value){.kind = VALUE_INTEGER, .integer = digits};
        return scale == 0 && digits >= type->min && digits <= type->max;
    }
    *value = (Value){.kind = VALUE_DECIMAL, .integer = digits, .scale = (uint32_t)scale};
    return scale <= type->scale;
}

bool number_fits_plainly(const Value *number, const Type *type, Value *value)
{
    const int64_t limit = number_powers_of_ten[NUMBER_WORD_DIGITS];
    return number->integer > -limit && number->integer < limit &&
           fits_plainly(number->integer, number->kind == VALUE_DECIMAL ? (int)number->scale : 0,
                        type, value);
}

static bool take_sign(Span *text)
{
    const bool negative = span_starts_with(*text, "-");
    if (negative || span_starts_with(*text, "+"))
        *text = span_from(*text, 1);
    return negative;
}

static size_t digit_run(Span text)
{
    size_t length = 0;
    while (length < text.length && is_digit(text.data[length]))
        length++;
    return length;
}

/* Moves a run of digits from `text`, and returns how many there were. */
static size_t take_digits(Span *text, Digits *digits, bool whole)
{
    const size_t length = digit_run(*text);
    for (size_t i = 0; i < length; i++) {
        if (digits->count > 0 || text->data[i] != '0') {
            digits->text[digits->count++] = text->data[i];
            digits->point += whole;
        } else {
            digits->point -= !whole;
        }
    }
    *text = span_from(*text, length);
    return length;
}

static void drop_trailing_zeros(Digits *digits)
{
    while (digits->count > 0 && digits->text[digits->count - 1] == '0')
        digits->count--;
    if (digits->count == 0)
        digits->point = 0;
}

static bool take_exponent(Span *text, Digits *digits)
{
    *text = span_from(*text, 1);
    const bool negative = take_sign(text);
    const size_t length = digit_run(*text);
    int exponent = 0;
    for (size_t i = 0; i < length; i++)
        exponent = MIN(exponent * 10 + (text->data[i] - '0'), LARGEST_EXPONENT);
    exponent = negative ? -exponent : exponent;
    digits->point += exponent;
    digits->written_scale = MAX(digits->written_scale - exponent, 0);
    *text = span_from(*text, length);
    return length > 0;
}

size_t number_mark_length(Span text, char mark)
{
    if (text.length == 0 || (unsigned char)text.data[0] < 0x80)
        return text.length > 0 && text.data[0] == mark;
    if (mark == ' ')
        return span_starts_with(text, "\u00a0") ? 2 : span_starts_with(text, "\u202f") ? 3 : 0;
    return mark == '\'' && span_starts_with(text, "\u2019") ? 3 : 0;
}

static Fault read_digits(Span text, const NumberStyle *style, Digits *digits)
{
    digits->count = digits->point = digits->written_scale = 0;
    digits->negative = take_sign(&text);
    if (text.length > TYPE_MOST_DIGITS)
        return digit_run(text) > 0 ? FAULT_RANGE : FAULT_SYNTAX;
    const size_t whole = take_digits(&text, digits, true);
    /* Only groups of three: "1,5" must not pass for fifteen. */
    for (size_t mark;
         style->thousands_mark && (mark = number_mark_length(text, style->thousands_mark));) {
        text = span_from(text, mark);
        if (whole == 0 || whole > 3 || digits->count == 0 || take_digits(&text, digits, true) != 3)
            return FAULT_SYNTAX;
    }
    if (text.length > 0 && text.data[0] == style->decimal_mark) {
        text = span_from(text, 1);
        digits->written_scale = (int)take_digits(&text, digits, false);
    }
    if (whole == 0 && digits->written_scale == 0)
        return FAULT_SYNTAX;
    if (span_is(span_head(text, 1), "e") && !take_exponent(&text, digits))
        return FAULT_SYNTAX;
    drop_trailing_zeros(digits);
    return text.length == 0 ? FAULT_NONE : FAULT_SYNTAX;
}

static int scale_of(const Digits *digits)
{
    return MAX(digits->count - digits->point, 0);
}

static void round_to_scale(Digits *digits, int scale)
{
    const int kept = digits->point + scale;
    const bool up = kept >= 0 && digits->text[kept] >= '5';
    digits->count = MAX(kept, 0);
    if (up) {
        while (digits->count > 0 && digits->text[digits->count - 1] == '9')
            digits->count--;
        if (digits->count > 0) {
            digits->text[digits->count - 1]++;
        } else {
            digits->text[digits->count++] = '1';
            digits->point++;
        }
    }
    drop_trailing_zeros(digits);
}

static double digits_as_real(const Digits *digits, bool single)
{
    char text[sizeof digits->text + NUMBER_TEXT_SIZE + 4];
    char *end = mempcpy(text, digits->negative ? "-0." : "+0.", 3);
    end = mempcpy(end, digits->text, (size_t)digits->count);
    *end++ = 'e';
    number_format(&(Value){.kind = VALUE_INTEGER, .integer = digits->point}, end);
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

/* Whether the double, printed to as many digits as were written, gives those digits again. */
static bool real_holds(const Digits *digits, double real, bool single)
{
    if (digits->count == 0 || (digits->count <= DBL_DIG && isnormal(real) && !single))
        return true;
    char text[sizeof digits->text + 24];
    snprintf(text, sizeof text, "%.*e", digits->count - 1, fabs(real));
    return text[0] == digits->text[0] &&
           memcmp(text + 2, digits->text + 1, (size_t)digits->count - 1) == 0;
}

/* The digit worth ten to the `power`. */
static char digit_at(const Digits *digits, int power)
{
    const int index = digits->point - 1 - power;
    return (char)(index >= 0 && index < digits->count ? digits->text[index] : '0');
}

/* The digits as a whole number of units of ten to the minus `scale`. */
static bool digits_as_word(const Digits *digits, int scale, int64_t *word)
{
    if (digits->point + scale > NUMBER_WORD_DIGITS + 1)
        return false;
    uint64_t size = 0;
    for (int power = digits->point - 1; power >= -scale; power--)
        size = size * 10 + (uint64_t)(digit_at(digits, power) - '0');
    *word = (int64_t)(digits->negative ? -size : size);
    return size <= (uint64_t)INT64_MAX + digits->negative;
}

static Value decimal_value(const Digits *digits, int scale, Arena *arena)
{
    Value value = {.kind = VALUE_DECIMAL, .scale = (uint32_t)scale};
    if (scale <= NUMBER_WORD_DIGITS && digits_as_word(digits, scale, &value.integer))
        return value;
    const int whole = MAX(digits->point, 1);
    char *text = arena_bytes(arena, (size_t)whole + (size_t)scale + 3);
    size_t length = 0;
    if (digits->negative && digits->count > 0)
        text[length++] = '-';
    for (int power = whole - 1; power >= -scale; power--) {
        if (power == -1)
            text[length++] = '.';
        text[length++] = digit_at(digits, power);
    }
    text[length] = '\0';
    return value_of_bytes(VALUE_LONG_DECIMAL, (Span){text, length});
}

static Fault settle_exact(Digits *digits, const Type *type, bool round, Arena *arena, Value *value)
{
    const int most_scale = type->kind == TYPE_INTEGER ? 0 : MIN(type->scale, TYPE_MOST_DIGITS);
    if (scale_of(digits) > most_scale) {
        if (!round)
            return FAULT_FRACTION;
        round_to_scale(digits, most_scale);
    }
    if (digits->point > MIN(type->whole_digits, TYPE_MOST_DIGITS))
        return FAULT_RANGE;
    int64_t word = 0;
    const bool is_word = scale_of(digits) == 0 && digits_as_word(digits, 0, &word);
    if (type->kind == TYPE_INTEGER && !(is_word && word >= type->min && word <= type->max))
        return FAULT_RANGE;
    if (type->quirks & (QUIRK_AS_SINGLE | QUIRK_AS_DOUBLE | (is_word ? 0 : QUIRK_AS_NUMERIC))) {
        const bool single = type->quirks & QUIRK_AS_SINGLE;
        const double real = digits_as_real(digits, single);
        if (digits->count > 0 && !isnormal(real))
            return FAULT_RANGE;
        if (!round && !real_holds(digits, real, single))
            return FAULT_PRECISION;
    }
    *value = type->kind == TYPE_INTEGER
                 ? (Value){.kind = VALUE_INTEGER, .integer = word}
                 : decimal_value(digits, MIN(digits->written_scale, most_scale), arena);
    return FAULT_NONE;
}

static Fault settle_float(const Digits *digits, bool single, bool round, Value *value)
{
    const double real = digits_as_real(digits, single);
    if (isinf(real) || (real == 0 && digits->count > 0))
        return FAULT_RANGE;
    /* Programs print fractions to 17 digits in several ways. Whole numbers may be identifiers. */
    const bool printed_float = !single && digits->count <= DBL_DECIMAL_DIG && scale_of(digits) > 0;
    if (!round && !printed_float && !real_holds(digits, real, single))
        return FAULT_PRECISION;
    *value = (Value){.kind = VALUE_FLOAT, .real = real};
    return FAULT_NONE;
}

static Fault read_non_finite(Span text, const Type *type, Value *value)
{
    const bool negative = take_sign(&text);
    *value = (Value){.kind = VALUE_FLOAT, .real = negative ? -INFINITY : INFINITY};
    if (span_is(text, "inf") || span_is(text, "infinity"))
        return FAULT_NONE;
    value->real = NAN;
    return span_is(text, "nan") && !(type->quirks & QUIRK_NO_NAN) ? FAULT_NONE : FAULT_SYNTAX;
}

__attribute__((noinline)) static Fault
parse_any(Span text, const Type *type, const NumberStyle *style, Arena *arena, Value *value)
{
    Digits digits;
    const Fault fault = read_digits(text, style, &digits);
    if (fault == FAULT_SYNTAX && type->kind == TYPE_FLOAT)
        return read_non_finite(text, type, value);
    if (fault)
        return fault;
    return type->kind == TYPE_FLOAT
               ? settle_float(&digits, type->quirks & QUIRK_AS_SINGLE, style->round, value)
               : settle_exact(&digits, type, style->round, arena, value);
}

Fault number_parse(Span text, const Type *type, const NumberStyle *style, Arena *arena,
                   Value *value)
{
    int64_t digits;
    int scale;
    if (read_word(text, style->decimal_mark, &digits, &scale) &&
        fits_plainly(digits, scale, type, value))
        return FAULT_NONE;
    return parse_any(text, type, style, arena, value);
}

Fault number_parse_padded(Span text, const Type *type, const NumberStyle *style, Arena *arena,
                          Value *value)
{
    int64_t digits;
    int scale;
    if (text.length - 1 < 8 && read_short_word(text, style->decimal_mark, &digits, &scale) &&
        fits_plainly(digits, scale, type, value))
        return FAULT_NONE;
    return number_parse(text, type, style, arena, value);
}

bool number_would_be_respelled(Span text)
{
    Span bare = text;
    while (bare.length > 0 && strchr(" \t\n\v\f\r", bare.data[0]))
        bare = span_from(bare, 1);
    while (bare.length > 0 && strchr(" \t\n\v\f\r", bare.data[bare.length - 1]))
        bare.length--;
    Digits digits;
    const Fault fault = read_digits(bare, &(NumberStyle){.decimal_mark = '.'}, &digits);
    if (fault)
        return fault != FAULT_SYNTAX;
    Value value = {.kind = VALUE_INTEGER};
    if (scale_of(&digits) > 0 || !digits_as_word(&digits, 0, &value.integer))
        value = (Value){.kind = VALUE_FLOAT, .real = digits_as_real(&digits, false)};
    char spelled[NUMBER_TEXT_SIZE];
    return !span_equal(text, (Span){spelled, number_format(&value, spelled)}) ||
           (value.kind == VALUE_FLOAT &&
            (digits.count > DBL_DIG || memchr(text.data, 'e', text.length)));
}

double number_as_double(const Value *value)
{
    if (value->kind == VALUE_FLOAT)
        return value->real;
    if (value->kind == VALUE_LONG_DECIMAL)
        return strtod(value->bytes, NULL);
    if (value->kind != VALUE_DECIMAL)
        return (double)value->integer;
    if (value->integer > -number_powers_of_ten[DBL_DIG] &&
        value->integer < number_powers_of_ten[DBL_DIG])
        return (double)value->integer / (double)number_powers_of_ten[value->scale];
    char text[NUMBER_TEXT_SIZE];
    number_format(value, text);
    return strtod(text, NULL);
}

bool number_as_integer(const Value *value, int64_t *integer)
{
    if (value->kind == VALUE_LONG_DECIMAL) {
        char *end;
        errno = 0;
        *integer = strtoll(value->bytes, &end, 10);
        return errno == 0 && end[strspn(end, ".0")] == '\0';
    }
    const int64_t unit = value->kind == VALUE_DECIMAL ? number_powers_of_ten[value->scale] : 1;
    *integer = value->integer / unit;
    return value->integer % unit == 0;
}
