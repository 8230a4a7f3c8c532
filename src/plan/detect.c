/*
 * Settles the delimiter, the lines to pass over and the header from the source's first block.
 * The names of the table's columns are the best evidence; the shape of the records is the next.
 */
#include "plan/layout.h"

#include "base/utf8.h"
#include "format/convert.h"
#include "io/reader.h"
#include "plan/names.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    SAMPLE_RECORDS = 200,
    SAMPLE_BYTES = 64 * 1024,
    MOST_TITLE_RECORDS = 30,
    MOST_FIELDS = 4000,
    SMALLEST_STRIPE_BITS = 6,
    LARGEST_STRIPE_BITS = 16,
    STRIPES_PER_PARTITION = 16,
};

typedef struct {
    const TaskSettings *task;
    const Source *source;
    const DbTable *table;
    Arena arena;
    const char **known; /* squashed names that a header might hold, sorted */
    size_t known_count;
} Detector;

/* The sample as one delimiter would cut it. */
typedef struct {
    Dialect dialect;
    Block block;
    size_t first;       /* the header, or the first data record */
    size_t names_known; /* in that record */
    size_t usual_fields;
    size_t usual_records, records; /* from `first` on, without empty ones */
} Reading;

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void collect_known_names(Detector *detector)
{
    const TaskSettings *task = detector->task;
    Arena *arena = &detector->arena;
    const char **known =
        ARENA_NEW(arena, const char *, detector->table->column_count + task->column_count);
    size_t count = 0;
    for (size_t i = 0; i < detector->table->column_count; i++)
        known[count++] = names_squash(detector->table->columns[i].name, arena);
    for (size_t i = 0; i < task->column_count; i++) {
        const OptionValue *values = task->columns[i]->values;
        const char *name =
            values[OPTION_FROM].given ? values[OPTION_FROM].text : task->columns[i]->name;
        if (!values[OPTION_VALUE].given && name[strspn(name, "0123456789")] != '\0')
            known[count++] = names_squash(name, arena);
    }
    qsort(known, count, sizeof *known, compare_names);
    detector->known = known;
    detector->known_count = count;
}

static Span field_of(Detector *detector, const Reading *reading, size_t record, size_t field)
{
    return span_trim(
        block_field(&reading->block, &reading->dialect, record, field, &detector->arena));
}

static size_t count_known_names(Detector *detector, const Reading *reading, size_t record)
{
    size_t count = 0;
    for (size_t i = 0; i < block_field_count(&reading->block, record); i++) {
        const Span field = span_head(field_of(detector, reading, record, i), 1000);
        const char *name =
            names_squash(arena_copy(&detector->arena, field.data, field.length), &detector->arena);
        count += name[0] &&
                 bsearch(&name, detector->known, detector->known_count, sizeof name, compare_names);
    }
    return count;
}

static size_t count_filled(Detector *detector, const Reading *reading, size_t record)
{
    size_t count = 0;
    for (size_t i = 0; i < block_field_count(&reading->block, record); i++)
        count += field_of(detector, reading, record, i).length > 0;
    return count;
}

static bool is_empty(const Reading *reading, size_t record)
{
    return block_record_is_empty(&reading->block, &reading->dialect, record, true);
}

static bool may_have_header(const Detector *detector)
{
    const OptionValue *header = &detector->task->values[OPTION_HEADER];
    return !header->given || header->number;
}

/* Passes over empty records, and over titles if a record of nothing but known names follows. */
static void find_first(Detector *detector, Reading *reading)
{
    const size_t count = reading->block.record_count;
    while (reading->first < count && is_empty(reading, reading->first))
        reading->first++;
    if (reading->first == count || !may_have_header(detector))
        return;
    reading->names_known = count_known_names(detector, reading, reading->first);
    if (detector->task->values[OPTION_SKIP].given)
        return;
    for (size_t record = reading->first; record < MIN(count, MOST_TITLE_RECORDS); record++) {
        const size_t filled = count_filled(detector, reading, record);
        if (filled <= 1)
            continue;
        if (count_known_names(detector, reading, record) == filled) {
            reading->first = record;
            reading->names_known = filled;
        }
        return;
    }
}

static size_t writable_columns(const DbTable *table)
{
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++)
        count += !table->columns[i].generated;
    return count;
}

static void count_fields(const Detector *detector, Reading *reading)
{
    const Block *block = &reading->block;
    for (size_t record = reading->first; record < block->record_count; record++) {
        if (is_empty(reading, record))
            continue;
        reading->records++;
        const size_t fields = block_field_count(block, record);
        size_t alike = 0;
        for (size_t other = record; fields > 0 && other < block->record_count; other++)
            alike += block_field_count(block, other) == fields && !is_empty(reading, other);
        if (alike > reading->usual_records ||
            (alike == reading->usual_records && fields == writable_columns(detector->table))) {
            reading->usual_fields = fields;
            reading->usual_records = alike;
        }
    }
}

static bool read_sample(Detector *detector, const char *delimiter, Position start, Reading *reading,
                        Error *error)
{
    const OptionValue *values = detector->task->values;
    Dialect *dialect = &reading->dialect;
    dialect->delimiter_length = strlen(delimiter);
    memcpy(dialect->delimiter, delimiter, dialect->delimiter_length + 1);
    dialect->quote = (int)values[OPTION_QUOTE].number;
    dialect->escape = (int)values[OPTION_ESCAPE].number;
    if (dialect->escape == dialect->quote)
        dialect->escape = DIALECT_NONE;

    Reader reader = reader_start(detector->source, dialect, start, 0, 1);
    reader.scanner.block_records = SAMPLE_RECORDS;
    reader.scanner.block_bytes = SAMPLE_BYTES;
    const bool ok = reader_next(&reader, &reading->block, error);
    reader_free(&reader);
    if (ok) {
        find_first(detector, reading);
        count_fields(detector, reading);
    }
    return ok;
}

static size_t first_field_count(const Reading *reading)
{
    return reading->records ? block_field_count(&reading->block, reading->first) : 0;
}

/* 0 if the delimiter does not seem to divide the records at all. */
static double merit(const Reading *reading)
{
    if (reading->names_known > 0)
        return 1 + (double)reading->names_known + (first_field_count(reading) > 1 ? 0.5 : 0);
    if (reading->usual_fields < 2 || reading->usual_records * 2 < reading->records)
        return 0;
    const bool first_agrees = first_field_count(reading) == reading->usual_fields;
    return (double)reading->usual_records / (double)reading->records + (first_agrees ? 0.5 : 0);
}

static bool reads_as(Span text, TypeKind kind, Arena *arena)
{
    const Converter converter = convert_plain(type_of(kind));
    Value value;
    return text.length > 0 && is_digit(text.data[text.length - 1]) &&
           convert_text(&converter, text, false, arena, &value) != FAULT_SYNTAX;
}

/* Whether the first record holds a number or a date, as headers seldom do. */
static bool first_holds_figure(Detector *detector, const Reading *reading)
{
    for (size_t i = 0; i < first_field_count(reading); i++) {
        const Span text = field_of(detector, reading, reading->first, i);
        if (reads_as(text, TYPE_DECIMAL, &detector->arena) ||
            reads_as(text, TYPE_TIMESTAMP, &detector->arena))
            return true;
    }
    return false;
}

/* Puts the first record into the table by position, and counts how the typed columns take it. */
static void try_first_as_row(Detector *detector, const Reading *reading, size_t *fit,
                             size_t *misfit)
{
    size_t field = 0;
    *fit = *misfit = 0;
    for (size_t i = 0; i < detector->table->column_count && field < first_field_count(reading);
         i++) {
        const DbColumn *column = &detector->table->columns[i];
        if (column->generated)
            continue;
        const Span text = field_of(detector, reading, reading->first, field++);
        const Converter converter = convert_plain(column->type);
        Value value;
        if (column->type.kind != TYPE_TEXT && column->type.kind != TYPE_BLOB && text.length > 0)
            ++*(convert_text(&converter, text, false, &detector->arena, &value) ? misfit : fit);
    }
}

static bool detect_header(Detector *detector, const Reading *reading, bool *header, Error *error)
{
    const size_t filled = count_filled(detector, reading, reading->first);
    const bool figure = first_holds_figure(detector, reading);
    size_t fit;
    size_t misfit;
    try_first_as_row(detector, reading, &fit, &misfit);
    if (reading->names_known > 0) {
        /* A value may happen to equal a column's name. */
        *header = reading->names_known == filled || !(fit > 0 && misfit == 0);
        return true;
    }
    *header = !detector->table->exists && detector->known_count == 0 && !figure &&
              !reading->block.records[reading->first].fault;
    if (figure || fit > 0 || misfit == 0)
        return true;
    const Span text = span_without_line_end(block_record_bytes(&reading->block, reading->first));
    const unsigned long long line = block_position(&reading->block, reading->first).line;
    return error_refuse(error,
                        "%s:%llu: \"%.*s\" names no column of %s, and does not fit it as a row. If "
                        "it is data, set header=false; if it is a header, add skip=%llu to that to "
                        "load by position, or place each field with COLUMN.from=NAME",
                        detector->source->path, line, SPAN_ARGS(utf8_head(text, 80)),
                        detector->table->name, line);
}

static bool choose(Detector *detector, const Reading *reading, LayoutChoice *choice, Error *error)
{
    const OptionValue *values = detector->task->values;
    choice->dialect = reading->dialect;
    choice->skip = (uint64_t)values[OPTION_SKIP].number;
    choice->header = values[OPTION_HEADER].number;
    if (reading->records == 0)
        return true;
    if (!values[OPTION_HEADER].given && !detect_header(detector, reading, &choice->header, error))
        return false;
    const unsigned long long line = block_position(&reading->block, reading->first).line;
    if (choice->header)
        choice->skip = line - 1;
    choice->field_count = choice->header ? first_field_count(reading) : reading->usual_fields;

    const bool lone_first = reading->usual_fields > 1 && reading->names_known == 0 &&
                            count_filled(detector, reading, reading->first) == 1;
    if (lone_first && may_have_header(detector) && !values[OPTION_SKIP].given &&
        (choice->header ? !values[OPTION_HEADER].given || choice->field_count == 1
                        : !first_holds_figure(detector, reading)))
        return error_refuse(
            error,
            "%s:%llu: this line has one value, and most have %zu fields. If it is a "
            "title, set skip to the number of lines above the header; else set header",
            detector->source->path, line, reading->usual_fields);
    return choice->field_count <= MOST_FIELDS ||
           error_refuse(error, "%s:%llu: more than %d fields; is the delimiter right?",
                        detector->source->path, line, MOST_FIELDS);
}

static unsigned stripe_bits(uint64_t size, size_t partitions)
{
    unsigned bits = LARGEST_STRIPE_BITS;
    while (bits > SMALLEST_STRIPE_BITS && (size >> bits) < partitions * STRIPES_PER_PARTITION)
        bits--;
    return bits;
}

static bool choose_delimiter(const Detector *detector, const Reading *readings, size_t count,
                             const Reading **best, Error *error)
{
    *best = &readings[0];
    for (size_t i = 1; i < count; i++)
        if (merit(&readings[i]) > merit(*best))
            *best = &readings[i];
    for (const Reading *other = *best + 1; other < readings + count; other++)
        if (merit(other) == merit(*best) && merit(other) > 0 && first_field_count(other) > 1)
            return error_refuse(error, "%s can be read with \"%s\" or with \"%s\"; set delimiter",
                                detector->source->path, (*best)->dialect.delimiter,
                                other->dialect.delimiter);
    return true;
}

bool layout_detect(const TaskSettings *task, const Source *source, const DbTable *table,
                   LayoutChoice *choice, Error *error)
{
    static const char *const usual[] = {",", ";", "\t", "|"};
    const OptionValue *delimiter = &task->values[OPTION_DELIMITER];
    Detector detector = {.task = task, .source = source, .table = table};
    collect_known_names(&detector);
    const size_t partitions = (size_t)task->values[OPTION_PARTITIONS].number;
    *choice = (LayoutChoice){.partitions = partitions,
                             .stripe_bits = stripe_bits(source->size, partitions)};

    Reading readings[COUNT_OF(usual)] = {0};
    const size_t count = delimiter->given ? 1 : COUNT_OF(usual);
    Position start;
    bool ok = layout_skip(source, (uint64_t)task->values[OPTION_SKIP].number, &start, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = read_sample(&detector, delimiter->given ? delimiter->text : usual[i], start,
                         &readings[i], error);
    const Reading *best;
    ok = ok && choose_delimiter(&detector, readings, count, &best, error) &&
         choose(&detector, best, choice, error);
    for (size_t i = 0; i < count; i++)
        block_free(&readings[i].block);
    arena_free(&detector.arena);
    return ok;
}
