#include "plan/plan.h"

#include "base/path.h"
#include "format/datetime.h"
#include "format/reject.h"
#include "io/packer.h"
#include "plan/keys.h"
#include "plan/names.h"
#include "plan/plan_transform.h"

const char *plan_operation_name(const TaskSettings *task)
{
    static const char *const names[] = {"insert", "upsert", "update", "delete"};
    return task->kind == TASK_EXTRACT ? "extract" : names[task->values[OPTION_OPERATION].number];
}

static bool find_table(const TaskSettings *task, const char *source, Db *db, Arena *arena,
                       DbTable **table, Error *error)
{
    *table = ARENA_NEW(arena, DbTable, 1);
    const char *named = task->values[OPTION_TABLE].text;
    if (named)
        return db->driver->describe(db, named, arena, *table, error);
    source = strcmp(source, "-") == 0 ? "stdin" : source;
    const bool is_packed = packer_choose(source) != COMPRESSION_NONE;
    const char *stem = path_stem(arena, is_packed ? path_stem(arena, source) : source);
    const char *simple = names_simplify(stem, arena);
    if (!simple[0])
        return error_refuse(error, "\"%s\" gives no name for a table; set table", stem);
    if (!db->driver->describe(db, db_quote_name(arena, stem), arena, *table, error) ||
        (!(*table)->exists && !db->driver->describe(db, simple, arena, *table, error)))
        return false;
    return (*table)->exists || !db->driver->is_server ||
           error_refuse(error, "there is no table %s; to create it, or to load another, set table",
                        (*table)->name);
}

bool plan_find_table(const TaskSettings *task, const char *source, Db *db, Arena *arena,
                     DbTable **table, Error *error)
{
    return find_table(task, source, db, arena, table, error) &&
           (!(*table)->unloadable || error_refuse(error, "%s cannot be loaded, since it is %s",
                                                  (*table)->name, (*table)->unloadable));
}

Type plan_declared_type(const ColumnSettings *column)
{
    Type type = type_of(TYPE_AUTO);
    if (column && column->values[OPTION_TYPE].given)
        type_parse(column->values[OPTION_TYPE].text, &type);
    return type;
}

static bool has_value(const ColumnSettings *column, const char *value)
{
    const OptionValue *given = column ? &column->values[OPTION_VALUE] : NULL;
    return given && given->given && (!value || strcmp(given->text, value) == 0);
}

void plan_set_null_markers(Converter *converter, const TaskSettings *task,
                           const ColumnSettings *column, Arena *arena)
{
    const char *list = settings_of_column(task, column, OPTION_NULL)->text;
    Span *markers = ARENA_NEW(arena, Span, strlen(list) / 2 + 1);
    for (Span rest = span_of(list); rest.length > 0;) {
        const Span marker = span_trim(span_cut(&rest, ','));
        if (marker.length > 0)
            markers[converter->null_marker_count++] = marker;
    }
    converter->null_markers = markers;
}

static NumberStyle number_style_of(const TaskSettings *task, const ColumnSettings *column,
                                   const FieldFormat *found)
{
    const OptionValue *decimal = settings_of_column(task, column, OPTION_DECIMAL_MARK);
    const OptionValue *thousands = settings_of_column(task, column, OPTION_THOUSANDS_MARK);
    NumberStyle style = {
        (char)(decimal->given || !found->decimal_mark ? decimal->number : found->decimal_mark),
        (char)(!thousands->given                   ? found->thousands_mark
               : thousands->number == DIALECT_NONE ? 0
                                                   : thousands->number),
        settings_of_column(task, column, OPTION_ROUND)->number,
    };
    /* What is set goes before what was found. */
    if (style.thousands_mark == style.decimal_mark && thousands->given)
        style.decimal_mark = style.thousands_mark == '.' ? ',' : '.';
    else if (style.thousands_mark == style.decimal_mark)
        style.thousands_mark = '\0';
    return style;
}

bool plan_set_date_format(Converter *converter, const TaskSettings *task, const char *format,
                          Error *error)
{
    const TypeKind kind = converter->type.kind;
    if (format && type_is_temporal(kind) && datetime_format_has_date(format) == (kind != TYPE_TIME))
        converter->date_style.format = format;
    /* The task's format is for the columns that it suits. A column's own must suit it. */
    return converter->date_style.format || format == task->values[OPTION_DATE_FORMAT].text ||
           error_refuse(error, "%s: the format %s does not suit its type, %s; set its type",
                        converter->name, format, type_kind_name(kind));
}

static bool set_date_format(Converter *converter, const TaskSettings *task,
                            const ColumnSettings *column, const FieldFormat *found, Error *error)
{
    const char *format = settings_of_column(task, column, OPTION_DATE_FORMAT)->text;
    const TypeKind kind = converter->type.kind;
    const bool is_own = column && column->values[OPTION_DATE_FORMAT].given;
    const bool has_dates = type_is_temporal(kind) && kind != TYPE_TIME;
    if (has_dates && found->date_format && !is_own &&
        (!format || !found->date_format[0] || !datetime_format_has_date(format))) {
        converter->date_style.format = found->date_format[0] ? found->date_format : NULL;
        return true;
    }
    return plan_set_date_format(converter, task, format, error);
}

static bool set_constant(Converter *converter, const char *source, const ColumnSettings *column,
                         Arena *arena, Error *error)
{
    converter->origin = has_value(column, "$line") ? ORIGIN_LINE : ORIGIN_CONSTANT;
    if (converter->origin == ORIGIN_LINE)
        return converter->type.kind == TYPE_TEXT || type_is_number(converter->type.kind) ||
               error_refuse(error, "%s cannot hold a line number", converter->name);
    if (!source && has_value(column, "$file")) {
        converter->origin = ORIGIN_FIRST_FILE;
        return true;
    }
    const char *text =
        has_value(column, "$file") ? path_name(source) : column->values[OPTION_VALUE].text;
    /* The task's formats describe the source, not the control file. */
    Converter reading = *converter;
    if (!column->values[OPTION_DATE_FORMAT].given)
        reading.date_style.format = NULL;
    if (!column->values[OPTION_DECIMAL_MARK].given)
        reading.number_style = convert_plain(reading.type).number_style;
    const Fault fault = convert_text(&reading, span_of(text), true, arena, &converter->constant);
    return !fault || error_refuse(error, "%s: value=%s: %s", converter->name, text,
                                  reject_reason(&reading, fault, arena));
}

static FieldFormat found_for(const Layout *layout, const Match *match)
{
    return layout->choice.formats && match->field != MATCH_NO_FIELD
               ? layout->choice.formats[match->field]
               : (FieldFormat){0};
}

static bool make_converter(const TaskSettings *task, const char *source, const DbColumn *column,
                           const Match *match, const FieldFormat *found, Arena *arena,
                           Converter *converter, Error *error)
{
    const ColumnSettings *settings = match->settings;
    *converter = (Converter){
        .name = column->name,
        .field = (size_t)match->field,
        .required = column->not_null,
        .trim = settings_of_column(task, settings, OPTION_TRIM)->number,
        .refuses_codes = task->values[OPTION_SAMPLE].number > 0 && type_is_number(found->type.kind),
        .number_style = number_style_of(task, settings, found),
        .date_style = {.round = settings_of_column(task, settings, OPTION_ROUND)->number,
                       .zone = settings_of_column(task, settings, OPTION_TIME_ZONE)->zone,
                       .target_zone = task->target_zone},
    };
    if (column->generated)
        return error_refuse(error, "%s is a generated column, and cannot be loaded", column->name);
    const Type declared = plan_declared_type(settings);
    if (!type_merge(&declared, &column->type, &converter->type))
        return error_refuse(error, "%s is listed as %s, but the table declares it %s", column->name,
                            type_name(&declared).text, column->declared);
    plan_set_null_markers(converter, task, settings, arena);
    return set_date_format(converter, task, settings, found, error) &&
           (!has_value(settings, NULL) || set_constant(converter, source, settings, arena, error));
}

Type plan_new_type(const Layout *layout, const Match *match)
{
    Type type = plan_declared_type(match->settings);
    if (type.kind == TYPE_AUTO)
        type = found_for(layout, match).type;
    return type.kind != TYPE_AUTO
               ? type
               : type_of(has_value(match->settings, "$line") ? TYPE_INTEGER : TYPE_TEXT);
}

static void define_new_columns(DbTable *table, const Layout *layout, const Match *matches,
                               const Db *db, Arena *arena)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const Type type = plan_new_type(layout, &matches[i]);
        table->columns[i] = db->driver->define_column(db, table->columns[i].name, &type, arena);
    }
}

bool plan_check_encoding(const Db *db, const Encoding *encoding, Error *error)
{
    return !db->driver->name_encoding || db->driver->name_encoding(encoding) ||
           error_refuse(error,
                        "the database does not know the encoding %s; leave out "
                        "pass_through_mode, and gantry converts the text",
                        encoding->name);
}

/* Text keeps its bytes, unless the target stores UTF-16. A server reads constants as it does that.
 */
static bool pass_text_through(const Db *db, Arena *arena, Plan *plan, Converter *converters,
                              Error *error)
{
    const Encoding *encoding = &plan->format.dialect.encoding;
    if (!plan->format.dialect.pass_through || encoding->kind == ENCODING_UTF8 || db->stores_utf16)
        return true;
    plan->format.keeps_bytes = true;
    if (!db->driver->name_encoding)
        return true;
    plan->shape.encoding = memcpy(ARENA_NEW(arena, Encoding, 1), encoding, sizeof *encoding);
    if (!plan_check_encoding(db, encoding, error))
        return false;
    for (Converter *column = converters; column < converters + plan->format.column_count;
         column++) {
        Buffer bytes = {0};
        const bool is_text = column->origin == ORIGIN_CONSTANT &&
                             column->constant.kind == VALUE_TEXT &&
                             !(column->type.quirks & QUIRK_WIDE);
        const bool ok =
            (!is_text || encoding_encode(encoding, value_bytes(&column->constant), &bytes)) &&
            encoding_encode(encoding, span_of(is_text ? "" : column->name), &bytes);
        if (is_text)
            column->constant = value_of_bytes(VALUE_TEXT, arena_span(arena, buffer_span(&bytes)));
        buffer_free(&bytes);
        if (!ok)
            return error_refuse(error, "%s cannot be written in the encoding %s", column->name,
                                encoding->name);
    }
    return true;
}

/* `source` is NULL where each record has its own. */
static bool add_converters(const TaskSettings *task, const char *source, const Match *matches,
                           const DbKey *key, const Db *db, Arena *arena, Plan *plan, Error *error)
{
    const DbTable *table = plan->table;
    const DbOperation operation = plan->shape.operation;
    Converter *converters = ARENA_NEW(arena, Converter, table->column_count);
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        if (operation == DB_DELETE && key->column_count > 0 && !keys_include(key, i))
            continue;
        if (matches[i].field != MATCH_NO_FIELD || has_value(matches[i].settings, NULL)) {
            plan->shape.columns[count] = column;
            const FieldFormat found = found_for(&plan->layout, &matches[i]);
            if (!make_converter(task, source, column, &matches[i], &found, arena,
                                &converters[count], error))
                return false;
            converters[count++].required |= operation == DB_UPSERT && keys_include(key, i);
        } else if (operation <= DB_UPSERT && column->not_null && !column->has_default &&
                   !column->generated) {
            return error_refuse(error,
                                "the source has nothing for %s, which is NOT NULL and has no "
                                "default; set %s.from or %s.value",
                                column->name, column->name, column->name);
        }
    }
    plan->format.columns = converters;
    plan->format.column_count = plan->shape.column_count = count;
    if (count == 0 && operation != DB_DELETE)
        return error_refuse(error, "no field goes into any column of %s", table->name);
    return pass_text_through(db, arena, plan, converters, error);
}

RowFormat plan_row_format(const TaskSettings *task, const Layout *layout)
{
    const size_t fields = layout->choice.field_count;
    const OptionValue *strays = &task->values[OPTION_STRAY_ROWS];
    const bool loads_empty_rows = option_is(&task->values[OPTION_EMPTY_ROWS], "load");
    /* So that an extract is loaded again whole. */
    const bool loads_strays = strays->given ? option_is(strays, "load") : loads_empty_rows;
    return (RowFormat){
        .dialect = layout->choice.dialect,
        .field_count = fields,
        .spare_fields = layout->choice.spare_fields,
        .provenance = layout->provenance,
        .max_record = (size_t)task->values[OPTION_MAX_RECORD].number,
        .load_empty_rows = fields > 0 && loads_empty_rows,
        .strays = layout->choice.strays,
        .stray_fault = loads_strays                ? FAULT_NONE
                       : option_is(strays, "skip") ? FAULT_DISCARDED
                                                   : FAULT_STRAY,
    };
}

bool plan_make(const TaskSettings *task, const char *source, const Layout *layout, DbTable *table,
               const Db *db, Arena *arena, Plan *plan, Error *error)
{
    const size_t fields = layout->choice.field_count;
    *plan = (Plan){
        .layout = *layout,
        .table = table,
        .format = plan_row_format(task, layout),
        .shape = {.table = table, .operation = (DbOperation)task->values[OPTION_OPERATION].number},
    };
    plan->skips_duplicates =
        plan->shape.operation == DB_INSERT && option_is(&task->values[OPTION_ON_DUPLICATE], "skip");
    if (!table->exists && plan->shape.operation > DB_UPSERT)
        return error_refuse(error, "there is no table %s to %s", table->name,
                            plan_operation_name(task));
    if (!table->exists && !table->creatable)
        return error_refuse(error, "there is no table %s, and this role may not create it",
                            table->name);
    if (fields == 0)
        return table->exists || error_refuse(error, "%s has no record to make the table %s from",
                                             source, table->name);
    if (task->values[OPTION_TRANSFORM].text)
        return plan_transform_inputs(task, source, layout, table, db, arena, plan, error);
    Match *matches;
    if (!match_columns(task, layout, table, arena, &matches, error))
        return false;
    if (!table->exists)
        define_new_columns(table, layout, matches, db, arena);
    plan->shape.columns = ARENA_NEW(arena, const DbColumn *, table->column_count);
    DbKey key;
    return keys_find(task, table, arena, &key, error) &&
           add_converters(task, layout->provenance.records ? NULL : source, matches, &key, db,
                          arena, plan, error) &&
           keys_apply(&key, arena, plan, error);
}
