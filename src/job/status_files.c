#include "job/status_files.h"

#include "base/thread.h"
#include "io/reader.h"
#include "job/feed.h"
#include "job/status_output.h"
#include "run/journal_reader.h"

#include <stdlib.h>
#include <sys/param.h>

enum { WINDOW_BYTES = 256 * 1024 };

typedef struct Followed {
    struct Followed *next;
    uint32_t number;
    const Source *source;
    Span header;
    Position data;
    Hash layout;
    RowFormat format; /* without its columns */
    Partitioning partitioning;
} Followed;

struct StatusFiles {
    Task *task;

    /* The writer's while it is behind; else the caller's. */
    Outputs outputs;
    JournalReader journal;
    Reject reject; /* the next from the journal, if `has_reject` */
    bool has_reject, rejects_only;
    const Followed *entered;
    Source source; /* opened when it is first needed */
    Buffer window, line;
    uint64_t window_offset;

    pthread_t writer;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Arena arena;
    Followed *first, **last;
    const char *layouts; /* as the mark will have them once the writer is at the last */
    Place written, committed;
    bool closing, failed;
    Error error;
};

static bool open_source(StatusFiles *files, Error *error)
{
    return files->source.fd >= 0 || source_reopen(files->entered->source, &files->source, error);
}

static bool copy_source(StatusFiles *files, StatusFile file, uint64_t from, uint64_t to,
                        Error *error)
{
    Buffer *window = &files->window;
    while (from < to) {
        if (from >= files->window_offset + window->length) {
            const uint64_t end = source_extent(files->entered->source, from).end;
            const size_t length = (size_t)MIN(WINDOW_BYTES, end - from);
            window->length = 0;
            files->window_offset = from;
            if (!open_source(files, error) ||
                !source_read(&files->source, from, buffer_room(window, length), length, error))
                return false;
            window->length = length;
        }
        const Span held = span_from(buffer_span(window), (size_t)(from - files->window_offset));
        const Span bytes = span_head(held, (size_t)MIN(to - from, WINDOW_BYTES));
        if (!status_output_add(&files->outputs, file, bytes, error))
            return false;
        from += bytes.length;
    }
    return true;
}

static bool add_reject(StatusFiles *files, Error *error)
{
    const Reject *reject = &files->reject;
    const bool *on = files->outputs.mark.on;
    const uint64_t start = reject->at.offset;
    if (on[STATUS_ERR] &&
        !(reject->bytes.length == reject->length
              ? status_output_add(&files->outputs, STATUS_ERR, reject->bytes, error)
              : copy_source(files, STATUS_ERR, start, start + reject->length, error)))
        return false;
    if (reject->code == FAULT_UNFINISHED && !status_output_flush(&files->outputs, error))
        return false;
    files->outputs.files[STATUS_ERR].at_seam |= reject->code == FAULT_UNFINISHED;
    if (!on[STATUS_MES])
        return true;
    files->line.length = 0;
    reject_format(reject, &files->line);
    buffer_add_char(&files->line, '\n');
    return status_output_add(&files->outputs, STATUS_MES, buffer_span(&files->line), error);
}

/* Writes the records from `from` to `to`, all of which are this instance's, as far as `end` is
 * committed. */
static bool write_span(StatusFiles *files, uint64_t from, uint64_t to, Place end, Error *error)
{
    const Reject *reject = &files->reject;
    const bool with_loaded = files->outputs.mark.on[STATUS_SUC] && !files->rejects_only;
    while ((files->has_reject ||
            (files->has_reject = journal_reader_next(&files->journal, end, &files->reject))) &&
           place_before((Place){reject->file, reject->at}, (Place){end.file, {to, 0}})) {
        files->has_reject = false;
        if (reject->file < end.file || reject->at.offset < from)
            continue;
        if ((with_loaded && !copy_source(files, STATUS_SUC, from, reject->at.offset, error)) ||
            (fault_rejects(reject->code) && !add_reject(files, error)))
            return false;
        from = reject->at.offset + reject->length;
    }
    return !with_loaded || copy_source(files, STATUS_SUC, from, to, error);
}

/* Other instances' records lie between this one's, so the source must be scanned to tell them
 * apart. */
static bool write_own_records(StatusFiles *files, Position from, Place end, Error *error)
{
    const Followed *file = files->entered;
    const PartRange range = files->task->range;
    if (!open_source(files, error))
        return false;
    Reader reader =
        reader_start(&files->source, &file->format.dialect, from, file->format.max_record, 1);
    Block block = {0};
    bool ok = true;
    while (ok && reader.position.offset < end.at.offset &&
           (ok = reader_next(&reader, &block, error))) {
        arena_reset(&block.scratch);
        partition_block(&file->partitioning, &file->format, &block);
        for (size_t i = 0;
             ok && i < block.record_count && block_position(&block, i).offset < end.at.offset; i++)
            if (block.records[i].partition >= range.first && block.records[i].partition < range.end)
                ok = write_span(files, block_position(&block, i).offset,
                                block_position(&block, i + 1).offset, end, error);
    }
    block_free(&block);
    reader_free(&reader);
    return ok;
}

static bool enter(StatusFiles *files, const Followed *file, Error *error)
{
    Mark *mark = &files->outputs.mark;
    source_shelve(&files->source);
    files->window.length = files->window_offset = 0;
    files->entered = file;
    if (place_before(mark->place, (Place){file->number, file->data}) || mark->place.at.line == 0)
        mark->place = (Place){file->number, file->data};
    return status_output_turn_to(&files->outputs, &file->format.dialect, file->header,
                                 file->layout.hex, error);
}

/* Writes as much of one file as is committed. */
static bool write_file(StatusFiles *files, const Followed *file, Place committed, Error *error)
{
    Mark *mark = &files->outputs.mark;
    if (!file || file->number > committed.file) { /* the files in between have gone */
        mark->place = committed;
        return true;
    }
    if (file != files->entered && !enter(files, file, error))
        return false;

    const bool whole = file->number < committed.file;
    const Place end = whole ? (Place){file->number, {file->source->size, 0}} : committed;
    const bool sifts = files->task->range.given && mark->on[STATUS_SUC] && !files->rejects_only;
    if (!(sifts ? write_own_records(files, mark->place.at, end, error)
                : write_span(files, mark->place.at.offset, end.at.offset, end, error)))
        return false;
    mark->place = whole ? (Place){file->number + 1, {0, 0}} : end;
    if (file->source->spool && spool_can_drop(file->source->spool, end.at.offset) &&
        !files->rejects_only)
        return status_output_flush(&files->outputs, error) &&
               status_output_mark(&files->outputs, false, error) &&
               feed_drop(files->task, end.at, error);
    /* The operator may now move these files away, so a resume must not need them. */
    return status_output_flush(&files->outputs, error) &&
           (file->number + 1 != committed.file ||
            status_output_mark(&files->outputs, false, error));
}

static bool is_behind(const StatusFiles *files)
{
    return !files->failed && place_before(files->written, files->committed);
}

static void *follow(void *context)
{
    StatusFiles *files = context;
    pthread_mutex_lock(&files->lock);
    while (is_behind(files) || !files->closing) {
        if (!is_behind(files)) {
            pthread_cond_wait(&files->changed, &files->lock);
            continue;
        }
        const Followed *file = files->entered ? files->entered : files->first;
        while (file && file->number < files->written.file)
            file = file->next;
        const Place committed = files->committed;
        pthread_mutex_unlock(&files->lock);
        const bool ok = write_file(files, file, committed, &files->error);
        pthread_mutex_lock(&files->lock);
        files->written = files->outputs.mark.place;
        files->failed = !ok;
        pthread_cond_broadcast(&files->changed);
    }
    pthread_mutex_unlock(&files->lock);
    return NULL;
}

static bool move_to(StatusFiles *files, Place committed, bool wait, Error *error)
{
    pthread_mutex_lock(&files->lock);
    if (place_before(files->committed, committed))
        files->committed = committed;
    pthread_cond_broadcast(&files->changed);
    while (wait && is_behind(files))
        pthread_cond_wait(&files->changed, &files->lock);
    const bool ok = !files->failed;
    if (!ok)
        *error = files->error;
    pthread_mutex_unlock(&files->lock);
    return ok;
}

size_t status_files_add_source(StatusFiles *files, uint32_t number, const Source *source,
                               const Plan *plan)
{
    const Layout *layout = &plan->layout;
    const Dialect *dialect = &layout->choice.dialect;
    pthread_mutex_lock(&files->lock);
    Arena *arena = &files->arena;
    Followed *file = *files->last = ARENA_NEW(arena, Followed, 1);
    *file = (Followed){
        .number = number,
        .source = source,
        .header = arena_span(arena, layout->header),
        .data = layout->data,
        .layout = layout_signature(layout, arena),
        .format = {.dialect = *dialect,
                   .spare_fields = layout->choice.spare_fields,
                   .field_count = layout->choice.field_count,
                   .max_record = plan->format.max_record},
        .partitioning = layout->choice.partitioning,
    };
    Converter *key = ARENA_NEW(arena, Converter, file->partitioning.key_count);
    for (size_t i = 0; i < file->partitioning.key_count; i++) {
        key[i] = file->partitioning.key[i];
        if (key[i].date_style.format)
            key[i].date_style.format = arena_strdup(arena, key[i].date_style.format);
    }
    Cut *cuts = ARENA_NEW(arena, Cut, dialect->cut_count);
    for (size_t i = 0; i < dialect->cut_count; i++)
        cuts[i] = dialect->cuts[i];
    file->format.dialect.cuts = cuts;
    file->partitioning.key = key;
    files->last = &file->next;
    const size_t group = status_output_group(&files->layouts, file->layout.hex, arena);
    pthread_mutex_unlock(&files->lock);
    return group;
}

bool status_files_advance(StatusFiles *files, Place committed, Error *error)
{
    return move_to(files, committed, false, error);
}

void status_files_show_rejects(StatusFiles *files, Place reached)
{
    Error reported_on_closing;
    move_to(files, files->committed, true, &reported_on_closing);
    files->rejects_only = true;
    move_to(files, reached, false, &reported_on_closing);
}

bool status_files_switch(StatusFiles *files, const bool on[STATUS_FILE_COUNT], Error *error)
{
    Outputs *outputs = &files->outputs;
    if (memcmp(on, outputs->mark.on, sizeof outputs->mark.on) == 0)
        return true;
    if (!move_to(files, files->committed, true, error) || !status_output_sync(outputs, error))
        return false;
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++) {
        if (on[file] == outputs->mark.on[file])
            continue;
        if (!status_output_switch(outputs, file, on[file], error))
            return false;
        const bool names_file = files->task->sources.is_glob && files->entered;
        task_log(files->task, false, "%s covers %s from line %s%s%s on", outputs->files[file].path,
                 on[file] ? "the records" : "no record",
                 text_count(MAX(outputs->mark.place.at.line, 1)).text, names_file ? " of " : "",
                 names_file ? files->entered->source->path : "");
    }
    return status_output_mark(outputs, true, error);
}

static void free_files(StatusFiles *files)
{
    status_output_close(&files->outputs);
    journal_reader_close(&files->journal);
    source_shelve(&files->source);
    buffer_free(&files->window);
    buffer_free(&files->line);
    arena_free(&files->arena);
    pthread_cond_destroy(&files->changed);
    pthread_mutex_destroy(&files->lock);
    free(files);
}

StatusFiles *status_files_open(Task *task, const char *journal, const Mark *mark, Error *error)
{
    StatusFiles *files = memory_zeroed(1, sizeof *files);
    *files = (StatusFiles){.task = task,
                           .source = {.fd = -1},
                           .journal = {.scan = {.fd = -1}},
                           .last = &files->first,
                           .layouts = mark->layouts,
                           .written = mark->place,
                           .committed = mark->place};
    pthread_mutex_init(&files->lock, NULL);
    pthread_cond_init(&files->changed, NULL);
    if (!status_output_open(&files->outputs, task, mark, error) ||
        !(journal_reader_open(&files->journal, journal) ||
          error_fail(error, "cannot read the reject journal %s: %m", journal))) {
        free_files(files);
        return NULL;
    }
    files->writer = thread_start(follow, files);
    return files;
}

bool status_files_close(StatusFiles *files, bool done, Error *error)
{
    pthread_mutex_lock(&files->lock);
    files->closing = true;
    pthread_cond_broadcast(&files->changed);
    pthread_mutex_unlock(&files->lock);
    pthread_join(files->writer, NULL);
    files->outputs.mark.closed = true;
    const bool ok = move_to(files, files->committed, false, error) &&
                    (done ? status_output_sync(&files->outputs, error)
                          : status_output_mark(&files->outputs, true, error));
    free_files(files);
    return ok;
}
