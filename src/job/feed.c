#include "job/feed.h"

#include "base/path.h"

#include <stdlib.h>
#include <sys/param.h>

enum { STRIPED_BYTES = 1 << 20 };

bool feed_check(const Task *task, Error *error)
{
    const Job *job = task->job;
    const char *path = task_option(task, OPTION_SOURCE)->text;
    const PipeKind pipe = task_pipe(task);
    for (OptionId id = OPTION_STARTSEQ; !pipe && id <= OPTION_ENDSEQ; id++)
        if (task_option(task, id)->text)
            return error_refuse(error, "%s is for pipes, and %s is not one", option_get(id)->name,
                                path);
    if (pipe != PIPE_ANONYMOUS)
        return true;
    for (const Task *other = job->tasks; other < task; other++)
        if (other->sources.count > 0 && strcmp(task_option(other, OPTION_SOURCE)->text, path) == 0)
            return error_refuse(error, "the task %s reads %s too", other->settings->name, path);
    if (job->options.has_no_input)
        return error_refuse(
            error, "the console has no standard input to load; give a file or a named pipe");
    return job->options.mode != RUN_RESUME ||
           error_refuse(error, "a load from %s cannot be resumed; a named pipe can", path);
}

bool feed_open(Task *task, Error *error)
{
    Job *job = task->job;
    if (!task_pipe(task) || task->feed || (job->options.dry_run && task_pipe(task) == PIPE_NAMED))
        return true;
    Arena *arena = &task->findings;
    Feed *feed = ARENA_NEW(arena, Feed, 1);
    Source *pipe = feed->pipe = &task->sources.files[0].source;
    feed->folder =
        pipe->pipe == PIPE_NAMED
            ? folder_state_path(path_join(arena, "spools", path_name(task->state.path)), arena)
            : arena_printf(arena, "%s/spool-%td", job->folder.path, task - job->tasks + 1);
    if (!(pipe->spool = spool_open(feed->folder, error)))
        return false;
    feed->inherited = spool_size(pipe->spool);
    feed->note.start = (Position){spool_start(pipe->spool), 1};
    const IntakeRules rules = {task_option(task, OPTION_ENDSEQ)->text,
                               task_option(task, OPTION_TIMEOUT)->amount};
    const bool has_note = feed_note_read(feed->folder, &feed->note, error);
    const bool is_all_here = job->options.mode == RUN_RESUME && feed->note.id.hex[0] &&
                             !rules.awaits_endseq &&
                             spool_edge_at(pipe->spool, feed->inherited) == EDGE_WHOLE;
    if (is_all_here)
        spool_finish(pipe->spool);
    if (!has_note || !(is_all_here || (feed->intake = intake_start(pipe, rules, error)))) {
        spool_close(pipe->spool);
        return false;
    }
    pthread_mutex_lock(&job->lock);
    if (pipe->pipe == PIPE_ANONYMOUS && !job->options.dry_run)
        task->state = (LoadState){feed->folder, -1};
    task->feed = feed;
    pthread_mutex_unlock(&job->lock);
    return true;
}

bool feed_place_layout(Feed *feed, Layout *layout, Error *error)
{
    /* Instances must cut the pipe alike, whatever had come when each looked. */
    if (!layout->choice.is_stored)
        layout->choice.partitioning =
            partition_by_stripes(layout->choice.partitioning.count, STRIPED_BYTES);
    if (!feed->head_is_inherited && !feed->note.has_dropped)
        feed->note.data = head_place(&feed->head, layout->data);
    layout->data = feed->note.data;
    return feed_note_write(feed->folder, &feed->note, error);
}

bool feed_drop(Task *task, Position committed, Error *error)
{
    Feed *feed = task->feed;
    pthread_mutex_lock(&task->job->lock);
    const bool drops = committed.offset > feed->note.data.offset;
    feed->note.data = drops ? committed : feed->note.data;
    feed->note.has_dropped |= drops;
    const bool ok = !drops || feed_note_write(feed->folder, &feed->note, error);
    pthread_mutex_unlock(&task->job->lock);
    if (ok && drops)
        spool_drop(feed->pipe->spool, committed.offset);
    return ok;
}

bool feed_check_end(Task *task, bool met_endseq, Error *error)
{
    const Feed *feed = task->feed;
    const char *name = source_name(feed->pipe);
    const char *endseq = task_option(task, OPTION_ENDSEQ)->text;
    const IntakeOutcome outcome =
        feed->intake && !met_endseq ? intake_outcome(feed->intake, error) : INTAKE_CLOSED;
    if (outcome == INTAKE_TIMED_OUT)
        return error_fail(error, "cut short: nothing came from %s for %s (timeout)%s", name,
                          text_duration(task_option(task, OPTION_TIMEOUT)->amount).text,
                          endseq ? ", and no endseq" : "");
    return outcome != INTAKE_FAILED &&
           (met_endseq || !endseq ||
            error_fail(error, "cut short: %s ended before the endseq %s", name, endseq));
}

bool feed_note_end(Task *task, Error *error)
{
    Feed *feed = task->feed;
    if (!feed_check_end(task, feed->framing.ending, error))
        return false;
    pthread_mutex_lock(&task->job->lock);
    feed->note.rest = feed->framing.ending ? feed->framing.rest : spool_size(feed->pipe->spool);
    const bool ok = feed_note_write(feed->folder, &feed->note, error);
    pthread_mutex_unlock(&task->job->lock);
    return ok;
}

static bool holds_only_blanks(const Feed *feed, uint64_t from, uint64_t size)
{
    char bytes[64] = "";
    Error unreadable;
    return size - from < sizeof bytes &&
           spool_read(feed->pipe->spool, from, bytes, (size_t)(size - from), &unreadable) &&
           strspn(bytes, " \t\r\n") == size - from;
}

/* What follows the end has been taken from a named pipe, so it is kept for the next load. */
static bool keep_rest(Task *task, bool *kept, Error *error)
{
    const Feed *feed = task->feed;
    const uint64_t size = spool_size(feed->pipe->spool);
    const uint64_t rest = MIN(feed->note.rest, size);
    const bool has_rest = !holds_only_blanks(feed, rest, size);
    *kept = has_rest && feed->pipe->pipe == PIPE_NAMED;
    if (has_rest && feed->framing.ending == FRAMING_ENDSEQ)
        task_log(task, true, "what came after endseq %s",
                 *kept ? "is kept for the next run" : "is not read");
    if (*kept && !feed_note_write(feed->folder, &(FeedNote){.start = {rest, 1}}, error))
        return false;
    spool_drop(feed->pipe->spool, rest);
    return feed->framing.ending != FRAMING_OTHER_HEADER ||
           error_fail(error,
                      "%s:%s: a writer's header has other names, or has them in another order, so "
                      "the load has "
                      "ended there%s",
                      feed->pipe->path, text_count(feed->framing.ended_at.line).text,
                      *kept ? "; the next run begins with that header" : "");
}

bool feed_close(Task *task, bool ok, Error *error)
{
    Feed *feed = task->feed;
    if (!feed)
        return ok;
    intake_stop(feed->intake);
    bool kept = feed->pipe->pipe == PIPE_NAMED && spool_size(feed->pipe->spool) > 0;
    if (!ok && kept && error->code == EXIT_REFUSED)
        error_refuse(
            error, "%s. The next run loads what has been taken from the pipe, unless you remove %s",
            error->message, feed->folder);
    ok = ok && keep_rest(task, &kept, error);
    spool_close(feed->pipe->spool);
    source_shelve(&feed->head_source);
    head_free(&feed->head);
    pthread_mutex_lock(&task->job->lock);
    task->feed = NULL;
    if (task->state.path == feed->folder)
        task->state.path = NULL;
    pthread_mutex_unlock(&task->job->lock);
    if (!kept)
        path_remove_tree(feed->folder);
    return ok;
}
