#include "unit.h"

#include "job/limit.h"

static void a_pipes_rejects_count_for_an_hour(void **state)
{
    (void)state;
    const OptionValue ten = {.amount = 10};
    LimitHour hour = {0};
    assert_int_equal(limit_by_the_hour(&ten, &hour, (LimitCounts){100, 7}, 5), 17);
    assert_int_equal(limit_by_the_hour(&ten, &hour, (LimitCounts){200, 12}, 1800), 17);
    assert_int_equal(limit_by_the_hour(&ten, &hour, (LimitCounts){300, 17}, 3590), 17);
    assert_int_equal(limit_by_the_hour(&ten, &hour, (LimitCounts){300, 17}, 3700), 22);
    assert_int_equal(limit_by_the_hour(&ten, &hour, (LimitCounts){300, 17}, 1e6), 27);
}

static void a_percentage_is_of_that_hours_records(void **state)
{
    (void)state;
    const OptionValue share = {.amount = 1, .unit = UNIT_PERCENT};
    LimitHour hour = {0};
    assert_int_equal(limit_by_the_hour(&share, &hour, (LimitCounts){1000000, 3}, 0), UINT64_MAX);
    assert_int_equal(limit_by_the_hour(&share, &hour, (LimitCounts){1005000, 3}, 60), 53);
}

int test_limit(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pipes_rejects_count_for_an_hour),
        cmocka_unit_test(a_percentage_is_of_that_hours_records),
    };
    return cmocka_run_group_tests_name("limit", tests, NULL, NULL);
}
