/*
 * Typed values to records: the mirror of convert.h. A row is written only if a load with the same
 * settings would read it back as it is. A spreadsheet is the exception, whose text may gain a '.
 */
#pragma once

#include "format/convert.h"

enum { WRITER_STARTSEQ, WRITER_ENDSEQ, WRITER_HEADER, WRITER_MOST_RESERVED };

typedef struct {
    /* A column's `field` is its place in a row. Of fixed width, it has the cut of its own index. */
    RowFormat format;
    Span line_end;
    bool takes_any_bytes; /* text is not checked against the encoding */
    /* Lines that no record may read as: the sequences, then the header. They may be empty. */
    Span reserved[WRITER_MOST_RESERVED];

    /* The rest is for writer_prepare. */
    uint8_t classes[256];
    bool *is_plain; /* for each column: its numbers and dates need no second look */
    size_t width;   /* of a fixed record */
    Buffer text, encoded;
    Arena scratch;
} Writer;

typedef struct {
    Fault code;
    size_t column; /* SIZE_MAX if it is about the whole row */
    const char *reason;
    const char *hint; /* a setting that would let it be written; else NULL */
} WriterFault;

void writer_prepare(Writer *writer);
/* Adds nothing if it fails. The fault's text lasts until the next call. */
bool writer_add_row(Writer *writer, const Value *row, Buffer *out, WriterFault *fault);
/* Also reserves the line. In fixed width, the names are cut to fit. */
bool writer_add_header(Writer *writer, Arena *arena, Buffer *out, WriterFault *fault);
/* `line` must be one that the encoding can hold. */
void writer_add_line(const Writer *writer, Span line, Buffer *out);
void writer_free(Writer *writer);
