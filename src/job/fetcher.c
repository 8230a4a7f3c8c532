#include "job/fetcher.h"

#include "base/clock.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { RING_SIZE = 8, MOST_BYTES_AHEAD = 16 << 20 };

struct Fetcher {
    Db *db;
    const DbQuery *query;
    Waiter lock_waiter; /* the connection's own */
    pthread_t thread;
    atomic_bool stopping;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    DbRows ring[RING_SIZE];
    uint64_t filled, returned;
    size_t bytes_ahead;
    bool lent, ended, failed;
    Error error;
};

static bool work_goes_on(void *context)
{
    const Fetcher *fetcher = context;
    return !fetcher->stopping;
}

static bool lock_wait_goes_on(void *context)
{
    const Fetcher *fetcher = context;
    return !fetcher->stopping && waiter_goes_on(fetcher->lock_waiter);
}

static void *fetch_all(void *context)
{
    Fetcher *fetcher = context;
    pthread_mutex_lock(&fetcher->lock);
    while (!fetcher->ended && !fetcher->failed && !fetcher->stopping) {
        if (fetcher->filled - fetcher->returned == RING_SIZE ||
            fetcher->bytes_ahead > MOST_BYTES_AHEAD) {
            pthread_cond_wait(&fetcher->changed, &fetcher->lock);
            continue;
        }
        DbRows *rows = &fetcher->ring[fetcher->filled % RING_SIZE];
        pthread_mutex_unlock(&fetcher->lock);
        bool ended = false;
        const bool ok =
            fetcher->db->driver->fetch(fetcher->db, fetcher->query, rows, &ended, &fetcher->error);
        pthread_mutex_lock(&fetcher->lock);
        fetcher->filled += ok;
        fetcher->bytes_ahead += rows->bytes;
        fetcher->ended = ended;
        fetcher->failed = !ok;
        pthread_cond_signal(&fetcher->changed);
    }
    pthread_mutex_unlock(&fetcher->lock);
    return NULL;
}

Fetcher *fetcher_start(Db *db, const DbQuery *query)
{
    Fetcher *fetcher = memory_zeroed(1, sizeof *fetcher);
    fetcher->db = db;
    fetcher->query = query;
    fetcher->lock_waiter = db->lock_waiter;
    db->lock_waiter = (Waiter){lock_wait_goes_on, fetcher};
    db->work_waiter = (Waiter){work_goes_on, fetcher};
    pthread_mutex_init(&fetcher->lock, NULL);
    pthread_cond_init(&fetcher->changed, NULL);
    fetcher->thread = thread_start(fetch_all, fetcher);
    return fetcher;
}

static void take_back(Fetcher *fetcher)
{
    DbRows *rows = &fetcher->ring[fetcher->returned++ % RING_SIZE];
    fetcher->bytes_ahead -= rows->bytes;
    (rows->bytes > MOST_BYTES_AHEAD / RING_SIZE ? arena_free : arena_reset)(&rows->arena);
    rows->count = rows->bytes = 0;
    pthread_cond_signal(&fetcher->changed);
}

bool fetcher_next(Fetcher *fetcher, double deadline, const DbRows **rows, bool *is_last,
                  Error *error)
{
    pthread_mutex_lock(&fetcher->lock);
    if (fetcher->lent)
        take_back(fetcher);
    while (fetcher->filled == fetcher->returned && !fetcher->failed && clock_now() < deadline)
        clock_wait(&fetcher->changed, &fetcher->lock, deadline);
    fetcher->lent = fetcher->filled > fetcher->returned;
    *rows = fetcher->lent ? &fetcher->ring[fetcher->returned % RING_SIZE] : NULL;
    *is_last = fetcher->ended && fetcher->filled == fetcher->returned + 1;
    const bool ok = !fetcher->failed;
    pthread_mutex_unlock(&fetcher->lock);
    if (!ok)
        *error = fetcher->error;
    return ok;
}

void fetcher_stop(Fetcher *fetcher)
{
    pthread_mutex_lock(&fetcher->lock);
    fetcher->stopping = true;
    pthread_cond_signal(&fetcher->changed);
    pthread_mutex_unlock(&fetcher->lock);
    pthread_join(fetcher->thread, NULL);
    fetcher->db->lock_waiter = fetcher->db->work_waiter = (Waiter){0};
    for (size_t i = 0; i < RING_SIZE; i++)
        db_free_rows(&fetcher->ring[i]);
    pthread_cond_destroy(&fetcher->changed);
    pthread_mutex_destroy(&fetcher->lock);
    free(fetcher);
}
