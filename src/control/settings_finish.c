/* What can be settled and checked only once all the settings are there. */
#include "control/settings.h"

#include "format/dialect.h"

static void check_columns(const TaskSettings *task, Diagnostics *diagnostics)
{
    for (size_t i = 0; i <= task->column_count; i++) {
        const ColumnSettings *column = i < task->column_count ? task->columns[i] : NULL;
        const OptionValue *thousands = settings_of_column(task, column, OPTION_THOUSANDS_MARK);
        const size_t line = column ? column->line : task->line;
        const OptionValue *decimal = settings_of_column(task, column, OPTION_DECIMAL_MARK);
        if (decimal->given && thousands->number == decimal->number)
            diagnostics_add(diagnostics, line,
                            "%s: decimal_mark and thousands_mark are both \"%s\"",
                            column ? column->name : task->name, thousands->text);
        if (column && column->values[OPTION_FROM].given && column->values[OPTION_VALUE].given)
            diagnostics_add(diagnostics, line, "%s: give from or value, not both", column->name);
    }
}

bool settings_passes_through(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text > 0x3f)
            return false;
    return true;
}

static void check_passing(const OptionValue *values, OptionId id, size_t line,
                          Diagnostics *diagnostics)
{
    if (values[id].text && !settings_passes_through(values[id].text))
        diagnostics_add(diagnostics, line,
                        "with pass_through_mode, %s may hold only digits, controls, space and "
                        "!\"#$%%&'()*+,-./:;<=>?, since any other byte may be half a character",
                        option_get(id)->name);
}

static void check_pass_through(const TaskSettings *task, Diagnostics *diagnostics)
{
    const OptionValue *values = task->values;
    Encoding encoding;
    if (!values[OPTION_PASS_THROUGH_MODE].number)
        return;
    if (values[OPTION_TRANSFORM].text)
        diagnostics_add(diagnostics, task->line,
                        "pass_through_mode does not go with transform, since a plug-in gets UTF-8");
    check_passing(values, OPTION_DELIMITER, task->line, diagnostics);
    check_passing(values, OPTION_NULL, task->line, diagnostics);
    check_passing(values, OPTION_STARTSEQ, task->line, diagnostics);
    check_passing(values, OPTION_ENDSEQ, task->line, diagnostics);
    for (size_t i = 0; i < task->column_count; i++)
        check_passing(task->columns[i]->values, OPTION_NULL, task->columns[i]->line, diagnostics);
    if (!encoding_find(values[OPTION_ENCODING].text, &encoding) ||
        encoding.kind != ENCODING_MULTIBYTE)
        return;
    if (values[OPTION_QUOTE].number > 0x3f || values[OPTION_FORMAT].number == FORMAT_COPY)
        diagnostics_add(diagnostics, task->line,
                        "with pass_through_mode, this %s could be half a character of %s",
                        values[OPTION_QUOTE].number > 0x3f ? "quote" : "format's backslash",
                        encoding.name);
}

static void check_fixed(const TaskSettings *task, Diagnostics *diagnostics)
{
    static const OptionId of_delimited[] = {OPTION_DELIMITER, OPTION_QUOTE, OPTION_ESCAPE};
    const bool fixed = task->values[OPTION_FORMAT].number == FORMAT_FIXED;
    const OptionValue *length = &task->values[OPTION_RECORD_LENGTH];
    if (!fixed && length->given)
        diagnostics_add(diagnostics, task->line, "record_length needs format = fixed");
    for (size_t i = 0; i < COUNT_OF(of_delimited); i++)
        if (task->values[of_delimited[i]].typed && fixed)
            diagnostics_add(diagnostics, task->line, "%s does not go with format = fixed",
                            option_get(of_delimited[i])->name);
    for (size_t i = 0; i < task->column_count; i++) {
        const ColumnSettings *column = task->columns[i];
        const OptionValue *at = &column->values[OPTION_AT];
        const bool is_constant = column->values[OPTION_VALUE].given;
        if (at->given && (!fixed || is_constant || column->values[OPTION_FROM].given))
            diagnostics_add(diagnostics, column->line,
                            "%s: at needs format = fixed, and neither from nor value",
                            column->name);
        else if (fixed && !at->given && !is_constant &&
                 !option_is(&column->values[OPTION_TYPE], "ignore"))
            diagnostics_add(diagnostics, column->line,
                            "%s needs its place in the record, as in at=1-20", column->name);
        else if (at->given && length->given && at->last > length->number)
            diagnostics_add(diagnostics, column->line, "%s: at=%s lies beyond record_length",
                            column->name, at->text);
    }
}

static void check_sequences(const TaskSettings *task, Diagnostics *diagnostics)
{
    const OptionValue *values = task->values;
    Encoding encoding = {0};
    Buffer encoded = {0};
    encoding_find(values[OPTION_ENCODING].text, &encoding);
    for (OptionId id = OPTION_STARTSEQ; id <= OPTION_ENDSEQ; id++) {
        if (values[id].text && values[OPTION_RECORD_LENGTH].given)
            diagnostics_add(diagnostics, task->line,
                            "%s does not go with record_length, since it needs a line end",
                            option_get(id)->name);
        else if (values[id].text && !encoding_encode(&encoding, span_of(values[id].text), &encoded))
            diagnostics_add(diagnostics, task->line, "%s cannot be written in the encoding %s",
                            option_get(id)->name, encoding_name(&encoding));
    }
    buffer_free(&encoded);
}

static void check_range(const TaskSettings *task, Diagnostics *diagnostics)
{
    const OptionValue *values = task->values;
    const PartRange range = settings_range(task);
    const size_t count = (size_t)values[OPTION_PARTITIONS].number;
    if (!range.given)
        return;
    if (range.first >= count || range.end > count)
        diagnostics_add(diagnostics, task->line, "%s must be from 1 to partitions, which is %zu",
                        values[OPTION_PART].given ? "part" : "startpart and endpart", count);
    else if (!values[OPTION_PART].given && range.first + 1 >= range.end)
        diagnostics_add(
            diagnostics, task->line,
            "startpart (%zu) must be less than endpart (%zu); for one partition, set part",
            range.first + 1, range.end);
    if (values[OPTION_TRUNCATE].number || values[OPTION_BEFORE_SQL].text ||
        values[OPTION_AFTER_SQL].text)
        diagnostics_add(diagnostics, task->line,
                        "truncate, before_sql and after_sql cannot go with a range of partitions, "
                        "since each instance would do them");
}

static void check_operation(const TaskSettings *task, Diagnostics *diagnostics)
{
    const OptionValue *values = task->values;
    const OptionValue *operation = &values[OPTION_OPERATION];
    if (values[OPTION_TRUNCATE].number &&
        (option_is(operation, "update") || option_is(operation, "delete")))
        diagnostics_add(diagnostics, task->line, "truncate would leave no row to %s",
                        operation->text);
}

static bool is_from_job(const Settings *settings, const TaskSettings *task, OptionId id)
{
    return task->values[id].text == settings->values[id].text;
}

/* What the job sets for its other kind of task is dropped. Set for this task, it is a mistake. */
static void drop_foreign_settings(Settings *settings, TaskSettings *task, Diagnostics *diagnostics)
{
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const TaskKind only = option_get(id)->only;
        if (!only || only == task->kind)
            continue;
        bool wrong = task->values[id].given &&
                     !(is_from_job(settings, task, id) && (settings->kinds & only));
        for (size_t i = 0; i < task->column_count; i++)
            wrong |= task->columns[i]->values[id].given;
        if (wrong)
            diagnostics_add(diagnostics, task->line, "%s is only for %s", option_get(id)->name,
                            only == TASK_LOAD ? "loads" : "extracts");
        task->values[id] = settings_default(settings, id);
    }
    if (task->kind == TASK_LOAD && task->values[OPTION_FORMAT].number == FORMAT_SPREADSHEET)
        diagnostics_add(
            diagnostics, task->line,
            "format = spreadsheet is only for extracts; such a file loads as delimited");
}

static void check_extract(const Settings *settings, const TaskSettings *task,
                          Diagnostics *diagnostics)
{
    const OptionValue *values = task->values;
    if (!values[OPTION_TABLE].text && !values[OPTION_QUERY].text)
        diagnostics_add(diagnostics, task->line, "the extract %s needs table or query", task->name);
    if (values[OPTION_TABLE].text && values[OPTION_QUERY].text &&
        !(is_from_job(settings, task, OPTION_TABLE) && !is_from_job(settings, task, OPTION_QUERY)))
        diagnostics_add(diagnostics, task->line, "%s: give table or query, not both", task->name);
    if (values[OPTION_FORMAT].number == FORMAT_SPREADSHEET &&
        (values[OPTION_QUOTE].number != '"' || values[OPTION_ESCAPE].number != DIALECT_NONE))
        diagnostics_add(diagnostics, task->line,
                        "a spreadsheet knows only the usual quotes; leave out quote and escape");
}

static void check_task(const Settings *settings, const TaskSettings *task, Diagnostics *diagnostics)
{
    const OptionValue *values = task->values;
    const OptionId required[] = {task->kind == TASK_LOAD ? OPTION_SOURCE : OPTION_DESTINATION,
                                 OPTION_TARGET};
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (!values[required[i]].text)
            diagnostics_add(diagnostics, task->line, "the task %s has no %s", task->name,
                            option_get(required[i])->name);
    if (task->kind == TASK_EXTRACT)
        check_extract(settings, task, diagnostics);
    const char *delimiter = values[OPTION_DELIMITER].text;
    if (delimiter && values[OPTION_QUOTE].number > 0 &&
        strchr(delimiter, (int)values[OPTION_QUOTE].number))
        diagnostics_add(diagnostics, task->line, "%s: the delimiter holds the quote character",
                        task->name);
    for (size_t i = 0; i < settings->task_count; i++) {
        const TaskSettings *other = settings->tasks[i];
        const char *id = values[OPTION_COMMAND_ID].text;
        if (id && other->line != task->line &&
            (strcasecmp(other->name, id) == 0 ||
             (other->line < task->line && option_is(&other->values[OPTION_COMMAND_ID], id))))
            diagnostics_add(diagnostics, task->line, "command_id %s already means the task %s", id,
                            other->name);
    }
    check_range(task, diagnostics);
    check_operation(task, diagnostics);
    check_columns(task, diagnostics);
    check_fixed(task, diagnostics);
    check_sequences(task, diagnostics);
    check_pass_through(task, diagnostics);
}

/* `last` is the one that was loaded before, which is most often the same. */
static void load_zone(OptionValue *value, const OptionValue **last, Arena *arena)
{
    if (!value->given || value->zone)
        return;
    value->zone = *last && strcmp((*last)->text, value->text) == 0 ? (*last)->zone
                                                                   : zone_load(value->text, arena);
    *last = value;
}

void settings_finish(Settings *settings, Diagnostics *diagnostics)
{
    const OptionValue *zone = NULL;
    settings_join_array(settings, diagnostics);
    for (size_t i = 0; i < settings->task_count; i++) {
        OptionValue *values = settings->tasks[i]->values;
        drop_foreign_settings(settings, settings->tasks[i], diagnostics);
        settings_place_instance(settings, settings->tasks[i], diagnostics);
        load_zone(&values[OPTION_TIME_ZONE], &zone, &settings->arena);
        for (size_t j = 0; j < settings->tasks[i]->column_count; j++)
            load_zone(&settings->tasks[i]->columns[j]->values[OPTION_TIME_ZONE], &zone,
                      &settings->arena);
        check_task(settings, settings->tasks[i], diagnostics);
        if (!values[OPTION_STATUS_DIR].text)
            values[OPTION_STATUS_DIR].text = settings->folder;
        if (values[OPTION_TRUNCATE].number && !values[OPTION_COMMIT].given)
            values[OPTION_COMMIT].text = "task";
    }
}
