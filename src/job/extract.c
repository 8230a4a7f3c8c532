#include "job/extract.h"

#include "base/clock.h"
#include "io/destination.h"
#include "job/extract_files.h"
#include "job/fetcher.h"
#include "job/limit.h"
#include "job/pacer.h"
#include "job/retry.h"

#include <stdlib.h>
#include <sys/param.h>

enum { CHUNK_BYTES = 256 * 1024 };

static const double idle_seconds = 0.02;

typedef struct {
    Task *task;
    ExtractPlan plan;
    Destination destination;
    ExtractFiles files;
    Fetcher *fetcher;
    Orders orders;
    unsigned orders_read;
    Pacer pacer;
    Error failure; /* of an order that was taken while waiting for the reader */

    const DbRows *rows;
    size_t next; /* in `rows` */
    bool is_last;
    Buffer chunk; /* records that are not written yet, which `progress.pending` counts */
    uint64_t seen, read, rejected, bytes; /* `seen` has other instances' rows too */
    bool has_begun;
    double written_at;
    Progress progress;
} Extraction;

static bool is_dry(const Extraction *extraction)
{
    return extraction->task->job->options.dry_run;
}

static bool take_orders(Extraction *extraction, Error *error)
{
    Task *task = extraction->task;
    const Orders *orders = &extraction->orders;
    do {
        extraction->orders_read = task_read_orders(task, &extraction->orders);
        if (orders->stopping)
            return error_set(error, EXIT_STOPPED, "stopped by the operator");
        if (!extract_files_switch(&extraction->files, orders->files_on, error))
            return false;
        if (extraction->pacer.per_second != orders->rate.amount || orders->paused)
            extraction->pacer = pacer_start(orders->paused ? 0 : orders->rate.amount, clock_now());
        task_confirm_orders(task, extraction->orders_read,
                            orders->paused ? STATE_PAUSED : STATE_RUNNING);
        if (orders->paused) {
            task_await_orders(task, extraction->orders_read, clock_now() + 3600);
            task->activity_since = clock_now();
        }
    } while (orders->paused);
    return true;
}

static bool obey(Extraction *extraction, Error *error)
{
    return extraction->task->orders_given == extraction->orders_read ||
           take_orders(extraction, error);
}

static bool reader_is_awaited(void *context)
{
    Extraction *extraction = context;
    return obey(extraction, &extraction->failure);
}

/* The total is the bytes so far, scaled up by the database's guess at the rows. */
static void show(Extraction *extraction)
{
    Progress *progress = &extraction->progress;
    const double likely = (double)extraction->plan.query.likely_rows;
    const double share = likely > 0 ? MIN((double)extraction->seen / likely, 0.99) : 0;
    progress->bytes_total = extraction->is_last && extraction->next == extraction->rows->count
                                ? extraction->bytes
                            : share > 0 ? (uint64_t)((double)extraction->bytes / share)
                                        : 0;
    for (size_t i = 0; i < progress->partitioning.count; i++)
        progress->reached[i] = extraction->bytes;
    task_show_progress(extraction->task, progress);
}

static bool deliver(Extraction *extraction, Span bytes, PackStep step, Error *error)
{
    task_turn_to(extraction->task, ACTIVITY_DESTINATION);
    if (is_dry(extraction) || destination_write(&extraction->destination, bytes, step, error))
        return true;
    if (extraction->failure.code)
        *error = extraction->failure;
    return false;
}

static bool write_chunk(Extraction *extraction, PackStep step, Error *error)
{
    Progress *progress = &extraction->progress;
    const Span records = buffer_span(&extraction->chunk);
    if ((records.length > 0 && !deliver(extraction, records, step, error)) ||
        !extract_files_advance(&extraction->files, records, extraction->seen, error))
        return false;
    for (size_t i = 0; i < progress->partitioning.count; i++) {
        progress->committed[i] = counts_sum(progress->committed[i], progress->pending[i]);
        progress->pending[i] = (Counts){0};
    }
    extraction->bytes += records.length;
    extraction->chunk.length = 0;
    extraction->written_at = clock_now();
    show(extraction);
    return true;
}

static bool reject_row(Extraction *extraction, const Value *row, size_t partition,
                       const WriterFault *fault, Error *error)
{
    const OptionValue *limit = &extraction->orders.max_rejects;
    Reject reject = {.partition = (uint32_t)partition, .at = {extraction->seen, extraction->seen}};
    extraction->progress.pending[partition].rejected++;
    if (!extract_files_reject(&extraction->files, row, fault, &reject, error))
        return false;
    /* A percentage is of a total that only the end can tell. */
    if (++extraction->rejected <= limit_at_the_end(limit, 0) || limit->unit == UNIT_PERCENT ||
        is_dry(extraction))
        return true;
    Buffer text = {0};
    reject_format(&reject, &text);
    if (write_chunk(extraction, PACK_FLUSH, error))
        error_set(error, EXIT_REJECT_LIMIT, "stopped at the reject limit (max_rejects=%s), at %s",
                  limit->text, buffer_text(&text));
    buffer_free(&text);
    return false;
}

static double cost_of(const Extraction *extraction, uint64_t first_read)
{
    return (double)(extraction->orders.rate.unit == UNIT_BYTES ? extraction->chunk.length
                                                               : extraction->read - first_read);
}

/* Adds rows to the chunk, until it is full or has cost `most_cost`, if that is not 0. */
static bool fill_chunk(Extraction *extraction, double most_cost, Error *error)
{
    ExtractPlan *plan = &extraction->plan;
    const PartRange range = extraction->task->range;
    const uint64_t first_read = extraction->read;
    task_turn_to(extraction->task, ACTIVITY_FORMATTING);
    while (extraction->next < extraction->rows->count && extraction->chunk.length < CHUNK_BYTES &&
           (most_cost == 0 || cost_of(extraction, first_read) < most_cost)) {
        const Value *row = extraction->rows->values + extraction->next++ * plan->query.column_count;
        const size_t partition = extract_plan_partition(plan, row);
        extraction->seen++;
        if (partition < range.first || partition >= range.end)
            continue;
        extraction->read++;
        WriterFault fault;
        if (writer_add_row(&plan->writer, row, &extraction->chunk, &fault))
            extraction->progress.pending[partition].loaded++;
        else if (!reject_row(extraction, row, partition, &fault, error))
            return false;
    }
    return true;
}

static bool write_paced(Extraction *extraction, Error *error)
{
    const uint64_t first_read = extraction->read;
    if (!write_chunk(extraction, PACK_FLUSH, error) ||
        !fill_chunk(extraction, pacer_step(extraction->orders.rate.amount), error))
        return false;
    task_turn_to(extraction->task, ACTIVITY_RATE);
    while (extraction->orders.rate.unit != UNIT_UNLIMITED) {
        const double cost = cost_of(extraction, first_read);
        task_await_orders(extraction->task, extraction->orders_read,
                          pacer_due(&extraction->pacer, cost, clock_now()));
        if (extraction->task->orders_given == extraction->orders_read) {
            pacer_spend(&extraction->pacer, cost);
            break;
        }
        if (!take_orders(extraction, error))
            return false;
    }
    return write_chunk(extraction, PACK_FLUSH, error);
}

/* Nothing is written until the query has answered, so one that fails at once leaves a reader
 * nothing. */
static bool fetch(Extraction *extraction, Error *error)
{
    task_turn_to(extraction->task, ACTIVITY_DATABASE);
    extraction->next = 0;
    if (!fetcher_next(extraction->fetcher, clock_now() + idle_seconds, &extraction->rows,
                      &extraction->is_last, error))
        return false;
    if (extraction->rows && !extraction->has_begun) {
        extraction->has_begun = true;
        return deliver(extraction, extraction->plan.opening, PACK_FLUSH, error);
    }
    return clock_now() < extraction->written_at + idle_seconds ||
           write_chunk(extraction, PACK_FLUSH, error);
}

static bool write_rows(Extraction *extraction, Error *error)
{
    for (bool ok = true; ok && obey(extraction, error);) {
        const bool has_rows = extraction->rows && extraction->next < extraction->rows->count;
        if (!has_rows && extraction->is_last)
            return write_chunk(extraction, PACK_MORE, error);
        if (!has_rows)
            ok = fetch(extraction, error);
        else if (extraction->orders.rate.unit != UNIT_UNLIMITED)
            ok = write_paced(extraction, error);
        else
            ok = fill_chunk(extraction, 0, error) && (extraction->chunk.length < CHUNK_BYTES ||
                                                      write_chunk(extraction, PACK_MORE, error));
    }
    return false;
}

static bool check_rejects(const Extraction *extraction, Error *error)
{
    const OptionValue *limit = &extraction->orders.max_rejects;
    return limit->unit != UNIT_PERCENT || is_dry(extraction) ||
           extraction->rejected <= limit_at_the_end(limit, extraction->read) ||
           error_set(error, EXIT_REJECT_LIMIT,
                     "stopped at the reject limit (max_rejects=%s): %s of %s rows were rejected",
                     limit->text, text_count(extraction->rejected).text,
                     text_count(extraction->read).text);
}

static bool open_destination(Extraction *extraction, Error *error)
{
    Task *task = extraction->task;
    Destination *destination = &extraction->destination;
    if (destination->fd >= 0 || is_dry(extraction))
        return true;
    if (!destination_find(destination, task_option(task, OPTION_DESTINATION)->text, error))
        return false;
    destination->waiter = (Waiter){reader_is_awaited, extraction};
    destination->timeout = task_option(task, OPTION_TIMEOUT)->unit == UNIT_UNLIMITED
                               ? 0
                               : task_option(task, OPTION_TIMEOUT)->amount;
    task_turn_to(task, ACTIVITY_DESTINATION);
    return destination_open(destination, error);
}

static bool extract_planned(Extraction *extraction, Db *db, Arena *arena, Error *error)
{
    Task *task = extraction->task;
    const ExtractPlan *plan = &extraction->plan;
    task_log(task, plan->left_out || is_dry(extraction), "%s", extract_plan_describe(plan, arena));
    extraction->progress.partitioning =
        (Partitioning){.count = plan->partition_count, .key_count = 1};
    extraction->progress.streams = 1;
    show(extraction);
    bool ok = extract_files_open(&extraction->files, task, plan, error) &&
              take_orders(extraction, error) && open_destination(extraction, error);
    if (ok) {
        extraction->fetcher = fetcher_start(db, &plan->query);
        ok = write_rows(extraction, error) && check_rejects(extraction, error) &&
             deliver(extraction, plan->closing, PACK_END, error);
        fetcher_stop(extraction->fetcher);
    }
    const bool keeps_rows = ok || extraction->destination.is_stream;
    for (size_t i = 0; i < plan->partition_count; i++) {
        extraction->progress.pending[i] = (Counts){0};
        extraction->progress.committed[i].loaded *= keeps_rows;
    }
    task_show_progress(task, &extraction->progress);
    extract_files_close(&extraction->files, keeps_rows);
    return ok;
}

/* A stream stays open for the next try, or its reader would see the end. */
static bool try_extract(Task *task, Destination *destination, Error *error)
{
    Extraction *extraction = memory_zeroed(1, sizeof *extraction);
    Arena arena = {0};
    extraction->task = task;
    extraction->destination = *destination;
    extraction->destination.waiter.context = extraction;
    Db *db = task_connect(task, DB_READ, error);
    const bool ok = db && extract_plan_make(task->settings, db, &arena, &extraction->plan, error) &&
                    extract_planned(extraction, db, &arena, error);
    *destination = extraction->destination;
    if (!destination->is_stream)
        destination_close(destination);
    db_close(db);
    extract_plan_free(&extraction->plan);
    buffer_free(&extraction->chunk);
    arena_free(&arena);
    free(extraction);
    return ok;
}

bool extract_run(Task *task, Error *error)
{
    if (task->awaits_a_load && task->job->options.dry_run) {
        task_log(task, true, "not tried, since it needs what an earlier task would make");
        return true;
    }
    Destination destination = {.fd = -1};
    Retry retry = {0};
    bool ok;
    while (
        !(ok = task_await_turn(task, retry.at, error) && try_extract(task, &destination, error)) &&
        error->transient && !destination.has_written && retry_plan(&retry, task, error)) {
    }
    if (!ok && !task->job->options.dry_run)
        error_set(error, error->code, "%s; %s", error->message,
                  destination.has_written
                      ? "what the reader has is incomplete, and a new start sends those rows again"
                  : destination.is_stream ? "nothing was written"
                                          : "no file was written");
    destination_close(&destination);
    return ok;
}
