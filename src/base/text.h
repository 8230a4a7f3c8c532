/* Text for people to read. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

#include <stdint.h>

/* Returned by value, so that it can stand in an argument list. */
typedef struct {
    char text[32];
} ShortText;

/* The closest of several words to a mistyped one. Zero it, set `typed`, and offer each word. */
typedef struct {
    const char *typed;
    const char *nearest; /* NULL while none is close */
    size_t distance;
} Spelling;

/* Adds `text` as valid UTF-8 on one line, with control and malformed bytes spelled out. */
void text_escape(Buffer *out, Span text);
const char *text_escaped(Arena *arena, const char *text);
/* Adds `text` with each password in a URL or after "password=" replaced by stars. */
void text_mask_passwords(Buffer *out, Span text);
const char *text_masked(Arena *arena, const char *text);
/* The password in a URL, as a person would read it; empty if there is none. */
Span text_url_password(const char *url);
/* Adds `word` so that a POSIX shell reads it back as one word. */
void text_shell_quote(Buffer *out, const char *word);

/* 1,234,567 */
ShortText text_count(uint64_t count);
/* 0.42s, 24s, 3m05s, 2h10m */
ShortText text_duration(double seconds);
/* "s" unless `count` is 1. */
const char *text_plural(uint64_t count);

void text_offer_spelling(Spelling *spelling, const char *word);
