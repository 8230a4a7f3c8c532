#include "plan/resume.h"

static bool same_content(const History *history, const LedgerEntry *entry)
{
    return strcmp(entry->source_hash, history->source_hash) == 0;
}

static bool rows_remain(const History *history, const LedgerEntry *entry)
{
    return ledger_total(entry).loaded > 0 && !history->table_empty && !entry->emptied;
}

const LedgerEntry *resume_find(const History *history)
{
    for (size_t i = 0; history->mode == RUN_RESUME && i < history->entry_count; i++) {
        const LedgerEntry *entry = &history->entries[i];
        /* With the table went all that an unfinished load had done. */
        if (same_content(history, entry))
            return entry->done || history->table->exists ? entry : NULL;
    }
    return NULL;
}

static bool refuse_repeat(const History *history, const LedgerEntry *entry, Error *error)
{
    const ShortText loaded = text_count(ledger_total(entry).loaded);
    const char *plural = text_plural(ledger_total(entry).loaded);
    const char *table = history->table->name;
    if (!same_content(history, entry))
        return error_refuse(
            error,
            "%s has changed since %s row%s of it went into %s, and loading it would "
            "double them. To load all of it anyway, add --again; to replace the "
            "table's rows, set truncate=true",
            history->source, loaded.text, plural, table);
    if (entry->done)
        return error_refuse(
            error,
            "%s is already loaded into %s (%s row%s). To load it a second time, add "
            "--again; to pass over it, add --resume",
            history->source, table, loaded.text, plural);
    return error_refuse(
        error,
        "%s is partly loaded into %s (%s row%s). To go on, add --resume; to load all "
        "of it anew, add --again",
        history->source, table, loaded.text, plural);
}

bool resume_check(const History *history, const char *first_record, Error *error)
{
    const LedgerEntry *resumed = resume_find(history);
    if (resumed && !resumed->done && ledger_total(resumed).loaded > 0 &&
        !rows_remain(history, resumed))
        return error_refuse(
            error,
            "%s has been emptied since part of %s was loaded, so going on would lose "
            "rows. To load all of it anew, leave out --resume",
            history->table->name, history->source);
    if (resumed || history->mode == RUN_AGAIN)
        return true;
    for (size_t i = 0; i < history->entry_count; i++) {
        const LedgerEntry *entry = &history->entries[i];
        if (!rows_remain(history, entry))
            continue;
        if (history->mode == RUN_RESUME && i == 0 && !entry->done)
            return error_refuse(
                error,
                "%s has changed since its load was interrupted, so that load cannot "
                "go on. Put the file back, or add --again to load all of this one",
                history->source);
        if (!history->truncate &&
            (same_content(history, entry) || strcmp(entry->first_record, first_record) == 0))
            return refuse_repeat(history, entry, error);
    }
    return true;
}
