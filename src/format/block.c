#include "format/block.h"

#include <ctype.h>
#include <stdlib.h>

Span block_record_source(const Block *block, size_t record)
{
    if (!block->is_transcoded)
        return block_record_bytes(block, record);
    const uint32_t *starts = &block->source_starts[record];
    return (Span){buffer_span(&block->source_bytes).data + starts[0], starts[1] - starts[0]};
}

Span block_record_text(const Block *block, const Dialect *dialect, size_t record, Arena *arena)
{
    const Span bytes = block_record_bytes(block, record);
    return dialect_decodes_fields(dialect) ? encoding_decoded(&dialect->encoding, bytes, arena)
                                           : bytes;
}

/* Takes up to `most` digits of an escape like \101 or \x41. */
static char take_code(Span *rest, int base, size_t most)
{
    char digits[4] = "";
    for (size_t i = 0; i < most && i < rest->length; i++) {
        const int c = (unsigned char)rest->data[i];
        if (!(base == 8 ? c >= '0' && c <= '7' : isxdigit(c)))
            break;
        digits[i] = (char)c;
    }
    *rest = span_from(*rest, strlen(digits));
    return (char)strtol(digits, NULL, base);
}

/* As "File Formats" in the manual of PostgreSQL's COPY has it. */
static Span unescape(Span raw, Arena *arena)
{
    static const char letters[] = "bfnrtv";
    char *content = arena_bytes(arena, raw.length);
    size_t length = 0;
    while (raw.length > 0) {
        const bool escapes = raw.data[0] == '\\' && raw.length > 1;
        raw = span_from(raw, escapes);
        const char c = raw.data[0];
        const char *letter = escapes && c ? strchr(letters, c) : NULL;
        if (escapes && c >= '0' && c <= '7') {
            content[length++] = take_code(&raw, 8, 3);
            continue;
        }
        raw = span_from(raw, 1);
        if (escapes && c == 'x' && raw.length > 0 && isxdigit((unsigned char)raw.data[0]))
            content[length++] = take_code(&raw, 16, 2);
        else
            content[length++] = (char)(letter ? "\b\f\n\r\t\v"[letter - letters] : c);
    }
    return (Span){content, length};
}

static Span unquote(const Dialect *dialect, Span raw, Arena *arena)
{
    const Span inner = {raw.data + 1, raw.length - 2};
    if (dialect->escape == DIALECT_NONE && !memchr(inner.data, dialect->quote, inner.length))
        return inner;
    char *content = arena_bytes(arena, inner.length);
    size_t length = 0;
    for (size_t i = 0; i < inner.length; i++) {
        const int byte = (unsigned char)inner.data[i];
        const int next = (unsigned char)inner.data[i + 1];
        if (byte == dialect->quote ||
            (byte == dialect->escape && (next == dialect->quote || next == byte)))
            i++;
        content[length++] = inner.data[i];
    }
    return (Span){content, length};
}

Span block_content(const Dialect *dialect, Span raw, Arena *arena)
{
    if (dialect->format == FORMAT_COPY && memchr(raw.data, '\\', raw.length))
        return block_is_null(dialect, raw) ? span_head(raw, 0) : unescape(raw, arena);
    return block_is_quoted(dialect, raw) ? unquote(dialect, raw, arena) : raw;
}

Span block_field(const Block *block, const Dialect *dialect, size_t record, size_t field,
                 Arena *arena)
{
    const Span content =
        block_content(dialect, block_raw_field(block, dialect, record, field), arena);
    return dialect_decodes_fields(dialect) ? encoding_decoded(&dialect->encoding, content, arena)
                                           : content;
}

bool block_record_is_empty(const Block *block, const Dialect *dialect, size_t record,
                           bool or_blanks)
{
    const size_t count = block_field_count(block, record);
    if (dialect->format == FORMAT_FIXED)
        return count > 0 &&
               span_trim(span_without_line_end(block_record_bytes(block, record))).length == 0;
    for (size_t field = 0; field < count; field++) {
        const Span raw = block_raw_field(block, dialect, record, field);
        if ((or_blanks ? span_trim(raw) : raw).length > 0)
            return false;
    }
    return count > 0;
}

void block_free(Block *block)
{
    buffer_free(&block->bytes);
    free(block->records);
    free(block->objections);
    free(block->field_ends);
    free(block->field_starts);
    free(block->source_starts);
    buffer_free(&block->source_bytes);

    arena_free(&block->scratch);
    *block = (Block){0};
}
