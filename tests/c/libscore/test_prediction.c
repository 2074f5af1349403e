#include <stdio.h>

#include <sunward/runs.h>

#include "support/check.h"
#include "support/random.h"
#include "support/small_cluster.h"

static sw_run_prediction predict(small_cluster *c, double stated_s, double input_bytes,
                                 double wall_s)
{
    sw_pod pod = pod_of("p", 1);
    pod.group = "g";
    pod.duration_s = stated_s;
    pod.input_bytes = input_bytes;
    sw_run_prediction prediction = {0};
    assert_int_equal(sw_cluster_predict_run(c->cluster, &pod, wall_s, &prediction), SW_OK);
    return prediction;
}

static void test_what_a_prediction_goes_by(void **state)
{
    static const sw_run runs[] = {
        /* Speeds of 10, 20 and 40 bytes a second, then a quick failure. */
        {NOON_S, 100, 500, 1000},
        {NOON_S, 100, 500, 2000},
        {NOON_S, 110, 500, 4400},
        {NOON_S, 2, 500, 0}};
    static const struct {
        const char *name;
        double stated_s, input_bytes, days_later;
        sw_run_basis basis;
        double expected_s, least_bound_s;
    } rows[] = {
        {"input over median speed", 0, 6000, 1, SW_RUN_FROM_INPUT_SIZE, 300, 600},
        {"recent runs", 0, 0, 1, SW_RUN_FROM_RECENT_RUNS, 100, 110},
        {"recent runs that stated the same", 500, 0, 1, SW_RUN_FROM_RECENT_RUNS, 100, 500},
        {"a new kind of job", 900, 0, 1, SW_RUN_AS_STATED, 900, 1100},
        {"history has expired", 500, 6000, 31, SW_RUN_AS_STATED, 500, 600},
        {"nothing to go by", 0, 0, 31, SW_RUN_UNKNOWN, 0, 0},
    };
    small_cluster *c = *state;
    assert_int_equal(sw_cluster_set_runs(c->cluster, "g", runs, COUNT_OF(runs)), SW_OK);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        sw_run_prediction got = predict(c, rows[i].stated_s, rows[i].input_bytes,
                                        NOON_S + rows[i].days_later * 24 * HOUR_S);
        if (got.basis != rows[i].basis || fabs(got.expected_s - rows[i].expected_s) > 1e-9 ||
            got.bound_s < rows[i].least_bound_s)
            fail_msg("%s: basis %d, %g s, at most %g s", rows[i].name, got.basis, got.expected_s,
                     got.bound_s);
    }
    assert_int_equal(sw_cluster_add_run(c->cluster, "g", &(sw_run){.duration_s = NAN}), SW_EINVAL);
    assert_int_equal(sw_cluster_set_runs(c->cluster, "g", NULL, 0), SW_OK);
    assert_int_equal(predict(c, 0, 0, NOON_S).basis, SW_RUN_UNKNOWN);
}

static void test_run_time_that_follows_input_size(void **state)
{
    enum { RUNS = 1000 };
    small_cluster *c = *state;
    size_t within_4 = 0, within_10 = 0, overran = 0;
    for (uint64_t i = 0, seed = 1; i < RUNS; i++) {
        double bytes = exp(random_between(&seed, 18, 24)), now_s = NOON_S + (double)i * HOUR_S;
        double normal = sqrt(-2 * log(1 - random_between(&seed, 0, 1))) *
                        cos(random_between(&seed, 0, 2 * M_PI));
        double real_s = bytes / 5e6 * (1 + 0.05 * normal);
        sw_run_prediction got = predict(c, 0, bytes, now_s);
        within_4 += fabs(got.expected_s / real_s - 1) < 0.04;
        within_10 += fabs(got.expected_s / real_s - 1) < 0.1;
        overran += real_s > got.bound_s;
        assert_int_equal(sw_cluster_add_run(c->cluster, "g", &(sw_run){now_s, real_s, 0, bytes}),
                         SW_OK);
    }
    print_message("of %d: %zu within 4%%, %zu within 10%%, %zu past the margin\n", RUNS, within_4,
                  within_10, overran);
    assert_true(within_4 > RUNS / 2);
    assert_true(overran < RUNS / 100);
}

static bool is_remembered(small_cluster *c, const char *group)
{
    sw_pod pod = pod_of("p", 1);
    pod.group = group;
    sw_run_prediction prediction;
    assert_int_equal(sw_cluster_predict_run(c->cluster, &pod, NOON_S, &prediction), SW_OK);
    return prediction.basis == SW_RUN_FROM_RECENT_RUNS;
}

static void finish(small_cluster *c, const char *tenant, const char *group)
{
    sw_pod pod = pod_of("p", 1);
    pod.group = group;
    pod.tenant = tenant;
    assert_int_equal(sw_cluster_add_pod_run(c->cluster, &pod, &(sw_run){NOON_S, 60, 0, 0}), SW_OK);
}

/* A trace's pods state their tenant. Groups from Redis have it in their name. */
static void test_a_flood_of_groups_costs_only_its_own_tenant(void **state)
{
    small_cluster *c = *state;
    const sw_run run = {NOON_S, 60, 0, 0};
    finish(c, "quiet", "nightly");
    assert_int_equal(sw_cluster_set_runs(c->cluster, "live/nightly", &run, 1), SW_OK);
    for (int i = 0; i < 1000100; i++) {
        char group[32];
        snprintf(group, sizeof group, "once-%d", i);
        finish(c, "busy", i % 100000 ? group : "recurs");
    }
    finish(c, "new", "weekly");
    assert_int_equal(sw_cluster_add_run(c->cluster, "newer/weekly", &run), SW_OK);

    static const char *const kept[] = {"nightly",      "live/nightly", "weekly",
                                       "newer/weekly", "recurs",       "once-95"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (!is_remembered(c, kept[i]))
            fail_msg("%s is forgotten", kept[i]);
    assert_false(is_remembered(c, "once-94"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cluster_test(test_what_a_prediction_goes_by),
        cluster_test(test_run_time_that_follows_input_size),
        cluster_test(test_a_flood_of_groups_costs_only_its_own_tenant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
