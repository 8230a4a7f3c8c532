/* The interface of gantry's plug-ins. gantry-transform(3) is its manual. */
#ifndef GANTRY_TRANSFORM_H
#define GANTRY_TRANSFORM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GANTRY_TRANSFORM_VERSION 1

/* No column. */
#define GANTRY_NONE ((size_t)-1)

/* The task, or one of its partitions. */
typedef struct Gantry Gantry;

typedef enum {
    GANTRY_NULL,
    GANTRY_TEXT,         /* `bytes` and `length`: UTF-8, with no NUL after it */
    GANTRY_BLOB,         /* `bytes` and `length` */
    GANTRY_INTEGER,      /* `integer` */
    GANTRY_DECIMAL,      /* `integer` over ten to the power of `scale` */
    GANTRY_LONG_DECIMAL, /* in a decimal column, one of over 18 digits: as text */
    GANTRY_FLOAT,        /* `real` */
    GANTRY_BOOLEAN,      /* `integer`: 0 or 1 */
    GANTRY_DATE,         /* `integer`: days since 1970 */
    GANTRY_TIME,         /* `integer`: microseconds since midnight */
    GANTRY_TIMESTAMP,    /* `integer`: microseconds since 1970, in no zone */
    GANTRY_TIMESTAMPTZ   /* `integer`: microseconds since 1970 UTC */
} GantryType;

/* Small enough to travel in registers. Only the members that its type names mean anything. */
typedef struct {
    GantryType type;
    union {
        uint32_t length;
        uint32_t scale;
    };
    union {
        int64_t integer;
        double real;
        const char *bytes;
    };
} GantryValue;

/* Only `version` and `transform` are required. Calls for one task never overlap. */
typedef struct {
    int version; /* GANTRY_TRANSFORM_VERSION */
    void (*set_up)(Gantry *task);
    void (*set_up_partition)(Gantry *partition);
    void (*transform)(Gantry *partition, size_t row_count);
    void (*tear_down_partition)(Gantry *partition);
    void (*tear_down)(Gantry *task);
} GantryTransform;

/* A plug-in defines this. */
extern const GantryTransform gantry_transform __attribute__((visibility("default")));

/* At any time. */

const char *gantry_args(Gantry *gantry);
/* From 1; 0 for the task. */
size_t gantry_partition(Gantry *gantry);
/* A partition starts with the task's state. */
void *gantry_state(Gantry *gantry);
void gantry_set_state(Gantry *gantry, void *state);
size_t gantry_column_count(Gantry *gantry);
const char *gantry_column_name(Gantry *gantry, size_t column);
GantryType gantry_column_type(Gantry *gantry, size_t column);
/* Ignores case. GANTRY_NONE if the input has no such column. */
size_t gantry_find_column(Gantry *gantry, const char *name);
__attribute__((format(printf, 2, 3))) void gantry_log(Gantry *gantry, const char *format, ...);
__attribute__((format(printf, 2, 3), noreturn)) void gantry_fail(Gantry *gantry, const char *format,
                                                                 ...);

/* Only during set-up, the task's or a partition's. */

size_t gantry_input_rows_max(Gantry *gantry);
size_t gantry_output_rows_max(Gantry *gantry);
void gantry_set_output_rows_max(Gantry *gantry, long rows);

/*
 * Only during the task's set-up. If neither is called, the output has the input's columns.
 * Each returns the number of the new output column.
 */

size_t gantry_keep_column(Gantry *task, size_t column);
size_t gantry_add_column(Gantry *task, const char *name, GantryType type);

/* Only in `transform`. What they return lasts until that ends. */

GantryValue gantry_get(Gantry *partition, size_t row, size_t column);
/* The same as text; NULL stays NULL. */
GantryValue gantry_get_text(Gantry *partition, size_t row, size_t column);
/*
 * Begins an output row for an input row, with that row's values in the kept columns and NULL in
 * the others. Input rows take their turns in order. A full output block is handed on first.
 */
void gantry_emit(Gantry *partition, size_t row);
/* In the row last begun. The bytes are copied. */
void gantry_set(Gantry *partition, size_t output_column, GantryValue value);
/* Hands the output block on now, full or not. */
void gantry_hand_on(Gantry *partition);
/* Rejects the row's record, with all that was emitted for it. No later row may have been emitted.
 */
__attribute__((format(printf, 3, 4))) void gantry_reject(Gantry *partition, size_t row,
                                                         const char *format, ...);

#ifdef __cplusplus
}
#endif

#endif
