/* A run's rejects, grouped by cause. It holds only where each one is in its journal. */
#pragma once

#include "run/journal.h"

enum { GROUP_MOST_VALUES = 64 };

typedef struct {
    uint64_t entry, source; /* offsets in the journal: its own, and that of its JOURNAL_SOURCE */
    uint64_t order;         /* its place in the load */
} Member;

typedef struct {
    uint64_t hash, count;
    Span text;
} ValueCount;

typedef struct {
    size_t task;
    uint64_t hash;
    Span column, reason; /* both end in a NUL */
    Member *members;
    size_t count, capacity;
    bool unsorted;
    bool is_obstacle; /* its one record is not a reject, but where the limit stopped the load */
    ValueCount values[GROUP_MOST_VALUES]; /* the first that were met, each counted exactly */
    size_t value_count;
} Group;

typedef struct {
    JournalScan scan, lookup;
    bool open;
    uint64_t inode, source;
} TaskJournal;

typedef struct {
    Arena arena;
    const char *run; /* NULL while it is of none */
    TaskJournal *journals;
    size_t journal_count;
    Group **groups;
    size_t group_count, group_capacity;
    unsigned generation; /* changes when all has been read anew */
    double progress;     /* below 1 while there is more to read */
} RejectIndex;

/* Reads on for a moment, or starts anew for another run. True if there is more to read. */
bool reject_index_follow(RejectIndex *index, const RunStatus *run);
/* Puts a group in source order, unless that would keep the keyboard waiting. */
void reject_index_sort(Group *group);
/* The results live in `arena`. */
bool reject_index_read(RejectIndex *index, const RunStatus *run, const Group *group, size_t member,
                       Arena *arena, Reject *reject, JournalSource *source);
void reject_index_free(RejectIndex *index);
