/* The content of one field, as its column's settings have it. */
#include "format/writer_parts.h"

#include "format/spell.h"

/* SQLite has no dates, only text in columns that are declared so. */
static Value as_date_if_it_is(const Converter *column, const Value *value)
{
    Value parsed;
    return value->kind == VALUE_TEXT && datetime_parse(value_bytes(value), &column->type,
                                                       &(DateStyle){0}, &parsed) == FAULT_NONE
               ? parsed
               : *value;
}

static bool spell_date(Writer *writer, const Converter *column, const Value *value,
                       WriterFault *fault)
{
    const char *format = column->date_style.format;
    datetime_format_as(value, format, &writer->text);
    Type type = type_of(column->type.kind);
    type.quirks = QUIRK_OWN_ZONE; /* so that a lost offset shows */
    Value again;
    if (datetime_parse(buffer_span(&writer->text), &type, &column->date_style, &again) ==
            FAULT_NONE &&
        again.kind == value->kind) {
        if (again.integer == value->integer)
            return true;
        if (value->kind != VALUE_DATE && value->integer > again.integer &&
            value->integer - again.integer < DATETIME_DAY)
            return column->date_style.round ||
                   writer_refuse(fault, FAULT_FRACTION, "finer than date_format", "round=true");
    }
    return writer_refuse(fault, FAULT_UNWRITABLE,
                         arena_printf(&writer->scratch, "would read differently as %s", format),
                         NULL);
}

static void spell_other(Writer *writer, const Converter *column, const Value *value)
{
    char *start = buffer_room(&writer->text, spell_room(value));
    const bool is_single = value->kind == VALUE_FLOAT && (column->type.quirks & QUIRK_AS_SINGLE);
    writer->text.length = is_single ? number_format_single((float)value->real, start)
                                    : (size_t)(spell_value(start, value) - start);
    char *point = value->kind >= VALUE_DECIMAL && value->kind <= VALUE_FLOAT
                      ? memchr(start, '.', writer->text.length)
                      : NULL;
    if (point)
        *point = column->number_style.decimal_mark;
}

static bool check_text(Writer *writer, Span *text, unsigned *classes, WriterFault *fault)
{
    const Encoding *encoding = &writer->format.dialect.encoding;
    if (!(*classes & CLASS_BEYOND_ASCII) || writer->takes_any_bytes)
        return true;
    if (writer->format.keeps_bytes) {
        const Span decoded = encoding_decoded(encoding, *text, &writer->scratch);
        return !memchr(decoded.data, ENCODING_INVALID, decoded.length) ||
               writer_refuse(
                   fault, FAULT_ENCODING,
                   arena_printf(&writer->scratch, "not valid in the encoding %s", encoding->name),
                   NULL);
    }
    if (!utf8_is_valid(*text))
        return writer_refuse(fault, FAULT_ENCODING,
                             "not valid UTF-8; for text in another encoding, set encoding and "
                             "pass_through_mode",
                             NULL);
    if (!writer_builds_encoded(writer))
        return true;
    if (!encoding_encode_exactly(encoding, *text, &writer->text))
        return writer_refuse(
            fault, FAULT_ENCODING,
            arena_printf(&writer->scratch, "cannot be written in the encoding %s", encoding->name),
            NULL);
    *text = buffer_span(&writer->text);
    *classes = writer_classify(writer, *text);
    return true;
}

bool writer_spell(Writer *writer, const Converter *column, const Value *value, Span *text,
                  unsigned *classes, WriterFault *fault)
{
    const Value own = column->date_style.format ? as_date_if_it_is(column, value) : *value;
    writer->text.length = 0;
    if (own.kind == VALUE_TEXT) {
        *text = column->trim ? span_trim(value_bytes(&own)) : value_bytes(&own);
        *classes = writer_classify(writer, *text);
        return check_text(writer, text, classes, fault);
    }
    if (own.kind < VALUE_DATE || !column->date_style.format)
        spell_other(writer, column, &own);
    else if (!spell_date(writer, column, &own, fault))
        return false;
    *text = buffer_span(&writer->text);
    *classes = writer_classify(writer, *text);
    return !convert_is_null(column, *text) ||
           writer_refuse(fault, FAULT_UNWRITABLE, "it would read as NULL, since null names it",
                         NULL);
}
