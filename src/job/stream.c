/*
 * A parcel is written in slices. A slice ends where something must be looked at: a commit, the
 * pace, the reject limit. When the database refuses a slice, the window that bounds the next one
 * narrows until the culprit stands alone, and it widens again with each success.
 */
#include "job/stream.h"

#include "base/clock.h"
#include "job/limit.h"
#include "job/pacer.h"
#include "job/pipeline.h"

#include <math.h>
#include <sys/param.h>

enum { WIDEST_WINDOW = 1 << 16 };

static const double idle_seconds = 0.02;

typedef struct {
    Batch *batch;
    Task *task;
    Hindsight *hindsight;
    Orders orders;
    unsigned orders_read;
    Pacer pacer;
    double activity_since, shown_at;

    const Parcel *parcel;
    size_t record, row; /* the next in the parcel */
    size_t window;      /* in rows */
    size_t suspects;    /* one of this many next rows will be refused */
    size_t next_known;  /* in `hindsight` */
    Arena scratch;
} Stream;

typedef struct {
    size_t end; /* the record after it */
    size_t rows;
} Slice;

static void turn_to(Stream *stream, Activity activity)
{
    Task *task = stream->task;
    if (task->activity == activity)
        return;
    const double now = clock_now();
    task_spend(task, task->activity, now - stream->activity_since);
    task->activity = activity;
    stream->activity_since = now;
}

static bool commit(Stream *stream, Error *error)
{
    turn_to(stream, ACTIVITY_DATABASE);
    return batch_commit(stream->batch, error);
}

static bool take_orders(Stream *stream, bool commit_first, Error *error)
{
    Batch *batch = stream->batch;
    const Orders *orders = &stream->orders;
    for (;;) {
        stream->orders_read = task_read_orders(stream->task, &stream->orders);
        if ((commit_first || orders->paused || orders->stopping) && !commit(stream, error))
            return false;
        if (orders->stopping)
            return error_set(error, EXIT_STOPPED, "stopped by the operator%s",
                             batch->open ? ", and rolled back" : "");
        if (batch->files && !status_files_switch(batch->files, orders->files_on, error))
            return false;
        batch_show(batch);
        task_confirm_orders(stream->task, stream->orders_read,
                            orders->paused ? STATE_PAUSED : STATE_RUNNING);
        if (!orders->paused)
            break;
        task_await_orders(stream->task, stream->orders_read, clock_now() + 3600);
        stream->pacer.per_second = 0;
    }
    /* Other commands leave the pace alone, or frequent ones would starve a slow load. */
    stream->activity_since = clock_now();
    if (stream->pacer.per_second != orders->rate.amount)
        stream->pacer = pacer_start(orders->rate.amount, stream->activity_since);
    return true;
}

static bool is_paced(const Stream *stream)
{
    return stream->orders.rate.unit != UNIT_UNLIMITED;
}

/* What the records from `first` up to `end` count against the rate. */
static double cost_of(const Stream *stream, size_t first, size_t end)
{
    const Record *records = stream->parcel->block.records;
    return (double)(stream->orders.rate.unit == UNIT_BYTES
                        ? records[end].start - records[first].start
                        : end - first);
}

static uint64_t rejects_left(const Stream *stream)
{
    const Batch *batch = stream->batch;
    const uint64_t start = batch->plan->layout.data.offset;
    const uint64_t allowed =
        limit_on_the_way(&stream->orders.max_rejects, counts_read(batch->total),
                         batch->next.offset - start, stream->task->source.size - start);
    return !batch->db ? UINT64_MAX : allowed - MIN(allowed, batch->total.rejected);
}

/* Empty if the next record is one reject too many. */
static Slice measure(const Stream *stream)
{
    const Block *block = &stream->parcel->block;
    const Batch *batch = stream->batch;
    size_t last = block->record_count;
    if (stream->orders.commit_rows > batch->records)
        last = (size_t)MIN(last, stream->record + (stream->orders.commit_rows - batch->records));
    if (stream->orders.max_rejects.unit == UNIT_PERCENT &&
        counts_read(batch->total) < LIMIT_RECORDS_TO_ESTIMATE)
        last = MIN(last, stream->record + LIMIT_RECORDS_TO_ESTIMATE);
    const double step = is_paced(stream) ? pacer_step(&stream->pacer) : 0;
    const size_t window = stream->hindsight->one_by_one ? 1 : stream->window;
    uint64_t rejects = rejects_left(stream);

    Slice slice = {.end = stream->record};
    for (; slice.end < last; slice.end++) {
        const Fault fault = block->records[slice.end].fault;
        if (step > 0 && slice.end > stream->record &&
            cost_of(stream, stream->record, slice.end + 1) > step)
            break;
        if (fault ? fault_rejects(fault) && rejects-- == 0 : slice.rows == window)
            break;
        slice.rows += !fault;
    }
    return slice;
}

/* The record is left unread, so that a resume meets it again, perhaps with better settings. */
static bool stop_at_limit(Stream *stream, const Reject *reject, Error *error)
{
    Buffer text = {0};
    reject_format(reject, stream->task->source.path, &text);
    Batch *batch = stream->batch;
    const bool rolls_back = batch_must_stay_open(batch);
    if (rolls_back ? batch_add_unloaded(batch, reject, error) : commit(stream, error))
        error_set(error, EXIT_REJECT_LIMIT, "stopped at the reject limit (max_rejects=%s)%s, at %s",
                  stream->orders.max_rejects.text, rolls_back ? " and rolled back" : "",
                  buffer_text(&text));
    if (rolls_back)
        batch->next.offset += reject->length;
    buffer_free(&text);
    return false;
}

static Reject explain(Stream *stream)
{
    arena_reset(&stream->scratch);
    return reject_explain(&stream->batch->plan->format, &stream->parcel->block, stream->record,
                          &stream->scratch);
}

/* Counts the records up to `end`, or up to the one after the next `rows` rows if that is sooner. */
static bool count_records(Stream *stream, size_t end, size_t rows, Error *error)
{
    const Block *block = &stream->parcel->block;
    for (; stream->record < end; stream->record++) {
        const Record *record = &block->records[stream->record];
        if (record->fault) {
            const Reject reject = explain(stream);
            if (!batch_add_unloaded(stream->batch, &reject, error))
                return false;
        } else if (rows-- > 0) {
            batch_add_loaded(stream->batch, record->partition);
            stream->row++;
        } else {
            break;
        }
    }
    stream->batch->next = block_position(block, stream->record);
    return true;
}

static bool count_refused(Stream *stream, const DbRefusal *refusal, Error *error)
{
    const Block *block = &stream->parcel->block;
    arena_reset(&stream->scratch);
    const Reject reject =
        reject_of_refusal(&stream->batch->plan->format, block, stream->record, refusal->code,
                          refusal->column, refusal->reason, &stream->scratch);
    if (fault_rejects(reject.code) && rejects_left(stream) == 0)
        return stop_at_limit(stream, &reject, error);
    stream->row++;
    stream->batch->next = block_position(block, ++stream->record);
    return batch_add_unloaded(stream->batch, &reject, error);
}

static uint64_t offset_of_next_row(const Stream *stream)
{
    size_t record = stream->record;
    while (stream->parcel->block.records[record].fault)
        record++;
    return block_position(&stream->parcel->block, record).offset;
}

static const DbRefusal *recall_refusal(Stream *stream)
{
    const Hindsight *hindsight = stream->hindsight;
    for (; stream->next_known < hindsight->known_count; stream->next_known++) {
        const KnownRefusal *known = &hindsight->known[stream->next_known];
        if (known->offset >= offset_of_next_row(stream))
            return known->offset == offset_of_next_row(stream) ? &known->refusal : NULL;
    }
    return NULL;
}

static bool learn_from_loss(Stream *stream, Slice slice, const DbRefusal *refusal, Error *error)
{
    Hindsight *hindsight = stream->hindsight;
    hindsight->one_by_one = true;
    if (slice.rows == 1) {
        RESERVE(hindsight->known, hindsight->known_capacity, hindsight->known_count + 1);
        hindsight->known[hindsight->known_count++] =
            (KnownRefusal){offset_of_next_row(stream), *refusal};
    }
    error_fail(error, "%s", refusal->reason);
    error->transient = true;
    return false;
}

static void adjust_window(Stream *stream, size_t tried, size_t written)
{
    if (written < tried)
        stream->suspects = tried - written > 1 ? tried - written : 0;
    else
        stream->suspects -= MIN(stream->suspects, written);
    if (written > 0 && written < tried)
        stream->window = 1; /* a driver that keeps a prefix has stopped at the culprit */
    else if (stream->suspects > 0)
        stream->window = (stream->suspects + 1) / 2;
    else if (written == stream->window)
        stream->window = MIN(stream->window * 2, WIDEST_WINDOW);
}

static bool write_slice(Stream *stream, Slice slice, Error *error)
{
    Batch *batch = stream->batch;
    turn_to(stream, ACTIVITY_DATABASE);
    if (!batch_open(batch, error))
        return false;
    if (!batch->db || slice.rows == 0)
        return count_records(stream, slice.end, slice.rows, error);

    /* The commit keeps the next such refusal from costing this work a second time. */
    const DbRefusal *known = recall_refusal(stream);
    if (known)
        return count_records(stream, slice.end, 0, error) && count_refused(stream, known, error) &&
               commit(stream, error);

    const size_t *starts = stream->parcel->row_starts + stream->row;
    const Span rows = {stream->parcel->rows.data + starts[0], starts[slice.rows] - starts[0]};
    size_t written;
    DbRefusal refusal;
    if (!batch->db->driver->write(batch->db, &batch->plan->shape, rows, slice.rows, &written,
                                  &refusal, error))
        return false;
    if (refusal.transaction_lost)
        return learn_from_loss(stream, slice, &refusal, error);
    adjust_window(stream, slice.rows, written);
    return count_records(stream, slice.end, written, error) &&
           (!refusal.code || slice.rows - written > 1 || count_refused(stream, &refusal, error));
}

/* Sets `*due` unless a command cuts the wait short. */
static bool await_pace(Stream *stream, Slice slice, bool *due, Error *error)
{
    const double time =
        pacer_due(&stream->pacer, cost_of(stream, stream->record, slice.end), clock_now());
    /* No lock is held through a wait that outlasts the batch. */
    if (time > batch_deadline(stream->batch) && !commit(stream, error))
        return false;
    turn_to(stream, ACTIVITY_RATE);
    if (time > clock_now() + idle_seconds)
        batch_show(stream->batch);
    task_await_orders(stream->task, stream->orders_read, time);
    *due = stream->task->orders_given == stream->orders_read;
    return true;
}

static bool advance(Stream *stream, Error *error)
{
    const Slice slice = measure(stream);
    const size_t first = stream->record;
    if (slice.end == first) {
        const Reject reject = explain(stream);
        return stop_at_limit(stream, &reject, error);
    }
    bool due = true;
    if ((is_paced(stream) && !await_pace(stream, slice, &due, error)) ||
        (due && !write_slice(stream, slice, error)))
        return false;
    if (is_paced(stream))
        pacer_spend(&stream->pacer, cost_of(stream, first, stream->record));
    return true;
}

/* Shows progress and commits, when either is due. */
static bool keep_time(Stream *stream, Error *error)
{
    Batch *batch = stream->batch;
    const double now = clock_now();
    if (now > stream->shown_at + idle_seconds) {
        stream->shown_at = now;
        batch_show(batch);
    }
    /* The last batch is left to the caller, who marks the load as done in it. */
    const bool due = batch_is_full(batch, &stream->orders) || now >= batch_deadline(batch);
    return !due || batch->next.offset == stream->task->source.size || commit(stream, error);
}

static bool pump(Stream *stream, Pipeline *pipeline, Error *error)
{
    for (bool ok = take_orders(stream, false, error); ok; ok = keep_time(stream, error)) {
        if (stream->task->orders_given != stream->orders_read && !take_orders(stream, true, error))
            return false;
        if (stream->parcel && stream->record < stream->parcel->block.record_count) {
            if (!advance(stream, error))
                return false;
            continue;
        }
        if (stream->task->activity != ACTIVITY_SOURCE)
            turn_to(stream, ACTIVITY_PARSING);
        const PipelineAnswer answer =
            pipeline_next(pipeline, clock_now() + idle_seconds, &stream->parcel, error);
        if (answer == PIPELINE_END || answer == PIPELINE_FAILED)
            return answer == PIPELINE_END;
        turn_to(stream, answer == PIPELINE_READING ? ACTIVITY_SOURCE : ACTIVITY_PARSING);
        stream->record = stream->row = 0;
    }
    return false;
}

bool stream_run(Batch *batch, Hindsight *hindsight, Error *error)
{
    Stream stream = {
        .batch = batch, .task = batch->task, .hindsight = hindsight, .window = WIDEST_WINDOW};
    Pipeline *pipeline = pipeline_start(&batch->task->source, batch->plan,
                                        batch->db ? batch->db->driver : NULL, batch->next);
    const bool ok = pump(&stream, pipeline, error);
    turn_to(&stream, ACTIVITY_DATABASE);
    pipeline_stop(pipeline);
    arena_free(&stream.scratch);
    return ok;
}
