/* The levels are fast ones, so that compression does not hold an extract back more than it must. */
#include "io/packer.h"

#include "base/path.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>

enum { OUTPUT_BYTES = 128 * 1024, MOST_INPUT_BYTES = 1 << 30, GZIP_LEVEL = 2, XZ_PRESET = 1 };

struct Packer {
    struct isal_zstream *gzip;
    ZSTD_CStream *zstd;
    lzma_stream xz;
};

Compression packer_choose(const char *path)
{
    static const char *const extensions[] = {
        [COMPRESSION_GZIP] = ".gz", [COMPRESSION_ZSTD] = ".zst", [COMPRESSION_XZ] = ".xz"};
    const char *extension = strrchr(path_name(path), '.');
    for (Compression kind = COMPRESSION_GZIP; extension && kind <= COMPRESSION_XZ; kind++)
        if (strcasecmp(extension, extensions[kind]) == 0)
            return kind;
    return COMPRESSION_NONE;
}

Span packer_plain_name(const char *path)
{
    return packer_choose(path) ? (Span){path, (size_t)(strrchr(path, '.') - path)} : span_of(path);
}

/* With valid arguments, the libraries fail only for want of memory. */
static void expect(Packer *packer, bool ok)
{
    memory_checked(ok ? packer : NULL);
}

Packer *packer_new(Compression compression)
{
    Packer *packer = memory_zeroed(1, sizeof *packer);
    if (compression == COMPRESSION_GZIP) {
        isal_deflate_init(packer->gzip = memory_zeroed(1, sizeof *packer->gzip));
        packer->gzip->gzip_flag = IGZIP_GZIP;
        packer->gzip->level = GZIP_LEVEL;
        packer->gzip->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
        packer->gzip->level_buf = memory_zeroed(1, packer->gzip->level_buf_size);
    } else if (compression == COMPRESSION_ZSTD) {
        packer->zstd = memory_checked(ZSTD_createCStream());
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, true);
    } else {
        expect(packer, lzma_easy_encoder(&packer->xz, XZ_PRESET, LZMA_CHECK_CRC64) == LZMA_OK);
    }
    return packer;
}

/* Each of these takes from `*in`, adds to `out`, and tells whether the step is complete. */

static bool pack_gzip(Packer *packer, Span *in, PackStep step, Buffer *out)
{
    struct isal_zstream *stream = packer->gzip;
    const Span piece = span_head(*in, MOST_INPUT_BYTES);
    memcpy(&stream->next_in, &piece.data, sizeof stream->next_in); /* which lacks its const */
    stream->avail_in = (uint32_t)piece.length;
    stream->next_out = (uint8_t *)buffer_room(out, OUTPUT_BYTES);
    stream->avail_out = OUTPUT_BYTES;
    stream->flush = step == PACK_FLUSH ? SYNC_FLUSH : NO_FLUSH;
    stream->end_of_stream = step == PACK_END && piece.length == in->length;
    expect(packer, isal_deflate(stream) == COMP_OK);
    *in = span_from(*in, piece.length - stream->avail_in);
    out->length += OUTPUT_BYTES - stream->avail_out;
    return step == PACK_END ? stream->internal_state.state == ZSTATE_END
                            : in->length == 0 && stream->avail_out > 0;
}

static bool pack_zstd(Packer *packer, Span *in, PackStep step, Buffer *out)
{
    static const ZSTD_EndDirective directives[] = {ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end};
    ZSTD_inBuffer input = {in->data, in->length, 0};
    ZSTD_outBuffer output = {buffer_room(out, OUTPUT_BYTES), OUTPUT_BYTES, 0};
    const size_t left = ZSTD_compressStream2(packer->zstd, &output, &input, directives[step]);
    expect(packer, !ZSTD_isError(left));
    *in = span_from(*in, input.pos);
    out->length += output.pos;
    return in->length == 0 && (step == PACK_MORE || left == 0);
}

static bool pack_xz(Packer *packer, Span *in, PackStep step, Buffer *out)
{
    static const lzma_action actions[] = {LZMA_RUN, LZMA_SYNC_FLUSH, LZMA_FINISH};
    lzma_stream *stream = &packer->xz;
    stream->next_in = (const uint8_t *)in->data;
    stream->avail_in = in->length;
    stream->next_out = (uint8_t *)buffer_room(out, OUTPUT_BYTES);
    stream->avail_out = OUTPUT_BYTES;
    const lzma_ret result = lzma_code(stream, actions[step]);
    expect(packer, result != LZMA_MEM_ERROR);
    *in = span_from(*in, in->length - stream->avail_in);
    out->length += OUTPUT_BYTES - stream->avail_out;
    return step == PACK_MORE ? in->length == 0 : result == LZMA_STREAM_END;
}

void packer_add(Packer *packer, Span bytes, PackStep step, Buffer *out)
{
    while (!(packer->gzip   ? pack_gzip
             : packer->zstd ? pack_zstd
                            : pack_xz)(packer, &bytes, step, out)) {
    }
}

void packer_free(Packer *packer)
{
    if (!packer)
        return;
    if (packer->gzip)
        free(packer->gzip->level_buf);
    free(packer->gzip);
    ZSTD_freeCStream(packer->zstd);
    lzma_end(&packer->xz);
    free(packer);
}
