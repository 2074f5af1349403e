#include "support/check.h"
#include "support/small_cluster.h"

static double load_w(small_cluster *c, const char *site)
{
    double watts = NAN;
    assert_int_equal(sw_cluster_site_load(c->cluster, site, &watts), SW_OK);
    return watts;
}

static void run_pod(small_cluster *c, const char *uid, double cpu, const char *node)
{
    sw_pod pod = pod_of(uid, cpu);
    assert_int_equal(sw_cluster_set_pod(c->cluster, &pod, node, NOON_S), SW_OK);
}

static void test_a_uid_counts_once(void **state)
{
    small_cluster *c = *state;
    add_node(c, "a-1", "a");
    add_node(c, "b-1", "b");
    run_pod(c, "p", 4, "a-1");
    run_pod(c, "p", 4, "a-1");
    assert_near(load_w(c, "a"), 140, 1e-9);
    run_pod(c, "p", 2, "a-1");
    assert_near(load_w(c, "a"), 120, 1e-9);
    run_pod(c, "p", 2, "b-1");
    assert_near(load_w(c, "a"), 100, 1e-9);
    assert_near(load_w(c, "b"), 120, 1e-9);

    assert_int_equal(sw_cluster_end_pod(c->cluster, "p", NOON_S + 60), SW_OK);
    assert_int_equal(sw_cluster_forget_pod(c->cluster, "p"), SW_ENOTFOUND);
    assert_near(load_w(c, "b"), 100, 1e-9);
}

static void test_order_does_not_matter(void **state)
{
    small_cluster *c = *state;
    run_pod(c, "p", 1, "a-1");
    run_pod(c, "p", 8, "a-1");
    sw_node node = {.size = sizeof node,
                    .name = "a-1",
                    .site = "a",
                    .type = "late",
                    .cpu = 16,
                    .memory_gib = 64};
    assert_int_equal(sw_cluster_set_node(c->cluster, &node, NULL), SW_OK);
    sw_curve estimate = sw_model_estimate(16, 64).curve;
    assert_near(load_w(c, "a"), sw_curve_watts(&estimate, 0.5), 1e-9);

    assert_int_equal(sw_cluster_set_node_type(c->cluster, "late", &(sw_curve){2, {50, 250}}),
                     SW_OK);
    sw_site site = grid_site("a", 100);
    site.microgrid.pue = 1.2;
    site.signals[SW_OTHER_LOAD_W] = 1000;
    set_site(c, site);
    assert_near(load_w(c, "a"), 1000 + 150 * 1.2, 1e-9);
}

static void test_pods_follow_their_node(void **state)
{
    small_cluster *c = *state;
    add_node(c, "n", "a");
    run_pod(c, "p", 4, "n");
    add_node(c, "n", "b");
    assert_near(load_w(c, "a"), 0, 0);
    assert_near(load_w(c, "b"), 140, 1e-9);

    assert_int_equal(sw_cluster_remove_node(c->cluster, "n"), SW_OK);
    assert_near(load_w(c, "b"), 0, 0);
    add_node(c, "n", "a");
    assert_near(load_w(c, "a"), 140, 1e-9);

    assert_int_equal(sw_cluster_remove_node(c->cluster, "n"), SW_OK);
    assert_int_equal(sw_cluster_end_pod(c->cluster, "p", NOON_S), SW_OK);
    assert_int_equal(sw_cluster_remove_node(c->cluster, "n"), SW_ENOTFOUND);
}

static void test_bad_values_change_nothing(void **state)
{
    small_cluster *c = *state;
    add_node(c, "a-1", "a");
    sw_site good = grid_site("a", 100);
    good.signals[SW_OTHER_LOAD_W] = 7;
    set_site(c, good);

    static const double bad[] = {NAN, INFINITY, -1, 1e300};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        float forecast[SW_HORIZON_SLOTS] = {[95] = isfinite(bad[i]) ? -1 : (float)bad[i]};
        sw_site sites[] = {good, good, good, good};
        sites[0].signals[SW_OTHER_LOAD_W] = bad[i];
        sites[1].stored_wh = bad[i];
        sites[2].microgrid.pue = bad[i];
        sites[3].forecasts[SW_GENERATION_W] = forecast;
        for (size_t k = 0; k < COUNT_OF(sites); k++)
            assert_int_equal(sw_cluster_set_site(c->cluster, &sites[k]), SW_EINVAL);
        sw_pod pod = pod_of("p", bad[i]);
        assert_int_equal(sw_cluster_set_pod(c->cluster, &pod, "a-1", NOON_S), SW_EINVAL);
        sw_node node = {.size = sizeof node,
                        .name = "a-1",
                        .site = "a",
                        .type = "server",
                        .cpu = bad[i],
                        .memory_gib = 64};
        assert_int_equal(sw_cluster_set_node(c->cluster, &node, NULL), SW_EINVAL);
    }
    assert_near(load_w(c, "a"), 107, 1e-9);
}

static void test_an_older_caller_gets_defaults(void **state)
{
    small_cluster *c = *state;
    add_node(c, "a-1", "a");
    sw_pod pod = {.size = offsetof(sw_pod, utilization), .uid = "p", .cpu = 2, .utilization = NAN};
    assert_int_equal(sw_cluster_set_pod(c->cluster, &pod, "a-1", NOON_S), SW_OK);
    assert_near(load_w(c, "a"), 120, 1e-9);
}

static void test_a_newer_caller_may_leave_its_fields_zero(void **state)
{
    small_cluster *c = *state;
    add_node(c, "a-1", "a");
    struct {
        sw_pod pod;
        double later[2];
    } newer = {{.size = sizeof newer, .uid = "p", .cpu = 2, .utilization = 1}};
    assert_int_equal(sw_cluster_set_pod(c->cluster, &newer.pod, "a-1", NOON_S), SW_OK);
    assert_near(load_w(c, "a"), 120, 1e-9);
    newer.later[1] = 1;
    assert_int_equal(sw_cluster_set_pod(c->cluster, &newer.pod, "a-1", NOON_S), SW_EINVAL);
    newer.later[1] = 0;
    newer.pod.size = SIZE_MAX;
    assert_int_equal(sw_cluster_set_pod(c->cluster, &newer.pod, "a-1", NOON_S), SW_EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cluster_test(test_a_uid_counts_once),
        cluster_test(test_order_does_not_matter),
        cluster_test(test_pods_follow_their_node),
        cluster_test(test_bad_values_change_nothing),
        cluster_test(test_an_older_caller_gets_defaults),
        cluster_test(test_a_newer_caller_may_leave_its_fields_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
