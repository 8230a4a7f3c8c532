/* UTF-8, whatever the locale. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

#define UTF8_BOM "\xef\xbb\xbf"

/* The length of the character that starts `text`, or 0 if it is malformed. */
size_t utf8_decode(Span text, uint32_t *character);
void utf8_add(Buffer *out, uint32_t character);
bool utf8_is_valid(Span text);
/* A NUL does not count as ASCII here. */
bool utf8_is_ascii(Span text);
/* `text` must be valid. */
size_t utf8_count(Span text);
/* At most `most` bytes, cut between characters. */
Span utf8_head(Span text, size_t most);
