#include "io/source.h"

#include "base/file.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { HASH_CHUNK = 256 * 1024, MOST_SECTIONS = 4, SECTIONED_BYTES = 8 << 20 };

enum { UNPACK_BYTES = 256 * 1024, KEPT_BEHIND = 1 << 20, MOST_UNPACKED = 3 << 20 };

struct Unpacked {
    Unpacker *unpacker;
    Buffer window;
    uint64_t offset; /* of the window */
    int fd;
    off_t stored_offset;
};

static void take_identity(Source *source, const struct stat *info)
{
    source->device = info->st_dev;
    source->inode = info->st_ino;
    source->mode = info->st_mode & 0777;
}

static bool open_pipe(Source *source, const struct stat *info, Error *error)
{
    struct statfs system;
    const bool is_stdin = strcmp(source->path, "-") == 0;
    const bool is_named = !is_stdin && S_ISFIFO(info->st_mode) &&
                          statfs(source->path, &system) == 0 && system.f_type != PIPEFS_MAGIC;
    if (S_ISDIR(info->st_mode))
        return error_refuse(error, "%s is a folder; name a file in it, or a glob",
                            source_name(source));
    source->pipe = is_named ? PIPE_NAMED : PIPE_ANONYMOUS;
    source->size = UINT64_MAX;
    take_identity(source, info);
    /* A job that detaches lets go of descriptor 0. */
    source->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
    return (is_stdin ? source->fd >= 0 : access(source->path, R_OK) == 0) ||
           error_refuse(error, "cannot read %s: %m", source_name(source));
}

const char *source_name(const Source *source)
{
    return strcmp(source->path, "-") == 0 ? "standard input" : source->path;
}

Extent source_extent(const Source *source, uint64_t from)
{
    return source->spool ? spool_extent(source->spool, from)
                         : (Extent){source->size, EDGE_WHOLE, true};
}

bool source_open(Source *source, const char *path, Error *error)
{
    *source = (Source){.path = path, .fd = -1};
    struct stat info = {0};
    if (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &info) == 0
                               : stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return open_pipe(source, &info, error);
    source->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0 || fstat(source->fd, &info) != 0)
        return error_refuse(error, "cannot read %s: %m", path);
    char magic[COMPRESSION_MAGIC_BYTES];
    const ssize_t got = pread(source->fd, magic, sizeof magic, 0);
    source->compression = unpacker_recognise((Span){magic, got > 0 ? (size_t)got : 0});
    source->stored_size = (uint64_t)info.st_size;
    source->size = source->compression ? 0 : source->stored_size;
    source->modified = info.st_mtim;
    take_identity(source, &info);
    posix_fadvise(source->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    return true;
}

static bool changed(const Source *source, Error *error)
{
    return error_fail(error, "%s changed while it was being loaded", source->path);
}

bool source_reopen(const Source *source, Source *copy, Error *error)
{
    *copy = *source;
    copy->fd = -1;
    if (source->pipe)
        return true;
    copy->unpacked = source->compression ? memory_zeroed(1, sizeof(Unpacked)) : NULL;
    copy->fd = source->fd >= 0 ? fcntl(source->fd, F_DUPFD_CLOEXEC, 0)
                               : open(source->path, O_RDONLY | O_CLOEXEC);
    return copy->fd >= 0 ? source_check_unchanged(copy, error)
                         : error_fail(error, "cannot read %s: %m", source->path);
}

void source_shelve(Source *source)
{
    if (source->path && source->fd >= 0)
        close(source->fd);
    source->fd = -1;
    if (source->unpacked) {
        unpacker_free(source->unpacked->unpacker);
        buffer_free(&source->unpacked->window);
        free(source->unpacked);
        source->unpacked = NULL;
    }
}

static ssize_t read_packed(void *context, void *out, size_t most)
{
    Unpacked *unpacked = context;
    const ssize_t got = pread(unpacked->fd, out, most, unpacked->stored_offset);
    unpacked->stored_offset += MAX(got, 0);
    return got;
}

/* Adds to the window, unless the file has ended. */
static bool unpack_more(const Source *source, bool *ended, Error *error)
{
    Unpacked *unpacked = source->unpacked;
    Buffer *window = &unpacked->window;
    unpacked->fd = source->fd;
    if (!unpacked->unpacker)
        unpacked->unpacker = unpacker_new(source->compression, read_packed, unpacked);
    if (window->length >= MOST_UNPACKED) {
        unpacked->offset += window->length - KEPT_BEHIND;
        buffer_drop_front(window, window->length - KEPT_BEHIND);
    }
    size_t length = UNPACK_BYTES;
    if (!unpacker_read(unpacked->unpacker, buffer_room(window, length), &length, error))
        return error_context(error, "%s", source->path);
    window->length += length;
    *ended = length == 0;
    return true;
}

static bool read_unpacked(const Source *source, uint64_t offset, char *out, size_t *length,
                          Error *error)
{
    Unpacked *unpacked = source->unpacked;
    if (offset < unpacked->offset) {
        unpacker_free(unpacked->unpacker);
        *unpacked = (Unpacked){.window = {unpacked->window.data, 0, unpacked->window.capacity}};
    }
    size_t done = 0;
    for (bool ended = false; done < *length && !ended;) {
        const uint64_t at = offset + done - unpacked->offset;
        if (at < unpacked->window.length) {
            const Span held =
                span_head(span_from(buffer_span(&unpacked->window), (size_t)at), *length - done);
            memcpy(out + done, held.data, held.length);
            done += held.length;
        } else if (!unpack_more(source, &ended, error)) {
            return false;
        }
    }
    *length = done;
    return true;
}

bool source_measure(Source *source, Waiter waiter, Error *error)
{
    if (!source->compression || source->size > 0)
        return true;
    Source open;
    bool ok = source_reopen(source, &open, error);
    for (bool ended = false; ok && !ended;) {
        ok = waiter_goes_on(waiter) ? unpack_more(&open, &ended, error)
                                    : error_set(error, EXIT_STOPPED, "stopped");
        open.size += open.unpacked->window.length;
        open.unpacked->window.length = 0;
    }
    source->size = ok ? open.size : 0;
    source_shelve(&open);
    return ok;
}

bool source_take_head(const Source *source, size_t most, Source *head, bool *is_all, Error *error)
{
    Source open;
    char *bytes = memory_checked(malloc(most));
    size_t length = source->compression ? most : (size_t)MIN(most, source->size);
    bool ok = source_reopen(source, &open, error) &&
              (open.unpacked ? read_unpacked(&open, 0, bytes, &length, error)
                             : source_read(&open, 0, bytes, length, error));
    source_shelve(&open);
    *is_all = length < most;
    const char *last = ok && !*is_all ? memrchr(bytes, '\n', length - 4) : NULL;
    if (last) /* with the rest of its character, if that is UTF-16LE or UTF-32LE */
        length = (size_t)(last - bytes) + 1 +
                 ((last - bytes) % 2 == 0 && !last[1] ? (!last[2] && !last[3] ? 3 : 1) : 0);
    struct stat info;
    *head = (Source){source->path, memfd_create("head", MFD_CLOEXEC), length, length,
                     .mode = source->mode};
    ok = ok && ((head->fd >= 0 && file_write_fd(head->fd, (Span){bytes, length}) &&
                 fstat(head->fd, &info) == 0) ||
                error_fail(error, "cannot keep the start of %s: %m", source->path));
    head->modified = ok ? info.st_mtim : head->modified;
    free(bytes);
    return ok;
}

static bool read_stored(const Source *source, uint64_t offset, char *out, size_t length,
                        Error *error)
{
    for (size_t done = 0; done < length;) {
        const ssize_t got = pread(source->fd, out + done, length - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return changed(source, error);
        else if (errno != EINTR)
            return error_fail(error, "cannot read %s: %m", source->path);
    }
    return true;
}

bool source_read(const Source *source, uint64_t offset, char *out, size_t length, Error *error)
{
    size_t got = length;
    if (source->spool)
        return spool_read(source->spool, offset, out, length, error);
    if (!source->unpacked)
        return read_stored(source, offset, out, length, error);
    return read_unpacked(source, offset, out, &got, error) &&
           (got == length || changed(source, error));
}

typedef struct {
    const Source *source;
    uint64_t offset, end;
    Waiter waiter;
    bool (*read)(const Source *source, uint64_t offset, char *out, size_t length, Error *error);
    pthread_t thread;
    Hash hash;
    bool ok;
    Error error;
} Section;

static void *hash_section(void *context)
{
    Section *section = context;
    const size_t size = (size_t)MIN(HASH_CHUNK, section->end - section->offset);
    char *chunk = memory_checked(malloc(size + 1));
    Hasher *hasher = hash_begin();
    for (; section->ok && section->offset < section->end; section->offset += size) {
        const size_t length = (size_t)MIN(size, section->end - section->offset);
        section->ok =
            waiter_goes_on(section->waiter)
                ? section->read(section->source, section->offset, chunk, length, &section->error)
                : error_set(&section->error, EXIT_STOPPED, "stopped");
        if (section->ok)
            hash_add(hasher, (Span){chunk, length});
    }
    section->hash = hash_end(hasher);
    free(chunk);
    return NULL;
}

/* The hash of the hashes of its sections, which are read side by side. Ledgers store it. */
bool source_hash(const Source *source, bool unpacked, Waiter waiter, Hash *hash, Error *error)
{
    Section sections[MOST_SECTIONS];
    const uint64_t size = unpacked ? source->size : source->stored_size;
    const size_t count = size < SECTIONED_BYTES ? 1 : MOST_SECTIONS;
    const size_t own = unpacked ? count : 1; /* a decompressor goes in order */
    for (size_t i = 0; i < count; i++) {
        sections[i] = (Section){source,
                                size / count * i,
                                i + 1 < count ? size / count * (i + 1) : size,
                                waiter,
                                unpacked ? source_read : read_stored,
                                .ok = true};
        if (i >= own)
            sections[i].thread = thread_start(hash_section, &sections[i]);
    }
    Hasher *hasher = hash_begin();
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        if (i < own)
            hash_section(&sections[i]);
        else
            pthread_join(sections[i].thread, NULL);
        if (!sections[i].ok)
            *error = sections[i].error;
        ok &= sections[i].ok;
        hash_add(hasher, span_of(sections[i].hash.hex));
    }
    *hash = hash_end(hasher);
    return ok;
}

bool source_check_unchanged(const Source *source, Error *error)
{
    struct stat info;
    if (source->pipe)
        return true;
    if (fstat(source->fd, &info) != 0)
        return error_fail(error, "cannot read %s: %m", source->path);
    return ((uint64_t)info.st_size == source->stored_size &&
            info.st_mtim.tv_sec == source->modified.tv_sec &&
            info.st_mtim.tv_nsec == source->modified.tv_nsec) ||
           changed(source, error);
}
