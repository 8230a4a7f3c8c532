/*
 * A load's journal: an entry for each record that was rejected or skipped. It is synced before the
 * batch commits, so it holds all that the ledger confirms, and perhaps more after a crash.
 *
 * The file is JOURNAL_MAGIC and then entries. An entry is its size, seven numbers (code, file,
 * partition, field, offset, line, length) and five strings (column, reason, value, hint, bytes).
 * Numbers are LEB128, and a string is its length and its bytes.
 */
#pragma once

#include "base/error.h"
#include "format/reject.h"

#define JOURNAL_MAGIC "gantry rejects 1\n"

typedef struct {
    char *path;
    int fd;
    bool unsynced;
    bool name_synced;
} Journal;

typedef struct {
    int fd;
    uint64_t offset; /* of the end of `window` */
    Buffer window;
    size_t head;
} JournalReader;

typedef bool JournalKeeps(const Reject *entry, void *context);

/* Opens a journal for appending, with those of its present entries that `keeps` wants, if any. */
bool journal_open(Journal *journal, const char *path, JournalKeeps *keeps, void *context,
                  Error *error);
void journal_encode(const Reject *entry, Buffer *entries);
bool journal_append(Journal *journal, Span entries, Error *error);
bool journal_sync(Journal *journal, Error *error);
void journal_close(Journal *journal);

/* False, with errno set, if the file is missing or is not a journal. */
bool journal_read_open(JournalReader *reader, const char *path);
/* False if no whole entry follows yet. The entry's text lasts until the next call. */
bool journal_read(JournalReader *reader, Reject *entry);
void journal_read_close(JournalReader *reader);
