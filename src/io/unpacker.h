/* Decompresses a file from its start, member after member, and checks every checksum. */
#pragma once

#include "base/error.h"
#include "base/span.h"

typedef enum { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_ZSTD, COMPRESSION_XZ } Compression;

enum { COMPRESSION_MAGIC_BYTES = 6 };

typedef struct Unpacker Unpacker;

/* By the first bytes of a file. */
Compression unpacker_recognise(Span start);
/* Borrows `fd`, and does not move its offset. */
Unpacker *unpacker_new(Compression compression, int fd);
/* Fills `out`, and lowers `*length` only at the end. The error does not name the file. */
bool unpacker_read(Unpacker *unpacker, char *out, size_t *length, Error *error);
void unpacker_free(Unpacker *unpacker);
