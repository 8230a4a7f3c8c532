/* What a plug-in's calls work on. */
#pragma once

#include "job/plugin.h"
#include "job/transform.h"

typedef enum {
    PHASE_TASK_SET_UP = 1,
    PHASE_PARTITION_SET_UP = 2,
    PHASE_TRANSFORM = 4,
    PHASE_TEAR_DOWN = 8,
} Phase;

struct Gantry {
    Transform *transform;
    size_t partition; /* from 1; 0 for the task */
    void *state;
    size_t output_rows_max;
    bool needs_tear_down;
};

struct Transform {
    Task *task;
    Arena arena;
    Plugin plugin;
    Phase phase;
    Gantry whole, partitions[OPTION_MOST_PARTITIONS];

    NamedTypes table;  /* that the first file's fields were matched to */
    NamedTypes inputs; /* in the order of that file's fields */
    size_t *places;    /* of each input in the present plan's rows */
    NamedType *outputs;
    size_t *kept_from; /* for each output, an input or GANTRY_NONE */
    size_t output_count, output_capacity, kept_capacity;

    /* The present input block. */
    const TransformWork *work;
    uint32_t records[TRANSFORM_INPUT_ROWS];
    const Value *input_rows[TRANSFORM_INPUT_ROWS];
    size_t input_count;
    size_t last_emitted; /* an input row */
    size_t settled;      /* input rows that have their verdict */
    bool has_output;     /* the next of those */

    /* The present output block. */
    Value *values;
    uint32_t *origins; /* the input row of each */
    size_t row_count, value_capacity, origin_capacity;
    Value *checked; /* one row, as the table takes it */

    double own_seconds; /* of gantry's work inside the present call */
    atomic_bool was_slow;
};

/* Checks and encodes the output block, and empties it. */
void transform_hand_on(Transform *transform);
/* Gives their verdicts to the input rows before `row`. */
void transform_settle(Transform *transform, size_t row);
void transform_object(Transform *transform, size_t row, Objection objection);
