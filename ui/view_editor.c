/* The Editor screen: a control file, its mistakes, and its preview. */
#include "base/clock.h"
#include "ui/dialog.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { GUTTER = 5, SIDE_BY_SIDE = 130, WIDEST_TEXT = 72 };

/* A burst of typing makes one preview, and so one connection. */
static const double settle_seconds = 0.12;

typedef struct {
    const Preview *preview;
    Area area;
    size_t cursor_line;
} Dresser;

static void notice_change_on_disk(Console *console)
{
    Document *document = &console->editor.document;
    struct stat info;
    Error error;
    if (console->is_asking || stat(document->path, &info) != 0 ||
        memcmp(&info.st_mtim, &document->modified, sizeof info.st_mtim) == 0 ||
        !document_is_stale(document))
        return;
    if (document_is_modified(document))
        dialog_complain(console,
                        "%s has changed on disk; saving will ask before it overwrites that",
                        document->path);
    else if (document_reread(document, &error))
        dialog_say(console, "%s has changed on disk, and has been read again.", document->path);
}

/* Half a URL names another host, so a target is not tried while the cursor is in it. */
static bool is_typing_target(const Console *console, const EditorPlace *place)
{
    const Textbox *box = &console->editor.document.box;
    const Span line = {place->before.data,
                       textbox_line_end(box, box->cursor) - box->cursor + place->before.length};
    return console->view == VIEW_TYPING && span_is(place->key, "target") &&
           memchr(line.data, ':', line.length);
}

static bool follow_editor(Console *console)
{
    Editor *editor = &console->editor;
    const Document *document = &editor->document;
    if (!document->path)
        return false;
    notice_change_on_disk(console);
    preview_follow(console);
    const EditorPlace place = editor_place(&document->box);
    const bool is_offline = is_typing_target(console, &place);
    Arena arena = {0};
    const char *wanted = arena_printf(&arena, "%d%.*s", is_offline, SPAN_ARGS(place.name));
    if (editor->seen_version != document->box.version) {
        editor->seen_version = document->box.version;
        editor->changed_at = clock_now();
    }
    if (editor->changed_at > 0 && clock_now() < editor->changed_at + settle_seconds) {
        console_wake(console, editor->changed_at + settle_seconds);
    } else if (editor->changed_at > 0 || strcmp(wanted, buffer_text(&editor->previewed)) != 0) {
        editor->changed_at = 0;
        editor->previewed.length = 0;
        buffer_add_text(&editor->previewed, wanted);
        document_keep_unsaved(document);
        preview_ask(console, &(PreviewRequest){document->path, buffer_span(&document->box.text),
                                               wanted + 1, .is_offline = is_offline});
    }
    arena_free(&arena);
    return false;
}

/* The message of a line's first mistake, or with line 0 of any. Returns its line. */
static size_t find_mistake(const Preview *preview, size_t line, Span *message)
{
    Span rest = buffer_span(&preview->mistakes);
    while (preview_next(&rest, PREVIEW_MISTAKE, message)) {
        const size_t stated = strtoul(span_cut(message, '\t').data, NULL, 10);
        const size_t own = MAX(stated, 1);
        if (line == 0 || own == line)
            return own;
    }
    return 0;
}

static void dress(void *context, size_t number, Span line, int y, Style *styles)
{
    const Dresser *dresser = context;
    const Area area = dresser->area;
    Span message;
    const bool is_wrong = find_mistake(dresser->preview, number, &message) > 0;
    draw_format(y, area.left, MIN(GUTTER, area.width),
                is_wrong                         ? STYLE_BAD
                : number == dresser->cursor_line ? STYLE_BOLD
                                                 : STYLE_DIM,
                "%c%3zu",
                is_wrong                         ? '!'
                : number == dresser->cursor_line ? '>'
                                                 : ' ',
                number % 1000);
    editor_colour(line, styles);
    if (!is_wrong)
        return;
    /* The spelling is the part worth the room. */
    const int x = GUTTER + draw_width(span_head(line, 1000)) + 2;
    const char *advice =
        memmem(message.data, message.length, "did you mean", strlen("did you mean"));
    if (advice && draw_width(message) > area.width - x)
        message = span_from(message, (size_t)(advice - message.data));
    if (area.width - x > 8)
        draw_text(y, area.left + x, area.width - x, STYLE_BAD, message);
}

/* Returns the lines that it took at the foot of `area`. */
static int draw_help(const Console *console, const EditorPlace *place, size_t cursor_line,
                     Area area)
{
    Buffer text = {0};
    Span message;
    size_t line = find_mistake(&console->preview, cursor_line, &message);
    const Span typed = span_trim(place->before);
    /* A value that is yet to be typed needs help more than blame. */
    if (line == 0 ||
        (console->view == VIEW_TYPING && typed.length > 0 && typed.data[typed.length - 1] == '='))
        editor_explain(place, &text);
    line = text.length > 0 ? 0 : line;
    if (line == 0 && console->view == VIEW_EDITOR)
        line = find_mistake(&console->preview, 0, &message);
    if (line > 0) {
        text.length = 0;
        buffer_printf(&text, "line %zu: %.*s", line, SPAN_ARGS(message));
    } else if (is_typing_target(console, place)) {
        buffer_add_text(&text, "; it is tried once the cursor has left this line");
    } else if (console->view == VIEW_EDITOR && place->key.length == 0) {
        text.length = 0;
    }
    const int lines = area.height > 20 ? 3
                      : area.height > 5 && line > 0
                          ? MIN(draw_count_lines(buffer_span(&text), area.width - 2, 2), 2)
                          : area.height > 2;
    draw_wrapped((Area){area.top + area.height - lines, lines, area.left + 1, area.width - 2},
                 line > 0 ? STYLE_BAD : STYLE_DIM, buffer_span(&text));
    buffer_free(&text);
    return lines;
}

static void draw_text_side(Console *console, const EditorPlace *place, Area area)
{
    Document *document = &console->editor.document;
    size_t mistakes = 0;
    Span rest = buffer_span(&console->preview.mistakes);
    for (Span fields; preview_next(&rest, PREVIEW_MISTAKE, &fields);)
        mistakes++;
    Buffer title = {0};
    buffer_printf(&title, "%s%s", document->path,
                  !document->exists                ? " (new)"
                  : document_is_modified(document) ? " (not saved)"
                                                   : "");
    if (mistakes > 0)
        buffer_printf(&title, ": %zu mistake%s", mistakes, text_plural(mistakes));
    draw_rule_in(area, buffer_text(&title));
    buffer_free(&title);
    area = area_below(area, 1);
    Dresser dresser = {&console->preview, area,
                       textbox_line_number(&document->box, document->box.cursor)};
    area.height -= draw_help(console, place, dresser.cursor_line, area);
    Cursor cursor = {-1, 0};
    textbox_draw(&document->box, area, &(TextboxLook){GUTTER, dress, &dresser}, &cursor.y,
                 &cursor.x);
    if (console->view == VIEW_TYPING)
        console->cursor = cursor;
}

static void draw_editor(Console *console, Area area)
{
    Editor *editor = &console->editor;
    if (!editor->document.path) {
        draw_wrapped(
            (Area){area.top + 1, area.height - 1, 3, COLS - 4}, STYLE_PLAIN,
            span_of("No control file is open.\n\n  n   make one from a data file, step by step\n"
                    "  o   open one, or start one by hand"));
        return;
    }
    const EditorPlace place = editor_place(&editor->document.box);
    const bool follows = span_is(place.kind, "columns") && !editor->shows_only_preview;
    Area text = area;
    Area preview = area;
    if (editor->shows_only_preview && console->view == VIEW_EDITOR) {
        text.height = 0;
    } else if (COLS >= SIDE_BY_SIDE) {
        text.width = MIN(COLS * 2 / 5 + 4, WIDEST_TEXT);
        preview = (Area){area.top, area.height, text.width + 1, COLS - text.width - 1};
    } else {
        text.height = area.height < 10 ? area.height : (area.height * 5 + 5) / 9;
        preview = area_below(area, text.height);
    }
    if (text.height > 0)
        draw_text_side(console, &place, text);
    preview_draw(&console->preview, preview, follows ? place.key : span_of(""));
}

static void move_cursor(Console *console, long lines)
{
    if (console->editor.document.path)
        textbox_move_rows(&console->editor.document.box, lines);
}

static bool type(Console *console, Key key)
{
    const bool taken =
        !key_is(key, '\t', 0) && textbox_take_key(&console->editor.document.box, key);
    if (taken)
        console->message.length = 0;
    return taken;
}

const View view_editor = {VIEW_EDITOR, follow_editor, draw_editor, move_cursor,
                          .footer = "launch dry-run type external preview new open-file help back"};
const View view_typing = {VIEW_EDITOR, follow_editor, draw_editor, .take_key = type,
                          .footer = "complete save find external dry-run launch done"};
