/* A source as UTF-8, a line at a time, so that every record's own bytes are still known. */
#pragma once

#include "format/dialect.h"
#include "io/source.h"

typedef struct {
    uint64_t text, source; /* offsets of the same place */
} Landmark;

typedef struct {
    Buffer bytes;      /* of the source, from `offset` on */
    uint64_t offset;   /* in the source */
    bool has_read_all; /* of the extent */
    Landmark passed, decoded;
    Landmark *landmarks; /* between those two */
    size_t next, count, capacity;
} Transcoder;

/* Offsets in the text start at `from` too. */
Transcoder transcoder_start(uint64_t from);
/* Adds `wanted` bytes of text or more, unless the extent ends. A longer line than `longest` is
 * spoilt. */
bool transcoder_read(Transcoder *transcoder, const Source *source, Extent extent,
                     const Dialect *dialect, size_t wanted, size_t longest, Buffer *text,
                     Error *error);
/* The offset in the source of the last line start up to this one in the text. It only goes forward.
 */
uint64_t transcoder_pass(Transcoder *transcoder, uint64_t text_offset);
/* The source's bytes between two offsets that have been passed since the last read. */
Span transcoder_bytes(const Transcoder *transcoder, uint64_t from, uint64_t to);
void transcoder_free(Transcoder *transcoder);
