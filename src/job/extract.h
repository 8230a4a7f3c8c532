/*
 * Runs one extract task.
 *
 *   db - job/fetcher.c - format/writer.c - the rate - io/destination.c
 *                                        \ job/extract_files.c: the journal, .ERR, .MES and .SUC
 *
 * There is no ledger: an extract that did not finish starts again, from a new snapshot.
 */
#pragma once

#include "job/task.h"

/* Changes nothing, and leaves a named pipe unopened. */
bool extract_check(Task *task, Error *error);
bool extract_run(Task *task, Error *error);
