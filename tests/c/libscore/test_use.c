#include <sunward/use.h>

#include <stdio.h>

#include "support/check.h"
#include "support/small_cluster.h"

static int open_book(void **state)
{
    return sw_use_book_new((sw_use_book **)state);
}

static int close_book(void **state)
{
    sw_use_book_free(*state);
    return 0;
}

/* One pod, which started at noon, reading after reading. Times are from then. */
static void test_which_samples_count(void **state)
{
    static const struct {
        const char *name;
        double now_s, sampled_s, cpu; /* No sample if sampled_s is 0. */
        bool measured;
        double used_cpu;
    } rows[] = {
        {"too new for a sample", 5, 0, 0, false, 0},
        {"an earlier pod of its name", 10, -5, 3, false, 0},
        {"the first", 30, 25, 1, true, 1},
        {"a small change", 60, 55, 1.04, true, 1},
        {"small changes add up", 90, 85, 1.08, true, 1.08},
        {"over its request", 120, 115, 7, true, 7},
        {"seen before", 130, 115, 2, true, 7},
        {"not a number", 150, 145, NAN, true, 7},
        {"negative", 160, 155, -1, true, 7},
        {"from the future", 170, 9000, 2, true, 7},
        {"a gap", 400, 0, 0, true, 7},
        {"a long gap", 420, 0, 0, false, 0},
        {"too old", 900, 500, 2, false, 0},
        {"idle", 930, 925, 0, true, 0},
    };
    sw_pod pod = pod_of("p", 4);
    sw_pod_use use = {0};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        sw_use_sample sample = {rows[i].cpu, NOON_S + rows[i].sampled_s};
        assert_int_equal(sw_use_follow(*state, &pod, NOON_S, rows[i].sampled_s ? &sample : NULL,
                                       NOON_S + rows[i].now_s, &use),
                         SW_OK);
        if (use.measured != rows[i].measured || use.cpu != rows[i].used_cpu)
            fail_msg("%s: measured is %d, with %g cores", rows[i].name, use.measured, use.cpu);
    }
}

static void measure(sw_use_book *book, const char *group, const char *owner, double used_cpu)
{
    sw_pod pod = pod_of("running", 4);
    pod.group = group;
    pod.owner = owner;
    assert_int_equal(
        sw_use_follow(book, &pod, 0, &(sw_use_sample){used_cpu, NOON_S}, NOON_S, &(sw_pod_use){0}),
        SW_OK);
}

/* -1 if nothing is known. */
static double expected(sw_use_book *book, sw_pod pod, double wall_s)
{
    pod.size = sizeof pod;
    pod.uid = "new";
    double utilization = -1;
    sw_status status = sw_use_expect(book, &pod, wall_s, &utilization);
    assert_int_equal(status, utilization < 0 ? SW_ENOTFOUND : SW_OK);
    return utilization;
}

static void test_what_a_new_pod_is_expected_to_use(void **state)
{
    measure(*state, "nightly", "job-1", 1);
    measure(*state, "nightly", "job-2", 2);
    measure(*state, NULL, "web", 12);
    measure(*state, NULL, "idle", 0);
    measure(*state, NULL, NULL, 1);
    assert_true(expected(*state, (sw_pod){.group = "nightly", .owner = "job-3"}, NOON_S) == 0.375);
    assert_true(expected(*state, (sw_pod){.owner = "web"}, NOON_S) == 1);
    assert_true(expected(*state, (sw_pod){.owner = "idle"}, NOON_S) == 0.01);
    assert_true(expected(*state, (sw_pod){0}, NOON_S) == -1);
    assert_true(expected(*state, (sw_pod){.group = "nightly", .gpu = 1}, NOON_S) == -1);
    assert_true(expected(*state, (sw_pod){.group = "nightly"}, NOON_S + 31 * 24 * HOUR_S) == -1);
}

static void test_the_book_is_bounded(void **state)
{
    measure(*state, "quiet/nightly", NULL, 2);
    char group[16];
    for (int i = 0; i < 20000; i++) {
        snprintf(group, sizeof group, "%d", i);
        measure(*state, group, NULL, 1);
    }
    assert_true(expected(*state, (sw_pod){.group = "0"}, NOON_S) == -1);
    assert_true(expected(*state, (sw_pod){.group = "1"}, NOON_S) == 0.25);
    assert_true(expected(*state, (sw_pod){.group = "quiet/nightly"}, NOON_S) == 0.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_which_samples_count, open_book, close_book),
        cmocka_unit_test_setup_teardown(test_what_a_new_pod_is_expected_to_use, open_book,
                                        close_book),
        cmocka_unit_test_setup_teardown(test_the_book_is_bounded, open_book, close_book),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
