/* Records of a set length, and fields that do not reach from one delimiter to the next. */
#include "format/scan.h"

#include <stdlib.h>
#include <sys/param.h>

/* A byte that is not UTF-8 counts as a character. */
static size_t character_length(Span text)
{
    uint32_t character;
    return (unsigned char)text.data[0] < 0x80 ? 1 : MAX(utf8_decode(text, &character), 1);
}

/* Takes up to `*count` positions from `text`, and leaves in `*count` how many it lacked. */
static size_t measure(const Dialect *dialect, Span text, size_t *count)
{
    size_t length = MIN(*count, text.length);
    if (dialect_counts_bytes(dialect) || utf8_is_ascii(span_head(text, length))) {
        *count -= length;
        return length;
    }
    for (length = 0; *count > 0 && length < text.length; --*count)
        length += character_length(span_from(text, length));
    return length;
}

void scan_by_length(const Scanner *scanner, ScanInput input, Block *block)
{
    enum { LONGEST_CHARACTER = 4 };
    RESERVE(block->field_ends, block->field_capacity, scanner->block_records);
    while (block->record_count < scanner->block_records) {
        Record *record = &block->records[block->record_count];
        const Span rest = span_from(input.bytes, record->start);
        size_t lacking = scanner->dialect.record_length;
        const size_t length = measure(&scanner->dialect, rest, &lacking);
        if (length == 0 || record->start >= scanner->block_bytes ||
            (!input.final && length + LONGEST_CHARACTER > rest.length))
            break;
        /* Editors add a line end to a file that has none. */
        if (lacking > 0)
            record->fault = span_without_line_end(rest).length ? FAULT_SHORT : FAULT_EMPTY_ROW;
        const uint32_t end = record->start + (uint32_t)length;
        block->field_ends[block->record_count++] = end;
        record[1] = (Record){end, record->first_field + 1, record->line + 1, 0, 0, FAULT_NONE};
    }
}

/* `offsets` gets where each of the first `most` characters starts, and where the last ends. */
static size_t index_characters(Span line, size_t most, uint32_t *offsets)
{
    size_t count = 0;
    for (offsets[0] = 0; count < most && offsets[count] < line.length; count++)
        offsets[count + 1] =
            offsets[count] + (uint32_t)character_length(span_from(line, offsets[count]));
    return count;
}

void scan_cut_fields(const Dialect *dialect, const char *bytes, Block *block)
{
    size_t width = 0;
    for (size_t i = 0; i < dialect->cut_count; i++)
        width = MAX(width, dialect->cuts[i].end);
    const Span all = {bytes, block->records[block->record_count].start};
    uint32_t *offsets = dialect_counts_bytes(dialect) || utf8_is_ascii(all)
                            ? NULL
                            : memory_zeroed(MIN(width, all.length) + 1, sizeof *offsets);
    RESERVE(block->field_ends, block->field_capacity, block->record_count * dialect->cut_count);
    RESERVE(block->field_starts, block->start_capacity, block->record_count * dialect->cut_count);
    uint32_t field = 0;
    for (Record *record = block->records; record < block->records + block->record_count; record++) {
        const Span whole = {bytes + record->start, record[1].start - record->start};
        const Span line = span_without_line_end(whole);
        const bool indexed = offsets && !utf8_is_ascii(line);
        const size_t length = indexed ? index_characters(line, width, offsets) : line.length;
        record->first_field = field;
        for (size_t i = 0; i < dialect->cut_count && !record->fault; i++) {
            size_t first = MIN(dialect->cuts[i].first, length);
            size_t end = MIN(dialect->cuts[i].end, length);
            first = indexed ? offsets[first] : first;
            end = indexed ? offsets[end] : end;
            const Span text = span_trim((Span){line.data + first, end - first});
            block->field_starts[field] = (uint32_t)(text.data - bytes);
            block->field_ends[field++] = (uint32_t)(text.data + text.length - bytes);
        }
    }
    block->records[block->record_count].first_field = field;
    free(offsets);
}

void scan_trim_fields(const Dialect *dialect, const char *bytes, Block *block)
{
    RESERVE(block->field_starts, block->start_capacity,
            block->records[block->record_count].first_field);
    const bool by_spaces = dialect->delimiter[0] == ' ';
    uint32_t kept = 0;
    for (Record *record = block->records; record < block->records + block->record_count; record++) {
        const uint32_t first = record->first_field;
        uint32_t start = record->start;
        record->first_field = kept;
        for (uint32_t field = first; field < record[1].first_field; field++) {
            const uint32_t next = block->field_ends[field] + (uint32_t)dialect->delimiter_length;
            uint32_t end = block->field_ends[field];
            while (start < end && bytes[start] == ' ')
                start++;
            while (start < end && (unsigned char)bytes[start] == dialect->quote &&
                   bytes[end - 1] == ' ')
                end--;
            /* Spaces at the end of a line begin no field. */
            if (start < end || field == first || !by_spaces) {
                block->field_starts[kept] = start;
                block->field_ends[kept++] = end;
            }
            start = next;
        }
    }
    block->records[block->record_count].first_field = kept;
}
