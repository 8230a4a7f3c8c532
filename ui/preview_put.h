/* The lines of a preview's answer, as its child prints them. */
#pragma once

#include "control/settings.h"
#include "db/db.h"
#include "ui/preview.h"

enum { PREVIEW_ROWS = 60, PREVIEW_LONGEST_LINE = 1000 };

void preview_put_field(Span text);
PRINTF_LIKE(2, 3) void preview_put_line(PreviewKind kind, const char *format, ...);
void preview_put_pair(PreviewKind kind, const char *first, const char *second);
void preview_put_tables(Db *db, Arena *arena);
void preview_put_extract(const TaskSettings *task);
