#include "format/block.h"

#include <stdlib.h>

Span block_unquote(const Dialect *dialect, Span raw, Arena *arena)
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

Span block_field(const Block *block, const Dialect *dialect, size_t record, size_t field,
                 Arena *arena)
{
    const Span raw = block_raw_field(block, dialect, record, field);
    return block_is_quoted(dialect, raw) ? block_unquote(dialect, raw, arena) : raw;
}

bool block_record_is_empty(const Block *block, const Dialect *dialect, size_t record,
                           bool or_blanks)
{
    const size_t count = block_field_count(block, record);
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
    free(block->field_ends);

    arena_free(&block->scratch);
    *block = (Block){0};
}
