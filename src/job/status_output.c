#include "job/status_output.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 256 * 1024, BYTES_WORTH_A_SYNC = 4 << 20 };

const char *status_output_path(const Task *task, StatusFile file, size_t group, Arena *arena)
{
    const PartRange range = task->range;
    const char *name = task->settings->name;
    if (task->reload)
        return arena_printf(arena, "%.*s%s", (int)(strlen(task->reload->path) - strlen("ERR")),
                            task->reload->path, status_file_name(file));
    if (range.given)
        name = arena_printf(arena, "%s.%s", name, settings_range_name(range).text);
    else if (task_leads_array(task))
        name = arena_printf(arena, "%s.p*", name);
    if (group > 0 && file != STATUS_MES)
        name = arena_printf(arena, "%s.%zu", name, group + 1);
    return path_join(arena, task_option(task, OPTION_STATUS_DIR)->text,
                     arena_printf(arena, "%s.%s", name, status_file_name(file)));
}

static bool refuse_busy(const char *path, Error *error)
{
    return error_refuse(error, "another running job writes %s; set status_dir", path);
}

static bool is_part_of_target(const char *target, const char *path)
{
    static const char *const endings[] = {"", "-journal", "-wal", "-shm"};
    bool is_part = false;
    for (size_t i = 0; i < COUNT_OF(endings) && !db_names_server(target); i++) {
        char *part = memory_printf("%s%s", target, endings[i]);
        is_part |= path_same_file(path, part);
        free(part);
    }
    return is_part;
}

bool status_output_is_input(const Job *job, const char *path)
{
    const bool exists = access(path, F_OK) == 0;
    bool is_input = exists && job->settings->path && path_same_file(path, job->settings->path);
    for (const Task *task = job->tasks; task < job->tasks + job->status.task_count; task++) {
        const char *target = task_option(task, OPTION_TARGET)->text;
        const bool is_as_before =
            task > job->tasks && strcmp(target, task_option(task - 1, OPTION_TARGET)->text) == 0;
        is_input |= (exists && source_list_holds(&task->sources, path)) ||
                    (!is_as_before && is_part_of_target(target, path));
        for (OptionId id = 0; exists && id < OPTION_COUNT; id++)
            is_input |= option_get(id)->syntax == SYNTAX_SQL && task_option(task, id)->file &&
                        path_same_file(path, task_option(task, id)->file);
    }
    return is_input;
}

static bool check_path(const Task *task, StatusFile file, const char *path, Arena *arena,
                       Error *error)
{
    const char *key = option_get(task_file_option(file))->name;
    if (status_output_is_input(task->job, path))
        return error_refuse(error,
                            "%s is a status file of this task, and would be overwritten. To load "
                            "rejects again, use: gantry reload %s; else set status_dir or %s=false",
                            path, task->job->status.job, key);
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

bool status_output_check(const Task *task, StatusFile file, Error *error)
{
    Arena arena = {0};
    const bool ok =
        (task->reload && file == STATUS_ERR) ||
        check_path(task, file, status_output_path(task, file, 0, &arena), &arena, error);
    arena_free(&arena);
    return ok;
}

/* It holds the source's data, so no more people may read it. */
static unsigned mode_for(const Task *task)
{
    return task->sources.count > 0 ? (task->sources.files[0].source.mode & 0666) | 0600 : 0666;
}

void status_output_make_missing(Task *task)
{
    Arena arena = {0};
    Orders orders;
    task_read_orders(task, &orders);
    for (StatusFile file = 0; file < STATUS_FILE_COUNT && !task->job->options.dry_run; file++)
        if (orders.files_on[file])
            mknod(status_output_path(task, file, 0, &arena), S_IFREG | mode_for(task), 0);
    arena_free(&arena);
}

/* A task may be called sales.2. */
static bool is_of_a_task(const Job *job, StatusFile file, const char *path, Arena *arena)
{
    for (const Task *task = job->tasks; task < job->tasks + job->status.task_count; task++)
        if (strcmp(status_output_path(task, file, 0, arena), path) == 0)
            return true;
    return false;
}

void status_output_remove_numbered(Task *task)
{
    Arena arena = {0};
    Orders orders;
    Error in_use;
    task_read_orders(task, &orders);
    for (StatusFile file = 0; file < STATUS_MES && task->sources.is_glob && !task->reload; file++) {
        for (size_t group = 1; orders.files_on[file]; group++) {
            const char *path = status_output_path(task, file, group, &arena);
            if (is_of_a_task(task->job, file, path, &arena) ||
                !check_path(task, file, path, &arena, &in_use) || unlink(path) != 0)
                break;
        }
    }
    arena_free(&arena);
}

static bool write_failed(const Output *output, Error *error)
{
    return error_fail(error, "cannot write %s: %m", output->path);
}

/* A file new to the load starts empty. With `rewind`, another loses what the mark does not cover.
 */
static bool open_file(Outputs *outputs, StatusFile file, bool rewind, Error *error)
{
    const Task *task = outputs->task;
    Output *output = &outputs->files[file];
    int64_t *size = &outputs->mark.sizes[file];
    output->path = status_output_path(task, file, outputs->mark.group, &outputs->arena);
    output->at_seam = true;
    const char *folder = task_option(task, OPTION_STATUS_DIR)->text;
    if ((folder[0] && !path_make_folders(folder, 0777, error)) ||
        (outputs->mark.group > 0 && !check_path(task, file, output->path, &outputs->arena, error)))
        return false;
    output->fd = open(output->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, mode_for(task));
    struct stat info;
    if (output->fd < 0 || fstat(output->fd, &info) != 0)
        return write_failed(output, error);
    if (S_ISREG(info.st_mode) && flock(output->fd, LOCK_EX | LOCK_NB) != 0)
        return refuse_busy(output->path, error);
    /* A reload adds to the records that have loaded. */
    const int64_t first_size = task->reload && file == STATUS_SUC ? info.st_size : 0;
    *size = *size == MARK_UNWRITTEN ? first_size : rewind ? MIN(*size, info.st_size) : info.st_size;
    return *size == info.st_size || ftruncate(output->fd, *size) == 0 ||
           write_failed(output, error);
}

static void close_file(Output *output)
{
    if (output->fd >= 0)
        close(output->fd);
    output->fd = -1;
    buffer_free(&output->unwritten);
}

bool status_output_open(Outputs *outputs, Task *task, const Mark *mark, Error *error)
{
    *outputs =
        (Outputs){.task = task, .mark = *mark, .files = {{.fd = -1}, {.fd = -1}, {.fd = -1}}};
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        if (mark->on[file] && !open_file(outputs, file, !mark->closed, error))
            return false;
    outputs->mark.closed = false;
    if (task->settings->kind == TASK_EXTRACT)
        return true;
    /* A stale "closed" would hide what is written from here on, so it must not outlive a power cut.
     */
    return status_output_mark(outputs, mark->closed, error);
}

bool status_output_switch(Outputs *outputs, StatusFile file, bool on, Error *error)
{
    outputs->mark.on[file] = on;
    if (on)
        return open_file(outputs, file, false, error);
    close_file(&outputs->files[file]);
    return true;
}

size_t status_output_group(const char **layouts, const char *layout, Arena *arena)
{
    if (!strstr(*layouts, layout))
        *layouts = arena_printf(arena, "%s%s", *layouts, layout);
    return (size_t)(strstr(*layouts, layout) - *layouts) / strlen(layout);
}

bool status_output_turn_to(Outputs *outputs, const Dialect *dialect, Span header,
                           const char *layout, Error *error)
{
    outputs->encoding = dialect->encoding;
    outputs->has_line_ends = dialect->record_length == 0;
    Mark *mark = &outputs->mark;
    outputs->header = header;
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        outputs->files[file].at_seam = true;
    const bool known = strstr(mark->layouts, layout);
    const size_t group = status_output_group(&mark->layouts, layout, &outputs->arena);
    if (group == mark->group)
        return true;
    if (!status_output_sync(outputs, error))
        return false;
    mark->group = group;
    for (StatusFile file = 0; file < STATUS_MES; file++) {
        close_file(&outputs->files[file]);
        mark->sizes[file] = known && mark->on[file] ? 0 : MARK_UNWRITTEN;
        if (mark->on[file] && !open_file(outputs, file, false, error))
            return false;
    }
    return status_output_mark(outputs, false, error);
}

static bool write_file(Output *output, Span bytes, Error *error)
{
    output->unsynced += bytes.length;
    return file_write_fd(output->fd, bytes) || write_failed(output, error);
}

static bool flush_file(Output *output, Error *error)
{
    const bool ok = write_file(output, buffer_span(&output->unwritten), error);
    output->unwritten.length = 0;
    return ok;
}

static void end_last_line(Output *output, int64_t size, const Encoding *encoding)
{
    const Span feed = encoding_line_feed(encoding);
    char last[sizeof encoding->lf];
    if (pread(output->fd, last, feed.length, size - (int64_t)feed.length) == (ssize_t)feed.length &&
        !encoding_ends_line(encoding, (Span){last, feed.length}))
        buffer_add(&output->unwritten, feed);
}

bool status_output_add(Outputs *outputs, StatusFile file, Span bytes, Error *error)
{
    Output *output = &outputs->files[file];
    int64_t *size = &outputs->mark.sizes[file];
    const size_t before = output->unwritten.length;
    if (*size == 0 && file != STATUS_MES)
        buffer_add(&output->unwritten, outputs->header);
    else if (output->at_seam && file != STATUS_MES && outputs->has_line_ends)
        end_last_line(output, *size, &outputs->encoding);
    else if (output->at_seam && file == STATUS_MES)
        end_last_line(output, *size, &(Encoding){0});
    output->at_seam = false;
    *size += (int64_t)(output->unwritten.length - before + bytes.length);
    if (output->unwritten.length + bytes.length >= CHUNK_BYTES)
        return flush_file(output, error) && write_file(output, bytes, error);
    buffer_add(&output->unwritten, bytes);
    return true;
}

static bool sync_file(Output *output, Error *error)
{
    if (output->unsynced > 0 && fdatasync(output->fd) != 0 &&
        errno != EINVAL) /* as /dev/null says */
        return write_failed(output, error);
    output->unsynced = 0;
    return true;
}

bool status_output_flush(Outputs *outputs, Error *error)
{
    /* Or a database on the same disk would wait for these bytes at its next commit. */
    for (Output *output = outputs->files; output < outputs->files + STATUS_FILE_COUNT; output++)
        if (!flush_file(output, error) ||
            (output->unsynced >= BYTES_WORTH_A_SYNC && !sync_file(output, error)))
            return false;
    return true;
}

bool status_output_sync(Outputs *outputs, Error *error)
{
    for (Output *output = outputs->files; output < outputs->files + STATUS_FILE_COUNT; output++)
        if (!sync_file(output, error))
            return false;
    return true;
}

Hash status_output_tail(const char *path, int64_t size)
{
    char tail[4096];
    const size_t length = (size_t)MIN(MAX(size, 0), (int64_t)sizeof tail);
    const int fd = length ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    const ssize_t got = fd >= 0 ? pread(fd, tail, length, size - (int64_t)length) : 0;
    if (fd >= 0)
        close(fd);
    return hash_of((Span){tail, got > 0 ? (size_t)got : 0});
}

bool status_output_mark(Outputs *outputs, bool durable, Error *error)
{
    Mark mark = outputs->mark;
    const Hash tail = status_output_tail(outputs->files[STATUS_ERR].path,
                                         mark.on[STATUS_ERR] ? mark.sizes[STATUS_ERR] : 0);
    mark.err_tail = tail.hex;
    return status_output_sync(outputs, error) &&
           load_state_write_mark(&outputs->task->state, &mark, durable, error);
}

void status_output_close(Outputs *outputs)
{
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        close_file(&outputs->files[file]);
    arena_free(&outputs->arena);
}
