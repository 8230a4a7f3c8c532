/*
 * Turns a source into parcels of encoded rows, in order. Each worker thread in turn reads and scans
 * one block, then converts and encodes it while it is still in that core's cache. A ring of
 * parcels bounds how far the workers run ahead.
 */
#pragma once

#include "plan/plan.h"

typedef struct Pipeline Pipeline;

typedef struct {
    Block block;
    Buffer rows;        /* encoded: one for each record without a fault */
    size_t *row_starts; /* with one more, for the end */
    size_t row_capacity;
} Parcel;

typedef enum {
    PIPELINE_PARCEL,
    PIPELINE_READING, /* nothing yet: the source is slow */
    PIPELINE_PARSING, /* nothing yet */
    PIPELINE_END,
    PIPELINE_FAILED,
} PipelineAnswer;

/* Without a driver, rows are converted but not encoded. */
Pipeline *pipeline_start(const Source *source, const Plan *plan, const DbDriver *driver,
                         Position from);
/* Gives back the previous parcel, and waits for the next until `deadline`. */
PipelineAnswer pipeline_next(Pipeline *pipeline, double deadline, const Parcel **parcel,
                             Error *error);
void pipeline_stop(Pipeline *pipeline);
