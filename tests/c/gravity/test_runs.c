/* Transfers in offline runs. */
#include <stdlib.h>

#include "support/browser.h"
#include "support/runs.h"
#include "text/json.h"

#define SITES                                                                 \
    "start: 2024-06-01\nduration: 10h\nworkload: {file: trace.csv}\n"         \
    "nodeTypes: {box: {cpu: 10, memory: 64Gi, watts: [100, 200]}}\n"          \
    "sites:\n- {name: clean, nodes: {box: 1}, pue: 2, grid: {carbon: 100}}\n" \
    "- {name: dirty, nodes: {box: 1}, otherLoadW: 50, transferWhPerGb: 3,\n"  \
    "   grid: {carbon: 500}}\n"
#define HEADER "name,arrival_s,duration_s,cpu,memory_gib,utilization,site,talks_to\n"

static void test_each_end_is_other_load_at_its_site(void **state)
{
    run_result run = run_text(*state, SITES "dataSets: [{name: d, site: dirty, size: 1G}]\n",
                              HEADER "p,100,1000,1,1,1,clean,data/d=100M\n", "marginal");
    assert_near(run.transfer_gb, 100, 1e-9);
    assert_near(run.transfer.energy_wh, 50 + 150, 1e-9);
    assert_near(run.transfer.carbon_g, 5 + 75, 1e-9);
    assert_near(run.sites[0].other.energy_wh, 50, 1e-9);
    assert_near(run.sites[1].other.energy_wh, 500 + 150, 1e-9);
    for (const run_totals *site = run.sites; site < run.sites + 2; site++)
        assert_near(site->idle.carbon_g + site->pods.carbon_g + site->other.carbon_g,
                    site->carbon_g, 1e-9);
    assert_int_equal(run.data_move_count, 0);
    result_release(&run);
}

/* The reader takes 36 GB an hour, so after an hour it has read more than two copies. */
static void test_a_copy_takes_time_and_is_booked(void **state)
{
    run_result run = run_text(
        *state,
        SITES "dataSets: [{name: d, site: dirty, size: 17G, movable: true, copyMbPerS: 10}]\n",
        HEADER "p,0,36000,1,1,1,clean,data/d=10M\n", "marginal");
    assert_int_equal(run.data_move_count, 1);
    assert_int_equal(run.data_moves[0].to, 0);
    assert_near(run.data_moves[0].start_s, 3600, 0);
    assert_near(run.data_moves[0].end_s, 5400, 0);
    assert_near(run.copied_gb, 17, 1e-9);
    assert_near(run.transfer.energy_wh, (54 + 17) * 2, 1e-9);
    result_release(&run);
}

/* The reader takes 36 GB an hour, and the copy 0.36 GB an hour for the last nine. */
static void test_the_page_shows_transfers_and_an_unfinished_copy(void **state)
{
    scratch_write(*state, "trace.csv", HEADER "p,0,36000,1,1,1,clean,data/d=10M\n");
    const char *path = scratch_write(
        *state, "s.yaml",
        SITES "dataSets: [{name: d, site: dirty, size: 17G, movable: true, copyMbPerS: 0.1}]\n");
    char *page =
        browser_render(*state,
                       scratch_run(*state, "simulate", path, "--policy", "default,marginal",
                                   "--out", scratch_path(*state, "out")),
                       "out/report.html");
    assert_contains(page, "360.0 GB");
    assert_contains(page, "363.2 GB");
    assert_contains(page, "unfinished");
    free(page);
}

static void test_bad_input_is_named(void **state)
{
    static const struct {
        const char *data_sets, *links, *message;
        int exit_status;
    } rows[] = {
        {"[]", "d=1M", "trace.csv:2: talks_to \"d=1M\" is not a list such as", 2},
        {"[{name: d, site: dirt, size: 1G}]", "", "dirty", 2},
        {"[{name: d, site: dirty}]", "", "size", 2},
        {"[{name: a b, site: dirty, size: 1G}]", "", "the name of data set \"a b\"", 2},
        {"[{name: d, site: dirty, size: 1G}, {name: d, site: clean, size: 1G}]", "", "two data", 2},
        {"[{name: logs, site: dirty, size: 1G}]", "data/log=1M", "the nearest is logs", 0},
        {"[]", "group/api=1M", "group \"api\", which the scenario lacks", 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char text[1024];
        snprintf(text, sizeof text, HEADER "p,0,60,1,1,1,,%s\n", rows[i].links);
        scratch_write(*state, "trace.csv", text);
        snprintf(text, sizeof text, SITES "dataSets: %s\n", rows[i].data_sets);
        command_outcome run =
            scratch_run(*state, "simulate", scratch_write(*state, "s.yaml", text));
        assert_contains(run.err, rows[i].message);
        assert_int_equal(run.exit_status, rows[i].exit_status);
    }
}

static cJSON *simulate_example(scratch *dir, const char *override)
{
    command_outcome run =
        scratch_run(dir, "simulate", "examples/gravity/scenario.yaml", "--policy", "marginal",
                    "--set", override, "--out", scratch_path(dir, "out"));
    assert_int_equal(run.exit_status, 0);
    assert_contains(run.out, "Between sites");
    return cJSON_Parse(scratch_read(dir, "out/summary.json"));
}

static void test_the_example_beats_a_policy_blind_to_links(void **state)
{
    cJSON *first = simulate_example(*state, "policies.marginal.linkWeight=0");
    cJSON *second = simulate_example(*state, "policies.marginal.linkWeight=1");
    const cJSON *blind = json_at(json_at(first, "policies"), "marginal");
    const cJSON *aware = json_at(json_at(second, "policies"), "marginal");
    assert_true(json_number_at(aware, "carbon_g") < 0.8 * json_number_at(blind, "carbon_g"));
    assert_true(json_number_at(aware, "transfer_gb") < 0.1 * json_number_at(blind, "transfer_gb"));
    assert_near(json_number_at(aware, "core_hours"), json_number_at(blind, "core_hours"), 1e-6);
    const cJSON *sets = json_at(aware, "data_sets");
    assert_string_equal(json_text_at(json_at(sets, "events"), "site"), "north");
    assert_string_equal(json_text_at(json_at(sets, "images"), "site"), "east");
    assert_string_equal(json_text_at(json_at(sets, "images"), "best_site"), "north");
    cJSON_Delete(first);
    cJSON_Delete(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_each_end_is_other_load_at_its_site),
        scratch_test(test_a_copy_takes_time_and_is_booked),
        scratch_test(test_the_page_shows_transfers_and_an_unfinished_copy),
        scratch_test(test_bad_input_is_named),
        scratch_test(test_the_example_beats_a_policy_blind_to_links),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
