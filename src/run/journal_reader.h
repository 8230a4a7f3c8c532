/* A journal's rejects and skips in source order. It holds only those between two watermarks. */
#pragma once

#include "run/journal.h"

typedef struct {
    Place place;
    size_t start, length; /* in `held` */
    const char *source;
} JournalItem;

typedef struct {
    JournalScan scan;
    Buffer held, spare_held;
    JournalItem *items;
    size_t item_count, item_capacity, next;
    JournalItem *spare;
    size_t spare_capacity;
    Place settled;      /* every entry before this has been scanned */
    const char *source; /* of the entries that are scanned next */
    Arena names;
} JournalReader;

/* False, with errno set, if the file is missing or is not a journal. */
bool journal_reader_open(JournalReader *reader, const char *path);
/* The next entry before `end`, all of which must be in the file. It lasts until the next call. */
bool journal_reader_next(JournalReader *reader, Place end, Reject *entry);
void journal_reader_close(JournalReader *reader);
