#include "plan/draft_text.h"

#include "base/path.h"
#include "control/writing.h"
#include "plan/names.h"

#include <inttypes.h>
#include <sys/param.h>

enum { KEY_WIDTH = 9, WIDEST_NAME = 24, WIDEST_COLUMN = 44 };

typedef struct {
    const Draft *draft;
    const TaskSettings *task;
    Buffer *out;
    Arena arena;
    bool written[OPTION_COUNT];
    const char **squashed; /* the fields' names */
} Writer;

static void put(Writer *writer, OptionId id, const char *value, const char *comment)
{
    writer->written[id] = true;
    writing_add_line(writer->out, option_get(id)->name, KEY_WIDTH,
                     writing_quoted(value, &writer->arena), comment);
}

static void put_mark(Writer *writer, OptionId id, int mark)
{
    const char text[] = {(char)mark, '\0'};
    put(writer, id, mark == DIALECT_NONE ? "none" : writing_spelled(id, text, &writer->arena),
        NULL);
}

static void put_place(Writer *writer)
{
    const OptionValue *values = writer->task->values;
    const DbTable *table = writer->draft->table;
    const char *target = values[OPTION_TARGET].text;
    const Span password = text_url_password(target);
    put(writer, OPTION_SOURCE, values[OPTION_SOURCE].text, NULL);
    if (password.length > 0)
        target = arena_printf(&writer->arena, "%.*s%s", (int)(password.data - 1 - target), target,
                              password.data + password.length);
    const char *masked = text_masked(&writer->arena, target);
    put(writer, OPTION_TARGET, masked,
        password.length > 0 || strcmp(masked, target) != 0 ? "put the password in ~/.pgpass"
                                                           : NULL);
    const bool is_plain =
        strcmp(table->name, table->identity) == 0 &&
        table->name[strspn(table->name, "abcdefghijklmnopqrstuvwxyz0123456789_.")] == '\0';
    put(writer, OPTION_TABLE,
        values[OPTION_TABLE].given ? values[OPTION_TABLE].text
        : is_plain                 ? table->name
                                   : table->sql_name,
        table->exists ? NULL : "new: the first run creates it");
}

static void put_layout(Writer *writer)
{
    const LayoutChoice *choice = &writer->draft->layout.choice;
    const Dialect *dialect = &choice->dialect;
    const bool is_delimited = dialect->format == FORMAT_DELIMITED;
    if (!is_delimited || writer->task->values[OPTION_FORMAT].given)
        put(writer, OPTION_FORMAT, writer->task->values[OPTION_FORMAT].text, NULL);
    if (dialect->encoding.kind != ENCODING_UTF8)
        put(writer, OPTION_ENCODING, dialect->encoding.name, NULL);
    /* Spaces beside a delimiter that is set would be data. */
    if (is_delimited && dialect->padded && dialect->delimiter[0] != ' ' &&
        !writer->task->values[OPTION_DELIMITER].given)
        buffer_printf(writer->out, "; The delimiter, %s and spaces, is detected.\n",
                      writing_spelled(OPTION_DELIMITER, dialect->delimiter, &writer->arena));
    else if (is_delimited)
        put(writer, OPTION_DELIMITER,
            writing_spelled(OPTION_DELIMITER, dialect->delimiter, &writer->arena),
            choice->spare_fields ? "one also ends each line" : NULL);
    if (is_delimited && dialect->quote != '"')
        put_mark(writer, OPTION_QUOTE, dialect->quote);
    if (dialect->escape != DIALECT_NONE)
        put_mark(writer, OPTION_ESCAPE, dialect->escape);
    if (choice->skip > 0)
        put(writer, OPTION_SKIP, arena_printf(&writer->arena, "%" PRIu64, choice->skip),
            choice->header ? "lines above the header" : "lines above the first record");
    put(writer, OPTION_HEADER, choice->header ? "true" : "false", NULL);
}

static void put_given(Writer *writer, const OptionValue *values, unsigned scope)
{
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (values[id].given && !writer->written[id] && (option_get(id)->scopes & scope))
            put(writer, id, writing_spelled(id, values[id].text, &writer->arena), NULL);
}

static void add_attribute(Writer *writer, Buffer *line, const char *key, const char *value)
{
    buffer_printf(line, " %s=%s", key, writing_attribute(value, &writer->arena));
}

static void add_given(Writer *writer, const ColumnSettings *column, Buffer *line)
{
    for (OptionId id = 0; column && id < OPTION_COUNT; id++)
        if (column->values[id].given && id != OPTION_TYPE)
            add_attribute(writer, line, id == OPTION_DATE_FORMAT ? "format" : option_get(id)->name,
                          writing_spelled(id, column->values[id].text, &writer->arena));
}

static bool is_set(const Writer *writer, const ColumnSettings *column, OptionId id)
{
    return settings_of_column(writer->task, column, id)->given;
}

static void add_found(Writer *writer, const Converter *converter, const ColumnSettings *column,
                      Buffer *line)
{
    const Layout *layout = &writer->draft->layout;
    const FieldFormat *found = &layout->choice.formats[converter->field];
    const char *field = layout->names[converter->field];
    const bool is_placed =
        column && (column->values[OPTION_FROM].given || column->values[OPTION_AT].given);
    size_t alike = 0;
    for (size_t i = 0; i < layout->choice.field_count; i++)
        alike += strcmp(writer->squashed[i], writer->squashed[converter->field]) == 0;
    if (layout->choice.header && !is_placed &&
        (alike > 1 || (strcmp(names_simplify(field, &writer->arena), converter->name) != 0 &&
                       strcmp(field, converter->name) != 0)))
        add_attribute(writer, line, "from",
                      arena_printf(&writer->arena, "%zu", converter->field + 1));
    if (found->date_format && found->date_format[0] && !is_set(writer, column, OPTION_DATE_FORMAT))
        add_attribute(writer, line, "format", found->date_format);
    const char marks[][2] = {{found->decimal_mark == ',' ? ',' : '\0'}, {found->thousands_mark}};
    for (OptionId id = OPTION_DECIMAL_MARK; id <= OPTION_THOUSANDS_MARK; id++)
        if (marks[id - OPTION_DECIMAL_MARK][0] && !is_set(writer, column, id))
            add_attribute(writer, line, option_get(id)->name,
                          writing_spelled(id, marks[id - OPTION_DECIMAL_MARK], &writer->arena));
}

static const ColumnSettings *settings_for(const Writer *writer, const char *name)
{
    const TaskSettings *task = writer->task;
    Arena arena = {0};
    const ColumnSettings *found = settings_find_column(task, name);
    for (size_t i = 0; !found && i < task->column_count; i++)
        if (strcmp(names_squash(task->columns[i]->name, &arena), names_squash(name, &arena)) == 0)
            found = task->columns[i];
    arena_free(&arena);
    return found;
}

typedef struct {
    const char *name, *definition, *doubt;
} Line;

/* An existing table's columns are listed only where there is something to say. */
static size_t list_planned(Writer *writer, Line *lines, bool *listed)
{
    const Plan *plan = &writer->draft->plan;
    size_t count = 0;
    for (size_t i = 0; i < plan->format.column_count; i++) {
        const Converter *converter = &plan->format.columns[i];
        const ColumnSettings *column = settings_for(writer, converter->name);
        const bool is_field = converter->origin == ORIGIN_FIELD;
        const FieldFormat *found = is_field ? &plan->layout.choice.formats[converter->field] : NULL;
        Buffer line = {0};
        buffer_add_text(&line, column && column->values[OPTION_TYPE].given &&
                                       !option_is(&column->values[OPTION_TYPE], "auto")
                                   ? column->values[OPTION_TYPE].text
                               : plan->table->exists || writer->draft->is_sample
                                   ? "auto"
                                   : type_name(&converter->type).text);
        const size_t bare = line.length;
        add_given(writer, column, &line);
        if (is_field && plan->table->exists && !column && !found->note)
            line.length = bare;
        else if (is_field)
            add_found(writer, converter, column, &line);
        for (size_t j = 0; j < writer->task->column_count; j++)
            listed[j] |= writer->task->columns[j] == column;
        if ((column || !plan->table->exists || line.length > bare) &&
            writing_is_key(converter->name))
            lines[count++] =
                (Line){converter->name, arena_strdup(&writer->arena, buffer_text(&line)),
                       found && found->is_in_doubt ? found->note : NULL};
        buffer_free(&line);
    }
    return count;
}

static void put_columns(Writer *writer, const char *name)
{
    const TaskSettings *task = writer->task;
    const size_t planned = writer->draft->has_plan ? writer->draft->plan.format.column_count : 0;
    Line *lines = ARENA_NEW(&writer->arena, Line, planned + task->column_count);
    bool *listed = ARENA_NEW(&writer->arena, bool, task->column_count);
    size_t count = planned ? list_planned(writer, lines, listed) : 0;
    for (size_t i = 0; i < task->column_count; i++) {
        const OptionValue *type = &task->columns[i]->values[OPTION_TYPE];
        Buffer line = {0};
        buffer_add_text(&line, type->given ? type->text : "auto");
        add_given(writer, task->columns[i], &line);
        if (!listed[i])
            lines[count++] = (Line){task->columns[i]->name,
                                    arena_strdup(&writer->arena, buffer_text(&line)), NULL};
        buffer_free(&line);
    }
    int width = 0;
    for (size_t i = 0; i < count; i++)
        width = MAX(width, (int)MIN(utf8_count(span_of(lines[i].name)), WIDEST_NAME));
    if (count > 0)
        buffer_printf(writer->out, "\n[columns %s]\n", name);
    if (count > 0 && writer->draft->is_sample && !writer->draft->table->exists)
        buffer_add_text(writer->out, writer->draft->sources.files[0].source.pipe
                                         ? "; The load infers each auto from the first records.\n"
                                         : "; The load infers each auto from every record.\n");
    for (size_t i = 0; i < count; i++) {
        if (lines[i].doubt)
            buffer_printf(writer->out, "; %s\n", text_escaped(&writer->arena, lines[i].doubt));
        writing_add_line(writer->out, lines[i].name, width, lines[i].definition, NULL);
    }
}

void draft_text_write(const Draft *draft, const Settings *settings, const TaskSettings *task,
                      Buffer *out)
{
    Writer writer = {.draft = draft, .task = task, .out = out};
    writer.squashed = ARENA_NEW(&writer.arena, const char *, draft->layout.choice.field_count);
    for (size_t i = 0; i < draft->layout.choice.field_count; i++)
        writer.squashed[i] = names_squash(draft->layout.names[i], &writer.arena);
    const char *table = strrchr(draft->table->name, '.');
    const char *name = names_simplify(table ? table + 1 : draft->table->name, &writer.arena);
    name = name[0] ? name : "data";
    buffer_add_text(out, "; Check this with gantry check, and run it with gantry run.\n"
                         "; gantry.ini(5) has every key. What is left out is detected.\n");
    const size_t before = out->length;
    buffer_add_text(out, "\n[job]\n");
    const size_t empty = out->length;
    put_given(&writer, settings->values, SCOPE_JOB);
    out->length = out->length == empty ? before : out->length;
    buffer_printf(out, "\n[load %s]\n", name);
    put_place(&writer);
    if (draft->is_unread)
        buffer_add_text(
            out,
            "; The pipe has not been read. A run detects its layout from the first records.\n");
    else
        put_layout(&writer);
    put_given(&writer, task->values, SCOPE_TASK);
    put_columns(&writer, name);
    arena_free(&writer.arena);
}
