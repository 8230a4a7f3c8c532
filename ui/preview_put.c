#include "ui/preview_put.h"

#include "base/text.h"

void preview_put_field(Span text)
{
    Buffer escaped = {0};
    text_escape(&escaped, text);
    printf("\t%s", buffer_text(&escaped));
    buffer_free(&escaped);
}

void preview_put_line(PreviewKind kind, const char *format, ...)
{
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_adopt(&arena, memory_vprintf(format, arguments));
    va_end(arguments);
    putchar((char)kind);
    preview_put_field(span_of(text_masked(&arena, text)));
    putchar('\n');
    arena_free(&arena);
}

void preview_put_pair(PreviewKind kind, const char *first, const char *second)
{
    putchar((char)kind);
    preview_put_field(span_of(first));
    preview_put_field(span_of(second));
    putchar('\n');
}

void preview_put_tables(Db *db, Arena *arena)
{
    DbResult tables = {0};
    Error error;
    if (db->driver->query(db, db->driver->tables_sql, NULL, arena, &tables, &error))
        preview_put_line(PREVIEW_CONNECTED, "%s", db->identity);
    for (size_t i = 0; i < tables.row_count; i++)
        preview_put_line(PREVIEW_TABLE, "%s", db_cell(&tables, i, 0));
}
