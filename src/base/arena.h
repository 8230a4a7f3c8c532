/* Many small allocations with one owner and one lifetime. A zeroed Arena is empty. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

typedef struct ArenaChunk ArenaChunk;

typedef struct {
    ArenaChunk *chunks;
    ArenaChunk *spare;
    char *next;
    size_t room;
} Arena;

#define ARENA_NEW(arena, type, count) ((type *)arena_zeroed((arena), sizeof(type) * (count)))

/* Unaligned and uninitialised: for text. */
__attribute__((returns_nonnull)) char *arena_bytes(Arena *arena, size_t size);
__attribute__((returns_nonnull)) void *arena_zeroed(Arena *arena, size_t size);
/* A copy of `length` bytes, with a NUL after them. */
__attribute__((returns_nonnull)) char *arena_copy(Arena *arena, const char *bytes, size_t length);
__attribute__((returns_nonnull)) char *arena_strdup(Arena *arena, const char *text);
Span arena_span(Arena *arena, Span bytes);
/* Moves a malloc'ed string into the arena. */
__attribute__((returns_nonnull)) char *arena_adopt(Arena *arena, char *text);
/* Where arena_printf would be too slow. */
char *arena_join(Arena *arena, const char *first, const char *second, const char *third);
PRINTF_LIKE(2, 3) char *arena_printf(Arena *arena, const char *format, ...);
/* Takes over the allocations of `other`, which is then empty. */
void arena_absorb(Arena *arena, Arena *other);
/* Ends every allocation, and keeps the memory for the next ones. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);
