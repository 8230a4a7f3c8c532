/* The functions of gantry/transform.h. Each checks its use, and does not return from a wrong one.
 */
#include "job/transform_state.h"

#include "format/spell.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_OUTPUT_ROWS = 1 << 20, LONGEST_MESSAGE = 1000 };

void gantry_fail(Gantry *gantry, const char *format, ...)
{
    char reason[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    plugin_escape(&gantry->transform->plugin, reason);
}

static inline Transform *during(Gantry *gantry, unsigned phases, const char *call)
{
    if (!(gantry->transform->phase & phases))
        gantry_fail(gantry, "%s may be called only %s", call,
                    phases == PHASE_TRANSFORM     ? "in transform"
                    : phases == PHASE_TASK_SET_UP ? "during the task's set-up"
                                                  : "during set-up");
    return gantry->transform;
}

static inline size_t below(Gantry *gantry, size_t number, size_t count, const char *what,
                           const char *call)
{
    if (number >= count)
        gantry_fail(gantry, "%s: there is no %s %td", call, what, (ptrdiff_t)number);
    return number;
}

static const NamedType *input_at(Gantry *gantry, size_t column, const char *call)
{
    const NamedTypes *inputs = &gantry->transform->inputs;
    return &inputs->items[below(gantry, column, inputs->count, "column", call)];
}

static const TypeKind kinds[] = {[GANTRY_TEXT] = TYPE_TEXT,
                                 [GANTRY_BLOB] = TYPE_BLOB,
                                 [GANTRY_INTEGER] = TYPE_INTEGER,
                                 [GANTRY_DECIMAL] = TYPE_DECIMAL,
                                 [GANTRY_LONG_DECIMAL] = TYPE_DECIMAL,
                                 [GANTRY_FLOAT] = TYPE_FLOAT,
                                 [GANTRY_BOOLEAN] = TYPE_BOOLEAN,
                                 [GANTRY_DATE] = TYPE_DATE,
                                 [GANTRY_TIME] = TYPE_TIME,
                                 [GANTRY_TIMESTAMP] = TYPE_TIMESTAMP,
                                 [GANTRY_TIMESTAMPTZ] = TYPE_TIMESTAMPTZ};

const char *gantry_args(Gantry *gantry)
{
    return task_option(gantry->transform->task, OPTION_TRANSFORM_ARGS)->text;
}

size_t gantry_partition(Gantry *gantry)
{
    return gantry->partition;
}

void *gantry_state(Gantry *gantry)
{
    return gantry->state;
}

void gantry_set_state(Gantry *gantry, void *state)
{
    gantry->state = state;
}

size_t gantry_column_count(Gantry *gantry)
{
    return gantry->transform->inputs.count;
}

const char *gantry_column_name(Gantry *gantry, size_t column)
{
    return input_at(gantry, column, __func__)->name;
}

GantryType gantry_column_type(Gantry *gantry, size_t column)
{
    GantryType type = GANTRY_TEXT;
    while (type < GANTRY_TIMESTAMPTZ &&
           kinds[type] != input_at(gantry, column, __func__)->type.kind)
        type++;
    return type;
}

size_t gantry_find_column(Gantry *gantry, const char *name)
{
    const NamedTypes *inputs = &gantry->transform->inputs;
    size_t found = GANTRY_NONE;
    for (size_t i = inputs->count; i-- > 0;)
        if (strcmp(inputs->items[i].name, name) == 0 ||
            (found == GANTRY_NONE && strcasecmp(inputs->items[i].name, name) == 0))
            found = i;
    return found;
}

void gantry_log(Gantry *gantry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    task_log(gantry->transform->task, false, "%s", text);
    free(text);
}

size_t gantry_input_rows_max(Gantry *gantry)
{
    during(gantry, PHASE_TASK_SET_UP | PHASE_PARTITION_SET_UP, __func__);
    return TRANSFORM_INPUT_ROWS;
}

size_t gantry_output_rows_max(Gantry *gantry)
{
    during(gantry, PHASE_TASK_SET_UP | PHASE_PARTITION_SET_UP, __func__);
    return gantry->output_rows_max;
}

void gantry_set_output_rows_max(Gantry *gantry, long rows)
{
    during(gantry, PHASE_TASK_SET_UP | PHASE_PARTITION_SET_UP, __func__);
    if (rows <= 0 || rows > MOST_OUTPUT_ROWS)
        gantry_fail(gantry, "%s: the size must be from 1 to %d, not %ld", __func__,
                    MOST_OUTPUT_ROWS, rows);
    gantry->output_rows_max = (size_t)rows;
}

static size_t add_output(Gantry *task, NamedType column, size_t kept_from, const char *call)
{
    Transform *transform = during(task, PHASE_TASK_SET_UP, call);
    const size_t count = transform->output_count;
    if (count == SETTINGS_MOST_COLUMNS)
        gantry_fail(task, "%s: there may be at most %d columns", call, SETTINGS_MOST_COLUMNS);
    for (size_t i = 0; i < count; i++)
        if (strcmp(transform->outputs[i].name, column.name) == 0)
            gantry_fail(task, "%s: the output already has a column %s", call, column.name);
    RESERVE(transform->outputs, transform->output_capacity, count + 1);
    RESERVE(transform->kept_from, transform->kept_capacity, count + 1);
    transform->outputs[count] =
        (NamedType){arena_strdup(&transform->arena, column.name), column.type};
    transform->kept_from[count] = kept_from;
    return transform->output_count++;
}

size_t gantry_keep_column(Gantry *task, size_t column)
{
    return add_output(task, *input_at(task, column, __func__), column, __func__);
}

size_t gantry_add_column(Gantry *task, const char *name, GantryType type)
{
    if (!name || !name[0] || !utf8_is_valid(span_of(name)) || type < GANTRY_TEXT ||
        type > GANTRY_TIMESTAMPTZ)
        gantry_fail(task, "%s needs a name in UTF-8 and a type", __func__);
    return add_output(task, (NamedType){name, type_of(kinds[type])}, GANTRY_NONE, __func__);
}

static inline const Value *input_value(Gantry *partition, size_t row, size_t column,
                                       const char *call)
{
    const Transform *transform = during(partition, PHASE_TRANSFORM, call);
    return transform->input_rows[below(partition, row, transform->input_count, "row", call)] +
           transform->places[below(partition, column, transform->inputs.count, "column", call)];
}

_Static_assert((int)GANTRY_LONG_DECIMAL == VALUE_LONG_DECIMAL &&
                   (int)GANTRY_TIMESTAMPTZ == VALUE_TIMESTAMPTZ,
               "GantryType follows ValueKind");

GantryValue gantry_get(Gantry *partition, size_t row, size_t column)
{
    const Value *value = input_value(partition, row, column, __func__);
    return (GantryValue){(GantryType)value->kind, .length = value->length,
                         .integer = value->integer};
}

GantryValue gantry_get_text(Gantry *partition, size_t row, size_t column)
{
    const Value *value = input_value(partition, row, column, __func__);
    if (value->kind <= VALUE_TEXT)
        return gantry_get(partition, row, column);
    const Span text = spell_in(value, &partition->transform->work->block->scratch);
    return (GantryValue){GANTRY_TEXT, .bytes = text.data, .length = (uint32_t)text.length};
}

static inline void check_turn(Gantry *partition, size_t row, const char *call)
{
    const Transform *transform = during(partition, PHASE_TRANSFORM, call);
    if (below(partition, row, transform->input_count, "row", call) < transform->last_emitted)
        gantry_fail(partition, "%s: row %zu has had its turn, since row %zu has been emitted", call,
                    row, transform->last_emitted);
}

void gantry_emit(Gantry *partition, size_t row)
{
    Transform *transform = partition->transform;
    check_turn(partition, row, __func__);
    if (transform->row_count >= partition->output_rows_max)
        transform_hand_on(transform);
    const size_t width = transform->output_count;
    const size_t count = transform->row_count++;
    RESERVE(transform->values, transform->value_capacity, (count + 1) * width);
    RESERVE(transform->origins, transform->origin_capacity, count + 1);
    transform->origins[count] = (uint32_t)(transform->last_emitted = row);
    const Value *input = transform->input_rows[row];
    Value *output = transform->values + count * width;
    for (size_t i = 0; i < width; i++)
        output[i] = transform->kept_from[i] == GANTRY_NONE
                        ? (Value){.kind = VALUE_NULL}
                        : input[transform->places[transform->kept_from[i]]];
}

static const char *lasting_bytes(Gantry *partition, const char *bytes, size_t length)
{
    Block *block = partition->transform->work->block;
    if (length > INT32_MAX || (!bytes && length > 0))
        gantry_fail(partition, "gantry_set: the value needs bytes, and at most 2 GB of them");
    const bool is_in_source = (uintptr_t)bytes - (uintptr_t)block->bytes.data < block->bytes.length;
    return is_in_source ? bytes : arena_copy(&block->scratch, bytes ? bytes : "", length);
}

__attribute__((noinline)) static void check_new_value(Gantry *partition, size_t column,
                                                      Value *value)
{
    Transform *transform = partition->transform;
    below(partition, value->kind, COUNT_OF(kinds), "type", "gantry_set");
    if (value_has_bytes(value)) {
        value->bytes = lasting_bytes(partition, value->bytes, value->length);
        /* The digits of a long decimal are checked as any text is. */
        value->kind = value->kind == VALUE_BLOB ? VALUE_BLOB : VALUE_TEXT;
    } else if (value->kind == VALUE_DECIMAL) {
        below(partition, value->scale, NUMBER_WORD_DIGITS + 1, "scale", "gantry_set");
    } else {
        value->length = 0;
    }
    if (value->kind == VALUE_BOOLEAN)
        value->integer = value->integer != 0;
    if (value->kind == VALUE_TIME ? value->integer < 0 || value->integer > DATETIME_DAY
                                  : value->kind >= VALUE_DATE && !datetime_is_in_range(value))
        transform_object(transform, transform->last_emitted,
                         (Objection){transform->outputs[column].name,
                                     "from the plug-in: no such date or time", span_of("")});
}

void gantry_set(Gantry *partition, size_t output_column, GantryValue value)
{
    Transform *transform = during(partition, PHASE_TRANSFORM, __func__);
    if (transform->row_count == 0)
        gantry_fail(partition, "%s needs a row from gantry_emit", __func__);
    Value *cell = transform->values + (transform->row_count - 1) * transform->output_count +
                  below(partition, output_column, transform->output_count, "column", __func__);
    if (cell->integer == value.integer && cell->length == value.length &&
        cell->kind == (ValueKind)value.type)
        return;
    *cell =
        (Value){.integer = value.integer, .length = value.length, .kind = (ValueKind)value.type};
    check_new_value(partition, output_column, cell);
}

void gantry_hand_on(Gantry *partition)
{
    transform_hand_on(during(partition, PHASE_TRANSFORM, __func__));
}

void gantry_reject(Gantry *partition, size_t row, const char *format, ...)
{
    check_turn(partition, row, __func__);
    va_list arguments;
    va_start(arguments, format);
    const char *reason =
        arena_adopt(&partition->transform->work->block->scratch, memory_vprintf(format, arguments));
    va_end(arguments);
    transform_object(partition->transform, row, (Objection){"", reason, span_of("")});
}
