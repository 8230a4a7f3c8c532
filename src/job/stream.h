/* Writes a source's records to one connection, in order, and obeys the task's orders meanwhile. */
#pragma once

#include "job/batch.h"

/*
 * Records whose refusal took the whole transaction with it, as a trigger's RAISE(ROLLBACK) does.
 * The next attempt rejects them without asking again.
 */
typedef struct {
    uint64_t offset;
    DbRefusal refusal;
} KnownRefusal;

typedef struct {
    KnownRefusal *known;
    size_t known_count, known_capacity;
    bool one_by_one; /* there has been one, so every refusal must name its record */
} Hindsight;

/* Returns true at the end of the source, with the last transaction still open. */
bool stream_run(Batch *batch, Hindsight *hindsight, Error *error);
