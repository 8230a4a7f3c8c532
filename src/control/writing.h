/* Settings as a control file must spell them to be read back the same. */
#pragma once

#include "base/buffer.h"
#include "control/option.h"

/* With a name for a mark that has one. */
const char *writing_spelled(OptionId id, const char *value, Arena *arena);
/* For the right of "key =". */
const char *writing_quoted(const char *value, Arena *arena);
/* For the right of "key=" in a column's line. */
const char *writing_attribute(const char *value, Arena *arena);
bool writing_is_key(const char *name);
/* The key is padded to `width`. `comment` may be NULL. */
void writing_add_line(Buffer *out, const char *key, int width, const char *value,
                      const char *comment);
