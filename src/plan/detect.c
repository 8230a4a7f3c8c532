/*
 * Settles the delimiter, the lines to pass over and the header from the source's first block.
 * The names of the table's columns are the best evidence; the shape of the records is the next.
 */
#include "base/utf8.h"
#include "plan/sample.h"

#include <sys/param.h>

enum { MOST_FIELDS = 4000, LONGEST_QUOTATION = 80 };

/* 0 if the delimiter does not seem to divide the records at all. */
static double merit(const Sample *sample)
{
    if (sample->names_known > 0)
        return 1 + (double)sample->names_known + (sample_first_field_count(sample) > 1 ? 0.5 : 0);
    if (sample->usual_fields < 2 || sample->usual_records * 2 < sample->records)
        return 0;
    const bool first_agrees = sample_first_field_count(sample) == sample->usual_fields;
    return (double)sample->usual_records / (double)sample->records + (first_agrees ? 0.5 : 0);
}

static bool is_figure(Sampler *sampler, const Sample *sample, size_t record, size_t field)
{
    const Span text = sample_field(sampler, sample, record, field);
    const Converter number = convert_plain(type_of(TYPE_DECIMAL));
    const Converter time = convert_plain(type_of(TYPE_TIMESTAMP));
    Value value;
    return text.length > 0 && is_digit(text.data[text.length - 1]) &&
           (convert_text(&number, text, false, &sampler->arena, &value) != FAULT_SYNTAX ||
            convert_text(&time, text, false, &sampler->arena, &value) != FAULT_SYNTAX);
}

/* Whether the first record holds a number or a date, as headers seldom do. */
static bool first_holds_figure(Sampler *sampler, const Sample *sample)
{
    for (size_t i = 0; i < sample_first_field_count(sample); i++)
        if (is_figure(sampler, sample, sample->first, i))
            return true;
    return false;
}

/* Whether some field holds a figure in every record but the first. */
static bool figures_follow_first(Sampler *sampler, const Sample *sample)
{
    const size_t fields = sample_first_field_count(sample);
    for (size_t field = 0; field < fields && sample->records > 1; field++) {
        size_t figures = 0;
        for (size_t record = sample->first + 1; record < sample->block.record_count; record++)
            figures += block_field_count(&sample->block, record) == fields &&
                       is_figure(sampler, sample, record, field);
        if (figures == sample->records - 1)
            return true;
    }
    return false;
}

/* How the table's typed columns would take a record by position. */
typedef struct {
    size_t fit, misfit;
} Trial;

static Trial try_as_row(Sampler *sampler, const Sample *sample, size_t record)
{
    Trial trial = {0};
    size_t field = 0;
    for (size_t i = 0;
         i < sampler->table->column_count && field < block_field_count(&sample->block, record);
         i++) {
        const DbColumn *column = &sampler->table->columns[i];
        if (column->generated)
            continue;
        const Span text = sample_field(sampler, sample, record, field++);
        const Converter converter = convert_plain(column->type);
        Value value;
        if (column->type.kind != TYPE_TEXT && column->type.kind != TYPE_BLOB && text.length > 0)
            ++*(convert_text(&converter, text, false, &sampler->arena, &value) ? &trial.misfit
                                                                               : &trial.fit);
    }
    return trial;
}

static unsigned long long line_of(const Sample *sample, size_t record)
{
    return block_position(&sample->block, record).line;
}

/* Puts the place and the start of a record before the error's message. */
static bool about_record(const Sampler *sampler, const Sample *sample, size_t record, Error *error)
{
    const Span text = span_without_line_end(block_record_bytes(&sample->block, record));
    return error_context(error, "%s:%llu: \"%.*s\"", sampler->source->path, line_of(sample, record),
                         SPAN_ARGS(utf8_head(text, LONGEST_QUOTATION)));
}

/* What stands above the header is passed over only if it cannot be a row. */
static bool check_titles(Sampler *sampler, const Sample *sample, Error *error)
{
    for (size_t record = sample->top; record < sample->first; record++) {
        const Trial trial = try_as_row(sampler, sample, record);
        if (block_field_count(&sample->block, record) != sample_first_field_count(sample) ||
            trial.misfit > 0 || span_starts_with(block_record_bytes(&sample->block, record), "#") ||
            (trial.fit == 0 && sample_count_filled(sampler, sample, record) <= 1))
            continue;
        error_refuse(error,
                     "this could be a row, or a title above the header on line %llu. Set "
                     "skip=%llu, or header=false",
                     line_of(sample, sample->first), line_of(sample, sample->first) - 1);
        return about_record(sampler, sample, record, error);
    }
    return true;
}

static bool detect_header(Sampler *sampler, const Sample *sample, bool *header, Error *error)
{
    const bool figure = first_holds_figure(sampler, sample);
    const Trial trial = try_as_row(sampler, sample, sample->first);
    if (sample->names_known > 0) {
        *header = true;
        /* A value may happen to equal a column's name. */
        if (2 * sample->names_known > sample_count_filled(sampler, sample, sample->first) ||
            trial.fit == 0 || trial.misfit > 0)
            return true;
        error_refuse(error,
                     "this names a column, but also fits as a row; set header to true or false");
        return about_record(sampler, sample, sample->first, error);
    }
    const bool names_anything = !sampler->table->exists && sampler->known_count == 0;
    *header = names_anything && !figure && !sample->block.records[sample->first].fault;
    if (names_anything || figure || trial.fit > 0 ||
        (trial.misfit == 0 && !figures_follow_first(sampler, sample)))
        return true;
    error_refuse(
        error,
        "this looks like a header, but names no column of %s. If it is data, set header=false; to "
        "load "
        "what follows by position, add skip=%llu; or place each field with COLUMN.from=NAME",
        sampler->table->name, line_of(sample, sample->first));
    return about_record(sampler, sample, sample->first, error);
}

/* Whether `test` holds for the fields of all the sample's records from the `first` on, or with
 * `any`, for one. */
static bool holds_for_fields(const Sample *sample, size_t first, bool (*test)(Span raw), bool any)
{
    for (size_t record = sample->first; record < sample->block.record_count; record++)
        for (size_t field = first; field < block_field_count(&sample->block, record); field++)
            if (test(block_raw_field(&sample->block, &sample->dialect, record, field)) == any)
                return any;
    return !any;
}

static bool is_copy_null(Span raw)
{
    return span_equal(raw, span_of("\\N"));
}

static bool starts_with_space(Span raw)
{
    return span_starts_with(raw, " ");
}

static bool starts_with_space_or_quote(Span raw)
{
    return starts_with_space(raw) || span_starts_with(raw, "\"");
}

/* No delimiter can stand for a space that is left out before quotes. */
static bool check_spacing(const Sampler *sampler, const Sample *sample, Error *error)
{
    const OptionValue *values = sampler->task->values;
    return values[OPTION_TRIM].given || values[OPTION_DELIMITER].given ||
           sample->dialect.delimiter_length > 1 || sample->records < 3 ||
           !holds_for_fields(sample, 1, starts_with_space_or_quote, false) ||
           !holds_for_fields(sample, 1, starts_with_space, true) ||
           error_refuse(error,
                        "%s has a space before every unquoted field; set trim=true to drop those, "
                        "or trim=false to keep them",
                        sampler->source->path);
}

static bool check_not_copy_text(const Sampler *sampler, const Sample *sample, Error *error)
{
    const OptionValue *values = sampler->task->values;
    return values[OPTION_FORMAT].given || values[OPTION_NULL].given ||
           strcmp(sample->dialect.delimiter, "\t") != 0 ||
           !holds_for_fields(sample, 0, is_copy_null, true) ||
           error_refuse(error,
                        "%s looks like PostgreSQL's COPY text, a format that this release cannot "
                        "read; if its "
                        "backslashes are data, set format=delimited",
                        sampler->source->path);
}

static bool choose(Sampler *sampler, const Sample *sample, LayoutChoice *choice, Error *error)
{
    const OptionValue *values = sampler->task->values;
    choice->dialect = sample->dialect;
    choice->skip = (uint64_t)values[OPTION_SKIP].number;
    choice->header = values[OPTION_HEADER].number;
    if (sample->records == 0)
        return true;
    if (!check_not_copy_text(sampler, sample, error) || !check_spacing(sampler, sample, error) ||
        !check_titles(sampler, sample, error) ||
        (!values[OPTION_HEADER].given && !detect_header(sampler, sample, &choice->header, error)))
        return false;
    const unsigned long long line = block_position(&sample->block, sample->first).line;
    if (choice->header)
        choice->skip = line - 1;
    choice->field_count = choice->header ? sample_first_field_count(sample) : sample->usual_fields;

    const bool lone_first = sample->usual_fields > 1 && sample->names_known == 0 &&
                            sample_count_filled(sampler, sample, sample->first) == 1;
    if (lone_first && sampler_may_have_header(sampler) && !values[OPTION_SKIP].given &&
        (choice->header ? !values[OPTION_HEADER].given || choice->field_count == 1
                        : !first_holds_figure(sampler, sample)))
        return error_refuse(
            error,
            "%s:%llu: this line has one value, and most have %zu fields. If it is a "
            "title, set skip to the number of lines above the header; else set header",
            sampler->source->path, line, sample->usual_fields);
    return choice->field_count <= MOST_FIELDS ||
           error_refuse(error, "%s:%llu: more than %d fields; is the delimiter right?",
                        sampler->source->path, line, MOST_FIELDS);
}

static bool choose_delimiter(const Sampler *sampler, const Sample *samples, size_t count,
                             const Sample **best, Error *error)
{
    *best = &samples[0];
    for (size_t i = 1; i < count; i++)
        if (merit(&samples[i]) > merit(*best))
            *best = &samples[i];
    for (const Sample *other = *best + 1; other < samples + count; other++)
        if (merit(other) == merit(*best) && merit(other) > 0 && sample_first_field_count(other) > 1)
            return error_refuse(error, "%s can be read with \"%s\" or with \"%s\"; set delimiter",
                                sampler->source->path, (*best)->dialect.delimiter,
                                other->dialect.delimiter);
    return true;
}

bool layout_detect(const TaskSettings *task, const Source *source, const DbTable *table,
                   LayoutChoice *choice, Error *error)
{
    static const char *const usual[] = {",", ";", "\t", "|"};
    const OptionValue *delimiter = &task->values[OPTION_DELIMITER];
    Sampler sampler = sampler_new(task, source, table);
    const size_t partitions = (size_t)task->values[OPTION_PARTITIONS].number;
    *choice = (LayoutChoice){.partitioning = partition_by_stripes(partitions, source->size)};

    Sample samples[COUNT_OF(usual) + 1] = {0};
    const size_t count = delimiter->given ? 1 : COUNT_OF(usual);
    Position start;
    bool ok = layout_skip(source, (uint64_t)task->values[OPTION_SKIP].number, &start, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = sample_read(&sampler, delimiter->given ? delimiter->text : usual[i], start,
                         &samples[i], error);
    const Sample *best = samples;
    ok = ok && choose_delimiter(&sampler, samples, count, &best, error);
    if (ok && !delimiter->given && best->usual_fields > 1 &&
        holds_for_fields(best, 1, starts_with_space, false)) {
        ok = sample_read(&sampler, arena_printf(&sampler.arena, "%s ", best->dialect.delimiter),
                         start, &samples[count], error);
        best = &samples[count];
    }
    ok = ok && choose(&sampler, best, choice, error);
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        block_free(&samples[i].block);
    arena_free(&sampler.arena);
    return ok;
}
