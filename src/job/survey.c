#include "job/survey.h"

#include "base/path.h"
#include "io/packer.h"
#include "job/feed.h"
#include "job/identity.h"
#include "job/reload.h"
#include "job/studies.h"
#include "job/transform.h"

#include <sys/param.h>

enum { MOST_FORMATS_TOLD = 8 };

bool survey_look(Survey *survey, Task *task, Db *db, Arena *arena, Error *error)
{
    const char *name = task_option(task, OPTION_LEDGER)->text;
    survey->task = task;
    survey->arena = arena;
    survey->ledger = (Ledger){.db = db,
                              .operation = plan_operation_name(task->settings),
                              .first = task->range.first,
                              .end = task->range.end};
    if (!plan_find_table(task->settings,
                         task->reload ? task->reload->original_source
                                      : task_option(task, OPTION_SOURCE)->text,
                         db, arena, &survey->table, error) ||
        !db->driver->describe(db, name, arena, &survey->ledger.store, error))
        return false;
    survey->ledger.table = survey->table;
    if (survey->ledger.store.unloadable)
        return error_refuse(error, "%s cannot be the ledger, since it is %s", name,
                            survey->ledger.store.unloadable);
    if (survey->ledger.store.unreadable)
        survey->ledger.store.exists = survey->ledger.store.creatable = false;
    return strcmp(survey->ledger.store.identity, survey->table->identity) != 0 ||
           error_refuse(error, "%s is the ledger; set table or ledger to another name", name);
}

const char *survey_ledger_path(const Source *source, Arena *arena)
{
    return text_escaped(
        arena, source->pipe == PIPE_ANONYMOUS ? source->path : path_canonical(arena, source->path));
}

static const char *name_of_work(const Survey *survey, Arena *arena)
{
    const Task *task = survey->task;
    return arena_printf(arena, "%s\n%s\n%s", survey->table->identity, survey->ledger.operation,
                        task->sources.is_glob || task->reload || task_pipe(task) == PIPE_NAMED
                            ? path_canonical(arena, task_option(task, OPTION_SOURCE)->text)
                            : task->sources.files[0].hash.hex);
}

const char *survey_load_name(const Survey *survey, Arena *arena)
{
    return arena_printf(arena, "%s%s", task_leads_array(survey->task) ? "array of " : "",
                        name_of_work(survey, arena));
}

bool survey_find_board(const Survey *survey, Board *board, Error *error)
{
    Arena *arena = survey->arena;
    return board_find(
        board, survey->ledger.db, task_option(survey->task, OPTION_LEDGER)->text,
        arena_printf(arena, "%.20s", hash_of(span_of(name_of_work(survey, arena))).hex), arena,
        error);
}

bool survey_claim(const Survey *survey, Db *db, bool alone, Arena *arena, Error *error)
{
    const PartRange range = survey->task->range;
    const size_t end = MIN(range.end, (size_t)task_option(survey->task, OPTION_PARTITIONS)->number);
    return db->driver->claim(db, survey_load_name(survey, arena), range.first, end, alone, error);
}

Counts survey_progress(const Survey *survey, Progress *progress)
{
    const Selection *selection = &survey->selection;
    const LedgerEntry *resumed = selection->resumed;
    const size_t count = resumed ? resumed->partition_count
                                 : (size_t)task_option(survey->task, OPTION_PARTITIONS)->number;
    uint64_t reached = 0;
    for (const Step *step = selection->steps; step < selection->steps + selection->step_count;
         step++) {
        progress->bytes_total += step->file->source.pipe ? 0 : step->file->source.size;
        reached += step->resumes ? ledger_lowest(&survey->ledger, step->entry).offset : 0;
    }
    progress->partitioning =
        partition_by_stripes(MIN(count, OPTION_MOST_PARTITIONS), progress->bytes_total);
    progress->streams = 1;
    for (size_t i = 0; i < progress->partitioning.count; i++)
        progress->reached[i] = reached;
    Counts total = {0};
    for (size_t i = 0; resumed && i < survey->history.entry_count; i++) {
        const LedgerEntry *entry = &survey->history.entries[i];
        if (!entry->load_id || strcmp(entry->load_id, resumed->load_id) != 0)
            continue;
        total = counts_sum(total, ledger_total(entry));
        for (size_t j = 0; j < MIN(entry->partition_count, OPTION_MOST_PARTITIONS); j++)
            progress->committed[j] =
                counts_sum(progress->committed[j], entry->partitions[j].counts);
    }
    return total;
}

bool survey_lacks_ledger(const Survey *survey)
{
    return !survey->ledger.store.exists && !survey->ledger.store.creatable;
}

static bool read_history(Survey *survey, Arena *arena, Error *error)
{
    const Task *task = survey->task;
    const SourceFile *only = task->sources.is_glob ? NULL : task->sources.files;
    History *history = &survey->history;
    LedgerEntry *entries;
    size_t count;
    const bool is_feed = task_pipe(task) == PIPE_NAMED;
    if ((history->mode == RUN_RESUME || is_feed) && survey_lacks_ledger(survey) && !task->reload)
        return error_refuse(
            error,
            "%s needs the ledger, which this role can neither create nor read. Have this "
            "run, and grant the role SELECT, INSERT, UPDATE and DELETE: %s",
            is_feed ? "a named pipe" : "--resume", ledger_create_sql(&survey->ledger, arena));
    /* In this order, so that rows which the ledger counts are seen in the table. */
    if (!ledger_find(&survey->ledger, only ? only->hash.hex : NULL,
                     !only ? NULL
                     : only->source.pipe
                         ? ""
                         : arena_span(arena, packer_plain_name(only->ledger_path)).data,
                     arena, &entries, &count, error) ||
        !db_table_is_empty(survey->ledger.db, survey->table, &history->table_empty, error))
        return false;
    resume_remember(history, entries, count, arena);
    /* A second load of the files that never got to commit is the one to resume, from its start. */
    const char *latest = resume_latest_load(history);
    Mark mark;
    if (history->mode == RUN_RESUME && latest && load_state_read_mark(&task->state, arena, &mark) &&
        strcmp(mark.replaces, latest) == 0)
        history->mode = RUN_AGAIN;
    if (reload_was_settled(task))
        history->mode = RUN_AGAIN;
    return true;
}

/* Only the files that are to be loaded, since a glob may match years of finished ones. */
static bool measure_sources(const Survey *survey, Error *error)
{
    Task *task = survey->task;
    for (size_t i = 0; i < survey->selection.step_count; i++) {
        const Step *step = &survey->selection.steps[i];
        Source *source = &task->sources.files[step->file - task->sources.files].source;
        if (source->compression && step->entry)
            source->size = step->entry->source_size;
        if (!source_measure(source, task_waiter(task), error))
            return false;
    }
    return true;
}

static bool select_sources(Survey *survey, Arena *arena, Error *error)
{
    return resume_select(&survey->history, arena, &survey->selection, error) &&
           measure_sources(survey, error);
}

bool survey_select(Survey *survey, const char *own_load, Arena *arena, Error *error)
{
    const Task *task = survey->task;
    survey->history = (History){
        .mode = task_pipe(task) ? RUN_AGAIN : task->job->options.mode, /* see feed_begin.c */
        .truncate = task_option(task, OPTION_TRUNCATE)->number,
        .repeatable =
            task_option(task, OPTION_OPERATION)->number != DB_INSERT || survey->will_be_truncated,
        .leads_array = task_leads_array(task),
        .is_reload = task->reload,
        .own_load = task->feed && task->feed->resumed_load ? task->feed->resumed_load : own_load,
        .ledger = &survey->ledger,
        .sources = &task->sources,
    };
    resume_remember(&survey->history, NULL, 0, arena);
    bool has_recognised = false;
    return (task->job->options.dry_run || read_history(survey, arena, error)) &&
           select_sources(survey, arena, error) &&
           identity_recognise_compressed(survey, &has_recognised, error) &&
           (!has_recognised || select_sources(survey, arena, error));
}

bool survey_is_finished(const Survey *survey, const Step *step)
{
    const Position lowest =
        step->resumes ? ledger_lowest(&survey->ledger, step->entry) : (Position){0};
    return lowest.line > 0 && lowest.offset >= step->file->source.size;
}

bool survey_keeps_layout(const Survey *survey, const Step *step)
{
    /* Instances must cut the file alike, so the first one's layout holds for all. */
    return step->resumes ||
           (step->entry && !step->is_stale && survey->task->range.given && survey->table->exists);
}

static bool read_layout(Survey *survey, const Step *step, const Source *source, Arena *arena,
                        Layout *layout, Error *error)
{
    const Task *task = survey->task;
    source = task->feed ? &task->feed->head_source : source;
    LayoutChoice choice;
    const bool chosen =
        survey_keeps_layout(survey, step)
            ? layout_restore(step->entry->layout, task->settings, source, arena, &choice, error)
        : task->reload && task->reload->layout[0]
            ? layout_for_rejects(task->reload->layout, task->settings, source, arena, &choice,
                                 error)
            : studies_get(survey, step, arena, &choice, error);
    return chosen && layout_read(&choice, source, arena, layout, error) &&
           (!task->feed || feed_place_layout(task->feed, layout, error)) &&
           (!task->reload || reload_amend_layout(task->reload, source, arena, layout, error));
}

static bool plan_file(Survey *survey, const Step *step, const Source *source, Arena *arena,
                      Plan *plan, Error *error)
{
    const TaskSettings *settings = survey->task->settings;
    Layout layout;
    if (!read_layout(survey, step, source, arena, &layout, error) ||
        !resume_check(&survey->history, step, layout.first_record.hex, error))
        return false;
    *plan = (Plan){.layout = layout, .table = survey->table};
    if (survey_is_finished(survey, step) &&
        (survey->selection.resumed->done || !survey->table->exists))
        return true;
    Arena *lasting = survey->table->exists ? arena : survey->arena;
    Transform *transform = survey->runs_plugin ? survey->task->transform : NULL;
    transform_fix_inputs(transform, &layout.choice);
    if (!plan_make(settings, source->path, &layout, survey->table, survey->ledger.db, lasting, plan,
                   error) ||
        (transform && !transform_bind(transform, survey->ledger.db, lasting, plan, error)))
        return survey->task->sources.is_glob ? error_context(error, "%s", source->path) : false;
    plan->shape.serial = ++survey->plans_made;
    return true;
}

bool survey_plan(Survey *survey, const Step *step, const Source *source, Arena *arena, Plan *plan,
                 Error *error)
{
    if (!plan_file(survey, step, source, arena, plan, error))
        return false;
    if (!survey->table->exists && plan->shape.table) {
        survey->table =
            memcpy(ARENA_NEW(survey->arena, DbTable, 1), survey->table, sizeof(DbTable));
        survey->table->exists = true;
    }
    return true;
}

static void tell_of_settings(Task *task, Arena *arena)
{
    /* These decide what becomes of a record, and may differ from when the load began. */
    static const OptionId telling[] = {
        OPTION_NULL,         OPTION_TRIM,           OPTION_ROUND,         OPTION_DATE_FORMAT,
        OPTION_DECIMAL_MARK, OPTION_THOUSANDS_MARK, OPTION_EMPTY_ROWS,    OPTION_STRAY_ROWS,
        OPTION_MAX_RECORD,   OPTION_MAX_REJECTS,    OPTION_ON_DUPLICATE,  OPTION_KEY,
        OPTION_TYPE,         OPTION_FROM,           OPTION_VALUE,         OPTION_TIME_ZONE,
        OPTION_ENCODING,     OPTION_TRANSFORM,      OPTION_TRANSFORM_ARGS};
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

void survey_tell(const Survey *survey)
{
    Task *task = survey->task;
    const Selection *selection = &survey->selection;
    if (selection->resumed && selection->resumed->done) {
        task_log(task, true, "already loaded into %s by run %s; nothing to load%s",
                 survey->table->name, selection->resumed->run,
                 survey->table->exists
                     ? ""
                     : ". The table has since been dropped; --again loads it anew");
        return;
    }
    if (task->sources.is_glob)
        task_log(task, true, "%s file%s in this load; %s passed over as loaded before or as copies",
                 text_count(selection->step_count).text, text_plural(selection->step_count),
                 text_count(selection->passed_over).text);
    if (task->job->options.dry_run)
        task_log(task, true, "a dry run checks values, but not keys, constraints or triggers");
    else if (survey_lacks_ledger(survey))
        task_log(task, true,
                 "this role can neither create nor read the ledger %s, so the load is all or "
                 "nothing, and is not remembered",
                 survey->ledger.store.name);
    Arena arena = {0};
    tell_of_settings(task, &arena);
    arena_free(&arena);
}

void survey_tell_plan(const Survey *survey, const Step *step, const Plan *plan)
{
    Task *task = survey->task;
    if (survey_is_finished(survey, step))
        return;
    Arena arena = {0};
    const char *file =
        task->sources.is_glob ? arena_printf(&arena, "%s: ", step->file->source.path) : "";
    /* The log has every file of a glob. The operator hears of the first, and of any that is odd. */
    const bool aloud =
        step == survey->selection.steps || step->resumes || plan->layout.choice.skip > 0;
    task_log(task, aloud, "%s%s; into %s %s%s", file, layout_describe(&plan->layout.choice, &arena),
             plan->table->exists ? "the table" : "a new table", plan->table->name,
             plan->table->exists && !plan->layout.choice.header ? ", by position" : "");
    const LayoutChoice *choice = &plan->layout.choice;
    size_t told = 0;
    for (size_t i = 0; choice->formats && i < choice->field_count; i++)
        if (choice->formats[i].note)
            task_log(task, aloud && (choice->formats[i].is_in_doubt || told++ < MOST_FORMATS_TOLD),
                     "%s%s", file, choice->formats[i].note);
    if (step->resumes) {
        const uint64_t read = counts_read(ledger_total(step->entry));
        task_log(task, true, "%sresuming at line %s, after %s record%s", file,
                 text_count(
                     MAX(ledger_lowest(&survey->ledger, step->entry).line, plan->layout.data.line))
                     .text,
                 text_count(read).text, text_plural(read));
    }
    arena_free(&arena);
}
