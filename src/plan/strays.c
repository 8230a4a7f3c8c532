#include "plan/strays.h"

#include "base/utf8.h"
#include "format/number.h"
#include "io/reader.h"
#include "plan/figure.h"

#include <math.h>
#include <sys/param.h>

enum {
    TAIL_BYTES = 4096,
    MOST_BYTES_TO_WALK = 8 << 20, /* where the end can be reached only from the start */
    MOST_FOOTERS = 24,
    MOST_HEADERS = 3,
    WORDS_OF_PROSE = 4,
    LONGEST_LABEL = 40,
};

static const NumberStyle styles[] = {{'.', ',', true}, {',', '.', true}};
/* A sheet adds up values that it shows rounded. */
static const double sum_tolerance = 0.002;

typedef struct {
    const Source *source;
    const Layout *layout;
    Waiter waiter;
    Arena arena;

    /* What has followed the last record that is surely a row. */
    Stray footers[MOST_FOOTERS];
    size_t footer_count;
    bool is_set_off, row_began_with_figure;
    Span *total; /* its fields, if one of the footers is labelled as a total; else NULL */
    uint64_t total_offset;
    double (*sums)[COUNT_OF(styles)]; /* by field */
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

static bool is_total_label(Span text, Arena *arena)
{
    static const char *const stems[] = {"total", "sum",  "gesamt", "totaal", "somme",
                                        "razem", "合計", "合计",   "итого",  "Итого"};
    if (text.length > LONGEST_LABEL || is_digit(text.data[0]))
        return false;
    const char *label = arena_span(arena, text).data;
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (strcasestr(label, stems[i]))
            return true;
    return false;
}

static bool reads_as_note(const Search *search, Span text)
{
    size_t words = 1;
    for (size_t i = 0; i < text.length; i++)
        words += text.data[i] == ' ';
    return words > 1 && !figure_is_one(text) &&
           (search->row_began_with_figure || words >= WORDS_OF_PROSE ||
            memchr(text.data, ':', text.length) || text.data[0] == '*');
}

static void take_total(Search *search, Block *block, size_t record)
{
    const size_t count = search->layout->choice.field_count;
    arena_reset(&search->arena);
    search->total = ARENA_NEW(&search->arena, Span, count);
    search->total_offset = block_position(block, record).offset;
    for (size_t i = 0; i < count; i++)
        search->total[i] = arena_span(&search->arena, field_at(search, block, record, i));
}

static void follow_footers(Search *search, Block *block, size_t record)
{
    size_t filled = 0;
    Span first = {0};
    for (size_t i = 0; i < block_field_count(block, record) && filled < 2; i++) {
        const Span text = field_at(search, block, record, i);
        first = filled == 0 ? text : first;
        filled += text.length > 0;
    }
    const bool is_note = filled == 1 && search->is_set_off && reads_as_note(search, first);
    const bool is_total = filled > 1 && is_total_label(first, &block->scratch);
    if (filled > 0 && (!is_note || search->footer_count == MOST_FOOTERS)) {
        search->footer_count = 0;
        search->total = NULL;
    }
    if (is_total)
        take_total(search, block, record);
    if (is_note || is_total)
        search->footers[search->footer_count++] =
            stray_of(is_note ? STRAY_NOTE : STRAY_TOTAL, block_record_bytes(block, record));
    else if (filled > 0)
        search->row_began_with_figure = is_digit(first.data[0]) && figure_is_one(first);
    search->is_set_off = filled == 0 || is_note || is_total;
}

/* 0 for what is no number. */
static double amount_of(Span text, const NumberStyle *style, Arena *arena)
{
    const Type decimal = type_of(TYPE_DECIMAL);
    Value value;
    return text.length > 0 && number_parse(text, &decimal, style, arena, &value) == FAULT_NONE
               ? number_as_double(&value)
               : 0;
}

static void add_to_sums(Search *search, Block *block, size_t record)
{
    for (size_t i = 0; i < search->layout->choice.field_count; i++)
        for (size_t style = 0; search->total[i].length > 0 && style < COUNT_OF(styles); style++)
            search->sums[i][style] +=
                amount_of(field_at(search, block, record, i), &styles[style], &block->scratch);
}

/* A firm or a category may be called Total too, so it must also hold the sum of some column. */
static bool check_total(Search *search, bool *adds_up, Error *error)
{
    const size_t count = search->layout->choice.field_count;
    search->sums = arena_zeroed(&search->arena, count * sizeof *search->sums);
    if (!walk(search, search->layout->data, search->total_offset, add_to_sums, error))
        return false;
    *adds_up = false;
    for (size_t i = 0; i < count; i++)
        for (size_t style = 0; style < COUNT_OF(styles); style++) {
            const double total = amount_of(search->total[i], &styles[style], &search->arena);
            *adds_up |= fabs(total - search->sums[i][style]) < sum_tolerance * fabs(total);
        }
    return true;
}

static bool find_footers(Search *search, Error *error)
{
    const Source *source = search->source;
    const bool can_leap =
        !source->compression && !dialect_is_transcoded(&search->layout->choice.dialect);
    Position from = search->layout->data;
    /* The first records from there may be cut wrongly, which at worst hides the footers. */
    if (can_leap && source->size - from.offset > TAIL_BYTES)
        from.offset = source->size - TAIL_BYTES;
    bool adds_up = true;
    if (source->size - from.offset > MOST_BYTES_TO_WALK)
        return true;
    if (!walk(search, from, source->size, follow_footers, error) ||
        (search->total && !check_total(search, &adds_up, error)))
        return false;
    if (!adds_up) /* it is the first */
        memmove(search->footers, search->footers + 1, --search->footer_count * sizeof(Stray));
    return true;
}

/* Files that have been joined repeat their header, and any byte-order mark before it. */
static bool find_headers(const Source *source, const Layout *layout, Stray *found, size_t *count,
                         Error *error)
{
    const LayoutChoice *choice = &layout->choice;
    Block block = {0};
    bool ok = layout_read_record(source, &choice->dialect, layout->header_at, &block, error);
    if (ok && block.record_count > 0) {
        const Span header = block_record_bytes(&block, 0);
        Buffer marked = {0};
        buffer_add_text(&marked, UTF8_BOM);
        buffer_add(&marked, header);
        found[(*count)++] = stray_of(STRAY_HEADER, header);
        found[(*count)++] = stray_of(STRAY_HEADER, buffer_span(&marked));
        buffer_free(&marked);
    }
    if (ok && choice->has_subheader &&
        (ok = layout_read_record(source, &choice->dialect, layout->data, &block, error)))
        found[(*count)++] = stray_of(STRAY_SUBHEADER, block_record_bytes(&block, 0));
    block_free(&block);
    return ok;
}

bool strays_find(const Source *source, Waiter waiter, Arena *arena, Layout *layout, Error *error)
{
    LayoutChoice *choice = &layout->choice;
    if (choice->dialect.format != FORMAT_DELIMITED || choice->field_count < 2)
        return true;
    Search search = {source, layout, .waiter = waiter};
    const bool ok = find_footers(&search, error);
    arena_free(&search.arena);
    Stray *found = ARENA_NEW(arena, Stray, search.footer_count + MOST_HEADERS);
    choice->strays = (Strays){memcpy(found, search.footers, search.footer_count * sizeof *found),
                              search.footer_count};
    return ok &&
           (!choice->header || find_headers(source, layout, found, &choice->strays.count, error));
}
