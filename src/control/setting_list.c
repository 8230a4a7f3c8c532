#include "control/setting_list.h"

#include <ctype.h>

typedef struct {
    Span task, column, key;
    size_t length; /* with the '=' */
} Head;

static Span cut_through_last(Span *text, char separator)
{
    const char *found = memrchr(text->data, separator, text->length);
    const Span before = {text->data, found ? (size_t)(found - text->data) : 0};
    *text = span_from(*text, found ? before.length + 1 : 0);
    return before;
}

static bool read_head(Span text, Head *head)
{
    const size_t length = strcspn(text.data, "=,");
    if (text.data[length] != '=')
        return false;
    Span key = span_trim(span_head(text, length));
    if (span_starts_with(key, "--"))
        key = span_from(key, 2);
    head->task = cut_through_last(&key, ':');
    head->column = cut_through_last(&key, '.');
    head->key = key;
    head->length = length + 1;
    for (size_t i = 0; i < key.length; i++)
        if (!isalpha((unsigned char)key.data[i]) && !strchr("_-", key.data[i]))
            return false;
    return key.length > 0;
}

/* Whether "a=1,b=2" is at home in the key's value, as it is in SQL. */
static bool holds_assignments(Span key)
{
    OptionId id;
    Error ignored;
    if (!option_find(key, SCOPE_JOB, &id, &ignored))
        return span_is(key, "value");
    const OptionSyntax syntax = option_get(id)->syntax;
    return syntax == SYNTAX_SQL || syntax == SYNTAX_PATH || syntax == SYNTAX_TARGET;
}

bool setting_list_next(Span *rest, Arena *arena, Setting *setting, Error *error)
{
    Head head;
    if (!read_head(*rest, &head))
        return error_refuse(error, "\"%s\" is not a setting; write key=value", rest->data);
    Span value = span_from(*rest, head.length);
    /* Only in "key = value" is a blank after the sign not part of the value. */
    if (is_blank(value.data[-2]))
        value = span_from(value, strspn(value.data, " \t"));
    *rest = span_from(*rest, rest->length);
    for (const char *comma = strchr(value.data, ','); comma; comma = strchr(comma + 1, ',')) {
        /* An unknown key splits too where it can, so that a slip is reported, not taken as data. */
        Head next;
        if (read_head(span_of(comma + 1), &next) &&
            (option_exists(next.key) || !holds_assignments(head.key))) {
            value.length = (size_t)(comma - value.data);
            *rest = span_of(comma + 1);
            break;
        }
    }
    *setting = (Setting){
        .task = head.task.length ? arena_copy(arena, head.task.data, head.task.length) : NULL,
        .column =
            head.column.length ? arena_copy(arena, head.column.data, head.column.length) : NULL,
        .key = arena_copy(arena, head.key.data, head.key.length),
        .value = arena_copy(arena, value.data, value.length),
    };
    return true;
}

void setting_list_apply(Settings *settings, const char *word, Diagnostics *diagnostics)
{
    Span rest = span_of(word);
    do {
        Setting setting;
        Error error;
        Change change;
        const bool read = setting_list_next(&rest, &settings->arena, &setting, &error);
        if (read && settings_prepare(settings, &setting, "", &change, &error)) {
            change.value.typed = true;
            settings_apply(settings, &change);
        } else {
            diagnostics_add(diagnostics, 0, "%s", error.message);
        }
        if (!read)
            return;
    } while (rest.length > 0);
}
