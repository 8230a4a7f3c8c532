#include "plan/layout.h"

#include "base/utf8.h"
#include "io/reader.h"

#include <jansson.h>
#include <sys/param.h>

static const struct {
    const char *magic;
    const char *what;
} foreign_starts[] = {
    {"\xff\xfe", "in the encoding UTF-16; this release reads only UTF-8"},
    {"\xfe\xff", "in the encoding UTF-16; this release reads only UTF-8"},
    {"\x1f\x8b", "compressed with gzip; this release needs it unpacked"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; this release needs it unpacked"},
    {"\xfd"
     "7zXZ",
     "compressed with xz; this release needs it unpacked"},
    {"PK\x03\x04", "a zip archive or a spreadsheet; save it as CSV"},
    {"SQLite format 3", "a SQLite database; the source comes first, then the target"},
};

static bool read_start(const Source *source, Position *position, Error *error)
{
    char bytes[16];
    const Span start = {bytes, (size_t)MIN(sizeof bytes, source->size)};
    if (!source_read(source, 0, bytes, start.length, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(foreign_starts); i++)
        if (span_starts_with(start, foreign_starts[i].magic))
            return error_refuse(error, "%s is %s", source->path, foreign_starts[i].what);
    *position = (Position){span_starts_with(start, UTF8_BOM) ? strlen(UTF8_BOM) : 0, 1};
    return true;
}

bool layout_skip(const Source *source, uint64_t lines, Position *position, Error *error)
{
    if (!read_start(source, position, error))
        return false;
    const Dialect unquoted = {",", 1, DIALECT_NONE, DIALECT_NONE};
    Reader reader = reader_start(source, &unquoted, *position, 0, 1);
    Block block = {0};
    bool ok = true;
    while (lines > 0 && position->offset < source->size &&
           (ok = reader_next(&reader, &block, error))) {
        const size_t taken = (size_t)MIN(lines, block.record_count);
        *position = block_position(&block, taken);
        lines -= taken;
    }
    block_free(&block);
    reader_free(&reader);
    return ok;
}

static bool read_header(const Block *block, const Source *source, Arena *arena, Layout *layout,
                        Error *error)
{
    const Span bytes = block_record_bytes(block, 0);
    const unsigned long long line = block->start.line;
    if (block->records[0].fault || block_field_count(block, 0) != layout->choice.field_count)
        return error_refuse(error,
                            "%s:%llu: the header's quotes are broken; mend them, or set quote",
                            source->path, line);
    if (!utf8_is_valid(bytes) || memchr(bytes.data, '\0', bytes.length))
        return error_refuse(error, "%s:%llu: the header is not text in the encoding UTF-8",
                            source->path, line);
    for (size_t i = 0; i < layout->choice.field_count; i++) {
        const Span name = span_trim(block_field(block, &layout->choice.dialect, 0, i, arena));
        layout->names[i] = arena_copy(arena, name.data, name.length);
    }
    Position start;
    if (!read_start(source, &start, error))
        return false;
    layout->header =
        span_of(arena_printf(arena, "%s%.*s", start.offset ? UTF8_BOM : "", SPAN_ARGS(bytes)));
    layout->data = block_position(block, 1);
    return true;
}

/* The hash leaves out the line end, which a file gains when it grows. */
static Hash hash_record(const Block *block)
{
    return hash_of(block->record_count ? span_without_line_end(block_record_bytes(block, 0))
                                       : span_of(""));
}

static bool read_one(const Source *source, const Dialect *dialect, Position at, Block *block,
                     Error *error)
{
    Reader reader = reader_start(source, dialect, at, 0, 1);
    reader.scanner.block_records = 1;
    reader.scanner.block_bytes = 4096;
    const bool ok = reader_next(&reader, block, error);
    reader_free(&reader);
    return ok;
}

bool layout_read(const LayoutChoice *choice, const Source *source, Arena *arena, Layout *layout,
                 Error *error)
{
    *layout = (Layout){.choice = *choice, .header = span_of("")};
    layout->names = ARENA_NEW(arena, const char *, choice->field_count);
    for (size_t i = 0; i < choice->field_count; i++)
        layout->names[i] = "";
    Block block = {0};
    bool ok = layout_skip(source, choice->skip, &layout->data, error) &&
              read_one(source, &choice->dialect, layout->data, &block, error);
    if (ok && choice->header && block.record_count > 0)
        ok = read_header(&block, source, arena, layout, error) &&
             read_one(source, &choice->dialect, layout->data, &block, error);
    if (ok)
        layout->first_record = hash_record(&block);
    block_free(&block);
    return ok;
}

#define STORED_FORM "{s:s, s:i, s:i, s:I, s:b, s:i, s:i, s:i}"

const char *layout_store(const LayoutChoice *choice, Arena *arena)
{
    const Dialect *dialect = &choice->dialect;
    json_t *stored = memory_checked(
        json_pack(STORED_FORM, "delimiter", dialect->delimiter, "quote", dialect->quote, "escape",
                  dialect->escape, "skip", (json_int_t)choice->skip, "header", choice->header,
                  "fields", (int)choice->field_count, "partitions", (int)choice->partitions,
                  "stripe_bits", (int)choice->stripe_bits));
    const char *text = arena_adopt(arena, memory_checked(json_dumps(stored, JSON_COMPACT)));
    json_decref(stored);
    return text;
}

static bool unpack(const char *text, LayoutChoice *choice)
{
    json_t *stored = json_loads(text, 0, NULL);
    Dialect *dialect = &choice->dialect;
    const char *delimiter;
    json_int_t skip;
    int header, fields, partitions, stripe_bits;
    const bool ok =
        json_unpack(stored, STORED_FORM, "delimiter", &delimiter, "quote", &dialect->quote,
                    "escape", &dialect->escape, "skip", &skip, "header", &header, "fields", &fields,
                    "partitions", &partitions, "stripe_bits", &stripe_bits) == 0 &&
        delimiter[0] && strlen(delimiter) <= DIALECT_LONGEST_DELIMITER && partitions > 0 &&
        fields >= 0;
    if (ok) {
        dialect->delimiter_length = strlen(delimiter);
        memcpy(dialect->delimiter, delimiter, dialect->delimiter_length + 1);
        *choice = (LayoutChoice){*dialect,       (uint64_t)skip,     header,
                                 (size_t)fields, (size_t)partitions, (unsigned)stripe_bits};
    }
    json_decref(stored);
    return ok;
}

bool layout_restore(const char *stored, const TaskSettings *task, LayoutChoice *choice,
                    Error *error)
{
    if (!unpack(stored, choice))
        return error_refuse(error, "the ledger's layout for this load cannot be read: %s", stored);
    const OptionValue *values = task->values;
    const struct {
        OptionId id;
        bool same;
    } checks[] = {
        {OPTION_DELIMITER, values[OPTION_DELIMITER].text && strcmp(values[OPTION_DELIMITER].text,
                                                                   choice->dialect.delimiter) == 0},
        {OPTION_QUOTE, values[OPTION_QUOTE].number == choice->dialect.quote},
        {OPTION_ESCAPE, values[OPTION_ESCAPE].number == choice->dialect.escape ||
                            values[OPTION_ESCAPE].number == choice->dialect.quote},
        {OPTION_HEADER, values[OPTION_HEADER].number == choice->header},
        {OPTION_SKIP, (uint64_t)values[OPTION_SKIP].number == choice->skip},
        {OPTION_PARTITIONS, (size_t)values[OPTION_PARTITIONS].number == choice->partitions},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (values[checks[i].id].given && !checks[i].same)
            return error_refuse(error,
                                "%s differs from when this load began, and would move its record "
                                "borders or partitions; leave it out to resume",
                                option_get(checks[i].id)->name);
    return true;
}

const char *layout_describe(const LayoutChoice *choice, Arena *arena)
{
    static const char *const names[][2] = {
        {",", "comma"}, {";", "semicolon"}, {"\t", "tab"}, {"|", "pipe"}, {" ", "space"}};
    const char *delimiter = arena_printf(arena, "\"%s\"", choice->dialect.delimiter);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(choice->dialect.delimiter, names[i][0]) == 0)
            delimiter = names[i][1];
    const char *skipped = arena_printf(arena, ", %s line%s passed over",
                                       text_count(choice->skip).text, text_plural(choice->skip));
    return arena_printf(arena, "%zu field%s, delimiter %s, %s%s", choice->field_count,
                        text_plural(choice->field_count), delimiter,
                        choice->header ? "with a header" : "no header",
                        choice->skip ? skipped : "");
}

uint64_t layout_partition_bytes(const LayoutChoice *choice, size_t partition, uint64_t offset)
{
    const uint64_t stripe = UINT64_C(1) << choice->stripe_bits;
    const uint64_t round = stripe * choice->partitions;
    const uint64_t in_round = offset % round;
    const uint64_t start = stripe * partition;
    return offset / round * stripe + (in_round > start ? MIN(in_round - start, stripe) : 0);
}
