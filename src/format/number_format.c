/* Numbers to text. */
#include "format/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

__extension__ typedef unsigned __int128 Wide;

/* What printing must know of a floating-point type. */
typedef struct {
    int bits, fewest_digits, most_digits;
} Precision;

static const Precision of_double = {DBL_MANT_DIG, DBL_DIG, DBL_DECIMAL_DIG};
static const Precision of_single = {FLT_MANT_DIG, FLT_DIG, FLT_DECIMAL_DIG};

static size_t count_digits(uint64_t size)
{
    /* 1233/4096 is just above the logarithm of 2. */
    const size_t guess = (size_t)(64 - __builtin_clzll(size | 1)) * 1233 >> 12;
    return guess + (guess <= NUMBER_WORD_DIGITS
                        ? (size | 1) >= (uint64_t)number_powers_of_ten[guess]
                        : size / 10 >= (uint64_t)number_powers_of_ten[18]);
}

/* Writes the last `count` digits of `size` before `end`, and returns the rest. */
static inline uint64_t put_digits(char *end, uint64_t size, size_t count)
{
    for (; count >= 2; count -= 2, size /= 100)
        number_put_pair(end -= 2, (unsigned)(size % 100));
    if (count == 0)
        return size;
    end[-1] = (char)('0' + size % 10);
    return size / 10;
}

static size_t format_decimal(bool negative, uint64_t size, size_t scale, char *out)
{
    const size_t digits = count_digits(size);
    const size_t whole = digits > scale ? digits - scale : 1;
    const size_t length = negative + whole + (scale ? scale + 1 : 0);
    char *point = out + negative + whole;
    out[0] = '-';
    *point = '.';
    put_digits(point, put_digits(out + length, size, scale), whole);
    out[length] = '\0';
    return length;
}

static Wide wide_power_of_ten(int power)
{
    const int first = power < NUMBER_WORD_DIGITS ? power : NUMBER_WORD_DIGITS;
    return (Wide)(uint64_t)number_powers_of_ten[first] *
           (uint64_t)number_powers_of_ten[power - first];
}

static inline void drop_zeros(uint64_t *digits, int *scale, int count, uint64_t unit)
{
    if (*scale >= count && *digits % unit == 0) {
        *digits /= unit;
        *scale -= count;
    }
}

/*
 * The digits that "%g" gives at the lowest precision that reads back the same, for a size that it
 * prints without an exponent. The size is mantissa / 2^shift, so all of this is exact.
 */
static uint64_t shortest_digits(double size, const Precision *precision, int *scale)
{
    int exponent;
    const uint64_t top = UINT64_C(1) << precision->bits;
    const uint64_t mantissa = (uint64_t)(frexp(size, &exponent) * (double)top);
    const int shift = precision->bits - exponent;
    const int whole = size >= 1 ? (int)count_digits((uint64_t)size)
                                : -(size < 0.1) - (size < 0.01) - (size < 0.001);
    for (*scale = precision->fewest_digits - whole;; ++*scale) {
        const Wide gap = wide_power_of_ten(*scale); /* to the next float up */
        const Wide exact = mantissa * gap;
        const Wide unit = (Wide)1 << shift;
        const Wide rest = exact & (unit - 1);
        uint64_t digits = (uint64_t)(exact >> shift);
        const bool up = 2 * rest > unit || (2 * rest == unit && digits % 2);
        /* Below a power of two, floats lie twice as close. */
        const Wide error = up ? unit - rest : rest * (mantissa == top / 2 ? 2 : 1);
        if (2 * error >= gap && *scale + whole < precision->most_digits)
            continue;
        digits += up;
        drop_zeros(&digits, scale, 8, 100000000);
        drop_zeros(&digits, scale, 4, 10000);
        drop_zeros(&digits, scale, 2, 100);
        drop_zeros(&digits, scale, 1, 10);
        return digits;
    }
}

static size_t format_real(double real, const Precision *precision, char out[NUMBER_TEXT_SIZE])
{
    const double size = fabs(real);
    if (size >= 1e-4 && size < (double)number_powers_of_ten[precision->fewest_digits]) {
        int scale;
        const uint64_t digits = shortest_digits(size, precision, &scale);
        return format_decimal(real < 0, digits, (size_t)scale, out);
    }
    if (real == 0)
        return format_decimal(signbit(real), 0, 0, out);
    if (!isfinite(real))
        return (size_t)(stpcpy(out, isnan(real) ? "NaN"
                                    : real < 0  ? "-Infinity"
                                                : "Infinity") -
                        out);
    int length = 0;
    for (int digits = precision->fewest_digits; digits <= precision->most_digits; digits++) {
        length = snprintf(out, NUMBER_TEXT_SIZE, "%.*g", digits, real);
        if ((precision == &of_single ? strtof(out, NULL) : strtod(out, NULL)) == real)
            break;
    }
    return (size_t)length;
}

size_t number_format_single(float real, char out[NUMBER_TEXT_SIZE])
{
    return format_real(real, &of_single, out);
}

size_t number_format(const Value *value, char out[NUMBER_TEXT_SIZE])
{
    if (value->kind == VALUE_FLOAT)
        return format_real(value->real, &of_double, out);
    const bool negative = value->integer < 0;
    return format_decimal(negative, negative ? -(uint64_t)value->integer : (uint64_t)value->integer,
                          value->kind == VALUE_DECIMAL ? value->scale : 0, out);
}
