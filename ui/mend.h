/* What the operator can do about a reject: look at it, and take its hint. */
#pragma once

#include "ui/state.h"

/* The record in view, which from now on stays so. NULL, with a complaint, if there is none. */
Specimen *mend_take_specimen(Console *console);
void mend_open_record(Console *console, int as_bytes);
void mend_apply_hint(Console *console, int unused);
void mend_drop_hints(Console *console, int unused);
/* Adds the hints that have been applied to a run, and how to put them to work. */
void mend_describe_hints(const Run *run, Buffer *out);
