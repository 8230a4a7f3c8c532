/* The help page, drawn from the tables of keys, commands and options. */
#pragma once

#include "ui/state.h"

void help_show(Console *console, int unused);
