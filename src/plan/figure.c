#include "plan/figure.h"

#include "format/datetime.h"
#include "format/number.h"

const DateForm figure_date_forms[FIGURE_DATE_FORMS] = {
    {NULL, 0, false, false},        {"%d/%m/%Y", 1, false, false},   {"%m/%d/%Y", 1, false, false},
    {"%d.%m.%Y", 2, false, false},  {"%m.%d.%Y", 2, false, false},   {"%d-%m-%Y", 3, false, false},
    {"%m-%d-%Y", 3, false, false},  {"%Y.%m.%d", 4, false, false},   {"%d-%b-%Y", 5, false, false},
    {"%d %b %Y", 6, false, false},  {"%d. %b %Y", 7, false, false},  {"%d/%b/%Y", 8, false, false},
    {"%d%b%Y", 9, false, false},    {"%b %d, %Y", 10, false, false}, {"%b %d %Y", 11, false, false},
    {"%b-%d-%Y", 12, false, false}, {"%Y-%b-%d", 13, false, false},  {"%Y%m%d", 14, false, true},
    {"%d/%m/%y", 15, true, false},  {"%m/%d/%y", 15, true, false},   {"%y/%m/%d", 15, true, false},
    {"%d.%m.%y", 16, true, false},  {"%m.%d.%y", 16, true, false},   {"%d-%m-%y", 17, true, false},
    {"%m-%d-%y", 17, true, false},  {"%y-%m-%d", 17, true, false},   {"%d-%b-%y", 18, true, false},
};

typedef struct {
    unsigned seen, first, last; /* places from 1 of the outermost digits that are not 0 */
} DigitTally;

static inline unsigned take_digits(Span *text, DigitTally *tally)
{
    unsigned count = 0;
    for (; count < text->length && is_digit(text->data[count]); count++) {
        const unsigned place = text->data[count] != '0' ? tally->seen + count + 1 : 0;
        tally->first = tally->first ? tally->first : place;
        tally->last = place ? place : tally->last;
    }
    tally->seen += count;
    *text = span_from(*text, count);
    return count;
}

/* Takes a mark that has a digit after it, and returns it; any kind of space as ' '. Else 0. */
static char take_mark(Span *text)
{
    static const char marks[] = ".,' _";
    for (const char *mark = marks; *mark && text->length > 1; mark++) {
        const size_t length = number_mark_length(*text, *mark);
        if (length > 0 && length < text->length && is_digit(text->data[length])) {
            *text = span_from(*text, length);
            return *mark;
        }
    }
    return '\0';
}

static bool take_exponent(Span *text, Numeral *numeral)
{
    const bool is_signed = text->length > 1 && (text->data[1] == '-' || text->data[1] == '+');
    *text = span_from(*text, 1 + is_signed);
    numeral->has_exponent = true;
    numeral->could_be_code |= !is_signed && !numeral->decimal_mark && !numeral->doubtful_mark;
    if (numeral->doubtful_mark)
        numeral->decimal_mark = numeral->doubtful_mark;
    numeral->doubtful_mark = '\0';
    return take_digits(text, &(DigitTally){0}) > 0 && !numeral->thousands_mark;
}

bool figure_read_numeral(Span text, Numeral *numeral)
{
    DigitTally tally = {0};
    const bool plus = span_starts_with(text, "+");
    text = span_from(text, plus || span_starts_with(text, "-"));
    const bool zero_first = span_starts_with(text, "0");
    const unsigned lead = take_digits(&text, &tally);
    *numeral = (Numeral){.whole_digits = lead, .could_be_code = plus || (zero_first && lead > 1)};
    unsigned groups = 0;
    for (char mark; !numeral->decimal_mark && text.length > 0 && (mark = take_mark(&text));) {
        const unsigned count = take_digits(&text, &tally);
        const bool groups_on = count == 3 && lead - 1 < 3 && !zero_first &&
                               (groups == 0 || mark == numeral->thousands_mark);
        if (!groups_on && ((mark != '.' && mark != ',') || mark == numeral->thousands_mark))
            return false;
        *(groups_on ? &numeral->thousands_mark : &numeral->decimal_mark) = mark;
        *(groups_on ? &numeral->whole_digits : &numeral->decimals) += count;
        groups += groups_on;
    }
    if (groups == 1 && !numeral->decimal_mark && strchr(".,", numeral->thousands_mark)) {
        numeral->doubtful_mark = numeral->thousands_mark;
        numeral->thousands_mark = '\0';
        numeral->decimals = 3;
    }
    if (text.length == 1 && text.data[0] == '.' && groups == 0 && !numeral->decimal_mark) {
        numeral->could_be_code = true;
        text.length = 0;
    }
    numeral->could_be_code |= lead == 0 && numeral->decimal_mark == ',';
    numeral->significant_digits = tally.first ? tally.last - tally.first + 1 : 0;
    if (text.length > 0 && ((text.data[0] | 0x20) != 'e' || !take_exponent(&text, numeral)))
        return false;
    return text.length == 0 && tally.seen > 0;
}

bool figure_read_date(Span text, const char *format, Value *value)
{
    static const Type any = {.kind = TYPE_TIMESTAMPTZ, .scale = 6, .quirks = QUIRK_OWN_ZONE};
    return datetime_parse(text, &any, &(DateStyle){.format = format}, value) == FAULT_NONE;
}

bool figure_is_one(Span text)
{
    enum { SHORTEST_DATE = 6, LONGEST_DATE = 50 };
    Numeral numeral;
    Value value;
    const Type time = type_of(TYPE_TIME);
    if (figure_read_numeral(text, &numeral) ||
        datetime_parse(text, &time, &(DateStyle){0}, &value) != FAULT_SYNTAX)
        return true;
    size_t digits = 0;
    for (size_t i = 0; i < text.length && text.length <= LONGEST_DATE; i++)
        digits += is_digit(text.data[i]);
    for (size_t i = 0; digits > 2 && text.length >= SHORTEST_DATE && i < FIGURE_DATE_FORMS; i++)
        if (figure_read_date(text, figure_date_forms[i].format, &value))
            return true;
    return false;
}
