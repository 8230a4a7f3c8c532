#include "base/buffer.h"

#include <stdlib.h>

void buffer_add(Buffer *buffer, Span bytes)
{
    if (bytes.length == 0)
        return;
    memcpy(buffer_room(buffer, bytes.length), bytes.data, bytes.length);
    buffer->length += bytes.length;
}

void buffer_add_text(Buffer *buffer, const char *text)
{
    buffer_add(buffer, span_of(text));
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    buffer_add_text(buffer, text);
    free(text);
}

void buffer_drop_front(Buffer *buffer, size_t count)
{
    if (count == 0)
        return;
    buffer->length -= count;
    memmove(buffer->data, buffer->data + count, buffer->length);
}

char *buffer_text(Buffer *buffer)
{
    *buffer_room(buffer, 0) = '\0';
    return buffer->data;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}
