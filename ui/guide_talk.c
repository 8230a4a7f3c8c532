#include "ui/guide_steps.h"

#define GAP "   " /* between choices */

void guide_add_setting(Guide *guide, const char *setting)
{
    RESERVE(guide->settings, guide->capacity, guide->count + 1);
    guide->settings[guide->count++] = setting;
}

const char *guide_found(Guide *guide, PreviewKind kind)
{
    const Span fields = preview_find(&guide->console->preview, kind);
    return fields.data ? arena_span(&guide->arena, fields).data : NULL;
}

const char *guide_list(Guide *guide, PreviewKind kind, size_t field, const char *after)
{
    Buffer out = {0};
    Span rest = buffer_span(&guide->console->preview.answer);
    for (Span fields; preview_next(&rest, kind, &fields);) {
        for (size_t i = 0; i < field; i++)
            span_cut(&fields, '\t');
        buffer_add(&out, kind == PREVIEW_FILE ? fields : span_cut(&fields, '\t'));
        buffer_add_text(&out, after);
    }
    return arena_adopt(&guide->arena, buffer_text(&out));
}

size_t guide_count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

bool guide_look(Guide *guide, bool with_target)
{
    preview_ask(guide->console, &(PreviewRequest){.source = guide->source,
                                                  .settings = guide->settings,
                                                  .setting_count = guide->count,
                                                  .is_offline = !with_target});
    return console_await_preview(guide->console);
}

void guide_offer_choices(Guide *guide, const char *heading, const char *lines)
{
    guide->choices.length = 0;
    for (Span rest = span_of(lines); rest.length > 0;) {
        buffer_add(&guide->choices, span_cut(&rest, '\n'));
        buffer_add_text(&guide->choices, GAP);
    }
    guide->console->guide.heading = heading;
}

const char *guide_ask(Guide *guide, const char *advice, const char *label, const char *fallback,
                      DialogCompleter *complete)
{
    guide->console->guide.advice = advice;
    const DialogLine line = {label, guide->refused, .complete = complete, .escape = "back"};
    guide->refused = NULL;
    return dialog_ask(guide->console, line, fallback, &guide->arena);
}

void guide_complete_path(const Console *console, Completions *completions)
{
    (void)console;
    completions_offer_paths(completions, "", NULL);
}

void guide_complete_choice(const Console *console, Completions *completions)
{
    Span rest = buffer_span(console->guide.choices);
    for (const char *end; (end = memmem(rest.data, rest.length, GAP, strlen(GAP)));) {
        completions_offer(completions, "%.*s", (int)(end - rest.data), rest.data);
        rest = span_from(rest, (size_t)(end - rest.data) + strlen(GAP));
    }
    if (console->guide.step == STEP_TARGET)
        completions_offer_values(completions, OPTION_TARGET, "");
}

const char *guide_first_line(Guide *guide, const char *lines)
{
    return lines[0] ? arena_copy(&guide->arena, lines, strcspn(lines, "\n")) : NULL;
}

const char *guide_setting_in(Guide *guide, const char *message)
{
    for (Span rest = span_of(message); rest.length > 0;) {
        Span word = span_cut(&rest, ' ');
        word.length -= word.length > 0 && strchr(",;", word.data[word.length - 1]);
        Span value = word;
        const Span key = span_cut(&value, '=');
        const char *dot = memrchr(key.data, '.', key.length);
        if (value.length > 0 && !span_starts_with(key, "COLUMN") &&
            option_exists(dot ? span_from(key, (size_t)(dot + 1 - key.data)) : key))
            return arena_span(&guide->arena, word).data;
    }
    return NULL;
}

bool guide_try_setting(Guide *guide, const char *setting, bool with_target)
{
    guide_add_setting(guide, setting);
    const bool answered = guide_look(guide, with_target);
    const char *mistake = guide_list(guide, PREVIEW_MISTAKE, 1, "\n");
    if (answered && !mistake[0])
        return true;
    guide->count--;
    dialog_complain(guide->console, "%.*s", (int)strcspn(mistake, "\n"), mistake);
    return guide_look(guide, with_target);
}
