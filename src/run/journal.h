/*
 * A load's journal: an entry for each record that was rejected or skipped. It is synced before the
 * batch commits, so it holds all that the ledger confirms, and perhaps more after a crash.
 *
 * The file is JOURNAL_MAGIC and then entries. An entry is its size, seven numbers (code, file,
 * partition, field, offset, line, length) and five strings (column, reason, value, hint, bytes).
 * Numbers are LEB128, and a string is its length and its bytes.
 *
 * Streams append in any order. Three codes are not faults. JOURNAL_SOURCE describes the file that
 * the entries after it come from. JOURNAL_WATERMARK promises that no entry before its place
 * follows. JOURNAL_OBSTACLE is the record, still unread, at which max_rejects stopped the run.
 */
#pragma once

#include "base/error.h"
#include "db/ledger.h"
#include "format/reject.h"
#include "run/status.h"

#define JOURNAL_MAGIC "gantry rejects 1\n"

enum { JOURNAL_SOURCE = 200, JOURNAL_WATERMARK, JOURNAL_OBSTACLE };

/* A position in one of a load's files. */
typedef struct {
    uint32_t file;
    Position at;
} Place;

#define PLACE_LAST ((Place){UINT32_MAX, {UINT64_MAX, 0}})

/* A JOURNAL_SOURCE entry holds these as its value, column, reason and bytes. */
typedef struct {
    Span name;
    Span err_file; /* that the rejects went to; empty if they went to none */
    Span layout;   /* as the ledger keeps it; empty if the run did not record it */
    Span header;
} JournalSource;

typedef struct {
    char *path;
    int fd;
    bool unsynced;
    bool name_synced;
    int failure; /* an errno, for good: no entry may follow a torn one, and no commit */
} Journal;

/* The entries as they stand in the file. */
typedef struct {
    int fd;
    uint64_t offset; /* of the end of `window` */
    Buffer window;
    size_t head;
} JournalScan;

static inline bool place_before(Place a, Place b)
{
    return a.file < b.file || (a.file == b.file && a.at.offset < b.at.offset);
}

/*
 * Opens a journal for appending. With `confirmed`, the ledger's entry for the load's latest file,
 * it keeps the present entries that the ledger confirms, and counts them in `*kept`.
 */
bool journal_open(Journal *journal, const char *path, const Ledger *ledger,
                  const LedgerEntry *confirmed, uint64_t *kept, Error *error);
void journal_encode(const Reject *entry, Buffer *entries);
void journal_encode_source(uint32_t file, const JournalSource *source, Buffer *entries);
/* `task` is the one whose journal it is. */
JournalSource journal_source_of(const Reject *entry, const TaskStatus *task);
bool journal_append(Journal *journal, Span entries, Error *error);
bool journal_sync(Journal *journal, Error *error);
void journal_close(Journal *journal);

/* False, with errno set, if the file is missing or is not a journal. */
bool journal_scan_open(JournalScan *scan, const char *path);
/* False if no whole entry follows yet. `*stored` is its bytes, which last until the next call. */
bool journal_scan(JournalScan *scan, Reject *entry, Span *stored);
/* Where in the file the next entry starts. */
uint64_t journal_scan_offset(const JournalScan *scan);
/* Goes on from such an offset. */
void journal_scan_seek(JournalScan *scan, uint64_t offset);
void journal_scan_close(JournalScan *scan);
bool journal_decode(Span stored, Reject *entry);
