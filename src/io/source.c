#include "io/source.h"

#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HASH_CHUNK = 256 * 1024, MOST_SECTIONS = 4, SECTIONED_BYTES = 8 << 20 };

bool source_open(Source *source, const char *path, Error *error)
{
    *source = (Source){.path = path, .fd = -1};
    struct stat info;
    /* Looked at first, since opening a named pipe would disturb its writer. */
    if (strcmp(path, "-") == 0 || (stat(path, &info) == 0 && !S_ISREG(info.st_mode)))
        return error_refuse(error, "%s is not a regular file; this release loads only those", path);
    source->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0 || fstat(source->fd, &info) != 0)
        return error_refuse(error, "cannot read %s: %m", path);
    source->size = (uint64_t)info.st_size;
    source->modified = info.st_mtim;
    source->mode = info.st_mode & 0777;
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
}

bool source_read(const Source *source, uint64_t offset, char *out, size_t length, Error *error)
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

typedef struct {
    const Source *source;
    uint64_t offset, end;
    Waiter waiter;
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
                ? source_read(section->source, section->offset, chunk, length, &section->error)
                : error_set(&section->error, EXIT_STOPPED, "stopped");
        if (section->ok)
            hash_add(hasher, (Span){chunk, length});
    }
    section->hash = hash_end(hasher);
    free(chunk);
    return NULL;
}

/* The hash of the hashes of its sections, which are read side by side. Ledgers store it. */
bool source_hash(const Source *source, Waiter waiter, Hash *hash, Error *error)
{
    Section sections[MOST_SECTIONS];
    const size_t count = source->size < SECTIONED_BYTES ? 1 : MOST_SECTIONS;
    for (size_t i = count; i-- > 0;) {
        sections[i] = (Section){source, source->size / count * i,
                                i + 1 < count ? source->size / count * (i + 1) : source->size,
                                waiter, .ok = true};
        if (i > 0)
            sections[i].thread = thread_start(hash_section, &sections[i]);
    }
    hash_section(&sections[0]);
    Hasher *hasher = hash_begin();
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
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
    if (fstat(source->fd, &info) != 0)
        return error_fail(error, "cannot read %s: %m", source->path);
    return ((uint64_t)info.st_size == source->size &&
            info.st_mtim.tv_sec == source->modified.tv_sec &&
            info.st_mtim.tv_nsec == source->modified.tv_nsec) ||
           changed(source, error);
}
