/*
 * Turns a source into parcels of encoded rows, in order. Each worker thread in turn reads and scans
 * one block, then converts and encodes it while it is still in that core's cache. Every stream sees
 * every parcel, and takes its own lane of it. A ring of parcels bounds how far the workers run
 * ahead.
 */
#pragma once

#include "job/attempt.h"
#include "job/lane.h"

typedef struct Pipeline Pipeline;

typedef enum {
    PIPELINE_PARCEL,
    PIPELINE_READING, /* nothing yet: the source is slow */
    PIPELINE_PARSING, /* nothing yet */
    PIPELINE_END,
    PIPELINE_FAILED,
} PipelineAnswer;

/* For the attempt's present file, from `from`. It leaves out what the ledger's entry counts by now.
 */
Pipeline *pipeline_start(const Attempt *attempt, Position from);
/* Gives back the stream's previous parcel, and waits for its next until `deadline`. */
PipelineAnswer pipeline_next(Pipeline *pipeline, size_t stream, double deadline,
                             const Block **block, const Lane **lane, Error *error);
void pipeline_stop(Pipeline *pipeline);
