#include "plan/sample.h"

#include "io/reader.h"
#include "plan/names.h"

#include <stdlib.h>
#include <sys/param.h>

enum { SAMPLE_RECORDS = 200, SAMPLE_BYTES = 64 * 1024, MOST_TITLE_RECORDS = 30 };

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void collect_known_names(Sampler *sampler)
{
    const TaskSettings *task = sampler->task;
    Arena *arena = &sampler->arena;
    const char **known =
        ARENA_NEW(arena, const char *, sampler->table->column_count + task->column_count);
    size_t count = 0;
    for (size_t i = 0; i < sampler->table->column_count; i++)
        known[count++] = names_squash(sampler->table->columns[i].name, arena);
    for (size_t i = 0; i < task->column_count; i++) {
        const OptionValue *values = task->columns[i]->values;
        const char *name =
            values[OPTION_FROM].given ? values[OPTION_FROM].text : task->columns[i]->name;
        if (!values[OPTION_VALUE].given && name[strspn(name, "0123456789")] != '\0')
            known[count++] = names_squash(name, arena);
    }
    qsort(known, count, sizeof *known, compare_names);
    sampler->known = known;
    sampler->known_count = count;
}

Sampler sampler_new(const TaskSettings *task, const Source *source, const DbTable *table)
{
    Sampler sampler = {.task = task, .source = source, .table = table};
    collect_known_names(&sampler);
    return sampler;
}

Span sample_field(Sampler *sampler, const Sample *sample, size_t record, size_t field)
{
    return span_trim(block_field(&sample->block, &sample->dialect, record, field, &sampler->arena));
}

static size_t count_known_names(Sampler *sampler, const Sample *sample, size_t record)
{
    size_t count = 0;
    for (size_t i = 0; i < block_field_count(&sample->block, record); i++) {
        const Span field = span_head(sample_field(sampler, sample, record, i), 1000);
        const char *name =
            names_squash(arena_copy(&sampler->arena, field.data, field.length), &sampler->arena);
        count += name[0] &&
                 bsearch(&name, sampler->known, sampler->known_count, sizeof name, compare_names);
    }
    return count;
}

size_t sample_count_filled(Sampler *sampler, const Sample *sample, size_t record)
{
    size_t count = 0;
    for (size_t i = 0; i < block_field_count(&sample->block, record); i++)
        count += sample_field(sampler, sample, record, i).length > 0;
    return count;
}

bool sample_is_empty(const Sample *sample, size_t record)
{
    return block_record_is_empty(&sample->block, &sample->dialect, record, true);
}

bool sampler_may_have_header(const Sampler *sampler)
{
    const OptionValue *header = &sampler->task->values[OPTION_HEADER];
    return !header->given || header->number;
}

/* Passes over empty records, and over titles if a record of nothing but known names follows. */
static void find_first(Sampler *sampler, Sample *sample)
{
    const size_t count = sample->block.record_count;
    while (sample->first < count && sample_is_empty(sample, sample->first))
        sample->first++;
    sample->top = sample->first;
    if (sample->first == count || !sampler_may_have_header(sampler))
        return;
    sample->names_known = count_known_names(sampler, sample, sample->first);
    if (sampler->task->values[OPTION_SKIP].given)
        return;
    for (size_t record = sample->first; record < MIN(count, MOST_TITLE_RECORDS); record++) {
        const size_t filled = sample_count_filled(sampler, sample, record);
        const size_t known = filled > 1 ? count_known_names(sampler, sample, record) : 0;
        if (known > 1 && known == filled) {
            sample->first = record;
            sample->names_known = filled;
        }
        if (known > 1 && 2 * known > filled)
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

static void count_fields(const Sampler *sampler, Sample *sample)
{
    const Block *block = &sample->block;
    for (size_t record = sample->first; record < block->record_count; record++) {
        if (sample_is_empty(sample, record))
            continue;
        sample->records++;
        const size_t fields = block_field_count(block, record);
        size_t alike = 0;
        for (size_t other = record; fields > 0 && other < block->record_count; other++)
            alike += block_field_count(block, other) == fields && !sample_is_empty(sample, other);
        if (alike > sample->usual_records ||
            (alike == sample->usual_records && fields == writable_columns(sampler->table))) {
            sample->usual_fields = fields;
            sample->usual_records = alike;
        }
    }
}

bool sample_read(Sampler *sampler, const char *delimiter, Position start, Sample *sample,
                 Error *error)
{
    const OptionValue *values = sampler->task->values;
    Dialect *dialect = &sample->dialect;
    dialect_set_delimiter(dialect, delimiter);
    dialect->quote = (int)values[OPTION_QUOTE].number;
    dialect->escape = (int)values[OPTION_ESCAPE].number;
    if (dialect->escape == dialect->quote)
        dialect->escape = DIALECT_NONE;

    Reader reader = reader_start(sampler->source, dialect, start, 0, 1);
    reader.scanner.block_records = SAMPLE_RECORDS;
    reader.scanner.block_bytes = SAMPLE_BYTES;
    const bool ok = reader_next(&reader, &sample->block, error);
    reader_free(&reader);
    if (ok) {
        find_first(sampler, sample);
        count_fields(sampler, sample);
    }
    return ok;
}

size_t sample_first_field_count(const Sample *sample)
{
    return sample->records ? block_field_count(&sample->block, sample->first) : 0;
}
