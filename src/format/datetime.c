#include "format/datetime.h"

#include "format/number.h"

#include <endian.h>

enum { FRACTION_DIGITS = 6, LAST_YEAR = 9999 };

typedef struct {
    int year, month, day, hour, minute, second, microsecond;
    int zone_seconds;
    bool has_zone;
    bool finer;    /* the fraction went on past microseconds */
    bool finer_up; /* and would round up */
} Parts;

static inline bool take_char(Span *text, char wanted)
{
    if (text->length == 0 || text->data[0] != wanted)
        return false;
    *text = span_from(*text, 1);
    return true;
}

static inline bool take_number(Span *text, size_t fewest, size_t most, int *number)
{
    size_t count = 0;
    int sum = 0;
    for (; count < most && count < text->length && is_digit(text->data[count]); count++)
        sum = sum * 10 + (text->data[count] - '0');
    *text = span_from(*text, count);
    *number = sum;
    return count >= fewest;
}

static bool take_word(Span *text, const char *word, size_t length)
{
    if (text->length < length || strncasecmp(text->data, word, length) != 0)
        return false;
    *text = span_from(*text, length);
    return true;
}

static bool take_fraction(Span *text, Parts *parts)
{
    const size_t before = text->length;
    if (!take_number(text, 1, FRACTION_DIGITS, &parts->microsecond))
        return false;
    for (size_t count = before - text->length; count < FRACTION_DIGITS; count++)
        parts->microsecond *= 10;
    int digit;
    for (bool first = true; take_number(text, 1, 1, &digit); first = false) {
        parts->finer |= digit > 0;
        parts->finer_up |= first && digit >= 5;
    }
    return true;
}

static bool take_zone(Span *text, Parts *parts)
{
    parts->has_zone = true;
    if (take_word(text, "Z", 1) || take_word(text, "UTC", 3) || take_word(text, "GMT", 3))
        return true;
    const bool west = take_char(text, '-');
    int hours;
    int minutes = 0;
    if (!(west || take_char(text, '+')) || !take_number(text, 2, 2, &hours))
        return false;
    const bool more = take_char(text, ':') || (text->length > 0 && is_digit(text->data[0]));
    if (more && !take_number(text, 2, 2, &minutes))
        return false;
    parts->zone_seconds = (west ? -60 : 60) * (hours * 60 + minutes);
    return hours < 16 && minutes < 60;
}

/* The usual spelling, "12:34:56", all at once. */
static inline bool take_three_pairs(Span *text, size_t skip, char separator, int *a, int *b, int *c)
{
    const uint64_t ones = 0x0101010101010101;
    const uint64_t separators = 0x0000ff0000ff0000;
    uint64_t word;
    if (text->length < skip + sizeof word)
        return false;
    memcpy(&word, text->data + skip, sizeof word);
    word =
        le64toh(word) ^ ('0' * ones & ~separators) ^ ((unsigned char)separator * ones & separators);
    if ((word & separators) || (((word + 0x76 * ones) | word) & 0x80 * ones))
        return false;
    word = word * 10 + (word >> 8);
    *a = (int)(word & 0xff);
    *b = (int)(word >> 24 & 0xff);
    *c = (int)(word >> 48 & 0xff);
    *text = span_from(*text, skip + sizeof word);
    return true;
}

static inline bool take_iso_date(Span *text, Parts *parts)
{
    const char *century = text->data;
    if (text->length > 2 && is_digit(century[0]) && is_digit(century[1]) &&
        take_three_pairs(text, 2, '-', &parts->year, &parts->month, &parts->day)) {
        parts->year += (century[0] - '0') * 1000 + (century[1] - '0') * 100;
        return true;
    }
    /* The year comes first, so neither slashes nor short months leave any doubt. */
    const char mark = text->length > 4 && text->data[4] == '/' ? '/' : '-';
    return take_number(text, 4, 4, &parts->year) && take_char(text, mark) &&
           take_number(text, 1, 2, &parts->month) && take_char(text, mark) &&
           take_number(text, 1, 2, &parts->day);
}

static inline bool take_iso_time(Span *text, Parts *parts)
{
    if (!take_three_pairs(text, 0, ':', &parts->hour, &parts->minute, &parts->second)) {
        if (!take_number(text, 1, 2, &parts->hour) || !take_char(text, ':') ||
            !take_number(text, 2, 2, &parts->minute))
            return false;
        if (!take_char(text, ':'))
            return true;
        if (!take_number(text, 2, 2, &parts->second))
            return false;
    }
    return !(take_char(text, '.') || take_char(text, ',')) || take_fraction(text, parts);
}

static bool take_half_of_day(Span *text, Parts *parts)
{
    const bool is_hour = parts->hour >= 1 && parts->hour <= 12;
    const bool morning = is_hour && take_word(text, "AM", 2);
    if (!morning && !(is_hour && take_word(text, "PM", 2)))
        return false;
    parts->hour = parts->hour % 12 + (morning ? 0 : 12);
    return true;
}

static inline __attribute__((always_inline)) bool read_iso(Span text, TypeKind kind, Parts *parts)
{
    if (kind != TYPE_TIME) {
        if (!take_iso_date(&text, parts))
            return false;
        if (text.length == 0)
            return true;
        if (!take_char(&text, ' ') && !take_word(&text, "T", 1))
            return false;
    }
    if (!take_iso_time(&text, parts))
        return false;
    if (text.length == 0)
        return true;
    take_char(&text, ' ');
    return take_half_of_day(&text, parts) ? text.length == 0
                                          : take_zone(&text, parts) && text.length == 0;
}

static bool take_month_name(Span *text, Parts *parts)
{
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    for (parts->month = 1; parts->month <= 12; parts->month++) {
        const char *name = names[parts->month - 1];
        if (take_word(text, name, strlen(name)) ||
            take_word(text, name, parts->month == 9 ? 4 : 3) || take_word(text, name, 3))
            return true;
    }
    return false;
}

/* `packed`: the directive touches another, so it needs all its digits to be unambiguous. */
static bool take_directive(Span *text, char directive, bool packed, Parts *parts)
{
    const size_t fewest = packed ? 2 : 1;
    switch (directive) {
    case 'Y':
        return take_number(text, 4, 4, &parts->year);
    case 'y':
        if (!take_number(text, 2, 2, &parts->year))
            return false;
        parts->year += parts->year < 69 ? 2000 : 1900; /* POSIX's pivot */
        return true;
    case 'm':
        return take_number(text, fewest, 2, &parts->month);
    case 'b':
    case 'B':
        return take_month_name(text, parts);
    case 'd':
        return take_number(text, fewest, 2, &parts->day);
    case 'H':
        return take_number(text, fewest, 2, &parts->hour);
    case 'I':
        if (!take_number(text, fewest, 2, &parts->hour) || parts->hour < 1 || parts->hour > 12)
            return false;
        parts->hour %= 12;
        return true;
    case 'p':
        if (take_word(text, "AM", 2))
            return true;
        parts->hour += 12;
        return take_word(text, "PM", 2);
    case 'M':
        return take_number(text, 2, 2, &parts->minute);
    case 'S':
        return take_number(text, 2, 2, &parts->second);
    case 'f':
        return take_fraction(text, parts);
    case 'z':
        return take_zone(text, parts);
    default:
        return take_char(text, directive);
    }
}

static bool is_numeric_directive(const char *at)
{
    return at[0] == '%' && at[1] != '\0' && strchr("YymdHIMS", at[1]) != NULL;
}

/* The usual spelling of "%d/%m/%Y" and its like, all at once. */
static inline bool take_year_last(Span *text, const char *format, Parts *parts)
{
    Span rest = *text;
    int first, second, century;
    if (format[0] != '%' || (format[1] != 'd' && format[1] != 'm') || !format[2] ||
        format[2] == '%' || format[3] != '%' || format[4] != ('d' ^ 'm' ^ format[1]) ||
        format[5] != format[2] || format[6] != '%' || format[7] != 'Y' || format[8] ||
        !take_three_pairs(&rest, 0, format[2], &first, &second, &century) ||
        !take_number(&rest, 2, 2, &parts->year))
        return false;
    parts->year += century * 100;
    parts->day = format[1] == 'd' ? first : second;
    parts->month = format[1] == 'd' ? second : first;
    *text = rest;
    return true;
}

static bool read_formatted(Span text, const char *format, Parts *parts)
{
    const bool is_usual = take_year_last(&text, format, parts);
    for (const char *at = format; !is_usual && *at; at++) {
        if (*at != '%') {
            if (!take_char(&text, *at))
                return false;
            continue;
        }
        const bool packed =
            is_numeric_directive(at + 2) || (at - format >= 2 && is_numeric_directive(at - 2));
        if (!take_directive(&text, *++at, packed, parts))
            return false;
    }
    if (text.length == 0)
        return true;
    /* One date_format serves a file's dates and timestamps alike. */
    take_char(&text, ',');
    return (is_usual || !strstr(format, "%M")) &&
           (take_char(&text, ' ') || take_char(&text, 'T')) && read_iso(text, TYPE_TIME, parts);
}

bool datetime_format_has(const char *format, const char *directives)
{
    for (const char *at = strchr(format, '%'); at && at[1]; at = strchr(at + 2, '%'))
        if (strchr(directives, at[1]))
            return true;
    return false;
}

bool datetime_format_has_date(const char *format)
{
    return datetime_format_has(format, "YymbBd");
}

const char *datetime_format_problem(const char *format)
{
    for (const char *at = strchr(format, '%'); at; at = strchr(at + 2, '%'))
        if (at[1] == '\0' || !strchr("YymbBdHIpMSfz%", at[1]))
            return "its directives are %Y %y %m %b %B %d %H %I %p %M %S %f %z";
    const bool whole_date = datetime_format_has(format, "Yy") &&
                            datetime_format_has(format, "mbB") && datetime_format_has(format, "d");
    if (!whole_date && (datetime_format_has_date(format) || !datetime_format_has(format, "HI")))
        return "it needs a year, a month and a day, as in %d/%m/%Y, or only a time, as in %H%M";
    const char *hour = strstr(format, "%I");
    const char *half = strstr(format, "%p");
    if (!hour != !half || half < hour)
        return "%I needs a %p after it, and %p a %I before it";
    return NULL;
}

static bool is_on_calendar(const Parts *parts)
{
    static const int month_days[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (parts->year < 1 || parts->month < 1 || parts->month > 12 || parts->day < 1 ||
        parts->day > month_days[parts->month - 1])
        return false;
    if (parts->month == 2 && parts->day == 29 &&
        !(parts->year % 4 == 0 && (parts->year % 100 != 0 || parts->year % 400 == 0)))
        return false;
    return parts->hour < 24 && parts->minute < 60 && parts->second < 60;
}

/* Years are counted from March, which puts the leap day last. */
static int64_t days_since_1970(int year, int month, int day)
{
    const unsigned years = (unsigned)year - (month <= 2);
    const unsigned months = (unsigned)(month <= 2 ? month + 9 : month - 3);
    const unsigned days = years * 365 + years / 4 - years / 100 + years / 400;
    return (int64_t)(days + (153 * months + 2) / 5) + day - 1 - DATETIME_DAYS_TO_1970;
}

static Fault fit_fraction(Parts *parts, int scale, bool round)
{
    int unit = 1;
    for (int digits = scale; digits < FRACTION_DIGITS; digits++)
        unit *= 10;
    const int excess = parts->microsecond % unit;
    if ((excess > 0 || parts->finer) && !round)
        return FAULT_FRACTION;
    const bool up = unit == 1 ? parts->finer_up : excess * 2 >= unit;
    parts->microsecond += (up ? unit : 0) - excess;
    return FAULT_NONE;
}

static bool place_in_zone(const Zone *zone, int64_t days, Parts *parts)
{
    const int64_t wall = days * 86400 + (parts->hour * 3600 + parts->minute * 60 + parts->second);
    int64_t utc = wall;
    parts->has_zone = zone_to_utc(zone, &utc);
    parts->zone_seconds = (int)(wall - utc);
    return parts->has_zone;
}

bool datetime_is_in_range(const Value *value)
{
    const int64_t day = value->kind == VALUE_DATE ? 1 : DATETIME_DAY;
    return value->integer >= days_since_1970(1, 1, 1) * day &&
           value->integer < days_since_1970(LAST_YEAR + 1, 1, 1) * day;
}

/* One that is no time of day. It has no value of its own, so it stays text. */
static bool read_duration(Span text, const Type *type, Value *value)
{
    enum { MOST_HOURS = 838 };
    Span rest = text;
    Parts parts = {0};
    const bool is_negative = take_char(&rest, '-');
    *value = value_of_bytes(VALUE_TEXT, text);
    if (!take_number(&rest, 1, 3, &parts.hour) || !take_char(&rest, ':') ||
        !take_number(&rest, 2, 2, &parts.minute) ||
        (take_char(&rest, ':') && (!take_number(&rest, 2, 2, &parts.second) ||
                                   (take_char(&rest, '.') && !take_fraction(&rest, &parts)))))
        return false;
    return rest.length == 0 && (is_negative || parts.hour >= 24) && parts.hour <= MOST_HOURS &&
           parts.minute < 60 && parts.second < 60 &&
           fit_fraction(&parts, type->scale, false) == FAULT_NONE;
}

Fault datetime_parse(Span text, const Type *type, const DateStyle *style, Value *value)
{
    if ((type->quirks & QUIRK_DURATION) && read_duration(text, type, value))
        return FAULT_NONE;
    const char *format = style->format;
    Parts parts = {.year = 1970, .month = 1, .day = 1};
    if (!(format ? read_formatted(text, format, &parts) : read_iso(text, type->kind, &parts)))
        return FAULT_SYNTAX;
    if (!is_on_calendar(&parts))
        return FAULT_CALENDAR;
    if (parts.has_zone && type->kind != TYPE_TIMESTAMPTZ)
        return FAULT_ZONE;
    if ((parts.microsecond || parts.finer) && fit_fraction(&parts, type->scale, style->round))
        return FAULT_FRACTION;

    const int64_t days = days_since_1970(parts.year, parts.month, parts.day);
    if (!parts.has_zone && type->kind == TYPE_TIMESTAMPTZ) {
        Parts tried = parts;
        if (style->zone ? !place_in_zone(style->zone, days, &parts)
                        : style->target_zone && !place_in_zone(style->target_zone, days, &tried))
            return FAULT_SKIPPED_TIME;
    }
    const int seconds = parts.hour * 3600 + parts.minute * 60 + parts.second - parts.zone_seconds;
    const int64_t time = seconds * DATETIME_SECOND + parts.microsecond;
    if (type->kind == TYPE_DATE) {
        *value = (Value){.kind = VALUE_DATE, .integer = days};
        return time == 0 ? FAULT_NONE : FAULT_TIME_OF_DAY;
    }
    if (type->kind == TYPE_TIME) {
        *value = (Value){.kind = VALUE_TIME, .integer = time};
        return time < DATETIME_DAY ? FAULT_NONE : FAULT_RANGE;
    }
    const bool zoneless =
        type->kind == TYPE_TIMESTAMP || (!parts.has_zone && (type->quirks & QUIRK_OWN_ZONE));
    *value = (Value){.kind = zoneless ? VALUE_TIMESTAMP : VALUE_TIMESTAMPTZ,
                     .integer = days * DATETIME_DAY + time};
    return datetime_is_in_range(value) ? FAULT_NONE : FAULT_RANGE;
}
