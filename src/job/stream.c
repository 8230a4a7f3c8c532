#include "job/stream.h"

#include "base/clock.h"
#include "base/thread.h"
#include "job/slice.h"
#include "job/transform.h"

#include <stdlib.h>

static const double idle_seconds = 0.02;
/* While a pipe has nothing, a batch is committed at this age, so that it holds no lock for long. */
static const double idle_batch_seconds = 0.2;

typedef struct {
    Attempt *attempt;
    Task *task;
    Batch *batch;
    Pipeline *pipeline;
    Slicer slicer;
    Orders orders;
    unsigned orders_read;
    double shown_at;

    pthread_t thread;
    bool failed;
    Error error;
} Stream;

/* The first stream speaks for all. */
static void turn_to(Stream *stream, Activity activity)
{
    if (stream->batch->stream == 0)
        task_turn_to(stream->task, activity);
}

static bool commit(Stream *stream, Error *error)
{
    turn_to(stream, ACTIVITY_DATABASE);
    return batch_commit(stream->batch, error);
}

/* The last stream to obey a command switches the status files, and answers for all. */
static bool confirm_orders(Stream *stream, bool finished, Error *error)
{
    Attempt *attempt = stream->attempt;
    const Orders *orders = &stream->orders;
    pthread_mutex_lock(&attempt->lock);
    stream->batch->obeyed = stream->orders_read;
    stream->batch->has_obeyed = true;
    stream->batch->finished = finished;
    bool all = true;
    bool any = false;
    for (size_t i = 0; i < attempt->stream_count; i++) {
        const Batch *other = attempt->batches[i];
        all &= other->finished || (other->has_obeyed && other->obeyed == stream->orders_read);
        any |= !other->finished;
    }
    /* Other commands leave the pace alone, or frequent ones would starve a slow load. */
    if (attempt->pacer.per_second != orders->rate.amount || orders->paused)
        attempt->pacer = pacer_start(orders->paused ? 0 : orders->rate.amount, clock_now());
    const bool ok = !all || !any || !attempt->files ||
                    status_files_switch(attempt->files, orders->files_on, error);
    if (ok && all && any)
        task_confirm_orders(stream->task, stream->orders_read,
                            orders->paused ? STATE_PAUSED : STATE_RUNNING);
    pthread_mutex_unlock(&attempt->lock);
    return ok;
}

static bool take_orders(Stream *stream, bool commit_first, Error *error)
{
    const Orders *orders = &stream->orders;
    do {
        stream->orders_read = task_read_orders(stream->task, &stream->orders);
        if ((commit_first || orders->paused || orders->stopping) && !commit(stream, error))
            return false;
        if (orders->stopping)
            return error_set(error, EXIT_STOPPED, "stopped by the operator%s",
                             stream->batch->open ? ", and rolled back" : "");
        batch_show(stream->batch);
        if (!confirm_orders(stream, false, error))
            return false;
        if (orders->paused)
            task_await_orders(stream->task, stream->orders_read, clock_now() + 3600);
    } while (orders->paused && !stream->attempt->failing);
    if (stream->batch->stream == 0)
        stream->task->activity_since = clock_now();
    return true;
}

/* Books `cost` with the streams' pacer, or gives it back if negative. Returns when it is due. */
static double book(Stream *stream, double cost)
{
    Pacer *pacer = &stream->attempt->pacer;
    pthread_mutex_lock(&stream->attempt->lock);
    /* Another stream may already have taken up a new rate. */
    const bool current = pacer->per_second == stream->orders.rate.amount;
    const double due =
        current && cost > 0 ? pacer_due(pacer, cost, clock_now()) : clock_now() + idle_seconds;
    if (current)
        pacer_spend(pacer, cost);
    pthread_mutex_unlock(&stream->attempt->lock);
    return due;
}

static bool write_paced(Stream *stream, Error *error)
{
    Slicer *slicer = &stream->slicer;
    const Slice slice = slice_measure(slicer, pacer_step(stream->orders.rate.amount));
    const size_t first = slicer->next;
    const double due = book(stream, slice.cost);
    /* No lock is held through a wait that outlasts the batch. */
    if (due > batch_deadline(stream->batch) && !commit(stream, error))
        return false;
    turn_to(stream, ACTIVITY_RATE);
    if (due > clock_now() + idle_seconds)
        batch_show(stream->batch);
    task_await_orders(stream->task, stream->orders_read, due);
    turn_to(stream, ACTIVITY_DATABASE);
    if (stream->task->orders_given == stream->orders_read && !slice_write(slicer, slice, error))
        return false;
    book(stream, slice_cost_since(slicer, first) - slice.cost);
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
    /* The last batch is left for the caller to mark the load as done in. */
    const bool due = batch_is_full(batch, &stream->orders) || now >= batch_deadline(batch);
    const bool last =
        batch->next.offset == stream->attempt->source->size && stream->attempt->stream_count == 1;
    return !due || last || commit(stream, error);
}

static bool fetch(Stream *stream, bool *ended, Error *error)
{
    Slicer *slicer = &stream->slicer;
    const Transform *transform = stream->task->transform;
    const Activity preparing =
        transform && transform_holds_back(transform) ? ACTIVITY_PLUGIN : ACTIVITY_PARSING;
    if (stream->task->activity != ACTIVITY_SOURCE)
        turn_to(stream, preparing);
    const PipelineAnswer answer =
        pipeline_next(stream->pipeline, stream->batch->stream, clock_now() + idle_seconds,
                      &slicer->block, &slicer->lane, error);
    *ended = answer == PIPELINE_END;
    turn_to(stream, answer == PIPELINE_READING ? ACTIVITY_SOURCE : preparing);
    slicer->next = slicer->row = 0;
    if (answer == PIPELINE_READING && stream->task->feed &&
        clock_now() > stream->batch->opened_at + idle_batch_seconds)
        return batch_commit(stream->batch, error);
    if (!slicer->lane)
        return answer != PIPELINE_FAILED;
    /* Passing other streams' records is progress too, and the status files wait for it. */
    stream->batch->next = block_position(slicer->block, slicer->lane->records[0]);
    return slicer->lane->count > 0 || batch_open(stream->batch, error);
}

static bool pump(Stream *stream, Error *error)
{
    Slicer *slicer = &stream->slicer;
    bool ok = take_orders(stream, false, error);
    for (bool ended = false; ok && !ended && !stream->attempt->failing;
         ok = ok && keep_time(stream, error)) {
        if (stream->task->orders_given != stream->orders_read) {
            ok = take_orders(stream, true, error);
        } else if (!slicer->lane || slicer->next == slicer->lane->count) {
            ok = fetch(stream, &ended, error);
        } else if (stream->orders.rate.unit != UNIT_UNLIMITED) {
            ok = write_paced(stream, error);
        } else {
            turn_to(stream, ACTIVITY_DATABASE);
            ok = slice_write(slicer, slice_measure(slicer, 0), error);
        }
    }
    turn_to(stream, ACTIVITY_DATABASE);
    return ok;
}

static void *run(void *context)
{
    Stream *stream = context;
    Attempt *attempt = stream->attempt;
    const bool alone = attempt->stream_count == 1;
    bool ok = pump(stream, &stream->error) && (alone || commit(stream, &stream->error));
    if (ok && !alone) {
        stream->orders_read = task_read_orders(stream->task, &stream->orders);
        ok = confirm_orders(stream, true, &stream->error);
    }
    stream->failed = !ok;
    /* At once, since the others may be waiting for its locks. On a stop, they stop by themselves.
     */
    if (!ok && !alone) {
        batch_roll_back(stream->batch, false);
        if (stream->error.code != EXIT_STOPPED)
            attempt->failing = true;
        task_wake(stream->task);
    }
    slice_free(&stream->slicer);
    return NULL;
}

/* What a retry cannot mend comes first. */
static int gravity(const Error *error)
{
    return error->code == EXIT_STOPPED        ? 1
           : error->transient                 ? 0
           : error->code == EXIT_REJECT_LIMIT ? 2
                                              : 3;
}

bool stream_run_all(Attempt *attempt, Pipeline *pipeline, Error *error)
{
    const size_t count = attempt->stream_count;
    Stream *streams = memory_zeroed(count, sizeof *streams);
    for (size_t i = count; i-- > 0;) {
        Stream *stream = &streams[i];
        *stream = (Stream){.attempt = attempt,
                           .task = attempt->task,
                           .batch = attempt->batches[i],
                           .pipeline = pipeline,
                           .slicer = {.batch = attempt->batches[i], .orders = &stream->orders}};
        if (i > 0)
            stream->thread = thread_start(run, stream);
        else
            run(stream);
    }
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            pthread_join(streams[i].thread, NULL);
        if (streams[i].failed && (ok || gravity(&streams[i].error) > gravity(error)))
            *error = streams[i].error;
        ok &= !streams[i].failed;
    }
    pipeline_stop(pipeline);
    free(streams);
    return ok;
}
