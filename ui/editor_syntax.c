/* What the editor knows of a control file's form: for colour, help and completion. */
#include "ui/editor.h"

#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "control/ini.h"
#include "ui/dialog.h"

static bool is_comment(Span line)
{
    return span_starts_with(line, ";") || span_starts_with(line, "#");
}

static Span bare(Span line)
{
    return span_trim(span_from(line, span_starts_with(line, UTF8_BOM) ? strlen(UTF8_BOM) : 0));
}

EditorPlace editor_place(const Textbox *box)
{
    const Span text = buffer_span(&box->text);
    const size_t start = textbox_line_start(box, box->cursor);
    Span line = bare((Span){text.data + start, textbox_line_end(box, start) - start});
    EditorPlace place = {span_of(""),
                         span_of(""),
                         {text.data + start, box->cursor - start},
                         span_of(""),
                         line.length == 0};
    if (!is_comment(line) && !span_starts_with(line, "["))
        place.key = span_trim(span_cut(&line, '='));
    for (Span above = span_head(text, textbox_line_end(box, start)); above.length > 0;) {
        line = bare(span_take_line(&above));
        if (!span_starts_with(line, "["))
            continue;
        line = span_from(line, 1);
        line = span_trim(span_cut(&line, ']'));
        place.kind = span_cut(&line, ' ');
        place.name = span_trim(line);
    }
    return place;
}

static void paint(Span line, Span part, Style style, Style *styles)
{
    for (size_t i = 0; i < part.length; i++)
        styles[(size_t)(part.data - line.data) + i] = style;
}

static void hide_password(Span line, Style *styles)
{
    Buffer masked = {0};
    text_mask_passwords(&masked, line);
    const char *stars = strstr(buffer_text(&masked), "***");
    if (stars && !span_equal(line, buffer_span(&masked))) {
        const size_t first = (size_t)(stars - masked.data);
        size_t kept = 0;
        while (first + kept < line.length && first + 3 + kept < masked.length &&
               line.data[line.length - 1 - kept] == masked.data[masked.length - 1 - kept])
            kept++;
        paint(line, (Span){line.data + first, line.length - first - kept}, STYLE_SECRET, styles);
    }
    buffer_free(&masked);
}

void editor_colour(Span line, Style *styles)
{
    Span rest = bare(line);
    if (is_comment(rest)) {
        paint(line, rest, STYLE_DIM, styles);
    } else if (span_starts_with(rest, "[")) {
        paint(line, rest, STYLE_BOLD, styles);
    } else {
        paint(line, span_cut(&rest, '='), STYLE_ACCENT, styles);
        rest = span_trim(rest);
        paint(line, span_from(rest, ini_value_length(rest)), STYLE_DIM, styles);
    }
    hide_password(line, styles);
}

/* In a column's line, the word at the cursor. Its data is NULL while that is the column's name. */
static Span last_word(const EditorPlace *place)
{
    const char *equals = memchr(place->before.data, '=', place->before.length);
    if (!equals)
        return (Span){0};
    const Span value = span_from(place->before, (size_t)(equals + 1 - place->before.data));
    const char *blank = memrchr(value.data, ' ', value.length);
    return blank ? span_from(value, (size_t)(blank + 1 - value.data)) : value;
}

static bool is_first_word(const EditorPlace *place, Span word)
{
    const Span ahead = span_trim(span_head(place->before, place->before.length - word.length));
    return (const char *)memchr(ahead.data, '=', ahead.length) == ahead.data + ahead.length - 1;
}

static void explain_option(OptionId id, Buffer *out)
{
    const Option *option = option_get(id);
    const char *values = option_suggestions(id);
    buffer_printf(out, "%s: %s", option->name, option->help);
    if (option->fallback && option->fallback[0])
        buffer_printf(out, " (default %s)", option->fallback);
    for (Span rest = span_of(option->syntax == SYNTAX_BOOLEAN ? "" : values); rest.length > 0;) {
        buffer_add_text(out, rest.data == values ? ". Such as " : ", ");
        buffer_add(out, span_cut(&rest, '|'));
    }
}

void editor_explain(const EditorPlace *place, Buffer *out)
{
    OptionId id;
    Error unknown;
    if (span_is(place->kind, "columns") && place->key.length > 0) {
        Span word = last_word(place);
        const bool is_attribute = word.data && memchr(word.data, '=', word.length);
        if (is_attribute && option_find(span_cut(&word, '='), SCOPE_COLUMN, &id, &unknown))
            explain_option(id, out);
        else
            buffer_add_text(
                out, "NAME = TYPE, then any of from=, at=, format=, null=, value=; Tab lists them");
    } else if (option_find(place->key, SCOPE_JOB, &id, &unknown)) {
        explain_option(id, out);
    } else if (place->is_blank) {
        buffer_add_text(out, "Tab lists what can stand here");
    }
}

static void offer_from_preview(const Preview *preview, PreviewKind kind, const char *after,
                               Completions *completions)
{
    Span rest = buffer_span(&preview->answer);
    for (Span fields; preview_next(&rest, kind, &fields);) {
        const Span name = span_cut(&fields, '\t');
        completions_offer(completions, "%.*s%s", SPAN_ARGS(name), after);
    }
}

static void offer_sections(const Textbox *box, Completions *completions)
{
    completions_offer(completions, "[job]");
    completions_offer(completions, "[load ");
    completions_offer(completions, "[extract ");
    for (Span rest = buffer_span(&box->text); rest.length > 0;) {
        Span line = bare(span_take_line(&rest));
        const Span kind = span_cut(&line, ' ');
        if ((span_is(kind, "[load") || span_is(kind, "[extract")) && line.length > 0) {
            const Span name = span_trim(span_cut(&line, ']'));
            completions_offer(completions, "[columns %.*s]", SPAN_ARGS(name));
        }
    }
}

static void offer_for_column(const EditorPlace *place, Completions *completions)
{
    Span word = last_word(place);
    const Span whole = word;
    const Span key = span_cut(&word, '=');
    OptionId id;
    Error unknown;
    completions->typed =
        arena_span(&completions->arena, key.length < whole.length ? word : whole).data;
    if (key.length < whole.length) {
        if (option_find(key, SCOPE_COLUMN, &id, &unknown))
            completions_offer_values(completions, id, "");
    } else if (is_first_word(place, whole)) {
        completions_offer_values(completions, OPTION_TYPE, "");
    } else {
        completions_offer_keys(completions, SCOPE_COLUMN, false, "=");
        completions_offer(completions, "format=");
    }
}

static void offer_keys(const EditorPlace *place, Completions *completions)
{
    const bool of_job = span_is(place->kind, "job");
    const TaskKind other = span_is(place->kind, "extract") ? TASK_LOAD : TASK_EXTRACT;
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const Option *option = option_get(id);
        if (of_job ? option->scopes != SCOPE_COLUMN
                   : (option->scopes & SCOPE_TASK) && option->only != other)
            completions_offer(completions, "%s = ", option->name);
    }
}

static void offer(Console *console, const EditorPlace *place, Completions *completions)
{
    const Document *document = &console->editor.document;
    Span typed = place->before;
    while (typed.length > 0 && is_blank(typed.data[0]))
        typed = span_from(typed, 1);
    const bool has_value = memchr(typed.data, '=', typed.length);
    const bool of_columns = span_is(place->kind, "columns");
    OptionId id;
    Error unknown;
    if (has_value)
        span_cut(&typed, '=');
    while (typed.length > 0 && is_blank(typed.data[0]))
        typed = span_from(typed, 1);
    completions->typed = arena_span(&completions->arena, typed).data;
    if (is_comment(bare(place->before)))
        return;
    if (!has_value && (span_starts_with(typed, "[") || place->kind.length == 0))
        offer_sections(&document->box, completions);
    else if (!has_value && of_columns)
        offer_from_preview(&console->preview, PREVIEW_COLUMN, " = ", completions);
    else if (!has_value)
        offer_keys(place, completions);
    else if (of_columns)
        offer_for_column(place, completions);
    else if (span_is(place->key, "table"))
        offer_from_preview(&console->preview, PREVIEW_TABLE, "", completions);
    else if (option_find(place->key, SCOPE_JOB, &id, &unknown))
        completions_offer_values(completions, id, path_folder(&completions->arena, document->path));
}

void editor_complete(Console *console, int unused)
{
    (void)unused;
    Textbox *box = &console->editor.document.box;
    const EditorPlace place = editor_place(box);
    Completions completions = {0};
    offer(console, &place, &completions);
    const size_t typed = strlen(completions.typed);
    const char *common = completions_common(&completions);
    if (strcmp(common, completions.typed) != 0)
        textbox_replace(box, box->cursor - typed, typed, span_of(common));
    dialog_list_completions(console, &completions);
    completions_free(&completions);
}
