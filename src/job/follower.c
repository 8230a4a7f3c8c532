#include "job/follower.h"

#include "base/clock.h"
#include "base/thread.h"
#include "job/limit.h"
#include "job/steer.h"

#include <stdlib.h>

enum { LAST_WORD_TRIES = 5 };

static const double look_seconds = 0.1, reconnect_seconds = 1;

struct Follower {
    Task *task;
    size_t number;
    pthread_t thread;
    atomic_bool ending;
    Arena arena;
    Board board; /* its `db` is NULL while there is no connection; the rest is set before the task's
                    first order */
    uint64_t obeyed;
    bool has_told; /* the board knows that it runs */
};

const char *follower_spell_orders(Task *task, bool paused, Arena *arena)
{
    Buffer text = {0};
    buffer_add_text(&text, paused ? "pause" : "resume");
    pthread_mutex_lock(&task->job->lock);
    for (OptionId id = 0, count = 0; id < OPTION_COUNT; id++)
        if (option_get(id)->live)
            buffer_printf(&text, "%c%s=%s", count++ ? ',' : ' ', option_get(id)->name,
                          task_option(task, id)->text);
    pthread_mutex_unlock(&task->job->lock);
    return arena_adopt(arena, buffer_text(&text));
}

static bool connect_to_board(Follower *follower, Error *error)
{
    Task *task = follower->task;
    if (follower->board.db)
        return true;
    Db *db = follower->board.db =
        db_connect(task_option(task, OPTION_TARGET)->text, DB_WRITE, error);
    if (!db || follower->board.store.exists)
        return db != NULL;
    const char *array = task->job->settings->values[OPTION_ARRAY].text;
    return board_find(&follower->board, db, task_option(task, OPTION_LEDGER)->text,
                      arena_copy(&follower->arena, array, strcspn(array, ".")), &follower->arena,
                      error);
}

static void disconnect(Follower *follower)
{
    db_close(follower->board.db);
    follower->board.db = NULL;
}

static void steer(Follower *follower, Span command, Arena *arena)
{
    const char *answer;
    Error error;
    if (!steer_command(follower->task->job, "", arena_span(arena, command).data, arena, &answer,
                       &error))
        task_log(follower->task, true, "cannot obey the array's orders: %s", error.message);
}

/* The rate is shared among the instances that have work left, whether they run yet or not. */
static void take_share(Follower *follower, const BoardRow *rows, size_t count)
{
    size_t sharers = 0;
    for (size_t i = 1; i < count; i++)
        sharers +=
            i == follower->number || rows[i].state != BOARD_ENDED || rows[i].exit > EXIT_REJECTS;
    if (atomic_exchange(&follower->task->rate_sharers, sharers) != sharers)
        task_wake(follower->task);
}

static bool follow_once(Follower *follower, Arena *arena, Error *error)
{
    BoardRow *rows;
    size_t count;
    if (!connect_to_board(follower, error) ||
        !board_read(&follower->board, arena, &rows, &count, error))
        return false;
    if (count <= follower->number) {
        task_log(follower->task, true, "the array is not on the board %s",
                 follower->board.store.name);
        steer(follower, span_of("stop"), arena);
        return false;
    }
    take_share(follower, rows, count);
    if (rows[0].serial != follower->obeyed && rows[0].state != BOARD_ENDED) {
        Span settings = span_of(rows[0].text);
        const Span verb = span_cut(&settings, ' ');
        steer(follower, settings, arena);
        steer(follower, verb, arena);
        follower->obeyed = rows[0].serial;
        follower->has_told = false;
    }
    follower->has_told =
        follower->has_told ||
        board_write(&follower->board, follower->number,
                    &(BoardRow){BOARD_RUNNING, .serial = follower->obeyed, .text = ""}, error);
    return follower->has_told;
}

static void *follow(void *context)
{
    Follower *follower = context;
    while (!follower->ending) {
        Arena arena = {0};
        const bool ok = follow_once(follower, &arena, &(Error){0});
        arena_free(&arena);
        if (!ok)
            disconnect(follower);
        clock_sleep(ok ? look_seconds : reconnect_seconds);
    }
    return NULL;
}

bool follower_has_files(const Task *task, const char *files, Error *error)
{
    for (Span rest = span_of(files); rest.length > 0;) {
        const Span hash = span_cut(&rest, ' ');
        size_t i = 0;
        while (i < task->sources.count &&
               !span_equal(hash, span_of(task->sources.files[i].hash.hex)))
            i++;
        if (i == task->sources.count)
            return error_refuse(
                error, "a file has changed or gone since this array began, so it cannot go on. Put "
                       "the file back, or add --again to load all the files anew");
    }
    return true;
}

bool follower_check(Task *task, const Survey *survey, Error *error)
{
    const char *array = task->job->settings->values[OPTION_ARRAY].text;
    SourceList *sources = &task->sources;
    Board board;
    BoardRow *rows;
    size_t count;
    if (!array)
        return true;
    if (!survey_find_board(survey, &board, error) ||
        !board_read(&board, survey->arena, &rows, &count, error))
        return false;
    if (count == 0 || rows[0].state == BOARD_ENDED ||
        !span_starts_with(span_of(array), board.array))
        return error_refuse(error, "the source, the table or the operation has changed since the "
                                   "array was submitted, or the array is over");
    size_t kept = 0;
    for (size_t i = 0; i < sources->count; i++) {
        if (strstr(rows[0].files, sources->files[i].hash.hex))
            sources->files[kept++] = sources->files[i];
        else
            source_shelve(&sources->files[i].source);
    }
    sources->count = kept;
    return follower_has_files(task, rows[0].files, error);
}

/* NULL unless the task is an instance of an array. */
static Follower *new_follower(Task *task)
{
    if (!task->job->settings->values[OPTION_ARRAY].text)
        return NULL;
    Follower *follower = memory_zeroed(1, sizeof *follower);
    follower->task = task;
    follower->number = (size_t)task_option(task, OPTION_INSTANCE)->number;
    return follower;
}

void follower_start(Task *task)
{
    Follower *follower = task->follower = new_follower(task);
    if (!follower)
        return;
    pthread_mutex_lock(&task->job->lock);
    task->paused = true;
    pthread_mutex_unlock(&task->job->lock);
    follower->thread = thread_start(follow, follower);
}

bool follower_count_rejects(Task *task, Db *db, uint64_t count, bool *has_passed_limit,
                            Error *error)
{
    const Follower *follower = task->follower;
    const Board board = {db, follower->board.store, follower->board.array};
    Orders orders;
    uint64_t total, own;
    if (!board_add_rejects(&board, follower->number, count, &total, &own, error))
        return false;
    const bool has_learnt = atomic_exchange(&task->rejected_elsewhere, total - own) != total - own;
    task_read_orders(task, &orders);
    *has_passed_limit = has_learnt && orders.max_rejects.unit == UNIT_PLAIN &&
                        total > limit_at_the_end(&orders.max_rejects, 0);
    if (!*has_passed_limit)
        return true;
    error_fail(error, "other instances have taken the rejects that were left");
    error->transient = true;
    return false;
}

/* Frees the follower. */
static void tell_end(Follower *follower, ExitCode code, const char *message)
{
    Error error;
    const BoardRow last = {BOARD_ENDED, code, follower->obeyed, .text = message};
    for (size_t i = 0;
         i < LAST_WORD_TRIES && !(connect_to_board(follower, &error) &&
                                  board_write(&follower->board, follower->number, &last, &error));
         i++) {
        disconnect(follower);
        clock_sleep(reconnect_seconds);
    }
    disconnect(follower);
    arena_free(&follower->arena);
    free(follower);
}

void follower_report_refusal(Task *task, const Error *error)
{
    Follower *follower = new_follower(task);
    if (follower)
        tell_end(follower, error->code, task_status_text(task, error->message));
}

void follower_stop(Task *task, ExitCode code, const char *message)
{
    if (!task->follower)
        return;
    task->follower->ending = true;
    pthread_join(task->follower->thread, NULL);
    tell_end(task->follower, code, message);
    task->follower = NULL;
}
