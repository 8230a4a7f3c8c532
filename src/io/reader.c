#include "io/reader.h"

#include <sys/param.h>

enum {
    BLOCK_BYTES = 256 * 1024, /* with its index and values, a block stays in one core's cache */
    BLOCK_VALUES = 32 * 1024,
    /* Even under a small max_record, a long record is rejected whole, not line by line. */
    LEAST_LOOKAHEAD = 16 * 1024 * 1024,
};

Reader reader_start(const Source *source, const Dialect *dialect, Position from, size_t max_record,
                    size_t row_width)
{
    return (Reader){
        .source = source,
        .scanner = {.dialect = *dialect,
                    .path = scan_best_path(),
                    .block_bytes = BLOCK_BYTES,
                    .block_records = BLOCK_VALUES / (row_width + 1) + 1,
                    .lookahead = MAX(max_record, LEAST_LOOKAHEAD),
                    .position = from},
    };
}

/* The unscanned bytes: `wanted` or more, unless the source ends first. */
static bool fill(Reader *reader, size_t wanted, ScanInput *input, Error *error)
{
    Buffer *window = &reader->window;
    const size_t held = window->length - reader->head;
    const uint64_t offset = reader->scanner.position.offset + held;
    const uint64_t unread = reader->source->size - offset;
    const size_t more = held < wanted ? (size_t)MIN(wanted - held, unread) : 0;
    if (more > 0 || held == 0) {
        buffer_drop_front(window, reader->head);
        reader->head = 0;
        char *room = buffer_room(window, more + SCAN_PADDING);
        if (!source_read(reader->source, offset, room, more, error))
            return false;
        memset(room + more, 0, SCAN_PADDING);
        window->length += more;
    }
    *input = (ScanInput){span_from(buffer_span(window), reader->head), more == unread};
    return true;
}

/* Gives the block its `length` bytes, copying whichever of it and the remainder is smaller. */
static void hand_over(Reader *reader, Block *block, size_t length)
{
    const Span held = span_from(buffer_span(&reader->window), reader->head);
    block->bytes.length = 0;
    if (reader->head > 0 || length < held.length / 2) {
        buffer_add(&block->bytes, span_head(held, length));
        memset(buffer_room(&block->bytes, SCAN_PADDING), 0, SCAN_PADDING);
        reader->head += length;
        return;
    }
    const Buffer spare = block->bytes;
    block->bytes = reader->window;
    block->bytes.length = length;
    reader->window = spare;
    buffer_add(&reader->window, span_from(held, length));
    memset(buffer_room(&reader->window, SCAN_PADDING), 0, SCAN_PADDING);
}

/* Passes over the rest of an over-long line, without holding it. */
static bool drop_line(Reader *reader, Block *block, Error *error)
{
    for (bool ended = false; !ended;) {
        ScanInput input;
        if (!fill(reader, BLOCK_BYTES, &input, error))
            return false;
        const char *bytes = input.bytes.data;
        const size_t limit = input.bytes.length - !input.final; /* the LF of a CRLF is in sight */
        size_t length = 0;
        while (length < limit && bytes[length] != '\n' && bytes[length] != '\r')
            length++;
        ended = length < limit || input.final;
        if (length < limit)
            length += span_starts_with(span_from(input.bytes, length), "\r\n") ? 2 : 1;
        reader->head += length;
        reader->scanner.position.offset += length;
        block->dropped += length;
    }
    return true;
}

bool reader_next(Reader *reader, Block *block, Error *error)
{
    const size_t lookahead = reader->scanner.lookahead;
    for (size_t wanted = reader->scanner.block_bytes;;) {
        ScanInput input;
        if (!fill(reader, wanted, &input, error))
            return false;
        bool cut;
        const size_t length = scan_block(&reader->scanner, input, block, &cut);
        if (length > 0 || input.final) {
            hand_over(reader, block, length);
            return !cut || drop_line(reader, block, error);
        }
        wanted = input.bytes.length + MIN(input.bytes.length, lookahead / 4 + 1);
    }
}

void reader_free(Reader *reader)
{
    buffer_free(&reader->window);
}
