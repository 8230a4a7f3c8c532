#include "plan/layout.h"

#include "base/utf8.h"
#include "io/reader.h"

#include <sys/param.h>

enum { START_BYTES = 16 };

static const struct {
    const char *magic;
    const char *what;
} foreign_starts[] = {
    {"BZh9", "compressed with bzip2; unpack it, or use gzip, zstd or xz"},
    {"\xd0\xcf\x11\xe0", "a spreadsheet; save it as CSV"},
    {"PAR1", "a Parquet file; export it as CSV"},
    {"%PDF-", "a PDF document"},
    {"PK\x03\x04", "a zip archive or a spreadsheet; save it as CSV"},
    {"SQLite format 3", "a SQLite database; the source comes first, then the target"},
};

/* Sets `*encoding` if there is a byte-order mark, which is then in `bytes`. */
static bool read_start(const Source *source, char bytes[START_BYTES], Encoding *encoding,
                       Position *position, Error *error)
{
    const Span start = {bytes, (size_t)MIN(START_BYTES, source->size)};
    if (!source_read(source, 0, bytes, start.length, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(foreign_starts); i++)
        if (span_starts_with(start, foreign_starts[i].magic))
            return error_refuse(error, "%s is %s", source->path, foreign_starts[i].what);
    *position = (Position){encoding_read_mark(start, encoding), 1};
    return true;
}

static void apply_cuts(const TaskSettings *task, Arena *arena, Dialect *dialect)
{
    Cut *cuts = ARENA_NEW(arena, Cut, task->column_count);
    dialect->cuts = cuts;
    dialect->cut_count = 0;
    for (size_t i = 0; i < task->column_count; i++) {
        const OptionValue *at = &task->columns[i]->values[OPTION_AT];
        if (at->given)
            cuts[dialect->cut_count++] = (Cut){(uint32_t)at->number - 1, (uint32_t)at->last};
    }
}

void layout_set_dialect(const TaskSettings *task, Arena *arena, Dialect *dialect)
{
    const OptionValue *values = task->values;
    dialect->pass_through = values[OPTION_PASS_THROUGH_MODE].number;
    dialect->record_length = (size_t)values[OPTION_RECORD_LENGTH].number;
    if (values[OPTION_DELIMITER].given)
        dialect_set_delimiter(dialect, values[OPTION_DELIMITER].text);
    if (values[OPTION_QUOTE].given)
        dialect->quote = (int)values[OPTION_QUOTE].number;
    if (values[OPTION_ESCAPE].given)
        dialect->escape = (int)values[OPTION_ESCAPE].number;
    if (dialect->escape == dialect->quote)
        dialect->escape = DIALECT_NONE;
    if (values[OPTION_FORMAT].number == FORMAT_FIXED) {
        *dialect = dialect_of_lines(dialect);
        apply_cuts(task, arena, dialect);
    } else if (values[OPTION_FORMAT].number == FORMAT_COPY) {
        dialect_set_delimiter(dialect, values[OPTION_DELIMITER].given ? dialect->delimiter : "\t");
        dialect->quote = dialect->escape = DIALECT_NONE;
    }
    dialect->format = (Format)values[OPTION_FORMAT].number;
}

bool layout_apply_settings(const TaskSettings *task, const Source *source, Arena *arena,
                           Dialect *dialect, Error *error)
{
    char bytes[START_BYTES];
    Position start;
    if (task->values[OPTION_ENCODING].given)
        encoding_find(task->values[OPTION_ENCODING].text, &dialect->encoding);
    if (!read_start(source, bytes, &dialect->encoding, &start, error))
        return false;
    layout_set_dialect(task, arena, dialect);
    return !dialect->pass_through || dialect->encoding.kind != ENCODING_OTHER ||
           error_refuse(error, "%s is in the encoding %s, which pass_through_mode cannot pass on",
                        source->path, encoding_name(&dialect->encoding));
}

bool layout_skip(const Source *source, const Dialect *dialect, uint64_t lines, Position *position,
                 Error *error)
{
    char bytes[START_BYTES];
    if (!read_start(source, bytes, &(Encoding){0}, position, error))
        return false;
    const Dialect unquoted = dialect_of_lines(dialect);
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
    const Dialect *dialect = &layout->choice.dialect;
    const Span text = block_record_text(block, dialect, 0, arena);
    const unsigned long long line = block->start.line;
    const size_t first = layout->choice.lacks_first_name;
    size_t named = block_field_count(block, 0);
    while (first + named > layout->choice.field_count && named > 0 &&
           span_trim(block_field(block, dialect, 0, named - 1, arena)).length == 0)
        named--;
    if (!block->records[0].fault && first + named != layout->choice.field_count)
        return error_refuse(error,
                            "%s:%llu: expected a header of %zu fields, not %zu; if the file was "
                            "saved with another delimiter, set delimiter",
                            source->path, line, layout->choice.field_count,
                            block_field_count(block, 0));
    if (block->records[0].fault)
        return error_refuse(error,
                            "%s:%llu: the header's quotes are broken; mend them, or set quote",
                            source->path, line);
    if (!utf8_is_valid(text) || memchr(text.data, '\0', text.length))
        return error_refuse(error, "%s:%llu: the header is not text in the encoding %s",
                            source->path, line, encoding_name(&dialect->encoding));
    for (size_t i = 0; i < named; i++) {
        const Span name = span_trim(block_field(block, &layout->choice.dialect, 0, i, arena));
        layout->names[first + i] = arena_copy(arena, name.data, name.length);
    }
    layout->data = block_position(block, 1);
    return true;
}

/* An editor needs the byte-order mark of UTF-16 even where there is no header. */
static bool keep_header(const Source *source, Span header, Arena *arena, Layout *layout,
                        Error *error)
{
    char bytes[START_BYTES];
    Encoding marked = {0};
    Position start;
    if (!read_start(source, bytes, &marked, &start, error))
        return false;
    const size_t mark =
        header.length > 0 || marked.kind != ENCODING_UTF8 ? (size_t)start.offset : 0;
    char *joined = arena_bytes(arena, mark + header.length + 1);
    memcpy(mempcpy(joined, bytes, mark), header.data, header.length);
    layout->header = (Span){joined, mark + header.length};
    return true;
}

/* The hash leaves out the line end, which a file gains when it grows. */
static Hash hash_record(const Block *block)
{
    return hash_of(block->record_count ? span_without_line_end(block_record_bytes(block, 0))
                                       : span_of(""));
}

bool layout_read_record(const Source *source, const Dialect *dialect, Position at, Block *block,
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
    bool ok = layout_skip(source, &choice->dialect, choice->skip, &layout->data, error) &&
              layout_read_record(source, &choice->dialect, layout->data, &block, error);
    layout->header_at = layout->data;
    const bool has_header = ok && choice->header && block.record_count > 0;
    ok = ok && keep_header(source, has_header ? block_record_source(&block, 0) : span_of(""), arena,
                           layout, error);
    if (ok && has_header)
        ok = read_header(&block, source, arena, layout, error) &&
             layout_read_record(source, &choice->dialect, layout->data, &block, error);
    if (ok)
        layout->first_record = hash_record(&block);
    block_free(&block);
    return ok;
}

const char *layout_describe(const LayoutChoice *choice, Arena *arena)
{
    const Dialect *dialect = &choice->dialect;
    const char *name = option_name_of_mark(dialect->delimiter);
    Buffer text = {0};
    buffer_printf(&text, "%zu field%s", choice->field_count, text_plural(choice->field_count));
    if (dialect->format == FORMAT_FIXED)
        buffer_add_text(&text, " of fixed width");
    else if (dialect->format == FORMAT_COPY)
        buffer_add_text(&text, " of COPY text");
    else
        buffer_printf(&text, name ? ", delimiter %s" : ", delimiter \"%s\"",
                      name ? name : dialect->delimiter);
    if (dialect->format == FORMAT_SPREADSHEET)
        buffer_add_text(&text, ", for a spreadsheet");
    if (dialect->padded)
        buffer_add_text(&text, dialect->delimiter[0] == ' ' ? " in runs" : " with spaces after it");
    if (choice->spare_fields > 0)
        buffer_add_text(&text, ", also at the end of each line");
    if (dialect->format == FORMAT_DELIMITED && dialect->quote != '"')
        buffer_printf(&text, dialect->quote == DIALECT_NONE ? ", no quotes" : ", quote %c",
                      dialect->quote);
    if (dialect->escape != DIALECT_NONE)
        buffer_printf(&text, ", escape %c", dialect->escape);
    if (dialect->encoding.kind != ENCODING_UTF8)
        buffer_printf(&text, ", encoding %s", dialect->encoding.name);
    buffer_add_text(&text, choice->header ? ", with a header" : ", no header");
    if (choice->lacks_first_name)
        buffer_add_text(&text, " that lacks the first name");
    if (choice->skip > 0)
        buffer_printf(&text, ", %s line%s passed over", text_count(choice->skip).text,
                      text_plural(choice->skip));
    return arena_adopt(arena, buffer_text(&text));
}
