#include "ui/dialog.h"

#include "ui/frame.h"

#include <stdlib.h>

PRINTF_LIKE(3, 0)
static void set_message(Console *console, Style style, const char *format, va_list arguments)
{
    char *text = memory_vprintf(format, arguments);
    console->message.length = 0;
    console->message_style = style;
    text_mask_passwords(&console->message, span_of(text));
    buffer_add_text(&console->message, text[0] ? "\n" : "");
    free(text);
}

void dialog_say(Console *console, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(console, STYLE_PLAIN, format, arguments);
    va_end(arguments);
}

void dialog_complain(Console *console, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(console, STYLE_BAD, format, arguments);
    va_end(arguments);
}

void dialog_clear(Console *console)
{
    console->message.length = 0;
    console->message_style = STYLE_PLAIN;
}

void dialog_show_page(Console *console, const char *title, Span text)
{
    pager_clear(&console->answer, title);
    buffer_add(&console->answer.text, text);
    console->filters[VIEW_ANSWER].length = 0;
    dialog_clear(console);
    if (console->view != VIEW_ANSWER)
        console->answer_opener = console->view;
    console->view = VIEW_ANSWER;
}

void dialog_answer(Console *console, bool is_error, const char *title, Span text)
{
    Buffer lines = {0};
    while (text.length > 0) {
        static const char prefix[] = "gantry: ";
        const Span line = span_cut(&text, '\n');
        buffer_add(&lines, span_from(line, span_starts_with(line, prefix) ? strlen(prefix) : 0));
        buffer_add_char(&lines, '\n');
    }
    /* A page would come between the operator and what is being typed. */
    const bool is_typing = console->typing_filter || console->view == VIEW_GUIDE ||
                           console_view(console->view)->take_key;
    if (!is_typing && draw_count_lines(buffer_span(&lines), COLS - 2, FRAME_MESSAGE_LINES) >
                          FRAME_MESSAGE_LINES) {
        dialog_show_page(console, title, buffer_span(&lines));
    } else {
        console->message.length = 0;
        console->message_style = is_error ? STYLE_BAD : STYLE_PLAIN;
        buffer_add(&console->message, buffer_span(&lines));
    }
    buffer_free(&lines);
}

/* 0 for anything but a character. */
static wint_t ask_for_key(Console *console, const char *question, const char *keys)
{
    Key key;
    console->is_asking = true;
    console->question = question;
    console->keys = keys;
    const bool typed = console_next_key(console, &key) && !key.is_function;
    console->question = console->keys = NULL;
    console->is_asking = false;
    return typed ? key.code : 0;
}

bool dialog_confirm(Console *console, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(console, STYLE_WARNING, format, arguments);
    va_end(arguments);
    const wint_t key = ask_for_key(console, "[y/N]", "y|yes|n|no");
    const bool yes = key == 'y' || key == 'Y';
    dialog_say(console, "%s", yes ? "" : "Nothing was done.");
    return yes;
}

int dialog_choose(Console *console, const char *question, const char *const *choices, size_t count)
{
    dialog_clear(console);
    for (size_t i = 0; i < count; i++)
        buffer_printf(&console->message, "%zu  %s\n", i + 1, choices[i]);
    char keys[48];
    snprintf(keys, sizeof keys, "1-%zu|choose|Esc|cancel", count);
    const wint_t key = ask_for_key(console, question, keys);
    const bool chosen = key >= '1' && key < '1' + count;
    dialog_say(console, "%s", chosen ? "" : "Nothing was done.");
    return chosen ? (int)(key - '1') : -1;
}

typedef struct {
    Console *console;
    DialogCompleter *complete;
} Completer;

static void complete_and_list(void *context, const char *before, Completions *completions)
{
    const Completer *completer = context;
    completions->typed = arena_strdup(&completions->arena, before);
    completer->complete(completer->console, completions);
    dialog_list_completions(completer->console, completions);
}

const char *dialog_read_line(Console *console, const DialogLine *line, Arena *arena)
{
    Completer completer = {console, line->complete};
    const Prompt prompt = {line->label, line->typed, line->is_command,
                           line->complete ? complete_and_list : NULL, &completer};
    console->keys = arena_printf(arena, "Enter|%s|%s%s%s|%s", line->enter,
                                 line->complete ? "Tab|complete|" : "",
                                 line->is_command ? "Up|history|^R|search|" : "",
                                 pane_cancel_key(console->pane), line->escape);
    const char *text = pane_read_line(console->pane, &prompt, arena);
    console->keys = NULL;
    return text;
}

bool dialog_challenge(Console *console, const char *question, const char *answer)
{
    Arena arena = {0};
    dialog_say(console, "%s", question);
    console->message_style = STYLE_WARNING;
    console->is_asking = true;
    const char *line = dialog_read_line(
        console, &(DialogLine){.label = "table: ", .enter = "truncate", .escape = "cancel"},
        &arena);
    console->is_asking = false;
    const bool right = line && strcmp(line, answer) == 0;
    dialog_clear(console);
    arena_free(&arena);
    return right;
}

const char *dialog_ask(Console *console, DialogLine line, const char *fallback, Arena *arena)
{
    line.label = fallback
                     ? arena_printf(arena, "%s [%s]: ", line.label, text_masked(arena, fallback))
                     : arena_printf(arena, "%s: ", line.label);
    line.enter = "accept";
    const char *text = dialog_read_line(console, &line, arena);
    dialog_clear(console);
    return text && !text[0] && fallback ? fallback : text;
}

void dialog_list_completions(Console *console, Completions *completions)
{
    dialog_say(console, "%s", completions->count == 0 ? "Nothing fits here." : "");
    if (completions->count > 1)
        completions_list(completions, &console->message);
}

void dialog_filter(Console *console)
{
    Arena arena = {0};
    Buffer *filter = &console->filters[console->view];
    const DialogLine prompt = {.label = "/",
                               .typed = arena_strdup(&arena, buffer_text(filter)),
                               .enter = "keep",
                               .escape = "show all"};
    console->typing_filter = true;
    const char *line = dialog_read_line(console, &prompt, &arena);
    console->typing_filter = false;
    filter->length = 0;
    buffer_add_text(filter, line ? line : "");
    arena_free(&arena);
}
