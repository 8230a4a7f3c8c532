/*
 * What has been taken from a pipe and is still needed, as files in one folder. Offsets go on from
 * file to file, and from run to run.
 *
 * A file is named after the offset of its first byte, in hex. The ending ".cut" or ".end" says that
 * a writer left just before that byte: see Edge. Names and sizes are all the state there is, so a
 * kill at any moment leaves a spool that opens. Nothing is synced.
 *
 * One thread adds to it, and any may read.
 */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <stdint.h>
#include <sys/types.h>

typedef enum {
    EDGE_OPEN,  /* the last record may go on */
    EDGE_WHOLE, /* it is complete, with or without its line end */
    EDGE_CUT,   /* without its line end, it is unfinished */
} Edge;

/* How far a source's bytes run without a break. */
typedef struct {
    uint64_t end;
    Edge edge;
    bool is_last; /* nothing more will come */
} Extent;

typedef struct Spool Spool;

/* Makes the folder if it is missing. NULL on failure. */
Spool *spool_open(const char *folder, Error *error);
void spool_close(Spool *spool);

/* The first offset that it holds, and the one after its last. */
uint64_t spool_start(Spool *spool);
uint64_t spool_size(Spool *spool);
/* Up to the first place after `from` where a writer left, or else the end. */
Extent spool_extent(Spool *spool, uint64_t from);
Edge spool_edge_at(Spool *spool, uint64_t offset);
/* Waits until there is more to `from`'s extent than `known`. False at the deadline. */
bool spool_await(Spool *spool, uint64_t from, Extent known, double deadline);
bool spool_read(Spool *spool, uint64_t offset, char *out, size_t length, Error *error);
/* Whether spool_drop would free a file. */
bool spool_can_drop(Spool *spool, uint64_t offset);
/* Removes the files that lie wholly before `offset`. */
void spool_drop(Spool *spool, uint64_t offset);

/* Waits while the readers are far behind, which holds the writer back. False at the deadline. */
bool spool_await_room(Spool *spool, double deadline);
/* These three fail with errno set. The first returns as splice(2) does, and never waits. */
ssize_t spool_splice(Spool *spool, int pipe);
bool spool_append(Spool *spool, Span bytes);
bool spool_mark_edge(Spool *spool, Edge edge);
/* Nothing more will be added in this run. */
void spool_finish(Spool *spool);
