/*
 * Writes TASK.ERR, TASK.SUC and TASK.MES on a thread of its own, behind the lowest checkpoint.
 *
 * They are derived: rejects come from the journal, and the loaded records are whatever lies in the
 * source between the journal's entries. So after a crash they are cut back to the last Mark, and
 * made again from there. The caller makes one call at a time.
 */
#pragma once

#include "job/task.h"
#include "plan/plan.h"

typedef struct StatusFiles StatusFiles;

/* Goes on from `mark`. NULL on failure. */
StatusFiles *status_files_open(Task *task, const char *journal, const Mark *mark, Error *error);
/* Adds the load's next file, and returns its group: see status_output.h. The plan need not last. */
size_t status_files_add_source(StatusFiles *files, uint32_t number, const Source *source,
                               const Plan *plan);
/* Says that all before `committed` is in the table or the journal. Fails if the writer has. */
bool status_files_advance(StatusFiles *files, Place committed, Error *error);
/* Takes effect at the last commit. */
bool status_files_switch(StatusFiles *files, const bool on[STATUS_FILE_COUNT], Error *error);
/* For a load that was rolled back whole: writes the rejects before `reached`, and no success. */
void status_files_show_rejects(StatusFiles *files, Place reached);
/* Finishes, syncs and frees. Unless the load is `done`, leaves a mark for the next run. */
bool status_files_close(StatusFiles *files, bool done, Error *error);
