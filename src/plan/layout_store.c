/* A layout as the ledger keeps it: JSON, which must stay readable by every later release. */
#include "plan/layout.h"

#include <jansson.h>

#define STORED_FORM "{s:s, s:i, s:i, s:I, s:b, s:i, s:i, s:i, s:o}"
#define FORMAT_FORM "{s:i, s:s?, s:i, s:i}"
#define STRAY_FORM "[iII]"
#define KEY_PART_FORM "{s:i, s:s, s:i, s:i, s:i, s:b, s:s}"

static json_t *pack_key(const Partitioning *partitioning)
{
    json_t *key = json_array();
    for (size_t i = 0; i < partitioning->key_count; i++) {
        const Converter *part = &partitioning->key[i];
        json_array_append_new(
            key, memory_checked(json_pack(
                     KEY_PART_FORM, "field", (int)part->field, "type",
                     type_kind_name(part->type.kind), "scale", part->type.scale, "decimal_mark",
                     part->number_style.decimal_mark, "thousands_mark",
                     part->number_style.thousands_mark, "round", part->number_style.round,
                     "date_format", part->date_style.format ? part->date_style.format : "")));
    }
    return key;
}

static json_t *pack_strays(Strays strays)
{
    json_t *packed = json_array();
    for (const Stray *stray = strays.items; stray < strays.items + strays.count; stray++)
        json_array_append_new(packed,
                              json_pack(STRAY_FORM, (int)stray->kind, (json_int_t)stray->length,
                                        (json_int_t)stray->hash));
    return packed;
}

/* Each of these keys is there only where its value is not the usual one. */
static json_t *pack_details(const LayoutChoice *choice)
{
    const Dialect *dialect = &choice->dialect;
    json_t *details = json_object();
    const struct {
        const char *key;
        size_t value;
    } numbers[] = {{"format", dialect->format},
                   {"padded", dialect->padded},
                   {"record_length", dialect->record_length},
                   {"pass_through", dialect->pass_through},
                   {"lacks_first_name", choice->lacks_first_name},
                   {"spare_fields", choice->spare_fields}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].value)
            json_object_set_new(details, numbers[i].key,
                                json_integer((json_int_t)numbers[i].value));
    if (dialect->encoding.kind != ENCODING_UTF8)
        json_object_set_new(details, "encoding", json_string(dialect->encoding.name));
    json_t *cuts = json_array();
    json_t *formats = json_array();
    for (size_t i = 0; i < dialect->cut_count; i++)
        json_array_append_new(
            cuts, json_pack("[ii]", (int)dialect->cuts[i].first, (int)dialect->cuts[i].end));
    for (size_t i = 0; choice->formats && i < choice->field_count; i++) {
        const FieldFormat *format = &choice->formats[i];
        if (format->date_format || format->decimal_mark == ',' || format->thousands_mark)
            json_array_append_new(formats, json_pack(FORMAT_FORM, "field", (int)i, "date_format",
                                                     format->date_format, "decimal_mark",
                                                     format->decimal_mark, "thousands_mark",
                                                     format->thousands_mark));
    }
    if (json_array_size(cuts) > 0)
        json_object_set(details, "cuts", cuts);
    if (json_array_size(formats) > 0)
        json_object_set(details, "formats", formats);
    json_decref(cuts);
    json_decref(formats);
    return details;
}

Hash layout_signature(const Layout *layout, Arena *arena)
{
    json_t *details = pack_details(&layout->choice);
    const char *more =
        json_object_size(details) ? arena_adopt(arena, memory_checked(json_dumps(details, 0))) : "";
    json_decref(details);
    const Dialect *dialect = &layout->choice.dialect;
    const Span header = dialect->encoding.kind == ENCODING_UTF8
                            ? layout->header
                            : encoding_decoded_start(&dialect->encoding, layout->header, arena);
    const bool is_usual = dialect->quote == '"' && dialect->escape == DIALECT_NONE;
    return hash_of(span_of(arena_printf(
        arena, "%s %zu %.*s%s%s", dialect->delimiter, layout->choice.field_count,
        SPAN_ARGS(span_without_line_end(header)), more,
        is_usual ? "" : arena_printf(arena, " %d %d", dialect->quote, dialect->escape))));
}

const char *layout_store(const LayoutChoice *choice, Arena *arena)
{
    const Dialect *dialect = &choice->dialect;
    const Partitioning *partitioning = &choice->partitioning;
    json_t *stored = memory_checked(
        json_pack(STORED_FORM, "delimiter", dialect->delimiter, "quote", dialect->quote, "escape",
                  dialect->escape, "skip", (json_int_t)choice->skip, "header", choice->header,
                  "fields", (int)choice->field_count, "partitions", (int)partitioning->count,
                  "stripe_bits", (int)partitioning->stripe_bits, "key", pack_key(partitioning)));
    json_t *details = pack_details(choice);
    const NamedTypes *table = &choice->plugin_table;
    if (partitioning->run_bits > 0)
        json_object_set_new(details, "run_bits", json_integer(partitioning->run_bits));
    if (table->count > 0)
        json_object_set_new(details, "plugin_table", json_array());
    for (size_t i = 0; i < table->count; i++)
        json_array_append_new(
            json_object_get(details, "plugin_table"),
            json_pack("[ss]", table->items[i].name, type_name(&table->items[i].type).text));
    if (choice->strays.count > 0)
        json_object_set_new(details, "strays", pack_strays(choice->strays));
    json_object_update(stored, details);
    json_decref(details);
    const char *text = arena_adopt(arena, memory_checked(json_dumps(stored, JSON_COMPACT)));
    json_decref(stored);
    return text;
}

static bool unpack_key_part(json_t *stored, size_t field_count, Arena *arena, Converter *part)
{
    const char *type, *format;
    int field, scale, decimal_mark, thousands_mark, round;
    if (json_unpack(stored, KEY_PART_FORM, "field", &field, "type", &type, "scale", &scale,
                    "decimal_mark", &decimal_mark, "thousands_mark", &thousands_mark, "round",
                    &round, "date_format", &format) != 0)
        return false;
    TypeKind kind = 0;
    while (kind < TYPE_KIND_COUNT && strcmp(type, type_kind_name(kind)) != 0)
        kind++;
    *part =
        (Converter){.field = (size_t)field,
                    .type = type_of(kind),
                    .number_style = {(char)decimal_mark, (char)thousands_mark, round},
                    .date_style = {format[0] ? arena_strdup(arena, format) : NULL, .round = round}};
    part->type.scale = scale;
    return kind < TYPE_KIND_COUNT && part->field < field_count;
}

static size_t number_in(const json_t *object, const char *key)
{
    return (size_t)json_integer_value(json_object_get(object, key));
}

static bool unpack_details(const json_t *stored, Arena *arena, LayoutChoice *choice)
{
    Dialect *dialect = &choice->dialect;
    const json_t *cuts = json_object_get(stored, "cuts");
    const json_t *listed = json_object_get(stored, "formats");
    const char *encoding = json_string_value(json_object_get(stored, "encoding"));
    dialect->format = (Format)number_in(stored, "format");
    dialect->padded = number_in(stored, "padded");
    dialect->record_length = number_in(stored, "record_length");
    dialect->pass_through = number_in(stored, "pass_through");
    choice->lacks_first_name = number_in(stored, "lacks_first_name");
    choice->spare_fields = number_in(stored, "spare_fields");
    Cut *cut = ARENA_NEW(arena, Cut, json_array_size(cuts));
    dialect->cuts = cut;
    for (; dialect->cut_count < json_array_size(cuts); cut++)
        if (json_unpack(json_array_get(cuts, dialect->cut_count++), "[ii]", &cut->first,
                        &cut->end) != 0 ||
            cut->first >= cut->end)
            return false;
    FieldFormat *formats = ARENA_NEW(arena, FieldFormat, choice->field_count);
    choice->formats = formats;
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *format = json_array_get(listed, i);
        const char *date_format = json_string_value(json_object_get(format, "date_format"));
        if (number_in(format, "field") >= choice->field_count)
            return false;
        formats[number_in(format, "field")] =
            (FieldFormat){date_format ? arena_strdup(arena, date_format) : NULL,
                          (char)number_in(format, "decimal_mark"),
                          .thousands_mark = (char)number_in(format, "thousands_mark")};
    }
    return dialect->format <= FORMAT_COPY &&
           (!encoding || encoding_find(encoding, &dialect->encoding));
}

static bool unpack_columns(const json_t *stored, Arena *arena, NamedTypes *columns)
{
    NamedType *column = ARENA_NEW(arena, NamedType, json_array_size(stored));
    for (columns->items = column; columns->count < json_array_size(stored); column++) {
        const char *name, *type;
        if (json_unpack(json_array_get(stored, columns->count++), "[ss]", &name, &type) != 0 ||
            !type_parse(type, &column->type))
            return false;
        column->name = arena_strdup(arena, name);
    }
    return true;
}

static bool unpack_strays(const json_t *stored, Arena *arena, Strays *strays)
{
    Stray *stray = ARENA_NEW(arena, Stray, json_array_size(stored));
    for (strays->items = stray; strays->count < json_array_size(stored); stray++) {
        int kind;
        json_int_t length, hash;
        if (json_unpack(json_array_get(stored, strays->count++), STRAY_FORM, &kind, &length,
                        &hash) != 0 ||
            kind < 0 || kind >= STRAY_KIND_COUNT)
            return false;
        *stray = (Stray){(StrayKind)kind, (size_t)length, (uint64_t)hash};
    }
    return true;
}

static bool unpack(json_t *stored, Arena *arena, LayoutChoice *choice)
{
    *choice = (LayoutChoice){.is_stored = true};
    Dialect *dialect = &choice->dialect;
    const char *delimiter;
    json_int_t skip;
    json_t *key;
    int header, fields, partitions, stripe_bits;
    if (json_unpack(stored, STORED_FORM, "delimiter", &delimiter, "quote", &dialect->quote,
                    "escape", &dialect->escape, "skip", &skip, "header", &header, "fields", &fields,
                    "partitions", &partitions, "stripe_bits", &stripe_bits, "key", &key) != 0 ||
        !delimiter[0] || strlen(delimiter) > DIALECT_LONGEST_DELIMITER || partitions < 1 ||
        partitions > OPTION_MOST_PARTITIONS || fields < 0)
        return false;
    dialect_set_delimiter(dialect, delimiter);
    choice->skip = (uint64_t)skip;
    choice->header = header;
    choice->field_count = (size_t)fields;
    Converter *parts = ARENA_NEW(arena, Converter, json_array_size(key));
    choice->partitioning =
        (Partitioning){(size_t)partitions, (unsigned)stripe_bits, parts, json_array_size(key),
                       (unsigned)number_in(stored, "run_bits")};
    for (size_t i = 0; i < json_array_size(key); i++)
        if (!unpack_key_part(json_array_get(key, i), choice->field_count, arena, &parts[i]))
            return false;
    return unpack_details(stored, arena, choice) &&
           unpack_strays(json_object_get(stored, "strays"), arena, &choice->strays) &&
           unpack_columns(json_object_get(stored, "plugin_table"), arena, &choice->plugin_table);
}

bool layout_unpack(const char *text, Arena *arena, LayoutChoice *choice)
{
    json_t *stored = json_loads(text, 0, NULL);
    const bool ok = unpack(stored, arena, choice);
    json_decref(stored);
    return ok;
}

bool layout_for_rejects(const char *text, const TaskSettings *task, const Source *source,
                        Arena *arena, LayoutChoice *choice, Error *error)
{
    const OptionValue *values = task->values;
    Dialect *dialect = &choice->dialect;
    if (!layout_unpack(text, arena, choice))
        return error_refuse(error, "the layout of these rejects cannot be read: %s", text);
    choice->is_stored = false;
    choice->skip = 0;
    choice->partitioning =
        partition_by_stripes((size_t)values[OPTION_PARTITIONS].number, source->size);
    if (!layout_apply_settings(task, source, arena, dialect, error))
        return false;
    if (dialect->format == FORMAT_FIXED && dialect->cut_count != choice->field_count) {
        choice->field_count = dialect->cut_count;
        choice->formats = NULL;
    }
    return true;
}

static bool same_cuts(const Dialect *a, const Dialect *b)
{
    return a->cut_count == b->cut_count &&
           (a->cut_count == 0 || memcmp(a->cuts, b->cuts, a->cut_count * sizeof(Cut)) == 0);
}

bool layout_restore(const char *text, const TaskSettings *task, const Source *source, Arena *arena,
                    LayoutChoice *choice, Error *error)
{
    if (!layout_unpack(text, arena, choice))
        return error_refuse(error, "the ledger's layout for this load cannot be read: %s", text);
    const OptionValue *values = task->values;
    const size_t partitions = choice->partitioning.count;
    if ((values[OPTION_PARTITIONS].given || settings_range(task).given) &&
        (size_t)values[OPTION_PARTITIONS].number != partitions)
        return error_refuse(
            error, "this load began with partitions=%zu, and all its runs and instances must agree",
            partitions);
    const Dialect *was = &choice->dialect;
    Dialect set = *was;
    /* Left out, these would not mean their defaults, but the same as before. */
    TaskSettings completed = *task;
    if (!values[OPTION_FORMAT].given)
        completed.values[OPTION_FORMAT].number = was->format;
    if (!values[OPTION_RECORD_LENGTH].given)
        completed.values[OPTION_RECORD_LENGTH].number = (int64_t)was->record_length;
    if (!values[OPTION_PASS_THROUGH_MODE].given)
        completed.values[OPTION_PASS_THROUGH_MODE].number = was->pass_through;
    if (!layout_apply_settings(&completed, source, arena, &set, error))
        return false;
    const struct {
        OptionId id;
        bool same;
    } checks[] = {
        {OPTION_FORMAT, set.format == was->format},
        {OPTION_DELIMITER, strcmp(set.delimiter, was->delimiter) == 0},
        {OPTION_QUOTE, set.quote == was->quote},
        {OPTION_ESCAPE, set.escape == was->escape},
        {OPTION_AT, same_cuts(&set, was)},
        {OPTION_RECORD_LENGTH, set.record_length == was->record_length},
        {OPTION_PASS_THROUGH_MODE, set.pass_through == was->pass_through},
        {OPTION_ENCODING, strcasecmp(set.encoding.name, was->encoding.name) == 0},
        {OPTION_HEADER,
         !values[OPTION_HEADER].given || values[OPTION_HEADER].number == choice->header},
        {OPTION_SKIP,
         !values[OPTION_SKIP].given || (uint64_t)values[OPTION_SKIP].number == choice->skip},
    };
    /* Bytes that were not UTF-8 may stop a load late. Nothing moves if they are then single ones.
     */
    const bool mends = was->encoding.kind == ENCODING_UTF8 && was->format != FORMAT_FIXED &&
                       set.encoding.kind == ENCODING_SINGLE_BYTE && dialect_decodes_fields(&set) &&
                       !partition_reads_text(&choice->partitioning);
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (!checks[i].same && !(checks[i].id == OPTION_ENCODING && mends))
            return error_refuse(error,
                                "%s differs from when this load began, and would move its record "
                                "borders or partitions; give it as it was to resume",
                                option_get(checks[i].id)->name);
    choice->dialect.encoding = set.encoding;
    return true;
}
