/*
 * An encoded row is a line for LOAD DATA: fields between tabs, with backslash escapes. Quotes are
 * escaped too, so a field between quotes is also a string of SQL. Bytes that are not UTF-8 go as
 * hex digits, since the server would look for characters in them.
 */
#include "db/maria.h"

#include "format/datetime.h"
#include "format/number.h"
#include "format/spell.h"

static const MariaColumn *detail_of(const DbShape *shape, size_t column)
{
    return shape->columns[column]->detail;
}

static bool passes_through(const DbShape *shape, size_t column)
{
    return shape->encoding && detail_of(shape, column)->form == FORM_TEXT &&
           !(shape->columns[column]->type.quirks & QUIRK_WIDE);
}

static char *put_plain(char *out, Form form, Value value)
{
    if (value.kind == VALUE_BOOLEAN)
        value.kind = VALUE_INTEGER;
    else if (value.kind == VALUE_TIMESTAMPTZ)
        value = (Value){.kind = form == FORM_SECONDS ? VALUE_DECIMAL : VALUE_TIMESTAMP,
                        .integer = value.integer,
                        .scale = 6};
    else if (value.kind == VALUE_DATE && form == FORM_SECONDS)
        value = (Value){.kind = VALUE_TIMESTAMP, .integer = value.integer * DATETIME_DAY};
    return spell_value(out, &value);
}

void maria_encode(const DbShape *shape, const Value *row, Arena *scratch, Buffer *out)
{
    for (size_t i = 0; i < shape->column_count; i++) {
        const Value *value = &row[i];
        const Form form = detail_of(shape, i)->form;
        char *end = buffer_room(out, 2 * spell_room(value));
        if (value->kind == VALUE_NULL)
            end = stpcpy(end, "\\N");
        else if (form == FORM_HEX)
            end = spell_hex(end, value_bytes(value));
        else if (form != FORM_TEXT)
            end = put_plain(end, form, *value);
        else
            end = (passes_through(shape, i) ? spell_hex : spell_escaped)(end,
                                                                         spell_in(value, scratch));
        *end++ = i + 1 < shape->column_count ? '\t' : '\n';
        out->length = (size_t)(end - out->data);
    }
}

Span maria_take_field(const char **cursor, Arena *arena)
{
    const char *start = *cursor;
    const char *end = start + strcspn(start, "\t\n\\");
    const bool has_escapes = *end == '\\';
    end += has_escapes ? strcspn(end, "\t\n") : 0;
    *cursor = end + 1;
    const Span field = {start, (size_t)(end - start)};
    if (!has_escapes)
        return field;
    return span_equal(field, span_of("\\N")) ? (Span){0} : spell_unescaped(field, arena);
}

void maria_add_insert(Buffer *sql, const DbShape *shape)
{
    buffer_printf(sql, "INSERT INTO %s (", shape->table->sql_name);
    db_list_columns(sql, shape, DB_ALL_COLUMNS, "@", ", ");
    buffer_add_text(sql, ") VALUES (");
}

bool maria_has_expression(const DbShape *shape, size_t column)
{
    return detail_of(shape, column)->expression || passes_through(shape, column);
}

void maria_add_expression(Buffer *sql, const DbShape *shape, size_t column, Span field)
{
    const char *expression = detail_of(shape, column)->expression;
    for (Span rest = span_of(expression ? expression : MARIA_FIELD); rest.length > 0;) {
        const size_t length = rest.length;
        const Span piece = span_cut(&rest, MARIA_FIELD[0]);
        buffer_add(sql, piece);
        if (piece.length < length && passes_through(shape, column))
            buffer_printf(sql, "CONVERT(UNHEX(%.*s) USING %s)", SPAN_ARGS(field),
                          maria_name_encoding(shape->encoding));
        else if (piece.length < length)
            buffer_add(sql, field);
    }
}

static void add_literal(Buffer *sql, Form form, Span field)
{
    /* As a string, a long number would be compared as a double. "Infinity" must be one, to be
     * refused. */
    const bool is_bare = form == FORM_NUMBER && is_digit(field.data[field.length - 1]);
    const bool is_null = span_equal(field, span_of("\\N"));
    if (!is_bare && !is_null)
        buffer_add_char(sql, '\'');
    buffer_add(sql, is_null ? span_of("NULL") : field);
    if (!is_bare && !is_null)
        buffer_add_char(sql, '\'');
}

void maria_add_value(Buffer *sql, const DbShape *shape, size_t column, Span field)
{
    Buffer literal = {0};
    const bool is_wrapped = maria_has_expression(shape, column);
    add_literal(is_wrapped ? &literal : sql, detail_of(shape, column)->form, field);
    if (is_wrapped)
        maria_add_expression(sql, shape, column, buffer_span(&literal));
    buffer_free(&literal);
}
