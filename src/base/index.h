/* Finds the places of an array by a text that each has. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *key; /* borrowed */
    size_t place;
} IndexItem;

typedef struct {
    IndexItem *items;
    size_t count;
} Index;

typedef const char *IndexKey(const void *array, size_t place);

Index index_make(const void *array, size_t count, IndexKey *key_of, Arena *arena);
/* The part with this key, in the order of the places. */
Index index_find(Index index, const char *key);
