#include "control/control_file.h"

#include "base/path.h"
#include "base/text.h"
#include "control/ini.h"

#include <stdlib.h>

/* In the order that they are applied, wherever they stand in the file. */
typedef enum { SECTION_JOB, SECTION_TASK, SECTION_COLUMNS, SECTION_OTHER } SectionKind;

typedef struct {
    SectionKind kind;
    TaskKind task_kind;
    const char *name;
    const IniEntry *heading;
    size_t key_count; /* the entries that follow the heading */
} Section;

typedef struct {
    Settings *settings;
    Diagnostics *diagnostics;
    Arena arena;
    Section *sections;
    size_t section_count, section_capacity;
} Parser;

static bool is_sql(const char *key)
{
    OptionId id;
    Error ignored;
    return option_find(span_of(key), SCOPE_TASK, &id, &ignored) &&
           option_get(id)->syntax == SYNTAX_SQL;
}

/* Replaces ${NAME} from the environment; "$${" stands for "${". NULL on failure. */
static const char *expand(const char *text, Arena *arena, Error *error)
{
    Buffer out = {0};
    bool ok = true;
    while (ok && *text) {
        if (strncmp(text, "${", 2) != 0) {
            const bool literal = strncmp(text, "$${", 3) == 0;
            buffer_add_char(&out, *text);
            text += literal ? 2 : 1;
            continue;
        }
        const char *close = strchr(text, '}');
        const char *name = close ? arena_copy(arena, text + 2, (size_t)(close - text) - 2) : NULL;
        const char *value = name ? getenv(name) : NULL;
        if (value) {
            buffer_add_text(&out, value);
            text = close + 1;
        } else {
            ok = name ? error_refuse(error, "${%s} is not set in the environment", name)
                      : error_refuse(error, "${ has no closing }");
        }
    }
    const char *expanded = arena_adopt(arena, buffer_text(&out));
    return ok ? expanded : NULL;
}

/* Applies one key. `lines` holds, for each option, where this section has already set it. */
static void apply_key(Parser *parser, Setting setting, size_t line, size_t lines[OPTION_COUNT])
{
    Error error;
    Change change = {.id = OPTION_COUNT};
    setting.value = expand(setting.value, &parser->arena, &error);
    if (!setting.value ||
        !settings_prepare(parser->settings, &setting, parser->settings->folder, &change, &error)) {
        if (change.id < OPTION_COUNT && !lines[change.id])
            lines[change.id] = line;
        diagnostics_add(parser->diagnostics, line, "%s", error.message);
    } else if (lines[change.id]) {
        diagnostics_add(parser->diagnostics, line, "%s is repeated; it was set on line %zu",
                        setting.key, lines[change.id]);
    } else {
        lines[change.id] = line;
        settings_apply(parser->settings, &change);
    }
}

static void apply_keys(Parser *parser, const Section *section, const char *task)
{
    size_t lines[OPTION_COUNT] = {0};
    for (size_t i = 1; i <= section->key_count; i++) {
        const IniEntry *entry = &section->heading[i];
        if (entry->value)
            apply_key(parser, (Setting){.task = task, .key = entry->key, .value = entry->value},
                      entry->line, lines);
    }
}

/* Takes an attribute's value, bare or in quotes. False if a quote does not close. */
static bool take_attribute_value(const char **cursor, Arena *arena, const char **value)
{
    const char *text = *cursor;
    const bool quoted = *text == '"' || *text == '\'';
    const char *end = quoted ? strchr(text + 1, *text) : text + strcspn(text, " \t");
    if (!end)
        return false;
    *value = arena_copy(arena, text + quoted, (size_t)(end - text) - quoted);
    *cursor = end + quoted;
    return true;
}

/* A column's line is a type, which may be left out, and then key=value attributes. */
static void apply_column(Parser *parser, const TaskSettings *task, const IniEntry *entry)
{
    size_t lines[OPTION_COUNT] = {0};
    Setting setting = {.task = task->name, .column = entry->key, .key = "type", .value = "auto"};
    const char *cursor = entry->value;
    size_t length = strcspn(cursor, " \t=(");
    const char *after = cursor + length + strspn(cursor + length, " \t");
    if (*after == '(')
        length = (size_t)(after - cursor) + strcspn(after, ")") + (strchr(after, ')') != NULL);
    if (length > 0 && *after != '=') {
        setting.value = arena_copy(&parser->arena, cursor, length);
        cursor += length;
    }
    apply_key(parser, setting, entry->line, lines);
    while (*(cursor += strspn(cursor, " \t"))) {
        length = strcspn(cursor, " \t=");
        setting.key = arena_copy(&parser->arena, cursor, length);
        const bool assigned = cursor[length] == '=';
        cursor += length + assigned;
        if (!assigned || !take_attribute_value(&cursor, &parser->arena, &setting.value)) {
            diagnostics_add(parser->diagnostics, entry->line,
                            "expected key=value at \"%s\", with quotes around a value that has "
                            "blanks, as in from=\"Unit Price\"",
                            setting.key);
            return;
        }
        apply_key(parser, setting, entry->line, lines);
    }
}

static void apply_columns(Parser *parser, const Section *section)
{
    Error error;
    const TaskSettings *task = settings_find_task(parser->settings, section->name, &error);
    if (task && section->key_count > SETTINGS_MOST_COLUMNS)
        error_refuse(&error, "a task may list at most %d columns", SETTINGS_MOST_COLUMNS);
    if (!task || section->key_count > SETTINGS_MOST_COLUMNS) {
        diagnostics_add(parser->diagnostics, section->heading->line, "%s", error.message);
        return;
    }
    for (size_t i = 1; i <= section->key_count; i++) {
        const IniEntry *entry = &section->heading[i];
        ColumnSettings *column = settings_find_column(task, entry->key);
        if (column) {
            diagnostics_add(parser->diagnostics, entry->line,
                            "%s is repeated; it was set on line %zu", entry->key, column->line);
        } else if (entry->value) {
            apply_column(parser, task, entry);
            if ((column = settings_find_column(task, entry->key)))
                column->line = entry->line;
        }
    }
}

static void apply_section(Parser *parser, const Section *section)
{
    if (section->kind == SECTION_JOB) {
        apply_keys(parser, section, NULL);
    } else if (section->kind == SECTION_TASK) {
        settings_add_task(parser->settings, section->task_kind, section->name,
                          section->heading->line);
        apply_keys(parser, section, section->name);
    } else {
        apply_columns(parser, section);
    }
}

static bool classify(Parser *parser, Section *section, Error *error)
{
    static const struct {
        const char *word;
        SectionKind kind;
        TaskKind task_kind;
    } known[] = {{"job", .kind = SECTION_JOB},
                 {"load", SECTION_TASK, TASK_LOAD},
                 {"extract", SECTION_TASK, TASK_EXTRACT},
                 {"columns", .kind = SECTION_COLUMNS}};
    const char *heading = section->heading->section;
    const char *word = arena_copy(&parser->arena, heading, strcspn(heading, " \t"));
    section->name = span_trim(span_of(heading + strlen(word))).data;
    Spelling spelling = {.typed = word};
    SectionKind kind = SECTION_OTHER;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        text_offer_spelling(&spelling, known[i].word);
        if (strcasecmp(word, known[i].word) == 0) {
            kind = known[i].kind;
            section->task_kind = known[i].task_kind;
        }
    }
    if (kind == SECTION_OTHER && spelling.nearest)
        return error_refuse(error, "unknown section [%s]; did you mean %s?", heading,
                            spelling.nearest);
    if (kind == SECTION_OTHER || (kind == SECTION_JOB) != (section->name[0] == '\0'))
        return error_refuse(
            error, "[%s] is not [job], [load NAME], [extract NAME] or [columns NAME]", heading);
    if (strpbrk(section->name, "/:,=") || strlen(section->name) > 200)
        return error_refuse(error, "a task's name has at most 200 bytes, and no / : , or =");
    for (const Section *other = parser->sections; other < section; other++)
        if (other->kind == kind && strcasecmp(other->name, section->name) == 0)
            return error_refuse(error, "[%s] is repeated; it began on line %zu", heading,
                                other->heading->line);
    section->kind = kind;
    return true;
}

static void find_sections(Parser *parser, const Ini *ini)
{
    size_t task_count = 0;
    for (const IniEntry *entry = ini->entries; entry && entry < ini->entries + ini->count;
         entry++) {
        if (!entry->section && parser->section_count > 0) {
            parser->sections[parser->section_count - 1].key_count++;
        } else if (!entry->section) {
            diagnostics_add(parser->diagnostics, entry->line,
                            "%s stands before any section; put [job] above it", entry->key);
        } else if (parser->section_count > (size_t)2 * SETTINGS_MOST_TASKS + 1 ||
                   task_count > SETTINGS_MOST_TASKS) {
            break;
        } else {
            RESERVE(parser->sections, parser->section_capacity, parser->section_count + 1);
            Section *section = &parser->sections[parser->section_count++];
            *section = (Section){.kind = SECTION_OTHER, .heading = entry};
            Error error;
            if (!classify(parser, section, &error))
                diagnostics_add(parser->diagnostics, entry->line, "%s", error.message);
            task_count += section->kind == SECTION_TASK;
        }
    }
    if (task_count > SETTINGS_MOST_TASKS ||
        parser->section_count > (size_t)2 * SETTINGS_MOST_TASKS + 1)
        diagnostics_add(parser->diagnostics,
                        parser->sections[parser->section_count - 1].heading->line,
                        "a job has at most %d tasks", SETTINGS_MOST_TASKS);
}

void control_file_parse(Span text, const char *path, Settings *settings, Diagnostics *diagnostics)
{
    Parser parser = {.settings = settings, .diagnostics = diagnostics};
    const char *extension = strrchr(path, '.');
    const bool is_ini = extension && strcasecmp(extension, ".ini") == 0;
    settings_init(settings, is_ini ? path_stem(&parser.arena, path) : path_name(path));
    settings->path = arena_strdup(&settings->arena, path);
    settings->folder = path_folder(&settings->arena, path);

    Ini ini = {0};
    ini_parse(text, is_sql, &ini, diagnostics);
    find_sections(&parser, &ini);
    for (SectionKind kind = 0; kind < SECTION_OTHER; kind++)
        for (size_t i = 0; i < parser.section_count; i++)
            if (parser.sections[i].kind == kind)
                apply_section(&parser, &parser.sections[i]);
    if (settings->task_count == 0 && diagnostics->count == 0)
        diagnostics_add(diagnostics, 1, "the job has no task; add a section like [load orders]");

    ini_free(&ini);
    free(parser.sections);
    arena_free(&parser.arena);
}
