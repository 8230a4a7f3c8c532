#include "job/reload.h"

#include "base/path.h"
#include "job/provenance.h"
#include "job/status_output.h"
#include "plan/names.h"
#include "run/journal_reader.h"

#include <sys/stat.h>

bool reload_check(Task *task, Error *error)
{
    SourceFile *file = &task->sources.files[0];
    Arena *arena = &task->job->arena;
    file->hash =
        hash_of(span_of(arena_printf(arena, "%s %s", file->hash.hex, task->reload->load_id)));
    return task->job->options.dry_run ||
           (err_file_open(&task->err_file, file->source.path, error) &&
            load_state_note_reload(task->reload->load_id, task->job->status.job, arena, error));
}

bool reload_was_settled(const Task *task)
{
    struct stat info;
    return task->err_file.path && fstat(task->err_file.fd, &info) == 0 &&
           load_state_successor(&task->state) == info.st_ino;
}

bool reload_amend_layout(const Reload *reload, const Source *source, Arena *arena, Layout *layout,
                         Error *error)
{
    const Encoding *encoding = &layout->choice.dialect.encoding;
    const Span was = arena_span(arena, encoding_decoded_start(encoding, reload->header, arena));
    const Span is = arena_span(arena, encoding_decoded_start(encoding, layout->header, arena));
    if (reload->layout[0] &&
        strcmp(names_squash(is.data, arena), names_squash(was.data, arena)) != 0)
        return error_refuse(error, "%s must begin with its source's header: %.*s", source->path,
                            SPAN_ARGS(utf8_head(span_without_line_end(was), 500)));
    /* So any correction leaves it the same file to the ledger, even one of its first record. */
    layout->first_record = hash_of(span_of(reload->load_id));
    return provenance_trace(reload, source, arena, layout, error);
}

bool reload_check_none_open(Attempt *attempt, size_t group, Error *error)
{
    Arena *arena = &attempt->arena;
    const Source file = {.path = status_output_path(attempt->task, STATUS_ERR, group, arena)};
    LedgerEntry *entries;
    size_t count;
    struct stat info;
    if (!ledger_find(&attempt->survey.ledger, "", survey_ledger_path(&file, arena), arena, &entries,
                     &count, error))
        return false;
    for (size_t i = 0; i < count && stat(file.path, &info) == 0; i++)
        if (strcmp(entries[i].first_record, hash_of(span_of(attempt->load_id)).hex) == 0 &&
            ledger_total(&entries[i]).loaded > 0 &&
            entries[i].source_size == (uint64_t)info.st_size)
            return error_refuse(error,
                                "a reload of %s was cut short; first finish it: gantry reload %s",
                                file.path, attempt->task->job->status.job);
    return true;
}

static void keep(const ErrFile *file, uint64_t from, uint64_t length, Span header, uint64_t *kept)
{
    if (length > 0 && *kept == 0)
        fwrite(file->bytes.data, 1, header.length, file->draft);
    fwrite(file->bytes.data + from, 1, (size_t)length, file->draft);
    *kept += length;
}

/* The rejects before `reached`, which must be `rejected` in number, and all that follows it. */
static bool write_remainder(Attempt *attempt, Position reached, uint64_t rejected, Error *error)
{
    const Task *task = attempt->task;
    const ErrFile *file = &task->err_file;
    const Span header = attempt->plan->layout.header;
    JournalReader journal;
    uint64_t kept = 0;
    if (journal_reader_open(&journal, load_state_journal(&task->state, &attempt->arena))) {
        for (Reject reject; journal_reader_next(&journal, (Place){0, reached}, &reject);) {
            if (fault_rejects(reject.code) && reject.at.offset + reject.length <= reached.offset) {
                keep(file, reject.at.offset, reject.length, header, &kept);
                rejected--;
            }
        }
        journal_reader_close(&journal);
    }
    keep(file, reached.offset, file->bytes.length - reached.offset, header, &kept);
    return rejected == 0 ||
           error_fail(error,
                      "the reject journal is gone, so %s is left as it is, with the records that "
                      "have loaded; take those out, and then add --again",
                      file->path);
}

bool reload_settle(Attempt *attempt, bool finished, Error *error)
{
    Task *task = attempt->task;
    const Ledger *ledger = &attempt->survey.ledger;
    const SourceFile *source = &task->sources.files[0];
    Position reached = {source->source.size, 0};
    uint64_t rejected = attempt->rejected;
    if (!finished) {
        /* Only the ledger knows whether a commit that was cancelled has landed. */
        LedgerEntry *entries;
        size_t count;
        if (!ledger_find(ledger, source->hash.hex, "", &attempt->arena, &entries, &count, error))
            return false;
        if (count == 0 || !entries[0].load_id || strcmp(entries[0].load_id, attempt->load_id) != 0)
            return true;
        reached = ledger_lowest(ledger, entries);
        rejected = ledger_total(entries).rejected;
    }
    uint64_t inode;
    return source_check_unchanged(&source->source, error) &&
           err_file_draft(&task->err_file, &inode, error) &&
           write_remainder(attempt, reached, rejected, error) &&
           load_state_name_successor(&task->state, inode, error) &&
           err_file_publish(&task->err_file, error) &&
           ledger_drop_path(ledger, source->ledger_path, error);
}
