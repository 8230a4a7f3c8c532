/* Growable bytes. A zeroed Buffer is empty. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

typedef struct {
    char *data;
    size_t length;
    size_t capacity;
} Buffer;

/* Room for `extra` more bytes and a NUL. The caller fills it, then adds to `length`. */
static inline char *buffer_room(Buffer *buffer, size_t extra)
{
    RESERVE(buffer->data, buffer->capacity, buffer->length + extra + 1);
    return buffer->data + buffer->length;
}

static inline void buffer_add_char(Buffer *buffer, char c)
{
    *buffer_room(buffer, 1) = c;
    buffer->length++;
}

static inline Span buffer_span(const Buffer *buffer)
{
    return (Span){buffer->data ? buffer->data : "", buffer->length};
}

void buffer_add(Buffer *buffer, Span bytes);
void buffer_add_text(Buffer *buffer, const char *text);
PRINTF_LIKE(2, 3) void buffer_printf(Buffer *buffer, const char *format, ...);
void buffer_drop_front(Buffer *buffer, size_t count);
/* The content as a C string, which the buffer still owns. */
char *buffer_text(Buffer *buffer);
void buffer_free(Buffer *buffer);
