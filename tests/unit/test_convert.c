#include "unit.h"

#include "format/convert.h"
#include "format/datetime.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    const char *type, *text;
    const char *spelled; /* NULL for a fault */
    Fault fault;
    const char *style; /* "round", "comma", "numeric", or a date format */
} Case;

static const Case cases[] = {
    {"integer", " 12.0 ", .spelled = "12"},
    {"integer", "+7", .spelled = "7"},
    {"integer", "-0", .spelled = "0"},
    {"integer", "1.5e3", .spelled = "1500"},
    {"integer", "9223372036854775807", .spelled = "9223372036854775807"},
    {"integer", "-9223372036854775808", .spelled = "-9223372036854775808"},
    {"integer", "9223372036854775808", .fault = FAULT_RANGE},
    {"integer", "18446744073709551617", .fault = FAULT_RANGE},
    {"integer", "1e99999999999", .fault = FAULT_RANGE},
    {"integer", "12.5", .fault = FAULT_FRACTION},
    {"integer", "-12.5", "-13", .style = "round"},
    {"integer", "0x10", .fault = FAULT_SYNTAX},
    {"integer", "1,000", .fault = FAULT_SYNTAX},
    {"integer", "-", .fault = FAULT_SYNTAX},
    {"integer", ".", .fault = FAULT_SYNTAX},
    {"integer", "1e", .fault = FAULT_SYNTAX},
    {"decimal(10,2)", "1.50", .spelled = "1.50"},
    {"decimal(10,2)", "1.2300", .spelled = "1.23"},
    {"decimal(10,2)", ".5", .spelled = "0.5"},
    {"decimal(10,2)", "1.239", .fault = FAULT_FRACTION},
    {"decimal(10,2)", "1.235", "1.24", .style = "round"},
    {"decimal(10,2)", "0.004", "0.00", .style = "round"},
    {"decimal(10,2)", "0.005", "0.01", .style = "round"},
    {"decimal(4,2)", "99.99", .spelled = "99.99"},
    {"decimal(4,2)", "100", .fault = FAULT_RANGE},
    {"decimal(4,2)", "99.995", .fault = FAULT_RANGE, .style = "round"},
    {"decimal(2,2)", "0.12", .spelled = "0.12"},
    {"decimal", "40000000000000000001.10", .spelled = "40000000000000000001.10"},
    {"decimal", "40000000000000000001", .fault = FAULT_PRECISION, .style = "numeric"},
    {"decimal", "0.10000000000000000001", .fault = FAULT_PRECISION, .style = "numeric"},
    {"decimal", "9007199254740993", "9007199254740993", .style = "numeric"},
    {"decimal", "1.480,25", "1480.25", .style = "comma"},
    {"decimal", "1.48", .fault = FAULT_SYNTAX, .style = "comma"},
    {"decimal", "0.480", .fault = FAULT_SYNTAX, .style = "comma"},
    {"decimal", "NaN", .fault = FAULT_SYNTAX},
    {"float", "0.30000000000000004", .spelled = "0.30000000000000004"},
    {"float", "1.000000000000000056e-01", .spelled = "0.1"},
    {"float", "-0.0", .spelled = "-0"},
    {"float", "-inf", .spelled = "-Infinity"},
    {"float", "9007199254740993", .fault = FAULT_PRECISION},
    {"float", "3.14159265358979323846", .fault = FAULT_PRECISION},
    {"float", "3.14159265358979323846", "3.141592653589793", .style = "round"},
    {"float", "1e999", .fault = FAULT_RANGE},
    {"float", "1e-999", .fault = FAULT_RANGE},
    {"boolean", "TRUE", .spelled = "1"},
    {"boolean", "No", .spelled = "0"},
    {"boolean", "2", .fault = FAULT_SYNTAX},
    {"boolean", "truest", .fault = FAULT_SYNTAX},
    {"date", "2024-02-29", .spelled = "2024-02-29"},
    {"date", "2024/2/9", .spelled = "2024-02-09"},
    {"date", "2024-02-29 00:00:00", .spelled = "2024-02-29"},
    {"date", "1900-02-29", .fault = FAULT_CALENDAR},
    {"date", "0000-00-00", .fault = FAULT_CALENDAR},
    {"date", "2024-02-29 10:00", .fault = FAULT_TIME_OF_DAY},
    {"date", "05/03/2021", .fault = FAULT_SYNTAX},
    {"date", "5/3/2021", "2021-03-05", .style = "%d/%m/%Y"},
    {"date", "5/3/21", .fault = FAULT_SYNTAX, .style = "%d/%m/%Y"},
    {"date", "2021-03-05", .fault = FAULT_SYNTAX, .style = "%d/%m/%Y"},
    {"date", "2021111", .fault = FAULT_SYNTAX, .style = "%Y%m%d"},
    {"date", "05-MAR-69", "1969-03-05", .style = "%d-%b-%y"},
    {"time", "7:05", .spelled = "07:05:00"},
    {"time", "24:00:00", .fault = FAULT_CALENDAR},
    {"time", "12:30 am", "00:30:00", .style = "%I:%M %p"},
    {"timestamp", "1969-12-31T23:59:59.250", .spelled = "1969-12-31 23:59:59.25"},
    {"timestamp", "2024-01-01 10:00:00.1234567", .fault = FAULT_FRACTION},
    {"timestamp", "2024-12-31 23:59:59.9999995", "2025-01-01 00:00:00", .style = "round"},
    {"timestamp(0)", "2024-01-01 10:00:00.5", .fault = FAULT_FRACTION},
    {"timestamp", "2024-01-01 10:00:00+01", .fault = FAULT_ZONE},
    {"timestamp", "5.3.2021 8:15", "2021-03-05 08:15:00", .style = "%d.%m.%Y"},
    {"timestamptz", "2024-01-01 00:30:00+01:00", .spelled = "2023-12-31 23:30:00+00:00"},
    {"timestamptz", "9999-12-31 23:30:00-01", .fault = FAULT_RANGE},
    {"text(3)", "\xc3\xa9\xc3\xa9\xc3\xa9", .spelled = "\xc3\xa9\xc3\xa9\xc3\xa9"},
    {"text(3)", "abcd", .fault = FAULT_WIDTH},
    {"text", "cr\xeape", .fault = FAULT_ENCODING},
    {"text", "\xed\xa0\x80", .fault = FAULT_ENCODING},
    {"blob", "\\x6869", .spelled = "hi"},
    {"blob", "\\x686", .fault = FAULT_SYNTAX},
};

static Converter converter_for(const Case *test)
{
    Type type;
    assert_true(type_parse(test->type, &type));
    Converter converter = convert_plain(type);
    const char *style = test->style ? test->style : "";
    converter.number_style.round = converter.date_style.round = strcmp(style, "round") == 0;
    converter.type.quirks = strcmp(style, "numeric") == 0 ? QUIRK_AS_NUMERIC : 0;
    converter.date_style.format = style[0] == '%' ? style : NULL;
    if (strcmp(style, "comma") == 0)
        converter.number_style = (NumberStyle){.decimal_mark = ',', .thousands_mark = '.'};
    return converter;
}

static const char *spell(const Value *value, Arena *arena)
{
    char text[NUMBER_TEXT_SIZE + DATETIME_TEXT_SIZE];
    if (value->kind == VALUE_TEXT || value->kind == VALUE_BLOB || value->kind == VALUE_LONG_DECIMAL)
        return arena_copy(arena, value->bytes, value->length);
    return arena_copy(arena, text,
                      (value->kind >= VALUE_DATE ? datetime_format : number_format)(value, text));
}

static void values_are_kept_or_refused(void **state)
{
    (void)state;
    Arena arena = {0};
    for (const Case *test = cases; test < cases + COUNT_OF(cases); test++) {
        const Converter converter = converter_for(test);
        Value value;
        const Fault fault = convert_text(&converter, span_of(test->text), false, &arena, &value);
        assert_string_equal(arena_printf(&arena, "%s %s: %d %s", test->type, test->text, fault,
                                         fault ? "" : spell(&value, &arena)),
                            arena_printf(&arena, "%s %s: %d %s", test->type, test->text,
                                         test->fault, test->fault ? "" : test->spelled));
    }
    arena_free(&arena);
}

/* An exponent of zero sends the same number down the general path. */
static void quick_numbers_agree_with_the_general_path(void **state)
{
    (void)state;
    static const char *const types[] = {"integer", "decimal", "decimal(5,2)", "decimal(17,3)",
                                        "float"};
    unsigned short seed[3] = {3, 1, 4};
    const NumberStyle style = {.decimal_mark = '.'};
    for (size_t round = 0; round < 200000; round++) {
        Arena arena = {0};
        char text[40] = {0};
        const size_t length = 1 + (size_t)nrand48(seed) % (round % 2 ? 8 : 20);
        for (size_t i = 0; i < length; i++)
            text[i] = "00112233445566778899000..-/:\xb0"[nrand48(seed) % (round % 3 ? 24 : 29)];
        Type type;
        type_parse(types[round % COUNT_OF(types)], &type);
        type.quirks = round % 7 ? 0 : QUIRK_AS_NUMERIC;
        Value quick;
        Value general;
        const Fault fault =
            number_parse_padded((Span){text, length}, &type, &style, &arena, &quick);
        assert_int_equal(fault, number_parse(span_of(arena_printf(&arena, "%se0", text)), &type,
                                             &style, &arena, &general));
        if (!fault) {
            assert_string_equal(spell(&quick, &arena), spell(&general, &arena));
            assert_true(number_as_double(&quick) == strtod(text, NULL));
        }
        arena_free(&arena);
    }
}

static void dates_agree_with_the_c_library(void **state)
{
    (void)state;
    const Type type = type_of(TYPE_TIMESTAMP);
    for (time_t second = -62135596800; second < 253402300800; second += 1234567) {
        struct tm parts;
        gmtime_r(&second, &parts);
        char text[80];
        snprintf(text, sizeof text, "%04d-%02d-%02d %02d:%02d:%02d", parts.tm_year + 1900,
                 parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
        Value value;
        assert_int_equal(datetime_parse(span_of(text), &type, &(DateStyle){0}, &value), FAULT_NONE);
        assert_int_equal(value.integer, second * DATETIME_SECOND);
        char again[DATETIME_TEXT_SIZE + 1] = {0};
        datetime_format(&value, again);
        assert_string_equal(again, text);
    }
}

static void floats_are_spelled_to_read_back(void **state)
{
    (void)state;
    uint64_t bits = 1;
    for (int i = 0; i < 200000; i++) {
        bits = bits * UINT64_C(6364136223846793005) + 1442695040888963407;
        Value value = {.kind = VALUE_FLOAT};
        memcpy(&value.real, &bits, sizeof bits);
        if (i % 2)
            value.real = (double)(int32_t)(bits >> 32) / (double)number_powers_of_ten[i % 13];
        if (!isfinite(value.real))
            continue;
        char text[NUMBER_TEXT_SIZE + 1] = {0};
        const size_t length = number_format(&value, text);
        text[length] = '\0';
        assert_true(strtod(text, NULL) == value.real);
        assert_true(i % 2 == 0 || length <= strlen("-0.000000000000."));
        const float single = (float)value.real;
        text[number_format_single(single, text)] = '\0';
        assert_true(strtof(text, NULL) == single);
    }
}

int test_convert(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_kept_or_refused),
        cmocka_unit_test(quick_numbers_agree_with_the_general_path),
        cmocka_unit_test(dates_agree_with_the_c_library),
        cmocka_unit_test(floats_are_spelled_to_read_back),
    };
    return cmocka_run_group_tests_name("convert", tests, NULL, NULL);
}
