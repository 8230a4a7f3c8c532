/* How a delimited source marks its fields. */
#pragma once

#include <string.h>

enum { DIALECT_LONGEST_DELIMITER = 15, DIALECT_NONE = -1 };

typedef struct {
    char delimiter[DIALECT_LONGEST_DELIMITER + 1];
    size_t delimiter_length;
    int quote;  /* a byte, or DIALECT_NONE */
    int escape; /* inside quotes, makes a quote or itself literal; DIALECT_NONE for RFC 4180 */
} Dialect;

static inline void dialect_set_delimiter(Dialect *dialect, const char *delimiter)
{
    dialect->delimiter_length = strlen(delimiter);
    memcpy(dialect->delimiter, delimiter, dialect->delimiter_length + 1);
}
