/* What the operator can do about a reject: take its hint, or correct the record. */
#pragma once

#include "ui/state.h"

void mend_open_record(Console *console, int as_bytes);
void mend_apply_hint(Console *console, int unused);
void mend_drop_hints(Console *console, int unused);
void mend_begin_correction(Console *console, int unused);
void mend_save_correction(Console *console, int unused);
/* Adds the hints that have been applied to a run, and how to put them to work. */
void mend_describe_hints(const Run *run, Buffer *out);
