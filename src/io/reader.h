/* Cuts a source into scanned blocks, in order. */
#pragma once

#include "format/scan.h"
#include "io/transcoder.h"

typedef struct {
    const Source *source;
    Position position; /* of the next record */
    Scanner scanner;   /* its offsets are those of the text that it scans */
    Transcoder transcoder;
    Buffer window; /* read but not yet handed out, from `head` on */
    size_t head;
    Extent extent; /* as it was last seen */
    Waiter waiter; /* asked while a pipe has no whole record; a no is EXIT_STOPPED */
} Reader;

/* `row_width` is the number of values that a record will become: it bounds a block's memory. */
Reader reader_start(const Source *source, const Dialect *dialect, Position from, size_t max_record,
                    size_t row_width);
/* A block with no records is the end. */
bool reader_next(Reader *reader, Block *block, Error *error);
void reader_free(Reader *reader);
