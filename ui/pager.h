/* Text to scroll through. Long lines wrap, and a filter hides the lines that lack it. */
#pragma once

#include "base/buffer.h"
#include "ui/draw.h"

typedef struct {
    Buffer title, text;
    size_t top;        /* where in `text` the first line shown starts */
    int indent;        /* of the rest of a line that wraps */
    bool has_headings; /* the lines that start at the margin */
    bool has_marks;    /* a line that starts with '>' stands out */
    bool stays_at_end;
} Pager;

void pager_clear(Pager *pager, const char *title);
void pager_draw(Pager *pager, const char *filter, Area area);
void pager_move(Pager *pager, const char *filter, Area area, long lines);
void pager_free(Pager *pager);
