/* On a simulated clock, so that nothing here depends on the machine's speed. */
#include "unit.h"

#include "job/pacer.h"

#include <math.h>

/* Works until `end`, losing `stall` seconds once a second. Returns how much was done. */
static double work(Pacer *pacer, double *now, double end, double stall)
{
    const double start = *now;
    const double step = fmax(floor(pacer_step(pacer->per_second)), 1);
    double done = 0;
    for (;;) {
        const double due = fmax(pacer_due(pacer, step, *now), *now);
        if (due > end)
            return done;
        *now = due + (floor(due) > floor(*now) ? stall : 0);
        pacer_spend(pacer, step);
        done += step;
        assert_true(start > 0 || done <= pacer->per_second * *now + 1e-3);
    }
}

static void the_rate_is_reached_despite_commits_and_never_passed(void **state)
{
    (void)state;
    for (int power = 0; power <= 6; power++) {
        const double rate = pow(10, power);
        double now = 0;
        Pacer pacer = pacer_start(rate, now);
        assert_true(work(&pacer, &now, 100, 0.05) >= 0.98 * rate * 100);
    }
}

static void a_long_stall_is_not_made_up(void **state)
{
    (void)state;
    double now = 60;
    Pacer pacer = pacer_start(1000, 0);
    assert_true(work(&pacer, &now, 61, 0) <= 1110);
}

int test_pacer(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rate_is_reached_despite_commits_and_never_passed),
        cmocka_unit_test(a_long_stall_is_not_made_up),
    };
    return cmocka_run_group_tests_name("pacer", tests, NULL, NULL);
}
