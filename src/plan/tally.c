#include "plan/tally.h"

#include "base/thread.h"
#include "io/reader.h"

#include <stdlib.h>
#include <sys/param.h>

enum { FIRST_BYTES = 1 << 20, MOST_WORKERS = 8 };

typedef struct {
    const RowFormat *format;
    const Probe *probes;
    size_t probe_count;
    Waiter waiter;
    pthread_mutex_t turn;
    Reader reader;
    uint64_t end, records_left;
    bool failed;
    Error *error;
} Tally;

typedef struct {
    Tally *tally;
    Evidence *evidence; /* one for each probe */
    pthread_t thread;
} Worker;

static void tally_column(const RowFormat *format, const Probe *probe, Block *block,
                         Evidence *evidence)
{
    const Question question = probe->inquiry->question;
    const Dialect *dialect = &format->dialect;
    const bool is_plain = dialect->format != FORMAT_COPY && !dialect_decodes_fields(dialect);
    for (size_t i = 0; i < block->record_count; i++) {
        if (block->records[i].fault || block_field_count(block, i) < format->field_count)
            continue;
        Span text = block_raw_field(block, dialect, i, probe->field);
        if (!is_plain || block_is_quoted(dialect, text))
            text = block_field(block, dialect, i, probe->field, &block->scratch);
        text = span_trim(text);
        if (convert_is_null(&probe->reading, text))
            continue;
        evidence_add(evidence, &question, text, block->start.line + block->records[i].line,
                     &block->scratch);
        if (question.any_type && evidence->filled % 64 == 1 && evidence_is_text(evidence))
            return;
    }
}

static bool read_block(Tally *tally, Block *block)
{
    pthread_mutex_lock(&tally->turn);
    bool got = false;
    if (!tally->failed && tally->records_left > 0 && tally->reader.position.offset < tally->end) {
        tally->failed =
            !(waiter_goes_on(tally->waiter) ? reader_next(&tally->reader, block, tally->error)
                                            : error_set(tally->error, EXIT_STOPPED, "stopped"));
        got = !tally->failed;
    }
    if (got) {
        block->record_count = (size_t)MIN(block->record_count, tally->records_left);
        tally->records_left -= block->record_count;
    }
    pthread_mutex_unlock(&tally->turn);
    return got;
}

static void *work(void *context)
{
    Worker *worker = context;
    Tally *tally = worker->tally;
    Block block = {0};
    while (read_block(tally, &block)) {
        arena_reset(&block.scratch);
        convert_judge_records(tally->format, &block, 0, block.record_count);
        for (size_t i = 0; i < tally->probe_count; i++)
            if (!tally->probes[i].inquiry->question.any_type ||
                !evidence_is_text(&worker->evidence[i]))
                tally_column(tally->format, &tally->probes[i], &block, &worker->evidence[i]);
    }
    block_free(&block);
    return NULL;
}

static void read_to(Tally *tally, uint64_t end, size_t worker_count)
{
    Worker workers[MOST_WORKERS];
    tally->end = end;
    for (size_t i = worker_count; i-- > 0;) {
        workers[i] = (Worker){tally, memory_zeroed(tally->probe_count, sizeof(Evidence)), 0};
        if (i > 0)
            workers[i].thread = thread_start(work, &workers[i]);
        else
            work(&workers[i]);
    }
    for (size_t i = 0; i < worker_count; i++) {
        if (i > 0)
            pthread_join(workers[i].thread, NULL);
    }
    for (size_t i = 0; i < worker_count; i++) {
        for (size_t j = 0; j < tally->probe_count; j++)
            evidence_merge(&tally->probes[j].inquiry->evidence, &workers[i].evidence[j]);
        free(workers[i].evidence);
    }
}

bool tally_source(const Source *source, const Layout *layout, const RowFormat *format,
                  const Probe *probes, size_t probe_count, uint64_t most_records, Waiter waiter,
                  Error *error)
{
    Tally tally = {format,
                   probes,
                   probe_count,
                   waiter,
                   PTHREAD_MUTEX_INITIALIZER,
                   reader_start(source, &format->dialect, layout->data, format->max_record,
                                format->field_count),
                   .records_left = most_records,
                   .error = error};
    const size_t workers = source->size < FIRST_BYTES ? 1 : MIN(thread_core_count(), MOST_WORKERS);
    read_to(&tally, MIN(layout->data.offset + FIRST_BYTES, source->size), workers);
    Surroundings around = {.delimiter = format->dialect.delimiter[0]};
    for (size_t i = 0; i < probe_count; i++)
        verdict_note_surroundings(probes[i].inquiry, &around);
    Probe *open = memory_zeroed(probe_count, sizeof *open);
    tally.probes = open;
    tally.probe_count = 0;
    for (size_t i = 0; i < probe_count; i++)
        if (verdict_is_open(probes[i].inquiry, around))
            open[tally.probe_count++] = probes[i];
    if (tally.probe_count > 0 && tally.reader.position.offset < source->size)
        read_to(&tally, source->size, workers);
    free(open);
    reader_free(&tally.reader);
    return !tally.failed;
}
