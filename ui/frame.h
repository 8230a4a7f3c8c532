/* What surrounds every view: the title bar, the message, the prompt and the footer. */
#pragma once

#include "ui/state.h"

enum { FRAME_MESSAGE_LINES = 4 };

void frame_draw(Console *console);
/* The screen that the present view is part of. */
ViewId frame_screen(const Console *console);
