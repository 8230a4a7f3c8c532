/* The bytes of a source file, as they were when it was opened. Any thread may read them. */
#pragma once

#include "base/error.h"
#include "base/hash.h"
#include "base/waiter.h"

#include <stdint.h>
#include <time.h>

typedef struct {
    const char *path; /* borrowed */
    int fd;
    uint64_t size;
    struct timespec modified;
    unsigned mode; /* its permissions */
} Source;

bool source_open(Source *source, const char *path, Error *error);
/* A second handle on an open or shelved source. Fails if the file has changed. */
bool source_reopen(const Source *source, Source *copy, Error *error);
/* Lets go of the file, and keeps what source_reopen needs. */
void source_shelve(Source *source);
/* Reads exactly `length` bytes, which must lie within `size`. */
bool source_read(const Source *source, uint64_t offset, char *out, size_t length, Error *error);
bool source_hash(const Source *source, Waiter waiter, Hash *hash, Error *error);
/* Fails if the file has been written to since it was opened. */
bool source_check_unchanged(const Source *source, Error *error);
