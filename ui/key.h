#pragma once

#include <stdbool.h>
#include <wchar.h>

#define CONTROL(letter) ((letter)&0x1f)

enum { ESCAPE = 27, DELETE = 127 };

typedef struct {
    wint_t code;
    bool is_function; /* `code` is one of curses' KEY_ constants */
    bool is_pasted;
} Key;

/* Either may be 0, for none. */
static inline bool key_is(Key key, wint_t character, wint_t function_key)
{
    return key.code != 0 && !key.is_pasted &&
           key.code == (key.is_function ? function_key : character);
}
