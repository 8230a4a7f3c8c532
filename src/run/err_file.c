#include "run/err_file.h"

#include "base/file.h"
#include "base/path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_FORM "%s.new"

bool err_file_open(ErrFile *file, const char *path, Error *error)
{
    char *real = realpath(path, NULL);
    *file = (ErrFile){real, real ? open(real, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1, {"", 0}, 0};
    struct stat info;
    if (file->fd < 0 || fstat(file->fd, &info) != 0)
        return error_refuse(error, "cannot read %s: %m", path);
    if (!S_ISREG(info.st_mode))
        return error_refuse(error, "%s is not a regular file", path);
    if (flock(file->fd, LOCK_EX | LOCK_NB) != 0)
        return error_refuse(error, "a running job has %s; wait until it has ended", path);
    if (info.st_size == 0)
        return true;
    const char *bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, file->fd, 0);
    if (bytes == MAP_FAILED)
        return error_fail(error, "cannot read %s: %m", path);
    file->bytes = (Span){bytes, (size_t)info.st_size};
    return true;
}

static bool is_unchanged(const ErrFile *file, Error *error)
{
    struct stat held, named;
    return (fstat(file->fd, &held) == 0 && stat(file->path, &named) == 0 &&
            held.st_ino == named.st_ino && (size_t)held.st_size == file->bytes.length) ||
           error_fail(error, "%s has been changed meanwhile, and is left as it is", file->path);
}

bool err_file_draft(ErrFile *file, uint64_t *inode, Error *error)
{
    if (!is_unchanged(file, error))
        return false;
    char *path = memory_printf(DRAFT_FORM, file->path);
    struct stat old, made;
    unlink(path);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    file->draft = fd >= 0 ? memory_checked(fdopen(fd, "w")) : NULL;
    const bool ok = (fd >= 0 && fstat(file->fd, &old) == 0 && fstat(fd, &made) == 0 &&
                     fchmod(fd, old.st_mode & 0777) == 0) ||
                    error_fail(error, "cannot write %s: %m", path);
    *inode = ok ? made.st_ino : 0;
    free(path);
    return ok;
}

bool err_file_publish(ErrFile *file, Error *error)
{
    Arena arena = {0};
    const char *path = arena_printf(&arena, DRAFT_FORM, file->path);
    const bool ok =
        is_unchanged(file, error) &&
        ((fflush(file->draft) == 0 && !ferror(file->draft) && fdatasync(fileno(file->draft)) == 0 &&
          rename(path, file->path) == 0 && file_sync_folder(path_folder(&arena, file->path))) ||
         error_fail(error, "cannot write %s: %m", path));
    arena_free(&arena);
    return ok;
}

void err_file_close(ErrFile *file)
{
    if (file->draft) {
        char *path = memory_printf(DRAFT_FORM, file->path);
        fclose(file->draft);
        unlink(path);
        free(path);
    }
    if (file->bytes.length > 0)
        munmap((void *)(uintptr_t)file->bytes.data, file->bytes.length); // NOLINT(*-int-to-ptr)
    if (file->path && file->fd >= 0)
        close(file->fd);
    free(file->path);
    *file = (ErrFile){0};
}

static bool is_border(const Dialect *dialect, Span bytes, size_t at)
{
    const Span feed = encoding_line_feed(&dialect->encoding);
    if (dialect->record_length > 0)
        return !dialect_counts_bytes(dialect) || at % dialect->record_length == 0;
    return at % feed.length == 0 && (at == 0 || at == bytes.length ||
                                     encoding_ends_line(&dialect->encoding, span_head(bytes, at)));
}

/* It is sought with its line end, but one that was last in its source may have gained that. */
static bool find_record(Span records, const ErrCorrection *correction, size_t *place)
{
    const Dialect *dialect = correction->dialect;
    const Span old = correction->old;
    const Span feed = encoding_line_feed(&dialect->encoding);
    size_t count = 0;
    for (const char *found = records.data;
         count <= correction->twins_before &&
         (found =
              memmem(found, records.length - (size_t)(found - records.data), old.data, old.length));
         found++) {
        const size_t at = (size_t)(found - records.data);
        const Span after = span_head(span_from(records, at + old.length), feed.length);
        if (is_border(dialect, records, at) &&
            (is_border(dialect, records, at + old.length) || span_equal(after, feed))) {
            *place = at;
            count++;
        }
    }
    return count > 0;
}

bool err_file_correct(const char *path, const ErrCorrection *correction, Error *error)
{
    ErrFile file;
    uint64_t inode;
    size_t at = 0;
    bool ok = err_file_open(&file, path, error);
    const Span old = correction->old;
    const Span corrected = correction->corrected;
    const Span start = span_head(file.bytes, correction->header.length);
    const Span header = span_equal(start, correction->header) ? start : span_of("");
    const Span records = span_from(file.bytes, header.length);
    ok = ok &&
         (find_record(records, correction, &at) ||
          error_refuse(error, "%s no longer holds this record: it has been corrected or reloaded",
                       path_name(path))) &&
         err_file_draft(&file, &inode, error);
    if (ok && records.length - old.length + corrected.length > 0) {
        const Span pieces[] = {header, span_head(records, at), corrected,
                               span_from(records, at + old.length)};
        for (size_t i = 0; i < COUNT_OF(pieces); i++)
            fwrite(pieces[i].data, 1, pieces[i].length, file.draft);
    }
    ok = ok && err_file_publish(&file, error);
    err_file_close(&file);
    return ok;
}
