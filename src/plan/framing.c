#include "plan/framing.h"

#include <sys/param.h>

static Span as_in_blocks(const Dialect *dialect, Span text, Arena *arena)
{
    Buffer bytes = {0};
    if (!encoding_encode(dialect_decodes_fields(dialect) ? &dialect->encoding : &(Encoding){0},
                         text, &bytes))
        bytes.length = 0;
    const Span kept = arena_span(arena, buffer_span(&bytes));
    buffer_free(&bytes);
    return kept;
}

Framing framing_start(const TaskSettings *task, const Source *pipe, const Layout *layout,
                      uint64_t ends_from, Arena *arena)
{
    const Dialect *dialect = &layout->choice.dialect;
    const char *start = task->values[OPTION_STARTSEQ].text;
    const char *end = task->values[OPTION_ENDSEQ].text;
    const Span header =
        span_without_line_end(encoding_decoded_start(&dialect->encoding, layout->header, arena));
    return (Framing){
        .layout = layout,
        .spool = pipe->spool,
        .start = as_in_blocks(dialect, span_of(start ? start : ""), arena),
        .end = as_in_blocks(dialect, span_of(end ? end : ""), arena),
        .header = as_in_blocks(dialect, header, arena),
        .ends_from = ends_from,
        /* A pipe shows no border between two writers if the second opens it before it is empty. */
        .header_anywhere = pipe->pipe == PIPE_NAMED && end && layout->choice.field_count > 1,
    };
}

static bool has_name(const Layout *layout, size_t field, Span text)
{
    return span_is(span_trim(text), layout->names[field + layout->choice.lacks_first_name]);
}

/* Whether the record holds the header's names, and with `*in_order` whether each is in its place.
 */
static bool holds_names(const Layout *layout, Block *block, size_t record, bool *in_order)
{
    const size_t count = layout->choice.field_count - layout->choice.lacks_first_name;
    bool holds = block_field_count(block, record) >= count &&
                 block_field_count(block, record) <= count + layout->choice.spare_fields;
    *in_order = true;
    for (size_t i = 0; holds && i < count; i++) {
        Span text = block_field(block, &layout->choice.dialect, record, i, &block->scratch);
        text = span_from(text, i == 0 && span_starts_with(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
        if (has_name(layout, i, text))
            continue;
        *in_order = holds = false;
        for (size_t j = 0; !holds && j < count; j++)
            holds = has_name(layout, j, text) && !has_name(layout, j, span_of(""));
    }
    return holds;
}

static bool has_half_the_names(const Layout *layout, Block *block, size_t record)
{
    const size_t count = MIN(layout->choice.field_count - layout->choice.lacks_first_name,
                             block_field_count(block, record));
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += !has_name(layout, i, span_of("")) &&
                 has_name(layout, i,
                          block_field(block, &layout->choice.dialect, record, i, &block->scratch));
    return 2 * found >= layout->choice.field_count;
}

static bool is_sequence(Span sequence, Span line, Span bytes)
{
    return sequence.length > 0 && line.length < bytes.length && span_equal(line, sequence);
}

static void end_at(Framing *framing, FramingEnd ending, Block *block, size_t record)
{
    framing->ending = ending;
    framing->ended_at = block_position(block, record);
    framing->rest = block_position(block, record + (ending == FRAMING_ENDSEQ)).offset;
    block->record_count = record;
    block->dropped = 0;
}

void framing_apply(Framing *framing, Block *block)
{
    const bool is_framed = framing->start.length > 0 || framing->end.length > 0;
    framing->follows_start |= spool_edge_at(framing->spool, block->start.offset) != EDGE_OPEN;
    for (size_t i = 0; i < block->record_count && (is_framed || framing->follows_start); i++) {
        Record *record = &block->records[i];
        const Span bytes = block_record_bytes(block, i);
        Span line = span_without_line_end(bytes);
        line = span_from(line, span_starts_with(line, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
        const bool may_be_header =
            framing->header.length > 0 &&
            (framing->follows_start ||
             (framing->header_anywhere && line.length == framing->header.length));
        const bool ends = is_sequence(framing->end, line, bytes);
        const bool is_first = framing->follows_start;
        bool in_order = false;
        framing->follows_start = ends || is_sequence(framing->start, line, bytes);
        if (ends && block_position(block, i).offset >= framing->ends_from)
            end_at(framing, FRAMING_ENDSEQ, block, i);
        else if (framing->follows_start)
            record->fault = FAULT_FRAME;
        else if (record->fault || !may_be_header)
            continue;
        else if (holds_names(framing->layout, block, i, &in_order) && in_order)
            record->fault = FAULT_FRAME;
        else if (holds_names(framing->layout, block, i, &in_order) ||
                 (is_first && has_half_the_names(framing->layout, block, i)))
            end_at(framing, FRAMING_OTHER_HEADER, block, i);
    }
}
