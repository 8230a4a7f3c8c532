/* The delimiter is the one that cuts most records alike, and leaves the others only where they
 * belong. */
#include "plan/detect.h"

#include "plan/cuts.h"
#include "plan/figure.h"

#include <sys/param.h>

enum { COMMON_COUNT = 4, RECORDS_INSPECTED = 100, FAR_MORE = 3 };

/* The common ones first. The others are tried only if none of those divides the records. */
static const char *const candidates[] = {",", ";", "\t", "|", "\x01", "\x1f",
                                         "^", "~", "¦",  ":", " "};

static const double least_merit = 0.5;
static const double close_merit = 0.1;

static double ratio(size_t part, size_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/* Up to 1 by the shape of the records; beyond that by the names that are known. */
static double merit(const Reading *reading)
{
    if (reading->names_known > 0)
        return 1 + (double)reading->names_known +
               (reading_width(reading, reading->named) > 1 ? 0.5 : 0);
    if (reading->usual_fields < 2)
        return 0;
    const double covered = ratio(reading->usual_records, reading->records);
    const double steady = ratio(reading->usual_records, reading->records_from_start);
    const bool has_long_preamble = covered < 0.5 && reading->usual_records > 2 &&
                                   detect_contrast(reading, reading->start).typed_columns > 0;
    /* Lines that leave off their last fields are common, and such a file is still not one column.
     */
    size_t divided = 0;
    for (size_t i = reading->start; i < reading->block.record_count; i++)
        divided += reading_width(reading, i) > 1 && !reading_is_empty(reading, i) &&
                   !reading_is_comment(reading, i);
    const double ragged = reading->records - reading->records_from_start < 3 || covered >= 0.25
                              ? 0.55 * ratio(divided, reading->records)
                              : 0;
    return MAX(steady * (has_long_preamble ? 1 : MIN(2 * covered, 1)), ragged);
}

/* A comma belongs in a number, and it or a semicolon in prose, before a space. */
static bool has_stray(Span field, char mark)
{
    Numeral numeral;
    for (size_t i = 0; i < field.length; i++)
        if (field.data[i] == mark &&
            (mark == '\t' || i + 1 == field.length || field.data[i + 1] != ' '))
            return !figure_read_numeral(field, &numeral);
    return false;
}

/* The records in which `reading` leaves the other's delimiter in a field for no good reason. */
static size_t count_strays(const Reading *reading, const Reading *other)
{
    size_t count = 0;
    const size_t end = MIN(reading->block.record_count, reading->start + RECORDS_INSPECTED);
    for (size_t record = reading->start; record < end; record++) {
        bool stray = false;
        for (size_t i = 0; reading_is_usual(reading, record) && i < reading->usual_fields; i++) {
            const Span raw = reading_raw(reading, record, i);
            stray |= !block_is_quoted(&reading->dialect, raw) &&
                     has_stray(raw, other->dialect.delimiter[0]);
        }
        count += stray;
    }
    return count;
}

/* Whether `a` is clearly the better of two readings of about the same merit. */
static bool outdoes(const Reading *a, const Reading *b)
{
    if (a->start < b->start && a->usual_records > b->usual_records)
        return true;
    if (b->start < a->start && b->usual_records > a->usual_records)
        return false;
    const size_t own = count_strays(a, b);
    const size_t other = count_strays(b, a);
    if (own * 2 < other || other * 2 < own)
        return own < other;
    if (a->dialect.delimiter[0] == '\t' || b->dialect.delimiter[0] == '\t')
        return a->dialect.delimiter[0] == '\t';
    return a->usual_fields >= FAR_MORE * b->usual_fields ||
           (a->usual_records > b->usual_records && a->usual_fields >= b->usual_fields);
}

/* Spaces and colons are everywhere in text, so they must cut nearly every record, and into figures.
 */
static bool is_convincing(const Reading *reading)
{
    const char mark = reading->dialect.delimiter[0];
    if (reading->names_known > 1)
        return true;
    if (reading->usual_fields < 2 || merit(reading) < 0.9 || reading->usual_records < 2)
        return false;
    if (mark != ' ' && mark != ':')
        return true;
    size_t last = reading->block.record_count - 1;
    while (!reading_is_usual(reading, last))
        last--;
    const Span line = span_trim(span_without_line_end(block_record_bytes(&reading->block, last)));
    size_t quoted = 0;
    for (size_t i = 0; i < reading->usual_fields; i++)
        quoted += block_is_quoted(&reading->dialect, reading_raw(reading, last, i));
    const Contrast contrast = detect_contrast(reading, reading->start);
    const bool has_title = reading->records > reading->records_from_start;
    if (figure_is_one(line) || memmem(line.data, line.length, "://", 3))
        return false;
    if (mark == ':')
        return !has_title && contrast.typed_columns > 0 &&
               (detect_stands_out(contrast) ||
                (reading->usual_fields > 2 && contrast.typed_columns < reading->usual_fields - 1));
    return quoted > 0 || (detect_stands_out(contrast) && contrast.typed_columns > 0) ||
           (2 * contrast.typed_columns + (reading->usual_fields > 2) > reading->usual_fields &&
            !has_title);
}

static bool choose(Reading *readings, size_t first, size_t end, Reading **best, Error *error)
{
    double merits[COUNT_OF(candidates)];
    double most = 0;
    for (size_t i = first; i < end; i++) {
        merits[i] = !readings[i].sample || (first > 0 && !is_convincing(&readings[i]))
                        ? 0
                        : merit(&readings[i]);
        most = MAX(most, merits[i]);
    }
    if (most < least_merit)
        return true;
    const Reading *rival = NULL;
    *best = NULL;
    for (Reading *reading = readings + first; reading < readings + end; reading++) {
        if (merits[reading - readings] < MAX(most - close_merit, least_merit))
            continue;
        if (!*best || outdoes(reading, *best)) {
            *best = reading;
            rival = NULL;
        } else if (reading->usual_fields > 1 && !outdoes(*best, reading)) {
            rival = reading;
        }
    }
    if (!rival)
        return true;
    return error_refuse(error, "%s can be read with \"%s\" or with \"%s\"; set delimiter",
                        rival->sample->path, (*best)->dialect.delimiter, rival->dialect.delimiter);
}

static bool check_not_fixed(const Reading *best, const Sample *sample, Error *error)
{
    const bool is_divided = best && best->dialect.delimiter[0] != ' ' && best->usual_fields > 1;
    /* Fixed-width lines may each have a comma, in a name or a number. */
    if (sample->task->values[OPTION_FORMAT].given ||
        (best && best->names_known > 0 && best->dialect.delimiter[0] != ' ') ||
        (is_divided && (best->dialect.delimiter[0] != ',' || !cuts_cross(best))) ||
        !cuts_are_likely(buffer_span(&sample->text)))
        return true;
    return error_refuse(
        error,
        "%s looks like fixed width. Set format=fixed and each column's place, which "
        "gantry init then suggests; or set %s",
        sample->path,
        best && best->dialect.delimiter[0] == ' ' ? "delimiter=space" : "format=delimited");
}

/* "Product name" above "Pixel 7" is as likely one column as two. */
static bool check_not_two_words(const Reading *best, Error *error)
{
    if (!best || best->dialect.delimiter[0] != ' ' || best->usual_fields != 2 ||
        best->names_known > 1 || sample_holds(best->sample, "\"") ||
        detect_contrast(best, best->start).words == 0)
        return true;
    return error_refuse(error,
                        "%s can be read as two columns or as one; set delimiter=space for two, or "
                        "delimiter=comma for one",
                        best->sample->path);
}

bool detect_delimiter(Reading *reading, Sample *sample, const Dialect *dialect, Error *error)
{
    if (dialect->delimiter_length > 0) {
        detect_quoting(reading, sample, dialect);
        return true;
    }
    Reading readings[COUNT_OF(candidates)] = {0};
    Reading *best = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(candidates); i++) {
        Dialect trial = *dialect;
        dialect_set_delimiter(&trial, candidates[i]);
        if (i == 0 || sample_holds(sample, candidates[i]))
            detect_quoting(&readings[i], sample, &trial);
        if (i + 1 == COMMON_COUNT || i + 1 == COUNT_OF(candidates))
            ok = choose(readings, i < COMMON_COUNT ? 0 : COMMON_COUNT, i + 1, &best, error);
        if (best)
            break;
    }
    ok = ok && check_not_fixed(best, sample, error) && check_not_two_words(best, error);
    if (!best || (best->usual_fields == 1 && best->names_known < 2)) {
        best = &readings[0];
        reading_take_as_one_column(best);
    }
    *reading = *best;
    *best = (Reading){0};
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        reading_free(&readings[i]);
    return ok;
}
