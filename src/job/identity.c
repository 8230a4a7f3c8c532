#include "job/identity.h"

#include "base/path.h"
#include "io/packer.h"

#include <stdlib.h>

static bool hash_file(Task *task, const SourceFile *file, bool unpacked, Hash *hash, Error *error)
{
    Source source = {0};
    const bool ok = source_reopen(&file->source, &source, error) &&
                    source_hash(&source, unpacked, task_waiter(task), hash, error);
    source_shelve(&source);
    /* Unlike an insert, the same change may well be meant again after another. */
    if (ok && task->sources.is_glob && task_option(task, OPTION_OPERATION)->number != DB_INSERT) {
        const char *name = path_name(file->source.path);
        char *named = memory_printf("%s %.*s", hash->hex,
                                    SPAN_ARGS(unpacked ? packer_plain_name(name) : span_of(name)));
        *hash = hash_of(span_of(named));
        free(named);
    }
    return ok;
}

bool identity_hash_sources(Task *task, Error *error)
{
    for (SourceFile *file = task->sources.files; file < task->sources.files + task->sources.count;
         file++) {
        /* A dry run has no use for the ledger, and need only tell its files apart. A pipe gets an
         * id later. */
        if (task->job->options.dry_run || file->source.pipe)
            file->hash = hash_of(span_of(file->source.path));
        else if (!hash_file(task, file, false, &file->hash, error))
            return false;
    }
    return true;
}

static bool has_one_of_size(const History *history, uint64_t size)
{
    for (size_t i = 0; i < history->entry_count; i++)
        if (history->entries[i].source_size == size)
            return true;
    return false;
}

bool identity_recognise_compressed(const Survey *survey, bool *found, Error *error)
{
    Task *task = survey->task;
    for (size_t i = 0; task->sources.is_glob && i < survey->selection.step_count; i++) {
        const Step *step = &survey->selection.steps[i];
        SourceFile *file = &task->sources.files[step->file - task->sources.files];
        Hash hash;
        if (step->entry || !file->source.compression ||
            !has_one_of_size(&survey->history, file->source.size))
            continue;
        if (!hash_file(task, file, true, &hash, error))
            return false;
        if (index_find(survey->history.by_hash, hash.hex).count > 0) {
            file->hash = hash;
            *found = true;
        }
    }
    return true;
}
