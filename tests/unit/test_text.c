#include "unit.h"

#include "base/text.h"
#include "plan/names.h"

static void controls_and_broken_bytes_are_spelled_out(void **state)
{
    (void)state;
    Arena arena = {0};
    assert_string_equal(text_escaped(&arena, "a\033[2J\tb\n\xff\xc2\x9b \xc3\xa9"),
                        "a\\x1b[2J\\tb\\n\\xff\\xc2\\x9b \xc3\xa9");
    arena_free(&arena);
}

static void passwords_are_masked(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"postgresql://u:p@ss w/rd@host/db", "postgresql://u:***@host/db"},
        {"postgresql://u@host:5432/db", "postgresql://u@host:5432/db"},
        {"postgresql:///db?password=secret&x=1", "postgresql:///db?password=***&x=1"},
        {"a = mysql://u:secret@h/d\nb = me@there", "a = mysql://u:***@h/d\nb = me@there"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(text_masked(&arena, cases[i][0]), cases[i][1]);
    arena_free(&arena);
}

static void column_names_are_simple_and_distinct(void **state)
{
    (void)state;
    static const char *const fields[] = {"Unit Price ($)", "size",          "",        "Size",
                                         "size_2",         "GR\xc3\x96SSE", "column 3"};
    static const char *const expected[] = {"unit_price", "size",          "column_3_2", "size_3",
                                           "size_2",     "gr\xc3\xb6sse", "column_3"};
    Arena arena = {0};
    const char **names = names_for_columns(fields, COUNT_OF(fields), &arena);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        assert_string_equal(names[i], expected[i]);
    arena_free(&arena);
}

int test_text(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_and_broken_bytes_are_spelled_out),
        cmocka_unit_test(passwords_are_masked),
        cmocka_unit_test(column_names_are_simple_and_distinct),
    };
    return cmocka_run_group_tests_name("text", tests, NULL, NULL);
}
