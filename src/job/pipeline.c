#include "job/pipeline.h"

#include "base/clock.h"
#include "base/thread.h"
#include "io/reader.h"
#include "job/feed.h"
#include "job/transform.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    RING_SIZE = 12,
    MOST_WORKERS = 6,
    FEWEST_ROWS_AT_ONCE = 32,
    /* A COPY takes PostgreSQL over half a millisecond to set up, so a server's blocks are larger.
     */
    SERVER_BLOCK_DOUBLINGS = 4,
    SERVER_RING_SIZE = 3,
    MOST_BLOCK_RECORDS = 48 * 1024, /* short ones cost more in their index than in bytes */
    VALUES_AT_ONCE = 4096,          /* they stay in the cache from conversion to encoding */
    MOST_BYTES_AHEAD = 16 << 20,    /* matters only when records are huge */
    LARGEST_KEPT_BUFFER = 8 << 20,
};

typedef struct {
    Block block;
    Lane lanes[OPTION_MOST_STREAMS];
    bool ready;
    size_t weight; /* its part of `bytes_ahead` */
    size_t users;  /* streams that have not given it back */
} Parcel;

struct Pipeline {
    const Plan *plan;
    const DbDriver *driver; /* NULL in a dry run */
    Transform *transform;
    size_t stream_count, rows_at_once, ring_size;
    uint8_t stream_of[OPTION_MOST_PARTITIONS];
    uint64_t first_offset[OPTION_MOST_PARTITIONS]; /* the largest for other instances' partitions */
    pthread_t workers[MOST_WORKERS];
    size_t worker_count;

    pthread_mutex_t turn; /* to use the reader */
    Reader reader;
    unsigned
        doublings_left; /* of the size of blocks, which starts small so that writing starts soon */
    Framing *framing;   /* of a pipe; else NULL */
    atomic_bool reading, stopping;

    pthread_mutex_t lock;
    pthread_cond_t parcel_ready, room_made;
    Parcel ring[RING_SIZE];
    uint64_t read_count, returned_count;
    uint64_t next_of[OPTION_MOST_STREAMS];
    bool lent[OPTION_MOST_STREAMS];
    size_t bytes_ahead;
    bool ended, failed;
    Error error;
};

static void add_to_lane(const Pipeline *pipeline, Parcel *parcel, size_t index, const Value *row)
{
    const Record *record = &parcel->block.records[index];
    if (record->fault == FAULT_ELSEWHERE)
        return;
    Lane *lane = &parcel->lanes[pipeline->stream_of[record->partition]];
    lane->records[lane->count++] = (uint32_t)index;
    if (!record->fault && pipeline->driver && !pipeline->transform)
        lane_add_row(lane, pipeline->driver, &pipeline->plan->shape, row, &parcel->block.scratch);
}

/* The plug-in takes the records of one partition at a time. */
static bool transform(Pipeline *pipeline, Parcel *parcel, size_t first, size_t end,
                      const Value *rows)
{
    const Record *records = parcel->block.records;
    TransformWork work = {pipeline->plan, pipeline->driver, &parcel->block, .end = first};
    while ((work.first = work.end) < end) {
        while (work.end < end && records[work.end].partition == records[work.first].partition)
            work.end++;
        work.rows = rows + (work.first - first) * pipeline->plan->format.column_count;
        work.lane = &parcel->lanes[pipeline->stream_of[records[work.first].partition]];
        if (pipeline->stopping || !transform_records(pipeline->transform, &work, &pipeline->error))
            return false;
    }
    return true;
}

/* `rows` is the worker's own, with room for `pipeline->rows_at_once`. Only a plug-in can fail. */
static bool prepare(Pipeline *pipeline, Parcel *parcel, Value *rows)
{
    const Plan *plan = pipeline->plan;
    Block *block = &parcel->block;
    arena_reset(&block->scratch);
    partition_block(&plan->layout.choice.partitioning, &plan->format, block);
    for (Record *record = block->records; record < block->records + block->record_count; record++)
        if (block_position(block, (size_t)(record - block->records)).offset <
            pipeline->first_offset[record->partition])
            record->fault = FAULT_ELSEWHERE;
    for (Lane *lane = parcel->lanes; lane < parcel->lanes + pipeline->stream_count; lane++)
        lane_reset(lane, block->record_count, pipeline->transform);
    for (size_t first = 0; first < block->record_count; first += pipeline->rows_at_once) {
        const size_t end = MIN(first + pipeline->rows_at_once, block->record_count);
        convert_records(&plan->format, block, first, end, rows);
        if (pipeline->transform && !transform(pipeline, parcel, first, end, rows))
            return false;
        for (size_t i = first; i < end; i++)
            add_to_lane(pipeline, parcel, i, rows + (i - first) * plan->format.column_count);
    }
    for (Lane *lane = parcel->lanes; lane < parcel->lanes + pipeline->stream_count; lane++)
        lane->records[lane->count] = (uint32_t)block->record_count;
    return true;
}

static bool has_room(const Pipeline *pipeline)
{
    return pipeline->read_count - pipeline->returned_count < pipeline->ring_size &&
           pipeline->bytes_ahead < MOST_BYTES_AHEAD;
}

static bool read_block(Pipeline *pipeline, Block *block)
{
    Framing *framing = pipeline->framing;
    block->record_count = 0;
    if (framing && framing->ending)
        return true;
    if (!reader_next(&pipeline->reader, block, &pipeline->error))
        return false;
    if (framing)
        framing_apply(framing, block);
    if (pipeline->doublings_left > 0) {
        pipeline->doublings_left--;
        pipeline->reader.scanner.block_bytes *= 2;
        pipeline->reader.scanner.block_records =
            MIN(2 * pipeline->reader.scanner.block_records, MOST_BLOCK_RECORDS);
    }
    return true;
}

static bool goes_on(void *context)
{
    const Pipeline *pipeline = context;
    return !pipeline->stopping;
}

/* Reads the next block into its place in the ring. NULL when there is no more to do. */
static Parcel *read_next(Pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->ended && !has_room(pipeline))
        pthread_cond_wait(&pipeline->room_made, &pipeline->lock);
    Parcel *parcel =
        pipeline->ended ? NULL : &pipeline->ring[pipeline->read_count % pipeline->ring_size];
    pthread_mutex_unlock(&pipeline->lock);
    if (!parcel)
        return NULL;

    pipeline->reading = true;
    const bool ok = read_block(pipeline, &parcel->block);
    pipeline->reading = false;

    pthread_mutex_lock(&pipeline->lock);
    if (ok && parcel->block.record_count > 0) {
        pipeline->read_count++;
        pipeline->bytes_ahead += parcel->weight = parcel->block.bytes.length;
        parcel->users = pipeline->stream_count;
    } else {
        pipeline->ended = true;
        pipeline->failed = !ok;
        parcel = NULL;
        pthread_cond_broadcast(&pipeline->parcel_ready);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return parcel;
}

/* What a plug-in has added, beyond the twice its source that a block's rows may take anyway. */
static size_t growth_of(const Pipeline *pipeline, const Parcel *parcel)
{
    size_t bytes = 0;
    for (size_t i = 0; i < pipeline->stream_count; i++)
        bytes += parcel->lanes[i].rows.length;
    return bytes - MIN(bytes, 2 * parcel->block.bytes.length);
}

/* Reads and prepares one parcel. False if there was none. */
static bool work_once(Pipeline *pipeline, Value *rows)
{
    pthread_mutex_lock(&pipeline->turn);
    Parcel *parcel = read_next(pipeline);
    pthread_mutex_unlock(&pipeline->turn);
    if (!parcel)
        return false;
    const bool ok = prepare(pipeline, parcel, rows);
    pthread_mutex_lock(&pipeline->lock);
    parcel->ready = ok;
    if (!ok) {
        pipeline->read_count--; /* the only worker has the last parcel */
        pipeline->ended = pipeline->failed = true;
    }
    const size_t growth = pipeline->transform ? growth_of(pipeline, parcel) : 0;
    parcel->weight += growth;
    pipeline->bytes_ahead += growth;
    pthread_cond_broadcast(&pipeline->parcel_ready);
    pthread_mutex_unlock(&pipeline->lock);
    return true;
}

static Value *new_rows(const Pipeline *pipeline)
{
    return memory_checked(reallocarray(
        NULL, pipeline->rows_at_once * pipeline->plan->format.column_count + 1, sizeof(Value)));
}

static void *keep_working(void *context)
{
    Value *rows = new_rows(context);
    while (work_once(context, rows)) {
    }
    free(rows);
    return NULL;
}

/* A thread would cost a small file more than its conversion does. True if that was all of it. */
static bool prepare_at_once(Pipeline *pipeline)
{
    Value *rows = new_rows(pipeline);
    work_once(pipeline, rows);
    free(rows);
    pipeline->ended |= pipeline->reader.position.offset == pipeline->reader.source->size;
    return pipeline->ended;
}

Pipeline *pipeline_start(const Attempt *attempt, PipelineWork work)
{
    Pipeline *pipeline = memory_zeroed(1, sizeof *pipeline);
    const RowFormat *format = &work.plan->format;
    const size_t first = attempt->task->range.first;
    pipeline->plan = work.plan;
    pipeline->driver = attempt_is_dry(attempt) ? NULL : attempt->db->driver;
    pipeline->stream_count = work.stream_count;
    for (size_t i = 0; i < work.plan->layout.choice.partitioning.count; i++) {
        const bool own = i >= first && i < attempt->task->range.end;
        pipeline->stream_of[i] = (uint8_t)(own ? (i - first) % work.stream_count : 0);
        pipeline->first_offset[i] = !own               ? UINT64_MAX
                                    : work.checkpoints ? work.checkpoints[i].next.offset
                                                       : 0;
    }
    pipeline->reader = reader_start(work.source, &format->dialect, work.from, format->max_record,
                                    format->column_count);
    pipeline->reader.waiter = (Waiter){goes_on, pipeline};
    pipeline->framing = attempt->task->feed ? &attempt->task->feed->framing : NULL;
    pipeline->transform = attempt->task->transform;
    pipeline->rows_at_once =
        pipeline->transform ? TRANSFORM_INPUT_ROWS
                            : MAX(VALUES_AT_ONCE / (format->column_count + 1), FEWEST_ROWS_AT_ONCE);
    pipeline->ring_size = RING_SIZE;
    if (pipeline->driver && pipeline->driver->is_server) {
        pipeline->ring_size = SERVER_RING_SIZE;
        pipeline->doublings_left = SERVER_BLOCK_DOUBLINGS;
    }
    pthread_mutex_init(&pipeline->turn, NULL);
    pthread_mutex_init(&pipeline->lock, NULL);
    pthread_cond_init(&pipeline->parcel_ready, NULL);
    pthread_cond_init(&pipeline->room_made, NULL);

    /* Writing needs a core of its own. */
    const size_t cores = MAX(thread_core_count() - (pipeline->driver != NULL), 1);
    const uint64_t blocks =
        (work.source->size - work.from.offset) / pipeline->reader.scanner.block_bytes + 1;
    if (blocks == 1 && !work.source->compression && !pipeline->transform &&
        prepare_at_once(pipeline))
        return pipeline;
    /* A plug-in's calls come one at a time, in source order. */
    pipeline->worker_count =
        pipeline->transform ? 1 : (size_t)MIN(MIN(cores, MOST_WORKERS), blocks);
    for (size_t i = 0; i < pipeline->worker_count; i++)
        pipeline->workers[i] = thread_start(keep_working, pipeline);
    return pipeline;
}

static void free_parcel(const Pipeline *pipeline, Parcel *parcel)
{
    block_free(&parcel->block);
    for (Lane *lane = parcel->lanes; lane < parcel->lanes + pipeline->stream_count; lane++)
        lane_free(lane);
    *parcel = (Parcel){0};
}

static void take_back(Pipeline *pipeline, size_t stream)
{
    Parcel *parcel = &pipeline->ring[pipeline->next_of[stream]++ % pipeline->ring_size];
    if (--parcel->users > 0)
        return;
    parcel->ready = false;
    pipeline->returned_count++;
    pipeline->bytes_ahead -= parcel->weight;
    if (MAX(parcel->block.bytes.capacity, parcel->weight) > LARGEST_KEPT_BUFFER)
        free_parcel(pipeline, parcel);
    pthread_cond_signal(&pipeline->room_made);
}

PipelineAnswer pipeline_next(Pipeline *pipeline, size_t stream, double deadline,
                             const Block **block, const Lane **lane, Error *error)
{
    pthread_mutex_lock(&pipeline->lock);
    if (pipeline->lent[stream])
        take_back(pipeline, stream);
    const uint64_t next = pipeline->next_of[stream];
    const Parcel *parcel = &pipeline->ring[next % pipeline->ring_size];
    bool ready;
    while (!(ready = next < pipeline->read_count && parcel->ready) &&
           !(pipeline->ended && next == pipeline->read_count) && clock_now() < deadline)
        clock_wait(&pipeline->parcel_ready, &pipeline->lock, deadline);
    pipeline->lent[stream] = ready;
    const bool unread = next == pipeline->read_count;
    const bool over = unread && pipeline->ended;
    const bool failed = over && pipeline->failed;
    pthread_mutex_unlock(&pipeline->lock);

    *block = &parcel->block;
    *lane = ready ? &parcel->lanes[stream] : NULL;
    if (failed)
        *error = pipeline->error;
    if (over)
        return failed ? PIPELINE_FAILED : PIPELINE_END;
    return ready                         ? PIPELINE_PARCEL
           : unread && pipeline->reading ? PIPELINE_READING
                                         : PIPELINE_PARSING;
}

void pipeline_stop(Pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->stopping = pipeline->ended = true;
    pthread_cond_broadcast(&pipeline->room_made);
    pthread_mutex_unlock(&pipeline->lock);
    for (size_t i = 0; i < pipeline->worker_count; i++)
        pthread_join(pipeline->workers[i], NULL);
    for (size_t i = 0; i < pipeline->ring_size; i++)
        free_parcel(pipeline, &pipeline->ring[i]);
    reader_free(&pipeline->reader);
    pthread_cond_destroy(&pipeline->room_made);
    pthread_cond_destroy(&pipeline->parcel_ready);
    pthread_mutex_destroy(&pipeline->lock);
    pthread_mutex_destroy(&pipeline->turn);
    free(pipeline);
}
