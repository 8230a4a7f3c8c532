#include "ui/reject_index.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/path.h"
#include "run/folder.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_GROUPS = 500, MOST_SORTED = 100000, ENTRIES_PER_LOOK = 2048, OFFSET_BITS = 44 };

static const double step_seconds = 0.01;

/* A server's message may quote the value, which is no part of the cause. */
static Span cause_of(const Reject *reject)
{
    const Span reason = reject->reason;
    const Span value = reject->value;
    if (reject->code != FAULT_REFUSED || value.length == 0)
        return reason;
    for (size_t at = 1; at + value.length < reason.length; at++)
        if (reason.data[at - 1] == '"' && reason.data[at + value.length] == '"' &&
            memcmp(reason.data + at, value.data, value.length) == 0)
            return span_trim(span_head(reason, at - 1));
    return reason;
}

static Group *find_group(RejectIndex *index, size_t task, Span column, Span reason,
                         bool is_obstacle, bool always)
{
    const uint64_t hash = hash_number(reason, hash_number(column, 2 * task + is_obstacle));
    for (size_t i = 0; i < index->group_count; i++)
        if (index->groups[i]->hash == hash)
            return index->groups[i];
    if (!always && index->group_count >= MOST_GROUPS)
        return NULL;
    Group *group = ARENA_NEW(&index->arena, Group, 1);
    *group = (Group){task, hash, arena_span(&index->arena, column),
                     .reason = arena_span(&index->arena, reason), .is_obstacle = is_obstacle};
    RESERVE(index->groups, index->group_capacity, index->group_count + 1);
    return index->groups[index->group_count++] = group;
}

static void count_value(RejectIndex *index, Group *group, Span value)
{
    const uint64_t hash = hash_number(value, 0);
    for (size_t i = 0; i < group->value_count; i++) {
        if (group->values[i].hash != hash)
            continue;
        const ValueCount counted = {hash, group->values[i].count + 1, group->values[i].text};
        for (; i > 0 && group->values[i - 1].count < counted.count; i--)
            group->values[i] = group->values[i - 1];
        group->values[i] = counted;
        return;
    }
    if (group->value_count < GROUP_MOST_VALUES)
        group->values[group->value_count++] =
            (ValueCount){hash, 1, arena_span(&index->arena, value)};
}

static void add_reject(RejectIndex *index, size_t task, const Reject *reject, uint64_t entry)
{
    const bool stops = (int)reject->code == JOURNAL_OBSTACLE;
    Group *group = find_group(index, task, reject->column, cause_of(reject), stops, stops);
    if (!group)
        group = find_group(index, task, span_of(""), span_of("other reasons"), false, true);
    const Member member = {entry, index->journals[task].source,
                           (uint64_t)reject->file << OFFSET_BITS | reject->at.offset};
    group->unsorted |= group->count > 0 && group->members[group->count - 1].order > member.order;
    RESERVE(group->members, group->capacity, group->count + 1);
    group->members[group->count++] = member;
    if (reject->field > 0)
        count_value(index, group, reject->value);
}

/* True at the end of what has been written. */
static bool read_journal(RejectIndex *index, size_t task, double deadline)
{
    TaskJournal *journal = &index->journals[task];
    for (unsigned count = 1; count % ENTRIES_PER_LOOK != 0 || clock_now() < deadline; count++) {
        const uint64_t entry = journal_scan_offset(&journal->scan);
        Reject reject;
        Span stored;
        if (!journal_scan(&journal->scan, &reject, &stored))
            return true;
        if ((int)reject.code == JOURNAL_SOURCE)
            journal->source = entry;
        else if ((int)reject.code != JOURNAL_WATERMARK && fault_rejects(reject.code))
            add_reject(index, task, &reject, entry);
    }
    return false;
}

static void start_anew(RejectIndex *index, const RunStatus *run)
{
    const unsigned generation = index->generation + 1;
    reject_index_free(index);
    index->generation = generation;
    index->run = arena_strdup(&index->arena, run->run);
    index->journals = ARENA_NEW(&index->arena, TaskJournal, run->task_count);
    index->journal_count = run->task_count;
}

/* False if a retry has put another journal in the place of the one that is open. */
static bool look_at_journal(TaskJournal *journal, const char *path, uint64_t *size)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return true;
    *size += (uint64_t)info.st_size;
    if (journal->open)
        return journal->inode == info.st_ino;
    if (!journal_scan_open(&journal->scan, path))
        return true;
    journal_scan_open(&journal->lookup, path);
    journal->inode = info.st_ino;
    journal->open = true;
    return true;
}

bool reject_index_follow(RejectIndex *index, const RunStatus *run)
{
    if (!index->run || strcmp(index->run, run->run) != 0)
        start_anew(index, run);
    const double deadline = clock_now() + step_seconds;
    Arena arena = {0};
    uint64_t size = 0;
    uint64_t read = 0;
    bool same = true;
    bool whole = true;
    for (size_t i = 0; same && i < run->task_count; i++) {
        TaskJournal *journal = &index->journals[i];
        if (run->tasks[i].journal[0])
            same = look_at_journal(
                journal, folder_file(run->run, path_name(run->tasks[i].journal), &arena), &size);
        if (same && journal->open) {
            whole = whole && read_journal(index, i, deadline);
            read += journal_scan_offset(&journal->scan);
        }
    }
    arena_free(&arena);
    if (!same)
        start_anew(index, run);
    index->progress = !same   ? 0
                      : whole ? 1
                              : (double)read / ((double)size + (double)read / 100 + 1);
    return !same || !whole;
}

static int in_source_order(const void *a, const void *b)
{
    const uint64_t first = ((const Member *)a)->order;
    const uint64_t second = ((const Member *)b)->order;
    return (first > second) - (first < second);
}

void reject_index_sort(Group *group)
{
    if (group->unsorted && group->count <= MOST_SORTED)
        qsort(group->members, group->count, sizeof *group->members, in_source_order);
    group->unsorted = false;
}

static bool read_entry(JournalScan *lookup, uint64_t offset, Arena *arena, Reject *entry)
{
    Span stored;
    journal_scan_seek(lookup, offset);
    return journal_scan(lookup, entry, &stored) && journal_decode(arena_span(arena, stored), entry);
}

bool reject_index_read(RejectIndex *index, const RunStatus *run, const Group *group, size_t member,
                       Arena *arena, Reject *reject, JournalSource *source)
{
    JournalScan *lookup = &index->journals[group->task].lookup;
    Reject description;
    if (source && !read_entry(lookup, group->members[member].source, arena, &description))
        return false;
    if (source) {
        *source = journal_source_of(&description, &run->tasks[group->task]);
        source->err_file = arena_span(arena, source->err_file);
    }
    return read_entry(lookup, group->members[member].entry, arena, reject);
}

void reject_index_free(RejectIndex *index)
{
    for (size_t i = 0; i < index->journal_count; i++) {
        if (index->journals[i].open) {
            journal_scan_close(&index->journals[i].scan);
            journal_scan_close(&index->journals[i].lookup);
        }
    }
    for (size_t i = 0; i < index->group_count; i++)
        free(index->groups[i]->members);
    free(index->groups);
    arena_free(&index->arena);
    *index = (RejectIndex){0};
}
