/* One rejected record in full: as named fields, or as bytes. */
#include "base/text.h"
#include "ui/specimen_draw.h"
#include "ui/state.h"

#include <sys/param.h>

enum { WIDEST_NAME = 24, BYTES_PER_LINE = 16, MOST_BYTES = 256 * 1024 };

static void add_value(Buffer *text, Span value)
{
    text_escape(text, span_head(value, MOST_BYTES));
    buffer_add_text(text, value.length > MOST_BYTES ? "... (cut)\n" : "\n");
}

static void add_fields(Specimen *specimen, Pager *pager)
{
    const size_t present = block_field_count(&specimen->record, 0);
    const size_t count = MAX(present, specimen->layout.field_count);
    int name_width = 0;
    for (size_t i = 0; i < count; i++)
        name_width = MAX(name_width, MIN(draw_width(rejects_field_name(specimen, i)), WIDEST_NAME));
    pager->indent = name_width + 8;
    for (size_t i = 0; i < count; i++) {
        const Span name = rejects_field_name(specimen, i);
        const bool odd = i >= present || (i >= specimen->layout.field_count &&
                                          rejects_field(specimen, i).length > 0);
        const bool marked = odd || (i + 1 == specimen->reject.field && !specimen->corrected);
        buffer_printf(&pager->text, "%c%4zu ", marked ? '>' : ' ', i + 1);
        text_escape(&pager->text, name);
        buffer_printf(&pager->text, "%*s", MAX(name_width - draw_width(name), 0) + 2, "");
        add_value(&pager->text, i < present ? rejects_field(specimen, i) : span_of("(missing)"));
    }
}

static void add_bytes(Specimen *specimen, Buffer *text)
{
    const Span bytes = span_head(specimen->reject.bytes, MOST_BYTES);
    const Span culprit = specimen->text.data == bytes.data ? specimen_culprit(specimen) : (Span){0};
    for (size_t at = 0; at < bytes.length; at += BYTES_PER_LINE) {
        const Span line = span_head(span_from(bytes, at), BYTES_PER_LINE);
        const bool marked = culprit.data && culprit.data < line.data + line.length &&
                            culprit.data + MAX(culprit.length, 1) > line.data;
        buffer_printf(text, "%c%06zx ", marked ? '>' : ' ', at);
        for (size_t i = 0; i < BYTES_PER_LINE; i++) {
            buffer_add_text(text, i % 8 == 0 ? " " : "");
            if (i < line.length)
                buffer_printf(text, "%02x ", (unsigned char)line.data[i]);
            else
                buffer_add_text(text, "   ");
        }
        buffer_add_char(text, ' ');
        for (size_t i = 0; i < line.length; i++)
            buffer_add_char(
                text, (char)(line.data[i] >= ' ' && line.data[i] < DELETE ? line.data[i] : '.'));
        buffer_add_char(text, '\n');
    }
    if (bytes.length < specimen->reject.length && !specimen->corrected)
        buffer_printf(text, " ... (cut; the record has %s bytes)\n",
                      text_count(specimen->reject.length).text);
}

static void write_page(Rejects *rejects, Pager *pager)
{
    Specimen *specimen = &rejects->specimen;
    const Reject *reject = &specimen->reject;
    pager->has_marks = true;
    buffer_add_text(&pager->text, specimen->corrected ? " corrected; it was rejected for: " : " ");
    text_escape(&pager->text, reject->column);
    buffer_add_text(&pager->text, reject->column.length ? ": " : "");
    add_value(&pager->text, reject->reason);
    if (reject->hint.length > 0) {
        buffer_add_text(&pager->text, " hint: set ");
        add_value(&pager->text, reject->hint);
    }
    buffer_add_char(&pager->text, '\n');
    if (rejects->as_bytes) {
        add_bytes(specimen, &pager->text);
    } else if (specimen->has_fields) {
        add_fields(specimen, pager);
    } else {
        buffer_add_char(&pager->text, ' ');
        add_value(&pager->text, specimen->text);
    }
}

/* The title tells which record the page is of. */
static bool follow_record(Console *console)
{
    Rejects *rejects = &console->rejects;
    Pager *pager = &console->record;
    const bool more = view_rejects.follow(console);
    if (!rejects->specimen.present) {
        console->view = VIEW_REJECTS;
        return true;
    }
    if (pager->title.length == 0 || rejects->paged_entry != rejects->specimen.entry) {
        rejects->paged_entry = rejects->specimen.entry;
        pager_clear(pager, "");
        write_page(rejects, pager);
    }
    pager->title.length = 0;
    specimen_add_title(rejects, &pager->title);
    return more;
}

static void draw_record(Console *console, Area area)
{
    pager_draw(&console->record, console_filter(console), area);
}

static void move_record(Console *console, long lines)
{
    pager_move(&console->record, console_filter(console), console->view_area, lines);
}

const View view_record = {VIEW_REJECTS, follow_record, draw_record, move_record,
                          .footer = "next bytes apply correct reload filter help back"};
