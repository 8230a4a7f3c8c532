/* The records of a block that one stream is to deal with, and their encoded rows. */
#pragma once

#include "db/db.h"

typedef struct {
    uint32_t *records; /* with one more, for the end of the block */
    size_t count, capacity;
    Buffer rows;
    size_t *row_starts; /* with one more, for the end */
    size_t row_count, row_capacity;
    /* Each record without a fault has a group of rows. Without a plug-in that is one row, and
     * these are not kept. */
    size_t *group_starts; /* in rows; with one more, for the end */
    size_t group_count, group_capacity;
} Lane;

/* Empties it, and makes room for the records. */
void lane_reset(Lane *lane, size_t record_count, bool has_groups);

static inline void lane_add_row(Lane *lane, const DbDriver *driver, const DbShape *shape,
                                const Value *row, Arena *scratch)
{
    driver->encode(shape, row, scratch, &lane->rows);
    RESERVE(lane->row_starts, lane->row_capacity, lane->row_count + 2);
    lane->row_starts[++lane->row_count] = lane->rows.length;
}

/* Keeps the rows since the last group as one more, or drops them. */
static inline void lane_end_group(Lane *lane, bool keep)
{
    if (keep)
        lane->group_starts[++lane->group_count] = lane->row_count;
    lane->row_count = lane->group_starts[lane->group_count];
    lane->rows.length = lane->row_starts[lane->row_count];
}

/* As DbDriver.write, but `write` counts groups, from `first`. Each is written whole or not at all.
 */
bool lane_write(const Lane *lane, size_t first, Db *db, const DbShape *shape, DbWrite *write,
                Error *error);
void lane_free(Lane *lane);
