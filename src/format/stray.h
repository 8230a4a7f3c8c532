/*
 * Records that have a row's shape, but are plainly none. They are known by their content, so that
 * one list serves a source, a pipe's spool and a .ERR file alike.
 */
#pragma once

#include "base/hash.h"

/* Ledgers store these numbers: add new ones at the end. */
typedef enum { STRAY_HEADER, STRAY_SUBHEADER, STRAY_TOTAL, STRAY_NOTE, STRAY_KIND_COUNT } StrayKind;

typedef struct {
    StrayKind kind;
    size_t length; /* without the line end */
    uint64_t hash;
} Stray;

typedef struct {
    const Stray *items;
    size_t count;
} Strays;

static inline Stray stray_of(StrayKind kind, Span record)
{
    const Span line = span_without_line_end(record);
    return (Stray){kind, line.length, hash_number(line, 0)};
}

/* NULL if the record is none of them. */
static inline const Stray *stray_find(Strays strays, Span record)
{
    for (size_t i = 0; i < strays.count; i++) {
        const Stray *stray = &strays.items[i];
        if (record.length >= stray->length && record.length <= stray->length + strlen("\r\n") &&
            hash_number(span_without_line_end(record), 0) == stray->hash)
            return stray;
    }
    return NULL;
}
