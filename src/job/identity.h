/* The hashes that the ledger knows a task's files by. */
#pragma once

#include "job/survey.h"

bool identity_hash_sources(Task *task, Error *error);
/*
 * Gives its old hash back to each selected file of a glob that has been compressed since it was
 * loaded, as by logrotate. Sets `*found` if there is one.
 */
bool identity_recognise_compressed(const Survey *survey, bool *found, Error *error);
