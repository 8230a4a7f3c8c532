/* What a column can hold exactly. */
#pragma once

#include "base/span.h"
#include "base/text.h"

#include <stdint.h>

/* The numbers are in order of strictness. */
typedef enum {
    TYPE_AUTO,
    TYPE_TEXT,
    TYPE_INTEGER,
    TYPE_DECIMAL,
    TYPE_FLOAT,
    TYPE_BOOLEAN,
    TYPE_DATE,
    TYPE_TIME,
    TYPE_TIMESTAMP,
    TYPE_TIMESTAMPTZ,
    TYPE_BLOB,
    TYPE_UUID, /* only ever a table's own type; its values are blobs of 16 bytes */
    TYPE_KIND_COUNT,
} TypeKind;

/* Ways in which a database would bend a value that its declared type allows. */
typedef enum {
    QUIRK_NO_NAN = 1,      /* NaN would become NULL */
    QUIRK_AS_DOUBLE = 2,   /* every number is kept as a double */
    QUIRK_AS_NUMERIC = 4,  /* numbers other than 64-bit integers are kept as doubles */
    QUIRK_PARSES_TEXT = 8, /* text that looks like a number is kept as that number */
    QUIRK_AS_SINGLE = 16,  /* every number is kept as a single-precision float */
    QUIRK_NO_NUL = 32,     /* text cannot hold a NUL */
    QUIRK_NOT_TEXT = 64,   /* text is only how values reach the server's own parser */
    QUIRK_OWN_ZONE = 128,  /* a time with no offset is in the server's zone, so it stays zoneless */
    QUIRK_PADDED = 256,    /* blanks after text mean nothing, and come back when it is read */
    QUIRK_WIDE = 512,      /* text is kept as UCS-2, UTF-16 or UTF-32, so it never passes through */
    QUIRK_HOLDS_INTEGERS = 1024, /* a boolean is a small integer, and may be listed as one */
    QUIRK_JSON_DOUBLES = 2048,   /* text is JSON, whose numbers are kept as integers or doubles */
    QUIRK_DURATION = 4096,       /* a time may also be negative, or of up to 838 hours */
} TypeQuirk;

enum { TYPE_UNLIMITED = INT32_MAX, TYPE_MOST_DIGITS = 1000 };

typedef struct {
    TypeKind kind;
    int64_t min, max; /* integers */
    int whole_digits; /* decimals: before the point */
    int scale;        /* decimals and seconds: digits after the point */
    int characters;   /* text */
    int seen_scale;   /* of an inferred decimal, for a database that must be given one; else 0 */
    unsigned quirks;  /* TypeQuirk bits */
} Type;

typedef struct {
    const char *name;
    Type type;
} NamedType;

typedef struct {
    const NamedType *items;
    size_t count;
} NamedTypes;

/* The widest type of a kind. */
Type type_of(TypeKind kind);
/* Applies the "(10,2)" or "(40)" in `declaration`, if it has one. False if that is malformed. */
bool type_apply_limits(Type *type, const char *declaration);
/* Reads a type as a control file spells it. */
bool type_parse(const char *text, Type *type);
const char *type_kind_name(TypeKind kind);
/* Spells a type as a control file would. */
ShortText type_name(const Type *type);
/* The type that satisfies both the operator and the column. False if they contradict each other. */
bool type_merge(const Type *declared, const Type *column, Type *merged);

static inline bool type_is_number(TypeKind kind)
{
    return kind >= TYPE_INTEGER && kind <= TYPE_FLOAT;
}

static inline bool type_is_temporal(TypeKind kind)
{
    return kind >= TYPE_DATE && kind <= TYPE_TIMESTAMPTZ;
}
