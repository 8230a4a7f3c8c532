#include "plan/evidence.h"

#include "base/utf8.h"
#include "format/datetime.h"
#include "format/number.h"

#include <float.h>
#include <sys/param.h>

enum { INTEGER_DIGITS = 18 };

static inline void testify(Witness *witness, Span text, uint64_t line)
{
    if (witness->count++ > 0)
        return;
    text = utf8_head(text, sizeof witness->value - 1);
    memcpy(witness->value, text.data, text.length);
    witness->line = line;
}

static bool holds_exactly(TypeKind kind, Span text, const Numeral *numeral, Arena *scratch)
{
    Type type = type_of(kind);
    type.quirks = kind == TYPE_DECIMAL ? QUIRK_AS_DOUBLE : 0;
    const NumberStyle style = {(char)(numeral->decimal_mark            ? numeral->decimal_mark
                                      : numeral->thousands_mark == '.' ? ','
                                                                       : '.'),
                               numeral->thousands_mark, false};
    Value value;
    return number_parse(text, &type, &style, scratch, &value) == FAULT_NONE;
}

static void add_number(NumberEvidence *numbers, bool any_type, Span text, uint64_t line,
                       Arena *scratch)
{
    Numeral numeral;
    if (!figure_read_numeral(text, &numeral))
        return;
    numbers->count++;
    if (numeral.decimal_mark)
        testify(&numbers->decimal[numeral.decimal_mark == ','], text, line);
    if (numeral.doubtful_mark)
        testify(&numbers->doubtful[numeral.doubtful_mark == ','], text, line);
    numbers->has_round_doubt |= numeral.doubtful_mark == '.' && text.data[text.length - 1] == '0';
    if (numeral.thousands_mark)
        numbers->grouped[strchr(EVIDENCE_MARKS, numeral.thousands_mark) - EVIDENCE_MARKS]++;
    else if (!numeral.doubtful_mark)
        numbers->most_ungrouped = MAX(numbers->most_ungrouped, numeral.whole_digits);
    if (!any_type)
        return;
    numbers->most_whole = MAX(numbers->most_whole, numeral.whole_digits);
    numbers->fewest_whole_below = MAX(numbers->fewest_whole_below, ~numeral.whole_digits);
    numbers->most_decimals = MAX(numbers->most_decimals, numeral.decimals);
    numbers->most_significant = MAX(numbers->most_significant, numeral.significant_digits);
    numbers->has_code |= numeral.could_be_code;
    numbers->has_exponent |= numeral.has_exponent;
    if (numeral.whole_digits > INTEGER_DIGITS && !numbers->beyond_integers)
        numbers->beyond_integers = !holds_exactly(TYPE_INTEGER, text, &numeral, scratch);
    if ((numeral.whole_digits + numeral.decimals > DBL_DIG || numeral.has_exponent) &&
        !numbers->beyond_doubles)
        numbers->beyond_doubles = !holds_exactly(TYPE_DECIMAL, text, &numeral, scratch);
}

static const char *evidence_format(const Question *question, size_t form)
{
    return form == EVIDENCE_SET_FORM ? question->set_format : figure_date_forms[form].format;
}

/* The place after the family that begins at `first`. */
static size_t family_end(size_t first)
{
    size_t end = first + 1;
    while (end < FIGURE_DATE_FORMS &&
           figure_date_forms[end].family == figure_date_forms[first].family)
        end++;
    return end;
}

static bool try_family(DateEvidence *dates, const Question *question, size_t first, Span text,
                       uint64_t line)
{
    Value value, earlier = {0};
    size_t fits = 0;
    size_t fitting = 0;
    bool differs = false;
    for (size_t form = first, end = family_end(first); form < end; form++) {
        if (!figure_read_date(text, evidence_format(question, form), &value))
            continue;
        differs |= fits++ > 0 && value.integer != earlier.integer;
        earlier = value;
        dates->fits[fitting = form]++;
    }
    if (fits == 0)
        return false;
    if (fits == 1 || differs)
        testify(fits == 1 ? &dates->sole[fitting] : &dates->doubtful, text, line);
    dates->count++;
    dates->zoned += earlier.kind == VALUE_TIMESTAMPTZ;
    dates->timed += earlier.integer % DATETIME_DAY != 0 || memchr(text.data, ':', text.length);
    dates->last_form = first;
    return true;
}

static void add_date(DateEvidence *dates, const Question *question, Span text, uint64_t line)
{
    if (question->set_format) {
        if (!try_family(dates, question, EVIDENCE_SET_FORM, text, line))
            try_family(dates, question, FIGURE_ISO, text, line);
        return;
    }
    if (try_family(dates, question, dates->last_form, text, line))
        return;
    for (size_t form = 0; form < FIGURE_DATE_FORMS; form = family_end(form))
        if (!(question->any_type && figure_date_forms[form].is_number) &&
            try_family(dates, question, form, text, line))
            return;
}

/* With its seconds, since 12:30 may be a score or a duration. */
static bool is_time(Span text)
{
    const Type time = type_of(TYPE_TIME);
    Value value;
    return text.length >= strlen("00:00:00") && text.data[2] == ':' && text.data[5] == ':' &&
           datetime_parse(text, &time, &(DateStyle){0}, &value) == FAULT_NONE;
}

void evidence_add(Evidence *evidence, const Question *question, Span text, uint64_t line,
                  Arena *scratch)
{
    /* A type that has failed to hold one value is not tried on the others. */
    const uint64_t before = evidence->filled++;
    const bool any = question->any_type;
    if (any ? evidence->numbers.count == before : question->numbers)
        add_number(&evidence->numbers, any, text, line, scratch);
    if (any ? evidence->dates.count == before : question->dates)
        add_date(&evidence->dates, question, text, line);
    if (any && evidence->booleans == before)
        evidence->booleans += span_is(text, "true") || span_is(text, "false");
    if (any && evidence->times == before)
        evidence->times += is_time(text);
}

bool evidence_is_text(const Evidence *evidence)
{
    return (evidence->numbers.count < evidence->filled || evidence->numbers.has_code) &&
           MAX(evidence->dates.count, MAX(evidence->booleans, evidence->times)) < evidence->filled;
}

static void merge_witness(Witness *witness, const Witness *other)
{
    const uint64_t count = witness->count + other->count;
    if (other->count > 0 && (witness->count == 0 || other->line < witness->line))
        *witness = *other;
    witness->count = count;
}

static void merge_numbers(NumberEvidence *numbers, const NumberEvidence *other)
{
    numbers->count += other->count;
    for (size_t i = 0; i < COUNT_OF(numbers->decimal); i++) {
        merge_witness(&numbers->decimal[i], &other->decimal[i]);
        merge_witness(&numbers->doubtful[i], &other->doubtful[i]);
    }
    for (size_t i = 0; i < EVIDENCE_MARK_COUNT; i++)
        numbers->grouped[i] += other->grouped[i];
    numbers->most_whole = MAX(numbers->most_whole, other->most_whole);
    numbers->most_decimals = MAX(numbers->most_decimals, other->most_decimals);
    numbers->most_significant = MAX(numbers->most_significant, other->most_significant);
    numbers->most_ungrouped = MAX(numbers->most_ungrouped, other->most_ungrouped);
    numbers->fewest_whole_below = MAX(numbers->fewest_whole_below, other->fewest_whole_below);
    numbers->has_code |= other->has_code;
    numbers->has_round_doubt |= other->has_round_doubt;
    numbers->has_exponent |= other->has_exponent;
    numbers->beyond_integers |= other->beyond_integers;
    numbers->beyond_doubles |= other->beyond_doubles;
}

void evidence_merge(Evidence *evidence, const Evidence *other)
{
    evidence->filled += other->filled;
    evidence->booleans += other->booleans;
    evidence->times += other->times;
    merge_numbers(&evidence->numbers, &other->numbers);
    DateEvidence *dates = &evidence->dates;
    dates->count += other->dates.count;
    dates->zoned += other->dates.zoned;
    dates->timed += other->dates.timed;
    merge_witness(&dates->doubtful, &other->dates.doubtful);
    for (size_t form = 0; form < EVIDENCE_FORMS; form++) {
        dates->fits[form] += other->dates.fits[form];
        merge_witness(&dates->sole[form], &other->dates.sole[form]);
    }
}
