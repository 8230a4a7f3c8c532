#include "job/slice.h"

#include "base/clock.h"
#include "job/feed.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    FIRST_WINDOW = 4096,
    FEWEST_TIMED_ROWS = 1024, /* a slow write of fewer says more about the network than the rows */
};

/* Commands wait for the end of a write, so the window is kept to about this long. */
static const double write_seconds = 0.08;

static const Record *record_at(const Slicer *slicer, size_t place)
{
    return &slicer->block->records[slicer->lane->records[place]];
}

static double cost_at(const Slicer *slicer, size_t place)
{
    const Record *record = record_at(slicer, place);
    return slicer->orders->rate.unit == UNIT_BYTES ? record[1].start - record[0].start : 1;
}

double slice_cost_since(const Slicer *slicer, size_t first)
{
    double cost = 0;
    while (first < slicer->next)
        cost += cost_at(slicer, first++);
    return cost;
}

static uint64_t rejects_allowed(const Slicer *slicer)
{
    Attempt *attempt = slicer->batch->attempt;
    const OptionValue *limit = &slicer->orders->max_rejects;
    const PipeKind pipe = attempt->source->pipe;
    /* A percentage of an unknown total can be judged only at the end. */
    if (!slicer->batch->db || (pipe == PIPE_ANONYMOUS && limit->unit == UNIT_PERCENT))
        return UINT64_MAX;
    if (pipe == PIPE_NAMED) {
        pthread_mutex_lock(&attempt->lock);
        const uint64_t allowed =
            limit_by_the_hour(limit, &attempt->task->feed->hour,
                              (LimitCounts){attempt->read, attempt->rejected}, clock_now());
        pthread_mutex_unlock(&attempt->lock);
        return allowed;
    }
    const uint64_t allowed =
        limit_on_the_way(limit, attempt->read, attempt->bytes_before + slicer->batch->next.offset,
                         attempt->progress.bytes_total);
    const uint64_t elsewhere = limit->unit == UNIT_PLAIN ? attempt->task->rejected_elsewhere : 0;
    return allowed - MIN(allowed, elsewhere);
}

static uint64_t rejects_left(const Slicer *slicer)
{
    const uint64_t allowed = rejects_allowed(slicer);
    const uint64_t rejected = slicer->batch->attempt->rejected;
    return allowed - MIN(allowed, rejected);
}

Slice slice_measure(const Slicer *slicer, double most_cost)
{
    const Batch *batch = slicer->batch;
    const Orders *orders = slicer->orders;
    size_t last = slicer->lane->count;
    if (orders->commit_rows > batch->records)
        last = (size_t)MIN(last, slicer->next + (orders->commit_rows - batch->records));
    if (orders->max_rejects.unit == UNIT_PERCENT &&
        (batch->attempt->read < LIMIT_RECORDS_TO_ESTIMATE ||
         batch->attempt->source->pipe == PIPE_NAMED))
        last = MIN(last, slicer->next + LIMIT_RECORDS_TO_ESTIMATE);
    const size_t window = batch->attempt->hindsight->one_by_one ? 1
                          : slicer->window                      ? slicer->window
                                                                : FIRST_WINDOW;
    const uint64_t rejects = rejects_left(slicer);

    Slice slice = {.end = slicer->next};
    for (; slice.end < last && slice.rows < window; slice.end++) {
        const Fault fault = record_at(slicer, slice.end)->fault;
        const double cost = most_cost > 0 ? cost_at(slicer, slice.end) : 0;
        if ((slice.cost > 0 && slice.cost + cost > most_cost) ||
            (fault_rejects(fault) && slice.rejects == rejects))
            break;
        slice.cost += cost;
        slice.rows += !fault;
        slice.rejects += fault_rejects(fault);
    }
    return slice;
}

static Reject describe_next(Slicer *slicer, const DbRefusal *refusal)
{
    const Attempt *attempt = slicer->batch->attempt;
    const RowFormat *format = &attempt->plan->format;
    const size_t record = slicer->lane->records[slicer->next];
    const bool skips =
        refusal && refusal->code == FAULT_DUPLICATE && attempt->plan->skips_duplicates;
    arena_reset(&slicer->scratch);
    Reject reject = refusal ? reject_of_refusal(format, slicer->block, record,
                                                skips ? FAULT_DISCARDED : refusal->code,
                                                refusal->column, refusal->reason, &slicer->scratch)
                            : reject_explain(format, slicer->block, record, &slicer->scratch);
    reject.file = attempt->entry.file;
    reject.source = attempt->source->path;
    return reject;
}

/*
 * The record is left unread, so that a resume meets it again, perhaps with better settings. If rows
 * after it are `already_written`, because another stream used up the limit meanwhile, they are
 * undone.
 */
static bool stop_at_limit(Slicer *slicer, const Reject *reject, bool already_written, Error *error)
{
    Batch *batch = slicer->batch;
    Buffer text = {0};
    reject_format(reject, &text);
    const bool all_or_nothing = batch_must_stay_open(batch);
    batch->next = reject->at;
    if (all_or_nothing
            ? batch_add_unloaded(batch, reject, slicer->orders, error)
            : already_written || (batch_commit(batch, error) &&
                                  batch_note_obstacle(batch, reject, slicer->orders, error)))
        error_set(error, EXIT_REJECT_LIMIT, "stopped at the reject limit (max_rejects=%s)%s, at %s",
                  slicer->orders->max_rejects.text, all_or_nothing ? " and rolled back" : "",
                  buffer_text(&text));
    if (all_or_nothing)
        batch->next.offset += reject->length;
    buffer_free(&text);
    return false;
}

/* Counts the next record as not loaded. `allowed` is the limit that its slice was measured by. */
static bool count_unloaded(Slicer *slicer, const DbRefusal *refusal, uint64_t allowed,
                           bool already_written, Error *error)
{
    const Reject reject = describe_next(slicer, refusal);
    if (fault_rejects(reject.code) && slicer->batch->attempt->rejected++ >= allowed)
        return stop_at_limit(slicer, &reject, already_written, error);
    return batch_add_unloaded(slicer->batch, &reject, slicer->orders, error);
}

/* Counts the records up to `end`, but not the first row that `write` has not settled. */
static bool count_settled(Slicer *slicer, size_t end, const DbWrite *write, uint64_t allowed,
                          Error *error)
{
    Batch *batch = slicer->batch;
    const size_t first = slicer->next;
    size_t row = 0;
    uint64_t loaded = 0;
    for (; slicer->next < end; slicer->next++) {
        const Record *record = record_at(slicer, slicer->next);
        if (!record->fault && row == write->settled)
            break;
        const bool left_out = !record->fault && write->left_out[row++];
        if (!record->fault && !left_out) {
            batch_add_loaded(batch, record->partition);
            loaded++;
        } else if (!count_unloaded(slicer, left_out ? &write->why : NULL, allowed,
                                   write->settled > 0, error)) {
            return false;
        }
    }
    slicer->row += row;
    batch->attempt->loaded += loaded;
    batch->attempt->read += slicer->next - first;
    batch->next = block_position(slicer->block, slicer->lane->records[slicer->next]);
    return true;
}

static bool count_refused(Slicer *slicer, const DbRefusal *refusal, uint64_t allowed, Error *error)
{
    if (!count_unloaded(slicer, refusal, allowed, false, error))
        return false;
    slicer->row++;
    slicer->batch->attempt->read++;
    slicer->batch->next = block_position(slicer->block, slicer->lane->records[++slicer->next]);
    return true;
}

static Place place_of_next_row(const Slicer *slicer)
{
    size_t place = slicer->next;
    while (record_at(slicer, place)->fault)
        place++;
    return (Place){slicer->batch->attempt->entry.file,
                   block_position(slicer->block, slicer->lane->records[place])};
}

static const DbRefusal *recall_refusal(Slicer *slicer)
{
    const Hindsight *hindsight = slicer->batch->attempt->hindsight;
    for (; slicer->next_known < hindsight->known_count; slicer->next_known++) {
        const KnownRefusal *known = &hindsight->known[slicer->next_known];
        if (!place_before(known->place, place_of_next_row(slicer)))
            return place_before(place_of_next_row(slicer), known->place) ? NULL : &known->refusal;
    }
    return NULL;
}

static bool learn_from_loss(Slicer *slicer, const DbWrite *write, Error *error)
{
    Hindsight *hindsight = slicer->batch->attempt->hindsight;
    hindsight->one_by_one = true;
    hindsight->learned = true;
    if (write->count == 1) {
        RESERVE(hindsight->known, hindsight->known_capacity, hindsight->known_count + 1);
        hindsight->known[hindsight->known_count++] =
            (KnownRefusal){place_of_next_row(slicer), write->refusal};
    }
    error_fail(error, "%s", write->refusal.reason);
    error->transient = true;
    return false;
}

static void adjust_window(Slicer *slicer, const DbWrite *write, double seconds)
{
    const size_t unsettled = write->count - write->settled;
    if (write->refusal.code) {
        /* A wrong hint costs a try: what it clears is still written as a slice of its own. */
        slicer->last_is_likely = write->likely > write->settled && write->likely <= write->count;
        slicer->suspects = unsettled == 1           ? 0
                           : slicer->last_is_likely ? write->likely - write->settled
                                                    : unsettled;
        if (unsettled > 1)
            slicer->calm_window = MAX(write->settled + slicer->suspects, 2);
    } else {
        slicer->suspects -= MIN(slicer->suspects, write->settled);
    }
    if (slicer->suspects > 0)
        slicer->window =
            slicer->last_is_likely ? MAX(slicer->suspects - 1, 1) : (slicer->suspects + 1) / 2;
    else if (write->refusal.code)
        slicer->window = MAX(slicer->calm_window, 1);
    else if (write->count >= slicer->window || seconds > write_seconds)
        slicer->window = seconds < write_seconds / 2
                             ? 2 * write->count
                             : MAX((size_t)((double)write->count * write_seconds / seconds),
                                   MIN(write->count, FEWEST_TIMED_ROWS));
    if (write->refusal.code && unsettled == 1)
        slicer->calm_window = 0;
}

bool slice_write(Slicer *slicer, Slice slice, Error *error)
{
    Batch *batch = slicer->batch;
    const Plan *plan = batch->attempt->plan;
    const uint64_t allowed = rejects_allowed(slicer);
    if (slice.end == slicer->next) {
        const Reject reject = describe_next(slicer, NULL);
        return stop_at_limit(slicer, &reject, false, error);
    }
    RESERVE(slicer->left_out, slicer->left_out_capacity, slice.rows + 1);
    DbWrite write = {
        .count = slice.rows,
        .most_left_out = plan->skips_duplicates
                             ? SIZE_MAX
                             : (size_t)(MAX(rejects_left(slicer), slice.rejects) - slice.rejects),
        .settled = batch->db ? 0 : slice.rows,
        .left_out = memset(slicer->left_out, false, slice.rows + 1),
    };
    if (!batch_open(batch, error))
        return false;
    if (!batch->db || slice.rows == 0)
        return count_settled(slicer, slice.end, &write, allowed, error);

    /* The commit keeps the next such refusal from costing this work a second time. */
    const DbRefusal *known = recall_refusal(slicer);
    if (known)
        return count_settled(slicer, slice.end, &write, allowed, error) &&
               count_refused(slicer, known, allowed, error) && batch_commit(batch, error);

    const double started = clock_now();
    if (!lane_write(slicer->lane, slicer->row, batch->db, &plan->shape, &write, error))
        return false;
    if (write.transaction_lost)
        return learn_from_loss(slicer, &write, error);
    adjust_window(slicer, &write, clock_now() - started);
    return count_settled(slicer, slice.end, &write, allowed, error) &&
           (!write.refusal.code || write.count - write.settled > 1 ||
            count_refused(slicer, &write.refusal, allowed, error));
}

void slice_free(Slicer *slicer)
{
    free(slicer->left_out);
    arena_free(&slicer->scratch);
}
