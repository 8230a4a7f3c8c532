#include "db/maria.h"

#include "base/clock.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* A stop waits for this. */
enum { CONNECT_SECONDS = 2 };

static const double poll_seconds = 0.05;
/* How long a statement runs before a second connection asks whether it waits for a lock. */
static const double question_seconds = 1;

struct Watch {
    Maria *db;
    int socket; /* a copy, since the library closes its own on an error */
    unsigned long id;
    pthread_t thread;
    atomic_bool has_cancelled;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool ending;
    double busy_since; /* 0 between statements */
};

/* Takes over `sql`. Whether it gave a row. */
static bool ask_beside(const Watch *watch, char *sql)
{
    MYSQL *beside = maria_open(watch->db->url, NULL, CONNECT_SECONDS, &(Error){0});
    bool found = false;
    for (int more = beside ? mysql_query(beside, sql) : 1; more == 0;
         more = mysql_next_result(beside)) {
        MYSQL_RES *rows = mysql_store_result(beside);
        found |= rows && mysql_num_rows(rows) > 0;
        mysql_free_result(rows);
    }
    mysql_close(beside);
    free(sql);
    return found;
}

/* The second question needs the PROCESS privilege. */
static bool is_blocked(const Watch *watch)
{
    return ask_beside(watch, memory_printf("SELECT 1 FROM information_schema.processlist WHERE id "
                                           "= %lu AND state LIKE 'Waiting for%%lock';"
                                           " SELECT 1 FROM information_schema.innodb_trx WHERE "
                                           "trx_mysql_thread_id = %lu AND trx_state = 'LOCK WAIT'",
                                           watch->id, watch->id));
}

static void *keep_watch(void *context)
{
    Watch *watch = context;
    const Db *db = &watch->db->base;
    double asked_at = 0;
    bool blocked = false;
    pthread_mutex_lock(&watch->lock);
    while (!watch->ending && !watch->has_cancelled) {
        clock_wait(&watch->changed, &watch->lock,
                   clock_now() + (blocked ? DB_LOCK_POLL_SECONDS : poll_seconds));
        const double since = watch->busy_since;
        blocked &= since > 0 && since < asked_at;
        if (since == 0)
            continue;
        /* With the lock, since the waiters may change between statements. */
        watch->has_cancelled = !waiter_goes_on(blocked ? db->lock_waiter : db->work_waiter);
        pthread_mutex_unlock(&watch->lock);
        if (watch->has_cancelled) {
            shutdown(watch->socket, SHUT_RDWR);
            ask_beside(watch, memory_printf("KILL %lu", watch->id));
        } else if (clock_now() > (since > asked_at ? since : asked_at) + question_seconds) {
            blocked = is_blocked(watch);
            asked_at = clock_now();
        }
        pthread_mutex_lock(&watch->lock);
    }
    pthread_mutex_unlock(&watch->lock);
    return NULL;
}

Watch *maria_watch_start(Maria *db)
{
    Watch *watch = memory_zeroed(1, sizeof *watch);
    watch->db = db;
    watch->socket = dup(mysql_get_socket(db->connection));
    watch->id = mysql_thread_id(db->connection);
    pthread_mutex_init(&watch->lock, NULL);
    pthread_cond_init(&watch->changed, NULL);
    watch->thread = thread_start(keep_watch, watch);
    return watch;
}

void maria_watch_set_busy(Watch *watch, bool busy)
{
    pthread_mutex_lock(&watch->lock);
    watch->busy_since = busy ? clock_now() : 0;
    pthread_mutex_unlock(&watch->lock);
}

bool maria_watch_has_cancelled(const Watch *watch)
{
    return watch->has_cancelled;
}

void maria_watch_stop(Watch *watch)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    watch->ending = true;
    pthread_cond_signal(&watch->changed);
    pthread_mutex_unlock(&watch->lock);
    pthread_join(watch->thread, NULL);
    close(watch->socket);
    pthread_cond_destroy(&watch->changed);
    pthread_mutex_destroy(&watch->lock);
    free(watch);
}
