/*
 * Where an extract goes. A file is written under a hidden name beside its own, and renamed when it
 * is complete and synced. A pipe, a device or standard output is a stream, and cannot be taken
 * back.
 */
#pragma once

#include "base/arena.h"
#include "base/waiter.h"
#include "io/packer.h"
#include "io/syncer.h"

#include <stdint.h>

typedef struct {
    const char *name; /* for messages */
    const char *path, *draft;
    int fd; /* -1 until it is open */
    bool is_stream, is_output, is_pipe, is_terminal;
    bool has_written;
    Waiter waiter;  /* asked while a reader is slow, or not there yet */
    double timeout; /* how long that may last, in seconds; 0 for ever */
    Syncer *syncer;
    Packer *packer;
    Buffer packed;
    Arena arena;
} Destination;

/* Whether `name` means standard output. */
bool destination_is_output(const char *name);
/* Only looks, and refuses what cannot be written. Borrows `name`. */
bool destination_find(Destination *destination, const char *name, Error *error);
bool destination_open(Destination *destination, Error *error);
/* `records` are whole ones. PACK_END completes the destination. */
bool destination_write(Destination *destination, Span records, PackStep step, Error *error);
/* Removes a file that was not completed. */
void destination_close(Destination *destination);
