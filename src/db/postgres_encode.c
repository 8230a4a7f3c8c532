/* Rows in the binary format of COPY: a count, then each field's length and bytes, big-endian. */
#include "db/postgres.h"

#include "format/datetime.h"
#include "format/number.h"
#include "format/spell.h"

#include <endian.h>

enum { LONGEST_FIXED = 64 };

static inline char *put16(char *out, int64_t number)
{
    return mempcpy(out, &(uint16_t){htobe16((uint16_t)number)}, 2);
}

static inline char *put32(char *out, int64_t number)
{
    return mempcpy(out, &(uint32_t){htobe32((uint32_t)number)}, 4);
}

static inline char *put64(char *out, int64_t number)
{
    return mempcpy(out, &(uint64_t){htobe64((uint64_t)number)}, 8);
}

static char *put_numeric_header(char *out, size_t groups, int weight, bool negative, size_t scale)
{
    return put16(
        put16(put16(put16(out, (int64_t)groups), weight), negative ? POSTGRES_NUMERIC_NEGATIVE : 0),
        (int64_t)scale);
}

/* Digits in base 10,000, grouped from the point. The server strips zeros at either end. */
static char *put_short_numeric(char *out, int64_t digits, uint32_t scale)
{
    static const unsigned tens[] = {1, 10, 100, 1000};
    uint16_t groups[8];
    size_t count = 0;
    uint64_t size = digits < 0 ? -(uint64_t)digits : (uint64_t)digits;
    if (scale % 4 != 0) {
        groups[count++] = (uint16_t)(size % tens[scale % 4] * tens[4 - scale % 4]);
        size /= tens[scale % 4];
    }
    for (; size > 0; size /= 10000)
        groups[count++] = (uint16_t)(size % 10000);
    out = put_numeric_header(out, count, (int)count - 1 - (int)(scale + 3) / 4, digits < 0, scale);
    while (count > 0)
        out = put16(out, groups[--count]);
    return out;
}

static char *put_long_numeric(char *out, Span text)
{
    const bool negative = text.data[0] == '-';
    Span fraction = span_from(text, negative);
    const Span whole = span_cut(&fraction, '.');
    const size_t whole_groups = (whole.length + 3) / 4;
    const size_t groups = whole_groups + (fraction.length + 3) / 4;
    out = put_numeric_header(out, groups, (int)whole_groups - 1, negative, fraction.length);
    const size_t padding = whole_groups * 4 - whole.length;
    int group = 0;
    for (size_t place = 0; place < groups * 4; place++) {
        const size_t in_whole = place - padding;
        const size_t in_fraction = in_whole - whole.length;
        group = group * 10 +
                (place < padding                 ? '0'
                 : in_whole < whole.length       ? whole.data[in_whole]
                 : in_fraction < fraction.length ? fraction.data[in_fraction]
                                                 : '0') -
                '0';
        if (place % 4 == 3) {
            out = put16(out, group);
            group = 0;
        }
    }
    return out;
}

static inline char *put_value(char *out, Wire wire, const Value *value)
{
    union {
        float single;
        int32_t bits32;
        double real;
        int64_t bits64;
    } number;
    switch (wire) {
    case WIRE_BOOL:
        *out = (char)value->integer;
        return out + 1;
    case WIRE_INT2:
        return put16(out, value->integer);
    case WIRE_INT4:
        return put32(out, value->integer);
    case WIRE_INT8:
    case WIRE_TIME:
        return put64(out, value->integer);
    case WIRE_FLOAT4:
        number.single = (float)number_as_double(value);
        return put32(out, number.bits32);
    case WIRE_FLOAT8:
        number.real = value->kind == VALUE_FLOAT ? value->real : number_as_double(value);
        return put64(out, number.bits64);
    case WIRE_NUMERIC:
        if (value->kind == VALUE_LONG_DECIMAL)
            return put_long_numeric(out, value_bytes(value));
        return put_short_numeric(out, value->integer,
                                 value->kind == VALUE_DECIMAL ? value->scale : 0);
    case WIRE_DATE:
        return put32(out, value->integer - POSTGRES_DAYS_TO_2000);
    case WIRE_TIMESTAMP:
        return put64(out, value->integer * (value->kind == VALUE_DATE ? DATETIME_DAY : 1) -
                              POSTGRES_DAYS_TO_2000 * DATETIME_DAY);
    case WIRE_BYTES:
        return mempcpy(out, value->bytes, value->length);
    case WIRE_JSONB:
        *out = 1; /* the format's version; the server parses the text after it */
        return spell_value(out + 1, value);
    default:
        return spell_value(out, value);
    }
}

/* Only where the server must parse a column, and the rows are never needed as arrays. */
bool postgres_copies_text(const DbShape *shape)
{
    if (shape->operation != DB_INSERT || shape->key_count > 0 || shape->encoding)
        return false;
    const PostgresTable *table = shape->table->detail;
    bool has_spelled = false;
    for (size_t i = 0; table->has_spelled_column && i < shape->column_count; i++) {
        if (postgres_column(shape, i)->is_exact)
            return false;
        has_spelled |= postgres_column(shape, i)->wire == WIRE_SPELLED;
    }
    return has_spelled && table->copyable;
}

static void encode_text(const DbShape *shape, const Value *row, Arena *scratch, Buffer *out)
{
    for (size_t i = 0; i < shape->column_count; i++) {
        const TypeKind kind = shape->columns[i]->type.kind;
        Value value = row[i];
        if (value.kind == VALUE_BOOLEAN && type_is_number(kind))
            value.kind = VALUE_INTEGER;
        char *end = buffer_room(out, 2 * spell_room(&value));
        if (value.kind == VALUE_NULL)
            end = stpcpy(end, "\\N");
        else if (kind == TYPE_UUID)
            end = spell_hex(end, value_bytes(&value));
        else
            end = value_has_bytes(&value) ? spell_escaped(end, spell_in(&value, scratch))
                                          : spell_value(end, &value);
        *end++ = i + 1 < shape->column_count ? '\t' : '\n';
        out->length = (size_t)(end - out->data);
    }
}

void postgres_encode(const DbShape *shape, const Value *row, Arena *scratch, Buffer *out)
{
    if (postgres_copies_text(shape)) {
        encode_text(shape, row, scratch, out);
        return;
    }
    size_t most = 2 + LONGEST_FIXED * shape->column_count;
    for (size_t i = 0; i < shape->column_count; i++)
        most += (size_t)row[i].length * (row[i].kind == VALUE_BLOB ? 2 : 1);
    char *end = put16(buffer_room(out, most), (int64_t)shape->column_count);
    for (size_t i = 0; i < shape->column_count; i++) {
        char *start = end + 4;
        end = row[i].kind == VALUE_NULL
                  ? start
                  : put_value(start, postgres_column(shape, i)->wire, &row[i]);
        put32(start - 4, row[i].kind == VALUE_NULL ? -1 : end - start);
    }
    out->length = (size_t)(end - out->data);
}

Span postgres_take_field(const char **cursor)
{
    uint32_t length;
    memcpy(&length, *cursor, sizeof length);
    const Span field = {*cursor, sizeof length + (length == UINT32_MAX ? 0 : be32toh(length))};
    *cursor += field.length;
    return field;
}
