/* A record that did not load, with all that a person needs to mend it. */
#pragma once

#include "format/convert.h"

typedef struct {
    Fault code;
    uint32_t file;      /* which of the load's sources, from 0 */
    const char *source; /* that file's name */
    uint32_t partition; /* from 0 */
    uint32_t field;     /* from 1; 0 if the fault is not in one field */
    Position at;
    uint64_t length; /* of the record in the source */
    Span column;     /* these four may be empty */
    Span reason;
    Span value;
    Span hint;  /* a setting that would let the record load */
    Span bytes; /* the record; only its start if it is over-long */
} Reject;

/* Describes the fault that conversion found in a record. Its text goes in `arena`. */
Reject reject_explain(const RowFormat *format, const Block *block, size_t record, Arena *arena);
/* Describes a record that the database refused. `column` is a name, or empty. */
Reject reject_of_refusal(const RowFormat *format, const Block *block, size_t record, Fault code,
                         const char *column, const char *reason, Arena *arena);
/* The same with the file and line where the record first stood, if its source is a .ERR file. */
Reject reject_traced(const RowFormat *format, const Reject *reject);
/* What is wrong with a value that `converter` refused. */
const char *reject_reason(const Converter *converter, Fault code, Arena *arena);
enum { REJECT_MOST_CHOICES = 4 };

/* The settings that a hint offers, one or several to choose from. Returns how many. */
size_t reject_hint_choices(const Reject *reject, Arena *arena,
                           const char *choices[REJECT_MOST_CHOICES]);
/* Adds "file:line: column: reason: value (hint)", safe to print, with no line end. */
void reject_format(const Reject *reject, Buffer *out);
