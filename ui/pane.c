/*
 * libedit edits only if its input is a terminal, and it insists on drawing. So it gets a private
 * pseudo-terminal, whose output is thrown away, while its keys come from curses by a callback.
 */
#include "ui/pane.h"

#include "base/path.h"
#include "base/text.h"
#include "base/utf8.h"
#include "run/folder.h"
#include "ui/draw.h"

#include <fcntl.h>
#include <histedit.h>
#include <pty.h>
#include <stdlib.h>
#include <unistd.h>
#include <wctype.h>

enum { HISTORY_LINES = 1000, LONGEST_LINE = 4000 };

struct Pane {
    EditLine *editor;
    History *history;
    char *history_path;
    FILE *terminal, *discard;
    int master;

    PaneKeySource *next_key;
    void *context;
    wchar_t queue[8];     /* the rest of a key that libedit knows as several characters */
    const Prompt *prompt; /* NULL unless a line is being edited */
    bool is_fresh;        /* its first text is still to be put in */
};

/* For vi, each key is one character that vi itself has no use for. */
static const struct {
    wint_t key;
    const wchar_t *sequence, *for_vi;
    const char *vi_key, *command;
} function_keys[] = {
    {KEY_UP, L"\033[A", L"\020", "^P", "ed-prev-history"},
    {KEY_DOWN, L"\033[B", L"\016", "^N", "ed-next-history"},
    {KEY_RIGHT, L"\033[C", L"\006", "^F", "ed-next-char"},
    {KEY_LEFT, L"\033[D", L"\002", "^B", "ed-prev-char"},
    {KEY_HOME, L"\033[H", L"\001", "^A", "ed-move-to-beg"},
    {KEY_END, L"\033[F", L"\005", "^E", "ed-move-to-end"},
    {KEY_DC, L"\033[3~", L"\030", "^X", "ed-delete-next-char"},
    {KEY_BACKSPACE, L"\b", L"\b", NULL, NULL},
    {KEY_ENTER, L"\n", L"\n", NULL, NULL},
};

static const wchar_t *sequence_of(wint_t key, bool vi)
{
    for (size_t i = 0; i < COUNT_OF(function_keys); i++)
        if (function_keys[i].key == key)
            return vi ? function_keys[i].for_vi : function_keys[i].sequence;
    return L"";
}

static void bind_vi_keys(EditLine *editor)
{
    for (size_t i = 0; function_keys[i].vi_key; i++) {
        el_set(editor, EL_BIND, function_keys[i].vi_key, function_keys[i].command, NULL);
        el_set(editor, EL_BIND, "-a", function_keys[i].vi_key, function_keys[i].command, NULL);
    }
}

static bool is_vi(const Pane *pane)
{
    const char *editor = "";
    return el_get(pane->editor, EL_EDITOR, &editor) == 0 && strcmp(editor, "vi") == 0;
}

/* Queues what libedit is to read for the next key. False cancels the line. */
static bool queue_key(Pane *pane)
{
    Key key;
    if (!pane->next_key(pane->context, &key))
        return false;
    const bool recalls = key_is(key, CONTROL('P'), KEY_UP) || key_is(key, CONTROL('N'), KEY_DOWN) ||
                         key_is(key, CONTROL('R'), 0);
    if (recalls && !pane->prompt->is_command)
        return true;
    if (key.is_function) {
        wcscpy(pane->queue, sequence_of(key.code, is_vi(pane)));
        return true;
    }
    if (key.is_pasted) { /* straight in, since vi could take it for commands */
        const LineInfoW *line = el_wline(pane->editor);
        if (line->lastchar - line->buffer < LONGEST_LINE)
            el_winsertstr(pane->editor,
                          (const wchar_t[]){iswcntrl(key.code) ? L' ' : (wchar_t)key.code, L'\0'});
        return true;
    }
    /* Alt and a letter arrive together. Escape by itself cancels, except that vi needs it. */
    wint_t letter = 0;
    if (key.code == CONTROL('C') || (key.code == ESCAPE && !is_vi(pane) && get_wch(&letter) != OK))
        return false;
    const LineInfoW *line = el_wline(pane->editor);
    const bool full =
        line->lastchar - line->buffer >= LONGEST_LINE && key.code >= ' ' && key.code != 127;
    const bool second_colon =
        pane->prompt->is_command && line->lastchar == line->buffer && key.code == ':';
    pane->queue[0] = full || second_colon ? L'\0' : (wchar_t)key.code;
    pane->queue[1] = (wchar_t)letter;
    pane->queue[2] = L'\0';
    return true;
}

static void add_wide(Buffer *out, const wchar_t *text, const wchar_t *end)
{
    for (; text < end; text++)
        utf8_add(out, (uint32_t)*text);
}

/* With `escaped`, as a shell would read it. */
static void insert(EditLine *editor, Span text, bool escaped)
{
    for (uint32_t character; text.length > 0;) {
        const size_t length = utf8_decode(text, &character);
        text = span_from(text, length ? length : 1);
        if (escaped && wcschr(L" \t\"'\\", (wchar_t)character))
            el_winsertstr(editor, L"\\");
        el_winsertstr(editor, (const wchar_t[]){length ? (wchar_t)character : L'?', L'\0'});
    }
}

static unsigned char complete(EditLine *editor, wint_t key)
{
    (void)key;
    Pane *pane;
    el_get(editor, EL_CLIENTDATA, &pane);
    if (!pane->prompt->complete)
        return CC_NORM;
    Buffer before = {0};
    Completions completions = {0};
    add_wide(&before, el_wline(editor)->buffer, el_wline(editor)->cursor);
    pane->prompt->complete(pane->prompt->context, buffer_text(&before), &completions);
    Span common = span_of(completions_common(&completions));
    const Span typed = span_of(completions.typed);
    /* What was typed is put right only if it is there as it reads, free of quotes. */
    if (before.length >= typed.length &&
        span_equal(span_from(buffer_span(&before), before.length - typed.length), typed))
        el_wdeletestr(editor, (int)utf8_count(typed));
    else
        common = span_from(common, typed.length);
    insert(editor, common, pane->prompt->is_command && !completions.open_quote);
    if (pane->prompt->is_command && completions_are_final(&completions)) {
        insert(editor, (Span){&completions.open_quote, completions.open_quote != '\0'}, false);
        insert(editor, span_of(" "), false);
    }
    completions_free(&completions);
    buffer_free(&before);
    return CC_NORM;
}

static int read_character(EditLine *editor, wchar_t *character)
{
    Pane *pane;
    el_get(editor, EL_CLIENTDATA, &pane);
    if (pane->is_fresh && pane->prompt->typed)
        insert(editor, span_of(pane->prompt->typed), false);
    pane->is_fresh = false;
    while (pane->queue[0] == L'\0')
        if (!queue_key(pane))
            return 0;
    *character = pane->queue[0];
    wmemmove(pane->queue, pane->queue + 1, COUNT_OF(pane->queue) - 1);
    return 1;
}

static void set_up_editor(Pane *pane)
{
    HistEvent event;
    history(pane->history, &event, H_SETSIZE, HISTORY_LINES);
    history(pane->history, &event, H_SETUNIQUE, 1);
    history(pane->history, &event, H_LOAD, pane->history_path);
    EditLine *editor = pane->editor;
    el_set(editor, EL_CLIENTDATA, pane);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_HIST, history, pane->history);
    el_wset(editor, EL_GETCFN, read_character);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_wset(editor, EL_ADDFN, L"gantry-complete", L"Complete the word", complete);
    el_source(editor, NULL);
    el_set(editor, EL_BIND, "^I", "gantry-complete", NULL);
    /* In vi, Escape must not begin a sequence, or it would wait for the next key. */
    if (!is_vi(pane))
        el_set(editor, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    else
        bind_vi_keys(editor);
}

Pane *pane_open(PaneKeySource *next_key, void *context, Error *error)
{
    int master;
    int slave;
    if (openpty(&master, &slave, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 200}) != 0) {
        error_fail(error, "cannot open a pseudo-terminal for the command pane: %m");
        return NULL;
    }
    Arena arena = {0};
    Pane *pane = memory_zeroed(1, sizeof *pane);
    *pane = (Pane){
        .history = memory_checked(history_init()),
        .history_path = memory_strdup(folder_state_path("history", &arena)),
        .terminal = memory_checked(fdopen(slave, "r")),
        .discard = memory_checked(fopen("/dev/null", "we")),
        .master = master,
        .next_key = next_key,
        .context = context,
    };
    /* It asks the descriptors whether they are terminals, but writes to the streams. */
    pane->editor = memory_checked(
        el_init_fd("gantry", pane->terminal, pane->discard, pane->discard, slave, slave, slave));
    set_up_editor(pane);
    arena_free(&arena);
    return pane;
}

static void remember(Pane *pane, const char *line, Arena *arena)
{
    HistEvent event;
    Error ignored; /* history is a comfort; the command runs without it */
    history(pane->history, &event, H_ENTER, text_masked(arena, line));
    if (path_make_folders(path_folder(arena, pane->history_path), 0700, &ignored))
        history(pane->history, &event, H_SAVE, pane->history_path);
}

const char *pane_read_line(Pane *pane, const Prompt *prompt, Arena *arena)
{
    int length = 0;
    pane->prompt = prompt;
    pane->is_fresh = true;
    const wchar_t *wide = el_wgets(pane->editor, &length);
    pane->prompt = NULL;
    if (!wide || length <= 0 || wide[length - 1] != L'\n')
        return NULL;
    Buffer bytes = {0};
    add_wide(&bytes, wide, wide + length - 1);
    const Span trimmed = span_trim(buffer_span(&bytes));
    const char *line = arena_copy(arena, trimmed.data, trimmed.length);
    buffer_free(&bytes);
    if (line[0] && prompt->is_command)
        remember(pane, line, arena);
    return line;
}

const char *pane_cancel_key(const Pane *pane)
{
    return is_vi(pane) ? "^C" : "Esc";
}

bool pane_is_editing(const Pane *pane)
{
    return pane->prompt != NULL;
}

void pane_add_text(const Pane *pane, Buffer *out)
{
    add_wide(out, el_wline(pane->editor)->buffer, el_wline(pane->editor)->lastchar);
}

int pane_draw(const Pane *pane, int y)
{
    const LineInfoW *line = el_wline(pane->editor);
    Buffer text = {0};
    /* A long line scrolls, so that the cursor stays in sight. */
    const wchar_t *first = line->cursor;
    const int left = 1 + draw_width(span_of(pane->prompt->label));
    int cursor = left;
    for (; first > line->buffer; first--) {
        text.length = 0;
        add_wide(&text, first - 1, first);
        const int width = draw_width(buffer_span(&text));
        if (cursor + width >= COLS - 1)
            break;
        cursor += width;
    }
    text.length = 0;
    add_wide(&text, first, line->lastchar);
    draw_text(y, 1, COLS, STYLE_BOLD, span_of(pane->prompt->label));
    if (first > line->buffer)
        draw_text(y, left - 1, 1, STYLE_BOLD, span_of(draw_glyph(GLYPH_CUT)));
    /* During a search, libedit keeps its pattern on a second line. */
    Span search = buffer_span(&text);
    const int used = draw_text(y, left, COLS, STYLE_PLAIN, span_cut(&search, '\n'));
    if (search.length > 0) {
        span_cut(&search, ':');
        draw_format(y, left + used, COLS, STYLE_ACCENT, "   search: %.*s", SPAN_ARGS(search));
    }
    buffer_free(&text);
    return cursor;
}

void pane_close(Pane *pane)
{
    el_end(pane->editor);
    history_end(pane->history);
    fclose(pane->terminal);
    fclose(pane->discard);
    close(pane->master);
    free(pane->history_path);
    free(pane);
}
