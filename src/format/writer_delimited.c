/* Records of delimited fields: CSV, a spreadsheet's CSV, and COPY text. */
#include "format/writer_parts.h"

#include "format/spell.h"

/* Spreadsheets pass over blanks first, and some take the full-width signs too. */
static bool could_be_formula(Span text)
{
    static const char *const starts[] = {"=",  "+",  "-",  "@",  "\t", "\r",
                                         "\n", "＝", "＋", "－", "＠"};
    while (text.length > 0 && text.data[0] == ' ')
        text = span_from(text, 1);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts_with(text, starts[i]))
            return true;
    return false;
}

static void add_quoted(const Writer *writer, Span text, unsigned classes, bool guarded, Buffer *out)
{
    const Dialect *dialect = &writer->format.dialect;
    const char escape = (char)(dialect->escape == DIALECT_NONE ? dialect->quote : dialect->escape);
    char *end = buffer_room(out, 2 * text.length + 3);
    *end++ = (char)dialect->quote;
    if (guarded)
        *end++ = '\'';
    if (!(classes & CLASS_ESCAPED))
        end = mempcpy(end, text.data, text.length);
    for (size_t i = 0; (classes & CLASS_ESCAPED) && i < text.length; i++) {
        if (writer->classes[(unsigned char)text.data[i]] & CLASS_ESCAPED)
            *end++ = escape;
        *end++ = text.data[i];
    }
    *end++ = (char)dialect->quote;
    out->length = (size_t)(end - out->data);
}

/* As "File Formats" in the manual of PostgreSQL's COPY has it. */
static void add_escaped(const Writer *writer, Span text, bool disguised, Buffer *out)
{
    for (size_t i = 0; i < text.length; i++) {
        const unsigned char c = (unsigned char)text.data[i];
        const char *named = memchr("\\\n\r\t", c, 4);
        if (named && (writer->classes[c] & CLASS_SPECIAL))
            buffer_add(out, (Span){(char[]){'\\', (char)(c == '\n'   ? 'n'
                                                         : c == '\r' ? 'r'
                                                         : c == '\t' ? 't'
                                                                     : c)},
                                   2});
        else if ((writer->classes[c] & CLASS_SPECIAL) || (disguised && i == 0))
            buffer_printf(out, "\\%03o", c);
        else
            buffer_add_char(out, (char)c);
    }
}

/* What readers trim, or take for a quote, a comment, a sep= line, a byte-order mark or COPY text.
 */
static inline bool invites_misreading(Span text, bool is_first)
{
    const char first = text.data[0];
    return is_blank(first) || first == '\'' || is_blank(text.data[text.length - 1]) ||
           (first == '\\' && text.length == 2) ||
           (is_first &&
            (first == '#' || ((first | ' ') == 's' && span_is(span_head(text, 4), "sep=")) ||
             (first == UTF8_BOM[0] && span_starts_with(text, UTF8_BOM))));
}

static bool add_field(Writer *writer, size_t index, const Value *value, bool disguised, Buffer *out,
                      WriterFault *fault)
{
    const Converter *column = &writer->format.columns[index];
    const Dialect *dialect = &writer->format.dialect;
    Span text;
    unsigned classes;
    fault->column = index;
    if (!writer_spell(writer, column, value, &text, &classes, fault))
        return false;
    const bool is_marker = convert_is_null(column, text);
    const bool is_special = classes & CLASS_SPECIAL;
    if (dialect->format == FORMAT_COPY) {
        disguised |= is_marker || (index == 0 && span_starts_with(text, UTF8_BOM));
        if (is_special || disguised)
            add_escaped(writer, text, disguised, out);
        else
            buffer_add(out, text);
    } else if (dialect->quote == DIALECT_NONE) {
        buffer_add(out, text);
        return !(is_special || is_marker) ||
               writer_refuse(fault, FAULT_UNWRITABLE, "it needs quotes, and quote is none", NULL);
    } else if (dialect->format == FORMAT_SPREADSHEET && value->kind == VALUE_TEXT) {
        add_quoted(writer, text, classes, could_be_formula(text), out);
    } else if (is_special || is_marker || disguised || invites_misreading(text, index == 0)) {
        add_quoted(writer, text, classes, false, out);
    } else {
        buffer_add(out, text);
    }
    return true;
}

static void add_null(const Writer *writer, const Converter *column, Buffer *out)
{
    if (column->null_marker_count > 0)
        buffer_add(out, column->null_markers[0]);
    else if (writer->format.dialect.format == FORMAT_COPY)
        buffer_add_text(out, "\\N");
}

bool writer_add_delimited(Writer *writer, const Value *row, bool disguised, Buffer *out,
                          WriterFault *fault)
{
    const RowFormat *format = &writer->format;
    const Dialect *dialect = &format->dialect;
    for (size_t i = 0; i < format->column_count; i++) {
        const Value *value = &row[format->columns[i].field];
        char *end = buffer_room(out, sizeof dialect->delimiter + SPELL_LONGEST_FIXED);
        memcpy(end, dialect->delimiter, sizeof dialect->delimiter);
        end += i ? dialect->delimiter_length : 0;
        const bool is_plain = writer->is_plain[i] && !disguised && value->kind >= VALUE_INTEGER &&
                              value->kind != VALUE_LONG_DECIMAL;
        out->length = (size_t)((is_plain ? spell_value(end, value) : end) - out->data);
        if (is_plain)
            continue;
        if (value->kind == VALUE_NULL)
            add_null(writer, &format->columns[i], out);
        else if (!add_field(writer, i, value, disguised, out, fault))
            return false;
        disguised &= value->kind == VALUE_NULL;
    }
    return true;
}
