#include "base/utf8.h"

#define HIGH_BITS UINT64_C(0x8080808080808080)

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static inline size_t decode(Span text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char lead = (unsigned char)text.data[0];
    *character = lead;
    if (lead < 0x80)
        return 1;
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || length > text.length)
        return 0;
    uint32_t value = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(text.data[i]))
            return 0;
        value = value << 6 | ((unsigned char)text.data[i] & 0x3f);
    }
    *character = value;
    const bool surrogate = value >= 0xd800 && value <= 0xdfff;
    return value < smallest[length] || value > 0x10ffff || surrogate ? 0 : length;
}

size_t utf8_decode(Span text, uint32_t *character)
{
    return decode(text, character);
}

void utf8_add(Buffer *out, uint32_t character)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int trailing = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    buffer_add_char(out, (char)(leads[trailing] | character >> (6 * trailing)));
    while (trailing-- > 0)
        buffer_add_char(out, (char)(0x80 | (character >> (6 * trailing) & 0x3f)));
}

bool utf8_is_valid(Span text)
{
    while (text.length > 0) {
        uint32_t character;
        uint64_t word = UINT64_MAX;
        if (text.length >= sizeof word)
            memcpy(&word, text.data, sizeof word);
        const size_t length = word & HIGH_BITS ? decode(text, &character) : sizeof word;
        if (length == 0)
            return false;
        text = span_from(text, length);
    }
    return true;
}

bool utf8_is_ascii(Span text)
{
    /* No early exit, so that the compiler vectorises it. */
    unsigned char seen = 0;
    for (size_t i = 0; i < text.length; i++)
        seen |= (unsigned char)(text.data[i] | (text.data[i] - 1));
    return seen < 0x80;
}

size_t utf8_count(Span text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += !is_continuation(text.data[i]);
    return count;
}

Span utf8_head(Span text, size_t most)
{
    if (text.length <= most)
        return text;
    for (int back = 0; back < 3 && most > 0 && is_continuation(text.data[most]); back++)
        most--;
    return (Span){text.data, most};
}
