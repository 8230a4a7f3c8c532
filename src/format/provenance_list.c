#include "format/provenance_list.h"

#include <stdlib.h>

static int by_offset(const void *a, const void *b)
{
    const uint64_t first = ((const Provenance *)a)->offset;
    const uint64_t second = ((const Provenance *)b)->offset;
    return (first > second) - (first < second);
}

Provenance provenance_at(const ProvenanceList *list, uint64_t offset)
{
    const Provenance unknown = {.offset = offset};
    const Provenance *found =
        list->records ? bsearch(&unknown, list->records, list->count, sizeof unknown, by_offset)
                      : NULL;
    return found ? *found : unknown;
}
