/*
 * What makes a load a reload. Its source is a .ERR file, which it leaves as it is until it has
 * finished or stopped, and then replaces with the records that did not load. The ledger knows the
 * file only until then, so the same rejects may be tried any number of times.
 */
#pragma once

#include "job/attempt.h"

/* Takes the file, and gives it the hash that the ledger is to know it by. */
bool reload_check(Task *task, Error *error);
/* Whether an earlier run replaced the file, and was killed before it could tell the ledger. */
bool reload_was_settled(const Task *task);
/* Checks the header, and finds where each record came from. */
bool reload_amend_layout(const Reload *reload, const Source *source, Arena *arena, Layout *layout,
                         Error *error);
/* Refuses to resume a load whose .ERR file a reload has loaded part of, and not yet replaced. */
bool reload_check_none_open(Attempt *attempt, size_t group, Error *error);
/* Replaces the file. No transaction may be open. */
bool reload_settle(Attempt *attempt, bool finished, Error *error);
