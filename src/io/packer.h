/* Compresses a stream, with a checksum. */
#pragma once

#include "base/buffer.h"
#include "io/unpacker.h"

typedef struct Packer Packer;

typedef enum {
    PACK_MORE,
    PACK_FLUSH, /* a reader can have all that came so far */
    PACK_END,
} PackStep;

/* By a file's extension. */
Compression packer_choose(const char *path);
/* Without such an extension. */
Span packer_plain_name(const char *path);
Packer *packer_new(Compression compression);
void packer_add(Packer *packer, Span bytes, PackStep step, Buffer *out);
/* `packer` may be NULL. */
void packer_free(Packer *packer);
