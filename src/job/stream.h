/* The streams of one file: each writes its partitions in source order, and obeys the task's orders.
 */
#pragma once

#include "job/batch.h"

/*
 * Runs `attempt->stream_count` streams from `from` to the end of the present file. A lone stream
 * leaves its last transaction open. After a failure, so may the first of several.
 */
bool stream_run_all(Attempt *attempt, Position from, Error *error);
