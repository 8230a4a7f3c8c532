/* A layout as the ledger keeps it: JSON, which must stay readable by every later release. */
#include "plan/layout.h"

#include <jansson.h>

#define STORED_FORM "{s:s, s:i, s:i, s:I, s:b, s:i, s:i, s:i, s:o}"
#define KEY_PART_FORM "{s:i, s:s, s:i, s:i, s:i, s:b, s:s}"

static json_t *pack_key(const Partitioning *partitioning)
{
    json_t *key = json_array();
    for (size_t i = 0; i < partitioning->key_count; i++) {
        const Converter *part = &partitioning->key[i];
        json_array_append_new(
            key, memory_checked(
                     json_pack(KEY_PART_FORM, "field", (int)part->field, "type",
                               type_kind_name(part->type.kind), "scale", part->type.scale,
                               "decimal_mark", part->number_style.decimal_mark, "thousands_mark",
                               part->number_style.thousands_mark, "round", part->number_style.round,
                               "date_format", part->date_format ? part->date_format : "")));
    }
    return key;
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
    *part = (Converter){.field = (size_t)field,
                        .type = type_of(kind),
                        .number_style = {(char)decimal_mark, (char)thousands_mark, round},
                        .date_format = format[0] ? arena_strdup(arena, format) : NULL};
    part->type.scale = scale;
    return kind < TYPE_KIND_COUNT && part->field < field_count;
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
        (Partitioning){(size_t)partitions, (unsigned)stripe_bits, parts, json_array_size(key)};
    for (size_t i = 0; i < json_array_size(key); i++)
        if (!unpack_key_part(json_array_get(key, i), choice->field_count, arena, &parts[i]))
            return false;
    return true;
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
    if (values[OPTION_DELIMITER].given)
        dialect_set_delimiter(dialect, values[OPTION_DELIMITER].text);
    if (values[OPTION_QUOTE].given)
        dialect->quote = (int)values[OPTION_QUOTE].number;
    if (values[OPTION_ESCAPE].given)
        dialect->escape = (int)values[OPTION_ESCAPE].number;
    if (dialect->escape == dialect->quote)
        dialect->escape = DIALECT_NONE;
    return true;
}

bool layout_restore(const char *text, const TaskSettings *task, Arena *arena, LayoutChoice *choice,
                    Error *error)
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
    const struct {
        OptionId id;
        bool same;
    } checks[] = {
        {OPTION_DELIMITER, values[OPTION_DELIMITER].text && strcmp(values[OPTION_DELIMITER].text,
                                                                   choice->dialect.delimiter) == 0},
        {OPTION_QUOTE, values[OPTION_QUOTE].number == choice->dialect.quote},
        {OPTION_ESCAPE, values[OPTION_ESCAPE].number == choice->dialect.escape ||
                            values[OPTION_ESCAPE].number == choice->dialect.quote},
        {OPTION_HEADER, values[OPTION_HEADER].number == choice->header},
        {OPTION_SKIP, (uint64_t)values[OPTION_SKIP].number == choice->skip},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (values[checks[i].id].given && !checks[i].same)
            return error_refuse(error,
                                "%s differs from when this load began, and would move its record "
                                "borders; leave it out to resume",
                                option_get(checks[i].id)->name);
    return true;
}
