#include "job/recovery.h"

#include "base/path.h"

#include <unistd.h>

typedef struct {
    const LedgerEntry *entry;
    uint64_t kept;
} Confirmation;

static bool is_confirmed(const Reject *reject, void *context)
{
    Confirmation *confirmation = context;
    const LedgerEntry *entry = confirmation->entry;
    const bool confirmed = reject->partition < entry->partition_count &&
                           reject->at.offset < entry->partitions[reject->partition].next.offset;
    confirmation->kept += confirmed;
    return confirmed;
}

static const char *journal_name(const Batch *batch, Arena *arena)
{
    return arena_printf(arena, "%s.rejects", path_name(batch->entry.load_id));
}

/* The run's folder keeps the rejects after the load's own folder has gone. */
static void link_to_run(const Batch *batch, const char *journal, Arena *arena)
{
    Job *job = batch->task->job;
    const char *name = journal_name(batch, arena);
    const char *path = path_join(arena, job->folder.path, name);
    if (strcmp(path, journal) != 0) {
        unlink(path);
        if (link(journal, path) != 0)
            return;
    }
    pthread_mutex_lock(&job->lock);
    batch->task->status->journal = task_status_text(batch->task, name);
    pthread_mutex_unlock(&job->lock);
}

static Mark first_mark(const Batch *batch, const Survey *survey)
{
    Orders orders;
    task_read_orders(batch->task, &orders);
    Mark mark = {.load_id = batch->entry.load_id,
                 .replaces = survey->resumed ? "" : survey->replaces,
                 .at = batch->plan->layout.data};
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++) {
        mark.on[file] = orders.files_on[file];
        mark.sizes[file] = MARK_UNWRITTEN;
    }
    return mark;
}

/* Without the journal, the status files cannot be made again. They go on as they stand. */
static void mark_as_they_stand(const Batch *batch, Mark *mark)
{
    mark->at = batch->next;
    mark->closed = true;
    memset(mark->sizes, 0, sizeof mark->sizes);
    task_log(
        batch->task, true,
        "the earlier runs' reject journal is gone, so the status files go on as they stand, and "
        "may lack records before line %s",
        text_count(batch->next.line).text);
}

bool recovery_open(Batch *batch, const Survey *survey, Arena *arena, Error *error)
{
    Task *task = batch->task;
    Mark mark;
    const bool marked = survey->resumed && load_state_read_mark(&task->state, arena, &mark) &&
                        strcmp(mark.load_id, batch->entry.load_id) == 0 &&
                        mark.at.offset <= batch->next.offset;
    if (batch->entry.done && !marked) {
        link_to_run(batch,
                    folder_file(path_name(survey->resumed->run), journal_name(batch, arena), arena),
                    arena);
        return true;
    }
    const char *path = batch->db
                           ? load_state_journal(&task->state, arena)
                           : path_join(arena, task->job->folder.path, journal_name(batch, arena));
    if (!marked)
        mark = first_mark(batch, survey);
    /* A new load disowns the old journal before it replaces it. */
    if (batch->db && !survey->resumed && !load_state_write_mark(&task->state, &mark, false, error))
        return false;
    Confirmation confirmation = {.entry = &batch->entry};
    if (!journal_open(batch->journal, path, marked ? is_confirmed : NULL, &confirmation, error))
        return false;
    link_to_run(batch, path, arena);
    if (!batch->db)
        return true;
    if (confirmation.kept != batch->total.rejected + batch->total.skipped && !marked)
        mark_as_they_stand(batch, &mark);
    else if (confirmation.kept != batch->total.rejected + batch->total.skipped)
        task_log(task, true, "the reject journal lacks some of the earlier runs' records");
    batch->files = status_files_open(task, &batch->plan->layout, path, &mark, batch->next, error);
    return batch->files != NULL;
}
