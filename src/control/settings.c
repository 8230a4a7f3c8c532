#include "control/settings.h"

#include "base/buffer.h"
#include "base/path.h"

#include <stdio.h>
#include <stdlib.h>

OptionValue settings_default(Settings *settings, OptionId id)
{
    OptionValue value = {0};
    Error never;
    if (option_get(id)->fallback)
        option_parse(id, option_get(id)->fallback, "", &settings->arena, &value, &never);
    value.given = false;
    return value;
}

void settings_init(Settings *settings, const char *job_name)
{
    *settings = (Settings){.folder = ""};
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        settings->values[id] = settings_default(settings, id);
    settings->values[OPTION_NAME].text = arena_strdup(&settings->arena, job_name);
}

TaskSettings *settings_add_task(Settings *settings, TaskKind kind, const char *name, size_t line)
{
    TaskSettings *task = ARENA_NEW(&settings->arena, TaskSettings, 1);
    task->name = arena_strdup(&settings->arena, name);
    task->line = line;
    task->kind = kind;
    settings->kinds |= kind;
    memcpy(task->values, settings->values, sizeof task->values);
    RESERVE(settings->tasks, settings->task_capacity, settings->task_count + 1);
    return settings->tasks[settings->task_count++] = task;
}

TaskSettings *settings_copy_task(Settings *settings, const TaskSettings *task)
{
    TaskSettings *copy = memcpy(ARENA_NEW(&settings->arena, TaskSettings, 1), task, sizeof *task);
    copy->columns = memory_zeroed(task->column_count + 1, sizeof(ColumnSettings *));
    copy->column_capacity = task->column_count + 1;
    for (size_t i = 0; i < task->column_count; i++)
        copy->columns[i] = task->columns[i];
    return copy;
}

void settings_replace_tasks(Settings *settings, TaskSettings *const *tasks, size_t count)
{
    for (size_t i = 0; i < settings->task_count; i++)
        free(settings->tasks[i]->columns);
    RESERVE(settings->tasks, settings->task_capacity, count);
    memcpy(settings->tasks, tasks, count * sizeof(TaskSettings *));
    settings->task_count = count;
}

TaskSettings *settings_find_task(const Settings *settings, const char *id, Error *error)
{
    for (size_t i = 0; i < settings->task_count; i++)
        if (strcasecmp(settings->tasks[i]->name, id) == 0)
            return settings->tasks[i];
    for (size_t i = 0; i < settings->task_count; i++)
        if (option_is(&settings->tasks[i]->values[OPTION_COMMAND_ID], id))
            return settings->tasks[i];
    Buffer valid = {0};
    for (size_t i = 0; i < settings->task_count; i++) {
        const TaskSettings *task = settings->tasks[i];
        buffer_printf(&valid, "%s%s", i ? ", " : "", task->name);
        if (task->values[OPTION_COMMAND_ID].given)
            buffer_printf(&valid, " (%s)", task->values[OPTION_COMMAND_ID].text);
    }
    error_refuse(error, "no task \"%s\"; the tasks are: %s", id, buffer_text(&valid));
    buffer_free(&valid);
    return NULL;
}

ColumnSettings *settings_find_column(const TaskSettings *task, const char *name)
{
    for (size_t i = 0; i < task->column_count; i++)
        if (strcasecmp(task->columns[i]->name, name) == 0)
            return task->columns[i];
    return NULL;
}

const OptionValue *settings_of_column(const TaskSettings *task, const ColumnSettings *column,
                                      OptionId id)
{
    return column && column->values[id].given ? &column->values[id] : &task->values[id];
}

PartRange settings_range(const TaskSettings *task)
{
    const OptionValue *values = task->values;
    const OptionValue *start = &values[values[OPTION_PART].given ? OPTION_PART : OPTION_STARTPART];
    const OptionValue *end = &values[values[OPTION_PART].given ? OPTION_PART : OPTION_ENDPART];
    if (!start->given && !end->given)
        return (PartRange){0, OPTION_MOST_PARTITIONS, false};
    return (PartRange){start->given ? (size_t)start->number - 1 : 0,
                       (size_t)(end->given ? end : &values[OPTION_PARTITIONS])->number, true};
}

ShortText settings_range_name(PartRange range)
{
    ShortText name;
    if (range.first + 1 == range.end)
        snprintf(name.text, sizeof name.text, "p%zu", range.end);
    else
        snprintf(name.text, sizeof name.text, "p%u-%u", (unsigned)range.first + 1,
                 (unsigned)range.end);
    return name;
}

bool settings_prepare(Settings *settings, const Setting *setting, const char *folder,
                      Change *change, Error *error)
{
    *change = (Change){.column = setting->column, .id = OPTION_COUNT};
    if (setting->task && !(change->task = settings_find_task(settings, setting->task, error)))
        return false;
    const OptionScope scope = setting->column ? SCOPE_COLUMN
                              : setting->task ? SCOPE_TASK
                                              : SCOPE_JOB;
    return option_find(span_of(setting->key), scope, &change->id, error) &&
           option_parse(change->id, setting->value, folder, &settings->arena, &change->value,
                        error);
}

static void apply_to_task(Settings *settings, TaskSettings *task, const Change *change)
{
    if (!change->column) {
        task->values[change->id] = change->value;
        /* These are two ways to say one thing, so the later wins. */
        if (change->id == OPTION_STARTPART || change->id == OPTION_ENDPART)
            task->values[OPTION_PART].given = false;
        for (size_t i = 0; i < task->column_count; i++)
            if (task->columns[i]->values[change->id].given)
                task->columns[i]->values[change->id] = change->value;
        return;
    }
    ColumnSettings *column = settings_find_column(task, change->column);
    if (!column) {
        column = ARENA_NEW(&settings->arena, ColumnSettings, 1);
        column->name = arena_strdup(&settings->arena, change->column);
        RESERVE(task->columns, task->column_capacity, task->column_count + 1);
        task->columns[task->column_count++] = column;
    }
    column->values[change->id] = change->value;
}

void settings_apply(Settings *settings, const Change *change)
{
    if (!change->task && !change->column)
        settings->values[change->id] = change->value;
    for (size_t i = 0; i < settings->task_count; i++)
        if (!change->task || change->task == settings->tasks[i])
            apply_to_task(settings, settings->tasks[i], change);
}

void settings_free(Settings *settings)
{
    for (size_t i = 0; i < settings->task_count; i++)
        free(settings->tasks[i]->columns);
    free(settings->tasks);
    arena_free(&settings->arena);
}
