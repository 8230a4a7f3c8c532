/*
 * What an unfinished load keeps outside the target, across the runs that work on it: its journal,
 * the values that were steered, and how far its status files are known to be right. This lives in
 * $XDG_STATE_HOME/gantry/loads/KEY, which is locked while a run has it and removed when it is done.
 */
#pragma once

#include "control/settings.h"
#include "run/journal.h"
#include "run/status.h"

typedef struct {
    const char *path; /* NULL while it is not held */
    int lock;
} LoadState;

enum { MARK_UNWRITTEN = -1 };

/* The status files held exactly the records before `place` when they had these sizes. */
typedef struct {
    const char *load_id;
    const char *replaces; /* the ledger's load of the same content when this one began, or "" */
    Place place;
    const char *layouts; /* a hash for each layout that the load's files have had */
    size_t group;        /* the present one among them */
    bool closed;         /* nothing has been written since */
    bool on[STATUS_FILE_COUNT];
    int64_t sizes[STATUS_FILE_COUNT]; /* or MARK_UNWRITTEN */
    const char *err_tail;             /* a hash of the bytes before that size; may be NULL */
} Mark;

/* `name` tells the load from all others. Refuses if another run has any of these partitions. */
bool load_state_acquire(LoadState *state, const char *name, PartRange range, Arena *arena,
                        Error *error);
/* With `done`, nothing is left to resume. */
void load_state_release(LoadState *state, bool done);
const char *load_state_journal(const LoadState *state, Arena *arena);

bool load_state_read_mark(const LoadState *state, Arena *arena, Mark *mark);
bool load_state_write_mark(const LoadState *state, const Mark *mark, bool durable, Error *error);

/*
 * Tells the unfinished load `load_id`, if there is one, that a reload is about to change its status
 * files. Refuses if a crash has left those for a resume to mend. `job` is for the message.
 */
bool load_state_note_reload(const char *load_id, const char *job, Arena *arena, Error *error);
bool load_state_was_reloaded(const LoadState *state, const char *load_id);
/* For a reload's own state: the inode of the file that is to replace its source; 0 for none. */
bool load_state_name_successor(const LoadState *state, uint64_t inode, Error *error);
uint64_t load_state_successor(const LoadState *state);

/* Notes a steered value. `replaced` is the value that the run began with. */
bool load_state_keep_live(const LoadState *state, OptionId id, const OptionValue *replaced,
                          const char *text, Error *error);
/* The steered value that supersedes `present` on a resume, or NULL. */
const char *load_state_live(const LoadState *state, OptionId id, const OptionValue *present,
                            Arena *arena);
/* Forgets one steered value. */
void load_state_drop_live(const LoadState *state, OptionId id);
