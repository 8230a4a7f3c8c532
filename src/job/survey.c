#include "job/survey.h"

#include "base/path.h"

static bool read_history(Task *task, Arena *arena, Survey *survey, History *history, Error *error)
{
    const char *path = text_escaped(arena, path_canonical(arena, task->source.path));
    LedgerEntry *entries;
    if (!db_table_is_empty(survey->ledger.db, history->table, &history->table_empty, error) ||
        !ledger_find(&survey->ledger, history->source_hash, path, arena, &entries,
                     &history->entry_count, error))
        return false;
    history->entries = entries;
    survey->table_empty = history->table_empty;
    for (size_t i = 0; i < history->entry_count; i++)
        if (strcmp(entries[i].source_hash, history->source_hash) == 0)
            survey->replaces = entries[i].load_id;
    /* A second load of the file that never got to commit is the one to resume, from its start. */
    Mark mark;
    if (history->mode == RUN_RESUME && survey->replaces[0] &&
        load_state_read_mark(&task->state, arena, &mark) &&
        strcmp(mark.replaces, survey->replaces) == 0)
        history->mode = RUN_AGAIN;
    return true;
}

bool survey_take(Task *task, Db *db, RunMode mode, Arena *arena, Survey *survey, Error *error)
{
    const TaskSettings *settings = task->settings;
    *survey = (Survey){.replaces = ""};
    DbTable *table;
    if (!plan_find_table(settings, db, arena, &table, error) ||
        !ledger_open(&survey->ledger, db, task_option(task, OPTION_LEDGER)->text, table, arena,
                     error))
        return false;
    History history = {
        .mode = mode,
        .truncate = task_option(task, OPTION_TRUNCATE)->number,
        .source = task->source.path,
        .source_hash = task->source_hash.hex,
        .table = table,
    };
    if (!task->job->options.dry_run && !read_history(task, arena, survey, &history, error))
        return false;

    const LedgerEntry *resumed = survey->resumed = resume_find(&history);
    LayoutChoice choice;
    Layout layout;
    if (!(resumed ? layout_restore(resumed->layout, settings, &choice, error)
                  : layout_detect(settings, &task->source, table, &choice, error)) ||
        !layout_read(&choice, &task->source, arena, &layout, error) ||
        !resume_check(&history, layout.first_record.hex, error))
        return false;
    survey->plan = (Plan){.layout = layout, .table = table};
    return (resumed && resumed->done) ||
           plan_make(settings, &layout, table, db->driver, arena, &survey->plan, error);
}

static void tell_of_settings(Task *task, Arena *arena)
{
    /* These decide what becomes of a record, and may differ from when the load began. */
    static const OptionId telling[] = {
        OPTION_NULL,         OPTION_TRIM,           OPTION_ROUND,      OPTION_DATE_FORMAT,
        OPTION_DECIMAL_MARK, OPTION_THOUSANDS_MARK, OPTION_EMPTY_ROWS, OPTION_MAX_RECORD,
        OPTION_MAX_REJECTS,  OPTION_TYPE,           OPTION_FROM,       OPTION_VALUE};
    const char *list = "";
    pthread_mutex_lock(&task->job->lock);
    for (size_t i = 0; i <= task->settings->column_count; i++) {
        const ColumnSettings *column = i ? task->settings->columns[i - 1] : NULL;
        const OptionValue *values = column ? column->values : task->settings->values;
        for (size_t j = 0; j < COUNT_OF(telling); j++)
            if (values[telling[j]].given && strlen(list) < 2000)
                list = arena_printf(arena, "%s %s%s%s=%s", list, column ? column->name : "",
                                    column ? "." : "", option_get(telling[j])->name,
                                    values[telling[j]].text);
    }
    pthread_mutex_unlock(&task->job->lock);
    if (list[0])
        task_log(task, false, "reading with%s", list);
}

void survey_tell(Task *task, const Survey *survey)
{
    const Plan *plan = &survey->plan;
    const Counts before = survey->resumed ? ledger_total(survey->resumed) : (Counts){0};
    if (survey->resumed && survey->resumed->done) {
        task_log(task, true, "already loaded into %s by run %s; nothing to load", plan->table->name,
                 survey->resumed->run);
        return;
    }
    Arena arena = {0};
    task_log(task, true, "%s; into %s %s%s", layout_describe(&plan->layout.choice, &arena),
             plan->table->exists ? "the table" : "a new table", plan->table->name,
             plan->table->exists && !plan->layout.choice.header ? ", by position" : "");
    if (survey->resumed)
        task_log(task, true, "resuming at line %s, after %s records",
                 text_count(survey->resumed->partitions[0].next.line).text,
                 text_count(counts_read(before)).text);
    tell_of_settings(task, &arena);
    arena_free(&arena);
}
