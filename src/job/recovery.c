#include "job/recovery.h"

#include "base/path.h"
#include "job/reload.h"
#include "job/status_output.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *journal_name(Attempt *attempt)
{
    return arena_printf(&attempt->arena, "%s.rejects", path_name(attempt->load_id));
}

/* The run's folder keeps the rejects after the load's own folder has gone. */
static void link_to_run(Attempt *attempt, const char *journal)
{
    Job *job = attempt->task->job;
    const char *name = journal_name(attempt);
    const char *path = path_join(&attempt->arena, job->folder.path, name);
    if (strcmp(path, journal) != 0) {
        unlink(path);
        if (link(journal, path) != 0)
            return;
    }
    pthread_mutex_lock(&job->lock);
    attempt->task->status->journal = task_status_text(attempt->task, name);
    pthread_mutex_unlock(&job->lock);
}

static Mark first_mark(const Attempt *attempt)
{
    Orders orders;
    task_read_orders(attempt->task, &orders);
    const char *latest = attempt->is_new ? resume_latest_load(&attempt->survey.history) : NULL;
    const bool repeats = latest && attempt->survey.selection.passed_over == 0;
    Mark mark = {.load_id = attempt->load_id, .replaces = repeats ? latest : "", .layouts = ""};
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++) {
        mark.on[file] = orders.files_on[file];
        mark.sizes[file] = MARK_UNWRITTEN;
    }
    return mark;
}

/* Without the journal, the status files cannot be made again. */
static void go_on_as_they_stand(const Attempt *attempt, Place committed, Mark *mark)
{
    mark->place = committed;
    mark->closed = true;
    memset(mark->sizes, 0, sizeof mark->sizes);
    task_log(
        attempt->task, true,
        "the earlier runs' reject journal is gone, so the status files go on as they stand, and "
        "may lack records before line %s",
        text_count(committed.at.line).text);
}

/* Files that were deleted or overwritten since are made again, unless that would undo corrections.
 */
static void notice_changes(Attempt *attempt, Mark *mark)
{
    bool changed = false;
    bool corrected = false;
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++) {
        struct stat info = {0};
        const char *path = status_output_path(attempt->task, file, mark->group, &attempt->arena);
        if (!mark->on[file] || (stat(path, &info) == 0 && !S_ISREG(info.st_mode)) ||
            (mark->closed ? info.st_size == mark->sizes[file] : info.st_size >= mark->sizes[file]))
            continue;
        changed = true;
        corrected |= file == STATUS_ERR && info.st_size > 0;
    }
    /* What a reload has taken out of .ERR must not come back. */
    if (load_state_was_reloaded(&attempt->task->state, attempt->load_id))
        return;
    if (changed)
        task_log(attempt->task, true,
                 "the status files have been changed since the last run; they %s",
                 corrected ? "go on as they stand" : "are written anew");
    if (changed && !corrected)
        *mark = first_mark(attempt);
}

static bool check_resumable(Attempt *attempt, const Mark *mark, Error *error)
{
    Task *task = attempt->task;
    const char *path = status_output_path(task, STATUS_ERR, mark->group, &attempt->arena);
    struct stat info;
    if (load_state_was_reloaded(&task->state, attempt->load_id) &&
        !reload_check_none_open(attempt, mark->group, error))
        return false;
    /* After a crash the file is cut back to the mark, which must still be where it was. */
    return mark->closed || !mark->on[STATUS_ERR] || !mark->err_tail || stat(path, &info) != 0 ||
           info.st_size == 0 ||
           strcmp(status_output_tail(path, mark->sizes[STATUS_ERR]).hex, mark->err_tail) == 0 ||
           error_refuse(error,
                        "%s has been edited since the load was cut short, so the load cannot tell "
                        "where it goes on. Undo that, or move the file away",
                        path);
}

bool recovery_open(Attempt *attempt, Counts counts, Error *error)
{
    Task *task = attempt->task;
    Arena *arena = &attempt->arena;
    const Ledger *ledger = &attempt->survey.ledger;
    const LedgerEntry *resumed = attempt->survey.selection.resumed;
    const Place committed =
        resumed ? (Place){resumed->file, ledger_lowest(ledger, resumed)} : (Place){0};
    Mark mark;
    const bool marked = resumed && load_state_read_mark(&task->state, arena, &mark) &&
                        strcmp(mark.load_id, attempt->load_id) == 0 &&
                        !place_before(committed, mark.place);
    if (resumed && resumed->done && !marked) {
        link_to_run(attempt, folder_file(path_name(resumed->run), journal_name(attempt), arena));
        return true;
    }
    const bool dry = attempt_is_dry(attempt);
    const char *path = dry ? path_join(arena, task->job->folder.path, journal_name(attempt))
                           : load_state_journal(&task->state, arena);
    if (!marked)
        mark = first_mark(attempt);
    if (marked && !task->reload && !check_resumable(attempt, &mark, error))
        return false;
    uint64_t kept;
    /* A new load disowns the old journal before it replaces it. */
    if ((!dry && !resumed && !load_state_write_mark(&task->state, &mark, false, error)) ||
        (!dry && !resumed && task->reload && !load_state_name_successor(&task->state, 0, error)) ||
        !journal_open(&attempt->journal, path, ledger, marked ? resumed : NULL, &kept, error))
        return false;
    link_to_run(attempt, path);
    if (dry)
        return true;
    if (!resumed)
        status_output_remove_numbered(task);
    /* A pipe's records are gone, so its files cannot be written anew. */
    const bool is_complete = kept == counts.rejected + counts.skipped;
    if (marked && !task->feed && is_complete)
        notice_changes(attempt, &mark);
    else if (marked && !task->feed)
        task_log(task, true, "the reject journal lacks some of the earlier runs' records");
    else if (!marked && !is_complete)
        go_on_as_they_stand(attempt, committed, &mark);
    attempt->files = status_files_open(task, path, &mark, error);
    return attempt->files != NULL;
}
