/* Brings a load's journal and status files into line with its ledger, and opens them. */
#pragma once

#include "job/attempt.h"

/* `counts` are the ledger's. Sets `attempt->files`, unless there is nothing for them to do. */
bool recovery_open(Attempt *attempt, Counts counts, Error *error);
