/* Whether a record is unlike the records below it, as a header is. */
#include "plan/detect.h"

#include "base/utf8.h"
#include "plan/figure.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

enum { RECORDS_BELOW = 60, SEVERAL = 5, FIRST_YEAR = 1700, LAST_YEAR = 2200 };

typedef struct {
    size_t filled, figures, coded, labels, quoted;
    size_t alike, same_size, equal; /* to the record's own value */
} Column;

static bool is_placeholder(Span text)
{
    static const char *const words[] = {"na", "n/a", "#n/a", "nan", "null", "none", "nil", "-",
                                        "--", ".",   "..",   "...", "?",    "\\n",  "inf", "-inf"};
    for (size_t i = 0; i < COUNT_OF(words) && text.length <= 4; i++)
        if (span_is(text, words[i]))
            return true;
    return text.length == 0;
}

static bool is_figure(Span text)
{
    if (text.length > 1 && strchr("$<>", text.data[0]))
        text = span_from(text, 1);
    text.length -= text.length > 1 && text.data[text.length - 1] == '%';
    return span_is(text, "true") || span_is(text, "false") || figure_is_one(text);
}

static bool is_coded(Span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (is_digit(text.data[i]) || text.data[i] == '@')
            return true;
    return false;
}

/* What tables have over their columns of figures. */
static bool is_label(Span text)
{
    Numeral numeral;
    if (!figure_read_numeral(text, &numeral))
        return is_coded(text);
    const long year =
        text.length == 4
            ? strtol((const char[]){text.data[0], text.data[1], text.data[2], text.data[3], '\0'},
                     NULL, 10)
            : 0;
    return year >= FIRST_YEAR && year <= LAST_YEAR;
}

static int class_of(char c)
{
    const unsigned char byte = (unsigned char)c;
    return isdigit(byte) ? '0' : isupper(byte) ? 'A' : isalpha(byte) || byte >= 0x80 ? 'a' : byte;
}

/* The same runs of letters, digits and marks, as AB-12 and XYZ-7 have. */
static bool have_one_shape(Span a, Span b)
{
    size_t i = 0;
    size_t j = 0;
    while (i < a.length && j < b.length && class_of(a.data[i]) == class_of(b.data[j])) {
        const int class = class_of(a.data[i]);
        while (i < a.length && class_of(a.data[i]) == class)
            i++;
        while (j < b.length && class_of(b.data[j]) == class)
            j++;
    }
    return (i == a.length && j == b.length) ||
           (memchr(a.data, '@', a.length) && memchr(b.data, '@', b.length));
}

static Column read_column(const Reading *reading, const size_t *below, size_t count, size_t field,
                          Span top)
{
    Column column = {0};
    for (size_t i = 0; i < count; i++) {
        const Span text = reading_field(reading, below[i], field);
        if (is_placeholder(text))
            continue;
        const bool figure = is_figure(text);
        column.filled++;
        column.figures += figure;
        column.labels += figure && is_label(text);
        column.coded += is_coded(text);
        column.alike += have_one_shape(text, top);
        column.same_size += text.length == top.length;
        column.quoted += block_is_quoted(&reading->dialect, reading_raw(reading, below[i], field));
        column.equal += span_equal(text, top);
    }
    return column;
}

static bool resembles(Span top, Column column, bool typed)
{
    const bool all_alike = column.filled > 1 && column.alike == column.filled;
    const bool are_codes = column.filled > 1 && column.coded * 5 >= column.filled * 4;
    if (column.equal > 0 || typed)
        return column.equal > 0;
    return (all_alike &&
            (are_codes || (column.filled >= SEVERAL && column.same_size == column.filled))) ||
           (are_codes && is_digit(top.data[0]));
}

Contrast detect_contrast(const Reading *reading, size_t record)
{
    size_t below[RECORDS_BELOW];
    size_t count = 0;
    const Span own = span_without_line_end(block_record_bytes(&reading->block, record));
    /* Files that have been joined repeat their header, perhaps with a byte-order mark. */
    for (size_t i = record + 1; i < reading->block.record_count && count < RECORDS_BELOW; i++) {
        const Span line = span_without_line_end(block_record_bytes(&reading->block, i));
        if (reading_is_usual(reading, i) && !span_equal(own, line) &&
            !span_starts_with(line, UTF8_BOM))
            below[count++] = i;
    }
    Contrast contrast = {0};
    for (size_t field = 0; field < reading->usual_fields; field++) {
        const Span top = reading_field(reading, record, field);
        const Column column = read_column(reading, below, count, field, top);
        const bool typed = column.filled > 0 && column.figures * 5 >= column.filled * 4;
        const bool coded = column.filled > 0 && column.coded == column.filled;
        contrast.typed_columns += typed;
        if (is_placeholder(top)) {
            *(top.length ? &contrast.markers : &contrast.blanks) +=
                typed && (field > 0 || top.length);
            continue;
        }
        const bool is_set_apart =
            column.quoted == 0 && typed && field < reading_width(reading, record) &&
            block_is_quoted(&reading->dialect, reading_raw(reading, record, field));
        if (is_figure(top) && !is_set_apart) {
            contrast.figures++;
            contrast.labels += is_label(top) ? column.labels * 2 < MAX(column.filled, 1)
                                             : column.coded == 0 && column.figures == 0 &&
                                                   column.filled >= SEVERAL;
        } else if (!is_set_apart && resembles(top, column, typed)) {
            contrast.hints_against++;
        } else if (typed) {
            contrast.words++;
        } else {
            contrast.hints_for += coded && !is_coded(top);
        }
    }
    return contrast;
}

bool detect_stands_out(Contrast contrast)
{
    if (contrast.markers > 0 && contrast.words <= contrast.markers)
        return false;
    if (contrast.figures > contrast.labels)
        return contrast.words + contrast.labels / 4 > 2 * (contrast.figures - contrast.labels) &&
               contrast.hints_against == 0;
    return 2 * contrast.words + contrast.labels / 2 + contrast.hints_for > contrast.hints_against &&
           (contrast.words > 0 || contrast.labels != 1);
}

static bool is_rule(const Reading *reading, size_t record)
{
    size_t marks = 0;
    for (size_t field = 0; field < reading->usual_fields; field++) {
        const Span text = reading_field(reading, record, field);
        for (size_t i = 0; i < text.length; i++, marks++)
            if (text.data[i] != '-' && text.data[i] != '=')
                return false;
    }
    return marks > 2 * reading->usual_fields;
}

static bool takes_only_text(const DbTable *table)
{
    bool only_text = table->exists;
    for (size_t i = 0; i < table->column_count; i++)
        only_text &= table->columns[i].type.kind == TYPE_TEXT;
    return only_text;
}

static bool is_unit(Span text, Arena *arena)
{
    static const char units[] = "|mm|cm|m|km|mi|in|ft|mg|g|kg|t|lb|ml|l|s|ms|min|h|%|C|degC|K|Pa|"
                                "hPa|bar|V|mV|A|mA|W|kW|MW|kWh|"
                                "Hz|m/s|km/h|mph|mg/l|ppm|pcs|EUR|USD|GBP|$|€|£|";
    return strchr("([", text.data[0]) || span_starts_with(text, "°") ||
           strstr(units, arena_printf(arena, "|%.*s|", SPAN_ARGS(span_head(text, 10))));
}

bool detect_is_subheader(const Reading *reading, size_t record)
{
    enum { FEWEST_ROWS_BELOW = 3 };
    const size_t count = reading->block.record_count;
    if (record + 1 >= count || !reading_is_usual(reading, record))
        return false;
    if (is_rule(reading, record))
        return true;
    size_t filled = 0;
    size_t units = 0;
    for (size_t field = 0; field < reading->usual_fields; field++) {
        const Span text = reading_field(reading, record, field);
        if (is_placeholder(text))
            continue;
        if (is_figure(text))
            return false;
        filled++;
        units += is_unit(text, &reading->sample->arena);
    }
    const Contrast contrast = detect_contrast(reading, record);
    if (contrast.typed_columns < 2 || contrast.words == 0 || contrast.hints_against > 0 ||
        takes_only_text(reading->sample->table))
        return false;
    /* A row too may have words for its figures, but it would have its name or its key. */
    const bool lacks_name = contrast.words == filled && filled < reading->usual_fields;
    const bool lacks_key = contrast.words == contrast.typed_columns &&
                           is_figure(reading_field(reading, record + 1, 0));
    return (units > 1 && 2 * units > contrast.words) ||
           ((lacks_name || lacks_key) && record + FEWEST_ROWS_BELOW < count);
}
