#include "plan/cuts.h"

#include "plan/detect.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_LINES = 10000, WIDEST = 4000, FEWEST_LINES = 2, MOST_COMMAS = 4, SPARE_DIGITS = 2 };

/* How many lines have something at each position, and how many begin or end a word there. */
typedef struct {
    size_t lines, width, padded_lines, lines_of_last_width, last_width;
    unsigned filled[WIDEST + 1], begun[WIDEST + 1], ended[WIDEST + 1], digits[WIDEST + 1];
} Profile;

static void add_line(Profile *profile, Span line)
{
    size_t at = 0;
    bool was_filled = false;
    for (Span rest = line; rest.length > 0 && at < WIDEST; at++) {
        uint32_t character;
        const size_t length = utf8_decode(rest, &character);
        const bool filled = rest.data[0] != ' ';
        profile->filled[at] += filled;
        profile->digits[at] += is_digit(rest.data[0]);
        profile->begun[at] += filled && !was_filled;
        profile->ended[at] += !filled && was_filled;
        was_filled = filled;
        rest = span_from(rest, length ? length : 1);
    }
    profile->ended[at] += was_filled;
    const Span inner = span_trim(line);
    profile->padded_lines += memmem(inner.data, inner.length, "  ", 2) != NULL;
    profile->lines_of_last_width = at == profile->last_width ? profile->lines_of_last_width + 1 : 1;
    profile->last_width = at;
    profile->width = MAX(profile->width, at);
    profile->lines++;
}

static Profile *profile_of(Span text)
{
    Profile *profile = memory_zeroed(1, sizeof *profile);
    while (text.length > 0 && profile->lines < MOST_LINES) {
        const Span line = span_take_line(&text);
        if (span_trim(line).length > 0 && line.data[0] != '#')
            add_line(profile, line);
    }
    return profile;
}

/* A title or a few long values may reach into a gap. */
static bool is_gap(const Profile *profile, size_t at)
{
    return profile->filled[at] <= profile->lines / 50;
}

bool cuts_are_likely(Span text)
{
    Profile *profile = profile_of(text);
    size_t gaps = 0;
    for (size_t at = 1; at < profile->width; at++)
        gaps += is_gap(profile, at - 1) && !is_gap(profile, at) && profile->filled[at] > 0 &&
                profile->filled[0] + profile->filled[at / 2] + profile->filled[at - MIN(at, 2)] > 0;
    const bool is_even = profile->lines > 2 && profile->lines_of_last_width + 1 >= profile->lines;
    const bool likely = profile->lines >= FEWEST_LINES &&
                        profile->padded_lines * (is_even ? 4 : 2) >= profile->lines &&
                        (gaps > 0 || is_even);
    free(profile);
    return likely;
}

bool cuts_cross(const Reading *reading)
{
    size_t crossed = 0;
    for (size_t record = reading->start; record < reading->block.record_count; record++) {
        bool inside = false;
        for (size_t i = 0; reading_is_usual(reading, record) && i < reading->usual_fields; i++) {
            const Span raw = reading_raw(reading, record, i);
            inside |=
                !block_is_quoted(&reading->dialect, raw) && memmem(raw.data, raw.length, "  ", 2);
        }
        crossed += inside;
    }
    const Contrast contrast = detect_contrast(reading, reading->start);
    return crossed * 4 >= reading->usual_records * 3 && !detect_stands_out(contrast) &&
           reading->usual_fields <= MOST_COMMAS + 1;
}

/*
 * A field begins after a gap. Text is aligned left and numbers right, and each gets the padding
 * on the side where it could grow.
 */
size_t cuts_suggest(Span text, Arena *arena, Cut **cuts)
{
    Profile *profile = profile_of(text);
    Cut *list = *cuts = ARENA_NEW(arena, Cut, profile->width + 1);
    size_t count = 0;
    bool was_right = false;
    for (size_t at = 0; at < profile->width;) {
        const size_t gap = at;
        while (at < profile->width && profile->filled[at] == 0)
            at++;
        const size_t first = at;
        while (at < profile->width && profile->filled[at] > 0)
            at++;
        if (at == first)
            break;
        const bool is_right = profile->ended[at] >= profile->filled[first] &&
                              profile->digits[at - 1] * 2 > profile->filled[at - 1];
        /* What few lines have, close behind a text, is the end of its longest values. */
        const bool is_tail = count > 0 && first - gap == 1 && !is_right &&
                             profile->filled[gap - 1] * 20 < profile->lines &&
                             profile->filled[first] <= profile->filled[gap - 1];
        const size_t start = gap == 0    ? 0
                             : !is_right ? first
                             : was_right ? gap
                                         : MAX(gap, first - MIN(first, SPARE_DIGITS));
        if (count > 0)
            list[count - 1].end = (uint32_t)(is_tail     ? at
                                             : is_right  ? start
                                             : was_right ? gap
                                                         : first - 1);
        if (!is_tail)
            list[count++] = (Cut){(uint32_t)start, (uint32_t)at};
        was_right = is_right;
    }
    if (count > 0)
        list[count - 1].end = (uint32_t)profile->width;
    free(profile);
    return count;
}
