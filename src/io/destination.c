#include "io/destination.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 20 };

bool destination_is_output(const char *name)
{
    return strcmp(name, "-") == 0 || strcmp(name, "/dev/stdout") == 0 ||
           strcmp(name, "/dev/fd/1") == 0;
}

static bool refuse(const Destination *destination, Error *error)
{
    return error_refuse(error, "cannot write %s: %m", destination->name);
}

static bool refuse_busy(const Destination *destination, Error *error)
{
    return error_refuse(error, "another running job writes %s", destination->name);
}

static bool is_locked(const char *path)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    const bool busy = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    return busy;
}

/* A draft that nobody has locked is what a killed job left. The file itself may be a status file.
 */
static bool check_draft(const Destination *destination, bool removes, Error *error)
{
    if (is_locked(destination->draft) || is_locked(destination->path))
        return refuse_busy(destination, error);
    if (removes)
        unlink(destination->draft);
    return true;
}

bool destination_find(Destination *destination, const char *name, Error *error)
{
    const bool is_output = destination_is_output(name);
    struct stat info;
    const bool exists = (is_output ? fstat(STDOUT_FILENO, &info) : stat(name, &info)) == 0;
    *destination = (Destination){.name = is_output ? "standard output" : name,
                                 .path = name,
                                 .fd = -1,
                                 .is_output = is_output,
                                 .is_pipe = exists && S_ISFIFO(info.st_mode),
                                 .is_stream = is_output || (exists && !S_ISREG(info.st_mode))};
    if (exists ? S_ISDIR(info.st_mode) : path_name(name)[0] == '\0')
        return error_refuse(error, "%s is a folder; give the name of a file", name);
    if (!is_output && (exists ? access(name, W_OK) != 0 : errno != ENOENT))
        return refuse(destination, error);
    if (destination->is_stream)
        return true;
    Arena *arena = &destination->arena;
    destination->path = path_canonical(arena, name);
    const char *folder = path_folder(arena, destination->path);
    destination->draft = path_join(
        arena, folder, arena_printf(arena, ".%.200s.gantry-part", path_name(destination->path)));
    return (access(folder[0] ? folder : ".", W_OK) == 0 || refuse(destination, error)) &&
           check_draft(destination, false, error);
}

static bool open_draft(Destination *destination, Error *error)
{
    if (!check_draft(destination, true, error))
        return false;
    destination->fd = file_open_draft(destination->draft, destination->path, 0666);
    if (destination->fd < 0)
        return errno == EEXIST ? refuse_busy(destination, error) : refuse(destination, error);
    flock(destination->fd, LOCK_EX);
    return true;
}

/* `*since` is when the reader last took something. */
static bool await_reader(const Destination *destination, double *since, Error *error)
{
    poll(&(struct pollfd){.fd = destination->fd, .events = POLLOUT}, 1, POLL_MILLISECONDS);
    const double asked_at = clock_now();
    if (!waiter_goes_on(destination->waiter))
        return error_set(error, EXIT_STOPPED, "stopped by the operator");
    *since += clock_now() - asked_at; /* a pause is not the reader's fault */
    return destination->timeout == 0 || clock_now() < *since + destination->timeout ||
           error_fail(error, "nothing read from %s for %s (timeout)", destination->name,
                      text_duration(destination->timeout).text);
}

static bool open_stream(Destination *destination, Error *error)
{
    double since = clock_now();
    while ((destination->fd =
                destination->is_output
                    ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                    : open(destination->path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0)
        if (errno == ENXIO && destination->is_pipe ? !await_reader(destination, &since, error)
                                                   : !refuse(destination, error))
            return false;
    destination->is_terminal = isatty(destination->fd);
    return true;
}

bool destination_open(Destination *destination, Error *error)
{
    const Compression compression = packer_choose(destination->name);
    destination->packer = compression ? packer_new(compression) : NULL;
    return (destination->is_stream ? open_stream : open_draft)(destination, error);
}

/* Standard output is shared with other programs, which must find it blocking as they left it. */
static ssize_t write_without_waiting(int fd, Span bytes)
{
    const int flags = fcntl(fd, F_GETFL);
    fcntl(fd, F_SETFL, flags | O_NONBLOCK);
    const ssize_t wrote = write(fd, bytes.data, bytes.length);
    const int cause = errno;
    fcntl(fd, F_SETFL, flags);
    errno = cause;
    return wrote;
}

static bool write_failed(const Destination *destination, Error *error)
{
    return errno == EPIPE ? error_fail(error, "the reader of %s went away", destination->name)
                          : error_fail(error, "cannot write %s: %m", destination->name);
}

static bool write_stream(Destination *destination, Span bytes, Error *error)
{
    for (double since = clock_now(); bytes.length > 0;) {
        const ssize_t wrote = write_without_waiting(destination->fd, bytes);
        if (wrote >= 0) {
            bytes = span_from(bytes, (size_t)wrote);
            destination->has_written = true;
            since = clock_now();
        } else if (errno != EAGAIN && errno != EINTR) {
            return write_failed(destination, error);
        } else if (!await_reader(destination, &since, error)) {
            return false;
        }
    }
    return true;
}

static bool owns_draft(const Destination *destination)
{
    struct stat own, named;
    return fstat(destination->fd, &own) == 0 && lstat(destination->draft, &named) == 0 &&
           own.st_ino == named.st_ino;
}

static bool write_draft(Destination *destination, Span bytes, PackStep step, Error *error)
{
    if (!file_write_fd(destination->fd, bytes))
        return write_failed(destination, error);
    if (step == PACK_MORE && !destination->syncer)
        destination->syncer = syncer_start(destination->draft);
    if (step != PACK_END)
        return true;
    if (!owns_draft(destination))
        return error_fail(error, "%s was removed while it was being written", destination->draft);
    if (is_locked(destination->path))
        return error_fail(error, "another running job has begun to write %s", destination->name);
    if (fdatasync(destination->fd) != 0 || rename(destination->draft, destination->path) != 0)
        return write_failed(destination, error);
    file_sync_folder(path_folder(&destination->arena, destination->path));
    return true;
}

/* Text from a database must not steer a terminal. */
static void escape_lines(Span records, Buffer *out)
{
    while (records.length > 0) {
        text_escape(out, span_without_line_end(span_cut(&records, '\n')));
        buffer_add_char(out, '\n');
    }
}

bool destination_write(Destination *destination, Span records, PackStep step, Error *error)
{
    Buffer *packed = &destination->packed;
    packed->length = 0;
    if (destination->packer)
        packer_add(destination->packer, records,
                   step == PACK_FLUSH && !destination->is_stream ? PACK_MORE : step, packed);
    else if (destination->is_terminal)
        escape_lines(records, packed);
    const Span bytes =
        destination->packer || destination->is_terminal ? buffer_span(packed) : records;
    return destination->is_stream ? write_stream(destination, bytes, error)
                                  : write_draft(destination, bytes, step, error);
}

void destination_close(Destination *destination)
{
    if (destination->fd >= 0 && destination->draft && owns_draft(destination))
        unlink(destination->draft);
    if (destination->fd >= 0)
        close(destination->fd);
    syncer_stop(destination->syncer);
    packer_free(destination->packer);
    buffer_free(&destination->packed);
    arena_free(&destination->arena);
    *destination = (Destination){.fd = -1};
}
