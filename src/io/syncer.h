/* Syncs a growing file on a thread of its own, so that the last sync finds little to do. */
#pragma once

typedef struct Syncer Syncer;

/* It opens the file anew, so a failure that it meets is still reported to the writer. May be NULL.
 */
Syncer *syncer_start(const char *path);
/* Takes NULL too. */
void syncer_stop(Syncer *syncer);
