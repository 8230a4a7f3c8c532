#include "ui/preview.h"

#include "base/clock.h"
#include "ui/state.h"

/* Until then the last answer stays, so that the screen does not flicker with each key. */
static const double patience_seconds = 0.5;

bool preview_next(Span *rest, PreviewKind kind, Span *fields)
{
    while (rest->length > 0) {
        const Span line = span_cut(rest, '\n');
        if (line.length > 1 && line.data[0] == (char)kind && line.data[1] == '\t') {
            *fields = span_from(line, 2);
            return true;
        }
    }
    return false;
}

Span preview_find(const Preview *preview, PreviewKind kind)
{
    Span rest = buffer_span(&preview->answer);
    Span fields = {0};
    preview_next(&rest, kind, &fields);
    return fields;
}

static void replace(Buffer *buffer, const Buffer *content)
{
    buffer->length = 0;
    buffer_add(buffer, buffer_span(content));
}

static void take_answer(Console *console, Child *child)
{
    Preview *preview = &console->preview;
    replace(&preview->answer, &child->output);
    replace(&preview->mistakes, &child->output);
    preview->child = 0;
}

void preview_cancel(Console *console)
{
    if (console->preview.child)
        child_cancel(&console->children, console->preview.child);
    console->preview.child = 0;
}

void preview_ask(Console *console, const PreviewRequest *request)
{
    Preview *preview = &console->preview;
    Error error;
    preview_cancel(console);
    Child *child = child_start(&console->children, "preview", preview_work, request, &error);
    if (!child) {
        preview->answer.length = 0;
        buffer_printf(&preview->answer, "%c\t%s\n", PREVIEW_PROBLEM, error.message);
        return;
    }
    child->on_end = take_answer;
    preview->child = child->pid;
    preview->asked_at = clock_now();
    preview->has_early = false;
}

void preview_follow(Console *console)
{
    Preview *preview = &console->preview;
    const Child *child = preview->child ? child_find(&console->children, preview->child) : NULL;
    Span rest = child ? buffer_span(&child->output) : span_of("");
    Span target;
    if (!child || preview->has_early || !preview_next(&rest, PREVIEW_WAITING, &target))
        return;
    replace(&preview->mistakes, &child->output);
    preview->has_early = clock_now() > preview->asked_at + patience_seconds;
    if (preview->has_early) {
        replace(&preview->answer, &child->output);
        buffer_printf(&preview->answer, "\n%c\twaiting for %.*s\n", PREVIEW_PROBLEM,
                      SPAN_ARGS(target));
    }
    console_wake(console,
                 preview->has_early ? clock_now() + 1 : preview->asked_at + patience_seconds);
}

void preview_free(Preview *preview)
{
    buffer_free(&preview->answer);
    buffer_free(&preview->mistakes);
}
