/* What a run does about the loads that the ledger remembers. */
#pragma once

#include "db/ledger.h"

typedef enum { RUN_PLAIN, RUN_RESUME, RUN_AGAIN } RunMode;

typedef struct {
    RunMode mode;
    bool truncate;
    const char *source; /* as the operator named it */
    const char *source_hash;
    const DbTable *table;
    bool table_empty;
    const LedgerEntry *entries; /* with this content or this path, newest first */
    size_t entry_count;
} History;

/* The load to go on with, which may be done; NULL for a new load. */
const LedgerEntry *resume_find(const History *history);
/* Refuses a run that would double or lose rows. `first_record` is the source's, as a hash. */
bool resume_check(const History *history, const char *first_record, Error *error);
