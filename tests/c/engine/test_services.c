/* A trace's services, together with sleep and moves. */
#include "support/runs.h"

static const char cluster[] =
    "start: 2024-05-06T00:00:00Z\nduration: 2d\n"
    "nodeTypes: {server: {cpu: 16, memory: 64Gi, watts: [100, 300],"
    " sleep: {watts: 10, after: 10m, wake: 2m}}}\n"
    "workload: {file: trace.csv, movable: true}\n"
    "siteDefaults: {nodes: {server: 3}}\n"
    "sites: [{name: a, grid: {carbon: 50}}, {name: b, grid: {carbon: 300}},"
    " {name: c, grid: {carbon: 500}}, {name: d, grid: {carbon: 700}}]\n";

#define HEADER "name,namespace,arrival_s,duration_s,cpu,memory_gib,utilization,service\n"

static void test_replicas_wake_three_sites_and_stay_there(void **state)
{
    /* All nodes sleep by the time that these arrive. Namespaces keep their services apart. */
    run_result result = run_text(*state, cluster,
                                 HEADER "w1,shop,7200,150000,1,1,1,web\n"
                                        "w2,shop,7200,150000,1,1,1,web\n"
                                        "w3,shop,7200,150000,1,1,1,web\n"
                                        "other,blog,9000,150000,1,1,1,web\n"
                                        "plain,shop,9000,150000,1,1,1,\n",
                                 "marginal");
    static const uint32_t sites[] = {0, 1, 2, 0, 0};
    assert_int_equal(result.stay_count, COUNT_OF(sites));
    for (const run_stay *stay = result.stays; stay < result.stays + result.stay_count; stay++)
        assert_int_equal(stay->node / 3, sites[stay->pod]);
    result_release(&result);
}

static void test_a_bad_name_is_refused_with_its_line(void **state)
{
    scratch_write(*state, "trace.csv", HEADER "w1,shop,0,60,1,1,1,\"we\nb\"\n");
    command_outcome outcome =
        scratch_run(*state, "simulate", scratch_write(*state, "scenario.yaml", cluster));
    assert_int_equal(outcome.exit_status, 2);
    assert_contains(outcome.err,
                    "trace.csv:2: the service, with its namespace, holds a line break");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_replicas_wake_three_sites_and_stay_there),
        scratch_test(test_a_bad_name_is_refused_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
