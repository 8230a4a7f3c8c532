/* Where the records of a .ERR file first stood. Other sources have an empty list. */
#pragma once

#include "format/fault.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t offset;  /* in the .ERR file */
    uint64_t line;    /* 0 if unknown */
    const char *file; /* NULL if unknown */
    /* FAULT_UNCLOSED for several rejects that only their stray quotes join; FAULT_UNFINISHED for
     * one that is as a pipe's writer left it; FAULT_STRAY for one that its source showed to be
     * that. */
    Fault fault;
} Provenance;

typedef struct {
    const Provenance *records; /* by offset; NULL unless the source is a .ERR file */
    size_t count;
} ProvenanceList;

/* All unknown for a record that is not listed. */
Provenance provenance_at(const ProvenanceList *list, uint64_t offset);
