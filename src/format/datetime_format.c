/* Dates and times to text. */
#include "format/datetime.h"

#include "format/number.h"

#include <inttypes.h>
#include <time.h>

static char *put_three_pairs(char *out, unsigned a, unsigned b, unsigned c, char separator)
{
    number_put_pair(out, a)[0] = separator;
    number_put_pair(out + 3, b)[0] = separator;
    return number_put_pair(out + 6, c);
}

static char *put_date(char *out, int64_t days)
{
    const unsigned since_march = (unsigned)(days + DATETIME_DAYS_TO_1970);
    const unsigned in_era = since_march % DATETIME_DAYS_IN_ERA;
    const unsigned years = (in_era - in_era / 1460 + in_era / 36524 - in_era / 146096) / 365;
    const unsigned in_year = in_era - (years * 365 + years / 4 - years / 100);
    const unsigned months = (5 * in_year + 2) / 153;
    const unsigned year = since_march / DATETIME_DAYS_IN_ERA * 400 + years + (months >= 10);
    return put_three_pairs(number_put_pair(out, year / 100), year % 100,
                           months >= 10 ? months - 9 : months + 3,
                           in_year - (153 * months + 2) / 5 + 1, '-');
}

static char *put_time(char *out, int64_t microseconds)
{
    const unsigned seconds = (unsigned)(microseconds / DATETIME_SECOND);
    unsigned fraction = (unsigned)(microseconds % DATETIME_SECOND);
    out = put_three_pairs(out, seconds / 3600, seconds / 60 % 60, seconds % 60, ':');
    if (fraction > 0)
        *out++ = '.';
    for (; fraction > 0; fraction = fraction % 100000 * 10)
        *out++ = (char)('0' + fraction / 100000);
    return out;
}

size_t datetime_format(const Value *value, char out[DATETIME_TEXT_SIZE])
{
    if (value->kind == VALUE_DATE)
        return (size_t)(put_date(out, value->integer) - out);
    if (value->kind == VALUE_TIME)
        return (size_t)(put_time(out, value->integer) - out);
    const int64_t days = value->integer / DATETIME_DAY - (value->integer % DATETIME_DAY < 0);
    char *end = put_date(out, days);
    *end++ = ' ';
    end = put_time(end, value->integer - days * DATETIME_DAY);
    if (value->kind == VALUE_TIMESTAMPTZ)
        end = mempcpy(end, "+00:00", 6);
    return (size_t)(end - out);
}

void datetime_format_as(const Value *value, const char *format, Buffer *out)
{
    const int64_t time = value->integer * (value->kind == VALUE_DATE ? DATETIME_DAY : 1);
    const int64_t fraction = (time % DATETIME_SECOND + DATETIME_SECOND) % DATETIME_SECOND;
    struct tm parts;
    gmtime_r(&(time_t){(time - fraction) / DATETIME_SECOND}, &parts);
    for (const char *at = format; *at; at++) {
        char *room = buffer_room(out, DATETIME_TEXT_SIZE);
        if (*at != '%')
            buffer_add_char(out, *at);
        else if (*++at == 'Y') /* strftime does not pad it */
            out->length +=
                (size_t)(number_put_pair(
                             number_put_pair(room, (unsigned)(parts.tm_year + 1900) / 100),
                             (unsigned)(parts.tm_year + 1900) % 100) -
                         room);
        else if (*at == 'f')
            buffer_printf(out, "%06" PRId64, fraction);
        else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
            out->length += strftime(room, DATETIME_TEXT_SIZE, (char[]){'%', *at, '\0'}, &parts);
#pragma GCC diagnostic pop
    }
    char iso[DATETIME_TEXT_SIZE];
    if (value->kind >= VALUE_TIMESTAMP && !datetime_format_has(format, "HI"))
        buffer_add(out, span_from((Span){iso, datetime_format(value, iso)}, strlen("2024-12-31")));
}
