#include "format/reject.h"

#include "base/utf8.h"
#include "format/datetime.h"
#include "format/scan.h"

#include <ctype.h>

enum { LONGEST_VALUE = 200, LONGEST_NULL_MARKER = 12, OVER_LONG_START = 1024 };

static Reject locate(const Block *block, size_t record, Fault code)
{
    const Position at = block_position(block, record);
    const Span bytes = block_record_source(block, record);
    return (Reject){
        .code = code,
        .partition = block->records[record].partition,
        .at = at,
        .length = block_position(block, record + 1).offset - at.offset,
        .bytes = code == FAULT_TOO_LONG ? span_head(bytes, OVER_LONG_START) : bytes,
    };
}

static Span record_as_value(const RowFormat *format, const Block *block, size_t record,
                            Arena *arena)
{
    return span_head(
        span_without_line_end(block_record_text(block, &format->dialect, record, arena)),
        LONGEST_VALUE + 1);
}

static void point_at_column(Reject *reject, const RowFormat *format, const Block *block,
                            size_t record, const Converter *converter, Arena *arena)
{
    reject->column = span_of(converter->name);
    if (converter->origin != ORIGIN_FIELD || converter->field >= block_field_count(block, record))
        return;
    reject->field = (uint32_t)converter->field + 1;
    /* One byte more than is shown, so that a cut can be marked. */
    reject->value = span_head(block_field(block, &format->dialect, record, converter->field, arena),
                              LONGEST_VALUE + 1);
}

static const char *syntax_reason(const Converter *converter, Arena *arena)
{
    static const char *const reasons[TYPE_KIND_COUNT] = {
        [TYPE_INTEGER] = "not an integer",
        [TYPE_DECIMAL] = "not a number",
        [TYPE_FLOAT] = "not a number",
        [TYPE_BOOLEAN] = "not a boolean",
        [TYPE_DATE] = "not a date like 2024-12-31",
        [TYPE_TIME] = "not a time like 23:59:59",
        [TYPE_TIMESTAMP] = "not a timestamp like 2024-12-31 23:59:59",
        [TYPE_TIMESTAMPTZ] = "not a timestamp like 2024-12-31 23:59:59+01:00",
        [TYPE_UUID] = "not a UUID",
        [TYPE_BLOB] = "not pairs of hex digits after \\x",
    };
    if (converter->date_style.format)
        return arena_printf(arena, "not a %s like %s", type_kind_name(converter->type.kind),
                            converter->date_style.format);
    return reasons[converter->type.kind];
}

const char *reject_reason(const Converter *converter, Fault code, Arena *arena)
{
    const Type *type = &converter->type;
    switch (code) {
    case FAULT_ENCODING:
        return "not valid in the encoding UTF-8";
    case FAULT_NUL:
        return "holds a NUL byte, which this database cannot store in text";
    case FAULT_MISSING:
        return "NULL, where a value is required";
    case FAULT_RANGE:
        return arena_printf(arena, "out of range for %s", type_name(type).text);
    case FAULT_FRACTION:
        return type->kind == TYPE_INTEGER
                   ? "not a whole number"
                   : arena_printf(arena, "too many decimals for %s", type_name(type).text);
    case FAULT_PRECISION:
        return "more digits than the column's floating point keeps";
    case FAULT_WIDTH:
        return arena_printf(arena, "longer than %d characters", type->characters);
    case FAULT_CALENDAR:
        return type->kind == TYPE_DATE ? "no such date" : "no such date or time";
    case FAULT_TIME_OF_DAY:
        return "a date column would lose the time of day";
    case FAULT_ZONE:
        return arena_printf(arena, "a %s column would lose the time zone",
                            type_kind_name(type->kind));
    case FAULT_CODE:
        return "as a number this would read differently, and the column's type rests on a sample";
    case FAULT_SKIPPED_TIME:
        return "no such time in its time zone, whose clocks went forward over it";
    case FAULT_UNTRACED:
        return arena_printf(arena,
                            "it is no longer clear which record of the source this was; give "
                            "%s.value",
                            converter->name);
    case FAULT_NUMERIC_TEXT:
        return "the column is not declared as text, so SQLite would store this as a number";
    default:
        return syntax_reason(converter, arena);
    }
}

static bool could_be_null_marker(Span value)
{
    for (size_t i = 0; i < value.length; i++)
        if (!isgraph((unsigned char)value.data[i]) || strchr(",123456789", value.data[i]))
            return false;
    return value.length > 0 && value.length <= LONGEST_NULL_MARKER;
}

static const char *null_hint(const Converter *converter, Span value, Arena *arena)
{
    const char *hint = "null=";
    for (size_t i = 0; i < converter->null_marker_count; i++)
        hint = arena_printf(arena, "%s%.*s,", hint, SPAN_ARGS(converter->null_markers[i]));
    return arena_join(arena, hint, arena_span(arena, value).data, "");
}

/* The date formats that read `value`. More than one is the operator's choice to make. */
static const char *date_hint(const Converter *converter, Span value, Arena *arena)
{
    static const char *const formats[] = {"%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y",
                                          "%d-%m-%Y", "%m-%d-%Y", "%Y%m%d",
                                          "%d-%b-%Y", "%d %b %Y", "%b %d, %Y"};
    const char *hint = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        Value parsed;
        if (datetime_parse(value, &converter->type, &(DateStyle){.format = formats[i]}, &parsed) ==
            FAULT_NONE)
            hint = hint ? arena_printf(arena, "%s or %s", hint, formats[i])
                        : arena_printf(arena, "date_format=%s", formats[i]);
    }
    return hint;
}

static bool reads_as_number(const Converter *converter, Span value, char decimal_mark,
                            char thousands_mark, Arena *arena)
{
    const NumberStyle style = {.decimal_mark = decimal_mark, .thousands_mark = thousands_mark};
    Value parsed;
    return number_parse(value, &converter->type, &style, arena, &parsed) == FAULT_NONE;
}

static const char *number_hint(const Converter *converter, Span value, Arena *arena)
{
    if (converter->number_style.decimal_mark != '.')
        return reads_as_number(converter, value, ',', '.', arena) ? "thousands_mark=point" : NULL;
    const bool grouped = reads_as_number(converter, value, '.', ',', arena);
    if (!reads_as_number(converter, value, ',', '.', arena))
        return grouped ? "thousands_mark=comma" : NULL;
    return grouped ? "thousands_mark=comma or decimal_mark=comma" : "decimal_mark=comma";
}

static const char *value_hint(const Converter *converter, Fault code, Span value, Arena *arena)
{
    if (code == FAULT_FRACTION || code == FAULT_PRECISION)
        return "round=true";
    if (code == FAULT_ZONE && converter->type.kind == TYPE_TIMESTAMP)
        return "type=timestamptz";
    if (code != FAULT_SYNTAX && code != FAULT_CALENDAR)
        return NULL;
    if (could_be_null_marker(value))
        return null_hint(converter, value, arena);
    if (type_is_number(converter->type.kind))
        return number_hint(converter, value, arena);
    return type_is_temporal(converter->type.kind) ? date_hint(converter, value, arena) : NULL;
}

/* A .ERR file of a glob knows only one file's strays. */
static const char *stray_reason(const Stray *stray)
{
    static const char *const reasons[STRAY_KIND_COUNT] = {
        [STRAY_HEADER] = "no row, but the header again",
        [STRAY_SUBHEADER] = "no row, but a second line of the header",
        [STRAY_TOTAL] = "no row, but a total of those above",
        [STRAY_NOTE] = "no row, but a note below the table"};
    return stray ? reasons[stray->kind] : "no row, but a total, a note or more of the header";
}

static const char *record_reason(const RowFormat *format, const Block *block, size_t record,
                                 Arena *arena)
{
    const size_t fields = block_field_count(block, record);
    switch (block->records[record].fault) {
    case FAULT_STRAY:
        return stray_reason(stray_find(format->strays, block_record_bytes(block, record)));
    case FAULT_BAD_CLOSE:
        return "a quoted field closes badly: the next quote is not at the end of a field";
    case FAULT_UNCLOSED:
        return "a quoted field never closes";
    case FAULT_UNFINISHED:
        return "the record is unfinished: its writer left before the line end";
    case FAULT_TOO_LONG:
        return arena_printf(arena, "the record is longer than max_record (%s bytes)",
                            text_count(format->max_record).text);
    case FAULT_SHORT:
        return arena_printf(arena, "the last record is shorter than record_length (%zu)",
                            format->dialect.record_length);
    case FAULT_FIELD_COUNT:
        if (fields == format->field_count + format->spare_fields)
            return arena_printf(arena, "a value after the last of %zu fields", format->field_count);
        return arena_printf(arena, "%s%zu field%s, expected %zu%s",
                            fields > SCAN_MOST_FIELDS ? "over " : "",
                            fields > SCAN_MOST_FIELDS ? SCAN_MOST_FIELDS : fields,
                            text_plural(fields), format->field_count + format->spare_fields,
                            format->spare_fields ? " with the delimiter that ends each line" : "");
    default:
        return NULL;
    }
}

Reject reject_explain(const RowFormat *format, const Block *block, size_t record, Arena *arena)
{
    Reject reject = locate(block, record, block->records[record].fault);
    if (!fault_rejects(reject.code)) {
        reject.bytes.length = 0;
        return reject;
    }
    if (reject.code == FAULT_PLUGIN) {
        const Objection *objection = &block->objections[record];
        reject = reject_of_refusal(format, block, record, reject.code, objection->column,
                                   objection->reason, arena);
        if (objection->value.length > 0)
            reject.value = span_head(objection->value, LONGEST_VALUE + 1);
        return reject;
    }
    const char *reason = record_reason(format, block, record, arena);
    if (reason) {
        reject.reason = span_of(reason);
        reject.value = record_as_value(format, block, record, arena);
        const Span text = block_record_bytes(block, record);
        if (reject.code == FAULT_BAD_CLOSE && format->dialect.escape == DIALECT_NONE &&
            memmem(text.data, text.length, "\\\"", 2))
            reject.hint = span_of("escape=backslash");
        if (reject.code == FAULT_STRAY)
            reject.hint = span_of("stray_rows=skip or load");
        return reject;
    }
    const Converter *converter = &format->columns[block->records[record].column];
    point_at_column(&reject, format, block, record, converter, arena);
    reject.reason = span_of(reject_reason(converter, reject.code, arena));
    const bool is_cut = reject.value.length > LONGEST_VALUE;
    if (reject.code == FAULT_ENCODING ||
        (!is_cut && !utf8_is_valid(reject.value) && converter->type.kind != TYPE_BLOB)) {
        reject.reason = span_of(arena_printf(arena, "not valid in the encoding %s",
                                             encoding_name(&format->dialect.encoding)));
        return reject;
    }
    const char *hint = value_hint(converter, reject.code, span_trim(reject.value), arena);
    if (hint)
        reject.hint = span_of(arena_join(arena, converter->name, ".", hint));
    return reject;
}

Reject reject_of_refusal(const RowFormat *format, const Block *block, size_t record, Fault code,
                         const char *column, const char *reason, Arena *arena)
{
    Reject reject = locate(block, record, code);
    if (!fault_rejects(code)) {
        reject.bytes.length = 0;
        return reject;
    }
    reject.reason = span_of(reason);
    reject.column = span_of(column);
    for (size_t i = 0; i < format->column_count; i++)
        if (strcmp(format->columns[i].name, column) == 0)
            point_at_column(&reject, format, block, record, &format->columns[i], arena);
    if (reject.field == 0)
        reject.value = record_as_value(format, block, record, arena);
    return reject;
}

Reject reject_traced(const RowFormat *format, const Reject *reject)
{
    Reject traced = *reject;
    const Provenance first = provenance_at(&format->provenance, reject->at.offset);
    if (first.line > 0) {
        traced.source = first.file;
        traced.at.line = first.line;
    }
    return traced;
}

size_t reject_hint_choices(const Reject *reject, Arena *arena,
                           const char *choices[REJECT_MOST_CHOICES])
{
    static const char separator[] = " or ";
    if (reject->hint.length <= reject->column.length)
        return 0;
    const Span column =
        span_head(reject->hint, reject->column.length + (reject->column.length > 0));
    const char *rest = arena_span(arena, span_from(reject->hint, column.length)).data;
    const Span key = span_head(span_of(rest), strcspn(rest, "=") + 1);
    size_t count = 0;
    for (const char *next = rest; next && count < REJECT_MOST_CHOICES; count++) {
        next = strstr(rest, separator);
        const Span choice = {rest, next ? (size_t)(next - rest) : strlen(rest)};
        const bool has_key = memchr(choice.data, '=', choice.length);
        choices[count] = arena_printf(arena, "%.*s%.*s%.*s", SPAN_ARGS(column),
                                      SPAN_ARGS(has_key ? span_of("") : key), SPAN_ARGS(choice));
        rest = next ? next + strlen(separator) : rest;
    }
    return count;
}

void reject_format(const Reject *reject, Buffer *out)
{
    text_escape(out, span_of(reject->source));
    buffer_add_char(out, ':');
    const Value line = {.kind = VALUE_INTEGER, .integer = (int64_t)reject->at.line};
    out->length += number_format(&line, buffer_room(out, NUMBER_TEXT_SIZE));
    buffer_add_text(out, ": ");
    if (reject->column.length > 0) {
        text_escape(out, reject->column);
        buffer_add_text(out, ": ");
    }
    text_escape(out, reject->reason);
    if (reject->value.length > 0) {
        buffer_add_text(out, ": \"");
        text_escape(out, utf8_head(reject->value, LONGEST_VALUE));
        buffer_add_text(out, reject->value.length > LONGEST_VALUE ? "\"..." : "\"");
    }
    if (reject->hint.length > 0) {
        buffer_add_text(out, " (hint: ");
        text_escape(out, reject->hint);
        buffer_add_char(out, ')');
    }
}
