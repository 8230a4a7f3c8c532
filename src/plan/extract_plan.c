/* The columns and the layout of an extract's records. */
#include "plan/extract_plan.h"

#include "plan/plan.h"

#include <stdlib.h>

/* A column of the query, by its name or its number. */
static bool find_column(const DbQuery *query, const ColumnSettings *listed, size_t *place,
                        Error *error)
{
    const OptionValue *from = &listed->values[OPTION_FROM];
    const char *name = from->given ? from->text : listed->name;
    Spelling spelling = {.typed = name};
    *place = from->given && name[strspn(name, "0123456789")] == '\0' ? strtoull(name, NULL, 10) - 1
                                                                     : SIZE_MAX;
    for (size_t i = query->column_count; i-- > 0;) {
        text_offer_spelling(&spelling, query->columns[i].name);
        if (strcmp(query->columns[i].name, name) == 0 ||
            (*place == SIZE_MAX && strcasecmp(query->columns[i].name, name) == 0))
            *place = i;
    }
    if (*place < query->column_count)
        return true;
    return spelling.nearest
               ? error_refuse(error, "there is no column %s to extract; did you mean %s?", name,
                              spelling.nearest)
               : error_refuse(error, "there is no column %s to extract", name);
}

static bool make_column(const TaskSettings *task, const ColumnSettings *listed,
                        const DbColumn *found, Arena *arena, Converter *column, Error *error)
{
    const char *format = settings_of_column(task, listed, OPTION_DATE_FORMAT)->text;
    const Type declared = plan_declared_type(listed);
    *column = convert_plain(
        found->type.kind == TYPE_TEXT && type_is_temporal(declared.kind) ? declared : found->type);
    column->name = listed && listed->values[OPTION_FROM].given ? listed->name : found->name;
    column->trim = settings_of_column(task, listed, OPTION_TRIM)->number;
    column->number_style.decimal_mark =
        (char)settings_of_column(task, listed, OPTION_DECIMAL_MARK)->number;
    column->date_style.round = settings_of_column(task, listed, OPTION_ROUND)->number;
    plan_set_null_markers(column, task, listed, arena);
    return plan_set_date_format(column, task, format, error);
}

static int by_position(const void *a, const void *b)
{
    const int64_t first = (*(ColumnSettings *const *)a)->values[OPTION_AT].number;
    const int64_t second = (*(ColumnSettings *const *)b)->values[OPTION_AT].number;
    return (first > second) - (first < second);
}

static bool is_ignored(const ColumnSettings *listed)
{
    return listed && option_is(&listed->values[OPTION_TYPE], "ignore");
}

static bool add_column(const TaskSettings *task, const ColumnSettings *listed, size_t place,
                       Arena *arena, ExtractPlan *plan, Converter *columns, Error *error)
{
    if (is_ignored(listed))
        return true;
    Converter *column = &columns[plan->writer.format.column_count++];
    const bool ok = make_column(task, listed, &plan->query.columns[place], arena, column, error);
    column->field = place;
    return ok;
}

/* `listed` has the settings of each of the query's columns. */
static bool place_fixed(const TaskSettings *task, const ColumnSettings **listed, Arena *arena,
                        ExtractPlan *plan, Converter *columns, Error *error)
{
    Dialect *dialect = &plan->writer.format.dialect;
    ColumnSettings **sorted = ARENA_NEW(arena, ColumnSettings *, task->column_count + 1);
    Cut *cuts = ARENA_NEW(arena, Cut, task->column_count);
    for (size_t i = 0; i < task->column_count; i++)
        sorted[i] = task->columns[i];
    qsort(sorted, task->column_count, sizeof(ColumnSettings *), by_position);
    dialect->cuts = cuts;
    dialect->cut_count = 0;
    for (size_t i = 0, place; i < task->column_count; i++) {
        const OptionValue *at = &sorted[i]->values[OPTION_AT];
        if (is_ignored(sorted[i]))
            continue;
        if (dialect->cut_count > 0 && at->number <= cuts[dialect->cut_count - 1].end)
            return error_refuse(error, "%s: at=%s overlaps another column", sorted[i]->name,
                                at->text);
        cuts[dialect->cut_count++] = (Cut){(uint32_t)at->number - 1, (uint32_t)at->last};
        if (!find_column(&plan->query, sorted[i], &place, error) ||
            !add_column(task, sorted[i], place, arena, plan, columns, error))
            return false;
    }
    for (size_t i = 0; i < plan->query.column_count; i++)
        if (!listed[i])
            plan->left_out = arena_printf(arena, "%s%s%s", plan->left_out ? plan->left_out : "",
                                          plan->left_out ? ", " : "", plan->query.columns[i].name);
    return dialect->cut_count > 0 ||
           error_refuse(error, "format = fixed needs the place of each column, as in %s.at=1-20",
                        plan->query.columns[0].name);
}

static bool plan_columns(const TaskSettings *task, Arena *arena, ExtractPlan *plan, Error *error)
{
    const size_t count = plan->query.column_count;
    const bool is_fixed = plan->writer.format.dialect.format == FORMAT_FIXED;
    const ColumnSettings **listed = ARENA_NEW(arena, const ColumnSettings *, count);
    Converter *columns = ARENA_NEW(arena, Converter, count + task->column_count);
    plan->writer.format.columns = columns;
    for (size_t i = 0, place; i < task->column_count; i++) {
        if (!find_column(&plan->query, task->columns[i], &place, error))
            return false;
        if (listed[place] && !is_fixed)
            return error_refuse(error, "%s and %s are the same column", listed[place]->name,
                                task->columns[i]->name);
        listed[place] = task->columns[i];
    }
    if (is_fixed)
        return place_fixed(task, listed, arena, plan, columns, error);
    for (size_t i = 0; i < count; i++)
        if (!add_column(task, listed[i], i, arena, plan, columns, error))
            return false;
    return plan->writer.format.column_count > 0 || error_refuse(error, "every column is ignored");
}

static bool plan_dialect(const TaskSettings *task, const Db *db, Arena *arena, ExtractPlan *plan,
                         Error *error)
{
    const OptionValue *values = task->values;
    Dialect *dialect = &plan->writer.format.dialect;
    *dialect = (Dialect){.quote = '"', .escape = DIALECT_NONE};
    dialect_set_delimiter(dialect, values[OPTION_DECIMAL_MARK].number == ',' ? ";" : ",");
    encoding_find(values[OPTION_ENCODING].text, &dialect->encoding);
    layout_set_dialect(task, arena, dialect);
    plan->writer.line_end = span_of(dialect->record_length           ? ""
                                    : values[OPTION_LINE_END].number ? "\r\n"
                                                                     : "\n");
    if (!dialect->pass_through || dialect->encoding.kind == ENCODING_UTF8)
        return true;
    if (dialect->encoding.kind == ENCODING_OTHER)
        return error_refuse(error, "pass_through_mode cannot pass on the encoding %s",
                            dialect->encoding.name);
    if (!plan_check_encoding(db, &dialect->encoding, error))
        return false;
    /* Text that is stored in another character set is converted after all. */
    bool keeps_bytes = !db->stores_utf16;
    for (size_t i = 0; i < plan->query.column_count; i++) {
        const char *charset = plan->query.columns[i].charset;
        keeps_bytes &=
            !charset || strcmp(charset, db->driver->name_encoding(&dialect->encoding)) == 0;
    }
    plan->writer.format.keeps_bytes = keeps_bytes;
    plan->query.encoding = keeps_bytes ? &dialect->encoding : NULL;
    return true;
}

/* Spreadsheets take UTF-8 only with a mark, and a name like UTF-16 leaves the order of bytes to
 * one. */
static bool needs_byte_order_mark(const TaskSettings *task, const Dialect *dialect)
{
    const char *name = task->values[OPTION_ENCODING].text;
    const bool names_order = strcasestr(name, "le") || strcasestr(name, "be");
    const bool is_wide = dialect->encoding.unit > 1;
    return dialect->format == FORMAT_SPREADSHEET
               ? is_wide || dialect->encoding.kind == ENCODING_UTF8
               : is_wide && !names_order;
}

static Span take(Buffer *buffer, Arena *arena)
{
    const Span kept = arena_span(arena, buffer_span(buffer));
    buffer_free(buffer);
    return kept;
}

static bool plan_frame(const TaskSettings *task, Arena *arena, ExtractPlan *plan, Error *error)
{
    const OptionValue *values = task->values;
    Writer *writer = &plan->writer;
    const Format format = writer->format.dialect.format;
    Buffer header = {0};
    Buffer frame = {0};
    for (size_t i = 0; i < 2; i++)
        writer->reserved[i] =
            span_of(values[OPTION_STARTSEQ + i].text ? values[OPTION_STARTSEQ + i].text : "");
    if (needs_byte_order_mark(task, &writer->format.dialect))
        encoding_encode(&writer->format.dialect.encoding, span_of(UTF8_BOM), &header);
    const size_t mark = header.length;
    plan->has_header = values[OPTION_HEADER].given
                           ? values[OPTION_HEADER].number
                           : format != FORMAT_FIXED && format != FORMAT_COPY;
    WriterFault fault;
    const bool ok = !plan->has_header || writer_add_header(writer, arena, &header, &fault) ||
                    error_refuse(error, "cannot write the header: %s", fault.reason);
    plan->header = take(&header, arena);
    buffer_add(&frame, span_head(plan->header, mark));
    if (writer->reserved[0].length > 0)
        writer_add_line(writer, writer->reserved[0], &frame);
    buffer_add(&frame, span_from(plan->header, mark));
    plan->opening = take(&frame, arena);
    if (writer->reserved[1].length > 0)
        writer_add_line(writer, writer->reserved[1], &frame);
    plan->closing = take(&frame, arena);
    return ok;
}

static bool check_markers(const Writer *writer, Error *error)
{
    const Dialect *dialect = &writer->format.dialect;
    for (size_t i = 0; i < writer->format.column_count; i++) {
        const Converter *column = &writer->format.columns[i];
        const Span marker = column->null_marker_count > 0 ? column->null_markers[0] : span_of("");
        if (memmem(marker.data, marker.length, dialect->delimiter, dialect->delimiter_length) ||
            block_is_quoted(dialect, marker))
            return error_refuse(error, "null=%.*s would not read as one bare field",
                                SPAN_ARGS(marker));
    }
    return true;
}

bool extract_plan_make(const TaskSettings *task, Db *db, Arena *arena, ExtractPlan *plan,
                       Error *error)
{
    *plan = (ExtractPlan){0};
    plan->is_described = extract_plan_query(task, db, arena, plan, error);
    if (!plan->is_described || !plan_dialect(task, db, arena, plan, error) ||
        !plan_columns(task, arena, plan, error))
        return false;
    writer_prepare(&plan->writer);
    return check_markers(&plan->writer, error) && plan_frame(task, arena, plan, error);
}

const char *extract_plan_describe(const ExtractPlan *plan, Arena *arena)
{
    const RowFormat *format = &plan->writer.format;
    const LayoutChoice layout = {.dialect = format->dialect,
                                 .header = plan->has_header,
                                 .field_count = format->column_count};
    return arena_printf(arena, "from %s%s: %s%s%s", plan->query.table ? "" : "the ", plan->name,
                        layout_describe(&layout, arena),
                        plan->left_out ? "; left out, for want of at: " : "",
                        plan->left_out ? plan->left_out : "");
}

void extract_plan_free(ExtractPlan *plan)
{
    writer_free(&plan->writer);
}
