/* The bytes of a source, decompressed: a file as it was when it was opened, or a pipe's spool. */
#pragma once

#include "base/error.h"
#include "base/hash.h"
#include "base/waiter.h"
#include "io/spool.h"
#include "io/unpacker.h"

#include <stdint.h>
#include <time.h>

typedef struct Unpacked Unpacked;

/* Standard input and devices count as anonymous pipes: no later writer or run can find them. */
typedef enum { PIPE_NONE, PIPE_NAMED, PIPE_ANONYMOUS } PipeKind;

/* A handle serves one thread at a time. */
typedef struct {
    const char *path; /* borrowed */
    int fd;
    uint64_t size; /* of a compressed file, 0 until it has been measured; of a pipe, the largest */
    uint64_t stored_size;
    Compression compression;
    Unpacked *unpacked; /* where a reopened handle is in a compressed file */
    struct timespec modified;
    dev_t device;
    ino_t inode;
    unsigned mode; /* its permissions */
    PipeKind pipe;
    Spool *spool; /* a pipe's bytes, once its owner has set this */
} Source;

/* A pipe is only looked at, since opening it would disturb its writer. */
bool source_open(Source *source, const char *path, Error *error);
/* For messages. */
const char *source_name(const Source *source);
/* How far the bytes from `from` on can be read now. */
Extent source_extent(const Source *source, uint64_t from);
/* A second handle on an open or shelved source. Fails if the file has changed. */
bool source_reopen(const Source *source, Source *copy, Error *error);
/* Lets go of the file, and keeps what source_reopen needs. */
void source_shelve(Source *source);
/* Reads a compressed file to its end, so that no record of a corrupt one is ever loaded. */
bool source_measure(Source *source, Waiter waiter, Error *error);
/* Makes `head` a source of the whole lines among the first `most` bytes. `*is_all` if none follow.
 */
bool source_take_head(const Source *source, size_t most, Source *head, bool *is_all, Error *error);
/*
 * Reads exactly `length` bytes, which must lie within an extent. A compressed file must have been
 * reopened, and is read from its start again if `offset` lies far back.
 */
bool source_read(const Source *source, uint64_t offset, char *out, size_t length, Error *error);
/* Of the file as it is stored; or `unpacked`, of a measured one as it would be without compression.
 */
bool source_hash(const Source *source, bool unpacked, Waiter waiter, Hash *hash, Error *error);
/* Fails if the file has been written to since it was opened. */
bool source_check_unchanged(const Source *source, Error *error);
