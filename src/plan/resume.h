/* What a run does about the loads that the ledger remembers. */
#pragma once

#include "base/index.h"
#include "db/ledger.h"
#include "io/source_list.h"

typedef enum { RUN_PLAIN, RUN_RESUME, RUN_AGAIN } RunMode;

typedef struct {
    RunMode mode;
    bool truncate;
    bool repeatable;  /* loading a file twice doubles nothing */
    bool leads_array; /* its instances go on, each from its own place */
    bool is_reload;
    bool table_empty;
    const char *own_load; /* that this run has begun in an earlier attempt; else NULL */
    const Ledger *ledger;
    const SourceList *sources;

    /* Set by resume_remember. */
    const LedgerEntry *entries; /* newest first */
    size_t entry_count;
    Index by_hash, by_path; /* a path counts without an ending like .gz */
} History;

typedef struct {
    const SourceFile *file;
    const LedgerEntry *entry; /* for the same content, if there is one */
    bool resumes;             /* the entry is this load's; else it is to be replaced */
    bool is_stale;            /* nothing is left of any range's load of it */
    uint32_t number;          /* among the load's files */
} Step;

typedef struct {
    const LedgerEntry *resumed; /* the latest file of the load to go on with; NULL for a new load */
    Step *steps;                /* in the order of their numbers */
    size_t step_count;
    size_t passed_over; /* files that other loads have finished, and copies */
} Selection;

void resume_remember(History *history, const LedgerEntry *entries, size_t count, Arena *arena);
/* The newest load of any of the sources; NULL if there is none. */
const char *resume_latest_load(const History *history);
bool resume_select(const History *history, Arena *arena, Selection *selection, Error *error);
/* Refuses a file whose loading would double rows. `first_record` is as in the ledger. */
bool resume_check(const History *history, const Step *step, const char *first_record, Error *error);
