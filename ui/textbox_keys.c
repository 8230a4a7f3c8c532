/* What keys do in a text box. */
#include "ui/textbox.h"

#include "base/utf8.h"

#include <ctype.h>

enum { BY_PAGE = 2, LONGEST_TEXT = 1 << 20 };

static void go_to(Textbox *box, size_t offset)
{
    box->cursor = offset;
    box->wanted_column = -1;
}

static void by_character(Textbox *box, int direction)
{
    go_to(box, (direction > 0 ? textbox_next : textbox_previous)(box, box->cursor));
}

static void by_row(Textbox *box, int how)
{
    textbox_move_rows(box, how == BY_PAGE || how == -BY_PAGE ? how / BY_PAGE * box->height : how);
}

static void to_edge(Textbox *box, int direction)
{
    go_to(box, (direction > 0 ? textbox_line_end : textbox_line_start)(box, box->cursor));
}

static void erase_to(Textbox *box, size_t other)
{
    const size_t first = other < box->cursor ? other : box->cursor;
    textbox_replace(box, first, other + box->cursor - 2 * first, span_of(""));
}

static void erase_character(Textbox *box, int direction)
{
    erase_to(box, (direction > 0 ? textbox_next : textbox_previous)(box, box->cursor));
}

static void cut_to(Textbox *box, size_t other)
{
    const size_t first = other < box->cursor ? other : box->cursor;
    box->cut.length = 0;
    buffer_add(&box->cut, span_head(span_from(buffer_span(&box->text), first),
                                    other + box->cursor - 2 * first));
    erase_to(box, other);
}

static void cut_to_edge(Textbox *box, int direction)
{
    const size_t edge = (direction > 0 ? textbox_line_end : textbox_line_start)(box, box->cursor);
    cut_to(box, edge == box->cursor && direction > 0 ? textbox_next(box, edge) : edge);
}

static void cut_word(Textbox *box, int unused)
{
    (void)unused;
    const char *text = box->text.data;
    size_t start = box->cursor;
    while (start > 0 && is_blank(text[start - 1]))
        start--;
    const size_t end = start;
    while (start > 0 && !strchr(" \t\r\n,;|=\"", text[start - 1]))
        start--;
    cut_to(box, start == end ? textbox_previous(box, start) : start);
}

static void put_back(Textbox *box, int unused)
{
    (void)unused;
    textbox_replace(box, box->cursor, 0, buffer_span(&box->cut));
}

static void break_line(Textbox *box, int unused)
{
    (void)unused;
    textbox_replace(box, box->cursor, 0, span_of(box->line_end));
}

static void insert_tab(Textbox *box, int unused)
{
    (void)unused;
    textbox_replace(box, box->cursor, 0, span_of("\t"));
}

static void undo(Textbox *box, int redo)
{
    textbox_undo(box, redo);
}

static const TextboxKey keys[] = {
    {"move", "arrows", "also ^P, ^N, PgUp and PgDn", by_character, -1, 0, KEY_LEFT},
    {"move", NULL, NULL, by_character, 1, 0, KEY_RIGHT},
    {"move", NULL, NULL, by_row, -1, CONTROL('P'), KEY_UP},
    {"move", NULL, NULL, by_row, 1, CONTROL('N'), KEY_DOWN},
    {"move", NULL, NULL, by_row, -BY_PAGE, 0, KEY_PPAGE},
    {"move", NULL, NULL, by_row, BY_PAGE, 0, KEY_NPAGE},
    {"line-start", "^A Home", "the start of the line", to_edge, -1, CONTROL('A'), KEY_HOME},
    {"line-end", "^E End", "its end", to_edge, 1, CONTROL('E'), KEY_END},
    {"erase", NULL, NULL, erase_character, -1, DELETE, KEY_BACKSPACE},
    {"erase", NULL, NULL, erase_character, -1, CONTROL('H'), 0},
    {"delete", "^D Del", "delete the character at the cursor", erase_character, 1, CONTROL('D'),
     KEY_DC},
    {"cut-word", "^W", "cut the word or field before it", cut_word, 0, CONTROL('W'), 0},
    {"cut-start", "^U", "cut to the start of the line", cut_to_edge, -1, CONTROL('U'), 0},
    {"cut-end", "^K", "cut to its end", cut_to_edge, 1, CONTROL('K'), 0},
    {"put-back", "^Y", "insert what was cut last", put_back, 0, CONTROL('Y'), 0},
    {"break-line", "^J", "insert a line break", break_line, 0, '\n', 0},
    {"break-line", NULL, NULL, break_line, 0, '\r', KEY_ENTER},
    {"tab", NULL, NULL, insert_tab, 0, '\t', 0},
    {"undo", "^_", "undo; most terminals send it for ^/", undo, false, CONTROL('_'), 0},
    {"redo", "^R", "redo", undo, true, CONTROL('R'), 0},
    {0},
};

const TextboxKey *textbox_keys(void)
{
    return keys;
}

/* A word that is typed, or all that is pasted, is one step to undo. */
static void insert(Textbox *box, Key key)
{
    Buffer bytes = {0};
    if (!is_line_end((int)key.code))
        utf8_add(&bytes, (uint32_t)key.code);
    else if (key.code == '\r' || !box->after_cr)
        buffer_add_text(&bytes, box->line_end);
    box->after_cr = key.code == '\r';
    if (box->text.length < LONGEST_TEXT)
        textbox_replace(box, box->cursor, 0, buffer_span(&bytes));
    box->joins = key.is_pasted || key.code != ' ';
    buffer_free(&bytes);
}

bool textbox_take_key(Textbox *box, Key key)
{
    if (!key.is_function && (key.is_pasted || (key.code >= ' ' && key.code != DELETE))) {
        insert(box, key);
        return true;
    }
    box->joins = false;
    for (const TextboxKey *bound = keys; bound->name; bound++) {
        if (key_is(key, bound->character, bound->function_key)) {
            bound->run(box, bound->argument);
            return true;
        }
    }
    return false;
}
