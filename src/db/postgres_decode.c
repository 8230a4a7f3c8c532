/* Fields in the binary format of COPY, to values. What no value can hold becomes the server's text.
 */
#include "db/postgres.h"

#include "format/datetime.h"
#include "format/number.h"
#include "format/spell.h"

#include <endian.h>
#include <sys/param.h>
#include <time.h>

enum { NUMERIC_NAN = 0xc000, NUMERIC_INFINITY = 0xd000, NUMERIC_HEADER_WORDS = 4 };

static inline uint16_t get16(const char *at)
{
    uint16_t word;
    return be16toh(*(uint16_t *)memcpy(&word, at, sizeof word));
}

static inline uint32_t get32(const char *at)
{
    uint32_t word;
    return be32toh(*(uint32_t *)memcpy(&word, at, sizeof word));
}

static inline uint64_t get64(const char *at)
{
    uint64_t word;
    return be64toh(*(uint64_t *)memcpy(&word, at, sizeof word));
}

static Value text_value(const char *text)
{
    return value_of_bytes(VALUE_TEXT, span_of(text));
}

/* The group of four digits that is worth 10,000 to the `power`. */
static inline unsigned group_at(const char *numeric, int power)
{
    const int index = (int16_t)get16(numeric + 2) - power;
    return index >= 0 && index < get16(numeric)
               ? get16(numeric + 2 * (size_t)(NUMERIC_HEADER_WORDS + index))
               : 0;
}

static Value decode_long_numeric(const char *numeric, int weight, int scale, bool negative,
                                 Arena *arena)
{
    char *start = arena_bytes(arena, 4 * (size_t)weight + (size_t)scale + 12) + 1;
    char *point = start + 4 * (size_t)(weight + 1);
    char *end = start;
    for (int power = weight; power >= -(scale + 3) / 4; power--) {
        const unsigned group = group_at(numeric, power);
        end = number_put_pair(number_put_pair(end + (power == -1), group / 100), group % 100);
    }
    *point = '.';
    end = point + (scale ? scale + 1 : 0);
    *end = '\0';
    while (start + 1 < point && *start == '0')
        start++;
    if (negative)
        *--start = '-';
    return value_of_bytes(VALUE_LONG_DECIMAL, (Span){start, (size_t)(end - start)});
}

static Value decode_numeric(const char *numeric, Arena *arena)
{
    const int weight = MAX((int16_t)get16(numeric + 2), 0);
    const unsigned sign = get16(numeric + 4);
    const int scale = get16(numeric + 6);
    const int groups_after = (scale + 3) / 4;
    if (sign >= NUMERIC_NAN)
        return text_value(sign == NUMERIC_NAN        ? "NaN"
                          : sign == NUMERIC_INFINITY ? "Infinity"
                                                     : "-Infinity");
    if (4 * (weight + 1 + groups_after) > NUMBER_WORD_DIGITS)
        return decode_long_numeric(numeric, weight, scale, sign, arena);
    int64_t digits = 0;
    for (int power = weight; power >= -groups_after; power--)
        digits = digits * 10000 + group_at(numeric, power);
    digits /= number_powers_of_ten[4 * groups_after - scale];
    return (Value){
        .kind = VALUE_DECIMAL, .integer = sign ? -digits : digits, .scale = (uint32_t)scale};
}

/* Before the year 1 or after 9999. `time` is microseconds into the day, counted from 2000. */
static Value spell_far_date(ValueKind kind, int64_t days, int64_t time, Arena *arena)
{
    struct tm parts;
    gmtime_r(&(time_t){(days + POSTGRES_DAYS_TO_2000) * 86400}, &parts);
    const int year = parts.tm_year + 1900;
    char clock[DATETIME_TEXT_SIZE + 1] = " ";
    const size_t length =
        kind == VALUE_DATE
            ? 0
            : 1 + datetime_format(&(Value){.kind = VALUE_TIME, .integer = time}, clock + 1);
    return text_value(arena_printf(arena, "%04d-%02d-%02d%.*s%s%s", year > 0 ? year : 1 - year,
                                   parts.tm_mon + 1, parts.tm_mday, (int)length, clock,
                                   kind == VALUE_TIMESTAMPTZ ? "+00:00" : "",
                                   year > 0 ? "" : " BC"));
}

static Value decode_date(int32_t days, Arena *arena)
{
    const Value value = {.kind = VALUE_DATE, .integer = (int64_t)days + POSTGRES_DAYS_TO_2000};
    if (datetime_is_in_range(&value))
        return value;
    return days == INT32_MAX || days == INT32_MIN ? text_value(days > 0 ? "infinity" : "-infinity")
                                                  : spell_far_date(VALUE_DATE, days, 0, arena);
}

static Value decode_timestamp(int64_t time, ValueKind kind, Arena *arena)
{
    Value value = {.kind = kind};
    if (!__builtin_add_overflow(time, POSTGRES_DAYS_TO_2000 * DATETIME_DAY, &value.integer) &&
        datetime_is_in_range(&value))
        return value;
    if (time == INT64_MAX || time == INT64_MIN)
        return text_value(time > 0 ? "infinity" : "-infinity");
    const int64_t days = time / DATETIME_DAY - (time % DATETIME_DAY < 0);
    return spell_far_date(kind, days, time - days * DATETIME_DAY, arena);
}

static Value decode_uuid(Span bytes, Arena *arena)
{
    static const size_t groups[] = {4, 2, 2, 2, 6};
    char *start = arena_bytes(arena, 2 * bytes.length + COUNT_OF(groups));
    char *end = start;
    for (size_t i = 0; i < COUNT_OF(groups); bytes = span_from(bytes, groups[i++])) {
        end = spell_hex(end, span_head(bytes, groups[i]));
        *end++ = '-';
    }
    return value_of_bytes(VALUE_TEXT, (Span){start, (size_t)(end - start) - 1});
}

Value postgres_decode(Span field, Wire wire, TypeKind kind, Arena *arena)
{
    union {
        uint32_t bits32;
        float single;
        uint64_t bits64;
        double real;
    } number;
    switch (wire) {
    case WIRE_BOOL:
        return (Value){.kind = VALUE_BOOLEAN, .integer = field.data[0] != 0};
    case WIRE_INT2:
        return (Value){.kind = VALUE_INTEGER, .integer = (int16_t)get16(field.data)};
    case WIRE_INT4:
        return (Value){.kind = VALUE_INTEGER, .integer = (int32_t)get32(field.data)};
    case WIRE_INT8:
    case WIRE_TIME:
        return (Value){.kind = wire == WIRE_TIME ? VALUE_TIME : VALUE_INTEGER,
                       .integer = (int64_t)get64(field.data)};
    case WIRE_FLOAT4:
        number.bits32 = get32(field.data);
        return (Value){.kind = VALUE_FLOAT, .real = number.single};
    case WIRE_FLOAT8:
        number.bits64 = get64(field.data);
        return (Value){.kind = VALUE_FLOAT, .real = number.real};
    case WIRE_NUMERIC:
        return decode_numeric(field.data, arena);
    case WIRE_DATE:
        return decode_date((int32_t)get32(field.data), arena);
    case WIRE_TIMESTAMP:
        return decode_timestamp((int64_t)get64(field.data),
                                kind == TYPE_TIMESTAMP ? VALUE_TIMESTAMP : VALUE_TIMESTAMPTZ,
                                arena);
    case WIRE_BYTES:
        return kind == TYPE_UUID ? decode_uuid(field, arena) : value_of_bytes(VALUE_BLOB, field);
    default:
        return value_of_bytes(VALUE_TEXT,
                              span_from(field, wire == WIRE_JSONB)); /* past its version */
    }
}
