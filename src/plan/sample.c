#include "plan/sample.h"

#include "io/reader.h"
#include "plan/figure.h"
#include "plan/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    SAMPLE_RECORDS = 1000,
    FEWEST_LINES = 30, /* besides comments, unless they take more than: */
    MOST_BYTES = 2 << 20,
    MOST_ROWS_ABOVE_NAMES = 30,
    MOST_COMMENTS = 200,
    LONGEST_QUOTATION = 80,
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void collect_known_names(Sample *sample)
{
    const TaskSettings *task = sample->task;
    Arena *arena = &sample->arena;
    const char **known =
        ARENA_NEW(arena, const char *, sample->table->column_count + task->column_count);
    size_t count = 0;
    for (size_t i = 0; i < sample->table->column_count; i++)
        known[count++] = names_squash(sample->table->columns[i].name, arena);
    for (size_t i = 0; i < task->column_count; i++) {
        const OptionValue *values = task->columns[i]->values;
        const char *name =
            values[OPTION_FROM].given ? values[OPTION_FROM].text : task->columns[i]->name;
        if (!values[OPTION_VALUE].given && name[strspn(name, "0123456789")] != '\0')
            known[count++] = names_squash(name, arena);
    }
    qsort(known, count, sizeof *known, compare_names);
    sample->known = known;
    sample->known_count = count;
}

bool sample_take(Sample *sample, const TaskSettings *task, const Source *source,
                 const DbTable *table, const Dialect *dialect, uint64_t skip, size_t bytes,
                 Error *error)
{
    *sample = (Sample){.task = task, .path = source->path, .table = table};
    collect_known_names(sample);
    Position start;
    if (!layout_skip(source, dialect, skip, &start, error))
        return false;
    const Dialect lines = dialect_of_lines(dialect);
    Reader reader = reader_start(source, &lines, start, 0, 1);
    reader.scanner.block_bytes = bytes;
    Block block = {0};
    size_t line_count = 0;
    bool is_preamble = dialect->format == FORMAT_DELIMITED && !task->values[OPTION_SKIP].given;
    bool ok;
    do {
        ok = reader_next(&reader, &block, error);
        for (size_t i = 0; ok && i < block.record_count && !block.dropped; i++) {
            const Span line = block_record_text(&block, &lines, i, &sample->arena);
            line_count += !span_starts_with(line, "#");
            /* Of a long run of comments at the start, only the last can matter. */
            is_preamble &= span_starts_with(line, "# ") || span_starts_with(line, "##");
            if (is_preamble && block_position(&block, i).line >= start.line + MOST_COMMENTS) {
                start.line = block_position(&block, i).line;
                sample->text.length = 0;
            }
            buffer_add(&sample->text, line);
            buffer_add_text(&sample->text, dialect->record_length ? "\n" : "");
        }
    } while (ok && reader.position.offset < source->size && !block.dropped &&
             (line_count < FEWEST_LINES || sample->text.length < bytes / 2) &&
             sample->text.length < MOST_BYTES);
    sample->line = start.line;
    sample->is_whole = reader.position.offset == source->size;
    memset(buffer_room(&sample->text, SCAN_PADDING), 0, SCAN_PADDING);
    block_free(&block);
    reader_free(&reader);
    return ok;
}

bool sample_holds(const Sample *sample, const char *bytes)
{
    /* Most are not there at all, which memchr finds much the faster. */
    const Span text = buffer_span(&sample->text);
    const char *first = memchr(text.data, bytes[0], text.length);
    return first && memmem(first, text.length - (size_t)(first - text.data), bytes, strlen(bytes));
}

bool sample_may_have_header(const Sample *sample)
{
    const OptionValue *header = &sample->task->values[OPTION_HEADER];
    return !header->given || header->number;
}

void sample_free(Sample *sample)
{
    buffer_free(&sample->text);
    arena_free(&sample->arena);
}

Span reading_raw(const Reading *reading, size_t record, size_t field)
{
    return span_trim(block_raw_field(&reading->block, &reading->dialect, record, field));
}

Span reading_field(const Reading *reading, size_t record, size_t field)
{
    if (field >= reading_width(reading, record))
        return span_of("");
    return span_trim(
        block_field(&reading->block, &reading->dialect, record, field, &reading->sample->arena));
}

size_t reading_count_filled(const Reading *reading, size_t record)
{
    size_t count = 0;
    for (size_t i = 0; i < reading_width(reading, record); i++)
        count += reading_field(reading, record, i).length > 0;
    return count;
}

size_t reading_count_unused(const Reading *reading, size_t first)
{
    size_t used = 0;
    for (size_t i = first; i < reading->block.record_count && used < reading->usual_fields; i++) {
        if (!reading_is_usual(reading, i))
            continue;
        size_t filled = reading->usual_fields;
        while (filled > used && reading_raw(reading, i, filled - 1).length == 0)
            filled--;
        used = filled;
    }
    return used ? reading->usual_fields - used : 0;
}

static bool counts_up(const Reading *reading, size_t record)
{
    enum { FEWEST_FIELDS = 4 };
    const size_t width = reading_width(reading, record);
    long last = 0;
    long step = 0;
    for (size_t i = 1; i < width; i++) {
        char *end;
        const char *text =
            arena_span(&reading->sample->arena, span_head(reading_field(reading, record, i), 9))
                .data;
        const long number = strtol(text, &end, 10);
        step = i == 2 ? number - last : step;
        if (end == text || *end || (i > 1 && (step <= 0 || number - last != step)))
            return false;
        last = number;
    }
    const Span corner = reading_field(reading, record, 0);
    return width >= FEWEST_FIELDS &&
           (!figure_is_one(corner) || (span_is(corner, "0") && last + 1 == (long)width));
}

bool reading_counts_columns(const Reading *reading, size_t record)
{
    return counts_up(reading, record) && record + 1 < reading->block.record_count &&
           !counts_up(reading, record + 1);
}

bool reading_is_empty(const Reading *reading, size_t record)
{
    const Span line = block_record_bytes(&reading->block, record);
    if (line.data[0] != reading->dialect.quote)
        return block_record_is_empty(&reading->block, &reading->dialect, record, true);
    return line.length > 1 && line.data[1] == line.data[0] && reading_width(reading, record) > 0 &&
           reading_count_filled(reading, record) == 0;
}

/* "#1" or "#ff0000" may well be a value, so then the line must also look unlike a record. */
bool reading_is_comment(const Reading *reading, size_t record)
{
    Span line = span_trim(block_record_bytes(&reading->block, record));
    line = span_from(line, span_starts_with(line, "\"#"));
    if (line.length == 0 || isalnum((unsigned char)line.data[0]) ||
        !(strchr("#%!;", line.data[0]) || span_starts_with(line, "//") ||
          span_starts_with(line, "--")))
        return false;
    if (reading->dialect.format == FORMAT_COPY || line.data[0] == reading->dialect.delimiter[0] ||
        !line.data[0])
        return false;
    const bool is_hash = line.data[0] == '#';
    const bool is_plain = is_hash && (line.length == 1 || strchr(" #\r\n", line.data[1]));
    return is_plain ||
           (reading->usual_fields > 0 ? reading_width(reading, record) != reading->usual_fields
                                      : is_hash);
}

bool reading_is_usual(const Reading *reading, size_t record)
{
    return reading_width(reading, record) == reading->usual_fields &&
           !reading_is_empty(reading, record) && !reading_is_comment(reading, record);
}

uint64_t reading_line(const Reading *reading, size_t record)
{
    return block_position(&reading->block, record).line;
}

bool reading_blame(const Reading *reading, size_t record, Error *error)
{
    const Span text = span_without_line_end(block_record_bytes(&reading->block, record));
    return error_context(error, "%s:%" PRIu64 ": \"%.*s\"", reading->sample->path,
                         reading_line(reading, record),
                         SPAN_ARGS(utf8_head(text, LONGEST_QUOTATION)));
}

static size_t count_known_names(const Reading *reading, size_t record)
{
    Sample *sample = reading->sample;
    size_t count = 0;
    for (size_t i = 0; i < reading_width(reading, record); i++) {
        const Span field = span_head(reading_field(reading, record, i), 1000);
        const char *name = names_squash(arena_span(&sample->arena, field).data, &sample->arena);
        count += name[0] &&
                 bsearch(&name, sample->known, sample->known_count, sizeof name, compare_names);
    }
    return count;
}

/* The first record counts with a single known name; a later one needs most, and two at least. */
static void find_names(Reading *reading)
{
    const Sample *sample = reading->sample;
    size_t rows = 0;
    bool is_first = true;
    for (size_t i = 0; i < reading->block.record_count && rows < MOST_ROWS_ABOVE_NAMES; i++) {
        const size_t filled = reading_count_filled(reading, i);
        const bool comment = reading_is_comment(reading, i);
        const bool may_name = filled > 1 || (is_first && filled > 0);
        const size_t known = may_name ? count_known_names(reading, i) : 0;
        const bool most = known > 1 && 2 * known > filled;
        if (most || (is_first && known > 0 && !comment)) {
            reading->named = i;
            reading->names_known = known;
        }
        is_first &= filled == 0 || comment;
        if ((most && !comment) || (!is_first && sample->task->values[OPTION_SKIP].given))
            return;
        rows += !comment && filled * 2 > reading->usual_fields;
    }
}

static int compare_sizes(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* On a tie, the number of the table's columns wins, and else the larger. */
static void find_usual_width(Reading *reading, bool with_comments)
{
    const size_t count = reading->block.record_count;
    size_t *widths = memory_zeroed(count, sizeof *widths);
    size_t listed = 0;
    size_t most = 0;
    size_t usual = 1;
    size_t writable = 0;
    for (size_t i = 0; i < reading->sample->table->column_count; i++)
        writable += !reading->sample->table->columns[i].generated;
    for (size_t i = 0; i < count; i++)
        if (!reading_is_empty(reading, i) && (with_comments || !reading_is_comment(reading, i)))
            widths[listed++] = reading_width(reading, i);
    qsort(widths, listed, sizeof *widths, compare_sizes);
    for (size_t first = 0, end = 0; first < listed; first = end) {
        while (end < listed && widths[end] == widths[first])
            end++;
        if (widths[first] > 1 &&
            (end - first > most || (end - first == most && usual != writable))) {
            most = end - first;
            usual = widths[first];
        }
    }
    free(widths);
    if (listed * 10 <= count && !with_comments)
        find_usual_width(reading, true);
    else
        reading->usual_fields = usual;
}

static void count_records(Reading *reading)
{
    reading->usual_records = reading->records = reading->records_from_start = reading->broken = 0;
    for (size_t i = 0; i < reading->block.record_count; i++) {
        if (reading_is_empty(reading, i) || reading_is_comment(reading, i))
            continue;
        const bool usual = reading_width(reading, i) == reading->usual_fields;
        reading->start = usual && reading->usual_records == 0 ? i : reading->start;
        reading->usual_records += usual;
        reading->records++;
        reading->records_from_start += reading->usual_records > 0;
        reading->broken += reading->block.records[i].fault != FAULT_NONE;
    }
}

void reading_take_as_one_column(Reading *reading)
{
    reading->usual_fields = 1;
    count_records(reading);
}

void reading_make(Reading *reading, Sample *sample, const Dialect *dialect)
{
    *reading = (Reading){sample, *dialect, reading->block, .named = SIZE_MAX};
    reading->dialect.encoding = (Encoding){0};
    reading->dialect.record_length = 0;
    Block *block = &reading->block;
    const Span text = buffer_span(&sample->text);
    for (bool final = sample->is_whole, again = true; again; final = true) {
        Scanner scanner = {reading->dialect, scan_best_path(), text.length,
                           SAMPLE_RECORDS,   text.length + 1,  .position = {0, sample->line}};
        bool cut;
        again = scan_block(&scanner, (ScanInput){text, final}, block, &cut) == 0 && !final;
    }
    block->bytes = sample->text;
    find_usual_width(reading, false);
    count_records(reading);
    if (sample->known_count > 0 && sample_may_have_header(sample))
        find_names(reading);
}

void reading_free(Reading *reading)
{
    reading->block.bytes = (Buffer){0}; /* the sample's */
    block_free(&reading->block);
}
