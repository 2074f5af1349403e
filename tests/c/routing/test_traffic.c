#include <sunward/traffic.h>

#include "support/check.h"

static void test_a_rate_is_smoothed_over_a_quarter_of_the_settling_time(void **state)
{
    (void)state;
    assert_near(sw_rate_smooth(NAN, 500, 5, 60), 100, 0);
    assert_near(sw_rate_smooth(100, 3000, 15, 60), 163.21, 0.01);
    assert_near(sw_rate_smooth(sw_rate_smooth(100, 1000, 5, 60), 2000, 10, 60), 163.21, 0.01);
    assert_near(sw_rate_smooth(100, 1000, 5, 0), 200, 0);
    assert_near(sw_rate_smooth(100, 1000, 0, 60), 100, 0);
}

static void test_traffic_is_averaged_over_the_window_of_the_proxy(void **state)
{
    (void)state;
    sw_traffic traffic = sw_traffic_add((sw_traffic){0}, 200, 0, 2, 1024);
    traffic = sw_traffic_add(traffic, 200, 900, 1, 1024); /* Retries fail too. */
    traffic = sw_traffic_add(traffic, 0, 0, 60, 1024);
    traffic = sw_traffic_add(traffic, 50, 0, 0, 1024);
    assert_near(traffic.rate_per_s, 150, 1e-9);
    assert_near(traffic.failed_share, 0.5, 1e-9);

    /* A window's worth of requests takes the averages 63% of the way. */
    traffic = sw_traffic_add((sw_traffic){1e9, 24, 1}, 1024, 0, 1, 1024);
    assert_near(traffic.rate_per_s, 656.3, 0.1);
    assert_near(traffic.failed_share, 0.368, 0.001);
}

static void test_small_changes_of_weight_are_not_written(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        sw_weight_change changes[2];
        bool worth;
    } rows[] = {
        {"under a point", {{1000, 10000, 0.509}, {1000, 9646, 0.491}}, false},
        {"over a point", {{1000, 10000, 0.511}, {1000, 9569, 0.489}}, true},
        {"to none", {{10000, 10000, 1}, {5, 0, 0}}, true},
        {"from none", {{10000, 10000, 0.9995}, {0, 5, 0.0005}}, true},
        {"to the least", {{10000, 10000, 1}, {5, 1, 0}}, true},
        {"at the least", {{10000, 10000, 1}, {1, 1, 0}}, false},
        {"all drained", {{0}, {0}}, false},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (sw_weights_worth_writing(rows[i].changes, 2) != rows[i].worth)
            fail_msg("%s", rows[i].name);
    assert_false(sw_weights_worth_writing(NULL, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_rate_is_smoothed_over_a_quarter_of_the_settling_time),
        cmocka_unit_test(test_traffic_is_averaged_over_the_window_of_the_proxy),
        cmocka_unit_test(test_small_changes_of_weight_are_not_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
