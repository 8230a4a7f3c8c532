#include "io/spool.h"

#include "base/clock.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SEGMENT_BYTES = 4 << 20,
    MOST_BYTES_UNREAD = 8 << 20,
    MOST_SEGMENTS_UNREAD = 4096, /* each writer begins one */
    OFFSET_DIGITS = 16,
};

static const char *const endings[] = {[EDGE_OPEN] = "", [EDGE_WHOLE] = ".end", [EDGE_CUT] = ".cut"};

typedef struct {
    uint64_t offset;
    Edge edge; /* before its first byte */
} Segment;

typedef struct {
    char text[OFFSET_DIGITS + sizeof ".end"];
} SegmentName;

struct Spool {
    char *path;
    int folder;
    int tail; /* the last segment */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    Segment *segments; /* never empty */
    size_t count, capacity;
    uint64_t size, read_until;
    bool finished;
};

static SegmentName name_of(Segment segment)
{
    SegmentName name;
    snprintf(name.text, sizeof name.text, "%0*" PRIx64 "%s", OFFSET_DIGITS, segment.offset,
             endings[segment.edge]);
    return name;
}

static void add_segment(Spool *spool, Segment segment)
{
    RESERVE(spool->segments, spool->capacity, spool->count + 1);
    spool->segments[spool->count++] = segment;
}

static void list_segments(Spool *spool)
{
    struct dirent **names = NULL;
    const int count = scandirat(spool->folder, ".", &names, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        for (Edge edge = EDGE_OPEN; edge <= EDGE_CUT; edge++) {
            const Segment segment = {strtoull(names[i]->d_name, NULL, 16), edge};
            if (strcmp(name_of(segment).text, names[i]->d_name) == 0)
                add_segment(spool, segment);
        }
        free(names[i]);
    }
    free(names);
    if (spool->count == 0)
        add_segment(spool, (Segment){0});
}

static int open_for_adding(const Spool *spool, Segment segment)
{
    return openat(spool->folder, name_of(segment).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

Spool *spool_open(const char *folder, Error *error)
{
    if (!path_make_folders(folder, 0700, error))
        return NULL;
    Spool *spool = memory_zeroed(1, sizeof *spool);
    spool->path = memory_strdup(folder);
    spool->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    pthread_mutex_init(&spool->lock, NULL);
    pthread_cond_init(&spool->changed, NULL);
    list_segments(spool);
    const Segment last = spool->segments[spool->count - 1];
    spool->tail = open_for_adding(spool, last);
    const off_t length = lseek(spool->tail, 0, SEEK_END);
    if (length < 0) {
        error_fail(error, "cannot open the spool %s: %m", folder);
        spool_close(spool);
        return NULL;
    }
    spool->size = last.offset + (uint64_t)length;
    spool->read_until = spool->segments[0].offset;
    return spool;
}

void spool_close(Spool *spool)
{
    if (!spool)
        return;
    if (spool->tail >= 0)
        close(spool->tail);
    if (spool->folder >= 0)
        close(spool->folder);
    pthread_cond_destroy(&spool->changed);
    pthread_mutex_destroy(&spool->lock);
    free(spool->segments);
    free(spool->path);
    free(spool);
}

uint64_t spool_start(Spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    const uint64_t start = spool->segments[0].offset;
    pthread_mutex_unlock(&spool->lock);
    return start;
}

uint64_t spool_size(Spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    const uint64_t size = spool->size;
    pthread_mutex_unlock(&spool->lock);
    return size;
}

/* The last segment that starts at or before `offset`; else the first. */
static size_t find_segment(const Spool *spool, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = spool->count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(spool->segments[middle].offset <= offset ? &low : &high) = middle;
    }
    return low;
}

static Extent extent_from(const Spool *spool, uint64_t from)
{
    for (size_t i = find_segment(spool, from) + 1; i < spool->count; i++)
        if (spool->segments[i].edge != EDGE_OPEN)
            return (Extent){spool->segments[i].offset, spool->segments[i].edge, false};
    return (Extent){spool->size, EDGE_OPEN, spool->finished};
}

Extent spool_extent(Spool *spool, uint64_t from)
{
    pthread_mutex_lock(&spool->lock);
    const Extent extent = extent_from(spool, from);
    pthread_mutex_unlock(&spool->lock);
    return extent;
}

Edge spool_edge_at(Spool *spool, uint64_t offset)
{
    pthread_mutex_lock(&spool->lock);
    const Segment segment = spool->segments[find_segment(spool, offset)];
    pthread_mutex_unlock(&spool->lock);
    return segment.offset == offset ? segment.edge : EDGE_OPEN;
}

bool spool_await(Spool *spool, uint64_t from, Extent known, double deadline)
{
    pthread_mutex_lock(&spool->lock);
    bool has_news;
    for (;; clock_wait(&spool->changed, &spool->lock, deadline)) {
        const Extent extent = extent_from(spool, from);
        has_news = extent.end > known.end || extent.edge != EDGE_OPEN || extent.is_last;
        if (has_news || clock_now() >= deadline)
            break;
    }
    pthread_mutex_unlock(&spool->lock);
    return has_news;
}

bool spool_read(Spool *spool, uint64_t offset, char *out, size_t length, Error *error)
{
    while (length > 0) {
        pthread_mutex_lock(&spool->lock);
        const Segment segment = spool->segments[find_segment(spool, offset)];
        spool->read_until = MAX(spool->read_until, offset + length);
        pthread_cond_broadcast(&spool->changed);
        pthread_mutex_unlock(&spool->lock);
        const int fd = openat(spool->folder, name_of(segment).text, O_RDONLY | O_CLOEXEC);
        const ssize_t got = fd < 0 ? -1 : pread(fd, out, length, (off_t)(offset - segment.offset));
        if (got <= 0)
            error_fail(error, "cannot read the spool %s: %s", spool->path,
                       got < 0 ? strerror(errno) : "part of it is missing");
        if (fd >= 0)
            close(fd);
        if (got <= 0)
            return false;
        offset += (uint64_t)got;
        out += got;
        length -= (size_t)got;
    }
    return true;
}

bool spool_can_drop(Spool *spool, uint64_t offset)
{
    pthread_mutex_lock(&spool->lock);
    const bool can = find_segment(spool, offset) > 0;
    pthread_mutex_unlock(&spool->lock);
    return can;
}

void spool_drop(Spool *spool, uint64_t offset)
{
    pthread_mutex_lock(&spool->lock);
    const size_t count = find_segment(spool, offset);
    Segment *dropped = memory_zeroed(count + 1, sizeof *dropped);
    memcpy(dropped, spool->segments, count * sizeof *dropped);
    spool->count -= count;
    memmove(spool->segments, spool->segments + count, spool->count * sizeof(Segment));
    spool->read_until = MAX(spool->read_until, offset);
    pthread_mutex_unlock(&spool->lock);
    /* Oldest first, so that what a kill leaves has no gap. */
    for (size_t i = 0; i < count; i++)
        unlinkat(spool->folder, name_of(dropped[i]).text, 0);
    free(dropped);
}

static bool has_room(const Spool *spool)
{
    return spool->size < spool->read_until + MOST_BYTES_UNREAD &&
           spool->count - find_segment(spool, spool->read_until) < MOST_SEGMENTS_UNREAD;
}

bool spool_await_room(Spool *spool, double deadline)
{
    pthread_mutex_lock(&spool->lock);
    while (!has_room(spool) && clock_now() < deadline)
        clock_wait(&spool->changed, &spool->lock, deadline);
    const bool ok = has_room(spool);
    pthread_mutex_unlock(&spool->lock);
    return ok;
}

static Segment last_segment(Spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    const Segment last = spool->segments[spool->count - 1];
    pthread_mutex_unlock(&spool->lock);
    return last;
}

/* An empty last segment is replaced. */
static bool begin_segment(Spool *spool, Edge edge)
{
    const Segment last = last_segment(spool);
    const Segment next = {spool->size, edge};
    const bool replaces = last.offset == next.offset;
    if (replaces &&
        renameat(spool->folder, name_of(last).text, spool->folder, name_of(next).text) != 0)
        return false;
    const int fd = open_for_adding(spool, next);
    if (fd < 0)
        return false;
    close(spool->tail);
    spool->tail = fd;
    pthread_mutex_lock(&spool->lock);
    spool->count -= replaces;
    add_segment(spool, next);
    pthread_cond_broadcast(&spool->changed);
    pthread_mutex_unlock(&spool->lock);
    return true;
}

static bool keep_segment_small(Spool *spool)
{
    return spool->size - last_segment(spool).offset < SEGMENT_BYTES ||
           begin_segment(spool, EDGE_OPEN);
}

static ssize_t note_growth(Spool *spool, ssize_t added)
{
    if (added <= 0)
        return added;
    pthread_mutex_lock(&spool->lock);
    spool->size += (uint64_t)added;
    pthread_cond_broadcast(&spool->changed);
    pthread_mutex_unlock(&spool->lock);
    return added;
}

/* The kernel takes from the pipe only what it has put in the file. */
ssize_t spool_splice(Spool *spool, int pipe)
{
    if (!keep_segment_small(spool))
        return -1;
    return note_growth(spool,
                       splice(pipe, NULL, spool->tail, NULL, SEGMENT_BYTES, SPLICE_F_NONBLOCK));
}

bool spool_append(Spool *spool, Span bytes)
{
    ssize_t added = keep_segment_small(spool) ? 0 : -1;
    while (added >= 0 && (bytes = span_from(bytes, (size_t)added)).length > 0)
        added = note_growth(spool, write(spool->tail, bytes.data, bytes.length));
    return added >= 0;
}

bool spool_mark_edge(Spool *spool, Edge edge)
{
    /* A writer that wrote nothing changes nothing about the last one's record. */
    return spool_edge_at(spool, spool->size) != EDGE_OPEN || begin_segment(spool, edge);
}

void spool_finish(Spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    spool->finished = true;
    pthread_cond_broadcast(&spool->changed);
    pthread_mutex_unlock(&spool->lock);
}
