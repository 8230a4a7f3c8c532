#include "job/pipeline.h"

#include "base/clock.h"
#include "base/thread.h"
#include "io/reader.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    RING_SIZE = 12,
    MOST_WORKERS = 6,
    MOST_BYTES_AHEAD = 16 << 20, /* matters only when records are huge */
    LARGEST_KEPT_BUFFER = 1 << 20,
};

struct Pipeline {
    const Plan *plan;
    const DbDriver *driver;
    pthread_t workers[MOST_WORKERS];
    size_t worker_count;

    pthread_mutex_t turn; /* to use the reader */
    Reader reader;
    atomic_bool reading;

    pthread_mutex_t lock;
    pthread_cond_t parcel_ready, room_made;
    Parcel ring[RING_SIZE];
    bool ready[RING_SIZE];
    uint64_t read_count, returned_count;
    size_t bytes_ahead;
    bool lent, ended, failed;
    Error error;
};

static void encode(const Pipeline *pipeline, Parcel *parcel)
{
    const DbShape *shape = &pipeline->plan->shape;
    Block *block = &parcel->block;
    RESERVE(parcel->row_starts, parcel->row_capacity, block->record_count + 1);
    parcel->rows.length = 0;
    size_t count = 0;
    for (size_t i = 0; i < block->record_count; i++) {
        if (block->records[i].fault)
            continue;
        parcel->row_starts[count++] = parcel->rows.length;
        pipeline->driver->encode(shape, block->values + i * shape->column_count, &block->scratch,
                                 &parcel->rows);
    }
    parcel->row_starts[count] = parcel->rows.length;
}

static void prepare(const Pipeline *pipeline, Parcel *parcel)
{
    Block *block = &parcel->block;
    convert_block(&pipeline->plan->format, block);
    const LayoutChoice *layout = &pipeline->plan->layout.choice;
    uint64_t stripe = UINT64_MAX;
    uint8_t partition = 0;
    for (size_t i = 0; i < block->record_count; i++) {
        const uint64_t offset = block->start.offset + block->records[i].start;
        if (offset >> layout->stripe_bits != stripe) {
            stripe = offset >> layout->stripe_bits;
            partition = (uint8_t)layout_partition(layout, offset);
        }
        block->records[i].partition = partition;
    }
    if (pipeline->driver)
        encode(pipeline, parcel);
}

static bool has_room(const Pipeline *pipeline)
{
    return pipeline->read_count - pipeline->returned_count < RING_SIZE &&
           pipeline->bytes_ahead < MOST_BYTES_AHEAD;
}

/* Reads the next block into its place in the ring. NULL when there is no more to do. */
static Parcel *read_next(Pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->ended && !has_room(pipeline))
        pthread_cond_wait(&pipeline->room_made, &pipeline->lock);
    Parcel *parcel = pipeline->ended ? NULL : &pipeline->ring[pipeline->read_count % RING_SIZE];
    pthread_mutex_unlock(&pipeline->lock);
    if (!parcel)
        return NULL;

    pipeline->reading = true;
    const bool ok = reader_next(&pipeline->reader, &parcel->block, &pipeline->error);
    pipeline->reading = false;

    pthread_mutex_lock(&pipeline->lock);
    if (ok && parcel->block.record_count > 0) {
        pipeline->read_count++;
        pipeline->bytes_ahead += parcel->block.bytes.length;
    } else {
        pipeline->ended = true;
        pipeline->failed = !ok;
        parcel = NULL;
        pthread_cond_broadcast(&pipeline->parcel_ready);
    }
    pthread_mutex_unlock(&pipeline->lock);
    return parcel;
}

static void *work(void *context)
{
    Pipeline *pipeline = context;
    for (;;) {
        pthread_mutex_lock(&pipeline->turn);
        Parcel *parcel = read_next(pipeline);
        pthread_mutex_unlock(&pipeline->turn);
        if (!parcel)
            return NULL;
        prepare(pipeline, parcel);
        pthread_mutex_lock(&pipeline->lock);
        pipeline->ready[parcel - pipeline->ring] = true;
        pthread_cond_broadcast(&pipeline->parcel_ready);
        pthread_mutex_unlock(&pipeline->lock);
    }
}

Pipeline *pipeline_start(const Source *source, const Plan *plan, const DbDriver *driver,
                         Position from)
{
    Pipeline *pipeline = memory_zeroed(1, sizeof *pipeline);
    const RowFormat *format = &plan->format;
    pipeline->plan = plan;
    pipeline->driver = driver;
    pipeline->reader =
        reader_start(source, &format->dialect, from, format->max_record, format->column_count);
    pthread_mutex_init(&pipeline->turn, NULL);
    pthread_mutex_init(&pipeline->lock, NULL);
    pthread_cond_init(&pipeline->parcel_ready, NULL);
    pthread_cond_init(&pipeline->room_made, NULL);

    /* Writing needs a core of its own. */
    const size_t cores = MAX(thread_core_count() - (driver != NULL), 1);
    const uint64_t blocks = (source->size - from.offset) / pipeline->reader.scanner.block_bytes + 1;
    pipeline->worker_count = (size_t)MIN(MIN(cores, MOST_WORKERS), blocks);
    for (size_t i = 0; i < pipeline->worker_count; i++)
        pipeline->workers[i] = thread_start(work, pipeline);
    return pipeline;
}

static void free_parcel(Parcel *parcel)
{
    block_free(&parcel->block);
    buffer_free(&parcel->rows);
    free(parcel->row_starts);
    *parcel = (Parcel){0};
}

static void take_back(Pipeline *pipeline)
{
    const size_t slot = pipeline->returned_count++ % RING_SIZE;
    Parcel *parcel = &pipeline->ring[slot];
    pipeline->ready[slot] = pipeline->lent = false;
    pipeline->bytes_ahead -= parcel->block.bytes.length;
    if (parcel->block.bytes.capacity > LARGEST_KEPT_BUFFER)
        free_parcel(parcel);
    pthread_cond_signal(&pipeline->room_made);
}

PipelineAnswer pipeline_next(Pipeline *pipeline, double deadline, const Parcel **parcel,
                             Error *error)
{
    pthread_mutex_lock(&pipeline->lock);
    if (pipeline->lent)
        take_back(pipeline);
    const size_t slot = pipeline->returned_count % RING_SIZE;
    bool over;
    while (!(over = pipeline->ended && pipeline->returned_count == pipeline->read_count) &&
           !pipeline->ready[slot] && clock_now() < deadline)
        clock_wait(&pipeline->parcel_ready, &pipeline->lock, deadline);
    pipeline->lent = pipeline->ready[slot];
    *parcel = pipeline->lent ? &pipeline->ring[slot] : NULL;
    const bool failed = over && pipeline->failed;
    const bool unread = pipeline->reading && pipeline->returned_count == pipeline->read_count;
    pthread_mutex_unlock(&pipeline->lock);

    if (failed)
        *error = pipeline->error;
    if (over)
        return failed ? PIPELINE_FAILED : PIPELINE_END;
    return *parcel ? PIPELINE_PARCEL : unread ? PIPELINE_READING : PIPELINE_PARSING;
}

void pipeline_stop(Pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->ended = true;
    pthread_cond_broadcast(&pipeline->room_made);
    pthread_mutex_unlock(&pipeline->lock);
    for (size_t i = 0; i < pipeline->worker_count; i++)
        pthread_join(pipeline->workers[i], NULL);
    for (size_t i = 0; i < RING_SIZE; i++)
        free_parcel(&pipeline->ring[i]);
    reader_free(&pipeline->reader);
    pthread_cond_destroy(&pipeline->room_made);
    pthread_cond_destroy(&pipeline->parcel_ready);
    pthread_mutex_destroy(&pipeline->lock);
    pthread_mutex_destroy(&pipeline->turn);
    free(pipeline);
}
