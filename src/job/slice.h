/*
 * Writes a lane in slices, and accounts for each record. This is the one routine that isolates what
 * a database refuses: the window that bounds a slice narrows until the culprit stands alone, and
 * widens again with each success.
 */
#pragma once

#include "job/batch.h"
#include "job/pipeline.h"

typedef struct {
    Batch *batch;
    const Orders *orders;
    const Block *block;
    const Lane *lane; /* NULL between parcels */
    size_t next, row; /* in the lane; here a plug-in's group of rows counts as one */

    size_t window;   /* in rows; 0 at first */
    size_t suspects; /* one of this many next rows will be refused */
    bool last_is_likely;
    size_t calm_window; /* to go back to once that row is found: about how far off it was */
    size_t next_known;  /* in the hindsight */
    bool *left_out;
    size_t left_out_capacity;
    Arena scratch;
} Slicer;

typedef struct {
    size_t end; /* the record after it, in the lane */
    size_t rows, rejects;
    double cost; /* against the rate */
} Slice;

/* `most_cost` is 0 without a rate. The slice is empty if the next record is one reject too many. */
Slice slice_measure(const Slicer *slicer, double most_cost);
/* What the lane's records from `first` to the next cost against the rate. */
double slice_cost_since(const Slicer *slicer, size_t first);
/* May deal with only the start of the slice, or none of it. */
bool slice_write(Slicer *slicer, Slice slice, Error *error);
void slice_free(Slicer *slicer);
