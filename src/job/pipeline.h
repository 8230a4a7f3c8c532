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

typedef struct {
    const Source *source;
    const Plan *plan;
    Position from;
    const Checkpoint *checkpoints; /* by partition: what lies before is left out. May be NULL */
    size_t stream_count;
} PipelineWork;

/* Borrows the source and the plan. */
Pipeline *pipeline_start(const Attempt *attempt, PipelineWork work);
/* Gives back the stream's previous parcel, and waits for its next until `deadline`. */
PipelineAnswer pipeline_next(Pipeline *pipeline, size_t stream, double deadline,
                             const Block **block, const Lane **lane, Error *error);
void pipeline_stop(Pipeline *pipeline);
