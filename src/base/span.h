/* Borrowed bytes, which need not end in a NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *data;
    size_t length;
} Span;

/* For "%.*s". */
#define SPAN_ARGS(span) (int)(span).length, (span).data

static inline Span span_of(const char *text)
{
    return (Span){text, strlen(text)};
}

static inline Span span_from(Span span, size_t start)
{
    return (Span){span.data + start, span.length - start};
}

static inline Span span_head(Span span, size_t most)
{
    return (Span){span.data, span.length < most ? span.length : most};
}

static inline bool span_equal(Span a, Span b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

/* Ignores ASCII case. */
static inline bool span_is(Span span, const char *word)
{
    return span.length == strlen(word) && strncasecmp(span.data, word, span.length) == 0;
}

static inline bool span_starts_with(Span span, const char *prefix)
{
    return span_equal(span_head(span, strlen(prefix)), span_of(prefix));
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool is_line_end(int c)
{
    return c == '\n' || c == '\r';
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline Span span_trim(Span span)
{
    while (span.length > 0 && is_blank(span.data[0]))
        span = span_from(span, 1);
    while (span.length > 0 && is_blank(span.data[span.length - 1]))
        span.length--;
    return span;
}

static inline Span span_without_line_end(Span span)
{
    while (span.length > 0 && is_line_end(span.data[span.length - 1]))
        span.length--;
    return span;
}

/* Takes a line from `rest`, and passes over its LF, CRLF or CR. */
static inline Span span_take_line(Span *rest)
{
    size_t length = 0;
    while (length < rest->length && !is_line_end(rest->data[length]))
        length++;
    const Span line = span_head(*rest, length);
    *rest = span_from(*rest, length);
    *rest = span_from(*rest, span_starts_with(*rest, "\r\n") ? 2 : rest->length > 0);
    return line;
}

/* Takes from `rest` the bytes up to `separator`, or all of them, and passes over the separator. */
static inline Span span_cut(Span *rest, char separator)
{
    const char *found = rest->length ? memchr(rest->data, separator, rest->length) : NULL;
    const Span piece = {rest->data, found ? (size_t)(found - rest->data) : rest->length};
    *rest = span_from(*rest, piece.length + (found != NULL));
    return piece;
}
