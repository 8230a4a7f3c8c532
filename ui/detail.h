/* The lower half of the Jobs screen: one task's settings, speed and partitions. */
#pragma once

#include "ui/draw.h"
#include "ui/state.h"

Style detail_style(RunState state);
/* The lines that it would like. */
int detail_height(const RunRow *row);
void detail_draw(const RunRow *row, Area area);
