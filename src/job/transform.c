/* A plug-in's life: set-up, blocks, tear-down. */
#include "job/transform_state.h"

#include "base/clock.h"
#include "plan/plan_transform.h"

#include <stdlib.h>
#include <sys/param.h>

/* A call that has lasted this long is what the load waits for. */
static const double slow_call_seconds = 0.01;
static const double stuck_seconds = 10;

typedef struct {
    void (*hook)(Gantry *gantry);
    Gantry *gantry;
} HookCall;

static void call_hook(void *context)
{
    const HookCall *call = context;
    if (call->hook)
        call->hook(call->gantry);
}

static bool run_hook(Gantry *gantry, void (*hook)(Gantry *gantry), Phase phase, Error *error)
{
    gantry->transform->phase = phase;
    gantry->needs_tear_down = phase != PHASE_TEAR_DOWN;
    Task *task = gantry->transform->task;
    task->plugin_entered_at = clock_now();
    const bool ok =
        plugin_call(&gantry->transform->plugin, call_hook, &(HookCall){hook, gantry}, error);
    task->plugin_entered_at = 0;
    return ok;
}

bool transform_open(Task *task, Error *error)
{
    const char *path = task_option(task, OPTION_TRANSFORM)->text;
    if (!path)
        return true;
    if (!plugin_find(path, error))
        return false;
    if (task->job->options.check_only) {
        task_log(task, true, "a check stops before the plug-in %s; --dry-run runs it", path);
        return true;
    }
    Transform *transform = task->transform = memory_zeroed(1, sizeof *transform);
    transform->task = task;
    transform->whole = (Gantry){transform, .output_rows_max = TRANSFORM_INPUT_ROWS};
    return plugin_load(&transform->plugin, path, &task->job->folder, &transform->arena, error);
}

void transform_fix_inputs(const Transform *transform, LayoutChoice *choice)
{
    if (transform && transform->table.count > 0)
        choice->plugin_table = transform->table;
}

static NamedType copy_column(Arena *arena, const char *name, Type type)
{
    return (NamedType){arena_strdup(arena, name), type};
}

static void take_inputs(Transform *transform, const Plan *plan)
{
    Arena *arena = &transform->arena;
    const RowFormat *format = &plan->format;
    const NamedTypes *table = &plan->layout.choice.plugin_table;
    NamedType *columns = ARENA_NEW(arena, NamedType, table->count);
    for (size_t i = 0; i < table->count; i++)
        columns[i] = copy_column(arena, table->items[i].name, table->items[i].type);
    transform->table = (NamedTypes){columns, table->count};
    NamedType *inputs = ARENA_NEW(arena, NamedType, format->column_count);
    transform->inputs.items = inputs;
    for (size_t field = 0; field <= format->field_count; field++)
        for (const Converter *column = format->columns;
             column < format->columns + format->column_count; column++)
            if (field == (column->origin == ORIGIN_FIELD ? column->field : format->field_count))
                inputs[transform->inputs.count++] = copy_column(arena, column->name, column->type);
    transform->places = ARENA_NEW(arena, size_t, format->column_count);
}

static void keep_all_columns(Gantry *task)
{
    const bool has_declared = task->transform->output_count > 0;
    for (size_t i = 0; !has_declared && i < task->transform->inputs.count; i++)
        gantry_keep_column(task, i);
}

static bool set_up(Transform *transform, const Plan *plan, Error *error)
{
    const GantryTransform *hooks = transform->plugin.hooks;
    const PartRange range = transform->task->range;
    take_inputs(transform, plan);
    bool ok = run_hook(&transform->whole, hooks->set_up, PHASE_TASK_SET_UP, error) &&
              run_hook(&transform->whole, keep_all_columns, PHASE_TASK_SET_UP, error);
    transform->checked = ARENA_NEW(&transform->arena, Value, transform->output_count);
    for (size_t i = range.first; ok && i < MIN(range.end, plan->layout.choice.partitioning.count);
         i++) {
        transform->partitions[i] = transform->whole;
        transform->partitions[i].partition = i + 1;
        ok = run_hook(&transform->partitions[i], hooks->set_up_partition, PHASE_PARTITION_SET_UP,
                      error);
    }
    return ok;
}

static bool place_inputs(Transform *transform, const RowFormat *format, Error *error)
{
    size_t found = 0;
    for (size_t i = 0; i < transform->inputs.count; i++)
        for (size_t place = 0; place < format->column_count; place++)
            if (strcmp(format->columns[place].name, transform->inputs.items[i].name) == 0) {
                transform->places[i] = place;
                found++;
            }
    return (found == transform->inputs.count && found == format->column_count) ||
           error_refuse(error, "with a plug-in, all the files of a load need the same fields");
}

bool transform_bind(Transform *transform, const Db *db, Arena *arena, Plan *plan, Error *error)
{
    return plan->format.column_count == 0 ||
           ((transform->whole.needs_tear_down || set_up(transform, plan, error)) &&
            place_inputs(transform, &plan->format, error) &&
            plan_transform_outputs(transform->task->settings,
                                   (NamedTypes){transform->outputs, transform->output_count}, db,
                                   arena, plan, error));
}

static void transform_block(Gantry *partition)
{
    Transform *transform = partition->transform;
    transform->plugin.hooks->transform(partition, transform->input_count);
    transform_hand_on(transform);
    transform_settle(transform, transform->input_count);
}

bool transform_records(Transform *transform, const TransformWork *work, Error *error)
{
    const Record *records = work->block->records;
    transform->work = work;
    transform->input_count = transform->last_emitted = transform->settled = 0;
    transform->row_count = 0;
    transform->has_output = false;
    for (size_t i = work->first; i < work->end; i++) {
        if (records[i].fault)
            continue;
        transform->records[transform->input_count] = (uint32_t)i;
        transform->input_rows[transform->input_count++] =
            work->rows + (i - work->first) * work->plan->format.column_count;
    }
    if (transform->input_count == 0)
        return true;
    Gantry *partition = &transform->partitions[records[work->first].partition];
    if (!partition->needs_tear_down)
        return error_fail(error,
                          "with a plug-in, all the files of a load need the same partitions");
    const double start = clock_now();
    transform->own_seconds = 0;
    const bool ok = run_hook(partition, transform_block, PHASE_TRANSFORM, error);
    const double end = clock_now();
    /* Converting a row costs about what checking and encoding it does. */
    transform->was_slow = end - start > 3 * transform->own_seconds;
    return ok;
}

bool transform_holds_back(const Transform *transform)
{
    const double since = transform->task->plugin_entered_at;
    return transform->was_slow || (since > 0 && clock_now() > since + slow_call_seconds);
}

void transform_end_if_stuck(const Task *task)
{
    const double entered_at = task->plugin_entered_at;
    if (entered_at > 0 && task->stop_asked_at > 0 &&
        clock_now() > MAX(entered_at, task->stop_asked_at) + stuck_seconds)
        plugin_end_process(&task->job->folder, "the plug-in ",
                           "had not returned 10 seconds after the stop");
}

bool transform_close(Task *task, bool ok, Error *error)
{
    Transform *transform = task->transform;
    if (!transform)
        return ok;
    const GantryTransform *hooks = transform->plugin.hooks;
    for (size_t i = 0; i <= OPTION_MOST_PARTITIONS; i++) {
        Gantry *gantry = i < OPTION_MOST_PARTITIONS ? &transform->partitions[i] : &transform->whole;
        Error later;
        if (gantry->needs_tear_down)
            ok &=
                run_hook(gantry, gantry->partition ? hooks->tear_down_partition : hooks->tear_down,
                         PHASE_TEAR_DOWN, ok ? error : &later);
    }
    free(transform->outputs);
    free(transform->kept_from);
    free(transform->values);
    free(transform->origins);
    arena_free(&transform->arena);
    free(transform);
    task->transform = NULL;
    return ok;
}
