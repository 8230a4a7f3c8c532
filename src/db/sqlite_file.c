/*
 * A layer over SQLite's own file layer that hands the database's page writes to a second thread.
 * The kernel's side of writing is a third of a load's time, and the one writer is the bottleneck.
 *
 * Every other call on the file first waits for the queued writes and reports their failure. So a
 * sync covers exactly what it would without the layer, and the two threads never use the file at
 * once. Journals are not touched.
 *
 * With nothing to write, the thread syncs, so that a commit finds little to wait for. That is safe
 * at any time, since SQLite writes no page before its journal is on the disk.
 */
#include "db/sqlite.h"

#include "base/clock.h"
#include "base/thread.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    RUN_BYTES =
        64 * 1024, /* the largest page, and so the most that the layer below takes at once */
    QUEUE_RUNS = 32,
    RUNS_WORTH_WAKING = 4,
    BYTES_WORTH_A_SYNC = 1 << 20,
};

typedef struct {
    sqlite3_int64 offset;
    int length;
    char bytes[RUN_BYTES];
} Run;

typedef struct {
    sqlite3_file base;
    Run *queue;
    size_t queued, written; /* counts; the run after the queued ones is being filled */
    int filled;
    size_t streak; /* bytes written since the last sync, or any other call that had to wait */
    atomic_int failure;
    int failure_errno;
    bool has_writer, writing, closing, uses_wal;
    pthread_t writer;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    sqlite3_file below[];
} File;

/* Between these two, the caller has the file below to itself, and does not hold the lock. */
static void begin_work(File *file)
{
    file->writing = true;
    pthread_mutex_unlock(&file->lock);
}

static void end_work(File *file, int code)
{
    const int cause = errno;
    pthread_mutex_lock(&file->lock);
    if (code != SQLITE_OK) {
        file->failure = code;
        file->failure_errno = cause;
    }
    file->writing = false;
    pthread_cond_broadcast(&file->changed);
}

/* Writes the oldest queued run. The caller holds the lock, and no write is under way. */
static void write_run(File *file)
{
    const Run *run = &file->queue[file->written % QUEUE_RUNS];
    begin_work(file);
    end_work(file,
             file->below->pMethods->xWrite(file->below, run->bytes, run->length, run->offset));
    file->streak += (size_t)run->length;
    file->written++;
}

/* Returns when the next may begin: a slow disk gets half of the time, so that the queue moves. */
static double sync_early(File *file)
{
    const double start = clock_now();
    file->streak = 0;
    begin_work(file);
    end_work(file,
             file->below->pMethods->xSync(file->below, SQLITE_SYNC_NORMAL | SQLITE_SYNC_DATAONLY));
    return 2 * clock_now() - start;
}

static void *write_behind(void *context)
{
    File *file = context;
    double rests_until = 0;
    pthread_mutex_lock(&file->lock);
    while (!file->closing) {
        if (file->written < file->queued && !file->writing)
            write_run(file);
        else if (!file->writing && file->streak >= BYTES_WORTH_A_SYNC && clock_now() >= rests_until)
            rests_until = sync_early(file);
        else
            pthread_cond_wait(&file->changed, &file->lock);
    }
    pthread_mutex_unlock(&file->lock);
    return NULL;
}

/* Queues the run being filled, and sees to it that at most `most` are left. */
static void flush(File *file, size_t most)
{
    pthread_mutex_lock(&file->lock);
    if (file->filled > 0)
        file->queue[file->queued++ % QUEUE_RUNS].length = file->filled;
    file->filled = 0;
    while (file->queued - file->written > most || (most == 0 && file->writing)) {
        if (file->writing)
            pthread_cond_wait(&file->changed, &file->lock);
        else
            write_run(file);
    }
    file->streak = most == 0 ? 0 : file->streak;
    if (file->queued - file->written >= RUNS_WORTH_WAKING) {
        if (!file->has_writer)
            file->writer = thread_start(write_behind, file);
        file->has_writer = true;
        pthread_cond_broadcast(&file->changed);
    }
    pthread_mutex_unlock(&file->lock);
}

/* Waits for every write. A failure is reported once, so that the rollback starts clean. */
static int drain(File *file)
{
    flush(file, 0);
    const int code = atomic_exchange(&file->failure, SQLITE_OK);
    if (code != SQLITE_OK)
        errno = file->failure_errno;
    return code;
}

static int file_write(sqlite3_file *base, const void *bytes, int length, sqlite3_int64 offset)
{
    File *file = (File *)base;
    /* In WAL mode, a partial checkpoint relies on its writes without a sync that could report them.
     */
    if (file->uses_wal)
        return file->below->pMethods->xWrite(file->below, bytes, length, offset);
    Run *run = &file->queue[file->queued % QUEUE_RUNS];
    if (file->filled > 0 &&
        (offset != run->offset + file->filled || length > RUN_BYTES - file->filled)) {
        flush(file, QUEUE_RUNS - 1);
        if (file->failure != SQLITE_OK)
            return drain(file);
        run = &file->queue[file->queued % QUEUE_RUNS];
    }
    if (file->filled == 0)
        run->offset = offset;
    memcpy(run->bytes + file->filled, bytes, (size_t)length);
    file->filled += length;
    return SQLITE_OK;
}

/* Defines a method that waits for the queue, and then passes the call on. */
#define AFTER_WRITES(name, method, parameters, ...)                                                \
    static int name parameters                                                                     \
    {                                                                                              \
        sqlite3_file *below = ((File *)base)->below;                                               \
        const int code = drain((File *)base);                                                      \
        return code != SQLITE_OK ? code : below->pMethods->method(__VA_ARGS__);                    \
    }

/* clang-format off */
AFTER_WRITES(file_read, xRead, (sqlite3_file *base, void *out, int length, sqlite3_int64 offset),
             below, out, length, offset)
AFTER_WRITES(file_truncate, xTruncate, (sqlite3_file *base, sqlite3_int64 size), below, size)
AFTER_WRITES(file_sync, xSync, (sqlite3_file *base, int flags), below, flags)
AFTER_WRITES(file_size, xFileSize, (sqlite3_file *base, sqlite3_int64 *size), below, size)
AFTER_WRITES(file_lock, xLock, (sqlite3_file *base, int level), below, level)
AFTER_WRITES(file_unlock, xUnlock, (sqlite3_file *base, int level), below, level)
AFTER_WRITES(file_check_lock, xCheckReservedLock, (sqlite3_file *base, int *held), below, held)

AFTER_WRITES(file_lock_shared, xShmLock, (sqlite3_file *base, int first, int count, int flags),
             below, first, count, flags)
AFTER_WRITES(file_unmap_shared, xShmUnmap, (sqlite3_file *base, int remove), below, remove)
/* clang-format on */

static int file_map_shared(sqlite3_file *base, int page, int size, int extend, void volatile **out)
{
    File *file = (File *)base;
    const int code = drain(file);
    file->uses_wal = true;
    return code != SQLITE_OK ? code
                             : file->below->pMethods->xShmMap(file->below, page, size, extend, out);
}

static int file_control(sqlite3_file *base, int operation, void *argument)
{
    File *file = (File *)base;
    /* It comes before each new page, and the layer below uses it only where asked to preallocate.
     */
    if (operation == SQLITE_FCNTL_SIZE_HINT)
        return SQLITE_OK;
    /* SQLite ignores what most controls return, so a failure is kept for the next call. */
    const int code = drain(file);
    if (code == SQLITE_OK)
        return file->below->pMethods->xFileControl(file->below, operation, argument);
    file->failure = operation == SQLITE_FCNTL_SYNC ? SQLITE_OK : code;
    return code;
}

static int file_sector_size(sqlite3_file *base)
{
    sqlite3_file *below = ((File *)base)->below;
    return below->pMethods->xSectorSize(below);
}

static int file_characteristics(sqlite3_file *base)
{
    sqlite3_file *below = ((File *)base)->below;
    return below->pMethods->xDeviceCharacteristics(below);
}

static void file_barrier(sqlite3_file *base)
{
    sqlite3_file *below = ((File *)base)->below;
    below->pMethods->xShmBarrier(below);
}

static int file_close(sqlite3_file *base)
{
    File *file = (File *)base;
    const int code = drain(file);
    pthread_mutex_lock(&file->lock);
    file->closing = true;
    pthread_cond_broadcast(&file->changed);
    pthread_mutex_unlock(&file->lock);
    if (file->has_writer)
        pthread_join(file->writer, NULL);
    pthread_cond_destroy(&file->changed);
    pthread_mutex_destroy(&file->lock);
    free(file->queue);
    const int closed = file->below->pMethods->xClose(file->below);
    return code != SQLITE_OK ? code : closed;
}

/* Version 2 has no memory mapping, which would read around the queue. */
static const sqlite3_io_methods methods = {
    2,
    file_close,
    file_read,
    file_write,
    file_truncate,
    file_sync,
    file_size,
    file_lock,
    file_unlock,
    file_check_lock,
    file_control,
    file_sector_size,
    file_characteristics,
    file_map_shared,
    file_lock_shared,
    file_barrier,
    file_unmap_shared,
    NULL,
    NULL,
};

static int layer_open(sqlite3_vfs *layer, const char *name, sqlite3_file *base, int flags,
                      int *opened_as)
{
    (void)layer;
    sqlite3_vfs *below = sqlite3_vfs_find(NULL);
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return below->xOpen(below, name, base, flags, opened_as);
    File *file = (File *)base;
    memset(file, 0, sizeof *file);
    const int code = below->xOpen(below, name, file->below, flags, opened_as);
    if (code != SQLITE_OK)
        return code;
    file->base.pMethods = &methods;
    file->queue = memory_checked(malloc(QUEUE_RUNS * sizeof(Run)));
    pthread_mutex_init(&file->lock, NULL);
    pthread_cond_init(&file->changed, NULL);
    return SQLITE_OK;
}

static sqlite3_vfs layer; /* set once; SQLite links it into its list */

static void register_layer(void)
{
    layer = *sqlite3_vfs_find(NULL);
    layer.zName = "gantry";
    layer.szOsFile += (int)sizeof(File);
    layer.xOpen = layer_open;
    sqlite3_vfs_register(&layer, false);
}

const char *sqlite_file_layer(void)
{
    static pthread_once_t registered = PTHREAD_ONCE_INIT;
    pthread_once(&registered, register_layer);
    return layer.zName;
}
