/* Typed values, which belong to no database. */
#pragma once

#include "base/span.h"

#include <stdint.h>

typedef enum {
    VALUE_NULL,
    VALUE_TEXT,         /* `bytes` and `length`: valid UTF-8 */
    VALUE_BLOB,         /* `bytes` and `length` */
    VALUE_INTEGER,      /* `integer` */
    VALUE_DECIMAL,      /* `integer` over ten to the power of `scale` */
    VALUE_LONG_DECIMAL, /* `bytes` and `length`: a sign if negative, digits, perhaps a point */
    VALUE_FLOAT,        /* `real` */
    VALUE_BOOLEAN,      /* `integer`: 0 or 1 */
    VALUE_DATE,         /* `integer`: days since 1970 */
    VALUE_TIME,         /* `integer`: microseconds since midnight */
    VALUE_TIMESTAMP,    /* `integer`: microseconds since 1970, in no zone */
    VALUE_TIMESTAMPTZ,  /* `integer`: microseconds since 1970 UTC */
} ValueKind;

typedef struct {
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
    union {
        uint32_t length;
        uint32_t scale;
    };
    ValueKind kind;
} Value;

static inline Value value_of_bytes(ValueKind kind, Span bytes)
{
    return (Value){.kind = kind, .bytes = bytes.data, .length = (uint32_t)bytes.length};
}

static inline bool value_has_bytes(const Value *value)
{
    return value->kind == VALUE_TEXT || value->kind == VALUE_BLOB ||
           value->kind == VALUE_LONG_DECIMAL;
}

static inline Span value_bytes(const Value *value)
{
    return (Span){value->bytes, value->length};
}
