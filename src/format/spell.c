#include "format/spell.h"

#include "format/datetime.h"
#include "format/number.h"

char *spell_hex(char *out, Span bytes)
{
    for (size_t i = 0; i < 2 * bytes.length; i++)
        *out++ = "0123456789abcdef"[(unsigned char)bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return out;
}

Span spell_unescaped(Span text, Arena *arena)
{
    static const char letters[] = "0tnr";
    char *start = arena_bytes(arena, text.length);
    char *out = start;
    for (size_t i = 0; i < text.length; i++) {
        const bool is_escape = text.data[i] == '\\';
        i += is_escape;
        const char *letter = is_escape ? strchr(letters, text.data[i]) : NULL;
        *out++ = (char)(letter ? "\0\t\n\r"[letter - letters] : text.data[i]);
    }
    return (Span){start, (size_t)(out - start)};
}

char *spell_escaped(char *out, Span text)
{
    static const char escapes[256] = {
        ['\0'] = '0', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\''] = '\'', ['\\'] = '\\'};
    for (size_t i = 0; i < text.length; i++) {
        const char escape = escapes[(unsigned char)text.data[i]];
        if (escape)
            *out++ = '\\';
        *out++ = (char)(escape ? escape : text.data[i]);
    }
    return out;
}

Span spell_in(const Value *value, Arena *arena)
{
    if (value->kind == VALUE_TEXT)
        return value_bytes(value);
    char *text = arena_bytes(arena, spell_room(value));
    return (Span){text, (size_t)(spell_value(text, value) - text)};
}

char *spell_value(char *out, const Value *value)
{
    switch (value->kind) {
    case VALUE_NULL:
        return out;
    case VALUE_TEXT:
    case VALUE_LONG_DECIMAL:
        return mempcpy(out, value->bytes, value->length);
    case VALUE_BLOB:
        return spell_hex(stpcpy(out, "\\x"), value_bytes(value));
    case VALUE_BOOLEAN:
        /* Without a branch, since which it is cannot be predicted. */
        memcpy(out, &"falsetrue "[value->integer ? 5 : 0], 5);
        return out + 5 - (value->integer != 0);
    case VALUE_INTEGER:
    case VALUE_DECIMAL:
    case VALUE_FLOAT:
        return out + number_format(value, out);
    default:
        return out + datetime_format(value, out);
    }
}
