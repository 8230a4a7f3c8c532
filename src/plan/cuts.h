/* What the lines of a sample say about fields of fixed width. */
#pragma once

#include "plan/sample.h"

enum { CUTS_SAMPLE_BYTES = 400 * 1024 };

/* Whether the lines are padded into columns. */
bool cuts_are_likely(Span text);
/* Whether the padding lies inside the reading's fields, so that its delimiter is only data. */
bool cuts_cross(const Reading *reading);
/* Where fields seem to begin and end, in characters or else in bytes. Returns how many. */
size_t cuts_suggest(Span text, Arena *arena, Cut **cuts);
