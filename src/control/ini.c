/*
 * iniparser reads the values: quotes, comments and blanks. Left alone it would also cut a value at
 * any ';' or '#', join a line that ends in '\' to the next, fold case, keep the last of two equal
 * keys, and fail on a byte-order mark or a long line without saying where.
 *
 * So an index of the lines stands before it. The index keeps sections and keys as written, and
 * gives iniparser each value under its line number, with the bytes that are data masked as %XX.
 */
#include "control/ini.h"

#include "base/file.h"
#include "base/utf8.h"

#include <iniparser/iniparser.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LONGEST_MASKED_VALUE = 1000, /* iniparser's lines hold 1,024 bytes */
    ENTRIES_PER_LOAD = 64,       /* its dictionary is a list, so large loads are quadratic */
};

typedef struct {
    Ini *ini;
    IniIsSql *is_sql;
    Diagnostics *diagnostics;
    Buffer feed;   /* for iniparser */
    size_t unread; /* the first entry that is still in `feed` */
} Index;

static bool starts_comment(Span text)
{
    return text.length > 0 && (text.data[0] == ';' || text.data[0] == '#');
}

static bool is_blank_or_comment(Span text)
{
    text = span_trim(text);
    return text.length == 0 || starts_comment(text);
}

/* The length of the quoted value that starts `text`, or 0. It may hold its own quote character. */
static size_t quoted_length(Span text)
{
    if (text.length == 0 || (text.data[0] != '"' && text.data[0] != '\''))
        return 0;
    for (size_t end = 2; end <= text.length; end++) {
        const Span after = span_from(text, end);
        if (text.data[end - 1] == text.data[0] && is_blank_or_comment(after) &&
            (after.length == 0 || is_blank(after.data[0])))
            return end;
    }
    return 0;
}

/* The length of a bare value: up to a comment after a blank, outside an attribute="...". */
static size_t bare_length(Span text)
{
    char quote = '\0';
    for (size_t i = 1; i < text.length; i++) {
        const char c = text.data[i];
        if (quote)
            quote = (char)(c == quote ? '\0' : quote);
        else if ((c == '"' || c == '\'') && text.data[i - 1] == '=')
            quote = c;
        else if (is_blank(text.data[i - 1]) && starts_comment(span_from(text, i)))
            return span_trim(span_head(text, i)).length;
    }
    return text.length;
}

size_t ini_value_length(Span text)
{
    return quoted_length(text) ? quoted_length(text) : bare_length(text);
}

static bool holds_any(Span text, const char *bytes)
{
    for (; *bytes; bytes++)
        if (memchr(text.data, *bytes, text.length))
            return true;
    return false;
}

/* What makes a bare value doubtful, or NULL. */
static const char *bare_problem(Span text, Span value, bool sql)
{
    if (sql && holds_any(text, ";#"))
        return "in SQL, ; and # could be code or a comment; put the SQL in quotes, or in @file.sql";
    if (sql && text.length > 0 && text.data[text.length - 1] == '\\')
        return "a value cannot go on to the next line; put the SQL on one line, or in @file.sql";
    if (starts_comment(value) && holds_any(value, " \t"))
        return "this could be a value or a comment; put the value in quotes, or write \"\" for "
               "none";
    if (value.length > 1 && value.length < text.length && value.data[value.length - 1] == ',')
        return "the list ends in a comma before ; or #; put the whole value in quotes";
    const Span comment = span_trim(span_from(text, value.length));
    if (span_starts_with(comment, "#") && (comment.length == 1 || is_digit(comment.data[1])))
        return "this # could be part of the value; put the value in quotes, or use ; for a comment";
    if (value.length > 1 && (value.data[0] == '"' || value.data[0] == '\''))
        return "the value opens a quote that does not close at its end; put all of it in quotes";
    return NULL;
}

static void add_masked(Buffer *feed, Span data)
{
    for (size_t i = 0; i < data.length; i++) {
        if (strchr("%;#\"'\\\v\f", data.data[i]))
            buffer_printf(feed, "%%%02x", data.data[i]);
        else
            buffer_add_char(feed, data.data[i]);
    }
}

static const char *unmasked(const char *masked, Arena *arena)
{
    char *value = arena_strdup(arena, masked);
    char *out = value;
    while (*masked) {
        if (*masked == '%') {
            *out++ = (char)strtol((const char[]){masked[1], masked[2], '\0'}, NULL, 16);
            masked += 3;
        } else {
            *out++ = *masked++;
        }
    }
    *out = '\0';
    return value;
}

static void feed_value(Index *index, const IniEntry *entry, Span text)
{
    const size_t quoted = quoted_length(text);
    const Span value =
        quoted ? (Span){text.data + 1, quoted - 2} : span_head(text, bare_length(text));
    const bool sql = index->is_sql(entry->key) && !span_starts_with(text, "@");
    const char *problem = quoted ? NULL : bare_problem(text, value, sql);
    const bool inner_quote =
        quoted && value.length > 1 && memchr(value.data, *text.data, value.length);
    if (inner_quote && !sql)
        problem = "the value holds its own quote character; put it in the other kind of quotes";
    else if (inner_quote && quoted < text.length)
        problem = "a comment cannot follow SQL that holds its own quotes; move it to its own line";

    Buffer line = {0};
    buffer_add(&line, span_head(text, quoted > 0));
    add_masked(&line, value);
    buffer_add(&line, span_head(text, quoted > 0));
    if (line.length > LONGEST_MASKED_VALUE)
        problem = sql ? "the line is too long; put the SQL in @file.sql"
                      : "the line is too long; give this setting on the command line";
    if (problem)
        diagnostics_add(index->diagnostics, entry->line, "%s: %s", entry->key, problem);
    else
        buffer_printf(&index->feed, "%zu = %s\n", entry->line, buffer_text(&line));
    buffer_free(&line);
}

static void read_values(Index *index)
{
    Ini *ini = index->ini;
    /* iniparser reads only from a path. */
    const int fd = memfd_create("control", MFD_CLOEXEC);
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    dictionary *values =
        fd >= 0 && file_write_fd(fd, buffer_span(&index->feed)) ? iniparser_load(name) : NULL;
    if (!values)
        diagnostics_add(index->diagnostics, 0, "cannot read the control file's values: %m");
    for (; index->unread < ini->count; index->unread++) {
        IniEntry *entry = &ini->entries[index->unread];
        snprintf(name, sizeof name, ":%zu", entry->line);
        const char *masked = iniparser_getstring(values, name, NULL);
        entry->value = masked ? unmasked(masked, &ini->arena) : NULL;
    }
    iniparser_freedict(values);
    if (fd >= 0)
        close(fd);
    index->feed.length = 0;
}

static const char *trimmed_copy(Index *index, Span text)
{
    text = span_trim(text);
    return arena_copy(&index->ini->arena, text.data, text.length);
}

static void index_line(Index *index, Span text, size_t line)
{
    IniEntry entry = {.line = line};
    if (text.data[0] == '[') {
        Span rest = span_from(text, 1);
        entry.section = trimmed_copy(index, span_cut(&rest, ']'));
        if (!holds_any(text, "]") || !is_blank_or_comment(rest))
            diagnostics_add(index->diagnostics, line, "expected a section like [load orders]");
    } else if (holds_any(text, "=") && text.data[0] != '=') {
        entry.key = trimmed_copy(index, span_cut(&text, '='));
        feed_value(index, &entry, span_trim(text));
    } else {
        diagnostics_add(index->diagnostics, line,
                        "expected key = value, a [section] or a comment; a value takes one line");
        return;
    }
    Ini *ini = index->ini;
    RESERVE(ini->entries, ini->capacity, ini->count + 1);
    ini->entries[ini->count++] = entry;
}

void ini_parse(Span text, IniIsSql *is_sql, Ini *ini, Diagnostics *diagnostics)
{
    Index index = {.ini = ini, .is_sql = is_sql, .diagnostics = diagnostics};
    if (memchr(text.data, '\0', text.length)) {
        diagnostics_add(diagnostics, 1, "this is not UTF-8 text; save the file as UTF-8");
        return;
    }
    if (span_starts_with(text, UTF8_BOM))
        text = span_from(text, strlen(UTF8_BOM));
    for (size_t number = 1; text.length > 0; number++) {
        const Span line = span_trim(span_take_line(&text));
        if (!is_blank_or_comment(line))
            index_line(&index, line, number);
        if (ini->count - index.unread == ENTRIES_PER_LOAD)
            read_values(&index);
    }
    read_values(&index);
    buffer_free(&index.feed);
}

void ini_free(Ini *ini)
{
    free(ini->entries);
    arena_free(&ini->arena);
}
