/* Whole records: their reserved lines, line ends and encoding. */
#include "format/writer_parts.h"

#include <stdlib.h>
#include <sys/param.h>

static void mark(Writer *writer, int byte, unsigned classes)
{
    if (byte != DIALECT_NONE)
        writer->classes[(unsigned char)byte] |= (uint8_t)classes;
}

void writer_prepare(Writer *writer)
{
    const RowFormat *format = &writer->format;
    const Dialect *dialect = &format->dialect;
    memset(writer->classes + 0x80, CLASS_BEYOND_ASCII, 0x80);
    mark(writer, '\n', CLASS_SPECIAL);
    mark(writer, '\r', CLASS_SPECIAL);
    mark(writer, dialect->format == FORMAT_COPY ? '\\' : dialect->quote,
         CLASS_SPECIAL | CLASS_ESCAPED);
    mark(writer, dialect->escape, CLASS_SPECIAL | CLASS_ESCAPED);
    /* Every byte of it, or the end of one value and half a delimiter could pass for a whole one. */
    for (size_t i = 0; i < dialect->delimiter_length; i++)
        mark(writer, (unsigned char)dialect->delimiter[i], CLASS_SPECIAL);
    const bool digits_are_plain =
        !writer_classify(writer, span_of("0123456789+-.: eNaInfitytruls"));
    writer->is_plain = memory_zeroed(format->column_count, sizeof(bool));
    for (size_t i = 0; i < format->column_count; i++) {
        const Converter *column = &format->columns[i];
        writer->is_plain[i] =
            digits_are_plain && column->null_marker_count == 0 && !column->date_style.format &&
            column->number_style.decimal_mark == '.' && !(column->type.quirks & QUIRK_AS_SINGLE);
    }
    writer->width = dialect->record_length;
    for (size_t i = 0; i < dialect->cut_count; i++)
        writer->width = MAX(writer->width, dialect->cuts[i].end);
}

bool writer_refuse(WriterFault *fault, Fault code, const char *reason, const char *hint)
{
    *fault = (WriterFault){code, fault->column, reason, hint};
    return false;
}

/* Returns the place of the reserved line that `record` is, or WRITER_MOST_RESERVED. */
static size_t find_reserved(const Writer *writer, Span record)
{
    size_t i = 0;
    while (i < WRITER_MOST_RESERVED &&
           (writer->reserved[i].length == 0 || !span_equal(record, writer->reserved[i])))
        i++;
    return i;
}

static bool add_record(Writer *writer, const Value *row, Buffer *out, WriterFault *fault)
{
    const size_t start = out->length;
    const bool is_fixed = writer->format.dialect.format == FORMAT_FIXED;
    for (bool disguised = false;; disguised = true) {
        out->length = start;
        if (!(is_fixed ? writer_add_fixed(writer, row, out, fault)
                       : writer_add_delimited(writer, row, disguised, out, fault)))
            return false;
        const size_t reserved = find_reserved(writer, span_from(buffer_span(out), start));
        /* In a file, a record like the header is only a record: worth disguising, not refusing. */
        if (reserved == WRITER_MOST_RESERVED || (disguised && reserved == WRITER_HEADER))
            return true;
        fault->column = SIZE_MAX;
        if (disguised)
            return writer_refuse(fault, FAULT_UNWRITABLE, "it would read as startseq or endseq",
                                 NULL);
    }
}

static bool refuse_encoding(Writer *writer, const Value *row, WriterFault *fault)
{
    const RowFormat *format = &writer->format;
    fault->column = SIZE_MAX;
    for (size_t i = format->column_count; i-- > 0;) {
        const Value *value = &row[format->columns[i].field];
        if (value->kind == VALUE_TEXT &&
            !encoding_encode_exactly(&format->dialect.encoding, value_bytes(value),
                                     &writer->encoded))
            fault->column = i;
    }
    return writer_refuse(fault, FAULT_ENCODING,
                         arena_printf(&writer->scratch, "cannot be written in the encoding %s",
                                      format->dialect.encoding.name),
                         NULL);
}

static bool encode_record(Writer *writer, const Value *row, size_t start, Buffer *out,
                          WriterFault *fault)
{
    const Encoding *encoding = &writer->format.dialect.encoding;
    const Span record = span_from(buffer_span(out), start);
    if (encoding->kind == ENCODING_UTF8 || writer_builds_encoded(writer) ||
        (encoding->kind != ENCODING_OTHER && utf8_is_ascii(record)))
        return true;
    writer->encoded.length = 0;
    if (!encoding_encode_exactly(encoding, record, &writer->encoded))
        return refuse_encoding(writer, row, fault);
    out->length = start;
    buffer_add(out, buffer_span(&writer->encoded));
    return true;
}

bool writer_add_row(Writer *writer, const Value *row, Buffer *out, WriterFault *fault)
{
    const size_t start = out->length;
    if (writer->scratch.chunks)
        arena_reset(&writer->scratch);
    if (add_record(writer, row, out, fault)) {
        buffer_add(out, writer->line_end);
        if (encode_record(writer, row, start, out, fault))
            return true;
    }
    out->length = start;
    return false;
}

bool writer_add_header(Writer *writer, Arena *arena, Buffer *out, WriterFault *fault)
{
    const RowFormat format = writer->format;
    Converter *columns = ARENA_NEW(arena, Converter, format.column_count);
    Value *names = ARENA_NEW(arena, Value, format.column_count);
    for (size_t i = 0; i < format.column_count; i++) {
        Span name = span_of(format.columns[i].name);
        if (format.dialect.format == FORMAT_FIXED)
            name = span_trim(
                utf8_head(name, format.dialect.cuts[i].end - format.dialect.cuts[i].first));
        columns[i] = convert_plain(type_of(TYPE_TEXT));
        columns[i].field = i;
        names[i] = value_of_bytes(name.length ? VALUE_TEXT : VALUE_NULL, name);
    }
    writer->format.columns = columns;
    writer->format.keeps_bytes = false;
    Buffer line = {0};
    const bool ok =
        add_record(writer, names, &line, fault) && writer_add_row(writer, names, out, fault);
    writer->reserved[WRITER_HEADER] = arena_span(arena, buffer_span(&line));
    writer->format = format;
    buffer_free(&line);
    return ok;
}

void writer_add_line(const Writer *writer, Span line, Buffer *out)
{
    encoding_encode(&writer->format.dialect.encoding, line, out);
    encoding_encode(&writer->format.dialect.encoding, writer->line_end, out);
}

void writer_free(Writer *writer)
{
    free(writer->is_plain);
    buffer_free(&writer->text);
    buffer_free(&writer->encoded);
    arena_free(&writer->scratch);
}
