/* A plug-in's output rows, checked against the table and added to a lane. */
#include "job/transform_state.h"

#include "base/clock.h"
#include "format/reject.h"
#include "format/spell.h"

enum { MOST_BYTES_OF_A_BLOCK = 1 << 30 };

static Record *record_of(const Transform *transform, size_t row)
{
    return &transform->work->block->records[transform->records[row]];
}

void transform_object(Transform *transform, size_t row, Objection objection)
{
    Block *block = transform->work->block;
    if (record_of(transform, row)->fault)
        return;
    record_of(transform, row)->fault = FAULT_PLUGIN;
    RESERVE(block->objections, block->objection_capacity, block->record_count);
    block->objections[transform->records[row]] = objection;
}

void transform_settle(Transform *transform, size_t row)
{
    for (; transform->settled < row; transform->settled++, transform->has_output = false) {
        Record *record = record_of(transform, transform->settled);
        if (!record->fault && !transform->has_output)
            record->fault = FAULT_DISCARDED;
        lane_end_group(transform->work->lane, !record->fault);
    }
}

static void refuse_value(Transform *transform, size_t row, const Converter *column,
                         const Value *value, Fault fault)
{
    Arena *arena = &transform->work->block->scratch;
    const char *reason =
        arena_printf(arena, "from the plug-in: %s", reject_reason(column, fault, arena));
    transform_object(transform, row, (Objection){column->name, reason, spell_in(value, arena)});
}

static void take_row(Transform *transform, size_t row, const Value *values)
{
    const TransformWork *work = transform->work;
    const Plan *plan = work->plan;
    const Value *input = transform->input_rows[row];
    transform_settle(transform, row);
    const Record *record = record_of(transform, row);
    for (size_t i = 0; i < plan->shape.column_count && !record->fault; i++) {
        const Converter *column = &plan->outputs[i];
        const Value *value = &values[column->field];
        const size_t from = transform->kept_from[column->field];
        const bool is_unchanged = from != GANTRY_NONE && value->kind == VALUE_TEXT &&
                                  input[transform->places[from]].kind == VALUE_TEXT &&
                                  value->bytes == input[transform->places[from]].bytes &&
                                  value->length == input[transform->places[from]].length;
        const Fault fault = convert_value(column, value, is_unchanged, &work->block->scratch,
                                          &transform->checked[i]);
        if (fault)
            refuse_value(transform, row, column, value, fault);
    }
    if (record->fault)
        return;
    transform->has_output = true;
    if (work->driver)
        lane_add_row(work->lane, work->driver, &plan->shape, transform->checked,
                     &work->block->scratch);
}

void transform_hand_on(Transform *transform)
{
    const double start = clock_now();
    for (size_t i = 0; i < transform->row_count; i++)
        take_row(transform, transform->origins[i], transform->values + i * transform->output_count);
    transform->row_count = 0;
    transform->own_seconds += clock_now() - start;
    if (transform->work->lane->rows.length > MOST_BYTES_OF_A_BLOCK)
        plugin_escape(&transform->plugin, "it made over 1 GB of rows from one block of the source");
}
