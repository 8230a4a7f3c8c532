#include "base/text.h"

#include "base/utf8.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { LONGEST_SPELLING = 64 };

/* Controls, and the marks that reorder or break a line. */
static bool is_disruptive(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void text_escape(Buffer *out, Span text)
{
    while (text.length > 0) {
        uint32_t character;
        size_t length = utf8_decode(text, &character);
        const char byte = text.data[0];
        if (length > 0 && !is_disruptive(character)) {
            for (size_t i = 0; i < length; i++)
                buffer_add_char(out, text.data[i]);
        } else if (byte == '\n' || byte == '\r' || byte == '\t') {
            buffer_add_text(out, byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t");
        } else {
            buffer_printf(out, "\\x%02x", (unsigned char)byte);
            length = 1;
        }
        text = span_from(text, length);
    }
}

static const char *rewritten(Arena *arena, const char *text, void (*rewrite)(Buffer *, Span))
{
    Buffer out = {0};
    rewrite(&out, span_of(text));
    return arena_adopt(arena, buffer_text(&out));
}

const char *text_escaped(Arena *arena, const char *text)
{
    return rewritten(arena, text, text_escape);
}

static size_t length_before(Span text, const char *stops)
{
    size_t length = 0;
    while (length < text.length && !strchr(stops, text.data[length]))
        length++;
    return length;
}

/* The password in what follows "://". It runs to the last "@", since people leave those raw. */
static Span url_password(Span rest)
{
    rest.length = length_before(rest, "\r\n");
    const size_t user = length_before(rest, ":/ ");
    const char *at = memrchr(rest.data, '@', rest.length);
    if (!at || rest.data + user >= at || rest.data[user] != ':')
        return span_head(rest, 0);
    return (Span){rest.data + user + 1, (size_t)(at - rest.data) - user - 1};
}

Span text_url_password(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    return scheme_end ? url_password(span_of(scheme_end + 3)) : span_of("");
}

void text_mask_passwords(Buffer *out, Span text)
{
    static const char keyword[] = "password=";
    while (text.length > 0) {
        Span password = span_head(text, 0);
        if (span_starts_with(text, "://")) {
            password = url_password(span_from(text, 3));
        } else if (span_is(span_head(text, strlen(keyword)), keyword)) {
            password = span_from(text, strlen(keyword));
            password.length = length_before(password, "& \t\r\n");
        }
        if (password.length == 0) {
            buffer_add_char(out, text.data[0]);
            text = span_from(text, 1);
            continue;
        }
        const size_t before = (size_t)(password.data - text.data);
        buffer_add(out, span_head(text, before));
        buffer_add_text(out, "***");
        text = span_from(text, before + password.length);
    }
}

const char *text_masked(Arena *arena, const char *text)
{
    return rewritten(arena, text, text_mask_passwords);
}

void text_shell_quote(Buffer *out, const char *word)
{
    bool plain = word[0] != '\0';
    for (const char *c = word; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || strchr("%+,-./:=@_", *c));
    if (plain) {
        buffer_add_text(out, word);
        return;
    }
    buffer_add_char(out, '\'');
    for (const char *c = word; *c; c++)
        buffer_add(out, *c == '\'' ? span_of("'\\''") : (Span){c, 1});
    buffer_add_char(out, '\'');
}

ShortText text_count(uint64_t count)
{
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    ShortText grouped = {{0}};
    char *out = grouped.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return grouped;
}

ShortText text_duration(double seconds)
{
    ShortText out;
    const unsigned whole = seconds > 1e9 ? 1000000000 : seconds > 0 ? (unsigned)seconds : 0;
    if (whole < 10)
        snprintf(out.text, sizeof out.text, whole ? "%.1fs" : "%.2fs", seconds > 0 ? seconds : 0);
    else if (whole < 60)
        snprintf(out.text, sizeof out.text, "%us", whole);
    else if (whole < 3600)
        snprintf(out.text, sizeof out.text, "%um%02us", whole / 60, whole % 60);
    else if (whole < 86400)
        snprintf(out.text, sizeof out.text, "%uh%02um", whole / 3600, whole / 60 % 60);
    else
        snprintf(out.text, sizeof out.text, "%ud%02uh", whole / 86400, whole / 3600 % 24);
    return out;
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours each count one. */
static size_t edit_distance(Span a, Span b)
{
    size_t cost[LONGEST_SPELLING + 1][LONGEST_SPELLING + 1];
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const bool differ = strncasecmp(&a.data[i - 1], &b.data[j - 1], 1) != 0;
            cost[i][j] =
                smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a.length][b.length];
}

void text_offer_spelling(Spelling *spelling, const char *word)
{
    const Span typed = span_head(span_of(spelling->typed), LONGEST_SPELLING);
    const size_t close = (typed.length + 2) / 3;
    size_t distance = edit_distance(typed, span_head(span_of(word), LONGEST_SPELLING));
    /* A word that holds what was typed will do, if none is close. */
    const bool holds = typed.length >= 3 && strcasestr(word, spelling->typed);
    distance = distance > close && holds ? close + 1 : distance;
    if ((distance <= close || holds) && (!spelling->nearest || distance < spelling->distance)) {
        spelling->nearest = word;
        spelling->distance = distance;
    }
}
