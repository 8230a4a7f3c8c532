#include "base/index.h"

#include <stdlib.h>

static int by_key_and_place(const void *a, const void *b)
{
    const IndexItem *first = a;
    const IndexItem *second = b;
    const int order = strcmp(first->key, second->key);
    return order ? order : (first->place > second->place) - (first->place < second->place);
}

Index index_make(const void *array, size_t count, IndexKey *key_of, Arena *arena)
{
    const Index index = {ARENA_NEW(arena, IndexItem, count), count};
    for (size_t i = 0; i < count; i++)
        index.items[i] = (IndexItem){key_of(array, i), i};
    qsort(index.items, count, sizeof *index.items, by_key_and_place);
    return index;
}

/* How many items compare below `bound` with the key. */
static size_t count_before(Index index, const char *key, int bound)
{
    size_t low = 0;
    for (size_t high = index.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(index.items[middle].key, key) < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Index index_find(Index index, const char *key)
{
    const size_t first = count_before(index, key, 0);
    return (Index){index.items + first, count_before(index, key, 1) - first};
}
