#include "job/lane.h"

#include <stdlib.h>

void lane_reset(Lane *lane, size_t record_count, bool has_groups)
{
    RESERVE(lane->records, lane->capacity, record_count + 1);
    RESERVE(lane->row_starts, lane->row_capacity, record_count + 1);
    lane->count = lane->row_count = lane->group_count = lane->rows.length = lane->row_starts[0] = 0;
    if (has_groups)
        RESERVE(lane->group_starts, lane->group_capacity, record_count + 1)[0] = 0;
}

/*
 * Writes all the rows of the groups, or stops at the first sign of trouble. A trigger may discard
 * some rows of a group that is written alone, since it may have put them elsewhere.
 */
static bool write_rows(const Lane *lane, const size_t *starts, Db *db, const DbShape *shape,
                       DbWrite *groups, bool *left_out, Error *error)
{
    const size_t end = starts[groups->count];
    size_t discarded = 0;
    bool one_by_one = false;
    for (size_t row = starts[0]; row < end;) {
        DbWrite write = {lane->rows.data, lane->row_starts + row,
                         .count = one_by_one ? 1 : end - row};
        write.left_out = left_out + row - starts[0];
        if (!db->driver->write(db, shape, &write, error))
            return false;
        const bool has_left_out = memchr(write.left_out, true, write.settled);
        const DbRefusal *trouble = write.refusal.code ? &write.refusal
                                   : has_left_out     ? &write.why
                                                      : NULL;
        if (trouble &&
            (trouble->code != FAULT_DISCARDED || groups->count > 1 || write.transaction_lost)) {
            groups->refusal = *trouble;
            groups->transaction_lost = write.transaction_lost;
            while (write.likely > 0 && groups->likely < groups->count &&
                   starts[groups->likely] < row + write.likely)
                groups->likely++;
            return true;
        }
        discarded += has_left_out ? write.settled : 0;
        one_by_one |= write.refusal.code != FAULT_NONE;
        memset(write.left_out, false, write.count);
        row += write.settled;
    }
    groups->settled = groups->count;
    groups->left_out[0] = discarded == end - starts[0];
    groups->why = db_discarded;
    return true;
}

bool lane_write(const Lane *lane, size_t first, Db *db, const DbShape *shape, DbWrite *write,
                Error *error)
{
    const size_t *starts = lane->group_starts ? lane->group_starts + first : NULL;
    const size_t rows = starts ? starts[write->count] - starts[0] : write->count;
    write->bytes = lane->rows.data;
    write->starts = lane->row_starts + (starts ? starts[0] : first);
    if (!starts || rows == write->count)
        return db->driver->write(db, shape, write, error);
    bool *left_out = memory_zeroed(rows + 1, sizeof *left_out);
    const bool ok =
        db->driver->savepoint(db, DB_SAVEPOINT_SET, error) &&
        write_rows(lane, starts, db, shape, write, left_out, error) &&
        (write->transaction_lost ||
         ((!write->refusal.code || db->driver->savepoint(db, DB_SAVEPOINT_UNDO, error)) &&
          db->driver->savepoint(db, DB_SAVEPOINT_RELEASE, error)));
    free(left_out);
    return ok;
}

void lane_free(Lane *lane)
{
    buffer_free(&lane->rows);
    free(lane->records);
    free(lane->row_starts);
    free(lane->group_starts);
}
