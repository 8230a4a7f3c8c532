#include "ui/draw.h"

#include "base/text.h"
#include "base/utf8.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

enum { ESCAPE_MILLISECONDS = 25 };

static bool has_unicode(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

static void bracket_pastes(bool on)
{
    fputs(on ? "\033[?2004h" : "\033[?2004l", stdout);
    fflush(stdout);
}

static void start_colours(void)
{
    const char *no_colour = getenv("NO_COLOR");
    if ((no_colour && no_colour[0]) || !has_colors() || start_color() != OK)
        return;
    use_default_colors();
    init_pair(STYLE_GOOD, COLOR_GREEN, -1);
    init_pair(STYLE_WARNING, COLOR_YELLOW, -1);
    init_pair(STYLE_BAD, COLOR_RED, -1);
    init_pair(STYLE_ACCENT, COLOR_CYAN, -1);
}

bool draw_open(Error *error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_refuse(error, "the console needs a terminal; gantry help lists the commands");
    setlocale(LC_CTYPE, "");
    if (!newterm(NULL, stdout, stdin))
        return error_refuse(error, "the console does not know this terminal; check TERM");
    raw();
    noecho();
    nonl();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(ESCAPE_MILLISECONDS);
    define_key("\033[200~", KEY_PASTE_BEGIN);
    define_key("\033[201~", KEY_PASTE_END);
    start_colours();
    bracket_pastes(true);
    return true;
}

void draw_close(void)
{
    bracket_pastes(false);
    endwin();
    delscreen(set_term(NULL));
}

void draw_suspend(void)
{
    bracket_pastes(false);
    kill(0, SIGTSTP); /* curses' handler restores the terminal on both sides of the stop */
    bracket_pastes(true);
}

void draw_step_aside(bool aside)
{
    bracket_pastes(!aside);
    if (aside)
        endwin();
    else
        clearok(curscr, true);
}

const char *draw_glyph(Glyph glyph)
{
    static const char *const glyphs[][2] = {{"-", "─"}, {"->", "→"}, {"~", "…"}, {"x", "×"}};
    return glyphs[glyph][has_unicode()];
}

static void use_style(Style style)
{
    static const attr_t attributes[] = {A_NORMAL, A_BOLD, A_DIM, A_REVERSE, A_DIM};
    if (style >= STYLE_GOOD)
        attr_set(style == STYLE_BAD ? A_BOLD : A_NORMAL, COLORS > 0 ? (short)style : 0, NULL);
    else
        attr_set(attributes[style], 0, NULL);
}

/* Takes one character from `text`, adds what stands for it to `shown`, and returns its width. */
static int take_character(Span *text, Buffer *shown)
{
    uint32_t character;
    const size_t length = utf8_decode(*text, &character);
    const Span bytes = span_head(*text, length ? length : 1);
    *text = span_from(*text, bytes.length);
    const size_t before = shown->length;
    text_escape(shown, bytes);
    if (shown->length - before != bytes.length || character < 0x80)
        return (int)(shown->length - before);
    const int width = has_unicode() ? wcwidth((wchar_t)character) : -1;
    if (width >= 0)
        return width;
    shown->length = before;
    buffer_printf(shown, "\\u%04x", character);
    return (int)(shown->length - before);
}

/* Takes from `text` what fits `width`, and returns the columns that it needs. */
static int take_fitting(Span *text, int width, Buffer *shown)
{
    int used = 0;
    while (text->length > 0) {
        Span rest = *text;
        const size_t before = shown->length;
        const int needed = take_character(&rest, shown);
        if (needed > width - used) {
            shown->length = before;
            break;
        }
        used += needed;
        *text = rest;
    }
    return used;
}

int draw_pass_character(Span *text)
{
    if (text->data[0] >= ' ' && text->data[0] < 127) {
        *text = span_from(*text, 1);
        return 1;
    }
    Buffer shown = {0};
    const int width = take_character(text, &shown);
    buffer_free(&shown);
    return width;
}

int draw_width(Span text)
{
    Buffer shown = {0};
    const int width = take_fitting(&text, INT32_MAX, &shown);
    buffer_free(&shown);
    return width;
}

Span draw_fitting(Span text, int width)
{
    Buffer shown = {0};
    Span rest = text;
    take_fitting(&rest, width, &shown);
    buffer_free(&shown);
    const size_t length = text.length - rest.length;
    const char *blank = rest.length ? memrchr(text.data, ' ', length) : NULL;
    if (blank && (size_t)(blank - text.data) > length / 2)
        return span_head(text, (size_t)(blank - text.data) + 1);
    return span_head(text, length ? length : 1);
}

int draw_text(int y, int x, int width, Style style, Span text)
{
    width = width < COLS - x ? width : COLS - x;
    if (width <= 0 || x < 0 || move(y, x) == ERR)
        return 0;
    Buffer shown = {0};
    Span rest = text;
    int used = take_fitting(&rest, width, &shown);
    if (rest.length > 0) {
        shown.length = 0;
        used = take_fitting(&text, width - 1, &shown) + 1;
        buffer_add_text(&shown, draw_glyph(GLYPH_CUT));
    }
    use_style(style);
    for (int i = 0; style == STYLE_SECRET && i < used; i++)
        addch('*');
    if (style != STYLE_SECRET)
        addstr(buffer_text(&shown));
    buffer_free(&shown);
    return used;
}

int draw_format(int y, int x, int width, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    const int used = draw_text(y, x, width, style, span_of(text));
    free(text);
    return used;
}

void draw_right(int y, int x, int width, Style style, const char *text)
{
    const int spare = width - draw_width(span_of(text));
    draw_text(y, spare > 0 ? x + spare : x, width, style, span_of(text));
}

/* Takes the next row of a text of several lines. */
static Span take_row(Span *text, int width)
{
    Span rest = *text;
    const Span line = span_cut(&rest, '\n');
    const Span piece = draw_fitting(line, width);
    size_t next = piece.length;
    while (next < line.length && line.data[next] == ' ')
        next++;
    *text = next == line.length ? rest : span_from(*text, next);
    return piece;
}

int draw_count_lines(Span text, int width, int most)
{
    int count = 0;
    for (; text.length > 0 && count <= most; count++)
        take_row(&text, width);
    return count;
}

int draw_wrapped(Area area, Style style, Span text)
{
    int y = 0;
    for (; text.length > 0 && y < area.height; y++) {
        const Span row = take_row(&text, area.width);
        const int used = draw_text(area.top + y, area.left, area.width, style, row);
        if (y + 1 == area.height && text.length > 0)
            draw_text(area.top + y, area.left + MIN(used, area.width - 1), 1, style,
                      span_of(draw_glyph(GLYPH_CUT)));
    }
    return y;
}

size_t draw_list_frame(Area area, size_t count, size_t selected, size_t *top)
{
    const size_t height = (size_t)MAX(area.height, 1);
    *top = MIN(*top, count - MIN(count, height));
    *top = MAX(MIN(*top, selected), selected + 1 - MIN(selected + 1, height));
    if (selected < count)
        draw_text(area.top + (int)(selected - *top), area.left + 1, 1, STYLE_BOLD, span_of(">"));
    if (*top > 0)
        draw_text(area.top, area.left, 1, STYLE_DIM, span_of("^"));
    if (*top + height < count)
        draw_text(area.top + area.height - 1, area.left, 1, STYLE_DIM, span_of("v"));
    return MIN(count, *top + height);
}

static void put(int y, int x, const char *glyph)
{
    if (x < COLS)
        mvaddstr(y, x, glyph);
}

void draw_rule_in(Area area, const char *title)
{
    use_style(STYLE_DIM);
    for (int x = area.left; x < area.left + area.width; x++)
        put(area.top, x, draw_glyph(GLYPH_RULE));
    if (title)
        draw_format(area.top, area.left + 1, area.width - 2, STYLE_BOLD, " %s ", title);
}

void draw_rule(int y, const char *title)
{
    draw_rule_in((Area){y, 1, 0, COLS}, title);
}

void draw_fill(int y, Style style)
{
    use_style(style);
    for (int x = 0; x < COLS; x++)
        put(y, x, " ");
}

void draw_bar(int y, int x, int width, Style style, double fraction)
{
    static const char *const parts[] = {"·", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    const int eighths = (int)(fmin(fmax(fraction, 0), 1) * width * 8);
    for (int i = 0; i < width; i++) {
        const int filled = eighths - i * 8 < 0 ? 0 : eighths - i * 8 > 8 ? 8 : eighths - i * 8;
        use_style(filled ? style : STYLE_DIM);
        put(y, x + i, has_unicode() ? parts[filled] : filled >= 4 ? "#" : ".");
    }
}

void draw_sparkline(int y, int x, const uint32_t *values, size_t count)
{
    static const char *const levels[][8] = {{"_", "_", ".", "-", "-", "=", "=", "#"},
                                            {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    double largest = 1e-9;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, values[i]);
    use_style(STYLE_ACCENT);
    for (size_t i = 0; i < count; i++)
        put(y, x + (int)i, levels[has_unicode()][(int)(values[i] / largest * 7 + 0.5)]);
}
