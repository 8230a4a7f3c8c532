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
        .position = from,
        .transcoder = transcoder_start(from.offset),
        .scanner = {.dialect = *dialect,
                    .path = scan_best_path(),
                    .block_bytes = BLOCK_BYTES,
                    .block_records = BLOCK_VALUES / (row_width + 1) + 1,
                    .lookahead = MAX(max_record, LEAST_LOOKAHEAD),
                    .position = from},
    };
}

static bool fill_transcoded(Reader *reader, size_t wanted, ScanInput *input, Error *error)
{
    Buffer *window = &reader->window;
    const size_t held = window->length - reader->head;
    if (held < wanted) {
        buffer_drop_front(window, reader->head);
        reader->head = 0;
        if (!transcoder_read(&reader->transcoder, reader->source, &reader->scanner.dialect,
                             wanted - held, reader->scanner.lookahead, window, error))
            return false;
        memset(buffer_room(window, SCAN_PADDING), 0, SCAN_PADDING);
    }
    *input = (ScanInput){span_from(buffer_span(window), reader->head),
                         reader->transcoder.decoded.source == reader->source->size};
    return true;
}

/* The unscanned bytes: `wanted` or more, unless the source ends first. */
static bool fill(Reader *reader, size_t wanted, ScanInput *input, Error *error)
{
    if (dialect_is_transcoded(&reader->scanner.dialect))
        return fill_transcoded(reader, wanted, input, error);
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

/* Tells a block of transcoded text where its records are in the source. */
static void trace_to_source(Reader *reader, Block *block)
{
    const uint64_t text_start = block->start.offset;
    const uint64_t start = block->start.offset = reader->position.offset;
    RESERVE(block->source_starts, block->source_capacity, block->record_count + 1);
    block->source_starts[0] = 0;
    for (size_t i = 1; i <= block->record_count; i++)
        block->source_starts[i] =
            (uint32_t)(transcoder_pass(&reader->transcoder, text_start + block->records[i].start) -
                       start);
    block->is_transcoded = true;
    block->source_bytes.length = 0;
    buffer_add(&block->source_bytes,
               transcoder_bytes(&reader->transcoder, start, reader->transcoder.passed.source));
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
        if (block->is_transcoded)
            block->dropped = transcoder_pass(&reader->transcoder, reader->scanner.position.offset) -
                             block->start.offset - block->source_starts[1];
        else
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
            if (dialect_is_transcoded(&reader->scanner.dialect))
                trace_to_source(reader, block);
            const bool ok = !cut || drop_line(reader, block, error);
            reader->position = block_position(block, block->record_count);
            return ok;
        }
        wanted = input.bytes.length + MIN(input.bytes.length, lookahead / 4 + 1);
    }
}

void reader_free(Reader *reader)
{
    buffer_free(&reader->window);
    transcoder_free(&reader->transcoder);
}
