/* To take a row for a footer is worse than to miss one, so a label alone never decides. */
#include "plan/footers.h"

#include "format/number.h"
#include "io/reader.h"
#include "plan/figure.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum {
    TAIL_BYTES = 4096,
    MOST_BYTES_TO_WALK = 8 << 20, /* where the end can be reached only from the start */
    MOST_NOTES = 24,
    LONGEST_LABEL = 60,
    LONGEST_AMOUNT = 40,
    FEWEST_ROWS = 2,
};

static const char decimal_marks[] = {'.', ','};
/* A sheet adds up values that it shows rounded. */
static const double sum_tolerance = 0.002;

typedef struct {
    double total, sum;
} Tally;

typedef struct {
    const Source *source;
    const Layout *layout;
    Waiter waiter;

    /* What has followed the last record that is surely a row. */
    Stray notes[MOST_NOTES];
    size_t note_count;
    bool is_set_off, row_began_with_figure;
    Stray totals[FOOTERS_MOST - MOST_NOTES]; /* the last in the source comes first */
    size_t total_count;
    uint64_t total_offset, rows_summed;
    Tally (*tallies)[COUNT_OF(decimal_marks)]; /* by field */
} Search;

typedef void Visit(Search *search, Block *block, size_t record);

static bool walk(Search *search, Position from, uint64_t end, Visit *visit, Error *error)
{
    const LayoutChoice *choice = &search->layout->choice;
    Reader reader = reader_start(search->source, &choice->dialect, from, 0, choice->field_count);
    Block block = {0};
    bool ok = true;
    while (ok && reader.position.offset < end) {
        ok = waiter_goes_on(search->waiter) ? reader_next(&reader, &block, error)
                                            : error_set(error, EXIT_STOPPED, "stopped");
        arena_reset(&block.scratch);
        for (size_t i = 0; ok && i < block.record_count && block_position(&block, i).offset < end;
             i++)
            visit(search, &block, i);
    }
    block_free(&block);
    reader_free(&reader);
    return ok;
}

static Span field_at(const Search *search, Block *block, size_t record, size_t field)
{
    return field < block_field_count(block, record)
               ? span_trim(block_field(block, &search->layout->choice.dialect, record, field,
                                       &block->scratch))
               : span_of("");
}

/* Counts the record's filled fields, up to two. */
static size_t find_label(const Search *search, Block *block, size_t record, Span *label)
{
    size_t filled = 0;
    *label = span_of("");
    for (size_t i = 0; i < block_field_count(block, record) && filled < 2; i++) {
        const Span text = field_at(search, block, record, i);
        *label = filled == 0 ? text : *label;
        filled += text.length > 0;
    }
    return filled;
}

/* `words` has a bar after each. */
static bool is_among(Span word, const char *words)
{
    while (word.length > 0 && ispunct((unsigned char)word.data[word.length - 1]))
        word.length--;
    for (Span rest = span_of(words); rest.length > 0;) {
        const Span known = span_cut(&rest, '|');
        if (known.length == word.length && strncasecmp(known.data, word.data, word.length) == 0)
            return true;
    }
    return false;
}

static bool is_total_label(Span label)
{
    static const char words[] =
        "total|totals|subtotal|summe|gesamt|gesamtsumme|gesamtergebnis|insgesamt|totaal|totale|"
        "totaux|totalt|razem|合計|合计|总计|итого|Итого|ИТОГО|";
    const char *space = memrchr(label.data, ' ', label.length);
    Span rest = label;
    return label.length <= LONGEST_LABEL &&
           (is_among(label, "sum|suma|summa|somme|") || is_among(span_cut(&rest, ' '), words) ||
            (space && is_among(span_from(label, (size_t)(space + 1 - label.data)), words)));
}

static bool is_note(const Search *search, Span text)
{
    Span rest = text;
    return text.data[0] == '*' ||
           is_among(span_cut(&rest, ' '), "source|sources|note|notes|quelle|copyright|©|") ||
           ((search->row_began_with_figure || search->total_count > 0) && rest.length > 0 &&
            !figure_is_one(text));
}

/* By its digits and its sign, whatever currency or marks stand among them. 0 without any. */
static double amount_of(Span text, char decimal_mark)
{
    char plain[LONGEST_AMOUNT + 1];
    size_t length = 0;
    for (size_t i = 0; i < text.length && text.length <= LONGEST_AMOUNT; i++)
        if (is_digit(text.data[i]) || text.data[i] == '-' || text.data[i] == decimal_mark)
            plain[length++] = (char)(text.data[i] == decimal_mark ? '.' : text.data[i]);
    const Type real = type_of(TYPE_FLOAT);
    Arena arena = {0};
    Value value;
    const double amount =
        length > 0 && number_parse((Span){plain, length}, &real, &(NumberStyle){'.', .round = true},
                                   &arena, &value) == FAULT_NONE
            ? number_as_double(&value)
            : 0;
    arena_free(&arena);
    return amount;
}

static void take_total(Search *search, Block *block, size_t record)
{
    search->totals[search->total_count++] =
        stray_of(STRAY_TOTAL, block_record_bytes(block, record));
    search->total_offset = block_position(block, record).offset;
    for (size_t i = 0; i < search->layout->choice.field_count; i++)
        for (size_t mark = 0; mark < COUNT_OF(decimal_marks); mark++)
            search->tallies[i][mark].total =
                amount_of(field_at(search, block, record, i), decimal_marks[mark]);
}

static void follow_footers(Search *search, Block *block, size_t record)
{
    Span label;
    const size_t filled = find_label(search, block, record, &label);
    if (filled == 0) {
        search->is_set_off = true;
    } else if (filled == 1 && search->is_set_off && search->note_count < MOST_NOTES &&
               is_note(search, label)) {
        search->notes[search->note_count++] =
            stray_of(STRAY_NOTE, block_record_bytes(block, record));
    } else {
        search->note_count = search->total_count = 0;
        search->is_set_off = filled > 1 && is_total_label(label);
        if (search->is_set_off)
            take_total(search, block, record);
        else
            search->row_began_with_figure = is_digit(label.data[0]) && figure_is_one(label);
    }
}

static void add_to_sums(Search *search, Block *block, size_t record)
{
    Span label;
    const size_t filled = find_label(search, block, record, &label);
    if (filled > 1 && is_total_label(label)) {
        if (search->total_count < COUNT_OF(search->totals))
            search->totals[search->total_count++] =
                stray_of(STRAY_TOTAL, block_record_bytes(block, record));
        return;
    }
    search->rows_summed += filled > 0;
    for (size_t i = 0; i < search->layout->choice.field_count; i++)
        for (size_t mark = 0; mark < COUNT_OF(decimal_marks); mark++)
            if (search->tallies[i][mark].total != 0)
                search->tallies[i][mark].sum +=
                    amount_of(field_at(search, block, record, i), decimal_marks[mark]);
}

/* Some columns of a total may be averages or rates. */
static bool half_add_up(const Search *search)
{
    size_t figures = 0;
    size_t sums = 0;
    for (size_t i = 0; i < search->layout->choice.field_count; i++) {
        bool is_figure = false;
        bool is_sum = false;
        for (const Tally *tally = search->tallies[i];
             tally < search->tallies[i] + COUNT_OF(decimal_marks); tally++) {
            is_figure |= tally->total != 0;
            is_sum |= fabs(tally->total - tally->sum) < sum_tolerance * fabs(tally->total);
        }
        figures += is_figure;
        sums += is_sum;
    }
    return search->rows_summed >= FEWEST_ROWS && sums > 0 && 2 * sums >= figures;
}

bool footers_find(const Source *source, const Layout *layout, Waiter waiter,
                  Stray found[FOOTERS_MOST], size_t *count, Error *error)
{
    const bool can_leap = !source->compression && !dialect_is_transcoded(&layout->choice.dialect);
    Position from = layout->data;
    /* The first records from there may be cut wrongly, which at worst hides the footers. */
    if (can_leap && source->size - from.offset > TAIL_BYTES)
        from.offset = source->size - TAIL_BYTES;
    if (source->size - from.offset > MOST_BYTES_TO_WALK)
        return true;
    Search search = {source, layout, waiter,
                     .tallies = memory_zeroed(layout->choice.field_count, sizeof *search.tallies)};
    const bool ok = walk(&search, from, source->size, follow_footers, error) &&
                    (search.total_count == 0 ||
                     walk(&search, layout->data, search.total_offset, add_to_sums, error));
    /* What follows a label that is no total may be no note either. */
    if (search.total_count == 0 || half_add_up(&search)) {
        memcpy(mempcpy(found, search.totals, search.total_count * sizeof *found), search.notes,
               search.note_count * sizeof *found);
        *count = search.total_count + search.note_count;
    }
    free(search.tallies);
    return ok;
}
