/* Every path of the scanner must give what a plain reading of the rules gives, at every border. */
#include "unit.h"

#include "format/scan.h"

#include <stdlib.h>
#include <sys/param.h>

enum { NO_LOOKAHEAD_LIMIT = 1 << 20 };

static size_t line_end_length(Span text, size_t at)
{
    const Span rest = span_from(text, at);
    return span_starts_with(rest, "\r\n")
               ? 2
               : span_starts_with(rest, "\r") || span_starts_with(rest, "\n");
}

/* Moves past a quoted field's closing quote. False if there is none. */
static bool pass_quoted(Span text, const Dialect *dialect, size_t *at)
{
    for (++*at; *at < text.length; ++*at) {
        const int byte = (unsigned char)text.data[*at];
        const int next = *at + 1 < text.length ? (unsigned char)text.data[*at + 1] : 256;
        if ((byte == dialect->quote && next == byte) ||
            (byte == dialect->escape && (next == byte || next == dialect->quote))) {
            ++*at;
        } else if (byte == dialect->quote) {
            ++*at;
            return true;
        }
    }
    return false;
}

static bool ends_field(Span text, const Dialect *dialect, size_t at)
{
    return at == text.length || line_end_length(text, at) ||
           span_starts_with(span_from(text, at), dialect->delimiter);
}

static Fault read_plainly(Span text, const Dialect *dialect, size_t *at, Buffer *fields)
{
    for (;; *at += dialect->delimiter_length) {
        if (*at < text.length && (unsigned char)text.data[*at] == dialect->quote) {
            if (!pass_quoted(text, dialect, at))
                return FAULT_UNCLOSED;
            if (!ends_field(text, dialect, *at))
                return FAULT_BAD_CLOSE;
        }
        while (!ends_field(text, dialect, *at))
            ++*at;
        buffer_printf(fields, " %zu", *at);
        if (*at == text.length || line_end_length(text, *at))
            return FAULT_NONE;
    }
}

/* The rules as the manual gives them, with no regard for speed. */
static void expect_plainly(Span text, const Dialect *dialect, Buffer *out)
{
    size_t line = 1;
    for (size_t start = 0; start < text.length;) {
        Buffer fields = {0};
        size_t end = start;
        const Fault fault = read_plainly(text, dialect, &end, &fields);
        if (fault)
            for (end = start; end < text.length && !line_end_length(text, end);)
                end++;
        end += line_end_length(text, end);
        buffer_printf(out, "%zu line %zu fault %d:%s\n", start, line, fault,
                      fault ? "" : buffer_text(&fields));
        for (; start < end; start += MAX(line_end_length(text, start), 1))
            line += line_end_length(text, start) > 0;
        buffer_free(&fields);
    }
}

static void describe(const Block *block, Buffer *out)
{
    for (size_t i = 0; i < block->record_count; i++) {
        const Position at = block_position(block, i);
        buffer_printf(out, "%zu line %zu fault %d:", (size_t)at.offset, (size_t)at.line,
                      block->records[i].fault);
        for (size_t field = 0; field < block_field_count(block, i); field++)
            buffer_printf(out, " %zu",
                          (size_t)block->start.offset +
                              block->field_ends[block->records[i].first_field + field]);
        buffer_add_char(out, '\n');
    }
}

/* Scans with only the bytes before `border` at hand, for as long as those give records. */
static void scan_all(Scanner scanner, Span text, size_t border, Buffer *out)
{
    Block block = {0};
    while (scanner.position.offset < text.length) {
        const size_t start = (size_t)scanner.position.offset;
        const size_t length = MAX(border, start) - start;
        /* Padding that would mislead a path that took it for data. */
        char *copy = memset(memory_zeroed(length + SCAN_PADDING, 1), border % 2 ? '\n' : '"',
                            length + SCAN_PADDING);
        memcpy(copy, text.data + start, length);
        bool cut;
        const size_t taken =
            scan_block(&scanner, (ScanInput){{copy, length}, border == text.length}, &block, &cut);
        free(copy);
        assert_false(cut);
        assert_true(taken > 0 || border < text.length);
        describe(&block, out);
        if (taken == 0)
            border = text.length;
    }
    block_free(&block);
}

static void add_random_text(Buffer *text, const Dialect *dialect, unsigned short seed[3])
{
    static const char *const plain[] = {"",
                                        "a",
                                        "word",
                                        "a longer field that spans the chunks",
                                        "\"\"",
                                        "\"q\"",
                                        "\"a,b\"",
                                        "\"two\nlines\"",
                                        "\"cr\r\nlf\r\"",
                                        "\"say \"\"hi\"\"\"",
                                        "\xc3\xa9"};
    static const char *const odd[] = {"\"",         "3\"",      "\"open", "\"x\"y",   "\\",
                                      "\"a\\\"b\"", "\"\\\\\"", "|",      "x\",y,\"z"};
    static const char *const ends[] = {"\n", "\n", "\r\n", "\r"};
    const long oddness = nrand48(seed) % 3 * (nrand48(seed) % 20);
    const size_t length = (size_t)(nrand48(seed) % 300);
    while (text->length < length) {
        buffer_add_text(text, nrand48(seed) % 100 < oddness
                                  ? odd[(size_t)nrand48(seed) % COUNT_OF(odd)]
                                  : plain[(size_t)nrand48(seed) % COUNT_OF(plain)]);
        if (text->length < length)
            buffer_add_text(text, nrand48(seed) % 3 ? dialect->delimiter : ends[nrand48(seed) % 4]);
    }
}

static void paths_agree_at_every_border(void **state)
{
    (void)state;
    static const Dialect dialects[] = {
        {",", 1, '"', .escape = DIALECT_NONE},          {",", 1, '"', .escape = DIALECT_NONE},
        {"\t", 1, '"', .escape = DIALECT_NONE},         {",", 1, '"', .escape = '\\'},
        {",", 1, DIALECT_NONE, .escape = DIALECT_NONE}, {"||", 2, '"', .escape = DIALECT_NONE},
    };
    unsigned short seed[3] = {2027, 1, 2};
    for (size_t round = 0; round < 360; round++) {
        const Dialect *dialect = &dialects[round % COUNT_OF(dialects)];
        Buffer text = {0};
        Buffer expected = {0};
        Buffer found = {0};
        add_random_text(&text, dialect, seed);
        expect_plainly(buffer_span(&text), dialect, &expected);
        for (ScanPath path = SCAN_EXACT; path <= scan_best_path(); path++) {
            for (size_t border = 0; border <= text.length; border++) {
                /* A border is where the input ends, or where the block is full. */
                Scanner scanner = {.dialect = *dialect,
                                   .path = path,
                                   .block_bytes = 1000,
                                   .block_records = 1000,
                                   .lookahead = NO_LOOKAHEAD_LIMIT,
                                   .position = {0, 1}};
                found.length = 0;
                scan_all(scanner, buffer_span(&text), border, &found);
                assert_string_equal(buffer_text(&found), buffer_text(&expected));
                scanner.block_bytes = border + 1;
                scanner.block_records = 1 + border % 7;
                found.length = 0;
                scan_all(scanner, buffer_span(&text), text.length, &found);
                assert_string_equal(buffer_text(&found), buffer_text(&expected));
            }
        }
        buffer_free(&text);
        buffer_free(&expected);
        buffer_free(&found);
    }
}

/* A resume starts with a new scanner, so what one remembers of dead ends must change nothing. */
static void a_fresh_scanner_agrees_under_a_short_lookahead(void **state)
{
    (void)state;
    const Dialect dialect = {",", 1, '"', .escape = DIALECT_NONE};
    unsigned short seed[3] = {7, 7, 7};
    for (int round = 0; round < 3000; round++) {
        Buffer text = {0};
        Buffer kept = {0};
        Buffer fresh = {0};
        Block block = {0};
        while (text.length < 300) {
            static const char *const lines[] = {"x\",y,\"z\n", "1,\"open\n", "a,b\n",
                                                "end\"\n",     "\"a\"b\n",   "\n"};
            buffer_add_text(&text,
                            lines[(size_t)nrand48(seed) % (round % 2 ? 4 : COUNT_OF(lines))]);
        }
        Scanner scanner = {.dialect = dialect,
                           .block_bytes = 1000,
                           .block_records = 1,
                           .lookahead = 40,
                           .position = {0, 1}};
        scan_all(scanner, buffer_span(&text), text.length, &kept);
        for (bool cut; scanner.position.offset < text.length; describe(&block, &fresh)) {
            scanner.dead_end = 0;
            scan_block(&scanner,
                       (ScanInput){span_from(buffer_span(&text), scanner.position.offset), true},
                       &block, &cut);
        }
        assert_string_equal(buffer_text(&kept), buffer_text(&fresh));
        block_free(&block);
        buffer_free(&text);
        buffer_free(&kept);
        buffer_free(&fresh);
    }
}

int test_scan(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_agree_at_every_border),
        cmocka_unit_test(a_fresh_scanner_agrees_under_a_short_lookahead),
    };
    return cmocka_run_group_tests_name("scan", tests, NULL, NULL);
}
