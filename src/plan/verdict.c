#include "plan/verdict.h"

#include <float.h>
#include <inttypes.h>

/* A spelling that is outnumbered by this much is a slip, and its records are rejected. */
enum { OVERWHELMING = 10, FOUR_DIGITS = 4 };

static uint64_t votes_for(const NumberEvidence *numbers, size_t decimal_mark)
{
    return numbers->decimal[decimal_mark].count + numbers->grouped[!decimal_mark];
}

static bool is_numeric(const Inquiry *inquiry)
{
    const Evidence *evidence = &inquiry->evidence;
    return inquiry->kind == TYPE_AUTO
               ? evidence->filled > 0 && evidence->numbers.count == evidence->filled &&
                     !evidence->numbers.has_code
               : type_is_number(inquiry->kind);
}

void verdict_note_surroundings(const Inquiry *inquiry, Surroundings *around)
{
    const uint64_t points = votes_for(&inquiry->evidence.numbers, AT_POINT);
    const uint64_t commas = votes_for(&inquiry->evidence.numbers, AT_COMMA);
    around->has_decimal_points |= is_numeric(inquiry) && points > commas;
    around->groups_with_points |=
        is_numeric(inquiry) && inquiry->evidence.numbers.grouped[AT_POINT];
    around->groups_with_commas |=
        is_numeric(inquiry) && inquiry->evidence.numbers.grouped[AT_COMMA];
    around->has_decimal_commas |= is_numeric(inquiry) && commas > points;
}

/* Spreadsheets part fields with semicolons where the comma is the decimal mark. */
static bool doubts_points(Surroundings around)
{
    return around.has_decimal_commas || (around.delimiter == ';' && !around.has_decimal_points);
}

/* 0 if nothing settles it. */
static char find_decimal_mark(const Inquiry *inquiry, Surroundings around)
{
    const NumberEvidence *numbers = &inquiry->evidence.numbers;
    const uint64_t points = votes_for(numbers, AT_POINT);
    const uint64_t commas = votes_for(numbers, AT_COMMA);
    const bool point_in_doubt = numbers->doubtful[AT_POINT].count > 0;
    const bool comma_in_doubt = numbers->doubtful[AT_COMMA].count > 0;
    if (inquiry->decimal_mark)
        return inquiry->decimal_mark;
    if (inquiry->thousands_mark == '.' || inquiry->thousands_mark == ',')
        return inquiry->thousands_mark == '.' ? ',' : '.';
    /* Beside 750, a program that writes 1.500 is hardly counting decimals. */
    const bool looks_grouped =
        points == 0 && commas == 0 && point_in_doubt && !around.groups_with_points &&
        !around.groups_with_commas && !inquiry->thousands_are_set &&
        numbers->count > numbers->doubtful[AT_POINT].count &&
        numbers->most_ungrouped < FOUR_DIGITS &&
        (numbers->has_round_doubt || (inquiry->kind == TYPE_INTEGER && around.delimiter != ','));
    if (looks_grouped)
        return '\0';
    /* No whole number has a decimal comma, so there that is a slip. */
    if (inquiry->kind == TYPE_INTEGER && around.delimiter == ',' && !numbers->grouped[AT_POINT])
        return '.';
    if (points > 0 && commas > 0 && (point_in_doubt || comma_in_doubt) &&
        points < OVERWHELMING * commas && commas < OVERWHELMING * points)
        return '\0';
    if (points > 0 || commas > 0)
        return commas > points ? ',' : '.';
    if (inquiry->thousands_are_set)
        return comma_in_doubt && !point_in_doubt ? ',' : '.';
    if (around.groups_with_commas && !around.has_decimal_commas && comma_in_doubt)
        return '.';
    if (around.groups_with_points && !around.has_decimal_points && point_in_doubt)
        return ',';
    return comma_in_doubt || (point_in_doubt && doubts_points(around)) ? '\0' : '.';
}

/* Counts in `*kinds` the marks that are seen between thousands. */
static char find_thousands_mark(const Inquiry *inquiry, char decimal_mark, size_t *kinds)
{
    const NumberEvidence *numbers = &inquiry->evidence.numbers;
    const size_t other = decimal_mark == '.' ? AT_COMMA : AT_POINT;
    uint64_t most = 0;
    char found = '\0';
    for (size_t i = 0; i < EVIDENCE_MARK_COUNT; i++) {
        const uint64_t votes = numbers->grouped[i] + (i == other ? numbers->doubtful[i].count : 0);
        /* Beside 1234.5, a lone 1,234 is more likely a decimal comma. */
        const bool credible = numbers->grouped[i] > 0 || numbers->most_ungrouped < FOUR_DIGITS ||
                              inquiry->kind == TYPE_INTEGER;
        *kinds += votes == 0 ? 0U : credible || inquiry->thousands_are_set ? 1U : 2U;
        if (votes > most && credible && EVIDENCE_MARKS[i] != decimal_mark) {
            most = votes;
            found = EVIDENCE_MARKS[i];
        }
        if (inquiry->thousands_are_set && votes > 0 && EVIDENCE_MARKS[i] != inquiry->thousands_mark)
            ++*kinds;
    }
    return (char)(inquiry->thousands_are_set ? inquiry->thousands_mark : found);
}

static const char *doubt_about_number(const Inquiry *inquiry, Arena *arena)
{
    const Witness *doubtful = inquiry->evidence.numbers.doubtful;
    const bool comma = doubtful[AT_COMMA].count > 0;
    return arena_printf(arena,
                        "\"%s\" on line %" PRIu64 " could have a decimal %s or a thousands mark; "
                        "set %s.decimal_mark to point or comma",
                        doubtful[comma].value, doubtful[comma].line, comma ? "comma" : "point",
                        inquiry->name);
}

static Type infer_number(const Inquiry *inquiry, const FieldFormat *format, size_t mark_kinds)
{
    const NumberEvidence *numbers = &inquiry->evidence.numbers;
    const size_t mark = format->decimal_mark == ',';
    const bool has_fraction = numbers->decimal[mark].count + numbers->doubtful[mark].count > 0;
    /* Telephone numbers come in threes too, all of one length, and IP addresses in four groups. */
    const unsigned fewest_whole = ~numbers->fewest_whole_below;
    const bool could_be_code =
        !inquiry->thousands_are_set && !inquiry->decimal_mark && !has_fraction &&
        (format->thousands_mark == '.'
             ? fewest_whole > 9 && numbers->most_whole <= 12
             : format->thousands_mark == ' ' && numbers->most_whole == fewest_whole);
    const bool needs_digits = numbers->beyond_doubles && (has_fraction || numbers->has_exponent);
    if (mark_kinds > 1 || votes_for(numbers, !mark) > 0 || could_be_code ||
        (needs_digits && (numbers->has_exponent ||
                          numbers->most_whole + numbers->most_decimals > TYPE_MOST_DIGITS - 1)))
        return type_of(TYPE_TEXT);
    if (!has_fraction && !numbers->has_exponent)
        return type_of(numbers->beyond_integers ? TYPE_TEXT : TYPE_INTEGER);
    Type type = type_of(TYPE_DECIMAL);
    type.seen_scale = (int)numbers->most_decimals;
    if (needs_digits) {
        type.whole_digits = (int)numbers->most_whole;
        type.scale = (int)numbers->most_decimals;
    } else if (numbers->has_exponent || numbers->most_significant > DBL_DIG) {
        type = type_of(TYPE_FLOAT);
    }
    return type;
}

static const char *judge_numbers(const Inquiry *inquiry, Surroundings around, Arena *arena,
                                 FieldFormat *format)
{
    size_t mark_kinds = 0;
    format->decimal_mark = find_decimal_mark(inquiry, around);
    if (!format->decimal_mark)
        return doubt_about_number(inquiry, arena);
    format->thousands_mark = find_thousands_mark(inquiry, format->decimal_mark, &mark_kinds);
    if (inquiry->kind == TYPE_AUTO)
        format->type = infer_number(inquiry, format, mark_kinds);
    return NULL;
}

/* ISO 8601 wins a tie, except against the format that is set. */
static size_t likeliest_form(const DateEvidence *dates, size_t except)
{
    size_t best = except == FIGURE_ISO ? 1 : FIGURE_ISO;
    for (size_t form = 0; form < EVIDENCE_FORMS; form++)
        if (form != except && dates->fits[form] > dates->fits[best])
            best = form;
    return except != EVIDENCE_SET_FORM && dates->fits[EVIDENCE_SET_FORM] > 0 ? EVIDENCE_SET_FORM
                                                                             : best;
}

static const char *doubt_about_dates(const Inquiry *inquiry, size_t best, Arena *arena)
{
    const DateEvidence *dates = &inquiry->evidence.dates;
    const size_t rival = likeliest_form(dates, best);
    if (best == FIGURE_ISO || best == EVIDENCE_SET_FORM)
        return NULL;
    const DateForm *form = &figure_date_forms[best];
    const bool swappable = dates->doubtful.count > 0 &&
                           dates->fits[best] > dates->sole[best].count &&
                           figure_date_forms[rival].family == form->family;
    const Witness *own = &dates->sole[best];
    const Witness *other = &dates->sole[rival];
    const char *rival_format = figure_date_forms[rival].format;
    if (swappable && other->count > 0 && own->count < OVERWHELMING * other->count)
        return arena_printf(arena,
                            "\"%s\" on line %" PRIu64 " is %s, but \"%s\" on line %" PRIu64
                            " is %s; set %s.date_format",
                            own->value, own->line, form->format, other->value, other->line,
                            rival_format, inquiry->name);
    if (swappable && own->count == 0)
        return arena_printf(arena,
                            "\"%s\" on line %" PRIu64 " could be %s or %s, and no value settles "
                            "it; set %s.date_format",
                            dates->doubtful.value, dates->doubtful.line, form->format, rival_format,
                            inquiry->name);
    if (form->lacks_century)
        return arena_printf(arena,
                            "its years have two digits; to read them as 1969 to 2068, set "
                            "%s.date_format=%s",
                            inquiry->name, form->format);
    return NULL;
}

static const char *judge_dates(const Inquiry *inquiry, Arena *arena, FieldFormat *format)
{
    const DateEvidence *dates = &inquiry->evidence.dates;
    const size_t best =
        inquiry->format_is_own ? EVIDENCE_SET_FORM : likeliest_form(dates, SIZE_MAX);
    const char *doubt = doubt_about_dates(inquiry, best, arena);
    if (doubt)
        return doubt;
    /* The task's format is for the columns that it suits. */
    if (best == FIGURE_ISO && inquiry->question.set_format && dates->count > 0)
        format->date_format = "";
    else if (best != EVIDENCE_SET_FORM)
        format->date_format = figure_date_forms[best].format;
    const bool all_fit = dates->fits[best] == inquiry->evidence.filled &&
                         (dates->zoned == 0 || dates->zoned == dates->count);
    if (inquiry->kind == TYPE_AUTO && (all_fit || inquiry->format_is_own))
        format->type = type_of(dates->zoned   ? TYPE_TIMESTAMPTZ
                               : dates->timed ? TYPE_TIMESTAMP
                                              : TYPE_DATE);
    return NULL;
}

static bool is_temporal(const Inquiry *inquiry)
{
    const Evidence *evidence = &inquiry->evidence;
    return inquiry->question.any_type
               ? evidence->filled > 0 && evidence->dates.count == evidence->filled
               : inquiry->question.dates;
}

const char *verdict_give(const Inquiry *inquiry, Surroundings around, Arena *arena,
                         FieldFormat *format)
{
    const Evidence *evidence = &inquiry->evidence;
    const char *doubt = NULL;
    *format = (FieldFormat){.type = type_of(inquiry->kind == TYPE_AUTO ? TYPE_TEXT : TYPE_AUTO)};
    if (is_temporal(inquiry))
        doubt = judge_dates(inquiry, arena, format);
    else if (is_numeric(inquiry))
        doubt = judge_numbers(inquiry, around, arena, format);
    else if (evidence->filled > 0 && evidence->booleans == evidence->filled)
        format->type = type_of(TYPE_BOOLEAN);
    else if (evidence->filled > 0 && evidence->times == evidence->filled)
        format->type = type_of(TYPE_TIME);
    if (format->type.kind == TYPE_TEXT)
        *format = (FieldFormat){.type = format->type};
    return doubt;
}

bool verdict_is_open(const Inquiry *inquiry, Surroundings around)
{
    const Evidence *evidence = &inquiry->evidence;
    if (inquiry->kind == TYPE_AUTO)
        return !inquiry->question.any_type || !evidence_is_text(evidence);
    if (inquiry->question.dates) {
        const size_t best = likeliest_form(&evidence->dates, SIZE_MAX);
        const bool has_twin = best > FIGURE_ISO && best < EVIDENCE_SET_FORM &&
                              figure_date_forms[best].format[1] != 'Y' &&
                              !strchr(figure_date_forms[best].format, 'b');
        return evidence->dates.count == 0 || has_twin;
    }
    size_t kinds = 0;
    const char mark = find_decimal_mark(inquiry, around);
    if (!mark)
        return true;
    if (mark == ',')
        return !inquiry->thousands_are_set && !find_thousands_mark(inquiry, mark, &kinds);
    return !inquiry->decimal_mark && votes_for(&evidence->numbers, AT_POINT) == 0 &&
           doubts_points(around);
}
