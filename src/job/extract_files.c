#include "job/extract_files.h"

#include "base/path.h"
#include "format/spell.h"

#include <unistd.h>

enum { LONGEST_VALUE = 201 };

static void prepare_csv(ExtractFiles *files)
{
    const RowFormat *format = &files->plan->writer.format;
    Converter *columns = ARENA_NEW(&files->arena, Converter, format->column_count);
    for (size_t i = 0; i < format->column_count; i++) {
        columns[i] = convert_plain(format->columns[i].type);
        columns[i].name = format->columns[i].name;
        columns[i].field = format->columns[i].field;
    }
    files->csv = (Writer){.format = {.dialect = {",", 1, '"', DIALECT_NONE, .pass_through = true},
                                     .keeps_bytes = true,
                                     .columns = columns,
                                     .column_count = format->column_count},
                          .line_end = span_of("\n"),
                          .takes_any_bytes = true};
    writer_prepare(&files->csv);
    writer_add_header(&files->csv, &files->arena, &files->text, &(WriterFault){0});
    files->csv_header = arena_span(&files->arena, buffer_span(&files->text));
}

bool extract_files_open(ExtractFiles *files, Task *task, const ExtractPlan *plan, Error *error)
{
    *files = (ExtractFiles){.task = task, .plan = plan, .journal = {.fd = -1}};
    prepare_csv(files);
    const Mark none = {.sizes = {MARK_UNWRITTEN, MARK_UNWRITTEN, MARK_UNWRITTEN}};
    const char *name = arena_printf(&files->arena, "%td.rejects", task - task->job->tasks + 1);
    uint64_t kept;
    if (!status_output_open(&files->outputs, task, &none, error) ||
        !journal_open(&files->journal, path_join(&files->arena, task->job->folder.path, name), NULL,
                      NULL, &kept, error))
        return false;
    const LayoutChoice layout = {.dialect = files->csv.format.dialect,
                                 .header = true,
                                 .field_count = files->csv.format.column_count,
                                 .partitioning = partition_by_stripes(plan->partition_count, 0)};
    const JournalSource source = {span_of(plan->name), span_of(""),
                                  span_of(layout_store(&layout, &files->arena)), files->csv_header};
    journal_encode_source(0, &source, &files->entries);
    pthread_mutex_lock(&task->job->lock);
    task->status->journal = task_status_text(task, name);
    pthread_mutex_unlock(&task->job->lock);
    return true;
}

static bool open_file(ExtractFiles *files, StatusFile file, Error *error)
{
    return files->outputs.mark.on[file] ||
           (status_output_check(files->task, file, error) &&
            status_output_switch(&files->outputs, file, true, error));
}

/* Few extracts can reject anything, and a .ERR of this name may hold a load's rejects. So it is
 * written only when asked for by name, or needed. */
bool extract_files_switch(ExtractFiles *files, const bool on[STATUS_FILE_COUNT], Error *error)
{
    Task *task = files->task;
    pthread_mutex_lock(&task->job->lock);
    const bool is_due = task_option(task, OPTION_CREATE_ERR)->given;
    pthread_mutex_unlock(&task->job->lock);
    bool ok = status_output_flush(&files->outputs, error);
    for (StatusFile file = 0; ok && file < STATUS_FILE_COUNT; file++) {
        files->wanted[file] = on[file] && !task->job->options.dry_run;
        ok = files->wanted[file] ? (file == STATUS_ERR && !is_due) || open_file(files, file, error)
                                 : status_output_switch(&files->outputs, file, false, error);
    }
    return ok;
}

static bool add(ExtractFiles *files, StatusFile file, Span header, Span bytes, Error *error)
{
    files->outputs.header = header;
    return !files->wanted[file] || bytes.length == 0 ||
           (open_file(files, file, error) &&
            status_output_add(&files->outputs, file, bytes, error));
}

static void point_at_column(ExtractFiles *files, const Value *row, const WriterFault *fault,
                            Reject *reject)
{
    const Converter *column = &files->csv.format.columns[fault->column];
    const Value *value = &row[column->field];
    reject->column = span_of(column->name);
    reject->field = (uint32_t)fault->column + 1;
    reject->value = span_head(spell_in(value, &files->scratch), LONGEST_VALUE);
    if (fault->hint)
        reject->hint = span_of(arena_printf(&files->scratch, "%s.%s", column->name, fault->hint));
}

bool extract_files_reject(ExtractFiles *files, const Value *row, const WriterFault *fault,
                          Reject *reject, Error *error)
{
    arena_reset(&files->scratch);
    files->text.length = 0;
    writer_add_row(&files->csv, row, &files->text, &(WriterFault){0});
    reject->code = fault->code;
    reject->source = files->plan->name;
    reject->reason = span_of(fault->reason);
    reject->bytes = arena_span(&files->scratch, buffer_span(&files->text));
    reject->length = reject->bytes.length;
    if (fault->column != SIZE_MAX)
        point_at_column(files, row, fault, reject);
    journal_encode(reject, &files->entries);
    files->text.length = 0;
    reject_format(reject, &files->text);
    buffer_add_char(&files->text, '\n');
    return add(files, STATUS_ERR, files->csv_header, reject->bytes, error) &&
           add(files, STATUS_MES, span_of(""), buffer_span(&files->text), error);
}

bool extract_files_advance(ExtractFiles *files, Span records, uint64_t rows_seen, Error *error)
{
    if (files->entries.length > 0)
        journal_encode(
            &(Reject){.code = (Fault)JOURNAL_WATERMARK, .at = {rows_seen + 1, rows_seen + 1}},
            &files->entries);
    const bool ok = journal_append(&files->journal, buffer_span(&files->entries), error) &&
                    add(files, STATUS_SUC, files->plan->header, records, error) &&
                    status_output_flush(&files->outputs, error);
    files->entries.length = 0;
    return ok;
}

void extract_files_close(ExtractFiles *files, bool keeps_successes)
{
    const Output *successes = &files->outputs.files[STATUS_SUC];
    if (!keeps_successes && successes->path && truncate(successes->path, 0) != 0)
        task_log(files->task, true, "cannot empty %s: %m", successes->path);
    status_output_close(&files->outputs);
    journal_close(&files->journal);
    writer_free(&files->csv);
    buffer_free(&files->entries);
    buffer_free(&files->text);
    arena_free(&files->scratch);
    arena_free(&files->arena);
}
