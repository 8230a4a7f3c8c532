#include "format/convert.h"

#include "base/path.h"
#include "base/utf8.h"
#include "format/datetime.h"
#include "format/spell.h"

#include <ctype.h>
#include <endian.h>
#include <math.h>

/* What the caller knows about a field's text, which saves work. */
typedef struct {
    bool quoted;
    bool ascii;  /* and with no NUL */
    bool padded; /* eight bytes after it can be read */
} Known;

Converter convert_plain(Type type)
{
    return (Converter){.type = type, .number_style = {.decimal_mark = '.'}};
}

/* Without branches on the text, since which word comes next cannot be predicted. */
static inline Fault parse_boolean(Span text, bool padded, Value *value)
{
    /* In pairs, false first. */
    static const char words[][8] = {"false", "true", "f",  "t",   "0",   "1",
                                    "n",     "y",    "no", "yes", "off", "on"};
    uint64_t word = 0;
    if (text.length == 0 || text.length >= sizeof word)
        return FAULT_SYNTAX;
    if (padded)
        memcpy(&word, text.data, sizeof word);
    else
        memcpy(&word, text.data, text.length);
    word = le64toh(word) & ((UINT64_C(1) << 8 * text.length) - 1);
    const bool ends_in_nul = word >> 8 * (text.length - 1) == 0;
    word = htole64(word | (word & 0x4040404040404040) >> 1); /* lower case */
    unsigned matches = 0;
#pragma GCC unroll 12
    for (unsigned i = 0; i < COUNT_OF(words); i++)
        matches |= (unsigned)(memcmp(&word, words[i], sizeof word) == 0) << (i % 2);
    *value = (Value){.kind = VALUE_BOOLEAN, .integer = matches >> 1};
    return matches && !ends_in_nul ? FAULT_NONE : FAULT_SYNTAX;
}

static inline bool take_hex_pair(const char *pair, char *byte)
{
    /* Letters have bit 6 set, and their low bits count from 1. */
    const unsigned high = (unsigned char)pair[0];
    const unsigned low = (unsigned char)pair[1];
    *byte = (char)(((high & 15) + (high >> 6) * 9) << 4 | ((low & 15) + (low >> 6) * 9));
    return isxdigit((int)high) && isxdigit((int)low);
}

/* "\x" and hex digits, as PostgreSQL prints them; anything else stands for its own bytes. */
static Fault parse_blob(Span text, Arena *arena, Value *value)
{
    if (span_starts_with(text, "\\x")) {
        if (text.length % 2 != 0)
            return FAULT_SYNTAX;
        const size_t length = text.length / 2 - 1;
        char *bytes = arena_bytes(arena, length);
        for (size_t i = 0; i < length; i++)
            if (!take_hex_pair(&text.data[2 * i + 2], &bytes[i]))
                return FAULT_SYNTAX;
        text = (Span){bytes, length};
    }
    *value = value_of_bytes(VALUE_BLOB, text);
    return FAULT_NONE;
}

/* As PostgreSQL reads them: perhaps in braces, with a hyphen after any four digits. */
static Fault parse_uuid(Span text, Arena *arena, Value *value)
{
    enum { UUID_BYTES = 16 };
    if (text.length > 2 && text.data[0] == '{' && text.data[text.length - 1] == '}')
        text = (Span){text.data + 1, text.length - 2};
    char *bytes = arena_bytes(arena, UUID_BYTES);
    for (size_t i = 0; i < UUID_BYTES; i++) {
        if (i > 0 && i % 2 == 0 && text.length > 0 && text.data[0] == '-')
            text = span_from(text, 1);
        if (text.length < 2 || !take_hex_pair(text.data, &bytes[i]))
            return FAULT_SYNTAX;
        text = span_from(text, 2);
    }
    *value = value_of_bytes(VALUE_BLOB, (Span){bytes, UUID_BYTES});
    return text.length == 0 ? FAULT_NONE : FAULT_SYNTAX;
}

static inline Fault check_text(const Type *type, Span text, bool known_ascii, Value *value)
{
    if (!known_ascii && !utf8_is_valid(text))
        return FAULT_ENCODING;
    if (!known_ascii && (type->quirks & QUIRK_NO_NUL) && memchr(text.data, '\0', text.length))
        return FAULT_NUL;
    if (text.length > (size_t)type->characters && utf8_count(text) > (size_t)type->characters)
        return FAULT_WIDTH;
    if ((type->quirks & QUIRK_PARSES_TEXT) && number_would_be_respelled(text))
        return FAULT_NUMERIC_TEXT;
    *value = value_of_bytes(VALUE_TEXT, text);
    return FAULT_NONE;
}

static Fault check_json_numbers(Span text, Arena *arena)
{
    static const NumberStyle style = {.decimal_mark = '.'};
    const Type integer = type_of(TYPE_INTEGER);
    const Type real = type_of(TYPE_FLOAT);
    bool quoted = false;
    for (size_t at = 0, end; at < text.length; at = end) {
        const char c = text.data[at];
        end = at + 1 + (quoted && c == '\\');
        quoted ^= c == '"';
        if (quoted || !is_digit(c))
            continue;
        while (end < text.length && text.data[end] && strchr("0123456789.eE+-", text.data[end]))
            end++;
        const Span number = {text.data + at, end - at};
        Value value;
        if (number_parse(number, &real, &style, arena, &value) == FAULT_PRECISION &&
            (memchr(number.data, '.', number.length) ||
             number_parse(number, &integer, &style, arena, &value)))
            return FAULT_PRECISION;
    }
    return FAULT_NONE;
}

static inline bool is_null(const Converter *converter, Span text, bool quoted)
{
    /* Quotes are how a text column says that it means the empty string, or "NA". */
    if (quoted && converter->type.kind == TYPE_TEXT && !(converter->type.quirks & QUIRK_NOT_TEXT))
        return false;
    return convert_is_null(converter, text);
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

static inline __attribute__((always_inline)) Fault
convert_field(const Converter *converter, Span text, Known known, Arena *arena, Value *value)
{
    const Type *type = &converter->type;
    if (converter->trim || (type->kind != TYPE_TEXT && type->kind != TYPE_BLOB))
        text = span_trim(text);
    if (is_null(converter, text, known.quoted)) {
        *value = (Value){.kind = VALUE_NULL};
        return converter->required ? FAULT_MISSING : FAULT_NONE;
    }
    if ((type->quirks & QUIRK_JSON_DOUBLES) && !converter->number_style.round &&
        check_json_numbers(text, arena))
        return FAULT_PRECISION;
    if (type->kind == TYPE_TEXT)
        return check_text(type, text, known.ascii, value);

    Fault fault;
    if (type_is_number(type->kind))
        fault = (known.padded ? number_parse_padded
                              : number_parse)(text, type, &converter->number_style, arena, value);
    else if (type_is_temporal(type->kind))
        fault = datetime_parse(text, type, &converter->date_style, value);
    else if (type->kind == TYPE_BOOLEAN)
        fault = parse_boolean(text, known.padded, value);
    else
        fault = (type->kind == TYPE_UUID ? parse_uuid : parse_blob)(text, arena, value);
    return fault || type->characters == TYPE_UNLIMITED ? fault : check_spelled_width(type, value);
}

Fault convert_text(const Converter *converter, Span text, bool quoted, Arena *arena, Value *value)
{
    return convert_field(converter, text, (Known){.quoted = quoted}, arena, value);
}

static inline bool fits_as_it_is(const Type *type, const Value *given, Value *value)
{
    enum { SECOND_DIGITS = 6 };
    *value = *given;
    if (type->characters != TYPE_UNLIMITED)
        return false;
    switch (given->kind) {
    case VALUE_TEXT:
    case VALUE_BLOB:
        value->kind = VALUE_BLOB;
        return type->kind == TYPE_BLOB;
    case VALUE_INTEGER:
    case VALUE_DECIMAL:
        return type_is_number(type->kind) && number_fits_plainly(given, type, value);
    case VALUE_FLOAT:
        return type->kind == TYPE_FLOAT && !(type->quirks & QUIRK_AS_SINGLE) &&
               isfinite(given->real);
    case VALUE_BOOLEAN:
        return type->kind == TYPE_BOOLEAN ||
               (type_is_number(type->kind) && number_fits_plainly(given, type, value));
    default:
        return given->kind >= VALUE_DATE && type->scale == SECOND_DIGITS &&
               (int)type->kind - TYPE_DATE == (int)given->kind - VALUE_DATE;
    }
}

Fault convert_value(const Converter *converter, const Value *given, bool is_valid, Arena *arena,
                    Value *value)
{
    const Type *type = &converter->type;
    if (given->kind == VALUE_NULL) {
        *value = (Value){.kind = VALUE_NULL};
        return converter->required ? FAULT_MISSING : FAULT_NONE;
    }
    if (given->kind == VALUE_TEXT && type->kind == TYPE_TEXT && !(type->quirks & QUIRK_NOT_TEXT))
        return check_text(type, value_bytes(given),
                          is_valid && !((type->quirks & QUIRK_NO_NUL) &&
                                        memchr(given->bytes, '\0', given->length)),
                          value);
    if (fits_as_it_is(type, given, value))
        return FAULT_NONE;
    return convert_text(converter, spell_in(given, arena), true, arena, value);
}

static Fault convert_extra(const RowFormat *format, const Converter *converter, Block *block,
                           size_t record, Value *value)
{
    if (converter->origin == ORIGIN_CONSTANT) {
        *value = converter->constant;
        return FAULT_NONE;
    }
    const Position at = block_position(block, record);
    const Provenance first = format->provenance.records
                                 ? provenance_at(&format->provenance, at.offset)
                                 : (Provenance){.line = at.line};
    if (converter->origin == ORIGIN_FIRST_FILE)
        return first.file ? convert_text(converter, span_of(path_name(first.file)), true,
                                         &block->scratch, value)
                          : FAULT_UNTRACED;
    if (first.line == 0)
        return FAULT_UNTRACED;
    const Value line = {.kind = VALUE_INTEGER, .integer = (int64_t)first.line};
    char *text = arena_bytes(&block->scratch, NUMBER_TEXT_SIZE);
    return convert_text(converter, (Span){text, number_format(&line, text)}, false, &block->scratch,
                        value);
}

static bool is_code(Span text)
{
    text = span_from(text, span_starts_with(text, "-"));
    return span_starts_with(text, "+") ||
           (text.length > 1 && text.data[0] == '0' && is_digit(text.data[1])) ||
           (!memchr(text.data, '.', text.length) && !memchr(text.data, '-', text.length) &&
            !memchr(text.data, '+', text.length) && text.length > 0 && is_digit(text.data[0]) &&
            (memchr(text.data, 'e', text.length) || memchr(text.data, 'E', text.length)));
}

/* For all but a bare field of the block. */
__attribute__((noinline)) static Fault convert_other(const RowFormat *format,
                                                     const Converter *converter, Block *block,
                                                     size_t record, bool ascii, Value *value)
{
    if (converter->origin != ORIGIN_FIELD)
        return convert_extra(format, converter, block, record, value);
    const Dialect *dialect = &format->dialect;
    if (block_field_count(block, record) < format->field_count) /* an empty row that is loaded */
        return convert_field(converter, span_of(""), (Known){0}, &block->scratch, value);
    const Span raw = block_raw_field(block, dialect, record, converter->field);
    const Span content = block_content(dialect, raw, &block->scratch);
    const Span text = ascii || !dialect_decodes_fields(dialect)
                          ? content
                          : encoding_decoded(&dialect->encoding, content, &block->scratch);
    const bool is_copy = dialect->format == FORMAT_COPY;
    const bool quoted =
        is_copy ? !block_is_null(dialect, raw) && (raw.length == 0 || content.data != raw.data)
                : block_is_quoted(dialect, raw);
    if (text.data != content.data && memchr(text.data, ENCODING_INVALID, text.length))
        return FAULT_ENCODING;
    if (converter->refuses_codes && is_code(span_trim(text)) &&
        !convert_is_null(converter, span_trim(text)))
        return FAULT_CODE;
    const Fault fault =
        convert_field(converter, text, (Known){.quoted = quoted, .ascii = ascii && !is_copy},
                      &block->scratch, value);
    if (!fault && format->keeps_bytes && text.data != content.data && value->kind <= VALUE_BLOB &&
        value->kind != VALUE_NULL && !(converter->type.quirks & QUIRK_WIDE))
        *value = value_of_bytes(value->kind, converter->trim ? span_trim(content) : content);
    return fault;
}

/* Whether a field means just what its bytes say. */
static inline bool is_bare(const Dialect *dialect, bool decodes, Span raw)
{
    if (dialect->format == FORMAT_COPY && (raw.length == 0 || memchr(raw.data, '\\', raw.length)))
        return false;
    return !block_is_quoted(dialect, raw) && (!decodes || utf8_is_ascii(raw));
}

/* A column at a time, because then every branch goes the same way from one value to the next. */
static void convert_column(const RowFormat *format, size_t column, Block *block, size_t first,
                           size_t end, bool ascii, Value *value)
{
    /* Copied, since the compiler must otherwise assume that writing a value changes them. */
    const Converter converter = format->columns[column];
    const RowFormat fixed = *format;
    const Block view = *block;
    const bool decodes = !ascii && dialect_decodes_fields(&fixed.dialect);
    for (size_t i = first; i < end; i++, value += fixed.column_count) {
        if (view.records[i].fault)
            continue;
        const bool is_field =
            converter.origin == ORIGIN_FIELD && block_field_count(&view, i) >= fixed.field_count;
        const Span text =
            is_field ? block_raw_field(&view, &fixed.dialect, i, converter.field) : (Span){0};
        const Fault fault =
            is_field && is_bare(&fixed.dialect, decodes, text) &&
                    !(converter.refuses_codes && is_code(span_trim(text)))
                ? convert_field(&converter, text,
                                (Known){.ascii = ascii || decodes, .padded = true}, &block->scratch,
                                value)
                : convert_other(format, &format->columns[column], block, i, ascii, value);
        if (fault) {
            view.records[i].fault = (uint8_t)fault;
            view.records[i].column = (uint16_t)column;
        }
    }
}

static Fault judge_record(const RowFormat *format, const Block *block, size_t record)
{
    if (block_record_bytes(block, record).length > format->max_record)
        return FAULT_TOO_LONG;
    const Fault inherited =
        format->provenance.records
            ? provenance_at(&format->provenance, block_position(block, record).offset).fault
            : FAULT_NONE;
    if (inherited && inherited != FAULT_STRAY)
        return inherited;
    if (format->stray_fault &&
        (inherited || stray_find(format->strays, block_record_bytes(block, record))))
        return format->stray_fault;
    const size_t count = block_field_count(block, record);
    bool complete = count == format->field_count + format->spare_fields;
    for (size_t i = format->field_count; complete && i < count; i++)
        complete = span_trim(block_raw_field(block, &format->dialect, record, i)).length == 0;
    if (format->dialect.format == FORMAT_COPY &&
        span_equal(span_without_line_end(block_record_bytes(block, record)), span_of("\\.")))
        return FAULT_EMPTY_ROW; /* the end of the data */
    if (format->dialect.format == FORMAT_COPY && complete)
        return FAULT_NONE; /* its empty fields are empty strings */
    /* A line of blanks is nothing, unless those blanks can be the values of a row. */
    if (block_record_is_empty(block, &format->dialect, record, !complete))
        return format->load_empty_rows ? FAULT_NONE : FAULT_EMPTY_ROW;
    return complete ? FAULT_NONE : FAULT_FIELD_COUNT;
}

void convert_judge_records(const RowFormat *format, Block *block, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (!block->records[i].fault)
            block->records[i].fault = (uint8_t)judge_record(format, block, i);
}

void convert_records(const RowFormat *format, Block *block, size_t first, size_t end, Value *rows)
{
    convert_judge_records(format, block, first, end);
    const uint32_t start = block->records[first].start;
    const bool ascii =
        utf8_is_ascii((Span){block->bytes.data + start, block->records[end].start - start});
    for (size_t column = 0; column < format->column_count; column++)
        convert_column(format, column, block, first, end, ascii, rows + column);
}
