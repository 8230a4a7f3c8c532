/* What slurm, instance and array make of a job's other settings. */
#include "control/settings.h"

#include "base/path.h"

#include <stdlib.h>
#include <sys/param.h>

void settings_join_array(Settings *settings, Diagnostics *diagnostics)
{
    static const OptionId done_once[] = {OPTION_SLURM, OPTION_TRUNCATE, OPTION_BEFORE_SQL,
                                         OPTION_AFTER_SQL};
    const char *array = settings->values[OPTION_ARRAY].text;
    const size_t number =
        array && strchr(array, '.') ? strtoull(strchr(array, '.') + 1, NULL, 10) : 0;
    if (!array)
        return;
    if (number < 1 || number > settings->task_count ||
        !settings->tasks[number - 1]->values[OPTION_INSTANCE].given) {
        diagnostics_add(
            diagnostics, 0,
            "array is for the instances that --slurm submits, and names none of this job's tasks");
        return;
    }
    TaskSettings *task = settings_copy_task(settings, settings->tasks[number - 1]);
    for (size_t i = 0; i < COUNT_OF(done_once); i++)
        task->values[done_once[i]] = settings_default(settings, done_once[i]);
    settings_replace_tasks(settings, &task, 1);
}

static OptionValue count_value(int64_t count, Arena *arena)
{
    return (OptionValue){arena_printf(arena, "%d", (int)count), .given = true, .number = count};
}

/* orders.csv.gz becomes orders.p1-4.csv.gz. */
static const char *name_for_range(const char *path, PartRange range, Arena *arena)
{
    const char *name = path_name(path);
    const char *endings = name[0] ? name + 1 + strcspn(name + 1, ".") : name;
    return arena_printf(arena, "%.*s.%s%s", (int)(endings - path), path,
                        settings_range_name(range).text, endings);
}

void settings_place_instance(Settings *settings, TaskSettings *task, Diagnostics *diagnostics)
{
    OptionValue *values = task->values;
    const OptionValue *instance = &values[OPTION_INSTANCE];
    const int64_t count = instance->given ? instance->last : values[OPTION_SLURM].number;
    if (count == 0)
        return;
    if (!values[OPTION_PARTITIONS].given && count > values[OPTION_PARTITIONS].number)
        values[OPTION_PARTITIONS] = count_value(count, &settings->arena);
    const int64_t partitions = values[OPTION_PARTITIONS].number;
    if (count > partitions)
        diagnostics_add(diagnostics, task->line, "%d instances need as many partitions",
                        (int)count);
    else if (settings_range(task).given || (instance->given && values[OPTION_SLURM].given))
        diagnostics_add(diagnostics, task->line,
                        "give only one of slurm, instance and a range of partitions");
    if (!instance->given || count > partitions)
        return;
    const int64_t first = (instance->number - 1) * partitions / count + 1;
    const int64_t last = instance->number * partitions / count;
    values[first == last ? OPTION_PART : OPTION_STARTPART] = count_value(first, &settings->arena);
    if (first < last)
        values[OPTION_ENDPART] = count_value(last, &settings->arena);
    OptionValue *destination = &values[OPTION_DESTINATION];
    if (destination->text && strcmp(destination->text, "-") != 0 &&
        strncmp(destination->text, "/dev/", strlen("/dev/")) != 0)
        destination->text =
            name_for_range(destination->text, settings_range(task), &settings->arena);
}
