#include "control/option.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "format/datetime.h"
#include "format/dialect.h"
#include "format/number.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

enum { LONGEST_NAME = 240, LONGEST_SQL_FILE = 16 << 20 };

/* -1 if it is none of them. */
static int64_t place_of_choice(const Option *option, const char *text)
{
    Span rest = span_of(option->choices ? option->choices : "");
    for (int64_t place = 0; rest.length > 0; place++)
        if (span_is(span_cut(&rest, '|'), text))
            return place;
    return -1;
}

static bool is_choice(const Option *option, const char *text)
{
    return place_of_choice(option, text) >= 0;
}

static const char *list_choices(const Option *option, Arena *arena)
{
    Buffer list = {0};
    for (Span rest = span_of(option->choices); rest.length > 0;) {
        const Span choice = span_cut(&rest, '|');
        const char *quote = choice.length == 1 ? "\"" : "";
        buffer_add_text(&list, list.length == 0 ? "" : rest.length > 0 ? ", " : " or ");
        buffer_printf(&list, "%s%.*s%s", quote, SPAN_ARGS(choice), quote);
    }
    return arena_adopt(arena, buffer_text(&list));
}

/* Takes a number that is not negative, written as the console prints them or without commas. */
static bool take_amount(Span *text, double *amount)
{
    const Span digits = span_head(*text, strspn(text->data, "0123456789.,"));
    const Type type = type_of(TYPE_FLOAT);
    const NumberStyle style = {.decimal_mark = '.', .thousands_mark = ','};
    Value value;
    if (number_parse(digits, &type, &style, NULL, &value) != FAULT_NONE)
        return false;
    *amount = value.real;
    *text = span_trim(span_from(*text, digits.length));
    return true;
}

static bool is_count(double amount)
{
    return amount < 1e18 && amount == (double)(int64_t)amount;
}

/* The bytes in a unit of size, or 0. */
static double unit_bytes(Span unit)
{
    static const char *const units[][3] = {
        {"B", "B", "B"}, {"KB", "KiB", "K"}, {"MB", "MiB", "M"}, {"GB", "GiB", "G"}};
    for (size_t power = 0; power < COUNT_OF(units); power++)
        for (size_t i = 0; i < COUNT_OF(units[0]); i++)
            if (span_is(unit, units[power][i]))
                return (double)(1U << (10 * power));
    return 0;
}

static bool parse_count(const Option *option, Span text, OptionValue *value)
{
    if (is_choice(option, text.data))
        return true;
    double amount;
    if (!take_amount(&text, &amount))
        return false;
    if (text.length > 0)
        amount *= option->syntax == SYNTAX_SIZE && unit_bytes(text) > 0 ? unit_bytes(text) : -1;
    if (amount < 0 || !is_count(amount))
        return false;
    value->number = (int64_t)amount;
    return value->number >= option->min && value->number <= option->max;
}

static bool parse_limit(Span text, OptionValue *value)
{
    if (!take_amount(&text, &value->amount))
        return false;
    value->unit = span_is(text, "%") ? UNIT_PERCENT : UNIT_PLAIN;
    return value->unit == UNIT_PERCENT ? value->amount <= 100
                                       : text.length == 0 && is_count(value->amount);
}

/* The seconds in a unit of time, or 0. */
static double unit_seconds(Span unit)
{
    return span_is(unit, "s") || span_is(unit, "sec")   ? 1
           : span_is(unit, "min") || span_is(unit, "m") ? 60
           : span_is(unit, "h")                         ? 3600
           : span_is(unit, "d")                         ? 86400
           : span_is(unit, "ms")                        ? 0.001
                                                        : 0;
}

static bool parse_duration(Span text, OptionValue *value)
{
    if (!take_amount(&text, &value->amount))
        return false;
    value->amount *= text.length > 0 ? unit_seconds(text) : 1;
    return value->amount > 0 && value->amount < 1e10;
}

static bool parse_rate(Span text, OptionValue *value)
{
    if (!take_amount(&text, &value->amount) || value->amount <= 0 || value->amount > 1e15)
        return false;
    const bool bare = text.length == 0;
    const Span size = span_trim(span_cut(&text, '/'));
    const Span period = span_trim(text);
    if (size.length > 0) {
        /* "5K/s" could be records or bytes. */
        if (unit_bytes(size) == 0 || tolower((unsigned char)size.data[size.length - 1]) != 'b')
            return false;
        value->amount *= unit_bytes(size);
        value->unit = UNIT_BYTES;
    }
    const double seconds = bare ? 60 : unit_seconds(period);
    value->amount /= seconds > 0 ? seconds : 1;
    return seconds > 0;
}

static const char *const mark_names[][2] = {
    {"comma", ","}, {"semicolon", ";"},  {"tab", "\t"},  {"\\t", "\t"},  {"pipe", "|"},
    {"space", " "}, {"backslash", "\\"}, {"point", "."}, {"colon", ":"},
};

static const char *spell_out(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(mark_names); i++)
        if (strcasecmp(text, mark_names[i][0]) == 0)
            return mark_names[i][1];
    return text;
}

const char *option_name_of_mark(const char *mark)
{
    for (size_t i = 0; i < COUNT_OF(mark_names); i++)
        if (strcmp(mark, mark_names[i][1]) == 0)
            return mark_names[i][0];
    return NULL;
}

static bool parse_instance(const char *text, OptionValue *value)
{
    char *end;
    value->number = strtoll(text, &end, 10);
    value->last = *end == '/' ? strtoll(end + 1, &end, 10) : 0;
    return !*end && value->number >= 1 && value->number <= value->last &&
           value->last <= OPTION_MOST_PARTITIONS;
}

static bool parse_place(const char *text, OptionValue *value)
{
    enum { LAST_POSITION = 512 << 20 };
    char *end;
    value->number = value->last = strtoll(text, &end, 10);
    if (*end == '-' && is_digit(end[1]))
        value->last = strtoll(end + 1, &end, 10);
    return !*end && value->number >= 1 && value->last >= value->number &&
           value->last <= LAST_POSITION;
}

static bool parse_delimiter(OptionValue *value)
{
    value->text = spell_out(value->text);
    const size_t length = strlen(value->text);
    size_t letters = 0;
    while (isalpha((unsigned char)value->text[letters]))
        letters++;
    /* A whole word is a mistyped name, far more often than a delimiter. */
    return length > 0 && length <= DIALECT_LONGEST_DELIMITER && !strpbrk(value->text, "\r\n") &&
           (letters < 3 || letters < length);
}

static bool parse_character(const Option *option, OptionValue *value)
{
    const char *text = value->text = spell_out(value->text);
    const bool none = strcasecmp(text, "none") == 0;
    value->number = none ? DIALECT_NONE : text[0];
    if (option->choices)
        return is_choice(option, text);
    return none || (strlen(text) == 1 && ispunct((unsigned char)text[0]));
}

static bool parse_name(const char *text)
{
    for (const char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            return false;
    return text[0] != '\0' && strlen(text) <= LONGEST_NAME && utf8_is_valid(span_of(text));
}

static const char *resolve(const char *path, const char *folder, Arena *arena)
{
    return strcmp(path, "-") == 0 ? path : path_resolve(arena, folder, path);
}

static bool read_sql_file(const char *folder, Arena *arena, OptionValue *value, Error *error)
{
    const char *path = value->file = resolve(value->text + 1, folder, arena);
    Buffer sql = {0};
    bool ok =
        file_read(path, LONGEST_SQL_FILE, &sql) || error_refuse(error, "cannot read %s: %m", path);
    if (ok && strlen(buffer_text(&sql)) != sql.length)
        ok = error_refuse(error, "%s is not UTF-8 text", path);
    const size_t bom = span_starts_with(buffer_span(&sql), UTF8_BOM) ? strlen(UTF8_BOM) : 0;
    value->text = arena_strdup(arena, buffer_text(&sql) + bom);
    buffer_free(&sql);
    return ok;
}

static const char *count_expectation(const Option *option, Arena *arena)
{
    if (option->syntax == SYNTAX_SIZE)
        return arena_printf(arena, "a size like 64KB, up to %sMB",
                            text_count((uint64_t)option->max >> 20).text);
    if (option->max < INT64_MAX)
        return arena_printf(arena, "a whole number from %d to %d", (int)option->min,
                            (int)option->max);
    return arena_printf(arena, "a whole number from %d up", (int)option->min);
}

/* NULL if the value is good, else what was expected. */
static const char *parse(const Option *option, const char *folder, Arena *arena, OptionValue *value)
{
    const char *text = value->text;
    Type type;
    if ((option->syntax == SYNTAX_LIMIT || option->syntax == SYNTAX_RATE ||
         option->syntax == SYNTAX_DURATION) &&
        option_is(value, "unlimited")) {
        value->unit = UNIT_UNLIMITED;
        return NULL;
    }
    switch (option->syntax) {
    case SYNTAX_NAME:
        return parse_name(text) ? NULL : "a name of 1 to 240 bytes of UTF-8";
    case SYNTAX_TARGET:
    case SYNTAX_PATH:
        if (option->syntax == SYNTAX_PATH || !strstr(text, "://"))
            value->text = resolve(text, folder, arena);
        value->folder_length = strlen(value->text) - MIN(strlen(text), strlen(value->text));
        return text[0] ? NULL : "a file name";
    case SYNTAX_BOOLEAN:
        value->number = strcmp(text, "true") == 0;
        return value->number || strcmp(text, "false") == 0 ? NULL : "true or false, in lower case";
    case SYNTAX_CHOICE:
        value->number = place_of_choice(option, text);
        return value->number >= 0 ? NULL : list_choices(option, arena);
    case SYNTAX_COUNT:
    case SYNTAX_SIZE:
        return parse_count(option, span_of(text), value) ? NULL : count_expectation(option, arena);
    case SYNTAX_LIMIT:
        return parse_limit(span_of(text), value) ? NULL
                                                 : "a count, a percentage like 2%, or unlimited";
    case SYNTAX_RATE:
        return parse_rate(span_of(text), value)
                   ? NULL
                   : "records a minute, a rate like 5000/s or 20MB/s, or unlimited";
    case SYNTAX_DELIMITER:
        return parse_delimiter(value) ? NULL
                                      : "comma, semicolon, tab, pipe, space, or 1 to 15 characters";
    case SYNTAX_CHARACTER:
        if (parse_character(option, value))
            return NULL;
        return option->choices ? list_choices(option, arena) : "one punctuation mark, or none";
    case SYNTAX_DATE_FORMAT:
        return datetime_format_problem(text)
                   ? arena_printf(arena, "a format: %s", datetime_format_problem(text))
                   : NULL;
    case SYNTAX_ENCODING:
        return encoding_find(text, &(Encoding){0})
                   ? NULL
                   : "a name that iconv -l lists, such as windows-1252";
    case SYNTAX_ZONE:
        return zone_exists(text) ? NULL
                                 : "a zone like Europe/Berlin, UTC, or an offset like +01:00";
    case SYNTAX_LINE:
        return text[0] && !strpbrk(text, "\r\n") ? NULL
                                                 : "one line of text, with no record separator";
    case SYNTAX_INSTANCE:
        return parse_instance(text, value) ? NULL : "I/N, with I from 1 to N, and N at most 256";
    case SYNTAX_DURATION:
        return parse_duration(span_of(text), value)
                   ? NULL
                   : "seconds, a time like 10min or 2h, or unlimited";
    case SYNTAX_PLACE:
        return parse_place(text, value) ? NULL : "FIRST-LAST, counted from 1, as in 1-20";
    case SYNTAX_TYPE:
        return option_is(value, "ignore") || type_parse(text, &type)
                   ? NULL
                   : "text, integer, decimal, decimal(10,2), float, boolean, date, time, "
                     "timestamp, timestamptz, blob, auto or ignore";
    default:
        return NULL;
    }
}

bool option_parse(OptionId id, const char *text, const char *folder, Arena *arena,
                  OptionValue *value, Error *error)
{
    const Option *option = option_get(id);
    *value = (OptionValue){.text = arena_strdup(arena, text), .given = true};
    if (option->syntax == SYNTAX_SQL && text[0] == '@')
        return read_sql_file(folder, arena, value, error) ||
               error_context(error, "%s", option->name);
    const char *expected = parse(option, folder, arena, value);
    return !expected || error_refuse(error, "%s cannot be \"%.200s\"; expected %s", option->name,
                                     text, expected);
}
