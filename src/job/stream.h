/* The streams of one file: each writes its partitions in source order, and obeys the task's orders.
 */
#pragma once

#include "job/batch.h"
#include "job/pipeline.h"

/*
 * Runs `attempt->stream_count` streams to the end of the present file, and stops its pipeline. A
 * lone stream leaves its last transaction open. After a failure, so may the first of several.
 */
bool stream_run_all(Attempt *attempt, Pipeline *pipeline, Error *error);
