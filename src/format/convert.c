#include "format/convert.h"

#include "base/utf8.h"
#include "format/datetime.h"

#include <ctype.h>

Converter convert_plain(Type type)
{
    return (Converter){.type = type, .number_style = {.decimal_mark = '.'}};
}

static Fault parse_boolean(Span text, Value *value)
{
    /* In pairs, false first. */
    static const char words[][8] = {"false", "true", "f",  "t",   "0",   "1",
                                    "n",     "y",    "no", "yes", "off", "on"};
    char lower[sizeof words[0]] = {0};
    if (text.length >= sizeof lower)
        return FAULT_SYNTAX;
    for (size_t i = 0; i < text.length; i++)
        lower[i] = (char)(text.data[i] >= 'A' ? text.data[i] | 0x20 : text.data[i]);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (memcmp(lower, words[i], sizeof lower) == 0 && lower[text.length - 1] != '\0') {
            *value = (Value){.kind = VALUE_BOOLEAN, .integer = (int64_t)(i % 2)};
            return FAULT_NONE;
        }
    }
    return FAULT_SYNTAX;
}

static int hex_digit(char c)
{
    if (!isxdigit((unsigned char)c))
        return -1;
    return is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10;
}

/* "\x" and hex digits, as PostgreSQL prints them; anything else stands for its own bytes. */
static Fault parse_blob(Span text, Arena *arena, Value *value)
{
    if (span_starts_with(text, "\\x")) {
        if (text.length % 2 != 0)
            return FAULT_SYNTAX;
        const size_t length = text.length / 2 - 1;
        char *bytes = arena_bytes(arena, length);
        for (size_t i = 0; i < length; i++) {
            const int high = hex_digit(text.data[2 * i + 2]);
            const int low = hex_digit(text.data[2 * i + 3]);
            if (high < 0 || low < 0)
                return FAULT_SYNTAX;
            bytes[i] = (char)(high * 16 + low);
        }
        text = (Span){bytes, length};
    }
    *value = value_of_bytes(VALUE_BLOB, text);
    return FAULT_NONE;
}

static inline Fault check_text(const Type *type, Span text, bool known_ascii, Value *value)
{
    if (!known_ascii && !utf8_is_valid(text))
        return FAULT_ENCODING;
    if (text.length > (size_t)type->characters && utf8_count(text) > (size_t)type->characters)
        return FAULT_WIDTH;
    if ((type->quirks & QUIRK_PARSES_TEXT) && number_would_be_respelled(text))
        return FAULT_NUMERIC_TEXT;
    *value = value_of_bytes(VALUE_TEXT, text);
    return FAULT_NONE;
}

static inline bool is_null(const Converter *converter, Span text, bool quoted)
{
    /* Quotes are how a text column says that it means the empty string, or "NA". */
    if (quoted && converter->type.kind == TYPE_TEXT)
        return false;
    for (size_t i = 0; i < converter->null_marker_count; i++)
        if (span_equal(text, converter->null_markers[i]))
            return true;
    return text.length == 0;
}

/* A typed value bound for a column of text must still fit that column. */
static Fault check_spelled_width(const Type *type, const Value *value)
{
    char text[NUMBER_TEXT_SIZE + DATETIME_TEXT_SIZE];
    size_t length = value->length;
    if (type_is_temporal(type->kind))
        length = datetime_format(value, text);
    else if (value->kind != VALUE_LONG_DECIMAL && value->kind != VALUE_BLOB)
        length = number_format(value, text);
    return length > (size_t)type->characters ? FAULT_WIDTH : FAULT_NONE;
}

static inline __attribute__((always_inline)) Fault convert_field(const Converter *converter,
                                                                 Span text, bool quoted,
                                                                 bool known_ascii, Arena *arena,
                                                                 Value *value)
{
    const Type *type = &converter->type;
    if (converter->trim || (type->kind != TYPE_TEXT && type->kind != TYPE_BLOB))
        text = span_trim(text);
    if (is_null(converter, text, quoted)) {
        *value = (Value){.kind = VALUE_NULL};
        return converter->required ? FAULT_MISSING : FAULT_NONE;
    }
    if (type->kind == TYPE_TEXT)
        return check_text(type, text, known_ascii, value);

    Fault fault;
    if (type_is_number(type->kind))
        fault = number_parse(text, type, &converter->number_style, arena, value);
    else if (type_is_temporal(type->kind))
        fault = datetime_parse(text, type, converter->date_format, converter->number_style.round,
                               value);
    else if (type->kind == TYPE_BOOLEAN)
        fault = parse_boolean(text, value);
    else
        fault = parse_blob(text, arena, value);
    return fault || type->characters == TYPE_UNLIMITED ? fault : check_spelled_width(type, value);
}

Fault convert_text(const Converter *converter, Span text, bool quoted, Arena *arena, Value *value)
{
    return convert_field(converter, text, quoted, false, arena, value);
}

static Fault convert_extra(const Converter *converter, Block *block, size_t record, Value *value)
{
    if (converter->origin == ORIGIN_CONSTANT) {
        *value = converter->constant;
        return FAULT_NONE;
    }
    const Value line = {.kind = VALUE_INTEGER,
                        .integer = (int64_t)block_position(block, record).line};
    char *text = arena_bytes(&block->scratch, NUMBER_TEXT_SIZE);
    return convert_text(converter, (Span){text, number_format(&line, text)}, false, &block->scratch,
                        value);
}

static Fault convert_row(const RowFormat *format, Block *block, size_t record, bool empty,
                         bool known_ascii, Value *row)
{
    for (size_t column = 0; column < format->column_count; column++) {
        const Converter *converter = &format->columns[column];
        Fault fault;
        if (converter->origin == ORIGIN_FIELD) {
            Span text = empty ? span_of("")
                              : block_raw_field(block, &format->dialect, record, converter->field);
            const bool quoted = block_is_quoted(&format->dialect, text);
            if (quoted)
                text = block_unquote(&format->dialect, text, &block->scratch);
            fault =
                convert_field(converter, text, quoted, known_ascii, &block->scratch, &row[column]);
        } else {
            fault = convert_extra(converter, block, record, &row[column]);
        }
        if (fault) {
            block->records[record].column = (uint16_t)column;
            return fault;
        }
    }
    return FAULT_NONE;
}

static Fault convert_record(const RowFormat *format, Block *block, size_t record, bool known_ascii,
                            Value *row)
{
    const Span bytes = block_record_bytes(block, record);
    if (bytes.length > format->max_record)
        return FAULT_TOO_LONG;
    const bool complete = block_field_count(block, record) == format->field_count;
    /* A line of blanks is nothing, unless those blanks can be the values of a row. */
    const bool empty = block_record_is_empty(block, &format->dialect, record, !complete);
    if (empty && !format->load_empty_rows)
        return FAULT_EMPTY_ROW;
    if (!complete && !empty)
        return FAULT_FIELD_COUNT;
    return convert_row(format, block, record, empty, known_ascii, row);
}

void convert_block(const RowFormat *format, Block *block)
{
    arena_reset(&block->scratch);
    RESERVE(block->values, block->value_capacity, block->record_count * format->column_count);
    const bool known_ascii = utf8_is_ascii(buffer_span(&block->bytes));
    Value *row = block->values;
    block->reject_count = 0;
    for (size_t i = 0; i < block->record_count; i++) {
        Record *record = &block->records[i];
        if (!record->fault)
            record->fault = (uint8_t)convert_record(format, block, i, known_ascii, row);
        if (!record->fault)
            row += format->column_count;
        block->reject_count += fault_rejects(record->fault);
    }
}
