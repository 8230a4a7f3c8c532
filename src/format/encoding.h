/* Character encodings, by way of iconv. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* Decoded text has this, which is not UTF-8, for each byte that was invalid. */
#define ENCODING_INVALID '\xff'

typedef enum {
    ENCODING_UTF8,
    ENCODING_SINGLE_BYTE, /* one byte a character, and ASCII as itself */
    ENCODING_MULTIBYTE,   /* a byte below 0x40 is a character by itself, as in Shift JIS */
    ENCODING_OTHER,       /* UTF-16, EBCDIC, ISO 2022 */
} EncodingKind;

/* Zeroed, it is UTF-8. */
typedef struct {
    EncodingKind kind;
    char name[40];
    char lf[4], cr[4];
    size_t unit; /* the length of those two, unless it is UTF-8 */
} Encoding;

bool encoding_find(const char *name, Encoding *encoding);
const char *encoding_name(const Encoding *encoding);
/* The length of the byte-order mark that starts `bytes`, whose encoding it then sets; else 0. */
size_t encoding_read_mark(Span bytes, Encoding *encoding);
Span encoding_line_feed(const Encoding *encoding);
/* The length of `bytes` up to and with its first LF or CR; 0 if it has none. */
size_t encoding_line_length(const Encoding *encoding, Span bytes);
bool encoding_ends_line(const Encoding *encoding, Span bytes);
/* The length of the first `count` characters, or of all if there are fewer. */
size_t encoding_measure(const Encoding *encoding, Span bytes, size_t count);

/* Adds `bytes` as UTF-8. Any thread may call these. */
void encoding_decode(const Encoding *encoding, Span bytes, Buffer *out);
/* The same, in `arena` unless it is `bytes` itself. */
Span encoding_decoded(const Encoding *encoding, Span bytes, Arena *arena);
/* The same for the start of a file, which may have a byte-order mark. */
Span encoding_decoded_start(const Encoding *encoding, Span bytes, Arena *arena);
/* False if the encoding lacks one of the characters. */
bool encoding_encode(const Encoding *encoding, Span text, Buffer *out);
/* Also false where iconv puts a like character, as code page 932 has for a dash. */
bool encoding_encode_exactly(const Encoding *encoding, Span text, Buffer *out);
