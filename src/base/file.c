#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 16384 };

static bool close_after(int fd, bool ok)
{
    const int cause = errno;
    close(fd);
    errno = cause;
    return ok;
}

bool file_read_fd(int fd, size_t limit, Buffer *content)
{
    while (content->length <= limit) {
        const ssize_t got = read(fd, buffer_room(content, READ_BYTES), READ_BYTES);
        if (got == 0)
            return true;
        if (got > 0)
            content->length += (size_t)got;
        else if (errno != EINTR)
            return false;
    }
    errno = EFBIG;
    return false;
}

bool file_read(const char *path, size_t limit, Buffer *content)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && close_after(fd, file_read_fd(fd, limit, content));
}

bool file_write_fd(int fd, Span bytes)
{
    while (bytes.length > 0) {
        const ssize_t wrote = write(fd, bytes.data, bytes.length);
        if (wrote >= 0)
            bytes = span_from(bytes, (size_t)wrote);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_replace(const char *path, Span bytes, bool durable)
{
    char *draft = memory_printf("%s.new", path);
    const int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    const bool ok = fd >= 0 &&
                    close_after(fd, file_write_fd(fd, bytes) && (!durable || fdatasync(fd) == 0)) &&
                    rename(draft, path) == 0;
    free(draft);
    return ok;
}

int file_open_draft(const char *draft, const char *path, unsigned mode)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    const int fd = exists && access(path, W_OK) != 0
                       ? -1
                       : open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : mode);
    /* Only root may give a file away, but anyone may keep its group. */
    if (fd < 0 || !exists ||
        ((fchown(fd, old.st_uid, old.st_gid) == 0 || fchown(fd, (uid_t)-1, old.st_gid) == 0 ||
          errno == EPERM) &&
         fchmod(fd, old.st_mode & 07777) == 0))
        return fd;
    unlink(draft);
    close_after(fd, false);
    return -1;
}

bool file_save(const char *path, Span bytes, unsigned mode)
{
    char *real = realpath(path, NULL);
    char *draft = memory_printf("%s.%d.new", real ? real : path, getpid());
    const int fd = file_open_draft(draft, path, mode);
    const bool ok = fd >= 0 && close_after(fd, file_write_fd(fd, bytes) && fdatasync(fd) == 0) &&
                    rename(draft, real ? real : path) == 0;
    const int reason = errno;
    if (!ok && fd >= 0)
        unlink(draft);
    free(draft);
    free(real);
    errno = reason;
    return ok;
}

bool file_sync_folder(const char *path)
{
    const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && close_after(fd, fsync(fd) == 0);
}
