#include "unit.h"

#include "base/buffer.h"
#include "control/control_file.h"
#include "control/setting_list.h"

#include <stdlib.h>

static void parse(const char *lines, Settings *settings, Diagnostics *diagnostics)
{
    char *text = memory_printf("[load t]\n%s\n", lines);
    control_file_parse(span_of(text), "jobs/night.ini", settings, diagnostics);
    free(text);
}

static void lines_give_the_value_that_was_meant(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        OptionId id;
        const char *value;
    } cases[] = {
        {"delimiter = ;", OPTION_DELIMITER, ";"},
        {"delimiter = ; ; as in Germany", OPTION_DELIMITER, ";"},
        {"delimiter = \";\" # quoted", OPTION_DELIMITER, ";"},
        {"DELIMITER=Tab", OPTION_DELIMITER, "\t"},
        {"null = #N/A", OPTION_NULL, "#N/A"},
        {"null = NA,#N/A ; two", OPTION_NULL, "NA,#N/A"},
        {"null = ' 50%3b '", OPTION_NULL, " 50%3b "},
        {"null = \"\"", OPTION_NULL, ""},
        {"null =", OPTION_NULL, ""},
        {"quote = \"", OPTION_QUOTE, "\""},
        {"quote = '", OPTION_QUOTE, "'"},
        {"quote = \"'\"", OPTION_QUOTE, "'"},
        {"escape = \\\ntrim = true", OPTION_ESCAPE, "\\"},
        {"; a comment that ends in \\\ntrim = true", OPTION_TRIM, "true"},
        {"target = postgresql://u:p;w#d@h/db", OPTION_TARGET, "postgresql://u:p;w#d@h/db"},
        {"table = \"My \"Table\"", OPTION_TABLE, NULL},
        {"table = MixedCase", OPTION_TABLE, "MixedCase"},
        {"source = in/a.csv", OPTION_SOURCE, "jobs/in/a.csv"},
        {"source = /in/${GANTRY_TEST}.csv", OPTION_SOURCE, "/in/a;b #c.csv"},
        {"source = /$${GANTRY_TEST}", OPTION_SOURCE, "/${GANTRY_TEST}"},
        {"before_sql = \"delete from \"t\"; vacuum\"", OPTION_BEFORE_SQL,
         "delete from \"t\"; vacuum"},
        {"before_sql = update t set a = 'x=y'", OPTION_BEFORE_SQL, "update t set a = 'x=y'"},
    };
    setenv("GANTRY_TEST", "a;b #c", true);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Settings settings;
        Diagnostics diagnostics = {0};
        parse(cases[i].line, &settings, &diagnostics);
        assert_int_equal(diagnostics.count, cases[i].value == NULL);
        if (cases[i].value)
            assert_string_equal(settings.tasks[0]->values[cases[i].id].text, cases[i].value);
        diagnostics_free(&diagnostics);
        settings_free(&settings);
    }
}

static void mistakes_are_told_with_their_line_and_fix(void **state)
{
    (void)state;
    char *long_sql = memory_printf("before_sql = select '%01100d'", 1);
    char *long_comment = memory_printf("; %02000d\nrate = 0", 1);
    const struct {
        const char *lines;
        size_t line;
        const char *words;
    } cases[] = {
        {"creat_suc = true", 2, "did you mean create_suc?"},
        {"rat = 5", 2, "did you mean rate?"},
        {"[columns t]\nid = from=Order #", 3, "in quotes"},
        {"trim = True", 2, "true or false"},
        {"trim = true\nTRIM = false", 3, "set on line 2"},
        {"before_sql = delete from a; delete from b", 2, "put the SQL in quotes"},
        {"before_sql = delete from a \\", 2, "@file.sql"},
        {"after_sql = @missing.sql", 2, "jobs/missing.sql"},
        {long_sql, 2, "@file.sql"},
        {long_comment, 3, "rate cannot be"},
        {"null = ; none today", 2, "in quotes"},
        {"null = NA, #N/A", 2, "in quotes"},
        {"null = \"NA\",\"-\"", 2, "other kind of quotes"},
        {"source = \"a.csv", 2, "does not close"},
        {"source = ${GANTRY_UNSET}", 2, "GANTRY_UNSET"},
        {"delimiter = semicolen", 2, "semicolon"},
        {"rate = 5K/s", 2, "5000/s"},
        {"partitions = 0", 2, "from 1 to 256"},
        {"name = other", 2, "belongs to the job"},
        {"just words", 2, "key = value"},
        {"[LOAD T]", 2, "began on line 1"},
        {"[laod u]", 2, "did you mean load?"},
        {"[load a/b]", 2, "no /"},
        {"[columns u]", 2, "the tasks are: t"},
        {"[columns t]\nid = intger", 3, "expected text, integer"},
        {"[columns t]\nid = text\nID = integer", 4, "set on line 3"},
        {"[columns t]\nid = text from=Unit Price", 3, "quotes around"},
        {"[columns t]\nday = date format=%d/%m", 3, "needs a year"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Settings settings;
        Diagnostics diagnostics = {0};
        parse(cases[i].lines, &settings, &diagnostics);
        if (diagnostics.count != 1 || !strstr(diagnostics.items[0].message, cases[i].words))
            fail_msg("%.60s: %s", cases[i].lines,
                     diagnostics.count ? diagnostics.items[0].message : "no message");
        assert_int_equal(diagnostics.items[0].line, cases[i].line);
        diagnostics_free(&diagnostics);
        settings_free(&settings);
    }
    free(long_sql);
    free(long_comment);
}

static void columns_keep_their_spelling_and_attributes(void **state)
{
    (void)state;
    Settings settings;
    Diagnostics diagnostics = {0};
    parse("[columns T]\nNetPrice = decimal (10, 2) from=\"Item #1\" null=#N/A ; net\n[job]\ntrim = "
          "true",
          &settings, &diagnostics);
    assert_int_equal(diagnostics.count, 0);
    const ColumnSettings *column = settings.tasks[0]->columns[0];
    assert_string_equal(settings.values[OPTION_NAME].text, "night");
    assert_string_equal(column->name, "NetPrice");
    assert_string_equal(column->values[OPTION_TYPE].text, "decimal (10, 2)");
    assert_string_equal(column->values[OPTION_FROM].text, "Item #1");
    assert_string_equal(column->values[OPTION_NULL].text, "#N/A");
    assert_true(settings_of_column(settings.tasks[0], column, OPTION_TRIM)->number);
    settings_free(&settings);
}

static void commas_separate_only_where_a_setting_follows(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"null=NA,-,trim=true", "[null NA,-][trim true]"},
        {"delimiter=,,quote=none", "[delimiter ,][quote none]"},
        {"--rate=5,000/s,a.csv:price.round=true", "[rate 5,000/s][a.csv:price.round true]"},
        {"after_sql=update t set a=1,b=2,trim=true", "[after_sql update t set a=1,b=2][trim true]"},
        {"null=NA,tirm=true", "[null NA][tirm true]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        Buffer found = {0};
        for (Span rest = span_of(cases[i][0]); rest.length > 0;) {
            Setting setting;
            Error error;
            assert_true(setting_list_next(&rest, &arena, &setting, &error));
            buffer_printf(&found, "[%s%s%s%s%s %s]", setting.task ? setting.task : "",
                          setting.task ? ":" : "", setting.column ? setting.column : "",
                          setting.column ? "." : "", setting.key, setting.value);
        }
        assert_string_equal(buffer_text(&found), cases[i][1]);
        buffer_free(&found);
        arena_free(&arena);
    }
}

static void the_later_setting_wins_whether_wider_or_narrower(void **state)
{
    (void)state;
    Settings settings;
    Diagnostics diagnostics = {0};
    parse("[load u]", &settings, &diagnostics);
    setting_list_apply(&settings, "t:rate=60,rate=120,U:rate=3/s,t:a.null=x,null=y,t:b.null=z",
                       &diagnostics);
    const TaskSettings *task = settings.tasks[0];
    assert_int_equal(diagnostics.count, 0);
    assert_true(task->values[OPTION_RATE].amount == 2 &&
                settings.tasks[1]->values[OPTION_RATE].amount == 3);
    assert_string_equal(settings_of_column(task, task->columns[0], OPTION_NULL)->text, "y");
    assert_string_equal(settings_of_column(task, task->columns[1], OPTION_NULL)->text, "z");
    settings_free(&settings);
}

int test_control(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_give_the_value_that_was_meant),
        cmocka_unit_test(mistakes_are_told_with_their_line_and_fix),
        cmocka_unit_test(columns_keep_their_spelling_and_attributes),
        cmocka_unit_test(commas_separate_only_where_a_setting_follows),
        cmocka_unit_test(the_later_setting_wins_whether_wider_or_narrower),
    };
    return cmocka_run_group_tests_name("control", tests, NULL, NULL);
}
