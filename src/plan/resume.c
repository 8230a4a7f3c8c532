#include "plan/resume.h"

#include "io/packer.h"

#include <stdlib.h>

static bool rows_remain(const History *history, const LedgerEntry *entry)
{
    return ledger_total(entry).loaded > 0 && !history->table_empty && !entry->emptied;
}

static const char *hash_of_entry(const void *entries, size_t place)
{
    return ((const LedgerEntry *)entries)[place].source_hash;
}

static const char *text_at(const void *texts, size_t place)
{
    return ((const char *const *)texts)[place];
}

static const char *hash_of_file(const void *files, size_t place)
{
    return ((const SourceFile *)files)[place].hash.hex;
}

void resume_remember(History *history, const LedgerEntry *entries, size_t count, Arena *arena)
{
    history->entries = entries;
    history->entry_count = count;
    history->by_hash = index_make(entries, count, hash_of_entry, arena);
    const char **paths = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        paths[i] = arena_span(arena, packer_plain_name(entries[i].source_path)).data;
    history->by_path = index_make(paths, count, text_at, arena);
}

static const LedgerEntry *entry_of(const History *history, const SourceFile *file)
{
    const Index found = index_find(history->by_hash, file->hash.hex);
    return found.count > 0 ? &history->entries[found.items[0].place] : NULL;
}

/* The newest entry of the sources that this range has begun, perhaps among the unfinished only. */
static const LedgerEntry *newest_begun(const History *history, bool unfinished)
{
    const LedgerEntry *newest = NULL;
    for (size_t i = 0; i < history->sources->count; i++) {
        const LedgerEntry *entry = entry_of(history, &history->sources->files[i]);
        if (entry && entry->load_id && !(unfinished && entry->done) && (!newest || entry < newest))
            newest = entry;
    }
    return newest;
}

const char *resume_latest_load(const History *history)
{
    const LedgerEntry *entry = newest_begun(history, false);
    return entry ? entry->load_id : NULL;
}

/* The latest file of a load, which need not be among the sources any more. */
static const LedgerEntry *last_of_load(const History *history, const char *load_id)
{
    for (size_t i = 0; load_id && i < history->entry_count; i++)
        if (history->entries[i].load_id && strcmp(history->entries[i].load_id, load_id) == 0)
            return &history->entries[i];
    return NULL;
}

static bool refuse_repeat(const History *history, const LedgerEntry *entry, const char *source,
                          bool same_content, Error *error)
{
    const ShortText loaded = text_count(ledger_total(entry).loaded);
    const char *plural = text_plural(ledger_total(entry).loaded);
    const char *table = history->ledger->table->name;
    if (history->is_reload)
        return error_refuse(error,
                            "%s has changed since a reload of it was cut short, and still held the "
                            "%s row%s that went into %s. Put it back as it was, or take those out "
                            "and add --again",
                            source, loaded.text, plural, table);
    if (!same_content && packer_choose(source) != packer_choose(entry->source_path))
        return error_refuse(error,
                            "%s begins as %s did, whose %s row%s went into %s. To load all of it "
                            "anyway, add --again",
                            source, entry->source_path, loaded.text, plural, table);
    if (!same_content)
        return error_refuse(
            error,
            "%s has changed since %s row%s of it went into %s, and loading it would "
            "double them. To load all of it anyway, add --again; to replace the "
            "table's rows, set truncate=true",
            source, loaded.text, plural, table);
    if (entry->done)
        return error_refuse(
            error,
            "%s is already loaded into %s (%s row%s). To load it a second time, add "
            "--again; to pass over it, add --resume",
            source, table, loaded.text, plural);
    if (entry->all_done)
        return error_refuse(
            error,
            "some of these partitions of %s are already loaded into %s (%s row%s). Give a range "
            "that does not overlap them, or add --resume to load only the others",
            source, table, loaded.text, plural);
    return error_refuse(
        error,
        "%s is partly loaded into %s (%s row%s). To go on, add --resume; to load all "
        "of it anew, add --again",
        source, table, loaded.text, plural);
}

/* Instances may stand in different files, which one run cannot take up in order. */
static bool check_one_place(const History *history, const LedgerEntry *last, Error *error)
{
    for (size_t i = 0; i < history->sources->count && !history->leads_array; i++) {
        const LedgerEntry *entry = entry_of(history, &history->sources->files[i]);
        if (entry && entry != last && entry->load_id && !entry->done &&
            rows_remain(history, entry) &&
            ledger_lowest(history->ledger, entry).offset < entry->source_size)
            return error_refuse(
                error,
                "%s and %s are both partly loaded, as by instances. Resume them as they "
                "began, or add --again to load all the files anew",
                entry->source_path, last->source_path);
    }
    return true;
}

/* Sets `*resumed` to the unfinished load that this run is to go on with, if any. */
static bool find_unfinished(const History *history, const LedgerEntry **resumed, Error *error)
{
    const LedgerEntry *entry = newest_begun(history, true);
    /* With the table went all that an unfinished load had done. */
    if (!entry || !history->ledger->table->exists)
        return true;
    const LedgerEntry *last = last_of_load(history, entry->load_id);
    const bool lost = ledger_total(entry).loaded > 0 && !rows_remain(history, entry) &&
                      strcmp(history->ledger->operation, "delete") != 0;
    const bool partial = ledger_lowest(history->ledger, last).offset < last->source_size;
    if (lost)
        return history->mode == RUN_PLAIN ||
               error_refuse(
                   error,
                   "%s has been emptied since part of %s was loaded, so going on would lose "
                   "rows. To load all of it anew, leave out --resume",
                   history->ledger->table->name, entry->source_path);
    if (partial && history->mode == RUN_PLAIN && !history->repeatable && rows_remain(history, last))
        return refuse_repeat(history, last, last->source_path, true, error);
    if (partial && last != entry)
        return error_refuse(
            error,
            "%s has changed or gone since its load was interrupted, so that load cannot "
            "go on. Put the file back, or add --again to load all the files anew",
            last->source_path);
    *resumed = last;
    return check_one_place(history, last, error);
}

static int by_number(const void *a, const void *b)
{
    const uint32_t first = ((const Step *)a)->number;
    const uint32_t second = ((const Step *)b)->number;
    return (first > second) - (first < second);
}

static void list_steps(const History *history, Index files, bool with_finished,
                       Selection *selection)
{
    const LedgerEntry *resumed = selection->resumed;
    uint32_t next_number = resumed ? resumed->file + 1 : 0;
    selection->step_count = 0;
    for (size_t i = 0; i < history->sources->count; i++) {
        const SourceFile *file = &history->sources->files[i];
        const LedgerEntry *entry = entry_of(history, file);
        const bool resumes =
            resumed && entry && entry->load_id && strcmp(entry->load_id, resumed->load_id) == 0;
        const bool finished =
            (resumed && resumed->done) || (entry && entry->done && !with_finished);
        const bool is_copy = index_find(files, file->hash.hex).items[0].place != i;
        /* A new table is made from the first file. */
        const bool gives_no_table = !history->ledger->table->exists && selection->step_count == 0 &&
                                    file->source.stored_size == 0 &&
                                    i + 1 < history->sources->count;
        if ((resumes || !finished) && !gives_no_table && !(is_copy && selection->step_count > 0))
            selection->steps[selection->step_count++] = (Step){
                file, entry, resumes, !resumes && entry && entry->all_done && history->table_empty,
                resumes ? entry->file : next_number++};
    }
    qsort(selection->steps, selection->step_count, sizeof(Step), by_number);
    selection->passed_over = history->sources->count - selection->step_count;
}

bool resume_select(const History *history, Arena *arena, Selection *selection, Error *error)
{
    *selection = (Selection){.resumed = last_of_load(history, history->own_load),
                             .steps = ARENA_NEW(arena, Step, history->sources->count)};
    const bool remembers =
        history->mode == RUN_RESUME ||
        (history->mode == RUN_PLAIN && history->sources->is_glob && !history->truncate);
    if (!selection->resumed && remembers && !find_unfinished(history, &selection->resumed, error))
        return false;
    const Index files =
        index_make(history->sources->files, history->sources->count, hash_of_file, arena);
    list_steps(history, files, !remembers && !selection->resumed, selection);
    if (selection->step_count == 0)
        selection->resumed = last_of_load(history, resume_latest_load(history));
    if (selection->step_count == 0 || (!selection->resumed && history->truncate))
        list_steps(history, files, !selection->resumed, selection);
    return true;
}

/* `entry` has the step's content or its path, and is perhaps the `newest` such. */
static bool check_against(const History *history, const Step *step, const LedgerEntry *entry,
                          bool newest, const char *first_record, Error *error)
{
    const char *source = step->file->source.path;
    const bool same_start = strcmp(entry->first_record, first_record) == 0;
    const bool same_content = entry == step->entry;
    const bool interrupted =
        newest && !entry->done && ledger_lowest(history->ledger, entry).offset < entry->source_size;
    /* Instances that read two versions of a file would cut it differently. */
    const bool elsewhere = !same_content && entry->rows_elsewhere && !history->table_empty;
    if (elsewhere && !history->repeatable && same_start)
        return error_refuse(
            error,
            "%s has changed since other instances loaded their partitions of it; put it back, "
            "or add --again",
            source);
    if (!rows_remain(history, entry))
        return true;
    if (history->mode == RUN_RESUME && interrupted && !same_content && !history->is_reload)
        return error_refuse(error,
                            "%s has changed since its load was interrupted, so that load cannot "
                            "go on. Put the file back, or add --again to load all of this one",
                            source);
    return history->truncate || history->repeatable || !(same_content || same_start) ||
           refuse_repeat(history, entry, source, same_content, error);
}

bool resume_check(const History *history, const Step *step, const char *first_record, Error *error)
{
    if (step->resumes || history->mode == RUN_AGAIN)
        return true;
    char *path = memory_printf("%.*s", SPAN_ARGS(packer_plain_name(step->file->ledger_path)));
    const Index same_path = index_find(history->by_path, path);
    free(path);
    for (size_t i = 0; i < same_path.count; i++) {
        const size_t place = same_path.items[i].place;
        const LedgerEntry *entry = &history->entries[place];
        const bool is_newest =
            i == 0 && (!step->entry || place <= (size_t)(step->entry - history->entries));
        if (!check_against(history, step, entry, is_newest, first_record, error))
            return false;
    }
    return !step->entry || check_against(history, step, step->entry, false, first_record, error);
}
