/* What the files of the writer share. */
#pragma once

#include "format/writer.h"

typedef enum {
    CLASS_SPECIAL = 1, /* calls for quotes, or in COPY text for a backslash */
    CLASS_ESCAPED = 2, /* inside quotes */
    CLASS_BEYOND_ASCII = 4,
} ByteClass;

/* Whether a record is put together in its final encoding, and not in UTF-8. */
static inline bool writer_builds_encoded(const Writer *writer)
{
    const Dialect *dialect = &writer->format.dialect;
    return dialect->pass_through && dialect->encoding.kind != ENCODING_UTF8;
}

static inline unsigned writer_classify(const Writer *writer, Span text)
{
    unsigned classes = 0;
    for (size_t i = 0; i < text.length; i++)
        classes |= writer->classes[(unsigned char)text.data[i]];
    return classes;
}

/* Is false. */
bool writer_refuse(WriterFault *fault, Fault code, const char *reason, const char *hint);
/* The content of a field, and its ByteClass bits. It lasts until the next field. */
bool writer_spell(Writer *writer, const Converter *column, const Value *value, Span *text,
                  unsigned *classes, WriterFault *fault);
/* These add a record without its line end. With `disguised`, its first value is quoted. */
bool writer_add_delimited(Writer *writer, const Value *row, bool disguised, Buffer *out,
                          WriterFault *fault);
bool writer_add_fixed(Writer *writer, const Value *row, Buffer *out, WriterFault *fault);
