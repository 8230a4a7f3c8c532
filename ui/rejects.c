#include "ui/rejects.h"

#include "format/scan.h"

#include <stdlib.h>
#include <sys/param.h>

static bool passes(const Group *group, const char *task, const char *filter)
{
    bool found = strcasestr(group->column.data, filter) || strcasestr(group->reason.data, filter) ||
                 strcasestr(task, filter);
    for (size_t i = 0; !found && i < group->value_count; i++)
        found = strcasestr(group->values[i].text.data, filter);
    return found;
}

static int largest_first(const void *a, const void *b)
{
    const Group *first = *(Group *const *)a;
    const Group *second = *(Group *const *)b;
    if (first->is_obstacle != second->is_obstacle)
        return first->is_obstacle ? 1 : -1;
    if (first->count != second->count)
        return first->count > second->count ? -1 : 1;
    if (first->task != second->task)
        return first->task < second->task ? -1 : 1;
    return first->members[0].order < second->members[0].order ? -1 : 1;
}

static void make_rows(Rejects *rejects, const RunRow *row, const char *filter)
{
    const RunStatus *run = &row->run->status;
    for (size_t i = 0; i < rejects->index.group_count; i++) {
        Group *group = rejects->index.groups[i];
        if (row->task != RUNS_WHOLE_JOB && group->task != (size_t)row->task)
            continue;
        rejects->total += group->is_obstacle ? 0 : group->count;
        if (!passes(group, run->task_count > 1 ? run->tasks[group->task].name : "", filter))
            continue;
        RESERVE(rejects->rows, rejects->row_capacity, rejects->row_count + 1);
        rejects->rows[rejects->row_count++] = group;
    }
    if (rejects->row_count > 0)
        qsort(rejects->rows, rejects->row_count, sizeof(Group *), largest_first);
}

static void select_row(Rejects *rejects, size_t row)
{
    Group *group = row < rejects->row_count ? rejects->rows[row] : NULL;
    rejects->member = group == rejects->group ? rejects->member : 0;
    rejects->group = group;
    rejects->selected = row;
}

const Correction *rejects_find_correction(const Rejects *rejects, size_t task, uint64_t entry)
{
    for (size_t i = rejects->correction_count; i-- > 0;) {
        const Correction *correction = &rejects->corrections[i];
        if (correction->task == task && correction->entry == entry &&
            strcmp(correction->run, rejects->index.run) == 0)
            return correction;
    }
    return NULL;
}

Span rejects_decode(const Specimen *specimen, Span bytes, Arena *arena)
{
    return span_without_line_end(
        encoding_decoded(&specimen->layout.dialect.encoding, bytes, arena));
}

Span rejects_field(Specimen *specimen, size_t field)
{
    const Dialect *dialect = &specimen->layout.dialect;
    const Encoding *encoding =
        dialect_decodes_fields(dialect) ? &dialect->encoding : &(Encoding){0};
    const char *start = specimen->record.bytes.data;
    const Span raw = block_raw_field(&specimen->record, dialect, 0, field);
    const Span before =
        encoding_decoded(encoding, (Span){start, (size_t)(raw.data - start)}, &specimen->arena);
    return span_head(span_from(specimen->text, MIN(before.length, specimen->text.length)),
                     encoding_decoded(encoding, raw, &specimen->arena).length);
}

static void read_specimen(Rejects *rejects, const RunStatus *run)
{
    Specimen *specimen = &rejects->specimen;
    const Group *group = rejects->group;
    arena_reset(&specimen->arena);
    specimen->task = group->task;
    specimen->entry = group->members[rejects->member].entry;
    specimen->present = reject_index_read(&rejects->index, run, group, rejects->member,
                                          &specimen->arena, &specimen->reject, &specimen->source);
    if (!specimen->present)
        return;
    const Correction *correction = rejects_find_correction(rejects, group->task, specimen->entry);
    specimen->corrected = correction != NULL;
    if (correction)
        specimen->reject.bytes = correction->bytes;
    specimen->has_fields = layout_unpack(arena_span(&specimen->arena, specimen->source.layout).data,
                                         &specimen->arena, &specimen->layout);
    if (!specimen->has_fields)
        specimen->layout = (LayoutChoice){0};
    const Span header = specimen->source.header;
    const Span names = span_from(header, encoding_read_mark(header, &(Encoding){0}));
    specimen->text = rejects_decode(specimen, specimen->reject.bytes, &specimen->arena);
    specimen->header_text = rejects_decode(specimen, names, &specimen->arena);
    if (!specimen->has_fields)
        return;
    scan_record_in(&specimen->layout.dialect, names, &specimen->header);
    scan_record_in(&specimen->layout.dialect, specimen->reject.bytes, &specimen->record);
    specimen->has_fields =
        specimen->record.record_count > 0 && block_field_count(&specimen->record, 0) > 0;
}

bool rejects_follow(Rejects *rejects, const RunRow *row, const char *filter)
{
    const bool more = row && reject_index_follow(&rejects->index, &row->run->status);
    Specimen *specimen = &rejects->specimen;
    if (rejects->generation != rejects->index.generation) {
        rejects->generation = rejects->index.generation;
        rejects->group = NULL;
        rejects->is_chosen = specimen->present = false;
    }
    rejects->row_count = rejects->total = 0;
    if (row)
        make_rows(rejects, row, filter);
    size_t selected = 0;
    for (size_t i = 0; rejects->is_chosen && i < rejects->row_count; i++)
        selected = rejects->rows[i] == rejects->group ? i : selected;
    select_row(rejects, selected);
    Group *group = rejects->group;
    if (!group || !row) {
        specimen->present = false;
        return more;
    }
    /* Only while the first is in view, or the record would change under the operator. */
    if (!more && rejects->member == 0 &&
        !(rejects->is_chosen && specimen->present && specimen->entry == group->members[0].entry))
        reject_index_sort(group);
    if (!specimen->present || specimen->task != group->task ||
        specimen->entry != group->members[rejects->member].entry)
        read_specimen(rejects, &row->run->status);
    return more;
}

void rejects_move(Rejects *rejects, long rows)
{
    rejects->is_chosen = true;
    select_row(rejects,
               (size_t)MAX(MIN((long)rejects->selected + rows, (long)rejects->row_count - 1), 0));
}

bool rejects_step(Rejects *rejects, long records)
{
    const size_t before = rejects->member;
    rejects->is_chosen = true;
    if (rejects->group)
        rejects->member =
            (size_t)MAX(MIN((long)before + records, (long)rejects->group->count - 1), 0);
    return rejects->member != before;
}

void rejects_keep_correction(Rejects *rejects)
{
    RESERVE(rejects->corrections, rejects->correction_capacity, rejects->correction_count + 1);
    rejects->corrections[rejects->correction_count++] = rejects->pending;
    rejects->specimen.present = false;
}

Span rejects_field_name(Specimen *specimen, size_t field)
{
    const Block *header = &specimen->header;
    if (header->record_count > 0 && field < block_field_count(header, 0))
        return span_trim(
            block_field(header, &specimen->layout.dialect, 0, field, &specimen->arena));
    return field + 1 == specimen->reject.field ? specimen->reject.column : span_of("");
}

void rejects_free(Rejects *rejects)
{
    reject_index_free(&rejects->index);
    free(rejects->rows);
    free(rejects->corrections);
    arena_free(&rejects->lasting);
    arena_free(&rejects->specimen.arena);
    block_free(&rejects->specimen.record);
    block_free(&rejects->specimen.header);
}
