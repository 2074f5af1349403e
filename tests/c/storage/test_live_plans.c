/* Planned stores in `sunward serve`, Redis and the ledger's replays. */
#include <stdio.h>
#include <stdlib.h>

#include "report/recording.h"
#include "support/scraped_rig.h"

#define START_S 1717200000.0
#define HEAD                                                                               \
    "start: 2024-06-01T00:00:00Z\nduration: 2d\nstep: 1h\n"                                \
    "nodeTypes: {box: {cpu: 10, memory: 64Gi, watts: [0, 1000]}}\n"                        \
    "series: {rate: {tariff: {timeZone: UTC, default: 400, windows: [{from: '00:00', to: " \
    "'01:00', rate: 350}]}}}\n"
/* With no load, the first hour is not cheap enough to charge in. */
#define IDLE_SITE                                                                               \
    HEAD "sites:\n- {name: a, nodes: {box: 1}, grid: {carbon: rate},"                           \
         " battery: {capacityWh: 5000, initialSoc: 0}, dispatch: {plan: carbon, cycleCarbonG: " \
         "5}}\n"

static double metric_w(void)
{
    return scraped_metric("sunward_store_setpoint_watts{site=\"a\",store=\"battery\"}");
}

static double status_w(rig *r)
{
    const cJSON *site = row_named(rig_status(r), "sites", "a");
    return json_at(site, "setpoint_w") ? json_number_at(site, "setpoint_w") : NAN;
}

static void test_an_idle_site_rests(void **state)
{
    rig *r = *state;
    scratch_write(r->dir, "scenario.yaml", IDLE_SITE);
    rig_start_serve(r, 1, sw_wall_s(), "10m");
    assert_eventually(status_w(r) == 0);
    assert_eventually(metric_w() == 0);
}

static void test_serve_charges_for_a_held_pod(void **state)
{
    rig *r = *state;
    scratch_write(r->dir, "scenario.yaml", IDLE_SITE);
    rig_open_store(r);
    sw_hold hold = {.uid = "u",
                    .policy = "marginal",
                    .held = true,
                    .start_s = START_S + 36000,
                    .latest_start_s = START_S + 40000,
                    .expected_run_s = 7200,
                    .planned = {"a-1", "a", true, .added_w = 700}};
    sw_held_pod pod = {sizeof pod, &hold, .namespace_name = "team", .name = "u"};
    assert_int_equal(sw_store_put_hold(r->store, &pod), SW_OK);
    sw_store_lead(r->store);
    rig_await_published(r);
    rig_start_serve(r, 1, sw_wall_s(), "10m");
    assert_eventually(status_w(r) == 1400);
    assert_eventually(fabs(metric_w() - 1400) < 1e-3);
    assert_contains(scratch_run(r->dir, "status", "--redis", r->redis.address).out,
                    "a: the battery's plan for carbon has a setpoint of 1,400 W (charge).");

    /* The scheduler's prices follow the plan: a pod of three hours runs on the first one's power.
     */
    rig_put_node(r, "a-1", "a", "box", 10);
    assert_eventually(sw_store_check(r->store).fresh_sites == 1);
    sw_policy *policy;
    sw_node_id node;
    sw_decision decision;
    assert_int_equal(sw_policy_new("marginal", &policy), SW_OK);
    const sw_pod small = {sizeof small, "small", .cpu = 1, .utilization = 1, .duration_s = 10800};
    const sw_request request = {sizeof request, policy, &small, sw_wall_s()};
    assert_int_equal(sw_cluster_place(r->cluster, &request, &node), SW_OK);
    assert_int_equal(sw_cluster_explain(r->cluster, &request, node, &decision), SW_OK);
    assert_near(decision.options[0].carbon_g / decision.options[0].import_wh, 0.35, 1e-3);
    sw_policy_free(policy);
}

static void test_a_limit_by_hand_is_planned_for_within_the_step(void **state)
{
    rig *r = *state;
    scratch_write(r->dir, "scenario.yaml",
                  HEAD "sites:\n- {name: a, otherLoadW: 300, grid: {price: 100, carbon: 100},"
                       " battery: {capacityWh: 5000, initialSoc: 1},"
                       " dispatch: {plan: money, reserveSoc: 1}}\n");
    rig_start_serve(r, 1, sw_wall_s(), "10m");
    assert_eventually(status_w(r) == 0);
    rig_ask(r, "limit", "--redis", r->redis.address, "a", "--watts", "0", "--for", "2h");
    assert_eventually(status_w(r) == -300);
    rig_ask(r, "limit", "--redis", r->redis.address, "a", "--clear");
    assert_eventually(status_w(r) == 0);
}

static void test_serve_charges_for_a_paused_job(void **state)
{
    rig *r = *state;
    scratch_write(r->dir, "scenario.yaml", IDLE_SITE);
    r->options.role = SW_STORE_CONTROLLER;
    rig_open_store(r);
    sw_store_lead(r->store);
    const sw_job_plan plan = {
        .hold = {"u", "marginal", true, .planned = {"a-1", "a", true, .added_w = 700}},
        .stretch_count = 2,
        .stretches = {{START_S + 7200, START_S + 10800, 1}, {START_S + 18000, START_S + 21600, 2}}};
    const sw_pod rank = {sizeof rank, "rank", .cpu = 7};
    const sw_job job = {sizeof job, &(sw_pod_set){&rank, 1}, 1, .freedom = {true, 0, 2, 1}};
    sw_hold_terms terms = SW_HOLD_TERMS_INIT;
    terms.max_delay_s = 86400;
    const sw_published_job published = {
        sizeof published, &plan, &job, &terms, &rank, "ml", "u", "Job", sw_wall_s()};
    assert_int_equal(sw_store_put_job(r->store, &published), SW_OK);
    double put_wall_s = sw_wall_s();
    assert_eventually(rig_heartbeats(r).controller.wall_s > put_wall_s);
    rig_start_serve(r, 1, sw_wall_s(), "10m");
    assert_eventually(status_w(r) == 2100);
}

static void test_the_plan_keeps_to_the_measured_charge(void **state)
{
    rig *r = *state;
    skip_without_prometheus(r->dir);
    fake_reply(scraped.service, "/metrics", 200, "battery_soc 0.9\n");
    char *config =
        must_format("global: {scrape_interval: 1s}\n"
                    "scrape_configs: [{job_name: site, static_configs: [{targets: ['%s']}]}]\n",
                    fake_service_url(scraped.service) + strlen("http://"));
    scraped.prometheus = prometheus_start(r->dir, config, scraped.prometheus_port.address);
    free(config);
    char *yaml =
        must_format("step: 1s\nseries: {soc: {feed: prometheus, url: 'http://%s', every: 1s, "
                    "query: battery_soc}}\n"
                    "sites:\n- {name: a, otherLoadW: 300, grid: {price: 100, carbon: 100},"
                    " battery: {capacityWh: 9000, initialSoc: 0.5, maxChargeW: 800},"
                    " dispatch: {plan: money, reserveSoc: 0.5}, meters: {batterySoc: soc}}\n",
                    scraped.prometheus_port.address);
    scratch_write(r->dir, "scenario.yaml", yaml);
    free(yaml);
    rig_start_serve(r, 0, 0, "1s");
    assert_eventually(status_w(r) == -300);
    fake_reply(scraped.service, "/metrics", 200, "battery_soc 0.1\n");
    assert_eventually(status_w(r) == 800);
    assert_eventually(metric_w() == 800);
}

static sw_status keep_site(void *kept, const sw_site *site, double updated_wall_s)
{
    (void)updated_wall_s;
    *(sw_site *)kept = *site;
    return SW_OK;
}

static sw_site read_back(rig *r, const char *plan)
{
    char *json = must_format("{\"updated_wall_s\": %f, \"carbon_g_per_kwh\": 1, \"battery\": "
                             "{\"capacity_wh\": 9, \"stored_wh\": 1}, \"storage_plan\": %s}",
                             sw_wall_s(), plan);
    redis_do(&r->redis, "HSET %s own %s", SW_REDIS_PREFIX "sites", json);
    free(json);
    sw_site site = {0};
    sw_heartbeats heartbeats = rig_heartbeats(r);
    assert_int_equal(sw_redis_read_sites(r->client, &heartbeats, 60, keep_site, &site), SW_OK);
    return site;
}

static void test_a_plan_from_own_telemetry(void **state)
{
    rig *r = *state;
    sw_site site =
        read_back(r, "{\"goal\": \"money\", \"sells\": true, \"stores\": "
                     "[{\"reserve_soc\": 0.25, \"cycle_cost\": 2, \"setpoint_w\": -4}]}");
    assert_true(site.storage.goal == SW_PLAN_MONEY && site.storage.sells);
    assert_near(site.storage.reserve_soc[0], 0.25, 0);
    assert_near(site.storage.cycle_cost[0], 2, 0);
    assert_near(site.store_setpoint_w[0], -4, 0);

    static const struct {
        const char *plan, *cause;
    } rows[] = {
        {"{}", "needs a goal"},
        {"{\"goal\": \"fun\"}", "needs a goal"},
        {"{\"goal\": \"money\", \"stores\": [{\"reserve_soc\": 2}]}", "reserve_soc"},
        {"{\"goal\": \"money\", \"stores\": [{}, {}, {}, {}, {}]}", "too many"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_null(read_back(r, rows[i].plan).name);
        assert_contains(sw_redis_refusals(r->client)->last, rows[i].cause);
    }
}

/* The plan knew its tariff ahead, which the ledger's record of the prices does not say. */
static void test_replays_agree_with_the_books(void **state)
{
    rig *r = *state;
    scenario *s = scratch_scenario(
        r->dir,
        HEAD
        "workload: {file: trace.csv}\n"
        "sites:\n- {name: a, nodes: {box: 1}, otherLoadW: 100, grid: {carbon: rate, price: rate},"
        " battery: {capacityWh: 900, initialSoc: 0, efficiency: 0.98},"
        " stores: {ups: {capacityWh: 400, maxChargeW: 150}}, dispatch: {plan: money}}\n"
        "- {name: b, otherLoadW: 10, battery: {capacityWh: 99}, grid: {carbon: 1}}\n",
        "name,arrival_s,duration_s,cpu,memory_gib,utilization\njob,9000,90000,4,1,1\n");
    const char *ledger = scratch_path(r->dir, "ledger.db");
    record_run(s, "marginal", false, ledger);
    scenario_free(s);

    const cJSON *report = rig_ask(r, "report", "--ledger", ledger);
    double booked_g = json_number_at(json_at(report, "totals"), "carbon_g");
    assert_near(json_number_at(report, "replayed_carbon_g"), booked_g, 1e-3);
    assert_near(json_number_at(json_at(report, "savings")->child, "saved_carbon_g"), 0, 1e-3);
    report = rig_ask(r, "report", "--ledger", ledger, "--from", "2024-06-02T00:00Z");
    assert_near(json_number_at(report, "replayed_carbon_g"),
                json_number_at(json_at(report, "totals"), "carbon_g"), 1e-3);

    command_outcome export = scratch_run(r->dir, "report", "--ledger", ledger, "--export",
                                         scratch_path(r->dir, "export"));
    assert_int_equal(export.exit_status, 0);
    failure why;
    run_result run = {0};
    if (!scenario_load(scratch_path(r->dir, "export/scenario.yaml"), NULL, 0, &s, &why) ||
        !run_policy(s, "default", &(run_options){0}, &run, &why))
        fail_msg("%s", why.message);
    assert_near(run.totals.carbon_g, booked_g, 1e-2);
    assert_true(run.totals.charge_wh > 1500);
    result_release(&run);
    scenario_free(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scraped_test(test_an_idle_site_rests),
        scraped_test(test_serve_charges_for_a_held_pod),
        scraped_test(test_a_limit_by_hand_is_planned_for_within_the_step),
        scraped_test(test_serve_charges_for_a_paused_job),
        scraped_test(test_the_plan_keeps_to_the_measured_charge),
        rig_test(test_a_plan_from_own_telemetry),
        rig_test(test_replays_agree_with_the_books),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
