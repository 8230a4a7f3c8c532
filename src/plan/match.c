/*
 * What the operator listed is placed first. The remaining fields then go by name, from the exact
 * spelling to the loosest, or in order if the source has no header.
 */
#include "plan/match.h"

#include "plan/names.h"

#include <stdlib.h>

typedef enum { BY_SPELLING, BY_CASE, BY_NEW_NAME, BY_LETTERS, BY_COUNT } Closeness;

/* Names in each form that they are compared in. */
typedef struct {
    const char **forms[BY_COUNT];
    size_t count;
} Names;

typedef struct {
    const TaskSettings *task;
    const Layout *layout;
    DbTable *table;
    Arena *arena;
    Names fields, columns;
    Match *matches;
    bool *field_taken;
} Matcher;

static Names names_of(const char **spelled, const char **simple, size_t count, Arena *arena)
{
    Names names = {{spelled, spelled, simple, ARENA_NEW(arena, const char *, count)}, count};
    for (size_t i = 0; i < count; i++)
        names.forms[BY_LETTERS][i] = names_squash(spelled[i], arena);
    return names;
}

static bool same_name(const Names *a, size_t i, const Names *b, size_t j, Closeness closeness)
{
    const char *first = a->forms[closeness][i];
    const char *second = b->forms[closeness][j];
    return first[0] && (closeness == BY_SPELLING ? strcmp : strcasecmp)(first, second) == 0;
}

static long find_name(const Names *names, const char *name, Arena *arena)
{
    const Names one = names_of(&name, &name, 1, arena);
    for (Closeness closeness = 0; closeness < BY_COUNT; closeness++)
        for (size_t i = 0; i < names->count; i++)
            if (same_name(names, i, &one, 0, closeness))
                return (long)i;
    return MATCH_NO_FIELD;
}

static const char *suggestion(const Names *names, const char *typed, Arena *arena)
{
    Spelling spelling = {.typed = typed};
    for (size_t i = 0; i < names->count; i++)
        text_offer_spelling(&spelling, names->forms[BY_SPELLING][i]);
    return spelling.nearest ? arena_printf(arena, " (did you mean %s?)", spelling.nearest) : "";
}

static bool is_ignored(const ColumnSettings *column)
{
    return column && option_is(&column->values[OPTION_TYPE], "ignore");
}

/* The field that a listed column asks for. Without a header and `from`, there may be none yet. */
static bool find_listed_field(Matcher *matcher, const ColumnSettings *column, long *field,
                              Error *error)
{
    const OptionValue *from = &column->values[OPTION_FROM];
    const char *name = from->given ? from->text : column->name;
    *field = MATCH_NO_FIELD;
    if (column->values[OPTION_VALUE].given)
        return true;
    if (column->values[OPTION_AT].given) {
        for (ColumnSettings *const *other = matcher->task->columns; other[0] != column; other++)
            *field += other[0]->values[OPTION_AT].given;
        ++*field;
        return true;
    }
    if (from->given && name[strspn(name, "0123456789")] == '\0') {
        *field = strtol(name, NULL, 10) - 1;
        return (*field >= 0 && (size_t)*field < matcher->fields.count) ||
               error_refuse(error, "%s: from=%s, but the fields are 1 to %zu", column->name, name,
                            matcher->fields.count);
    }
    *field = find_name(&matcher->fields, name, matcher->arena);
    if (*field != MATCH_NO_FIELD)
        return true;
    const bool header = matcher->layout->choice.header;
    const bool is_column = find_name(&matcher->columns, name, matcher->arena) >= 0;
    if (!from->given &&
        (header ? is_ignored(column) && is_column : !is_ignored(column) || is_column))
        return true;
    return error_refuse(error,
                        "%s: the source has no field \"%s\"%s; set from to its name or number",
                        column->name, name, suggestion(&matcher->fields, name, matcher->arena));
}

static size_t next_free_field(const Matcher *matcher, size_t field)
{
    while (field < matcher->fields.count && matcher->field_taken[field])
        field++;
    return field;
}

static void take_field(Matcher *matcher, Match *match, long field)
{
    match->field = field;
    if (field != MATCH_NO_FIELD)
        matcher->field_taken[field] = true;
}

static void add_column(Matcher *matcher, const char *name, Match match)
{
    matcher->matches[matcher->table->column_count] = match;
    matcher->table->columns[matcher->table->column_count++] = (DbColumn){.name = name};
}

/* A new table has a column for each field in order, and then the constants. */
static bool match_new_table(Matcher *matcher, Match *listed, Error *error)
{
    const size_t listed_count = matcher->task->column_count;
    size_t free_field = 0;
    for (size_t i = 0; i < listed_count && !matcher->layout->choice.header; i++) {
        if (listed[i].field != MATCH_NO_FIELD || listed[i].settings->values[OPTION_VALUE].given)
            continue;
        free_field = next_free_field(matcher, free_field);
        if (free_field == matcher->fields.count)
            return error_refuse(error, "%s: more columns are listed than the source has fields",
                                listed[i].settings->name);
        take_field(matcher, &listed[i], (long)free_field);
    }
    const size_t most = matcher->fields.count + listed_count;
    matcher->table->columns = ARENA_NEW(matcher->arena, DbColumn, most);
    matcher->matches = ARENA_NEW(matcher->arena, Match, most);
    for (size_t place = 0; place <= matcher->fields.count; place++) {
        const long field = place < matcher->fields.count ? (long)place : MATCH_NO_FIELD;
        for (size_t i = 0; i < listed_count; i++)
            if (listed[i].field == field && !is_ignored(listed[i].settings))
                add_column(matcher, listed[i].settings->name, listed[i]);
        if (field == MATCH_NO_FIELD || matcher->field_taken[field])
            continue;
        const char *name = matcher->fields.forms[BY_NEW_NAME][field];
        if (!is_ignored(settings_find_column(matcher->task, name)) &&
            settings_find_column(matcher->task, name))
            return error_refuse(error, "the field %s and a listed column would have the same name",
                                name);
        add_column(matcher, name, (Match){.field = field});
    }
    return true;
}

static bool place_listed(Matcher *matcher, const Match *listed, Error *error)
{
    const char *name = listed->settings->name;
    const long column = find_name(&matcher->columns, name, matcher->arena);
    if (is_ignored(listed->settings) && (column < 0 || listed->field != MATCH_NO_FIELD))
        return true;
    if (column < 0)
        return error_refuse(error, "the table %s has no column %s%s", matcher->table->name, name,
                            suggestion(&matcher->columns, name, matcher->arena));
    if (matcher->matches[column].settings)
        return error_refuse(error, "%s and %s are the same column", name,
                            matcher->matches[column].settings->name);
    matcher->matches[column] = *listed;
    return true;
}

static bool wants_field(const Matcher *matcher, size_t column)
{
    const Match *match = &matcher->matches[column];
    return match->field == MATCH_NO_FIELD && !matcher->table->columns[column].generated &&
           !(match->settings && match->settings->values[OPTION_VALUE].given);
}

static void match_field(Matcher *matcher, size_t field, Closeness closeness)
{
    for (size_t i = 0; i < matcher->columns.count && !matcher->field_taken[field]; i++)
        if (wants_field(matcher, i) &&
            same_name(&matcher->fields, field, &matcher->columns, i, closeness))
            take_field(matcher, &matcher->matches[i], (long)field);
}

static void match_by_name(Matcher *matcher)
{
    const Names *fields = &matcher->fields;
    /* In "Size,size" the second is size_2, though it is the one that is spelled like size. */
    for (size_t field = 0; field < fields->count; field++)
        if (strcmp(fields->forms[BY_NEW_NAME][field],
                   names_simplify(fields->forms[BY_SPELLING][field], matcher->arena)) != 0)
            match_field(matcher, field, BY_NEW_NAME);
    for (Closeness closeness = 0; closeness < BY_COUNT; closeness++)
        for (size_t field = 0; field < fields->count; field++)
            match_field(matcher, field, closeness);
}

static void match_by_position(Matcher *matcher)
{
    size_t field = 0;
    for (size_t i = 0; i < matcher->columns.count; i++) {
        field = next_free_field(matcher, field);
        if (field < matcher->fields.count && wants_field(matcher, i))
            take_field(matcher, &matcher->matches[i], (long)field);
    }
}

static bool refuse_extra_field(const Matcher *matcher, size_t field, Error *error)
{
    const char *name = matcher->layout->names[field];
    const char *table = matcher->table->name;
    if (!name[0])
        return error_refuse(
            error,
            "field %zu of %zu has no name and no column in %s; to leave it out, set "
            "extra_fields=ignore; if it is part of a value, set delimiter",
            field + 1, matcher->fields.count, table);
    const long column = find_name(&matcher->columns, name, matcher->arena);
    if (column >= 0)
        return error_refuse(
            error,
            "field %zu, \"%s\", cannot go into the column %s, which %s; to leave it "
            "out, set extra_fields=ignore",
            field + 1, name, matcher->table->columns[column].name,
            matcher->table->columns[column].generated ? "is generated" : "is already filled");
    return error_refuse(
        error,
        "the field \"%s\" has no column in %s%s; to place it, set COLUMN.from=%zu; to "
        "leave it out, set extra_fields=ignore",
        name, table, suggestion(&matcher->columns, name, matcher->arena), field + 1);
}

static bool match_existing_table(Matcher *matcher, Match *listed, Error *error)
{
    const DbTable *table = matcher->table;
    matcher->matches = ARENA_NEW(matcher->arena, Match, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        matcher->matches[i].field = MATCH_NO_FIELD;
    for (size_t i = 0; i < matcher->task->column_count; i++)
        if (!place_listed(matcher, &listed[i], error))
            return false;
    if (matcher->layout->choice.header)
        match_by_name(matcher);
    else
        match_by_position(matcher);
    for (size_t i = 0; i < table->column_count; i++)
        if (is_ignored(matcher->matches[i].settings))
            matcher->matches[i] = (Match){.field = MATCH_NO_FIELD};
    return true;
}

static Matcher matcher_for(const TaskSettings *task, const Layout *layout, DbTable *table,
                           Arena *arena)
{
    const size_t count = layout->choice.field_count;
    const char **columns = ARENA_NEW(arena, const char *, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        columns[i] = table->columns[i].name;
    return (Matcher){
        .columns = names_of(columns, columns, table->column_count, arena),
        .task = task,
        .layout = layout,
        .table = table,
        .arena = arena,
        .fields =
            names_of(layout->names, names_for_columns(layout->names, count, arena), count, arena),
        .field_taken = ARENA_NEW(arena, bool, count),
    };
}

static bool match_all(Matcher *matcher, Error *error)
{
    const TaskSettings *task = matcher->task;
    Match *listed = ARENA_NEW(matcher->arena, Match, task->column_count);
    for (size_t i = 0; i < task->column_count; i++) {
        long field;
        if (!find_listed_field(matcher, task->columns[i], &field, error))
            return false;
        listed[i].settings = task->columns[i];
        take_field(matcher, &listed[i], field);
    }
    return (matcher->table->exists ? match_existing_table : match_new_table)(matcher, listed,
                                                                             error);
}

bool match_widen(const TaskSettings *task, const Layout *layout, DbTable *table, Arena *arena,
                 Error *error)
{
    if (!table->exists)
        return true;
    const Names own = matcher_for(task, layout, table, arena).columns;
    DbColumn *columns =
        ARENA_NEW(arena, DbColumn, own.count + task->column_count + layout->choice.field_count);
    for (size_t i = 0; i < own.count; i++)
        columns[i] = table->columns[i];
    table->columns = columns;
    for (size_t i = 0; i < task->column_count; i++)
        if (!is_ignored(task->columns[i]) && find_name(&own, task->columns[i]->name, arena) < 0)
            columns[table->column_count++] =
                (DbColumn){task->columns[i]->name, .type = type_of(TYPE_AUTO)};
    Matcher matcher = matcher_for(task, layout, table, arena);
    if (!match_all(&matcher, error))
        return false;
    for (size_t field = 0; (field = next_free_field(&matcher, field)) < matcher.fields.count;
         field++) {
        const char *name = matcher.fields.forms[BY_NEW_NAME][field];
        if (find_name(&matcher.columns, name, arena) < 0)
            columns[table->column_count++] = (DbColumn){name, .type = type_of(TYPE_AUTO)};
    }
    return true;
}

bool match_columns(const TaskSettings *task, const Layout *layout, DbTable *table, Arena *arena,
                   Match **matches, Error *error)
{
    Matcher matcher = matcher_for(task, layout, table, arena);
    const bool ok = match_all(&matcher, error);
    const size_t extra = next_free_field(&matcher, 0);
    *matches = matcher.matches;
    return ok && (!table->exists || extra == matcher.fields.count ||
                  option_is(&task->values[OPTION_EXTRA_FIELDS], "ignore") ||
                  refuse_extra_field(&matcher, extra, error));
}
