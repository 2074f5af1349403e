/* What pods state: what the books believe of it, and whom they charge. */
#include <stdio.h>

#include <sunward/belief.h>

#include "support/runs.h"

/* A node draws 200 W at full load, 64 W more for its memory, and has no GPU. */
#define SCENARIO                                                                                  \
    "start: 2024-06-01\nduration: 10h\nworkload: {file: trace.csv}\n"                             \
    "nodeTypes: {box: {cpu: 10, memory: 64Gi, watts: [100, 200],\n"                               \
    "  components: {memoryWPerGiB: 1, diskJPerMB: 0.01, networkJPerMB: 0.01}}}\n"                 \
    "sites:\n- {name: clean, nodes: {box: 1}, grid: {carbon: 100},\n"                             \
    "   solar: {peakW: 90, series: 1}, battery: {capacityWh: 5000}}\n"                            \
    "- {name: dirty, nodes: {box: 1}, otherLoadW: 50, transferWhPerGb: 3, grid: {carbon: 500}}\n" \
    "dataSets: [{name: d, site: dirty, size: 1G}]\n"
#define HEADER                                                                              \
    "name,namespace,group,arrival_s,duration_s,cpu,memory_gib,utilization,site,startup_wh," \
    "disk_mb_per_s,network_mb_per_s,talks_to\n"
#define NEIGHBOUR "neighbour,other,api,0,36000,2,1,1,clean,0,0,0,\n"

static run_result run_with(scratch *dir, const char *statements)
{
    char rows[512];
    snprintf(rows, sizeof rows, HEADER NEIGHBOUR "tiny,team,,60,3600,0.01,0,1,clean,%s\n",
             statements);
    return run_text(dir, SCENARIO, rows, "marginal");
}

/* A pod of 10m may move 135 MB/s, or twice that on disk, and a start there takes 132 Wh. */
static void test_a_statement_counts_up_to_its_limit_and_not_beyond(void **state)
{
    static const struct {
        const char *statements;
        double added_wh;
        unsigned doubts;
    } rows[] = {
        {"132,0,0,", 132},
        {"133,0,0,", 0, SW_DOUBT_STARTUP},
        {"0,270,0,", 2.7},
        {"0,271,0,", 0, SW_DOUBT_DISK},
        {"0,0,135,", 1.35},
        {"0,0,136,", 0, SW_DOUBT_NETWORK},
        {"0,0,0,data/d=125M", 450 * 2},
        {"0,0,0,data/d=100M data/d=100M", 0, SW_DOUBT_LINKS},
        {"1e9,1e5,100,data/d=100G", 1, SW_DOUBT_STARTUP | SW_DOUBT_DISK | SW_DOUBT_LINKS},
    };
    run_result silent = run_with(*state, "0,0,0,");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        run_result run = run_with(*state, rows[i].statements);
        const run_stay *tiny = &run.stays[1];
        assert_int_equal(tiny->doubts, rows[i].doubts);
        assert_near(run.totals.load_wh - silent.totals.load_wh, rows[i].added_wh, 1e-6);
        assert_near(tiny->usage.energy_wh + tiny->transfer.energy_wh -
                        silent.stays[1].usage.energy_wh,
                    rows[i].added_wh, 1e-6);
        assert_near(run.stays[0].usage.energy_wh, silent.stays[0].usage.energy_wh, 1e-6);
        assert_near(run.components.cpu_wh, silent.components.cpu_wh, 1e-6);
        if (rows[i].added_wh == 0) {
            assert_near(run.totals.discharge_wh, silent.totals.discharge_wh, 0);
            assert_near(run.stays[0].usage.carbon_g, silent.stays[0].usage.carbon_g, 0);
        }
        result_release(&run);
    }
    result_release(&silent);
}

static void test_requests_beyond_a_node_count_as_the_node(void **state)
{
    scenario *s = scratch_scenario(*state, SCENARIO, HEADER "huge,team,,0,3600,1,1,1,,0,0,0,\n");
    s->workload.pods[0].memory_gib = 9000;
    run_result run;
    assert_true(result_from_history(s, "seen", &(run_stay){.end_s = 3600}, 1, NULL, 0, false, &run,
                                    &(failure){0}));
    assert_int_equal(run.stays[0].doubts, SW_DOUBT_REQUESTS);
    assert_near(run.stays[0].usage.energy_wh, 10 + 64, 1e-9);
    result_release(&run);
    scenario_free(s);
}

/* A start of 100 Wh takes the node 1,364 s, and 1,800 s may be owed. */
static void test_a_namespace_s_starts_together_must_be_possible(void **state)
{
    run_result run = run_text(*state, SCENARIO,
                              HEADER "a,team,,0,1,0.01,0,1,clean,100,0,0,\n"
                                     "b,team,,10,1,0.01,0,1,clean,100,0,0,\n"
                                     "stranger,other,,20,1,0.01,0,1,clean,100,0,0,\n"
                                     "elsewhere,team,,30,1,0.01,0,1,dirty,100,0,0,\n"
                                     "early,team,,920,1,0.01,0,1,clean,100,0,0,\n"
                                     "rested,team,,930,1,0.01,0,1,clean,100,0,0,\n",
                              "marginal");
    static const bool believed[] = {true, false, true, true, false, true};
    for (size_t i = 0; i < COUNT_OF(believed); i++) {
        assert_int_equal(run.stays[i].doubts, believed[i] ? 0 : SW_DOUBT_STARTS);
        assert_near(run.stays[i].usage.energy_wh, believed[i] ? 100 : 0, 0.001);
    }
    assert_near(run.components.startup_wh, 400, 1e-9);
    result_release(&run);
}

/* `reader` takes 36 GB from dirty, and `caller` 18 GB from clean while `neighbour` is alone in its
 * group, and 9 GB once `second` shares the calls. */
static void test_links_are_charged_to_the_namespace_that_states_them(void **state)
{
    scratch_write(*state, "trace.csv",
                  HEADER NEIGHBOUR "reader,team,,0,3600,1,0,1,clean,0,0,0,data/d=10M\n"
                                   "caller,shop,,30,3600,1,0,1,dirty,0,0,0,group/api=10M\n"
                                   "second,other,api,1830,36000,1,0,1,dirty,0,0,0,\n"
                                   "liar,team,,1900,60,0.01,0,1,clean,1e9,0,0,data/d=100G\n");
    command_outcome run = scratch_run(*state, "simulate", scratch_write(*state, "s.yaml", SCENARIO),
                                      "--policy", "marginal", "--out", scratch_path(*state, "out"));
    assert_int_equal(run.exit_status, 0);
    assert_contains(run.err, "note: pod liar on clean-1: Ignored its start-up energy of 1e+09 Wh: "
                             "a start on its node takes at most 132 Wh. Ignored its links of "
                             "100000 MB/s: a pod of its size moves at most 135 MB/s.\n");
    const char *ledger = scratch_read(*state, "out/marginal/ledger.csv");
    assert_contains(ledger, "\nclean,other,team,18,");
    assert_contains(ledger, "\nclean,other,shop,13.5,");
    assert_contains(ledger, "\nclean,other,,0,0,0,0\n");
    assert_contains(ledger, "\ndirty,other,team,54,54,27,");
    assert_contains(ledger, "\ndirty,other,shop,40.5,40.5,20.25,");
    assert_contains(ledger, "\ndirty,other,,500,500,250,");
    assert_null(strstr(ledger, ",other,other,"));
    assert_null(strstr(ledger, "dirty,pods,team"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_a_statement_counts_up_to_its_limit_and_not_beyond),
        scratch_test(test_requests_beyond_a_node_count_as_the_node),
        scratch_test(test_a_namespace_s_starts_together_must_be_possible),
        scratch_test(test_links_are_charged_to_the_namespace_that_states_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
