/* The lower half of the Jobs screen: one task's settings, speed and partitions. */
#pragma once

#include "ui/draw.h"
#include "ui/state.h"

Style detail_style(RunState state);
/* For a task that has no total: a pipe's time since its last record. */
ShortText detail_instead_of_bar(const TaskStatus *task);
/* Writes a heading of at most about `width`: the name, `news`, the source and the target. */
void detail_describe(const RunRow *row, const char *news, int width, Buffer *title);
void detail_draw_no_job(Area area);
/* The lines that it would like. */
int detail_height(const RunRow *row);
void detail_draw(const RunRow *row, Area area);
