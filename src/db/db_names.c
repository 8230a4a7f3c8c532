/* The names of tables and columns, in SQL and as people write them. */
#include "db/db.h"

#include <ctype.h>

const char *db_quote_name(Arena *arena, const char *name)
{
    Buffer quoted = {0};
    buffer_add_char(&quoted, '"');
    for (const char *c = name; *c; c++)
        buffer_add(&quoted, *c == '"' ? span_of("\"\"") : (Span){c, 1});
    buffer_add_char(&quoted, '"');
    return arena_adopt(arena, buffer_text(&quoted));
}

static DbIdentifier take_identifier(const char **cursor, const char *quotes, Arena *arena)
{
    Buffer text = {0};
    const char *at = *cursor;
    const char quote = *at;
    const bool quoted = quote && strchr(quotes, quote);
    for (at += quoted; *at && (quoted ? *at != quote || *++at == quote : *at != '.'); at++)
        buffer_add_char(&text, *at);
    *cursor = at;
    char *folded = arena_strdup(arena, buffer_text(&text));
    for (char *c = folded; *c && !quoted; c++)
        *c = (char)tolower((unsigned char)*c);
    return (DbIdentifier){folded, arena_adopt(arena, buffer_text(&text))};
}

bool db_split_name(const char *written, const char *quotes, Arena *arena, DbIdentifier *schema,
                   DbIdentifier *name, Error *error)
{
    const char *cursor = written;
    *schema = (DbIdentifier){"", ""};
    *name = take_identifier(&cursor, quotes, arena);
    if (*cursor == '.') {
        cursor++;
        *schema = *name;
        *name = take_identifier(&cursor, quotes, arena);
    }
    return (!*cursor && name->exact[0]) ||
           error_refuse(error, "%s is not a name like orders, sales.orders or \"Sales\".\"Orders\"",
                        written);
}

void db_name_table(DbTable *table, const char *schema, const char *name, Arena *arena)
{
    table->name = arena_printf(arena, "%s.%s", schema, name);
    table->sql_name =
        arena_printf(arena, "%s.%s", db_quote_name(arena, schema), db_quote_name(arena, name));
    table->identity = strchr(schema, '.') ? table->sql_name : table->name;
}
