/* Records of fixed width. Numbers stand to the right, and all else to the left. */
#include "format/writer_parts.h"

static bool check_content(const Writer *writer, const Converter *column, Span text,
                          unsigned classes, WriterFault *fault)
{
    if ((classes & CLASS_SPECIAL) && writer->format.dialect.record_length == 0)
        return writer_refuse(fault, FAULT_UNWRITABLE, "its line break would end the record", NULL);
    if (text.length > 0 && convert_is_null(column, span_trim(text)) && span_trim(text).length > 0)
        return writer_refuse(fault, FAULT_UNWRITABLE, "it would read as NULL, since null names it",
                             NULL);
    if (span_trim(text).length == 0 && !column->trim)
        return writer_refuse(fault, FAULT_UNWRITABLE, "a blank field would read as NULL",
                             "trim=true");
    return span_trim(text).length == text.length ||
           writer_refuse(fault, FAULT_UNWRITABLE, "its outer blanks would read as padding",
                         "trim=true");
}

static void add_blanks(Buffer *out, size_t count)
{
    memset(buffer_room(out, count), ' ', count);
    out->length += count;
}

bool writer_add_fixed(Writer *writer, const Value *row, Buffer *out, WriterFault *fault)
{
    const RowFormat *format = &writer->format;
    size_t reached = 0;
    for (size_t i = 0; i < format->column_count; i++) {
        const Converter *column = &format->columns[i];
        const Value *value = &row[column->field];
        const Cut cut = format->dialect.cuts[i];
        Span text = column->null_marker_count > 0 ? column->null_markers[0] : span_of("");
        unsigned classes = CLASS_BEYOND_ASCII;
        fault->column = i;
        if (value->kind != VALUE_NULL) {
            if (!writer_spell(writer, column, value, &text, &classes, fault))
                return false;
            while ((column->type.quirks & QUIRK_PADDED) && text.length > 0 &&
                   text.data[text.length - 1] == ' ')
                text.length--;
            if (!check_content(writer, column, text, classes, fault))
                return false;
        }
        const bool in_bytes = format->dialect.pass_through;
        const size_t length =
            in_bytes || !(classes & CLASS_BEYOND_ASCII) ? text.length : utf8_count(text);
        if (length > cut.end - cut.first)
            return writer_refuse(fault, FAULT_WIDTH,
                                 arena_printf(&writer->scratch, "wider than its field of %u %s%s",
                                              cut.end - cut.first, in_bytes ? "byte" : "character",
                                              text_plural(cut.end - cut.first)),
                                 NULL);
        const bool is_number = value->kind >= VALUE_INTEGER && value->kind <= VALUE_FLOAT;
        const size_t start = is_number ? cut.end - length : cut.first;
        add_blanks(out, start - reached);
        buffer_add(out, text);
        reached = start + length;
    }
    add_blanks(out, writer->width - reached);
    return true;
}
