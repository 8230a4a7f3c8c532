/*
 * A block is a run of whole records, and all that is known about them. The scanner fills `bytes`,
 * `records` and `field_ends`; conversion adds verdicts. Blocks are reused, so a load
 * allocates nothing per row.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "format/dialect.h"
#include "format/fault.h"
#include "format/value.h"

/* A place between two records. Lines count from 1. */
typedef struct {
    uint64_t offset;
    uint64_t line;
} Position;

typedef struct {
    uint32_t start;       /* in `bytes` */
    uint32_t first_field; /* in `field_ends` */
    uint32_t line;        /* after the block's first */
    uint16_t column;      /* where `fault` lies, if in a value */
    uint8_t partition;    /* from 0 */
    uint8_t fault;        /* a Fault */
} Record;

/* Why a record has FAULT_PLUGIN. The column and the value may be empty. */
typedef struct {
    const char *column, *reason;
    Span value;
} Objection;

typedef struct {
    Buffer bytes; /* followed by eight more that can be read */
    /* Where `bytes` is the source made UTF-8: its own, and where each record starts in those. */
    bool is_transcoded;
    Buffer source_bytes;
    uint32_t *source_starts;
    size_t source_capacity;
    Position start;
    uint64_t dropped; /* bytes of an over-long last record that are not in `bytes` */

    Record *records; /* with one more at the end, which marks where the last one stops */
    size_t record_count, record_capacity;
    uint32_t *field_ends;
    size_t field_capacity;
    bool has_starts; /* else a field starts after the delimiter that ends the last */
    uint32_t *field_starts;
    size_t start_capacity;

    Objection *objections; /* by record */
    size_t objection_capacity;

    Arena scratch; /* values that are not a slice of `bytes` */
} Block;

/* `record` may be `record_count`, for the end of the block. */
static inline Position block_position(const Block *block, size_t record)
{
    const uint64_t dropped = record == block->record_count ? block->dropped : 0;
    const uint32_t start =
        block->is_transcoded ? block->source_starts[record] : block->records[record].start;
    return (Position){block->start.offset + start + dropped,
                      block->start.line + block->records[record].line};
}

static inline size_t block_field_count(const Block *block, size_t record)
{
    return block->records[record + 1].first_field - block->records[record].first_field;
}

/* With its line end. */
static inline Span block_record_bytes(const Block *block, size_t record)
{
    const uint32_t start = block->records[record].start;
    return (Span){block->bytes.data + start, block->records[record + 1].start - start};
}

/* The same, byte for byte as in the source. */
Span block_record_source(const Block *block, size_t record);
/* The same as UTF-8. */
Span block_record_text(const Block *block, const Dialect *dialect, size_t record, Arena *arena);

/* As written, quotes and all. */
static inline Span block_raw_field(const Block *block, const Dialect *dialect, size_t record,
                                   size_t field)
{
    const uint32_t *end = &block->field_ends[block->records[record].first_field + field];
    const size_t start = block->has_starts ? block->field_starts[end - block->field_ends]
                         : field           ? end[-1] + dialect->delimiter_length
                                           : block->records[record].start;
    return (Span){block->bytes.data + start, *end - start};
}

static inline bool block_is_quoted(const Dialect *dialect, Span raw)
{
    return raw.length > 0 && (unsigned char)raw.data[0] == dialect->quote;
}

/* Whether a field of COPY text is its NULL, whose content is empty. */
static inline bool block_is_null(const Dialect *dialect, Span raw)
{
    return dialect->format == FORMAT_COPY && span_equal(raw, span_of("\\N"));
}

/* Without its quotes and escapes, but not yet decoded. */
Span block_content(const Dialect *dialect, Span raw, Arena *arena);
/* The content of a field, as UTF-8. */
Span block_field(const Block *block, const Dialect *dialect, size_t record, size_t field,
                 Arena *arena);
/* Whether a record holds only delimiters. With `or_blanks`, spaces and tabs count for nothing. */
bool block_record_is_empty(const Block *block, const Dialect *dialect, size_t record,
                           bool or_blanks);
void block_free(Block *block);
