#include "control/writing.h"

#include "base/utf8.h"

#include <sys/param.h>

enum { COMMENT_COLUMN = 28 };

const char *writing_spelled(OptionId id, const char *value, Arena *arena)
{
    const OptionSyntax syntax = option_get(id)->syntax;
    const char *name = syntax == SYNTAX_DELIMITER || syntax == SYNTAX_CHARACTER
                           ? option_name_of_mark(value)
                           : NULL;
    return arena_strdup(arena, name ? name : value);
}

static const char *enclosed(const char *value, bool needs_quotes, Arena *arena)
{
    Buffer out = {0};
    const char *quote = !needs_quotes ? "" : strchr(value, '"') ? "'" : "\"";
    buffer_add_text(&out, quote);
    for (const char *c = value; *c; c++) {
        buffer_add_text(&out, strncmp(c, "${", 2) == 0 ? "$" : "");
        buffer_add_char(&out, (char)(is_line_end(*c) ? ' ' : *c));
    }
    buffer_add_text(&out, quote);
    return arena_adopt(arena, buffer_text(&out));
}

const char *writing_quoted(const char *value, Arena *arena)
{
    const size_t length = strlen(value);
    return enclosed(value,
                    length == 0 || strpbrk(value, ";#") || strchr(" \t\"'", value[0]) ||
                        strchr(" \t\\", value[length - 1]),
                    arena);
}

const char *writing_attribute(const char *value, Arena *arena)
{
    return enclosed(value, !value[0] || strpbrk(value, " \t;#\"'"), arena);
}

bool writing_is_key(const char *name)
{
    return name[0] && !strchr("[;# ", name[0]) && !strpbrk(name, "=\r\n") &&
           !is_blank(name[strlen(name) - 1]);
}

void writing_add_line(Buffer *out, const char *key, int width, const char *value,
                      const char *comment)
{
    const size_t start = out->length;
    buffer_printf(out, "%s%*s = %s", key, MAX(width - (int)utf8_count(span_of(key)), 0), "", value);
    if (comment)
        buffer_printf(out, "%*s ; %s", MAX(COMMENT_COLUMN - (int)(out->length - start), 0), "",
                      comment);
    buffer_add_char(out, '\n');
}
