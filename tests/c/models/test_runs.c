/* Node models in whole runs: where pods go, what they draw and how well they are served. */
#include <stdlib.h>

#include "input/loading.h"
#include "support/runs.h"
#include "support/small_cluster.h"

#define HEAD THREE_HOURS "workload: {file: trace.csv}\n"
#define COLUMNS "name,arrival_s,duration_s,cpu,memory_gib,utilization"

static const char *type_of_stay(const scenario *s, const run_result *r, size_t stay)
{
    return s->node_types[s->nodes[r->stays[stay].node].type].name;
}

static void test_energy_by_component(void **state)
{
    scenario *s = scratch_scenario(
        *state,
        HEAD "nodeTypes: {t: {cpu: 10, memory: 64Gi, gpu: 2, coreSpeed: 2, watts: [0, 1],\n"
             "  wattsByInletC: {20: [90, 180], 30: [110, 220]},\n"
             "  components: {memoryWPerGiB: 0.5, diskJPerMB: 0.03, networkJPerMB: 0.01,\n"
             "               gpuIdleW: 20, gpuFullW: 220}}}\n"
             "sites: [{name: a, nodes: {t: 1}, pue: 1.5, inletC: 25, grid: {carbon: 1}}]\n",
        COLUMNS ",gpu,disk_mb_per_s,network_mb_per_s,startup_wh\n"
                "outlasts,3600,99999,8,8,0.5,1,100,500,6\n");
    run_result r = must_run(s, "power");
    double wh_per_w = 2 * 1.5;
    assert_near(r.components.cpu_wh, 8 * 0.5 / 2 * 10 * wh_per_w, 1e-6);
    assert_near(r.components.memory_wh, 4 * wh_per_w, 1e-6);
    assert_near(r.components.disk_wh, 3 * wh_per_w, 1e-6);
    assert_near(r.components.network_wh, 5 * wh_per_w, 1e-6);
    assert_near(r.components.gpu_wh, 100 * wh_per_w, 1e-6);
    assert_near(r.components.startup_wh, 9, 1e-6);
    assert_near(r.totals.load_wh, 140 * 3 * 1.5 + 132 * wh_per_w + 9, 1e-6);
    result_release(&r);
    scenario_free(s);
}

/* Each type is the cheapest for one pod. By watts a core alone, `plain` would get them all. */
static void test_a_pod_is_projected_onto_each_type(void **state)
{
    scenario *s = scratch_scenario(
        *state,
        HEAD "nodeTypes:\n"
             "  plain: &t {cpu: 10, memory: 64Gi, gpu: 1, watts: [0, 100],\n"
             "             components: {diskJPerMB: 0.01, gpuFullW: 300}}\n"
             "  fast: {<<: *t, watts: [0, 150], coreSpeed: 2,\n"
             "         components: {diskJPerMB: 0.1, gpuFullW: 300}}\n"
             "  frugal: {<<: *t, watts: [0, 200], components: {gpuFullW: 100}}\n"
             "sites: [{name: a, nodes: {plain: 1, fast: 1, frugal: 1}, grid: {carbon: 1}}]\n",
        COLUMNS ",gpu,disk_mb_per_s\ncompute,0,60,1,1,1,0,0\ncopy,1,60,1,1,1,0,100\n"
                "train,2,60,1,1,1,1,0\n");
    static const char *const policies[] = {"power", "marginal"};
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        run_result r = must_run(s, policies[i]);
        assert_string_equal(type_of_stay(s, &r, 0), "fast");
        assert_string_equal(type_of_stay(s, &r, 1), "plain");
        assert_string_equal(type_of_stay(s, &r, 2), "frugal");
        result_release(&r);
    }
    scenario_free(s);
}

static void test_power_prefers_the_room_whose_fans_are_still(void **state)
{
    scenario *s = scratch_scenario(
        *state,
        HEAD "nodeTypes: {t: {cpu: 8, memory: 8Gi, watts: [90, 180],\n"
             "                wattsByInletC: {20: [90, 180], 30: [90, 220]}}}\n"
             "sites: [{name: warm, inletC: 29, nodes: {t: 4}, grid: {carbon: 1}},\n"
             "        {name: cool, inletC: 21, nodes: {t: 1}, grid: {carbon: 900}}]\n",
        COLUMNS "\na,0,60,1,1,1\n");
    run_result r = must_run(s, "power");
    assert_string_equal(s->nodes[r.stays[0].node].name, "cool-1");
    result_release(&r);
    scenario_free(s);
}

/* Its draw cannot rise beyond the curve's end, which must not make it look free. */
static void test_a_slow_node_that_is_full_draws_no_more_pods(void **state)
{
    scenario *s = scratch_scenario(
        *state,
        HEAD "nodeTypes: {slow: {cpu: 8, memory: 8Gi, coreSpeed: 0.5, watts: [0, 20]},\n"
             "            usual: {cpu: 8, memory: 8Gi, watts: [0, 80]}}\n"
             "sites: [{name: a, nodes: {slow: 1, usual: 1}, grid: {carbon: 1}}]\n",
        COLUMNS "\na,0,60,4,1,1\nb,1,60,4,1,1\n");
    run_result r = must_run(s, "power");
    assert_string_equal(type_of_stay(s, &r, 0), "slow");
    assert_string_equal(type_of_stay(s, &r, 1), "usual");
    assert_near(r.service.quality, 1, 1e-9);
    result_release(&r);
    scenario_free(s);
}

static void test_every_policy_keeps_to_the_gpus_that_there_are(void **state)
{
    scenario *s = scratch_scenario(
        *state,
        HEAD "nodeTypes: {bare: {cpu: 8, memory: 8Gi, watts: [0, 10]},\n"
             "            card: {cpu: 8, memory: 8Gi, watts: [0, 99], gpu: 1}}\n"
             "sites: [{name: a, nodes: {bare: 3, card: 1}, grid: {carbon: 1}}]\n",
        COLUMNS ",gpu\na,0,100,1,1,1,0.5\nb,0,200,1,1,1,0.5\nc,0,100,1,1,1,0.5\nd,0,9,1,1,1,2\n");
    for (size_t i = 0; sw_policy_name_at(i); i++) {
        run_result r = must_run(s, sw_policy_name_at(i));
        assert_int_equal(r.stay_count, 3);
        for (size_t k = 0; k < r.stay_count; k++)
            assert_string_equal(type_of_stay(s, &r, k), "card");
        assert_near(r.stays[2].start_s, 100, 0);
        assert_near(r.service.quality, (1 + 1 + 0.5 + 0) / 4, 1e-9);
        assert_near(r.service.last_end_s, 200, 0);
        result_release(&r);
    }
    scenario_free(s);
}

static void test_quality_of_service(void **state)
{
    enum { SLOW, USUAL, A = 0, B };
    scenario *s = scratch_scenario(
        *state,
        HEAD "nodeTypes: {slow: {cpu: 8, memory: 8Gi, coreSpeed: 0.5, watts: [0, 20]},\n"
             "            usual: {cpu: 8, memory: 8Gi, watts: [0, 80]}}\n"
             "sites: [{name: a, nodes: {slow: 1, usual: 1}, grid: {carbon: 1}}]\n",
        COLUMNS "\na,0,100,4,1,1\nb,0,100,4,1,1\n");
    static const struct {
        const char *name;
        size_t count;
        run_stay stays[3];
        double quality;
    } rows[] = {
#define STAY(who, where, from, to) {.pod = (who), .node = (where), .start_s = (from), .end_s = (to)}
        {"apart", 2, {STAY(A, SLOW, 0, 100), STAY(B, USUAL, 0, 100)}, 1},
        {"sharing", 2, {STAY(A, SLOW, 0, 100), STAY(B, SLOW, 0, 100)}, 0.5},
        {"late", 2, {STAY(A, SLOW, 0, 100), STAY(B, SLOW, 50, 150)}, (0.75 + 75.0 / 150) / 2},
        {"moved in, and served there once the move is over",
         3,
         {STAY(A, SLOW, 0, 100), STAY(B, USUAL, 0, 60), STAY(B, SLOW, 40, 100)},
         (0.7 + 0.8) / 2},
        {"never started", 1, {STAY(A, USUAL, 0, 100)}, 0.5},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        run_result r;
        failure why;
        assert_true(
            result_from_history(s, "seen", rows[i].stays, rows[i].count, NULL, 0, false, &r, &why));
        if (fabs(r.service.quality - rows[i].quality) > 1e-9)
            fail_msg("%s: %g", rows[i].name, r.service.quality);
        result_release(&r);
    }
    scenario_free(s);
}

static void test_power_scores_without_site_data(void **state)
{
    small_cluster *c = *state;
    use_policy(c, "power");
    sw_curve steep_at_first = {3, {100, 220, 260}};
    assert_int_equal(sw_cluster_set_node_type(c->cluster, "server", &steep_at_first), SW_OK);
    sw_node_id nodes[] = {add_node(c, "idle", "unreported"), add_node(c, "busy", "unreported")};
    sw_pod running = pod_of("running", 8), pod = pod_of("new", 1);
    assert_int_equal(sw_cluster_set_pod(c->cluster, &running, "busy", NOON_S), SW_OK);

    sw_request request = request_for(c, &pod, NOON_S);
    request.candidates = nodes;
    request.candidate_count = COUNT_OF(nodes);
    uint8_t scores[COUNT_OF(nodes)];
    assert_int_equal(sw_cluster_score(c->cluster, &request, scores), SW_OK);
    assert_int_equal(scores[1], 100);
    assert_in_range(scores[0], 30, 50); /* Three times the watts. */
}

static void test_the_devices_example(void **state)
{
    (void)state;
    scenario *s =
        load_path("examples/devices/scenario.yaml", SET("workload.every=6", "workload.offset=3"));
    assert_int_equal(s->node_count, 50);
    run_result stock = must_run(s, "default"), power = must_run(s, "power");
    assert_int_equal(power.pods_started, 100);
    assert_true(power.components.gpu_wh < stock.components.gpu_wh);
    assert_true(power.totals.pods.energy_wh < stock.totals.pods.energy_wh);
    result_release(&stock);
    result_release(&power);
    scenario_free(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_energy_by_component),
        scratch_test(test_a_pod_is_projected_onto_each_type),
        scratch_test(test_power_prefers_the_room_whose_fans_are_still),
        scratch_test(test_a_slow_node_that_is_full_draws_no_more_pods),
        scratch_test(test_every_policy_keeps_to_the_gpus_that_there_are),
        scratch_test(test_quality_of_service),
        cluster_test(test_power_scores_without_site_data),
        cmocka_unit_test(test_the_devices_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
