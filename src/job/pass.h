/* One file's part in a load: its plan, its entry in the ledger, and its streams. */
#pragma once

#include "job/scout.h"

/* Leaves the first stream's transaction open if it can, and the file open until the next call. */
bool pass_run(Attempt *attempt, ScoutedFile *file, Error *error);
