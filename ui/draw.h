/* The terminal, and the one way that text gets onto it. */
#pragma once

#include "base/error.h"
#include "base/span.h"

#include <curses.h>
#include <stdint.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_BAR,    /* the title bar, and the selected row */
    STYLE_SECRET, /* stars in place of the text */
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_ACCENT,
} Style;

typedef enum { GLYPH_RULE, GLYPH_ARROW, GLYPH_CUT, GLYPH_TIMES } Glyph;

typedef struct {
    int top, height, left, width;
} Area;

static inline Area area_below(Area area, int lines)
{
    return (Area){area.top + lines, area.height - lines, area.left, area.width};
}

/* Keys that bracket pasted text. */
enum { KEY_PASTE_BEGIN = KEY_MAX + 1000, KEY_PASTE_END };

bool draw_open(Error *error);
void draw_close(void);
/* Gives the terminal back, stops as ^Z does, and takes it again. */
void draw_suspend(void);

/* Gives the terminal to another program, or takes it again. */
void draw_step_aside(bool aside);

const char *draw_glyph(Glyph glyph);
/* The columns that draw_text would need. */
int draw_width(Span text);
/* Escapes what cannot be shown, clips to `width` and marks the cut. Returns the columns used. */
int draw_text(int y, int x, int width, Style style, Span text);
PRINTF_LIKE(5, 6) int draw_format(int y, int x, int width, Style style, const char *format, ...);
void draw_right(int y, int x, int width, Style style, const char *text);
/* The start of `text` that fits `width`, broken after a blank where there is one. */
Span draw_fitting(Span text, int width);
/* Takes one character from `text`, and returns the columns that it needs. */
int draw_pass_character(Span *text);
/* The lines that `text` wraps to, or one more than `most`. */
int draw_count_lines(Span text, int width, int most);
/* Returns the lines used. What does not fit is marked as cut. */
int draw_wrapped(Area area, Style style, Span text);
/* Scrolls `*top` to the selected row, marks that and any rows out of sight, and returns the end. */
size_t draw_list_frame(Area area, size_t count, size_t selected, size_t *top);
void draw_rule(int y, const char *title);
/* Along the top of `area`. */
void draw_rule_in(Area area, const char *title);
void draw_fill(int y, Style style);
/* `fraction` is from 0 to 1. */
void draw_bar(int y, int x, int width, Style style, double fraction);
/* One column for each value, scaled to the largest. */
void draw_sparkline(int y, int x, const uint32_t *values, size_t count);
