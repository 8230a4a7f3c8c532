/* The rejected record that is in view, with its fault marked. */
#pragma once

#include "ui/draw.h"
#include "ui/rejects.h"

/* Its file and line, and its place among the records of its cause. */
void specimen_add_title(const Rejects *rejects, Buffer *title);
/* Returns the lines that it took. */
int specimen_draw(Specimen *specimen, Area area);
/* The part of its text that is at fault; its data is NULL if no field is. */
Span specimen_culprit(Specimen *specimen);
