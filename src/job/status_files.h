/*
 * Writes TASK.ERR, TASK.SUC and TASK.MES on a thread of its own, behind the last commit.
 *
 * They are derived: rejects come from the journal, and the loaded records are whatever lies in the
 * source between the journal's entries. So after a crash they are cut back to the last Mark, and
 * made again from there.
 */
#pragma once

#include "job/task.h"

typedef struct StatusFiles StatusFiles;

const char *status_files_path(const Task *task, StatusFile file, Arena *arena);
/* Refuses a file that cannot be written, or that must not be. */
bool status_files_check(const Task *task, StatusFile file, Error *error);

/* Goes on from `mark`, and catches up to `committed`. NULL on failure. */
StatusFiles *status_files_open(Task *task, const Layout *layout, const char *journal,
                               const Mark *mark, Position committed, Error *error);
/* Says that all before `committed` is in the table or the journal. Fails if the writer has. */
bool status_files_advance(StatusFiles *files, Position committed, Error *error);
/* Takes effect at the last commit. */
bool status_files_switch(StatusFiles *files, const bool on[STATUS_FILE_COUNT], Error *error);
/* For a load that was rolled back whole: writes the rejects before `reached`, and no success. */
void status_files_show_rejects(StatusFiles *files, Position reached);
/* Finishes, syncs and frees. Unless the load is `done`, leaves a mark for the next run. */
bool status_files_close(StatusFiles *files, bool done, Error *error);
