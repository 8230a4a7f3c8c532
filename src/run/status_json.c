/* The JSON form of a status: what --json prints, and what a run's folder stores. */
#include "run/status.h"

#include <jansson.h>
#include <math.h>

static const char *const pipe_names[] = {
    [PIPE_NONE] = "", [PIPE_NAMED] = "named", [PIPE_ANONYMOUS] = "anonymous"};

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, memory_checked(value));
}

static void put_count(json_t *object, const char *key, uint64_t count)
{
    put(object, key, json_integer((json_int_t)count));
}

static void put_text(json_t *object, const char *key, const char *text)
{
    put(object, key, text[0] ? json_string(text) : json_null());
}

static void put_amount(json_t *object, const char *key, double amount, bool known)
{
    const double rounded = round(amount * 1000) / 1000;
    if (!known)
        put(object, key, json_null());
    else
        put(object, key,
            rounded == floor(rounded) ? json_integer((json_int_t)rounded) : json_real(rounded));
}

static json_t *with_counts(json_t *object, Counts counts)
{
    put_count(object, "read", counts_read(counts));
    put_count(object, "loaded", counts.loaded);
    put_count(object, "rejected", counts.rejected);
    put_count(object, "skipped", counts.skipped);
    return object;
}

static json_t *partitions_to_json(const TaskStatus *task)
{
    json_t *partitions = memory_checked(json_array());
    for (size_t i = 0; i < task->partition_count; i++) {
        json_t *object = json_object();
        put_count(object, "number", task->partitions[i].number);
        with_counts(object, task->partitions[i].counts);
        put_count(object, "bytes_done", task->partitions[i].bytes_done);
        put_count(object, "bytes_total", task->partitions[i].bytes_total);
        json_array_append_new(partitions, object);
    }
    return partitions;
}

static json_t *task_to_json(const TaskStatus *task)
{
    json_t *object = json_object();
    put_text(object, "name", task->name);
    put_text(object, "state", status_state_name(task->state));
    put_text(object, "message", task->message);
    put_amount(object, "rate_per_min", task->rate_per_minute, task->rate_per_minute > 0);
    with_counts(object, task->counts);
    put(object, "pending", with_counts(json_object(), task->pending));
    put_text(object, "source", task->source);
    put_text(object, "destination", task->destination);
    put_text(object, "transform", task->transform);
    put_text(object, "target", task->target);
    put_text(object, "table", task->table);
    put_text(object, "operation", task->operation);
    put_count(object, "bytes_done", task->bytes_done);
    put_count(object, "bytes_total", task->bytes_total);
    put_text(object, "pipe", pipe_names[task->pipe]);
    put_amount(object, "last_record_at", task->last_record_at, task->last_record_at > 0);
    put_amount(object, "rows_per_s", task->rows_per_second, true);
    json_t *history = memory_checked(json_array());
    for (size_t i = 0; i < task->history_count; i++)
        json_array_append_new(history, json_integer(task->history[i]));
    put(object, "history", history);
    put_amount(object, "seconds_left", task->seconds_left, task->seconds_left >= 0);
    put_text(object, "held_back", task->held_back);
    put_text(object, "rate", task->rate);
    put_text(object, "max_rejects", task->max_rejects);
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        put(object, status_file_key(file), json_boolean(task->files_on[file]));
    put(object, "truncate", json_boolean(task->truncates));
    put_count(object, "streams", task->streams);
    put_count(object, "instances", task->instances);
    put_text(object, "err_file", task->err_file);
    put_text(object, "journal", task->journal);
    put(object, "partitions", partitions_to_json(task));
    return object;
}

char *status_to_json(const RunStatus *status)
{
    json_t *object = json_object();
    put_count(object, "version", STATUS_VERSION);
    put_text(object, "job", status->job);
    put_text(object, "run", status->run);
    put_count(object, "pid", (uint64_t)status->pid);
    put_text(object, "state", status_state_name(status->state));
    put_amount(object, "exit", status->exit, status_has_ended(status->state));
    with_counts(object, status_counts(status));
    put(object, "dry_run", json_boolean(status->dry_run));
    put(object, "is_instance", json_boolean(status->is_instance));
    put_text(object, "reload_of", status->reload_of);
    put_amount(object, "started", status->started, true);
    put_amount(object, "finished", status->finished, status->finished > 0);
    json_t *tasks = memory_checked(json_array());
    for (size_t i = 0; i < status->task_count; i++)
        json_array_append_new(tasks, task_to_json(&status->tasks[i]));
    put(object, "tasks", tasks);
    char *text = memory_checked(json_dumps(object, JSON_REAL_PRECISION(14)));
    json_decref(object);
    return text;
}

static double get_amount(const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

static uint64_t get_count(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *get_text(const json_t *object, const char *key, Arena *arena)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? arena_strdup(arena, text) : "";
}

static Counts get_counts(const json_t *object)
{
    return (Counts){get_count(object, "loaded"), get_count(object, "rejected"),
                    get_count(object, "skipped")};
}

static RunState get_state(const json_t *object, Arena *arena)
{
    const char *name = get_text(object, "state", arena);
    RunState state = 0;
    while (state < STATE_DEAD && strcmp(name, status_state_name(state)) != 0)
        state++;
    return state;
}

static TaskStatus task_from_json(const json_t *object, Arena *arena)
{
    const json_t *partitions = json_object_get(object, "partitions");
    const json_t *history = json_object_get(object, "history");
    TaskStatus task = {
        .name = get_text(object, "name", arena),
        .source = get_text(object, "source", arena),
        .destination = get_text(object, "destination", arena),
        .transform = get_text(object, "transform", arena),
        .target = get_text(object, "target", arena),
        .table = get_text(object, "table", arena),
        .operation = get_text(object, "operation", arena),
        .state = get_state(object, arena),
        .message = get_text(object, "message", arena),
        .err_file = get_text(object, "err_file", arena),
        .journal = get_text(object, "journal", arena),
        .counts = get_counts(object),
        .pending = get_counts(json_object_get(object, "pending")),
        .bytes_done = get_count(object, "bytes_done"),
        .bytes_total = get_count(object, "bytes_total"),
        .last_record_at = get_amount(object, "last_record_at", 0),
        .rows_per_second = get_amount(object, "rows_per_s", 0),
        .history = ARENA_NEW(arena, uint32_t, json_array_size(history)),
        .history_count = json_array_size(history),
        .seconds_left = get_amount(object, "seconds_left", -1),
        .held_back = get_text(object, "held_back", arena),
        .rate = get_text(object, "rate", arena),
        .max_rejects = get_text(object, "max_rejects", arena),
        .rate_per_minute = get_amount(object, "rate_per_min", 0),
        .truncates = json_is_true(json_object_get(object, "truncate")),
        .streams = get_count(object, "streams"),
        .instances = get_count(object, "instances"),
        .partitions = ARENA_NEW(arena, PartitionStatus, json_array_size(partitions)),
        .partition_count = json_array_size(partitions),
    };
    for (StatusFile file = 0; file < STATUS_FILE_COUNT; file++)
        task.files_on[file] = json_is_true(json_object_get(object, status_file_key(file)));
    for (PipeKind pipe = PIPE_NAMED; pipe <= PIPE_ANONYMOUS; pipe++)
        task.pipe =
            strcmp(get_text(object, "pipe", arena), pipe_names[pipe]) == 0 ? pipe : task.pipe;
    for (size_t i = 0; i < task.history_count; i++)
        task.history[i] = (uint32_t)json_integer_value(json_array_get(history, i));
    for (size_t i = 0; i < task.partition_count; i++) {
        const json_t *partition = json_array_get(partitions, i);
        task.partitions[i] = (PartitionStatus){
            get_count(partition, "number"), get_counts(partition),
            get_count(partition, "bytes_done"), get_count(partition, "bytes_total")};
    }
    return task;
}

bool status_from_json(Span text, Arena *arena, RunStatus *status)
{
    json_t *object = json_loadb(text.data, text.length, 0, NULL);
    const json_t *tasks = json_object_get(object, "tasks");
    *status = (RunStatus){
        .job = get_text(object, "job", arena),
        .run = get_text(object, "run", arena),
        .pid = (int)get_count(object, "pid"),
        .state = get_state(object, arena),
        .exit = (ExitCode)get_count(object, "exit"),
        .started = get_amount(object, "started", 0),
        .finished = get_amount(object, "finished", 0),
        .dry_run = json_is_true(json_object_get(object, "dry_run")),
        .is_instance = json_is_true(json_object_get(object, "is_instance")),
        .reload_of = get_text(object, "reload_of", arena),
        .tasks = ARENA_NEW(arena, TaskStatus, json_array_size(tasks)),
        .task_count = json_array_size(tasks),
    };
    for (size_t i = 0; i < status->task_count; i++)
        status->tasks[i] = task_from_json(json_array_get(tasks, i), arena);
    const bool known = get_count(object, "version") == STATUS_VERSION && status->task_count > 0;
    json_decref(object);
    return known;
}
