/* The lines of an INI file, each with its number, its spelling and the value that was meant. */
#pragma once

#include "base/span.h"
#include "control/diagnostics.h"

typedef struct {
    size_t line;
    const char *section; /* set for a "[section]" line, which has no key */
    const char *key;
    const char *value; /* NULL if the line has a mistake, which has been reported */
} IniEntry;

typedef struct {
    IniEntry *entries;
    size_t count, capacity;
    Arena arena;
} Ini;

/* Tells which keys hold SQL, where ';' and '#' could be either code or a comment. */
typedef bool IniIsSql(const char *key);

void ini_parse(Span text, IniIsSql *is_sql, Ini *ini, Diagnostics *diagnostics);
/* Of the value that starts `text`, with any quotes. The rest is a comment. */
size_t ini_value_length(Span text);
void ini_free(Ini *ini);
