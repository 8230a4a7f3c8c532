/* The text and its history. */
#include "ui/textbox.h"

#include "base/utf8.h"

#include <stdlib.h>

static void forget_edits(Textbox *box, size_t from)
{
    while (box->edit_count > from) {
        TextEdit *edit = &box->edits[--box->edit_count];
        buffer_free(&edit->removed);
        buffer_free(&edit->inserted);
    }
    box->done = from;
}

void textbox_reset(Textbox *box, Span text)
{
    forget_edits(box, 0);
    box->text.length = box->cursor = box->top = 0;
    buffer_add(&box->text, text);
    const size_t end = textbox_line_end(box, 0);
    const Span first = {text.data + end, textbox_next(box, end) - end};
    box->line_end = first.length == 2 ? "\r\n" : span_starts_with(first, "\r") ? "\r" : "\n";
    box->wanted_column = -1;
    box->joins = false;
    box->version++;
}

static void splice(Textbox *box, size_t offset, size_t length, Span text)
{
    buffer_room(&box->text, text.length);
    char *at = box->text.data + offset;
    memmove(at + text.length, at + length, box->text.length - offset - length);
    memcpy(at, text.data, text.length);
    box->text.length += text.length - length;
    box->cursor = offset + text.length;
    box->top = textbox_line_start(box, box->top < offset ? box->top : offset);
    box->wanted_column = -1;
    box->version++;
}

void textbox_replace(Textbox *box, size_t offset, size_t length, Span text)
{
    if (length == 0 && text.length == 0)
        return;
    forget_edits(box, box->done);
    TextEdit *last = box->done > 0 ? &box->edits[box->done - 1] : NULL;
    if (!(box->joins && last && length == 0 && last->offset + last->inserted.length == offset)) {
        RESERVE(box->edits, box->edit_capacity, box->edit_count + 1);
        last = &box->edits[box->edit_count++];
        *last = (TextEdit){.offset = offset};
        buffer_add(&last->removed, span_head(span_from(buffer_span(&box->text), offset), length));
    }
    buffer_add(&last->inserted, text);
    box->done = box->edit_count;
    box->joins = false;
    splice(box, offset, length, text);
}

bool textbox_undo(Textbox *box, bool redo)
{
    if (box->done == (redo ? box->edit_count : 0))
        return false;
    const TextEdit *edit = &box->edits[redo ? box->done++ : --box->done];
    splice(box, edit->offset, (redo ? edit->removed : edit->inserted).length,
           buffer_span(redo ? &edit->inserted : &edit->removed));
    box->joins = false;
    return true;
}

size_t textbox_line_start(const Textbox *box, size_t offset)
{
    while (offset > 0 && !is_line_end(box->text.data[offset - 1]))
        offset--;
    return offset;
}

size_t textbox_line_end(const Textbox *box, size_t offset)
{
    while (offset < box->text.length && !is_line_end(box->text.data[offset]))
        offset++;
    return offset;
}

size_t textbox_next(const Textbox *box, size_t offset)
{
    const Span rest = span_from(buffer_span(&box->text), offset);
    uint32_t character;
    if (rest.length == 0 || span_starts_with(rest, "\r\n"))
        return offset + (rest.length ? 2 : 0);
    const size_t length = utf8_decode(rest, &character);
    return offset + (length ? length : 1);
}

size_t textbox_previous(const Textbox *box, size_t offset)
{
    for (size_t back = offset < 4 ? offset : 4; back > 1; back--)
        if (textbox_next(box, offset - back) == offset)
            return offset - back;
    return offset > 0 ? offset - 1 : 0;
}

size_t textbox_line_number(const Textbox *box, size_t offset)
{
    size_t number = 1;
    for (size_t at = textbox_line_end(box, 0); at < offset;
         at = textbox_line_end(box, textbox_next(box, at)))
        number++;
    return number;
}

void textbox_free(Textbox *box)
{
    forget_edits(box, 0);
    free(box->edits);
    buffer_free(&box->text);
    buffer_free(&box->cut);
}
