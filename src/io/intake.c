#include "io/intake.h"

#include "base/clock.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /*
     * Larger than the default, for speed. The kernel forgets a pipe's size when its last user has
     * gone, so finding this one means that a writer has outlived the run that set it.
     */
    PIPE_BYTES = 512 * 1024,
    UNPACKING_PIPE_BYTES = 2 * PIPE_BYTES, /* likewise, in the middle of a compressed stream */
    PIECE_BYTES = 256 * 1024,
    POLL_MILLISECONDS = 20,
};

typedef enum { TAKE_BYTES, TAKE_NOTHING, TAKE_NO_WRITER, TAKE_FAILED } Take;

struct Intake {
    const Source *pipe;
    IntakeRules rules;
    int fd;
    int peephole[2];
    bool is_fifo, kept_its_writer;
    pthread_t thread;
    atomic_bool stopping;
    _Atomic IntakeOutcome outcome;
    Error error;

    /* Of the present writer. */
    bool has_writer, has_begun;
    Unpacker *unpacker;
    char first[COMPRESSION_MAGIC_BYTES];
    Span unspooled; /* in `first` */
    char piece[PIECE_BYTES];
};

static bool is_named(const Intake *intake)
{
    return intake->pipe->pipe == PIPE_NAMED;
}

static short await_input(const Intake *intake, int milliseconds)
{
    struct pollfd wait = {intake->fd, POLLIN, 0};
    poll(&wait, 1, milliseconds);
    return wait.revents;
}

/* Standard input is shared with other processes, so it cannot be made non-blocking. */
static ssize_t read_now(void *context, void *out, size_t most)
{
    Intake *intake = context;
    const Span held = intake->unspooled;
    intake->unspooled.length = 0;
    if (held.length > 0) {
        memcpy(out, held.data, held.length);
        return (ssize_t)held.length;
    }
    errno = EAGAIN;
    return is_named(intake) || await_input(intake, 0) ? read(intake->fd, out, most) : -1;
}

static Take fail(Intake *intake)
{
    error_fail(&intake->error, "cannot move %s into its spool: %m", intake->pipe->path);
    return TAKE_FAILED;
}

static Take judge(Intake *intake, ssize_t got)
{
    if (got >= 0)
        return got > 0 ? TAKE_BYTES : TAKE_NO_WRITER;
    return errno == EAGAIN || errno == EINTR ? TAKE_NOTHING : fail(intake);
}

/* A pipe's bytes are only peeked at, since a kill would lose any that are not in the spool. */
static Take look_at_first_bytes(Intake *intake)
{
    ssize_t got = intake->is_fifo ? tee(intake->fd, intake->peephole[1], sizeof intake->first,
                                        SPLICE_F_NONBLOCK)
                                  : read_now(intake, intake->first, sizeof intake->first);
    if (got > 0 && intake->is_fifo)
        got = read(intake->peephole[0], intake->first, (size_t)got);
    if (got <= 0)
        return judge(intake, got);
    const Span first = {intake->first, (size_t)got};
    const Compression compression = unpacker_recognise(first);
    intake->unspooled = span_head(first, intake->is_fifo ? 0 : first.length);
    intake->unpacker = compression ? unpacker_new(compression, read_now, intake) : NULL;
    if (is_named(intake))
        fcntl(intake->fd, F_SETPIPE_SZ, compression ? UNPACKING_PIPE_BYTES : PIPE_BYTES);
    intake->has_begun = true;
    return TAKE_BYTES;
}

static Take take(Intake *intake)
{
    Spool *spool = intake->pipe->spool;
    const Take first = intake->has_begun ? TAKE_BYTES : look_at_first_bytes(intake);
    if (first != TAKE_BYTES)
        return first;
    if (intake->is_fifo && !intake->unpacker)
        return judge(intake, spool_splice(spool, intake->fd));
    Span piece = {intake->piece, sizeof intake->piece};
    if (!intake->unpacker) {
        const ssize_t got = read_now(intake, intake->piece, piece.length);
        if (got <= 0)
            return judge(intake, got);
        piece.length = (size_t)got;
    } else if (!unpacker_read(intake->unpacker, intake->piece, &piece.length, &intake->error)) {
        error_context(&intake->error, "%s", intake->pipe->path);
        return TAKE_FAILED;
    } else if (piece.length == 0) {
        return unpacker_has_ended(intake->unpacker) ? TAKE_NO_WRITER : TAKE_NOTHING;
    }
    return spool_append(spool, piece) ? TAKE_BYTES : fail(intake);
}

static bool open_pipe(Intake *intake, Error *error)
{
    const Source *pipe = intake->pipe;
    const int fd = pipe->fd >= 0 ? fcntl(pipe->fd, F_DUPFD_CLOEXEC, 0)
                                 : open(pipe->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat info;
    if (fd < 0)
        return error_fail(error, "cannot read %s: %m", pipe->path);
    if (intake->fd >= 0)
        close(intake->fd);
    intake->fd = fd;
    intake->is_fifo = fstat(fd, &info) == 0 && S_ISFIFO(info.st_mode);
    if (!is_named(intake))
        return true;
    if (!intake->is_fifo)
        return error_fail(error, "%s is no longer a named pipe", pipe->path);
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           error_refuse(error, "another job is reading %s", pipe->path);
}

static IntakeOutcome see_writer_off(Intake *intake)
{
    unpacker_free(intake->unpacker);
    intake->unpacker = NULL;
    fcntl(intake->fd, F_SETPIPE_SZ, PIPE_BYTES);
    intake->has_writer = intake->has_begun = false;
    const bool awaits = intake->rules.awaits_endseq;
    if (!spool_mark_edge(intake->pipe->spool, awaits ? EDGE_CUT : EDGE_WHOLE)) {
        fail(intake);
        return INTAKE_FAILED;
    }
    if (!awaits || !is_named(intake))
        return INTAKE_CLOSED;
    /* The old descriptor would report this hang-up for ever. A new one waits for the next. */
    return open_pipe(intake, &intake->error) ? INTAKE_GOES_ON : INTAKE_FAILED;
}

static IntakeOutcome follow_up(Intake *intake, Take taken)
{
    if (taken == TAKE_FAILED)
        return INTAKE_FAILED;
    intake->has_writer |= taken != TAKE_NO_WRITER;
    return taken == TAKE_NO_WRITER && intake->has_writer ? see_writer_off(intake) : INTAKE_GOES_ON;
}

static IntakeOutcome pump(Intake *intake)
{
    IntakeOutcome outcome = INTAKE_GOES_ON;
    for (double heard_at = clock_now(); !outcome && !intake->stopping;) {
        const bool has_room =
            spool_await_room(intake->pipe->spool, clock_now() + POLL_MILLISECONDS / 1e3);
        const Take taken = has_room ? take(intake) : TAKE_BYTES;
        if (taken == TAKE_BYTES)
            heard_at = clock_now();
        if (!has_room || (outcome = follow_up(intake, taken)) || taken == TAKE_BYTES)
            continue;
        intake->has_writer |= (await_input(intake, POLL_MILLISECONDS) & POLLHUP) != 0;
        if (intake->rules.timeout > 0 && clock_now() > heard_at + intake->rules.timeout)
            outcome = INTAKE_TIMED_OUT;
    }
    /* One take empties the pipe, and the second sees whether its writer has gone. */
    for (int i = 0; i < 2 && !outcome && is_named(intake); i++)
        outcome = follow_up(intake, take(intake));
    return outcome;
}

static void *run(void *context)
{
    Intake *intake = context;
    intake->outcome = pump(intake);
    /* At once, so that a later writer waits for the next run instead of filling a dead pipe. */
    close(intake->fd);
    intake->fd = -1;
    /* Only a named pipe's writer can finish its record in a later run. */
    if (!is_named(intake))
        spool_mark_edge(intake->pipe->spool, EDGE_CUT);
    spool_finish(intake->pipe->spool);
    return NULL;
}

static void free_intake(Intake *intake)
{
    const int fds[] = {intake->fd, intake->peephole[0], intake->peephole[1]};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    unpacker_free(intake->unpacker);
    free(intake);
}

Intake *intake_start(const Source *pipe, IntakeRules rules, Error *error)
{
    Intake *intake = memory_zeroed(1, sizeof *intake);
    intake->pipe = pipe;
    intake->rules = rules;
    intake->fd = intake->peephole[0] = intake->peephole[1] = -1;
    bool ok = open_pipe(intake, error);
    intake->kept_its_writer =
        ok && is_named(intake) && fcntl(intake->fd, F_GETPIPE_SZ) == PIPE_BYTES;
    intake->has_writer = !is_named(intake);
    if (ok && is_named(intake) && fcntl(intake->fd, F_GETPIPE_SZ) == UNPACKING_PIPE_BYTES)
        ok = error_fail(
            error,
            "the writer of %s is in the middle of a compressed stream, which only the run that "
            "began it could read. End that writer, and send the records that are not loaded; "
            "a writer that decompresses can outlast a run",
            pipe->path);
    ok = ok && ((pipe2(intake->peephole, O_CLOEXEC) == 0 &&
                 (intake->kept_its_writer || spool_mark_edge(pipe->spool, EDGE_CUT))) ||
                error_fail(error, "cannot begin to read %s: %m", pipe->path));
    if (!ok) {
        free_intake(intake);
        return NULL;
    }
    fcntl(intake->fd, F_SETPIPE_SZ, PIPE_BYTES);
    intake->thread = thread_start(run, intake);
    return intake;
}

bool intake_kept_its_writer(const Intake *intake)
{
    return intake->kept_its_writer;
}

IntakeOutcome intake_outcome(const Intake *intake, Error *error)
{
    const IntakeOutcome outcome = intake->outcome;
    if (outcome == INTAKE_FAILED)
        *error = intake->error;
    return outcome;
}

void intake_stop(Intake *intake)
{
    if (!intake)
        return;
    intake->stopping = true;
    pthread_join(intake->thread, NULL);
    free_intake(intake);
}
