/* Every option, declared once. Control files, the command line and steering all read this table. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/span.h"
#include "format/zone.h"

#include <stdint.h>

typedef enum {
    OPTION_NAME,
    OPTION_PARALLEL,
    OPTION_ON_FAILURE,
    OPTION_ARRAY,
    OPTION_TARGET,
    OPTION_TABLE,
    OPTION_SOURCE,
    OPTION_QUERY,
    OPTION_DESTINATION,
    OPTION_LINE_END,
    OPTION_FORMAT,
    OPTION_ENCODING,
    OPTION_PASS_THROUGH_MODE,
    OPTION_RECORD_LENGTH,
    OPTION_DELIMITER,
    OPTION_QUOTE,
    OPTION_ESCAPE,
    OPTION_HEADER,
    OPTION_SKIP,
    OPTION_MAX_RECORD,
    OPTION_EMPTY_ROWS,
    OPTION_STRAY_ROWS,
    OPTION_EXTRA_FIELDS,
    OPTION_NULL,
    OPTION_TRIM,
    OPTION_ROUND,
    OPTION_DATE_FORMAT,
    OPTION_DECIMAL_MARK,
    OPTION_THOUSANDS_MARK,
    OPTION_TIME_ZONE,
    OPTION_SAMPLE,
    OPTION_OPERATION,
    OPTION_KEY,
    OPTION_ON_DUPLICATE,
    OPTION_BEFORE_SQL,
    OPTION_AFTER_SQL,
    OPTION_TRUNCATE,
    OPTION_COMMIT,
    OPTION_COMMIT_ROWS,
    OPTION_MAX_REJECTS,
    OPTION_CREATE_ERR,
    OPTION_CREATE_SUC,
    OPTION_CREATE_MES,
    OPTION_STATUS_DIR,
    OPTION_PARTITIONS,
    OPTION_STARTPART,
    OPTION_ENDPART,
    OPTION_PART,
    OPTION_INSTANCE,
    OPTION_SLURM,
    OPTION_SLURM_ARGS,
    OPTION_STREAMS,
    OPTION_RETRIES,
    OPTION_LEDGER,
    OPTION_RATE,
    OPTION_COMMAND_ID,
    OPTION_STARTSEQ,
    OPTION_ENDSEQ,
    OPTION_TIMEOUT,
    OPTION_TRANSFORM,
    OPTION_TRANSFORM_ARGS,
    OPTION_TYPE,
    OPTION_FROM,
    OPTION_AT,
    OPTION_VALUE,
    OPTION_COUNT,
} OptionId;

enum { OPTION_MOST_PARTITIONS = 256, OPTION_MOST_STREAMS = 32 };

typedef enum { SCOPE_JOB = 1, SCOPE_TASK = 2, SCOPE_COLUMN = 4 } OptionScope;

typedef enum { TASK_LOAD = 1, TASK_EXTRACT = 2 } TaskKind;

typedef enum {
    SYNTAX_TEXT,
    SYNTAX_NAME,
    SYNTAX_PATH,
    SYNTAX_TARGET,
    SYNTAX_SQL,
    SYNTAX_BOOLEAN,
    SYNTAX_CHOICE,
    SYNTAX_COUNT,
    SYNTAX_SIZE,
    SYNTAX_LIMIT,
    SYNTAX_RATE,
    SYNTAX_DELIMITER,
    SYNTAX_CHARACTER,
    SYNTAX_DATE_FORMAT,
    SYNTAX_TYPE,
    SYNTAX_ENCODING,
    SYNTAX_ZONE,
    SYNTAX_PLACE,
    SYNTAX_LINE,
    SYNTAX_DURATION,
    SYNTAX_INSTANCE,
} OptionSyntax;

typedef struct {
    const char *name;
    OptionSyntax syntax;
    unsigned scopes;      /* OptionScope bits */
    const char *fallback; /* the default; NULL if there is none, or it depends on the job */
    const char *help;
    bool live;           /* may change while the job runs */
    const char *choices; /* separated by '|' */
    int64_t min, max;
    const char *examples; /* to complete a value by, where it has no choices; separated by '|' */
    TaskKind only;        /* 0 if it is for both */
} Option;

typedef enum { UNIT_PLAIN, UNIT_UNLIMITED, UNIT_PERCENT, UNIT_BYTES } Unit;

typedef struct {
    const char *text; /* NULL without a value; a path is resolved, a named character spelled out */
    bool given;       /* by the operator, not by default */
    bool typed;       /* on the command line */
    int64_t number; /* a boolean, count, size, character (-1 for none), or the place of a choice */
    int64_t last;   /* of a place, whose first is `number`; the count of instances */
    const Zone *zone; /* once the settings are finished */
    double amount;    /* a limit, a rate per second, or seconds */
    Unit unit;
    const char *file;     /* that SQL was read from; else NULL */
    size_t folder_length; /* how much of a path is the control file's folder */
} OptionValue;

const Option *option_get(OptionId id);
/* Values to offer for it, separated by '|'. */
const char *option_suggestions(OptionId id);
/* Ignores case, and takes '-' for '_'. On failure, the error suggests a spelling. */
bool option_find(Span key, OptionScope scope, OptionId *id, Error *error);
bool option_exists(Span key);
/* Paths are taken from `folder`. */
bool option_parse(OptionId id, const char *text, const char *folder, Arena *arena,
                  OptionValue *value, Error *error);
/* "comma" for "," and so on; NULL for a mark that has no name. */
const char *option_name_of_mark(const char *mark);
/* Whether a choice has the given value. */
bool option_is(const OptionValue *value, const char *choice);
