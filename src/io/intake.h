/* Moves what a pipe's writers send into a spool, on a thread of its own, and decompresses it. */
#pragma once

#include "io/source.h"

typedef struct Intake Intake;

typedef struct {
    bool awaits_endseq; /* a writer's close is then not the end of the data */
    double timeout;     /* seconds of silence; 0 for no limit */
} IntakeRules;

typedef enum { INTAKE_GOES_ON, INTAKE_CLOSED, INTAKE_TIMED_OUT, INTAKE_FAILED } IntakeOutcome;

/* Borrows `pipe`, whose spool it fills. Opening does not wait for a writer. NULL on failure. */
Intake *intake_start(const Source *pipe, IntakeRules rules, Error *error);
/* Whether a writer has held the named pipe open since an earlier run was reading it. */
bool intake_kept_its_writer(const Intake *intake);
/* It is known by the time that the spool is finished. Sets `error` for INTAKE_FAILED. */
IntakeOutcome intake_outcome(const Intake *intake, Error *error);
/* What still waits in a named pipe goes into the spool first. */
void intake_stop(Intake *intake);
