/* What comes before a pipe's first attempt: which load its spool belongs to, and its first records.
 */
#include "job/feed.h"

#include "base/clock.h"
#include "base/path.h"
#include "job/status_output.h"
#include "job/survey.h"
#include "plan/study.h"

#include <sys/param.h>

/* How long the first records may take to gather, so that a trickle still commits within a second.
 */
static const double gathering_seconds = 0.4;

static void begin_anew(Feed *feed, uint64_t offset)
{
    feed->note = (FeedNote){.start = {offset, 1}};
}

static bool is_spooled(const Feed *feed, const Ledger *ledger, const LedgerEntry *entry)
{
    Error missing;
    Source head = {0};
    bool ok = ledger_lowest(ledger, entry).offset >= spool_start(feed->pipe->spool) &&
              feed->note.data.line > 0 && head_reopen(&feed->head, &head, &missing);
    source_shelve(&head);
    for (size_t i = 0; i < entry->partition_count; i++)
        ok &= entry->partitions[i].next.offset <= feed->inherited;
    return ok;
}

/* An unfinished load goes on if it has records left, or its writer is still there, or on request.
 */
static void choose_load(Task *task, const Ledger *ledger, const LedgerEntry *entry)
{
    Feed *feed = task->feed;
    const FeedNote *note = &feed->note;
    const bool is_resume = task->job->options.mode == RUN_RESUME;
    const uint64_t next = entry               ? ledger_lowest(ledger, entry).offset
                          : note->has_dropped ? note->data.offset
                                              : note->start.offset;
    if (entry && entry->done) {
        begin_anew(feed, MIN(MAX(note->rest, next), feed->inherited));
    } else if (entry && !is_spooled(feed, ledger, entry)) {
        task_log(task, true,
                 "the spool has lost records that an earlier run took, as after a power cut; a new "
                 "load begins");
        begin_anew(feed, feed->inherited);
    } else if (next >= feed->inherited && !(entry && is_resume) &&
               !(feed->intake && intake_kept_its_writer(feed->intake))) {
        begin_anew(feed, feed->inherited);
    } else {
        feed->resumed_load = entry ? arena_strdup(&task->findings, entry->load_id) : NULL;
        feed->head_is_inherited = entry || note->has_dropped;
        /* A plain run has come to serve the pipe, so the end of an earlier writer's data is not its
         * own. */
        feed->head.ends_from = is_resume || !note->id.hex[0] ? 0 : feed->inherited;
        if (next < feed->inherited)
            task_log(task, true, "first come %s bytes that an earlier run took from the pipe",
                     text_count(feed->inherited - next).text);
    }
}

static bool find_load(Task *task, const Survey *survey, Arena *arena, Error *error)
{
    Feed *feed = task->feed;
    FeedNote *note = &feed->note;
    LedgerEntry *entries = NULL;
    size_t count = 0;
    feed->head = (Head){task->settings, feed->pipe,
                        .path = path_join(&task->findings, feed->folder, "head")};
    if (note->id.hex[0] &&
        !ledger_find(&survey->ledger, note->id.hex, "", arena, &entries, &count, error))
        return false;
    choose_load(task, &survey->ledger, count > 0 && entries->load_id ? entries : NULL);
    if (!feed->resumed_load)
        note->id = hash_of(
            span_of(arena_printf(arena, "%s %s", task->job->folder.id, task->settings->name)));
    feed->head.start = (HeadStart){note->start, note->passed, note->has_startseq};
    task->sources.files[0].hash = note->id;
    feed->knows_its_load = true;
    return feed_note_write(feed->folder, note, error);
}

/* A refusal counts once there is more than one line, which may have been a title. */
static bool head_will_do(Task *task, const DbTable *table, bool *will_do, Error *error)
{
    Feed *feed = task->feed;
    if (!head_save(&feed->head, &feed->head_source, error))
        return false;
    Arena arena = {0};
    Subject subject = {.source = &feed->head_source};
    Layout layout;
    Error told_later;
    *will_do =
        study_sources(task->settings, table, &subject, 1, (Waiter){0}, &arena, &told_later) &&
                layout_read(&subject.choice, subject.source, &arena, &layout, &told_later)
            ? layout.data.offset < subject.source->size
            : feed->head.line_count > 1;
    arena_free(&arena);
    return true;
}

/* Noise may go on for days, so it is dropped as it is passed, unless a byte-order mark stands
 * first. */
static bool drop_noise(Feed *feed, Error *error)
{
    const HeadStart *start = &feed->head.start;
    if (feed->head.mark_length > 0 || !spool_can_drop(feed->pipe->spool, start->at.offset))
        return true;
    feed->note.start = start->at;
    feed->note.passed = start->passed;
    feed->note.has_startseq = start->is_over;
    if (!feed_note_write(feed->folder, &feed->note, error))
        return false;
    spool_drop(feed->pipe->spool, start->at.offset);
    return true;
}

static bool await_head(Task *task, const DbTable *table, Error *error)
{
    Feed *feed = task->feed;
    Head *head = &feed->head;
    double first_line_at = 0;
    uint64_t lines_tried = 0;
    unsigned orders_seen = task->orders_given - 1;
    task->activity = ACTIVITY_SOURCE;
    for (bool will_do = false; !will_do && !head->is_complete;) {
        if (orders_seen != task->orders_given) {
            orders_seen = task->orders_given;
            if (task_pipe(task) == PIPE_NAMED)
                status_output_make_missing(task);
            if (!task_await_turn(task, 0, error))
                return false;
        }
        if (!head_gather(head, error) || !drop_noise(feed, error))
            return false;
        if (head->line_count == 0 || first_line_at == 0)
            first_line_at = head->line_count > 0 ? clock_now() : 0;
        if (head->line_count > lines_tried && clock_now() > first_line_at + gathering_seconds) {
            lines_tried = head->line_count;
            if (!head_will_do(task, table, &will_do, error))
                return false;
        }
    }
    return true;
}

static bool make_head(Task *task, const DbTable *table, Error *error)
{
    Feed *feed = task->feed;
    Head *head = &feed->head;
    if (!await_head(task, table, error))
        return false;
    const bool has_failed = feed->intake && intake_outcome(feed->intake, error) == INTAKE_FAILED;
    if ((head->is_whole && (head->line_count == 0 || has_failed) &&
         !feed_check_end(task, head->has_endseq, error)) ||
        !head_save(head, &feed->head_source, error))
        return false;
    if (task_option(task, OPTION_STARTSEQ)->text && !head->start.is_over)
        task_log(task, true, "the startseq never came, so every record was skipped");
    head_shelve(head);
    return true;
}

bool feed_begin(Task *task, Error *error)
{
    Feed *feed = task->feed;
    if (!feed || feed->has_head)
        return true;
    Arena arena = {0};
    Survey survey = {0};
    Db *db = task_connect(task, DB_INSPECT, error);
    const bool looked = db && survey_look(&survey, task, db, &arena, error) &&
                        (feed->knows_its_load || find_load(task, &survey, &arena, error));
    db_close(db);
    feed->has_head =
        looked && (feed->head_is_inherited ? head_reopen(&feed->head, &feed->head_source, error)
                                           : make_head(task, survey.table, error));
    arena_free(&arena);
    /* What has been seen is then only a sample. */
    if (!feed->head.is_whole && !task_option(task, OPTION_SAMPLE)->number)
        task->settings->values[OPTION_SAMPLE].number = INT64_MAX;
    return feed->has_head;
}
