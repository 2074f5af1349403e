/* Links and data sets through a real Redis and `sunward serve`. */
#include <stdlib.h>

#include "ledger/database.h"
#include "support/live_rig.h"
#include "support/prometheus.h"
#include "support/small_cluster.h"

#define SITES                                                         \
    "start: 2024-06-01\nduration: 30d\n"                              \
    "nodeTypes: {box: {cpu: 10, memory: 64Gi, watts: [100, 200]}}\n"  \
    "sites:\n- {name: clean, nodes: {box: 1}, grid: {carbon: 100}}\n" \
    "- {name: dirty, nodes: {box: 1}, transferWhPerGb: 3, grid: {carbon: 500}}\n"
#define SCENARIO SITES "dataSets: [{name: d, site: dirty, size: 1G, movable: true}]\n"

static double transfer_w_on(rig *r, const sw_pod *pod, sw_node_id node)
{
    small_cluster c = {.cluster = r->cluster};
    use_policy(&c, "marginal");
    sw_request request = request_for(&c, pod, sw_wall_s());
    sw_decision decision;
    assert_int_equal(sw_cluster_explain(r->cluster, &request, node, &decision), SW_OK);
    sw_policy_free(c.policy);
    return decision.options[0].transfer_w;
}

static const cJSON *advice(rig *r)
{
    return row_named(rig_status(r), "data_sets", "d");
}

static void check_metrics(const char *address)
{
    char *body = NULL;
    assert_int_equal(loopback_get(address, "/metrics", NULL, &body), 200);
    assert_contains(
        body, "sunward_data_set_move_advised{data_set=\"d\",site=\"dirty\",best_site=\"clean\"} 1");
    assert_contains(body, "sunward_transfer_carbon_grams_total{site=\"dirty\"} ");
    free(body);
}

static void spoil_links(rig *r)
{
    database ledger;
    database_open(&ledger, scratch_path(r->dir, "ledger.db"), SQLITE_OPEN_READWRITE);
    database_script(&ledger, "UPDATE stays SET talks_to = 'no' || char(10) || 'link'");
    assert_true(database_ok(&ledger, &(failure){0}));
    database_close(&ledger);
}

static void check_export(rig *r, double carbon_g)
{
    command_outcome run =
        scratch_run(r->dir, "report", "--ledger", scratch_path(r->dir, "ledger.db"), "--export",
                    scratch_path(r->dir, "export"));
    assert_int_equal(run.exit_status, 0);
    run = scratch_run(r->dir, "simulate", scratch_path(r->dir, "export/scenario.yaml"), "--policy",
                      "default", "--set", "workload.file=recorded.csv", "--out",
                      scratch_path(r->dir, "out"));
    assert_int_equal(run.exit_status, 0);
    cJSON *summary = cJSON_Parse(scratch_read(r->dir, "out/summary.json"));
    const cJSON *figures = json_at(json_at(summary, "policies"), "default");
    assert_near(json_number_at(figures, "transfer_carbon_g"), carbon_g, 1e-2);
    cJSON_Delete(summary);
}

/* The reader's namespace pays for both ends. The liar has only its hundredth of a core. */
static void check_charges(rig *r, double hours)
{
    const cJSON *team = json_at(rig_ledger(r, "namespace"), "namespaces")->child->next;
    assert_string_equal(json_text_at(team, "namespace"), "team");
    assert_near(json_number_at(team, "transfer_energy_wh"), 72 * hours, 1e-2);
    assert_near(json_number_at(team, "transfer_carbon_g"), 28.8 * hours, 1e-2);
    const cJSON *pods = rig_ledger(r, "pod"), *liar = row_named(pods, "pods", "liar");
    assert_near(json_number_at(row_named(pods, "pods", "reader"), "transfer_energy_wh"), 72 * hours,
                1e-2);
    assert_near(json_number_at(liar, "energy_wh"), 0.1 * hours, 1e-3);
    assert_near(json_number_at(liar, "transfer_energy_wh"), 0, 0);

    cJSON *report = cJSON_Parse(
        scratch_run(r->dir, "report", "--ledger", scratch_path(r->dir, "ledger.db"), "--json").out);
    double energy_wh = 0, carbon_g = 0, reported_h = json_number_at(report, "duration_s") / HOUR_S;
    for (const cJSON *row = json_at(report, "shares")->child; row; row = row->next) {
        energy_wh += json_number_at(row, "energy_wh");
        carbon_g += json_number_at(row, "carbon_g");
    }
    assert_near(energy_wh, json_number_at(json_at(report, "totals"), "energy_wh"), 1e-6);
    assert_near(carbon_g, json_number_at(json_at(report, "totals"), "carbon_g"), 1e-6);
    assert_near(carbon_g, json_number_at(report, "replayed_carbon_g"), 1e-2);
    assert_near(json_number_at(row_named(report, "namespaces", "team"), "carbon_g"),
                (1 + 28.8) * reported_h, 1e-2);
    cJSON_Delete(report);
}

static void test_links_are_priced_booked_advised_on_and_exported(void **state)
{
    rig *r = *state;
    scratch_write(r->dir, "scenario.yaml", SCENARIO);
    redis_server port = redis_server_reserve(r->dir);
    r->listen_address = port.address;
    rig_open_store(r);
    rig_put_node(r, "clean-1", "clean", "box", 10);
    sw_pod pod = pod_of("reader", 1);
    pod.talks_to = "data/d=10M";
    double start_wall_s = sw_wall_s();
    sw_stay stay = {sizeof stay, &pod, "team", "reader", "clean-1", start_wall_s};
    assert_int_equal(sw_store_put_stay(r->store, &stay), SW_OK);
    sw_pod liar = pod_of("liar", 0.01);
    liar.talks_to = "data/d=100G";
    liar.startup_wh = 1e9;
    stay = (sw_stay){sizeof stay, &liar, "rogue", "liar", "clean-1", start_wall_s + 1e-5};
    assert_int_equal(sw_store_put_stay(r->store, &stay), SW_OK);
    sw_store_lead(r->store);
    rig_await_published(r);
    rig_start_serve(r, 3000, start_wall_s, "1h");

    sw_node node = {sizeof node, "clean-1", "clean", "box", 10, 64};
    sw_node_id id = set_node(&(small_cluster){.cluster = r->cluster}, node);
    assert_eventually(fabs(transfer_w_on(r, &pod, id) - 72) < 1e-6);
    assert_eventually(cJSON_IsTrue(json_at(advice(r), "move")));
    assert_string_equal(json_text_at(advice(r), "best_site"), "clean");
    assert_contains(scratch_run(r->dir, "status", "--redis", r->redis.address).out, "Best site");
    assert_eventually(json_number_at(json_at(rig_ledger(r, "site"), "transfers"), "gb") > 0);
    check_metrics(port.address);
    assert_int_equal(background_stop(&r->serve, SIGTERM), 0);
    redis_server_release(&port);

    const cJSON *ledger = rig_ledger(r, "site"), *transfers = json_at(ledger, "transfers");
    double hours =
        (json_number_at(ledger, "booked_until_s") - json_number_at(ledger, "start_s")) / HOUR_S;
    /* Wall times travel rounded to a microsecond, which is 3 ms here. */
    assert_near(json_number_at(transfers, "gb"), 36 * hours, 1e-3);
    assert_near(json_number_at(transfers, "carbon_g"), (1.8 + 27) * hours, 1e-3);
    assert_near(json_number_at(row_named(ledger, "sites", "dirty"), "other_wh"), 54 * hours, 1e-3);
    check_export(r, (1.8 + 27) * hours);
    check_charges(r, hours);

    spoil_links(r);
    assert_int_equal(
        scratch_run(r->dir, "report", "--ledger", scratch_path(r->dir, "ledger.db")).exit_status,
        0);
}

static void test_advice_heeds_the_pods_that_call_a_reader(void **state)
{
    rig *r = *state;
    scratch_write(r->dir, "scenario.yaml",
                  SITES "dataSets: [{name: d, site: dirty, size: 1G, movable: true}, "
                        "{name: e, site: dirty, size: 1G, movable: true}]\n");
    rig_open_store(r);
    rig_put_node(r, "clean-1", "clean", "box", 10);
    rig_put_node(r, "dirty-1", "dirty", "box", 10);
    static const char *const groups[][2] = {
        {"called", "data/d=50M"}, {"free", "data/e=50M"}, {"caller", "group/called=100M"}};
    double start_wall_s = sw_wall_s();
    const sw_decision decision = {.policy = "marginal"}; /* Or the pods would count as pinned. */
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        sw_pod pod = pod_of(groups[i][0], 1);
        pod.group = groups[i][0];
        pod.talks_to = groups[i][1];
        pod.duration_s = 2 * HOUR_S;
        sw_stay stay = {sizeof stay, &pod, "team", pod.uid, "dirty-1", start_wall_s, &decision};
        assert_int_equal(sw_store_put_stay(r->store, &stay), SW_OK);
    }
    sw_store_lead(r->store);
    rig_await_published(r);
    rig_start_serve(r, 3000, start_wall_s, "1h");

    assert_eventually(json_number_at(row_named(rig_status(r), "data_sets", "e"), "saving") > 0);
    assert_near(json_number_at(row_named(r->answer, "data_sets", "d"), "saving"), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(test_links_are_priced_booked_advised_on_and_exported),
        rig_test(test_advice_heeds_the_pods_that_call_a_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
