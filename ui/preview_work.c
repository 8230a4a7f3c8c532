/* The child's side of a preview: the plan that a job would make, applied to the first records. */
#include "ui/preview_put.h"

#include "base/path.h"
#include "cli/launch.h"
#include "control/control_file.h"
#include "control/setting_list.h"
#include "format/reject.h"
#include "io/reader.h"
#include "plan/draft_text.h"
#include "plan/match.h"
#include "plan/sample.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { SAMPLE_BYTES = 1 << 20, LONGEST_CELL = 120, MOST_CELLS = 200 };

static void put_text(Draft *draft, const TaskSettings *task)
{
    Dialect dialect = {0};
    Sample sample = {0};
    Error told_later;
    if (layout_apply_settings(task, &draft->source, &draft->arena, &dialect, &told_later) &&
        sample_take(&sample, task, &draft->source, &(DbTable){0}, &dialect, 0, 16 * 1024,
                    &told_later)) {
        Span rest = buffer_span(&sample.text);
        for (size_t i = 0; i < PREVIEW_ROWS && rest.length > 0; i++) {
            const Span line = utf8_head(span_take_line(&rest), PREVIEW_LONGEST_LINE);
            preview_put_line(PREVIEW_TEXT, "%.*s", SPAN_ARGS(line));
        }
    }
    sample_free(&sample);
    for (size_t i = 0; i < task->column_count; i++) {
        const OptionValue *at = &task->columns[i]->values[OPTION_AT];
        if (at->given && dialect.format == FORMAT_FIXED) {
            printf("%c\t%" PRId64 "\t%" PRId64, PREVIEW_CUT, at->number, at->last);
            preview_put_field(span_of(task->columns[i]->name));
            putchar('\n');
        }
    }
}

static void put_value(const Plan *plan, const Value *value, Buffer *cell, Arena *arena)
{
    const bool is_number = value->kind >= VALUE_INTEGER && value->kind <= VALUE_FLOAT;
    buffer_add_char(cell, (char)(value->kind == VALUE_NULL ? CELL_NULL
                                 : is_number               ? CELL_NUMBER
                                                           : CELL_TEXT));
    char *room = buffer_room(cell, NUMBER_TEXT_SIZE + DATETIME_TEXT_SIZE);
    if (value->kind == VALUE_NULL)
        buffer_add_text(cell, "NULL");
    else if (value->kind == VALUE_BOOLEAN)
        buffer_add_text(cell, value->integer ? "true" : "false");
    else if (value->kind >= VALUE_DATE)
        cell->length += datetime_format(value, room);
    else if (is_number && value->kind != VALUE_LONG_DECIMAL)
        cell->length += number_format(value, room);
    else
        buffer_add(cell, plan->format.keeps_bytes ? encoding_decoded(&plan->format.dialect.encoding,
                                                                     value_bytes(value), arena)
                                                  : value_bytes(value));
}

/* A column at a time, since a load stops at a record's first bad value, and this is to show all. */
static void put_row(const Plan *plan, Block *block, size_t record)
{
    RowFormat one = plan->format;
    Buffer cell = {0};
    Record *own = &block->records[record];
    const Record verdict = *own;
    const bool is_broken =
        verdict.fault && (verdict.fault < FAULT_ENCODING || verdict.fault == FAULT_SHORT);
    printf("%c\t%" PRIu64, PREVIEW_ROW, block_position(block, record).line);
    one.column_count = 1;
    for (size_t i = 0; i < MIN(plan->format.column_count, is_broken ? 1 : MOST_CELLS); i++) {
        Value value;
        one.columns = &plan->format.columns[i];
        if (!is_broken) {
            own->fault = FAULT_NONE;
            convert_records(&one, block, record, record + 1, &value);
        }
        cell.length = 0;
        if (own->fault) {
            const Reject reject = reject_explain(&one, block, record, &block->scratch);
            buffer_printf(&cell, "%c%.*s%s", is_broken ? CELL_RECORD : CELL_BAD,
                          SPAN_ARGS(is_broken ? reject.reason : span_of("")),
                          is_broken ? ": " : "");
            buffer_add(&cell, reject.value.data ? reject.value : span_of(""));
        } else {
            put_value(plan, &value, &cell, &block->scratch);
        }
        preview_put_field(utf8_head(buffer_span(&cell), LONGEST_CELL));
    }
    putchar('\n');
    *own = verdict;
    buffer_free(&cell);
}

static void put_first_reject(const Plan *plan, Block *block, size_t record, const char *path)
{
    Buffer text = {0};
    Reject reject = reject_explain(&plan->format, block, record, &block->scratch);
    reject.source = path_name(path);
    reject_format(&reject, &text);
    printf("%c\t%s\n", PREVIEW_NOTE, buffer_text(&text));
    buffer_free(&text);
}

static void put_rows(const Draft *draft)
{
    const Plan *plan = &draft->plan;
    const RowFormat *format = &plan->format;
    Reader reader = reader_start(&draft->source, &format->dialect, plan->layout.data,
                                 format->max_record, format->column_count);
    Value *values =
        memory_zeroed(reader.scanner.block_records * format->column_count + 1, sizeof *values);
    Block block = {0};
    Error error;
    uint64_t records = 0;
    uint64_t rejected = 0;
    while (reader_next(&reader, &block, &error) && block.record_count > 0) {
        arena_reset(&block.scratch);
        convert_records(format, &block, 0, block.record_count, values);
        for (size_t i = 0; i < block.record_count; i++) {
            const Fault fault = block.records[i].fault;
            /* A sample may end inside quotes. */
            if (fault == FAULT_UNCLOSED && draft->is_sample)
                reader.position.offset = draft->source.size;
            if (fault == FAULT_UNCLOSED && draft->is_sample)
                break;
            if (fault_rejects(fault) && rejected++ == 0)
                put_first_reject(plan, &block, i, draft->source.path);
            if (fault != FAULT_EMPTY_ROW && records++ < PREVIEW_ROWS)
                put_row(plan, &block, i);
        }
        if (reader.position.offset == draft->source.size)
            break;
    }
    preview_put_line(PREVIEW_SUMMARY, "%s%s record%s, %s rejected",
                     draft->is_sample ? "a sample of " : "", text_count(records).text,
                     text_plural(records), text_count(rejected).text);
    free(values);
    block_free(&block);
    reader_free(&reader);
}

static void put_plan(const Draft *draft)
{
    const Plan *plan = &draft->plan;
    const LayoutChoice *choice = &plan->layout.choice;
    for (size_t i = 0; choice->formats && i < choice->field_count; i++)
        if (choice->formats[i].is_in_doubt)
            preview_put_line(PREVIEW_NOTE, "%s", choice->formats[i].note);
    for (size_t i = 0; i < MIN(plan->format.column_count, MOST_CELLS); i++)
        preview_put_pair(PREVIEW_COLUMN, plan->format.columns[i].name,
                         type_name(&plan->format.columns[i].type).text);
    put_rows(draft);
}

/* The fields and the columns that found no partner. */
static void put_unmatched(Draft *draft, const TaskSettings *task)
{
    TaskSettings lenient = *task;
    Match *matches;
    Error error;
    const size_t fields = draft->has_layout ? draft->layout.choice.field_count : 0;
    lenient.values[OPTION_EXTRA_FIELDS].text = "ignore";
    const bool matched = fields > 0 && match_columns(&lenient, &draft->layout, draft->table,
                                                     &draft->arena, &matches, &error);
    bool *taken = ARENA_NEW(&draft->arena, bool, fields);
    for (size_t i = 0; i < draft->table->column_count; i++) {
        if (matched && matches[i].field != MATCH_NO_FIELD)
            taken[matches[i].field] = true;
        else if (!draft->table->columns[i].generated)
            preview_put_line(PREVIEW_VACANT, "%s", draft->table->columns[i].name);
    }
    for (size_t i = 0; matched && i < fields; i++)
        if (!taken[i])
            preview_put_pair(PREVIEW_STRAY, arena_printf(&draft->arena, "%zu", i + 1),
                             draft->layout.names[i]);
}

static void put_for_guide(Draft *draft, const Settings *settings, const TaskSettings *task)
{
    if (draft->table && draft->table->exists)
        put_unmatched(draft, task);
    if (!draft->has_layout)
        return;
    preview_put_line(PREVIEW_SETTING, "header=%s", draft->layout.choice.header ? "true" : "false");
    if (draft->layout.choice.skip > 0)
        preview_put_line(PREVIEW_SETTING, "skip=%" PRIu64, draft->layout.choice.skip);
    if (!task->values[OPTION_TARGET].text)
        return;
    Buffer text = {0};
    draft_text_write(draft, settings, task, &text);
    for (Span rest = buffer_span(&text); rest.length > 0;) {
        const Span line = span_cut(&rest, '\n');
        printf("%c\t%.*s\n", PREVIEW_FILE, SPAN_ARGS(line));
    }
    buffer_free(&text);
}

static void put_draft(const PreviewRequest *request, Settings *settings, TaskSettings *task)
{
    Draft draft;
    Error error;
    const char *target = task->values[OPTION_TARGET].text;
    bool ok = draft_open(&draft, task, SAMPLE_BYTES, &error) &&
              (!request->source || draft_suggest_columns(&draft, settings, task, &error));
    if (ok) {
        if (!draft.is_unread)
            put_text(&draft, task);
        preview_put_line(PREVIEW_WAITING, "%s", target ? target : task->values[OPTION_SOURCE].text);
        fflush(stdout);
    }
    ok = ok && draft_plan(&draft, task, &error) &&
         (!draft.is_unread ||
          error_refuse(&error, "%s is a pipe, and a preview takes nothing from one",
                       task->values[OPTION_SOURCE].text));
    if (draft.db)
        preview_put_tables(draft.db, &draft.arena);
    if (draft.has_layout)
        preview_put_line(PREVIEW_TITLE, "%s%s%s",
                         !target               ? ""
                         : draft.table->exists ? "into "
                                               : "into a new table ",
                         target ? arena_printf(&draft.arena, "%s: ", draft.table->name) : "",
                         layout_describe(&draft.layout.choice, &draft.arena));
    if (ok && task->values[OPTION_TRANSFORM].text)
        preview_put_line(PREVIEW_NOTE, "the preview stops before the plug-in; this is its input");
    if (ok)
        put_plan(&draft);
    else
        preview_put_line(PREVIEW_PROBLEM, "%s", error.message);
    if (request->source)
        put_for_guide(&draft, settings, task);
    draft_free(&draft);
}

ExitCode preview_work(const void *context)
{
    const PreviewRequest *request = context;
    Settings settings;
    Diagnostics diagnostics = {0};
    Arena arena = {0};
    if (request->source)
        launch_describe_load(&settings, request->source, "-", &diagnostics);
    else
        control_file_parse(request->text, request->path, &settings, &diagnostics);
    for (size_t i = 0; i < request->setting_count; i++)
        setting_list_apply(&settings, request->settings[i], &diagnostics);
    settings_finish(&settings, &diagnostics);
    for (size_t i = 0; i < diagnostics.count; i++)
        preview_put_pair(PREVIEW_MISTAKE, arena_printf(&arena, "%zu", diagnostics.items[i].line),
                         text_masked(&arena, diagnostics.items[i].message));
    Error error;
    TaskSettings *task =
        request->task ? settings_find_task(&settings, request->task, &error) : NULL;
    task = task ? task : settings.task_count > 0 ? settings.tasks[0] : NULL;
    if (task && request->is_offline)
        task->values[OPTION_TARGET].text = NULL;
    if (task && task->kind == TASK_EXTRACT)
        preview_put_extract(task);
    else if (task && task->values[OPTION_SOURCE].text)
        put_draft(request, &settings, task);
    else
        preview_put_line(PREVIEW_PROBLEM,
                         "there is nothing to show until a [load NAME] section has a source");
    arena_free(&arena);
    diagnostics_free(&diagnostics);
    settings_free(&settings);
    return EXIT_DONE;
}
