#include "format/encoding.h"

#include "base/utf8.h"

#include <errno.h>
#include <iconv.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_GROWTH = 4, SLACK = 16, EBCDIC_NEW_LINE = 0x15 };

typedef enum { TO_UTF8, FROM_UTF8, TO_UTF32, DIRECTION_COUNT } Direction;

/* A descriptor has state, so each thread keeps its own, for the encoding that it used last. */
typedef struct {
    char name[sizeof(((Encoding *)0)->name)];
    iconv_t descriptors[DIRECTION_COUNT]; /* NULL until needed */
    Buffer scratch;
} Converters;

static pthread_key_t converters_key;

static void close_descriptors(Converters *converters)
{
    for (Direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        if (converters->descriptors[direction])
            iconv_close(converters->descriptors[direction]);
        converters->descriptors[direction] = NULL;
    }
}

static void free_converters(void *converters)
{
    close_descriptors(converters);
    buffer_free(&((Converters *)converters)->scratch);
    free(converters);
}

static void make_key(void)
{
    pthread_key_create(&converters_key, free_converters);
}

static Converters *converters_for(const Encoding *encoding)
{
    static pthread_once_t made = PTHREAD_ONCE_INIT;
    pthread_once(&made, make_key);
    Converters *converters = pthread_getspecific(converters_key);
    if (!converters)
        pthread_setspecific(converters_key, converters = memory_zeroed(1, sizeof *converters));
    if (strcmp(converters->name, encoding->name) != 0) {
        close_descriptors(converters);
        memcpy(converters->name, encoding->name, sizeof converters->name);
    }
    return converters;
}

/* NULL if iconv does not know the encoding. */
static iconv_t descriptor_for(const Encoding *encoding, Direction direction)
{
    iconv_t *descriptor = &converters_for(encoding)->descriptors[direction];
    if (!*descriptor) {
        const char *name = encoding_name(encoding);
        *descriptor = direction == FROM_UTF8
                          ? iconv_open(name, "UTF-8")
                          : iconv_open(direction == TO_UTF8 ? "UTF-8" : "UTF-32LE", name);
        *descriptor = (intptr_t)*descriptor == -1 ? NULL : *descriptor;
    }
    return *descriptor;
}

/* Converts from `in` into at most `room` bytes, and with `in` NULL ends the shift state. */
static int convert_some(iconv_t descriptor, Span *in, size_t room, Buffer *out)
{
    char *to = buffer_room(out, room);
    union {
        const char *constant;
        char *as_iconv_wants;
    } from = {in ? in->data : NULL};
    const size_t result =
        iconv(descriptor, in ? &from.as_iconv_wants : NULL, in ? &in->length : NULL, &to, &room);
    const int problem = result == 0 ? 0 : result == (size_t)-1 ? errno : EILSEQ;
    if (in)
        in->data = from.constant;
    out->length = (size_t)(to - out->data);
    return problem;
}

/* Returns 0, or why it stopped before the end of `in`. */
static int convert(iconv_t descriptor, Span *in, Buffer *out)
{
    int problem;
    while ((problem = convert_some(descriptor, in, in->length * MOST_GROWTH + SLACK, out)) ==
           E2BIG) {
    }
    convert_some(descriptor, NULL, SLACK, out);
    return problem;
}

static bool is_ebcdic(const Encoding *encoding)
{
    return encoding->unit == 1 && encoding->lf[0] != '\n';
}

/* Mainframes end lines with NL, which iconv makes U+0085. */
static void make_new_lines_feeds(Buffer *text, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < text->length; i++) {
        const bool is_new_line = span_starts_with(span_from(buffer_span(text), i), "\xc2\x85");
        i += is_new_line;
        text->data[kept++] = (char)(is_new_line ? '\n' : text->data[i]);
    }
    text->length = kept;
}

static void pass_unit(const Encoding *encoding, Span *bytes)
{
    *bytes = span_from(*bytes, span_head(*bytes, encoding->unit).length);
}

void encoding_decode(const Encoding *encoding, Span bytes, Buffer *out)
{
    if (encoding->kind == ENCODING_UTF8) {
        buffer_add(out, bytes);
        return;
    }
    iconv_t descriptor = memory_checked(descriptor_for(encoding, TO_UTF8));
    const size_t first = out->length;
    const bool has_new_lines =
        is_ebcdic(encoding) && memchr(bytes.data, EBCDIC_NEW_LINE, bytes.length);
    while (bytes.length > 0 && convert(descriptor, &bytes, out) != 0) {
        buffer_add_char(out, ENCODING_INVALID);
        pass_unit(encoding, &bytes);
    }
    if (has_new_lines)
        make_new_lines_feeds(out, first);
}

Span encoding_decoded(const Encoding *encoding, Span bytes, Arena *arena)
{
    if (encoding->kind == ENCODING_UTF8 ||
        (encoding->kind != ENCODING_OTHER && utf8_is_ascii(bytes)))
        return bytes;
    Buffer *scratch = &converters_for(encoding)->scratch;
    scratch->length = 0;
    encoding_decode(encoding, bytes, scratch);
    return arena_span(arena, buffer_span(scratch));
}

Span encoding_decoded_start(const Encoding *encoding, Span bytes, Arena *arena)
{
    Encoding marked = *encoding;
    const size_t mark = encoding_read_mark(bytes, &marked);
    return encoding_decoded(&marked, span_from(bytes, mark), arena);
}

bool encoding_encode(const Encoding *encoding, Span text, Buffer *out)
{
    if (encoding->kind == ENCODING_UTF8) {
        buffer_add(out, text);
        return true;
    }
    return convert(memory_checked(descriptor_for(encoding, FROM_UTF8)), &text, out) == 0;
}

bool encoding_encode_exactly(const Encoding *encoding, Span text, Buffer *out)
{
    const size_t start = out->length;
    if (!encoding_encode(encoding, text, out))
        return false;
    if (encoding->kind == ENCODING_UTF8 || encoding->unit > 1)
        return true;
    Buffer *back = &converters_for(encoding)->scratch;
    back->length = 0;
    encoding_decode(encoding, span_from(buffer_span(out), start), back);
    return span_equal(buffer_span(back), text);
}

size_t encoding_measure(const Encoding *encoding, Span bytes, size_t count)
{
    enum { UTF32_BYTES = 4 };
    iconv_t descriptor = memory_checked(descriptor_for(encoding, TO_UTF32));
    Buffer *scratch = &converters_for(encoding)->scratch;
    Span rest = bytes;
    while (count > 0 && rest.length > 0) {
        scratch->length = 0;
        const int problem = convert_some(descriptor, &rest, count * UTF32_BYTES, scratch);
        count -= scratch->length / UTF32_BYTES;
        if (problem == E2BIG || count == 0 || rest.length == 0)
            break;
        pass_unit(encoding, &rest);
        count--;
    }
    convert_some(descriptor, NULL, SLACK, scratch);
    return bytes.length - rest.length;
}

static EncodingKind kind_of(const Encoding *encoding, Buffer *out)
{
    static const char beyond_ascii[] = "é\xf0\x9f\x98\x80";
    out->length = 0;
    if (encoding_encode(encoding, span_of(beyond_ascii), out) &&
        span_equal(buffer_span(out), span_of(beyond_ascii)))
        return ENCODING_UTF8;
    EncodingKind kind = ENCODING_SINGLE_BYTE;
    for (int byte = 0; byte < 256; byte++) {
        Span one = {&(char){(char)byte}, 1};
        out->length = 0;
        const int problem = convert(descriptor_for(encoding, TO_UTF8), &one, out);
        const bool is_itself = out->length == 1 && out->data[0] == byte;
        if (byte < 0x40 && !is_itself)
            return ENCODING_OTHER;
        if (problem == EINVAL)
            kind = ENCODING_MULTIBYTE;
        else if (byte < 0x80 && !is_itself && kind == ENCODING_SINGLE_BYTE)
            kind = ENCODING_OTHER;
    }
    return kind;
}

bool encoding_find(const char *name, Encoding *encoding)
{
    *encoding = (Encoding){0};
    if (strcasecmp(name, "utf-8") == 0)
        return true;
    /* "//IGNORE" would drop bytes, and UTF-7 can hide a line end. */
    if (!name[0] || strlen(name) >= sizeof encoding->name || strchr(name, '/') ||
        strcasestr(name, "utf-7") || strcasestr(name, "utf7"))
        return false;
    encoding->kind = ENCODING_OTHER;
    snprintf(encoding->name, sizeof encoding->name, "%s", name);
    if (!descriptor_for(encoding, TO_UTF8) || !descriptor_for(encoding, FROM_UTF8))
        return false;
    Buffer out = {0};
    Encoding marked = {0};
    bool ok = encoding_encode(encoding, span_of("\n\r"), &out);
    if (ok && encoding_read_mark(buffer_span(&out), &marked) > 0) {
        *encoding = marked; /* a name like UTF-16 leaves the order of bytes to the machine */
    } else if ((ok = ok && out.length <= 2 * sizeof encoding->lf)) {
        encoding->unit = out.length / 2;
        memcpy(encoding->lf, out.data, encoding->unit);
        memcpy(encoding->cr, out.data + encoding->unit, encoding->unit);
        encoding->kind = kind_of(encoding, &out);
    }
    if (encoding->kind == ENCODING_UTF8)
        *encoding = (Encoding){0};
    buffer_free(&out);
    return ok;
}

const char *encoding_name(const Encoding *encoding)
{
    return encoding->name[0] ? encoding->name : "UTF-8";
}

size_t encoding_read_mark(Span bytes, Encoding *encoding)
{
    static const struct {
        Span mark;
        Encoding encoding;
    } marks[] = {
        {{UTF8_BOM, 3}, {0}},
        {{"\xff\xfe\0\0", 4}, {ENCODING_OTHER, "UTF-32LE", {'\n'}, {'\r'}, 4}},
        {{"\0\0\xfe\xff", 4}, {ENCODING_OTHER, "UTF-32BE", {0, 0, 0, '\n'}, {0, 0, 0, '\r'}, 4}},
        {{"\xff\xfe", 2}, {ENCODING_OTHER, "UTF-16LE", {'\n'}, {'\r'}, 2}},
        {{"\xfe\xff", 2}, {ENCODING_OTHER, "UTF-16BE", {0, '\n'}, {0, '\r'}, 2}},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (span_equal(span_head(bytes, marks[i].mark.length), marks[i].mark)) {
            *encoding = marks[i].encoding;
            return marks[i].mark.length;
        }
    }
    return 0;
}

Span encoding_line_feed(const Encoding *encoding)
{
    return encoding->unit ? (Span){encoding->lf, encoding->unit} : span_of("\n");
}

static bool is_line_unit(const Encoding *encoding, const char *at)
{
    if (is_ebcdic(encoding) && *at == EBCDIC_NEW_LINE)
        return true;
    if (encoding->unit == 0)
        return is_line_end(*at);
    return (*at == encoding->lf[0] && memcmp(at, encoding->lf, encoding->unit) == 0) ||
           (*at == encoding->cr[0] && memcmp(at, encoding->cr, encoding->unit) == 0);
}

size_t encoding_line_length(const Encoding *encoding, Span bytes)
{
    const size_t unit = encoding_line_feed(encoding).length;
    for (size_t end = unit; end <= bytes.length; end += unit)
        if (is_line_unit(encoding, bytes.data + end - unit))
            return end;
    return 0;
}

bool encoding_ends_line(const Encoding *encoding, Span bytes)
{
    const size_t unit = encoding_line_feed(encoding).length;
    return bytes.length >= unit && is_line_unit(encoding, bytes.data + bytes.length - unit);
}
