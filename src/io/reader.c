#include "io/reader.h"

#include "base/clock.h"

#include <sys/param.h>

enum {
    BLOCK_BYTES = 256 * 1024, /* with its index and values, a block stays in one core's cache */
    BLOCK_VALUES = 32 * 1024,
    /* Even under a small max_record, a long record is rejected whole, not line by line. */
    LEAST_LOOKAHEAD = 16 * 1024 * 1024,
    LONGEST_PIPED_LINE = 1 << 30, /* the spool must hold it whole */
};

static const double wait_seconds = 0.02;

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
        if (!transcoder_read(&reader->transcoder, reader->source, reader->extent,
                             &reader->scanner.dialect, wanted - held, reader->scanner.lookahead,
                             window, error))
            return false;
        memset(buffer_room(window, SCAN_PADDING), 0, SCAN_PADDING);
    }
    *input = (ScanInput){span_from(buffer_span(window), reader->head),
                         held < wanted ? reader->transcoder.has_read_all
                                       : reader->transcoder.decoded.source == reader->extent.end};
    return true;
}

/* The unscanned bytes: `wanted` or more, unless the extent ends first, which `final` then says. */
static bool fill(Reader *reader, size_t wanted, ScanInput *input, Error *error)
{
    reader->extent = source_extent(reader->source, reader->position.offset);
    if (dialect_is_transcoded(&reader->scanner.dialect))
        return fill_transcoded(reader, wanted, input, error);
    Buffer *window = &reader->window;
    const size_t held = window->length - reader->head;
    const uint64_t offset = reader->scanner.position.offset + held;
    const uint64_t unread = reader->extent.end - offset;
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

static bool has_news(const Reader *reader)
{
    return spool_await(reader->source->spool, reader->position.offset, reader->extent,
                       clock_now() + wait_seconds);
}

static bool await_more(const Reader *reader, Error *error)
{
    while (!has_news(reader))
        if (!waiter_goes_on(reader->waiter))
            return error_set(error, EXIT_STOPPED, "stopped");
    return true;
}

static bool is_growing(const Reader *reader)
{
    return reader->extent.edge == EDGE_OPEN && !reader->extent.is_last;
}

/* Passes over the rest of an over-long line, without holding it. */
static bool drop_line(Reader *reader, Block *block, Error *error)
{
    for (bool ended = false; !ended;) {
        ScanInput input;
        if (!fill(reader, BLOCK_BYTES, &input, error))
            return false;
        const bool is_starved = input.final && is_growing(reader);
        input.final &= !is_starved;
        const char *bytes = input.bytes.data;
        const size_t limit =
            input.bytes.length -
            (!input.final && span_without_line_end(input.bytes).length + 1 == input.bytes.length &&
             bytes[input.bytes.length - 1] == '\r'); /* the LF of a CRLF is in sight */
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
        if (reader->source->spool && block->dropped > LONGEST_PIPED_LINE)
            return error_fail(error, "%s has a line of more than 1 GB",
                              source_name(reader->source));
        if (!ended && is_starved && !await_more(reader, error))
            return false;
    }
    return true;
}

/* Makes one record of all that a writer left. */
static size_t take_unfinished(Scanner *scanner, Span bytes, Block *block)
{
    uint32_t lines = 0;
    for (Span rest = bytes; rest.length > 0; lines++)
        span_take_line(&rest);
    block->records[0].fault = FAULT_UNFINISHED;
    block->records[block->record_count = 1] =
        (Record){.start = (uint32_t)bytes.length, .line = lines};
    scanner->position = block_position(block, 1);
    return bytes.length;
}

/* `input.final` is about the extent. A writer that left at a line end has ended as a file does. */
static size_t scan_extent(Reader *reader, ScanInput input, Block *block, bool *cut)
{
    const Edge edge = input.final ? reader->extent.edge : EDGE_OPEN;
    input.final =
        edge == EDGE_WHOLE ||
        (edge == EDGE_CUT && span_without_line_end(input.bytes).length < input.bytes.length);
    const size_t length = scan_block(&reader->scanner, input, block, cut);
    return length == 0 && edge == EDGE_CUT ? take_unfinished(&reader->scanner, input.bytes, block)
                                           : length;
}

bool reader_next(Reader *reader, Block *block, Error *error)
{
    const size_t lookahead = reader->scanner.lookahead;
    for (size_t wanted = reader->scanner.block_bytes;;) {
        ScanInput input;
        if (!fill(reader, wanted, &input, error))
            return false;
        bool cut;
        const size_t length = scan_extent(reader, input, block, &cut);
        if (length > 0 || (input.final && !is_growing(reader))) {
            hand_over(reader, block, length);
            if (dialect_is_transcoded(&reader->scanner.dialect))
                trace_to_source(reader, block);
            const bool ok = !cut || drop_line(reader, block, error);
            reader->position = block_position(block, block->record_count);
            return ok;
        }
        /* Each try scans the record from its start, so a long one is left to grow for a moment. */
        if (input.final && input.bytes.length > BLOCK_BYTES)
            clock_sleep(wait_seconds);
        if (input.final && !await_more(reader, error))
            return false;
        if (input.final && input.bytes.length > BLOCK_BYTES && !waiter_goes_on(reader->waiter))
            return error_set(error, EXIT_STOPPED, "stopped");
        wanted = MAX(wanted, input.bytes.length + MIN(input.bytes.length, lookahead / 4 + 1));
    }
}

void reader_free(Reader *reader)
{
    buffer_free(&reader->window);
    transcoder_free(&reader->transcoder);
}
