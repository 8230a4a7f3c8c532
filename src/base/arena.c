#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 8192 };

struct ArenaChunk {
    ArenaChunk *next;
    size_t size;
    alignas(max_align_t) char bytes[];
};

static void add_chunk(Arena *arena, size_t size)
{
    ArenaChunk *chunk = arena->spare;
    if (chunk && size <= CHUNK_BYTES) {
        arena->spare = chunk->next;
    } else {
        size = size > CHUNK_BYTES ? size : CHUNK_BYTES;
        chunk = memory_checked(malloc(sizeof *chunk + size));
        chunk->size = size;
    }
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    arena->next = chunk->bytes;
    arena->room = chunk->size;
}

char *arena_bytes(Arena *arena, size_t size)
{
    if (size >= arena->room)
        add_chunk(arena, size);
    char *bytes = arena->next;
    arena->next += size;
    arena->room -= size;
    return bytes;
}

void *arena_zeroed(Arena *arena, size_t size)
{
    const size_t alignment = alignof(max_align_t);
    char *bytes = arena_bytes(arena, size + alignment - 1);
    return memset(bytes + (-(uintptr_t)bytes & (alignment - 1)), 0, size);
}

char *arena_copy(Arena *arena, const char *bytes, size_t length)
{
    char *copy = arena_bytes(arena, length + 1);
    if (length > 0)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

Span arena_span(Arena *arena, Span bytes)
{
    return (Span){arena_copy(arena, bytes.data, bytes.length), bytes.length};
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_adopt(Arena *arena, char *text)
{
    char *copy = arena_strdup(arena, text);
    free(text);
    return copy;
}

char *arena_join(Arena *arena, const char *first, const char *second, const char *third)
{
    char *text = arena_bytes(arena, strlen(first) + strlen(second) + strlen(third) + 1);
    stpcpy(stpcpy(stpcpy(text, first), second), third);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    return arena_adopt(arena, text);
}

void arena_absorb(Arena *arena, Arena *other)
{
    while (other->chunks) {
        ArenaChunk *chunk = other->chunks;
        other->chunks = chunk->next;
        chunk->next = arena->chunks;
        arena->chunks = chunk;
    }
    arena_free(other);
}

void arena_reset(Arena *arena)
{
    while (arena->chunks) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        if (chunk->size > CHUNK_BYTES) {
            free(chunk);
        } else {
            chunk->next = arena->spare;
            arena->spare = chunk;
        }
    }
    arena->next = NULL;
    arena->room = 0;
}

void arena_free(Arena *arena)
{
    arena_reset(arena);
    while (arena->spare) {
        ArenaChunk *chunk = arena->spare;
        arena->spare = chunk->next;
        free(chunk);
    }
}
