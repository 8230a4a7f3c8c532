#include "io/syncer.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BYTES_WORTH_A_SYNC = 4 << 20 };

static const double look_seconds = 0.03;

struct Syncer {
    int fd;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool stopping;
};

static void *keep_syncing(void *context)
{
    Syncer *syncer = context;
    off_t synced = 0;
    pthread_mutex_lock(&syncer->lock);
    while (!syncer->stopping) {
        clock_wait(&syncer->changed, &syncer->lock, clock_now() + look_seconds);
        struct stat info;
        if (syncer->stopping || fstat(syncer->fd, &info) != 0 ||
            info.st_size < synced + BYTES_WORTH_A_SYNC)
            continue;
        pthread_mutex_unlock(&syncer->lock);
        fdatasync(syncer->fd);
        synced = info.st_size;
        pthread_mutex_lock(&syncer->lock);
    }
    pthread_mutex_unlock(&syncer->lock);
    return NULL;
}

Syncer *syncer_start(const char *path)
{
    const int fd = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    Syncer *syncer = memory_zeroed(1, sizeof *syncer);
    *syncer = (Syncer){fd, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    syncer->thread = thread_start(keep_syncing, syncer);
    return syncer;
}

void syncer_stop(Syncer *syncer)
{
    if (!syncer)
        return;
    pthread_mutex_lock(&syncer->lock);
    syncer->stopping = true;
    pthread_cond_signal(&syncer->changed);
    pthread_mutex_unlock(&syncer->lock);
    pthread_join(syncer->thread, NULL);
    close(syncer->fd);
    free(syncer);
}
