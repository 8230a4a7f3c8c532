#include "format/type.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { SECOND_DIGITS = 6 };

const char *type_kind_name(TypeKind kind)
{
    static const char *const names[TYPE_KIND_COUNT] = {
        "auto", "text", "integer",   "decimal",     "float", "boolean",
        "date", "time", "timestamp", "timestamptz", "blob",  "uuid",
    };
    return names[kind];
}

Type type_of(TypeKind kind)
{
    return (Type){
        .kind = kind,
        .min = INT64_MIN,
        .max = INT64_MAX,
        .whole_digits = TYPE_UNLIMITED,
        .scale = type_is_temporal(kind) ? SECOND_DIGITS : TYPE_UNLIMITED,
        .characters = TYPE_UNLIMITED,
    };
}

static bool take_limit(const char **cursor, int *limit)
{
    char *end;
    const long number = strtol(*cursor, &end, 10);
    if (end == *cursor || number < 0 || number >= TYPE_UNLIMITED)
        return false;
    *limit = (int)number;
    *cursor = end + strspn(end, " \t");
    return true;
}

bool type_apply_limits(Type *type, const char *declaration)
{
    const char *cursor = strchr(declaration, '(');
    if (!cursor)
        return true;
    int first = 0;
    int second = 0;
    cursor++;
    if (!take_limit(&cursor, &first))
        return false;
    if (*cursor == ',' && type->kind == TYPE_DECIMAL) {
        cursor++;
        if (!take_limit(&cursor, &second))
            return false;
    }
    if (*cursor != ')')
        return false;
    if (type->kind == TYPE_DECIMAL && first > 0 && first <= TYPE_MOST_DIGITS && second <= first) {
        type->whole_digits = first - second;
        type->scale = second;
    } else if (type->kind == TYPE_TEXT && first > 0) {
        type->characters = first;
    } else if (type_is_temporal(type->kind) && type->kind != TYPE_DATE && first <= SECOND_DIGITS) {
        type->scale = first;
    } else {
        return false;
    }
    return true;
}

bool type_parse(const char *text, Type *type)
{
    const Span name = span_trim((Span){text, strcspn(text, "(")});
    const char *close = strchr(text, ')');
    for (TypeKind kind = 0; kind < TYPE_UUID; kind++) {
        if (span_is(name, type_kind_name(kind))) {
            *type = type_of(kind);
            return type_apply_limits(type, text) && (!close || close[1] == '\0');
        }
    }
    return false;
}

ShortText type_name(const Type *type)
{
    ShortText name;
    const char *kind = type_kind_name(type->kind);
    if (type->kind == TYPE_DECIMAL && type->whole_digits != TYPE_UNLIMITED)
        snprintf(name.text, sizeof name.text, "%s(%d,%d)", kind, type->whole_digits + type->scale,
                 type->scale);
    else if (type->kind == TYPE_TEXT && type->characters != TYPE_UNLIMITED)
        snprintf(name.text, sizeof name.text, "%s(%d)", kind, type->characters);
    else if (type_is_temporal(type->kind) && type->scale < SECOND_DIGITS)
        snprintf(name.text, sizeof name.text, "%s(%d)", kind, type->scale);
    else
        snprintf(name.text, sizeof name.text, "%s", kind);
    return name;
}

/* Whether every value of the declared kind has a faithful form in the column's kind. */
static bool column_takes(TypeKind column, TypeKind declared)
{
    return column == declared || column == TYPE_TEXT ||
           (declared == TYPE_BOOLEAN && type_is_number(column)) ||
           (declared == TYPE_TIMESTAMPTZ && column == TYPE_TIMESTAMP) ||
           (declared == TYPE_DATE && column == TYPE_TIMESTAMP);
}

bool type_merge(const Type *declared, const Type *column, Type *merged)
{
    TypeKind kind = declared->kind;
    if (kind == TYPE_AUTO || kind == TYPE_TEXT)
        kind = column->kind;
    else if (type_is_number(kind) && type_is_number(column->kind))
        kind = MIN(kind, column->kind);
    else if (!column_takes(column->kind, kind) &&
             !(kind == TYPE_INTEGER && (column->quirks & QUIRK_HOLDS_INTEGERS)))
        return false;
    *merged = (Type){
        .kind = kind,
        .min = column->min,
        .max = column->max,
        .whole_digits = MIN(declared->whole_digits, column->whole_digits),
        .scale = MIN(declared->scale, column->scale),
        .characters = MIN(declared->characters, column->characters),
        .quirks = column->quirks,
    };
    return true;
}
