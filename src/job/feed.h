/*
 * A task's pipe, from its opening to the end of the task.
 *
 *   pipe - io/intake.c - io/spool.c - io/reader.c - plan/framing.c - the pipeline, as for a file
 *                                   \ plan/head.c - layout and types
 *
 * The ledger knows the load by an id instead of its content, and counts in the spool's offsets. A
 * named pipe's spool is in $XDG_STATE_HOME/gantry/spools, where the next run finds it. Any other is
 * in the run's folder, and goes when the task ends.
 */
#pragma once

#include "io/intake.h"
#include "job/limit.h"
#include "job/task.h"
#include "plan/framing.h"
#include "plan/head.h"
#include "run/feed_note.h"

struct Feed {
    const char *folder;
    Source *pipe;
    Intake *intake;     /* NULL if an earlier run has spooled all of the load */
    uint64_t inherited; /* where the spool ended when this run opened it */
    FeedNote note;      /* needs the job's lock while there are status files */
    LimitHour hour;

    /* For feed_begin.c. */
    bool knows_its_load, has_head, head_is_inherited;
    const char *resumed_load; /* of an earlier run; else NULL */
    Head head;
    Source head_source;

    Framing framing; /* of the present attempt */
};

/* Refuses what does not go with the task's kind of source. */
bool feed_check(const Task *task, Error *error);
/* From here on, writers are served. Does nothing for a file, or a second time. */
bool feed_open(Task *task, Error *error);
/* Finds out which load this run is to do, and waits for its first records. */
bool feed_begin(Task *task, Error *error);
/* Turns the layout of the head into that of the pipe. */
bool feed_place_layout(Feed *feed, Layout *layout, Error *error);
/* Lets go of the records before `committed`. */
bool feed_drop(Task *task, Position committed, Error *error);
/* Once reading has ended: fails if the data was cut short. */
bool feed_check_end(Task *task, bool met_endseq, Error *error);
/* The same, and notes where the next load begins. */
bool feed_note_end(Task *task, Error *error);
/* `ok` is the load's outcome, which this may amend. */
bool feed_close(Task *task, bool ok, Error *error);
