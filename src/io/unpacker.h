/* Decompresses a file from its start, member after member, and checks every checksum. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <sys/types.h>

typedef enum { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_ZSTD, COMPRESSION_XZ } Compression;

enum { COMPRESSION_MAGIC_BYTES = 6 };

typedef struct Unpacker Unpacker;

/* By the first bytes of a file. */
Compression unpacker_recognise(Span start);
/* `input` acts as read(2) does, and may fail with EAGAIN. */
Unpacker *unpacker_new(Compression compression,
                       ssize_t (*input)(void *context, void *out, size_t most), void *context);
/* Fills `out`, and lowers `*length` only at the end or at EAGAIN. The error does not name the file.
 */
bool unpacker_read(Unpacker *unpacker, void *out, size_t *length, Error *error);
bool unpacker_has_ended(const Unpacker *unpacker);
void unpacker_free(Unpacker *unpacker);
