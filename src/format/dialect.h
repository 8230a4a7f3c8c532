/* How a source marks its records and fields. */
#pragma once

#include "base/utf8.h"
#include "format/encoding.h"

enum { DIALECT_LONGEST_DELIMITER = 15, DIALECT_NONE = -1 };

/* In the order of the option's choices. */
typedef enum { FORMAT_DELIMITED, FORMAT_FIXED, FORMAT_COPY, FORMAT_SPREADSHEET } Format;

/* A field of fixed width: from 0, with `end` the first position after it. */
typedef struct {
    uint32_t first, end;
} Cut;

typedef struct {
    char delimiter[DIALECT_LONGEST_DELIMITER + 1];
    size_t delimiter_length;
    int quote;   /* a byte, or DIALECT_NONE */
    int escape;  /* inside quotes, makes a quote or itself literal; DIALECT_NONE for RFC 4180 */
    bool padded; /* spaces before a field, or after its closing quote, count for nothing */
    Format format;
    const Cut *cuts;
    size_t cut_count;
    size_t record_length; /* 0: records end at line ends */
    Encoding encoding;
    bool pass_through;
} Dialect;

static inline void dialect_set_delimiter(Dialect *dialect, const char *delimiter)
{
    dialect->delimiter_length = strlen(delimiter);
    memcpy(dialect->delimiter, delimiter, dialect->delimiter_length + 1);
}

/* The same source, with each line as one field. A CR ends a line before it can end a field. */
static inline Dialect dialect_of_lines(const Dialect *dialect)
{
    return (Dialect){"\r",
                     1,
                     DIALECT_NONE,
                     DIALECT_NONE,
                     .record_length = dialect->record_length,
                     .encoding = dialect->encoding,
                     .pass_through = dialect->pass_through};
}

/* Whether the source must become UTF-8 before it can be scanned. Else its fields do, afterwards. */
static inline bool dialect_is_transcoded(const Dialect *dialect)
{
    const EncodingKind kind = dialect->encoding.kind;
    return kind != ENCODING_UTF8 && !dialect->pass_through &&
           (kind != ENCODING_SINGLE_BYTE || !utf8_is_ascii(span_of(dialect->delimiter)));
}

static inline bool dialect_decodes_fields(const Dialect *dialect)
{
    return dialect->encoding.kind != ENCODING_UTF8 && !dialect_is_transcoded(dialect);
}

/* Whether a position in a scanned record is a byte, and not a character of UTF-8. */
static inline bool dialect_counts_bytes(const Dialect *dialect)
{
    return dialect->pass_through || dialect_decodes_fields(dialect);
}
