/* Which record is the header, and what stands above it. Nothing that could be a row is passed over.
 */
#include "plan/detect.h"

#include "plan/figure.h"

#include <inttypes.h>
#include <sys/param.h>

enum { MOST_ROWS_ABOVE_A_GAP = 40 };

/* How the table's typed columns would take a record by position. */
typedef struct {
    size_t fit, misfit;
} Trial;

static Trial try_as_row(const Reading *reading, size_t record)
{
    const DbTable *table = reading->sample->table;
    Trial trial = {0};
    size_t field = 0;
    for (size_t i = 0; i < table->column_count && field < reading_width(reading, record); i++) {
        const DbColumn *column = &table->columns[i];
        if (column->generated)
            continue;
        const Span text = reading_field(reading, record, field++);
        const Converter converter = convert_plain(column->type);
        Value value;
        if (column->type.kind != TYPE_TEXT && column->type.kind != TYPE_BLOB && text.length > 0)
            ++*(convert_text(&converter, text, false, &reading->sample->arena, &value) &&
                        !figure_is_one(text)
                    ? &trial.misfit
                    : &trial.fit);
    }
    return trial;
}

static size_t next_filled(const Reading *reading, size_t record)
{
    while (record < reading->block.record_count && reading_is_empty(reading, record))
        record++;
    return record;
}

/* But for empty fields at the end of the one or the other. */
static bool has_usual_width(const Reading *reading, size_t record)
{
    const size_t width = reading_width(reading, record);
    for (size_t field = reading->usual_fields; field < width; field++)
        if (reading_field(reading, record, field).length > 0)
            return false;
    return width > 0 && width + reading_count_unused(reading, record + 1) >= reading->usual_fields;
}

static bool is_sparse(const Reading *reading, size_t record)
{
    const size_t used = reading->usual_fields - reading_count_unused(reading, record + 1);
    return reading_count_filled(reading, record) * 2 <= used;
}

static bool refuse_as_row(const Reading *reading, size_t record, size_t header, Error *error)
{
    error_refuse(error,
                 "this could be a row, or a title above the header on line %" PRIu64
                 ". Set skip=%" PRIu64 " to pass over it, or skip=0 and header",
                 reading_line(reading, header), reading_line(reading, header) - 1);
    return reading_blame(reading, record, error);
}

/* A comment, or a line like "Balance:,63.86". */
static bool is_remark(const Reading *reading, size_t record)
{
    const Span first = reading_field(reading, record, 0);
    return reading_is_comment(reading, record) ||
           (first.length > 1 && first.data[first.length - 1] == ':' &&
            reading_count_filled(reading, record) <= 2);
}

/* Narrower records that lead straight to the header may be a table of their own. */
static bool check_no_table_above(const Reading *reading, size_t header, Error *error)
{
    size_t rows = 0;
    for (size_t record = 0; record < header; record++)
        rows += reading_count_filled(reading, record) > 1 && !reading_is_comment(reading, record);
    const size_t last = header - 1;
    if (rows > MOST_ROWS_ABOVE_A_GAP)
        return refuse_as_row(reading, last, header, error);
    if (header == 0 || reading_count_filled(reading, last) < 2 || is_remark(reading, last))
        return true;
    const Trial trial = try_as_row(reading, last);
    bool has_figure = false;
    for (size_t i = 0; i < reading_width(reading, last); i++)
        has_figure |= figure_is_one(reading_field(reading, last, i));
    const bool has_twin = last > 0 &&
                          reading_width(reading, last - 1) == reading_width(reading, last) &&
                          reading_count_filled(reading, last - 1) > 1;
    return !((has_twin && has_figure) || (trial.fit > 0 && trial.misfit == 0)) ||
           refuse_as_row(reading, last, header, error);
}

static bool check_titles(const Reading *reading, size_t header, Error *error)
{
    const bool has_table = reading->sample->table->exists;
    if (!check_no_table_above(reading, header, error))
        return false;
    for (size_t record = 0; record < header; record++) {
        if (reading_is_empty(reading, record) || is_remark(reading, record) ||
            reading_width(reading, record) != reading_width(reading, header))
            continue;
        const size_t filled = reading_count_filled(reading, record);
        Trial trial = try_as_row(reading, record);
        if (!has_table) {
            const Contrast contrast = detect_contrast(reading, record);
            trial = (Trial){contrast.figures, contrast.words};
        }
        const bool is_set_off = !has_table && reading_is_empty(reading, header - 1) &&
                                (is_sparse(reading, record) ||
                                 (filled == 2 && trial.fit == 0 && reading->usual_fields > 2));
        if (trial.misfit == 0 && (trial.fit > 0 || filled > 1) && !is_set_off &&
            (has_table || trial.fit > 0 || !is_sparse(reading, record)))
            return refuse_as_row(reading, record, header, error);
    }
    return true;
}

static bool confirm_names(const Reading *reading, Error *error)
{
    const size_t record = reading->named;
    const Trial trial = try_as_row(reading, record);
    /* A value may happen to equal a column's name. */
    if (reading->sample->task->values[OPTION_HEADER].given ||
        2 * reading->names_known > reading_count_filled(reading, record) || trial.fit == 0 ||
        trial.misfit > 0)
        return true;
    error_refuse(error, "this names a column, but also fits as a row; set header to true or false");
    return reading_blame(reading, record, error);
}

/* Where a table is filled by position, a first record that is no row must not pass for one. */
static bool check_is_row(const Reading *reading, size_t record, Error *error)
{
    const Trial trial = try_as_row(reading, record);
    const Contrast contrast = detect_contrast(reading, record);
    if (trial.fit > 0 || contrast.figures > contrast.labels ||
        (trial.misfit == 0 && !detect_stands_out(contrast)))
        return true;
    error_refuse(error,
                 "this looks like a header, but names no column of %s. If it is data, set "
                 "header=false; to load what follows by position, add skip=%" PRIu64
                 "; or place each field with COLUMN.from=NAME",
                 reading->sample->table->name, reading_line(reading, record));
    return reading_blame(reading, record, error);
}

/* Numbers can name columns too: counting up, or beside an empty corner above the rows' names. */
static bool could_head_a_matrix(const Reading *reading, size_t record)
{
    enum { FEWEST_FIELDS = 3 };
    const size_t width = reading_width(reading, record);
    bool has_corner = width >= FEWEST_FIELDS && reading_field(reading, record, 0).length == 0 &&
                      reading_count_filled(reading, record) == width - 1;
    for (size_t i = record + 1; has_corner && i < reading->block.record_count; i++)
        has_corner = !reading_is_usual(reading, i) || reading_field(reading, i, 0).length > 0;
    return has_corner || reading_counts_columns(reading, record);
}

static bool judge_first_record(const Reading *reading, size_t record, bool *header, Error *error)
{
    const Contrast contrast = detect_contrast(reading, record);
    const size_t filled = reading_count_filled(reading, record);
    *header =
        detect_stands_out(contrast) ||
        (contrast.figures + contrast.hints_against + contrast.markers + contrast.blanks == 0 &&
         filled > 0);
    const size_t plain_figures = contrast.figures - contrast.labels;
    const bool is_row =
        plain_figures > 0
            ? plain_figures >= 3 * contrast.words && plain_figures >= contrast.labels
            : contrast.words == 0 && contrast.hints_against > 1 + 2 * contrast.hints_for;
    if (*header || filled == 0 || (is_row && !could_head_a_matrix(reading, record)))
        return true;
    error_refuse(error, "this could be a header or a row; set header to true or false");
    return reading_blame(reading, record, error);
}

static bool refuse_odd_start(const Reading *reading, size_t record, Error *error)
{
    const size_t width = reading_width(reading, record);
    if (width > 1 && width < reading->usual_fields)
        error_refuse(error,
                     "this line has %zu fields, and most have %zu. Add skip=%" PRIu64
                     " to pass over it; "
                     "if it is a header that lacks a name, also header=false",
                     width, reading->usual_fields, reading_line(reading, record));
    else
        error_refuse(error,
                     "this line is unlike the records of %zu fields below it. If it is a title, "
                     "set skip to the number of lines above the header or the first record; else "
                     "set header%s",
                     reading->usual_fields, width == 1 ? " and delimiter" : "");
    return reading_blame(reading, record, error);
}

/* A few lines of keys and values may have as many fields as the table after them. */
static bool check_no_later_header(const Reading *reading, size_t first, Error *error)
{
    const size_t end = MIN(reading->block.record_count, first + MOST_ROWS_ABOVE_A_GAP);
    for (size_t record = first + 2; record + 2 < end; record++) {
        if (!reading_is_empty(reading, record - 1) || !reading_is_usual(reading, record) ||
            is_sparse(reading, record) ||
            span_equal(block_record_bytes(&reading->block, record),
                       block_record_bytes(&reading->block, first)))
            continue;
        const Contrast contrast = detect_contrast(reading, record);
        if (contrast.words > 0 && contrast.words == contrast.typed_columns && contrast.figures == 0)
            return refuse_as_row(reading, first, record, error);
    }
    return true;
}

/* The first record that has the look of the table, or the number of records if none has. */
static size_t first_full_record(const Reading *reading)
{
    size_t record = 0;
    while (record < reading->block.record_count &&
           (reading_is_empty(reading, record) || reading_is_comment(reading, record) ||
            !has_usual_width(reading, record) || is_sparse(reading, record)))
        record++;
    return record;
}

/* In a narrow table, a title of two cells is not sparse; but the header below it is fuller. */
static size_t pass_fuller_titles(const Reading *reading, size_t record)
{
    enum { MOST_TITLES = 10 };
    const size_t count = reading->block.record_count;
    const size_t used = reading->usual_fields - reading_count_unused(reading, record + 1);
    for (size_t next = record, seen = 0; next < count && seen < MOST_TITLES; seen++) {
        const size_t filled = reading_count_filled(reading, next);
        if (filled >= used)
            return next > record && detect_contrast(reading, next).words > 0 &&
                           detect_contrast(reading, next).figures == 0
                       ? next
                       : record;
        if (filled > 2 && !(next + 1 < count && reading_is_empty(reading, next + 1)))
            break;
        /* A header may have a blank corner, and a row of units below it. */
        if (filled > 1 && reading_field(reading, next, 0).length == 0)
            break;
        next = next_filled(reading, next + 1);
    }
    return record;
}

static size_t previous_filled(const Reading *reading, size_t record)
{
    while (record-- > 0)
        if (!reading_is_empty(reading, record))
            return record;
    return SIZE_MAX;
}

/* Whether all from `top` to `end` is plainly not the table, even if no header stands out below it.
 */
static bool is_plain_preamble(const Reading *reading, size_t top, size_t end)
{
    for (size_t record = top; record < end; record++) {
        const size_t filled = reading_count_filled(reading, record);
        if (filled > 0 && !reading_is_comment(reading, record) &&
            !(filled == 1 && !figure_is_one(reading_field(reading, record, 0)) &&
              (reading_width(reading, record) != reading->usual_fields ||
               reading_is_empty(reading, end - 1))))
            return false;
    }
    return true;
}

/* Its commas may give a title as many fields as the header below it, but they have spaces. */
static bool is_prose_title(const Reading *reading, size_t record)
{
    const size_t next = record + 1;
    bool is_prose = reading_width(reading, record) > 1 && next < reading->block.record_count &&
                    reading_is_usual(reading, next);
    for (size_t i = 1; is_prose && i < MIN(reading_width(reading, record), reading->usual_fields);
         i++)
        is_prose =
            span_starts_with(block_raw_field(&reading->block, &reading->dialect, record, i), " ") &&
            !span_starts_with(block_raw_field(&reading->block, &reading->dialect, next, i), " ");
    const Contrast contrast = is_prose ? detect_contrast(reading, next) : (Contrast){0};
    return contrast.words > 0 && contrast.words == contrast.typed_columns && contrast.figures == 0;
}

/* Moves `*first` from the first record that is no comment to where the table begins. */
static bool find_table(const Reading *reading, size_t *first, Error *error)
{
    const OptionValue *header = &reading->sample->task->values[OPTION_HEADER];
    const size_t top = *first;
    const size_t full = pass_fuller_titles(reading, first_full_record(reading));
    if (full == reading->block.record_count || reading->usual_fields == 1)
        return true;
    const Contrast contrast = detect_contrast(reading, full);
    const size_t above = previous_filled(reading, full);
    const bool is_row = contrast.figures > 0 || contrast.hints_against > 0;
    /* A header may have blank cells, and its first row a word where others have figures. */
    const bool may_head = above != SIZE_MAX && above + 1 == full && !is_remark(reading, above) &&
                          reading_width(reading, above) == reading->usual_fields &&
                          reading_count_filled(reading, above) > 1 &&
                          (contrast.typed_columns < 2 || contrast.words < contrast.typed_columns);
    /* One word above lines with one delimiter may well head one column. */
    const bool may_be_one =
        above != SIZE_MAX && above + 1 == full && reading_width(reading, above) == 1 &&
        !reading_is_comment(reading, above) &&
        (reading->usual_fields == 2 || !memchr(reading_field(reading, above, 0).data, ' ',
                                               reading_field(reading, above, 0).length));
    if (is_prose_title(reading, full))
        *first = full + 1;
    else if (detect_stands_out(contrast) && may_head && above == top && header->given)
        *first = above;
    else if (detect_stands_out(contrast) && may_head)
        return refuse_as_row(reading, above, full, error);
    else if (detect_stands_out(contrast))
        *first = full;
    else if (is_row && above != SIZE_MAX && has_usual_width(reading, above) &&
             detect_stands_out(detect_contrast(reading, above)))
        *first = above;
    else if (!is_row && !may_be_one && is_plain_preamble(reading, top, full))
        *first = full;
    else if (is_row && reading_count_filled(reading, top) > reading->usual_fields &&
             detect_stands_out(detect_contrast(reading, top)))
        *first = top; /* records that leave off their last fields */
    else if (top < full && !header->given && detect_contrast(reading, top).figures == 0 &&
             (!has_usual_width(reading, top) ||
              (reading_count_filled(reading, top) == 1 && !is_row)))
        return refuse_odd_start(reading, top, error);
    return check_titles(reading, MIN(*first, full), error) &&
           (*first != full || check_no_later_header(reading, full, error));
}

static void count_fields(const Reading *reading, size_t first, LayoutChoice *choice)
{
    const DbTable *table = reading->sample->table;
    const bool is_steady = reading->usual_records * 10 >=
                           (reading->records_from_start -
                            (choice->header && first < reading->start ? 0 : choice->header)) *
                               9;
    const size_t unused = is_steady ? reading_count_unused(reading, first + choice->header) : 0;
    size_t needed = reading->usual_fields;
    if (choice->header) {
        needed = reading_width(reading, first);
        while (needed > 1 && reading_field(reading, first, needed - 1).length == 0)
            needed--;
    } else if (table->exists) {
        needed = 0;
        for (size_t i = 0; i < table->column_count; i++)
            needed += !table->columns[i].generated;
    }
    const size_t width = choice->header ? reading_width(reading, first) : reading->usual_fields;
    const size_t used = MAX(needed, reading->usual_fields - unused);
    const bool ends_empty = is_steady && reading->dialect.format == FORMAT_DELIMITED &&
                            used <= MIN(width, reading->usual_fields);
    choice->field_count = ends_empty ? used : width;
    choice->spare_fields = ends_empty ? reading->usual_fields - used : 0;
}

/* R quotes every name, and the name of each row, but gives those no heading. */
static bool heads_named_rows(const Reading *reading, size_t record)
{
    const Dialect *dialect = &reading->dialect;
    const size_t width = reading_width(reading, record);
    bool fits = width + 1 == reading->usual_fields &&
                reading->usual_records + 1 == reading->records &&
                reading_count_unused(reading, record + 1) == 0;
    for (size_t i = 0; fits && i < width; i++)
        fits = block_is_quoted(dialect, reading_raw(reading, record, i));
    for (size_t i = record + 1; fits && i < reading->block.record_count; i++)
        fits =
            !reading_is_usual(reading, i) || block_is_quoted(dialect, reading_raw(reading, i, 0));
    /* One quoted line may also be a title above a header. */
    return fits && (width > 1 || !detect_stands_out(detect_contrast(reading, reading->start)));
}

bool detect_header(const Reading *reading, LayoutChoice *choice, Error *error)
{
    const Sample *sample = reading->sample;
    const OptionValue *values = sample->task->values;
    const bool may_skip = !values[OPTION_SKIP].given;
    const size_t top = next_filled(reading, 0);
    size_t first = top;
    while (may_skip && first < reading->block.record_count && reading_is_comment(reading, first))
        first = next_filled(reading, first + 1);
    first = first == reading->block.record_count ? top : first;
    if (first == reading->block.record_count)
        return true;
    const bool by_position = sample->table->exists || reading->dialect.format == FORMAT_COPY;
    if (sample_may_have_header(sample) && (reading->names_known == 0 || reading->named == first) &&
        heads_named_rows(reading, first)) {
        choice->header = choice->lacks_first_name = true;
        choice->skip = reading_line(reading, first) - 1;
        choice->field_count = reading->usual_fields;
        return true;
    }
    /* COPY text seldom has a header, so there only all of the names make one. */
    const bool needs_all = reading->dialect.format == FORMAT_COPY && !values[OPTION_HEADER].given;
    if (reading->names_known > 0 && !(needs_all && reading->names_known < reading->usual_fields)) {
        first = may_skip ? reading->named : top;
        choice->header = true;
        if (!check_titles(reading, first, error) || !confirm_names(reading, error))
            return false;
    } else if (by_position && !values[OPTION_HEADER].given) {
        if (sample->table->exists && !check_is_row(reading, first, error))
            return false;
    } else if (sample_may_have_header(sample)) {
        if ((may_skip && !find_table(reading, &first, error)) ||
            (!values[OPTION_HEADER].given && !reading->block.records[first].fault &&
             !(sample->known_count > 0 && !detect_stands_out(detect_contrast(reading, first))) &&
             !judge_first_record(reading, first, &choice->header, error)))
            return false;
    }
    if (choice->header || first > top)
        choice->skip = reading_line(reading, first) - 1;
    count_fields(reading, first, choice);
    choice->has_subheader = choice->header && detect_is_subheader(reading, first + 1);
    return true;
}
