#include <stdlib.h>

#include <cjson/cJSON.h>

#include "output/output.h"
#include "output/two_sites.h"
#include "support/check.h"

#define simulate(dir, ...) assert_ran(scratch_run(dir, "simulate", __VA_ARGS__))

static const char *assert_ran(command_outcome outcome)
{
    if (outcome.exit_status != 0)
        fail_msg("exit status %d: %s", outcome.exit_status, outcome.err);
    return outcome.out;
}

static cJSON *read_summary(scratch *dir)
{
    cJSON *summary = cJSON_Parse(scratch_read(dir, "out/summary.json"));
    assert_non_null(summary);
    return summary;
}

static const cJSON *at(const cJSON *object, const char *key)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    if (!item)
        fail_msg("there is no \"%s\"", key);
    return item;
}

static double figure(const cJSON *summary, const char *policy, const char *key)
{
    return cJSON_GetNumberValue(at(at(at(summary, "policies"), policy), key));
}

static void test_table_and_summary(void **state)
{
    scratch *dir = *state;
    const char *table = simulate(dir, two_sites_write(dir), "--policy", "carbon,default", "--out",
                                 scratch_path(dir, "out"), "--set", "seed=3");
    assert_contains(table, "two sites: 2 sites, 2 nodes, 2 pods, 4 h from 2024-06-01T00:00:00Z\n");
    assert_contains(table, "Saved against default");
    assert_contains(table, "0.080  22.2%  66.7%");

    static const struct {
        const char *policy, *key;
        double want;
    } rows[] = {
        {"default", "carbon_g", 360},
        {"default", "carbon_saved_g", 0},
        {"carbon", "load_wh", 1200},
        {"carbon", "generation_wh", 0},
        {"carbon", "import_wh", 1200},
        {"carbon", "export_wh", 0},
        {"carbon", "carbon_g", 280},
        {"carbon", "money", 0.12},
        {"carbon", "pods", 2},
        {"carbon", "pods_started", 2},
        {"carbon", "wait_mean_s", 0},
        {"carbon", "deadlines_missed", 0},
        {"carbon", "core_hours", 8},
        {"carbon", "idle_energy_wh", 800},
        {"carbon", "carbon_caused_g", 40},
        {"carbon", "carbon_saved_total_pct", 100 * 80.0 / 360},
        {"carbon", "carbon_saved_caused_pct", 100 * 80.0 / 120},
    };
    cJSON *summary = read_summary(dir);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double got = figure(summary, rows[i].policy, rows[i].key);
        if (!(fabs(got - rows[i].want) < 1e-6))
            fail_msg("%s of %s is %g, not %g", rows[i].key, rows[i].policy, got, rows[i].want);
    }
    assert_near(at(at(summary, "no_pods"), "carbon_g")->valuedouble, 240, 1e-6);
    assert_string_equal(at(summary, "version")->valuestring, SW_VERSION);
    assert_string_equal(at(summary, "overrides")->child->valuestring, "seed=3");
    assert_int_equal(cJSON_GetArraySize(at(summary, "inputs")), 2);
    assert_int_equal(strlen(at(at(summary, "inputs")->child, "sha256")->valuestring), 64);
    assert_null(cJSON_GetObjectItem(summary, "forecast_errors"));
    cJSON_Delete(summary);

    assert_string_equal(scratch_read(dir, "out/carbon/nodes.csv"), "node,time_s,state\n");
    assert_string_equal(scratch_read(dir, "out/carbon/ledger.csv"),
                        "site,kind,namespace,energy_wh,import_wh,carbon_g,money\n"
                        "dirty,idle,,400,400,200,0.04\n"
                        "dirty,other,,0,0,0,0\n"
                        "clean,pods,batch,200,200,20,0.02\n"
                        "clean,pods,web,200,200,20,0.02\n"
                        "clean,idle,,400,400,40,0.04\n"
                        "clean,other,,0,0,0,0\n");
}

static void test_pods_that_wait_outlast_the_run_or_never_start(void **state)
{
    scratch *dir = *state;
    const char *path = two_sites_write(dir);
    scratch_write(dir, "trace.csv",
                  TWO_SITES_TRACE_HEADER "long,web,0,20000,4,1,1\n"
                                         "short,web,1,3599,4,1,1\n"
                                         "=late,web,600,20000,4,1,0.5\n"
                                         "never,web,7200,60,4,1,1\n");
    const char *table =
        simulate(dir, path, "--policy", "carbon", "--out", scratch_path(dir, "out"));
    assert_contains(table, "Under carbon, 1 of 4 pods never started.");

    const char *pods = scratch_read(dir, "out/carbon/pods.csv");
    assert_contains(pods, "name,node,start_s,end_s,site,namespace,group,arrival_s,wait_s,");
    assert_contains(pods, "\nlong,clean-1,0,20000,clean,web,,0,0,,4,1,1,800,800,80,0.08,");
    assert_contains(pods, "\n'=late,dirty-1,3600,23600,dirty,web,,600,3000,,4,1,0.5,300,300,150,");
    assert_contains(pods, "\nnever,,,,,web,,7200,7200,,4,1,1,0,0,0,0,");
}

static void test_no_share_is_taken_of_nothing(void **state)
{
    scratch *dir = *state;
    const char *path = two_sites_write(dir);
    scratch_write(dir, "trace.csv", TWO_SITES_TRACE_HEADER "asleep,web,0,60,1,1,0\n");
    const char *table =
        simulate(dir, path, "--policy", "pack,carbon", "--out", scratch_path(dir, "out"));
    assert_contains(table, "Saved against pack");
    assert_contains(table, "0.0%   n/a");
    cJSON *summary = read_summary(dir);
    assert_true(cJSON_IsNull(at(at(at(summary, "policies"), "carbon"), "carbon_saved_caused_pct")));
    cJSON_Delete(summary);
}

static double sum_at_site(const sheet *s, const char *site, const char *column)
{
    double sum = 0;
    for (size_t row = 0; row < s->row_count; row++)
        if (!site || strcmp(sheet_text(s, row, "site"), site) == 0)
            sum += sheet_number(s, row, column);
    return sum;
}

static void assert_flows_balance(const sheet *sites)
{
    static const char *const sources[] = {"generation_w", "discharge_w", "import_w", "unmet_w"};
    static const char *const sinks[] = {"load_w", "charge_w", "export_w", "curtailed_w"};
    for (size_t row = 0; row < sites->row_count; row++) {
        double surplus_w = 0;
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            surplus_w += sheet_number(sites, row, sources[i]) - sheet_number(sites, row, sinks[i]);
        assert_near(surplus_w, 0, 1e-3);
    }
}

static void test_the_files_add_up_to_the_meters(void **state)
{
    scratch *dir = *state;
    const char *table = simulate(dir, "--set", "duration=1d", "--set", "step=30m", "--out",
                                 scratch_path(dir, "out"));
    assert_contains(table, "(synthetic data)");
    cJSON *summary = read_summary(dir);
    assert_true(cJSON_IsTrue(at(at(summary, "scenario"), "synthetic")));
    assert_true(cJSON_GetArraySize(at(summary, "forecast_errors")) > 0);
    sheet sites = sheet_read(dir, "out/" SW_DEFAULT_POLICY "/sites.csv");
    sheet ledger = sheet_read(dir, "out/" SW_DEFAULT_POLICY "/ledger.csv");
    sheet pods = sheet_read(dir, "out/" SW_DEFAULT_POLICY "/pods.csv");

    size_t site_count = (size_t)at(at(summary, "scenario"), "sites")->valueint;
    assert_int_equal(sites.row_count, 48 * site_count);
    assert_true(sum_at_site(&sites, NULL, "discharge_w") > 0);
    assert_flows_balance(&sites);

    static const struct {
        const char *in_ledger, *in_sites, *in_summary, *of_pods;
        double factor;
    } parts[] = {
        {"energy_wh", "load_w", "load_wh", "pods_energy_wh", 0.5},
        {"import_wh", "import_w", "import_wh", "pods_import_wh", 0.5},
        {"carbon_g", "carbon_g", "carbon_g", "pods_carbon_g", 1},
        {"money", "money", "money", "pods_money", 1},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        for (size_t row = 0; row < site_count; row++) {
            const char *site = sheet_text(&sites, row, "site");
            assert_near(sum_at_site(&ledger, site, parts[i].in_ledger),
                        sum_at_site(&sites, site, parts[i].in_sites) * parts[i].factor, 1e-3);
        }
        assert_near(sum_at_site(&ledger, NULL, parts[i].in_ledger),
                    figure(summary, SW_DEFAULT_POLICY, parts[i].in_summary), 1e-3);
        assert_near(sum_at_site(&pods, NULL, parts[i].in_ledger),
                    figure(summary, SW_DEFAULT_POLICY, parts[i].of_pods), 1e-3);
    }
    sheet_release(&sites);
    sheet_release(&ledger);
    sheet_release(&pods);
    cJSON_Delete(summary);
}

static void test_the_same_seed_gives_the_same_bytes(void **state)
{
    scratch *dir = *state;
    const char *table =
        simulate(dir, "--policy", "all", "--set", "duration=3h", "--out", scratch_path(dir, "one"));
    simulate(dir, "--policy", "all", "--set", "duration=3h", "--out", scratch_path(dir, "two"));
    for (size_t i = 0; sw_policy_name_at(i); i++)
        assert_contains(table, sw_policy_name_at(i));

    static const char *const files[][2] = {
        {"one/summary.json", "two/summary.json"},
        {"one/report.html", "two/report.html"},
        {"one/marginal/pods.csv", "two/marginal/pods.csv"},
        {"one/default/sites.csv", "two/default/sites.csv"},
        {"one/surplus/ledger.csv", "two/surplus/ledger.csv"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(scratch_read(dir, files[i][0]), scratch_read(dir, files[i][1])) != 0)
            fail_msg("%s differs", files[i][0]);
}

static void test_bad_input_leaves_no_output(void **state)
{
    scratch *dir = *state;
    static const struct {
        const char *flag, *value, *message;
    } rows[] = {
        {"--policy", "default,greenest", "unknown policy \"greenest\"; choose from "},
        {"--policy", "default,", "unknown policy \"\""},
        {"--set", "step=never", "step"},
        {"--set", "policies.surplus.w=high", "w"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        command_outcome outcome = scratch_run(dir, "simulate", two_sites_write(dir), rows[i].flag,
                                              rows[i].value, "--out", scratch_path(dir, "new/out"));
        assert_int_equal(outcome.exit_status, 2);
        assert_contains(outcome.err, rows[i].message);
        assert_string_equal(outcome.out, "");
        assert_false(scratch_has(dir, "new"));
    }
}

static void test_an_obstacle_is_found_before_the_run(void **state)
{
    scratch *dir = *state;
    scratch_write(dir, "default", "mine");
    command_outcome outcome =
        scratch_run(dir, "simulate", two_sites_write(dir), "--out", scratch_path(dir, ""));
    assert_int_equal(outcome.exit_status, 2);
    assert_contains(outcome.err, "default is in the way");
    assert_string_equal(outcome.out, "");
}

static void test_a_live_comparison_says_so(void **state)
{
    scratch *dir = *state;
    failure why = {0};
    scenario *s;
    assert_true(scenario_load(two_sites_write(dir), NULL, 0, &s, &why));
    const run_stay seen[] = {{.pod = 0, .node = 1, .start_s = 2, .end_s = 7202}};
    run_result result;
    assert_true(result_from_history(s, "stock", seen, 1, NULL, 0, true, &result, &why));
    const comparison runs = {.scenario = s, .results = &result, .result_count = 1, .live = true};

    FILE *table = must_have(fopen(scratch_path(dir, "table"), "w"));
    assert_true(output_print_table(&runs, table, &why));
    fclose(table);
    assert_contains(scratch_read(dir, "table"), "placed by a real control plane");
    assert_true(output_write(&runs, scratch_path(dir, "out"), &why));
    cJSON *summary = read_summary(dir);
    assert_string_equal(at(summary, "placement")->valuestring, "live");
    cJSON_Delete(summary);
    result_release(&result);
    scenario_free(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_table_and_summary),
        scratch_test(test_pods_that_wait_outlast_the_run_or_never_start),
        scratch_test(test_no_share_is_taken_of_nothing),
        scratch_test(test_the_files_add_up_to_the_meters),
        scratch_test(test_the_same_seed_gives_the_same_bytes),
        scratch_test(test_bad_input_leaves_no_output),
        scratch_test(test_an_obstacle_is_found_before_the_run),
        scratch_test(test_a_live_comparison_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
