#include "io/transcoder.h"

#include <stdlib.h>
#include <sys/param.h>

enum { READ_BYTES = 128 * 1024, LONGEST_CHARACTER = 8 };

Transcoder transcoder_start(uint64_t from)
{
    return (Transcoder){.offset = from, .passed = {from, from}, .decoded = {from, from}};
}

static void forget_passed(Transcoder *transcoder)
{
    buffer_drop_front(&transcoder->bytes, (size_t)(transcoder->passed.source - transcoder->offset));
    transcoder->offset = transcoder->passed.source;
    transcoder->count -= transcoder->next;
    if (transcoder->next > 0)
        memmove(transcoder->landmarks, transcoder->landmarks + transcoder->next,
                transcoder->count * sizeof(Landmark));
    transcoder->next = 0;
}

/* The length of the line or record that starts `bytes`; 0 if its end may not be among them. */
static size_t piece_length(const Dialect *dialect, Span bytes, bool final)
{
    if (dialect->record_length == 0) {
        const size_t length = encoding_line_length(&dialect->encoding, bytes);
        return length == 0 && final ? bytes.length : length;
    }
    const size_t most = dialect->record_length * LONGEST_CHARACTER;
    return bytes.length < most && !final
               ? 0
               : encoding_measure(&dialect->encoding, span_head(bytes, most),
                                  dialect->record_length);
}

bool transcoder_read(Transcoder *transcoder, const Source *source, Extent extent,
                     const Dialect *dialect, size_t wanted, size_t longest, Buffer *text,
                     Error *error)
{
    Landmark *decoded = &transcoder->decoded;
    Buffer *bytes = &transcoder->bytes;
    forget_passed(transcoder);
    for (const uint64_t end = decoded->text + wanted;
         decoded->text < end && decoded->source < extent.end;) {
        const Span rest =
            span_from(buffer_span(bytes), (size_t)(decoded->source - transcoder->offset));
        const uint64_t unread = extent.end - decoded->source - rest.length;
        size_t length = piece_length(dialect, rest, unread == 0 && extent.edge != EDGE_OPEN);
        const bool spoilt = length == 0 && dialect->record_length == 0 && rest.length / 4 > longest;
        if (length == 0 && !spoilt) {
            const size_t more = (size_t)MIN(MAX(rest.length, READ_BYTES), unread);
            transcoder->has_read_all = more == 0;
            if (more == 0)
                return true;
            if (!source_read(source, extent.end - unread, buffer_room(bytes, more), more, error))
                return false;
            bytes->length += more;
            continue;
        }
        length = spoilt ? rest.length / 4 * 4 : length;
        const size_t before = text->length;
        encoding_decode(&dialect->encoding, span_head(rest, length), text);
        *decoded = (Landmark){decoded->text + text->length - before, decoded->source + length};
        RESERVE(transcoder->landmarks, transcoder->capacity, transcoder->count + 1);
        transcoder->landmarks[transcoder->count++] = *decoded;
    }
    transcoder->has_read_all = decoded->source == extent.end;
    return true;
}

uint64_t transcoder_pass(Transcoder *transcoder, uint64_t text_offset)
{
    while (transcoder->next < transcoder->count &&
           transcoder->landmarks[transcoder->next].text <= text_offset)
        transcoder->passed = transcoder->landmarks[transcoder->next++];
    return transcoder->passed.source;
}

Span transcoder_bytes(const Transcoder *transcoder, uint64_t from, uint64_t to)
{
    return span_head(
        span_from(buffer_span(&transcoder->bytes), (size_t)(from - transcoder->offset)),
        (size_t)(to - from));
}

void transcoder_free(Transcoder *transcoder)
{
    buffer_free(&transcoder->bytes);
    free(transcoder->landmarks);
}
