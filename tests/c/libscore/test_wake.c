#include <sunward/wake.h>

#include "support/check.h"

static void test_a_node_that_a_pod_passed_over_is_tried_again_later(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double offered_s, now_s; /* Since the pod began to wait. */
        bool passed_over;
    } rows[] = {
        {"asleep before the pod came", -100, 10, false},
        {"the scheduler may not have tried it", 30, 30, false},
        {"on offer for long enough", 31, 31, true},
        {"asleep again", 100, 159, true},
        {"worth another try after a minute", 100, 160, false},
        {"after an hour's wait, left for longer", 3600, 4499, true},
        {"but only for a quarter of it", 3600, 4500, false},
        {"after a day's wait", 86400, 89999, true},
        {"never for more than an hour", 86400, 90000, false},
        {"an unknown time", NAN, 100, false},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (sw_node_was_passed_over(500, 500 + rows[i].offered_s, 500 + rows[i].now_s) !=
            rows[i].passed_over)
            fail_msg("%s", rows[i].name);
    assert_false(sw_node_is_on_offer(500, 530));
    assert_true(sw_node_is_on_offer(500, 531));
}

static void test_a_node_that_does_not_wake_is_given_up_and_still_tried(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double waking_s, since_power_on_s;
        bool given_up;
        sw_wake_step want;
    } rows[] = {
        {"at first", 0, INFINITY, false, {.power_on = true, .wait_s = 30}},
        {"just asked", 10, 10, false, {.wait_s = 30}},
        {"still off", 30, 30, false, {.power_on = true, .wait_s = 30}},
        {"near the timeout", 595, 5, false, {.wait_s = 5}},
        {"at the timeout", 600, 30, false, {.give_up = true}},
        {"given up", 600, 30, true, {.power_on = true, .wait_s = 30}},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        sw_wake_step want = rows[i].want,
                     got = sw_wake_next(rows[i].waking_s, rows[i].since_power_on_s, 600,
                                        rows[i].given_up);
        if (got.give_up != want.give_up || got.power_on != want.power_on ||
            got.wait_s != want.wait_s)
            fail_msg("%s: %d, %d, %g s", rows[i].name, got.give_up, got.power_on, got.wait_s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_node_that_a_pod_passed_over_is_tried_again_later),
        cmocka_unit_test(test_a_node_that_does_not_wake_is_given_up_and_still_tried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
