/* Errors and warnings that are about a row. */
#include "db/maria.h"

#include <mysqld_error.h>
#include <stdio.h>
#include <stdlib.h>

/* MySQL's own, which the library's header lacks. */
enum {
    MYSQL_CHECK_VIOLATED = 3819,
    MYSQL_CANNOT_CONVERT = 3854,
    MYSQL_IMPOSSIBLE_CONVERSION = 3988
};

static const struct {
    unsigned code;
    Fault fault;
    bool is_change; /* also as a warning */
} faults[] = {
    {ER_DUP_ENTRY, FAULT_DUPLICATE, false},
    {ER_DUP_ENTRY_WITH_KEY_NAME, FAULT_DUPLICATE, false},
    {ER_NO_REFERENCED_ROW_2, FAULT_FOREIGN_KEY, false},
    {ER_ROW_IS_REFERENCED_2, FAULT_FOREIGN_KEY, false},
    {ER_CONSTRAINT_FAILED, FAULT_CHECK, false},
    {MYSQL_CHECK_VIOLATED, FAULT_CHECK, false},
    {ER_SIGNAL_EXCEPTION, FAULT_REFUSED, false},
    {ER_NO_PARTITION_FOR_GIVEN_VALUE, FAULT_REFUSED, false},
    {ER_TOO_BIG_ROWSIZE, FAULT_REFUSED, false},
    {ER_CANT_AGGREGATE_2COLLATIONS, FAULT_REFUSED, false},
    {MYSQL_IMPOSSIBLE_CONVERSION, FAULT_REFUSED, false},
    {MYSQL_CANNOT_CONVERT, FAULT_REFUSED, true},
    {ER_BAD_NULL_ERROR, FAULT_MISSING, true},
    {ER_NO_DEFAULT_FOR_FIELD, FAULT_MISSING, true},
    {WARN_DATA_TRUNCATED, FAULT_REFUSED, true},
    {ER_WARN_DATA_OUT_OF_RANGE, FAULT_REFUSED, true},
    {ER_TRUNCATED_WRONG_VALUE, FAULT_REFUSED, true},
    {ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, FAULT_REFUSED, true},
    {ER_WARN_INVALID_TIMESTAMP, FAULT_REFUSED, true},
    {ER_DATA_TOO_LONG, FAULT_REFUSED, true},
    {ER_INVALID_CHARACTER_STRING, FAULT_REFUSED, true},
    {ER_CANNOT_CONVERT_CHARACTER, FAULT_REFUSED, true},
    {ER_WARN_ALLOWED_PACKET_OVERFLOWED, FAULT_REFUSED, true},
};

static size_t find_fault(unsigned code)
{
    size_t i = 0;
    while (i < COUNT_OF(faults) && faults[i].code != code)
        i++;
    return i;
}

bool maria_warns_of_change(unsigned code)
{
    return find_fault(code) < COUNT_OF(faults) && faults[find_fault(code)].is_change;
}

/* The message may quote a value, which may hold anything. */
static const char *last_of(const char *message, const char *words)
{
    const char *last = NULL;
    for (const char *at = message; (at = strstr(at, words)); at++)
        last = at;
    return last;
}

/* As 'price' or `shop`.`orders`.`price`, at the end of `place`. */
static const char *column_in(Span place, const DbShape *shape)
{
    for (size_t i = 0; i < shape->column_count; i++) {
        const char *name = shape->columns[i]->name;
        const Span tail =
            span_from(place, place.length - span_head(place, strlen(name) + 2).length);
        if (tail.length == strlen(name) + 2 && strchr("'`", tail.data[0]) &&
            span_starts_with(span_from(tail, 1), name))
            return name;
    }
    return "";
}

bool maria_describe_refusal(unsigned code, const char *state, const char *message,
                            const DbShape *shape, DbRefusal *refusal, size_t *row)
{
    const size_t known = find_fault(code);
    if (known == COUNT_OF(faults) && strncmp(state, "22", 2) != 0 && strncmp(state, "23", 2) != 0)
        return false;
    *refusal = (DbRefusal){.code = known < COUNT_OF(faults) ? faults[known].fault : FAULT_REFUSED};
    /* Without its row and its value, one cause always reads the same. */
    const char *at_row = last_of(message, " at row ");
    const char *key = refusal->code == FAULT_DUPLICATE ? last_of(message, " for key ") : NULL;
    const Span reason = {message, at_row && !key ? (size_t)(at_row - message) : strlen(message)};
    *row = at_row && !key ? strtoul(at_row + strlen(" at row "), NULL, 10) : 0;
    const bool is_of_key = key && shape->operation == DB_INSERT && shape->key_count == 1;
    snprintf(refusal->column, sizeof refusal->column, "%s",
             is_of_key ? shape->columns[shape->key[0]]->name : column_in(reason, shape));
    snprintf(refusal->reason, sizeof refusal->reason, "%s%.*s", key ? "Duplicate entry" : "",
             SPAN_ARGS(key ? span_of(key) : reason));
    return true;
}
