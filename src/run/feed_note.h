/* What a spool's bytes are to the load that reads them. It is feed.json in the spool's folder. */
#pragma once

#include "base/error.h"
#include "base/hash.h"
#include "format/block.h"

typedef struct {
    Hash id;           /* stands for the content in the ledger; empty until a run takes it up */
    Position start;    /* where the load begins, or its search for startseq goes on */
    uint64_t passed;   /* records before startseq */
    bool has_startseq; /* the search is over */
    Position data;     /* the first record that is still needed; line 0 until that is known */
    bool has_dropped;  /* records before `data` have been committed, and are gone */
    uint64_t rest;     /* once the load has met its end: where the next one begins */
} FeedNote;

/* Leaves `note` as it is if there is none. */
bool feed_note_read(const char *folder, FeedNote *note, Error *error);
bool feed_note_write(const char *folder, const FeedNote *note, Error *error);
