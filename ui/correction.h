/* Rewriting a rejected record in its .ERR file, which a reload then reads. */
#pragma once

#include "ui/state.h"

void correction_begin(Console *console, int unused);
void correction_save(Console *console, int unused);
