/*
 * Fields to typed values. Every target, the dry run and detection share these converters, so a
 * value is checked once and the same way everywhere.
 */
#pragma once

#include "format/block.h"
#include "format/datetime.h"
#include "format/number.h"
#include "format/provenance_list.h"
#include "format/stray.h"
#include "format/type.h"

typedef enum { ORIGIN_FIELD, ORIGIN_CONSTANT, ORIGIN_LINE, ORIGIN_FIRST_FILE } Origin;

/* How one column gets its values. */
typedef struct {
    const char *name;
    Origin origin;
    size_t field;
    Value constant;

    Type type;
    bool required; /* NULL is a fault */
    bool trim;
    bool refuses_codes; /* its type is a guess from a sample, which 007 or +49 would have changed */
    const Span *null_markers;
    size_t null_marker_count;
    NumberStyle number_style;
    DateStyle date_style;
} Converter;

/* How records become rows. */
typedef struct {
    Dialect dialect;
    size_t field_count;
    size_t spare_fields; /* that follow those, and must be empty */
    bool keeps_bytes;    /* text is checked, but stays in the source's encoding */
    size_t max_record;
    bool load_empty_rows;
    Strays strays;
    Fault stray_fault; /* FAULT_NONE to load them */
    const Converter *columns;
    size_t column_count;
    ProvenanceList provenance;
} RowFormat;

/* A converter with the default settings. */
Converter convert_plain(Type type);
/* `text` is a field's content. The value may point into it, or into `arena`. */
Fault convert_text(const Converter *converter, Span text, bool quoted, Arena *arena, Value *value);
/* The same for a typed value. With `is_valid`, its text is known to be UTF-8. */
Fault convert_value(const Converter *converter, const Value *given, bool is_valid, Arena *arena,
                    Value *value);
/* Whether unquoted text is empty or one of the converter's markers. */
static inline bool convert_is_null(const Converter *converter, Span text)
{
    for (size_t i = 0; i < converter->null_marker_count; i++)
        if (span_equal(text, converter->null_markers[i]))
            return true;
    return text.length == 0;
}

/* Finds the faults of whole records. */
void convert_judge_records(const RowFormat *format, Block *block, size_t first, size_t end);
/*
 * Gives a verdict to those of the records from `first` to `end` - 1 that have no fault yet, and a
 * row in `rows`, which has room for one for each. A row means nothing if its record has a fault.
 */
void convert_records(const RowFormat *format, Block *block, size_t first, size_t end, Value *rows);
