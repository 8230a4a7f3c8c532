/* RFC 4180 holds unless the sample reads better with spaces, escapes or other quotes. */
#include "plan/detect.h"

#include <sys/param.h>

typedef bool FieldTest(const Reading *reading, Span field);

/* Of the fields as written, from the `first` of each usual record on. */
static size_t count_fields(const Reading *reading, size_t first, FieldTest *test)
{
    size_t count = 0;
    for (size_t record = 0; record < reading->block.record_count; record++)
        if (!reading_is_empty(reading, record) && !reading_is_comment(reading, record) &&
            record >= reading->start)
            for (size_t field = first; field < reading_width(reading, record); field++)
                count += test(reading,
                              block_raw_field(&reading->block, &reading->dialect, record, field));
    return count;
}

static bool is_quoted(const Reading *reading, Span field)
{
    return block_is_quoted(&reading->dialect, field);
}

static bool needs_quotes(const Reading *reading, Span field)
{
    const char specials[] = {reading->dialect.delimiter[0], '\n', '\r', '"'};
    for (size_t i = 0; is_quoted(reading, field) && i < sizeof specials; i++)
        if (memchr(field.data + 1, specials[i], field.length - 2))
            return true;
    return false;
}

static bool has_space(const Reading *reading, Span field)
{
    (void)reading;
    return span_starts_with(field, " ");
}

static bool lacks_space(const Reading *reading, Span field)
{
    return !has_space(reading, field);
}

static bool is_bare_value(const Reading *reading, Span field)
{
    return field.length > 0 && !has_space(reading, field) && !is_quoted(reading, field);
}

static bool has_two_spaces(const Reading *reading, Span field)
{
    (void)reading;
    return span_starts_with(field, "  ");
}

static bool has_space_before_quote(const Reading *reading, Span field)
{
    return has_space(reading, field) && is_quoted(reading, span_trim(field));
}

static size_t flaws(const Reading *reading)
{
    return MAX(reading->records_from_start - reading->usual_records, reading->broken) +
           (reading->usual_fields == 1 ? reading->records : 0);
}

/* Makes `trial` a reading like `reading`, but in `dialect`. */
static const Reading *try_dialect(Reading *trial, const Reading *reading, Dialect dialect)
{
    reading_make(trial, reading->sample, &dialect);
    return trial;
}

static void adopt(Reading *reading, Reading *trial)
{
    const Reading former = *reading;
    *reading = *trial;
    *trial = former;
}

/* A quote that opens and never closes leaves few records, and so few flaws. */
static bool reads_on(const Reading *trial, const Reading *reading)
{
    const Block *own = &trial->block;
    const Block *other = &reading->block;
    return own->records[own->record_count].start * 2 >= other->records[other->record_count].start &&
           own->record_count * 4 >= other->record_count - reading->broken;
}

static void consider_escape(Reading *reading, Reading *trial)
{
    const char escaped[] = {'\\', (char)reading->dialect.quote, '\0'};
    Dialect dialect = reading->dialect;
    dialect.escape = '\\';
    if (!reading->sample->task->values[OPTION_ESCAPE].given && flaws(reading) > 0 &&
        sample_holds(reading->sample, escaped) &&
        flaws(try_dialect(trial, reading, dialect)) < flaws(reading))
        adopt(reading, trial);
}

static void consider_spaces(Reading *reading, Reading *trial, bool is_set)
{
    const Sample *sample = reading->sample;
    const OptionValue *trim = &sample->task->values[OPTION_TRIM];
    Dialect dialect = reading->dialect;
    dialect.padded = true;
    if (strcmp(dialect.delimiter, " ") == 0) {
        if (flaws(try_dialect(trial, reading, dialect)) < flaws(reading) ||
            (flaws(trial) == flaws(reading) && trial->usual_records > reading->usual_records) ||
            (!is_set && flaws(trial) == flaws(reading) &&
             trial->usual_fields < reading->usual_fields))
            adopt(reading, trial);
        return;
    }
    const char *spaced = arena_printf(&reading->sample->arena, "%s ", dialect.delimiter);
    const char *closed = arena_printf(&reading->sample->arena, "\" %s", dialect.delimiter);
    if (!sample_holds(sample, spaced) && !sample_holds(sample, closed))
        return;
    const char quote[] = {(char)dialect.quote, '\0'};
    const bool hidden_quotes =
        sample_holds(sample, quote) && count_fields(reading, 0, has_space_before_quote) > 0;
    const bool may_drop = !is_set && reading->usual_fields > 1 && !(trim->given && !trim->number);
    if (may_drop && !reading->broken && dialect.delimiter_length < DIALECT_LONGEST_DELIMITER &&
        count_fields(reading, 1, lacks_space) == 0 &&
        !(hidden_quotes && count_fields(reading, 1, has_two_spaces) > 0)) {
        dialect.padded = false;
        dialect_set_delimiter(&dialect, spaced);
        reading_make(reading, reading->sample, &dialect);
        return;
    }
    const bool always = may_drop && reading->records > 2 &&
                        count_fields(reading, 1, is_bare_value) == 0 &&
                        count_fields(reading, 1, has_space) > 0;
    if (!always && !hidden_quotes && !reading->broken)
        return;
    try_dialect(trial, reading, dialect);
    const bool all_spaced =
        count_fields(reading, 1, has_space) > 4 * count_fields(reading, 1, is_bare_value);
    if (flaws(trial) < flaws(reading) ||
        (flaws(trial) == flaws(reading) && (always || (hidden_quotes && all_spaced))))
        adopt(reading, trial);
}

/* Below any header, since some programs quote only their values. */
static bool has_quoted_column(const Reading *reading)
{
    for (size_t field = 0; field < reading->usual_fields; field++) {
        size_t quoted = 0;
        size_t bare = 0;
        for (size_t record = reading->start; record < reading->block.record_count; record++) {
            if (!reading_is_usual(reading, record))
                continue;
            const Span raw = reading_raw(reading, record, field);
            quoted += is_quoted(reading, raw);
            bare += record > reading->start && raw.length > 0 && !is_quoted(reading, raw);
        }
        if (quoted > 1 && bare * 4 <= quoted) /* markers of NULL stay bare */
            return true;
    }
    return false;
}

static bool has_quoted_header(const Reading *reading)
{
    for (size_t field = 0; field < reading->usual_fields && reading->usual_records > 0; field++)
        if (!is_quoted(reading, reading_raw(reading, reading->start, field)))
            return false;
    return reading->usual_records > 0 && reading->usual_fields > 1;
}

static void consider_single_quotes(Reading *reading, Reading *trial, bool is_set)
{
    Dialect dialect = reading->dialect;
    dialect.quote = '\'';
    dialect.escape = DIALECT_NONE;
    if (!sample_holds(reading->sample, "'"))
        return;
    Reading single = {0};
    reading_make(&single, reading->sample, &dialect);
    consider_escape(&single, trial);
    if (!dialect.padded && dialect.delimiter_length == 1)
        consider_spaces(&single, trial, is_set);
    const size_t own = count_fields(&single, 0, is_quoted);
    const size_t other = count_fields(reading, 0, is_quoted);
    if (own > other && single.broken == 0 && reads_on(&single, reading) &&
        (flaws(&single) < flaws(reading) ||
         (flaws(&single) == flaws(reading) && other == 0 &&
          (has_quoted_column(&single) || has_quoted_header(&single)))))
        adopt(reading, &single);
    reading_free(&single);
}

/* Programs that part fields with tabs or bars often do no quoting, and their text has quotes. */
static void consider_no_quotes(Reading *reading, Reading *trial)
{
    Dialect dialect = reading->dialect;
    dialect.quote = dialect.escape = DIALECT_NONE;
    size_t closed_badly = 0;
    for (size_t i = 0; i < reading->block.record_count; i++)
        closed_badly += reading->block.records[i].fault == FAULT_BAD_CLOSE;
    if (closed_badly == 0 || strchr(",; ", dialect.delimiter[0]) ||
        count_fields(reading, 0, is_quoted) > closed_badly ||
        count_fields(reading, 0, needs_quotes) > closed_badly / 2)
        return;
    if (flaws(try_dialect(trial, reading, dialect)) + closed_badly <= flaws(reading) &&
        trial->usual_fields == reading->usual_fields)
        adopt(reading, trial);
}

void detect_quoting(Reading *reading, Sample *sample, const Dialect *dialect)
{
    const OptionValue *values = sample->task->values;
    const bool is_set = values[OPTION_DELIMITER].given;
    Reading trial = {0};
    reading_make(reading, sample, dialect);
    consider_spaces(reading, &trial, is_set);
    if (dialect->quote != DIALECT_NONE)
        consider_escape(reading, &trial);
    if (!values[OPTION_QUOTE].given && !values[OPTION_ESCAPE].given) {
        consider_single_quotes(reading, &trial, is_set);
        consider_no_quotes(reading, &trial);
    }
    reading_free(&trial);
}
