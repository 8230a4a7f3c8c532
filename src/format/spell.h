/* The usual text of a value, which the converters read back as that value. */
#pragma once

#include "base/arena.h"
#include "format/value.h"

enum { SPELL_LONGEST_FIXED = 40 };

/* Room enough for spell_value. */
static inline size_t spell_room(const Value *value)
{
    return SPELL_LONGEST_FIXED + (value_has_bytes(value) ? 2 * (size_t)value->length : 0);
}

/* Returns the end of the text, which is empty for NULL. */
char *spell_value(char *out, const Value *value);
/* The same, in `arena` unless the value is text. */
Span spell_in(const Value *value, Arena *arena);
/* With the backslash escapes that COPY, LOAD DATA and MySQL's strings all read. At most twice as
 * long. */
char *spell_escaped(char *out, Span text);
/* The text that spell_escaped was given. */
Span spell_unescaped(Span text, Arena *arena);
/* Two digits for each byte. */
char *spell_hex(char *out, Span bytes);
