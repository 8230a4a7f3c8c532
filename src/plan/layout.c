#include "plan/layout.h"

#include "base/utf8.h"
#include "io/reader.h"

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
    if (!block->records[0].fault && block_field_count(block, 0) != layout->choice.field_count)
        return error_refuse(error,
                            "%s:%llu: expected a header of %zu fields, not %zu; if the file was "
                            "saved with another delimiter, set delimiter",
                            source->path, line, layout->choice.field_count,
                            block_field_count(block, 0));
    if (block->records[0].fault)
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
