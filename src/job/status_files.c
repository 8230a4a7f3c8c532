#include "job/status_files.h"

#include "base/file.h"
#include "base/path.h"
#include "base/thread.h"
#include "run/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 256 * 1024 };

typedef struct {
    const char *path;
    int fd; /* -1 while it is off */
    Buffer unwritten;
    bool unsynced;
} Output;

struct StatusFiles {
    Task *task;
    Span header;
    Arena arena;

    /* The writer's while `mark.at` is behind `committed`; else the load's. */
    Mark mark;
    Output outputs[STATUS_FILE_COUNT];
    JournalReader journal;
    Reject next;
    bool has_next, rejects_only;
    Buffer window; /* of the source */
    uint64_t window_offset;

    pthread_t writer;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Position committed;
    bool closing, failed;
    Error error;
};

const char *status_files_path(const Task *task, StatusFile file, Arena *arena)
{
    return path_join(arena, task_option(task, OPTION_STATUS_DIR)->text,
                     arena_printf(arena, "%s.%s", task->settings->name, status_file_name(file)));
}

static bool refuse_busy(const char *path, Error *error)
{
    return error_refuse(error, "another running job writes %s; set status_dir", path);
}

static bool check_path(const Task *task, StatusFile file, Arena *arena, Error *error)
{
    const char *path = status_files_path(task, file, arena);
    const char *key = option_get(task_file_option(file))->name;
    const Job *job = task->job;
    for (size_t i = 0; i < job->status.task_count; i++) {
        const Task *other = &job->tasks[i];
        if (path_same_file(path, task_option(other, OPTION_SOURCE)->text) ||
            path_same_file(path, task_option(other, OPTION_TARGET)->text))
            return error_refuse(error,
                                "%s is a status file of this task, and would be overwritten; to "
                                "reload rejects, load a copy of it, or set status_dir or %s=false",
                                path, key);
    }
    /* Folders that are missing will be made. */
    const char *existing = path;
    while (existing[0] && access(existing, F_OK) != 0 && errno == ENOENT)
        existing = path_folder(arena, existing);
    const int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && (errno != ENOENT || access(existing[0] ? existing : ".", W_OK) != 0))
        return error_refuse(error, "cannot write %s: %m; set status_dir or %s=false", path, key);
    const bool busy = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
    if (fd >= 0)
        close(fd);
    return !busy || refuse_busy(path, error);
}

bool status_files_check(const Task *task, StatusFile file, Error *error)
{
    Arena arena = {0};
    const bool ok = check_path(task, file, &arena, error);
    arena_free(&arena);
    return ok;
}

static bool write_failed(const Output *output, Error *error)
{
    return error_fail(error, "cannot write %s: %m", output->path);
}

/* A file new to the load starts empty. With `rewind`, another loses what the mark does not cover.
 */
static bool open_output(StatusFiles *files, StatusFile file, bool rewind, Error *error)
{
    Output *output = &files->outputs[file];
    int64_t *size = &files->mark.sizes[file];
    const char *folder = task_option(files->task, OPTION_STATUS_DIR)->text;
    if (folder[0] && !path_make_folders(folder, 0777, error))
        return false;
    /* It holds the source's data, so no more people may read it. */
    const unsigned mode = (files->task->source.mode & 0666) | 0600;
    output->fd = open(output->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, mode);
    struct stat info;
    if (output->fd < 0 || fstat(output->fd, &info) != 0)
        return write_failed(output, error);
    if (S_ISREG(info.st_mode) && flock(output->fd, LOCK_EX | LOCK_NB) != 0)
        return refuse_busy(output->path, error);
    *size = *size == MARK_UNWRITTEN ? 0 : rewind ? MIN(*size, info.st_size) : info.st_size;
    return *size == info.st_size || ftruncate(output->fd, *size) == 0 ||
           write_failed(output, error);
}

static bool flush_output(Output *output, Error *error)
{
    if (output->unwritten.length == 0)
        return true;
    if (!file_write_fd(output->fd, buffer_span(&output->unwritten)))
        return write_failed(output, error);
    output->unwritten.length = 0;
    output->unsynced = true;
    return true;
}

static bool add(StatusFiles *files, StatusFile file, Span bytes, Error *error)
{
    Output *output = &files->outputs[file];
    const Span header =
        span_head(files->header, file != STATUS_MES && files->mark.sizes[file] == 0 ? SIZE_MAX : 0);
    buffer_add(&output->unwritten, header);
    buffer_add(&output->unwritten, bytes);
    files->mark.sizes[file] += (int64_t)(header.length + bytes.length);
    return output->unwritten.length < CHUNK_BYTES || flush_output(output, error);
}

static bool add_from_source(StatusFiles *files, StatusFile file, uint64_t from, uint64_t to,
                            Error *error)
{
    const Source *source = &files->task->source;
    Buffer *window = &files->window;
    while (from < to) {
        if (from >= files->window_offset + window->length) {
            const size_t length = (size_t)MIN(CHUNK_BYTES, source->size - from);
            window->length = 0;
            files->window_offset = from;
            if (!source_read(source, from, buffer_room(window, length), length, error))
                return false;
            window->length = length;
        }
        const Span held = span_from(buffer_span(window), (size_t)(from - files->window_offset));
        const Span bytes = span_head(held, (size_t)MIN(to - from, CHUNK_BYTES));
        if (!add(files, file, bytes, error))
            return false;
        from += bytes.length;
    }
    return true;
}

static bool add_loaded(StatusFiles *files, uint64_t from, uint64_t to, Error *error)
{
    return !files->mark.on[STATUS_SUC] || files->rejects_only ||
           add_from_source(files, STATUS_SUC, from, to, error);
}

static bool add_reject(StatusFiles *files, const Reject *reject, Error *error)
{
    const uint64_t start = reject->at.offset;
    if (files->mark.on[STATUS_ERR] &&
        !(reject->bytes.length == reject->length
              ? add(files, STATUS_ERR, reject->bytes, error)
              : add_from_source(files, STATUS_ERR, start, start + reject->length, error)))
        return false;
    if (!files->mark.on[STATUS_MES])
        return true;
    Buffer line = {0};
    reject_format(reject, files->task->source.path, &line);
    buffer_add_char(&line, '\n');
    const bool ok = add(files, STATUS_MES, buffer_span(&line), error);
    buffer_free(&line);
    return ok;
}

static bool write_range(StatusFiles *files, uint64_t from, uint64_t to, Error *error)
{
    const Reject *next = &files->next;
    while ((files->has_next || (files->has_next = journal_read(&files->journal, &files->next))) &&
           next->at.offset < to) {
        files->has_next = false;
        if (next->at.offset < from)
            continue;
        if (!add_loaded(files, from, next->at.offset, error) ||
            (fault_rejects(next->code) && !add_reject(files, next, error)))
            return false;
        from = next->at.offset + next->length;
    }
    if (!add_loaded(files, from, to, error))
        return false;
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        if (!flush_output(&files->outputs[file], error))
            return false;
    /* Starts the disk on it now, so that the last sync finds little to do. */
    if (files->outputs[STATUS_SUC].unsynced)
        sync_file_range(files->outputs[STATUS_SUC].fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    return true;
}

static bool is_behind(const StatusFiles *files)
{
    return !files->failed && files->mark.at.offset < files->committed.offset;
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
        const Position from = files->mark.at;
        const Position to = files->committed;
        pthread_mutex_unlock(&files->lock);
        const bool ok = write_range(files, from.offset, to.offset, &files->error);
        pthread_mutex_lock(&files->lock);
        files->mark.at = to;
        files->failed = !ok;
        pthread_cond_broadcast(&files->changed);
    }
    pthread_mutex_unlock(&files->lock);
    return NULL;
}

static bool move_to(StatusFiles *files, Position committed, bool wait, Error *error)
{
    pthread_mutex_lock(&files->lock);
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

bool status_files_advance(StatusFiles *files, Position committed, Error *error)
{
    return move_to(files, committed, false, error);
}

void status_files_show_rejects(StatusFiles *files, Position reached)
{
    Error reported_on_closing;
    files->rejects_only = true;
    move_to(files, reached, false, &reported_on_closing);
}

static bool sync_outputs(StatusFiles *files, Error *error)
{
    for (Output *output = files->outputs; output < files->outputs + STATUS_FILE_COUNT; output++) {
        if (output->unsynced && fdatasync(output->fd) != 0 &&
            errno != EINVAL) /* as /dev/null says */
            return write_failed(output, error);
        output->unsynced = false;
    }
    return true;
}

static void close_output(Output *output)
{
    if (output->fd >= 0)
        close(output->fd);
    output->fd = -1;
    buffer_free(&output->unwritten);
}

bool status_files_switch(StatusFiles *files, const bool on[STATUS_FILE_COUNT], Error *error)
{
    Mark *mark = &files->mark;
    if (memcmp(on, mark->on, sizeof mark->on) == 0)
        return true;
    if (!move_to(files, files->committed, true, error) || !sync_outputs(files, error))
        return false;
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++) {
        if (on[file] == mark->on[file])
            continue;
        if (!on[file])
            close_output(&files->outputs[file]);
        else if (!open_output(files, file, false, error))
            return false;
        mark->on[file] = on[file];
        task_log(files->task, false,
                 on[file] ? "%s covers the records from line %s on"
                          : "%s covers no record from line %s on",
                 files->outputs[file].path, text_count(mark->at.line).text);
    }
    return load_state_write_mark(&files->task->state, mark, true, error);
}

static void free_files(StatusFiles *files)
{
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        close_output(&files->outputs[file]);
    journal_read_close(&files->journal);
    buffer_free(&files->window);
    arena_free(&files->arena);
    pthread_cond_destroy(&files->changed);
    pthread_mutex_destroy(&files->lock);
    free(files);
}

StatusFiles *status_files_open(Task *task, const Layout *layout, const char *journal,
                               const Mark *mark, Position committed, Error *error)
{
    StatusFiles *files = memory_zeroed(1, sizeof *files);
    *files = (StatusFiles){
        .task = task, .header = layout->header, .mark = *mark, .committed = committed};
    pthread_mutex_init(&files->lock, NULL);
    pthread_cond_init(&files->changed, NULL);
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        files->outputs[file] =
            (Output){.path = status_files_path(task, file, &files->arena), .fd = -1};

    bool ok = journal_read_open(&files->journal, journal) ||
              error_fail(error, "cannot read the reject journal %s: %m", journal);
    for (StatusFile file = 0; ok && file < STATUS_FILE_COUNT; file++)
        ok = !mark->on[file] || open_output(files, file, !mark->closed, error);
    files->mark.closed = false;
    /* A stale "closed" would hide what is written from here on, so it must not outlive a power cut.
     */
    if (!ok || !load_state_write_mark(&task->state, &files->mark, mark->closed, error)) {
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
    files->mark.closed = true;
    const bool ok = move_to(files, files->committed, false, error) && sync_outputs(files, error) &&
                    (done || load_state_write_mark(&files->task->state, &files->mark, true, error));
    free_files(files);
    return ok;
}
