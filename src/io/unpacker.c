/* gzip goes through ISA-L, which inflates three times as fast as zlib. */
#include "io/unpacker.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

enum { INPUT_BYTES = 128 * 1024, LARGEST_WINDOW_LOG = 30 };

typedef struct {
    uint8_t *data;
    size_t length;
} Bytes;

struct Unpacker {
    Compression compression;
    ssize_t (*read_input)(void *context, void *out, size_t most);
    void *context;
    uint8_t input[INPUT_BYTES];
    Bytes unread;
    bool at_end;     /* of the file */
    bool at_border;  /* a member has just ended */
    bool is_drained; /* the last step gave nothing */
    struct inflate_state *gzip;
    ZSTD_DStream *zstd;
    lzma_stream xz;
};

Compression unpacker_recognise(Span start)
{
    const bool skippable_frame = start.length >= 4 && (start.data[0] & 0xf0) == 0x50 &&
                                 memcmp(start.data + 1, "*M\x18", 3) == 0;
    if (span_starts_with(start, "\x1f\x8b"))
        return COMPRESSION_GZIP;
    if (span_starts_with(start, "\x28\xb5\x2f\xfd") || skippable_frame)
        return COMPRESSION_ZSTD;
    return span_starts_with(start, "\3757zXZ") ? COMPRESSION_XZ : COMPRESSION_NONE;
}

static void begin_gzip_member(struct inflate_state *state)
{
    isal_inflate_init(state);
    state->crc_flag = ISAL_GZIP;
}

Unpacker *unpacker_new(Compression compression,
                       ssize_t (*input)(void *context, void *out, size_t most), void *context)
{
    Unpacker *unpacker = memory_zeroed(1, sizeof *unpacker);
    unpacker->compression = compression;
    unpacker->read_input = input;
    unpacker->context = context;
    if (compression == COMPRESSION_GZIP) {
        begin_gzip_member(unpacker->gzip = memory_zeroed(1, sizeof *unpacker->gzip));
    } else if (compression == COMPRESSION_ZSTD) {
        unpacker->zstd = memory_checked(ZSTD_createDStream());
        ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    } else if (lzma_stream_decoder(&unpacker->xz, UINT64_C(1) << LARGEST_WINDOW_LOG,
                                   LZMA_CONCATENATED) != LZMA_OK) {
        memory_checked(NULL);
    }
    return unpacker;
}

/* Each of these moves what it can, and returns what is wrong, or NULL. */
static const char *step_gzip(Unpacker *unpacker, Bytes *out)
{
    struct inflate_state *state = unpacker->gzip;
    Bytes *in = &unpacker->unread;
    /* Tapes and some archivers fill the last block with zeros. */
    for (; unpacker->at_border && in->length > 0 && in->data[0] == 0; in->length--)
        in->data++;
    if (unpacker->at_border && in->length == 0)
        return NULL;
    if (unpacker->at_border)
        begin_gzip_member(state);
    state->next_in = in->data;
    state->avail_in = (uint32_t)in->length;
    state->next_out = out->data;
    state->avail_out = (uint32_t)out->length;
    const int result = isal_inflate(state);
    *in = (Bytes){state->next_in, state->avail_in};
    *out = (Bytes){state->next_out, state->avail_out};
    unpacker->at_border = state->block_state == ISAL_BLOCK_FINISH;
    return result == ISAL_DECOMP_OK            ? NULL
           : result == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
           : result == ISAL_INVALID_WRAPPER    ? "something that is not gzip follows its data"
                                               : "its data is invalid";
}

static const char *step_zstd(Unpacker *unpacker, Bytes *out)
{
    ZSTD_inBuffer from = {unpacker->unread.data, unpacker->unread.length, 0};
    ZSTD_outBuffer to = {out->data, out->length, 0};
    if (unpacker->at_border && from.size == 0)
        return NULL;
    const size_t result = ZSTD_decompressStream(unpacker->zstd, &to, &from);
    unpacker->unread = (Bytes){unpacker->unread.data + from.pos, from.size - from.pos};
    *out = (Bytes){out->data + to.pos, to.size - to.pos};
    unpacker->at_border = result == 0;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static const char *step_xz(Unpacker *unpacker, Bytes *out)
{
    lzma_stream *stream = &unpacker->xz;
    if (unpacker->at_border)
        return NULL;
    stream->next_in = unpacker->unread.data;
    stream->avail_in = unpacker->unread.length;
    stream->next_out = out->data;
    stream->avail_out = out->length;
    const lzma_ret result = lzma_code(stream, unpacker->at_end ? LZMA_FINISH : LZMA_RUN);
    unpacker->unread.data += unpacker->unread.length - stream->avail_in;
    unpacker->unread.length = stream->avail_in;
    *out = (Bytes){stream->next_out, stream->avail_out};
    unpacker->at_border = result == LZMA_STREAM_END;
    return result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR ? NULL
           : result == LZMA_MEMLIMIT_ERROR ? "it needs more than 1 GB of memory"
                                           : "its data is invalid";
}

bool unpacker_read(Unpacker *unpacker, void *out, size_t *length, Error *error)
{
    const Compression kind = unpacker->compression;
    const char *name = kind == COMPRESSION_GZIP ? "gzip" : kind == COMPRESSION_ZSTD ? "zstd" : "xz";
    Bytes room = {out, *length};
    while (room.length > 0) {
        ssize_t got = 1;
        if (unpacker->unread.length == 0 && !unpacker->at_end) {
            got = TEMP_FAILURE_RETRY(
                unpacker->read_input(unpacker->context, unpacker->input, INPUT_BYTES));
            if (got < 0 && errno != EAGAIN)
                return error_fail(error, "%m");
            unpacker->unread = (Bytes){unpacker->input, got > 0 ? (size_t)got : 0};
            unpacker->at_end = got == 0;
        }
        const size_t before = room.length;
        /* zstd takes repeated calls without input for a fault. */
        const char *problem = got < 0 && unpacker->is_drained
                                  ? NULL
                                  : (kind == COMPRESSION_GZIP   ? step_gzip
                                     : kind == COMPRESSION_ZSTD ? step_zstd
                                                                : step_xz)(unpacker, &room);
        if (problem)
            return error_fail(error, "the %s stream is corrupt: %s", name, problem);
        unpacker->is_drained = room.length == before;
        if ((unpacker->at_end || got < 0) && room.length == before) {
            *length -= room.length;
            return got < 0 || unpacker->at_border ||
                   error_fail(error, "the %s stream is cut short", name);
        }
    }
    return true;
}

bool unpacker_has_ended(const Unpacker *unpacker)
{
    return unpacker->at_end;
}

void unpacker_free(Unpacker *unpacker)
{
    if (!unpacker)
        return;
    free(unpacker->gzip);
    ZSTD_freeDStream(unpacker->zstd);
    lzma_end(&unpacker->xz);
    free(unpacker);
}
