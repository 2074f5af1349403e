/* Serve's HTTP port, and the chart's dashboard and alert rules in a real Prometheus. */
#include <stdlib.h>

#include "support/scraped_rig.h"
#include "support/two_sites.h"
#include "text/timestamp.h"

static cJSON *reply;

static int teardown(void **state)
{
    cJSON_Delete(reply);
    reply = NULL;
    return scraped_teardown(state);
}

static void put_hold(rig *r, const char *name, bool held, double latest_start_s)
{
    sw_hold hold = {.policy = "marginal",
                    .held = true,
                    .reason = SW_HELD_FOR_BETTER_START,
                    .latest_start_s = latest_start_s};
    snprintf(hold.uid, sizeof hold.uid, "%s", name);
    sw_held_pod pod = {sizeof pod, &hold, .namespace_name = "team", .name = name};
    assert_int_equal(sw_store_put_hold(r->store, &pod), SW_OK);
    hold.held = held;
    hold.reason = held ? hold.reason : SW_RELEASED_AT_LATEST_START;
    assert_int_equal(sw_store_put_hold(r->store, &pod), SW_OK);
}

static void test_metrics_give_the_books_and_probes_the_state(void **state)
{
    rig *r = *state;
    /* Two hours are over, and the third lasts. */
    scenario_free(scratch_scenario(r->dir, TWO_SITES("1d"), ONE_POD));
    double start_wall_s = floor(sw_wall_s()) - 7200;
    rig_open_store(r);
    sw_node asleep = {sizeof asleep,
                      "spare",
                      "b",
                      "box",
                      .cpu = 10,
                      .may_sleep = true,
                      .state = SW_ASLEEP,
                      .state_since_wall_s = start_wall_s};
    assert_int_equal(sw_store_put_node(r->store, &asleep), SW_OK);
    rig_put_node(r, "far", "elsewhere", "box", 10);
    rig_put_node(r, "odd", "a", "new \"kind\"", 1);
    rig_put_node(r, "rented", "a", "m5.large", 2); /* The catalogue has it. */
    rig_put_stay(r, "n/p", "b-1", 6, start_wall_s, NULL);
    put_hold(r, "waits", true, TWO_SITES_START_S + 86400);
    put_hold(r, "late", true, TWO_SITES_START_S);
    sw_store_lead(r->store);
    rig_start_serve(r, 1, start_wall_s, "1h");

    assert_eventually(scraped_metric("sunward_site_carbon_grams_total{site=\"b\"}") == 170);
    static const struct {
        const char *series_name;
        double value;
    } rows[] = {
        {"sunward_site_energy_watt_hours_total{site=\"b\",flow=\"import\"}", 340},
        {"sunward_site_power_watts{site=\"a\",flow=\"generation\"}", 300},
        {"sunward_site_load_watts{site=\"b\",part=\"idle\"}", 110},
        {"sunward_site_load_watts{site=\"b\",part=\"pods\"}", 60},
        {"sunward_site_carbon_intensity_grams_per_kwh{site=\"b\"}", 500},
        {"sunward_site_nodes{site=\"b\",state=\"asleep\"}", 1},
        {"sunward_site_estimated_nodes{site=\"a\"}", 1},
        {"sunward_site_pods{site=\"b\"}", 1},
        {"sunward_unmetered_nodes", 1},
        {"sunward_held_pods", 2},
        {"sunward_overdue_pods{state=\"held\"}", 1},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (!(fabs(scraped_metric(rows[i].series_name) - rows[i].value) < 1e-6))
            fail_msg("%s is not %g in: %s", rows[i].series_name, rows[i].value, scraped.body);

    assert_null(strstr(scraped.body, "sunward_share_"));

    const cJSON *status = rig_status(r);
    assert_near(json_number_at(row_named(status, "sites", "a"), "estimated_nodes"), 1, 0);
    assert_near(json_number_at(row_named(status, "sites", "b"), "asleep_nodes"), 1, 0);
    assert_near(json_number_at(row_named(status, "sites", "b"), "load_w"), 170, 1e-6);
    assert_contains(scratch_run(r->dir, "status", "--redis", r->redis.address).out,
                    "the scenario lacks: new \"kind\"\n");

    assert_int_equal(scraped_get("/readyz"), 200);
    assert_int_equal(scraped_get("/"), 404);
    redis_server_kill(&r->redis);
    assert_eventually(scraped_get("/readyz") == 503);
    assert_contains(scraped.body, "Redis");
    assert_int_equal(scraped_get("/healthz"), 200);
    assert_near(scraped_metric("sunward_redis_up"), 0, 0);
    assert_true(isnan(scraped_metric("sunward_held_pods")));
    redis_server_start(&r->redis);
    assert_eventually(scraped_get("/readyz") == 200);

    command_outcome second = scratch_run(r->dir, "serve", "--redis", r->redis.address, "--listen",
                                         scraped.serve_port.address);
    assert_int_equal(second.exit_status, 1);
    assert_contains(second.err, "Address already in use");
    assert_int_equal(background_stop(&r->serve, SIGTERM), 0);
}

static void test_a_label_goes_from_the_scheduler_to_the_metrics(void **state)
{
    rig *r = *state;
    scenario_free(scratch_scenario(r->dir, TWO_SITES("1d"), ONE_POD));
    double start_wall_s = floor(sw_wall_s()) - 7200;
    rig_open_store(r);
    const sw_pod pod = {sizeof pod, "p", .cpu = 6, .utilization = 1};
    sw_stay stay = {sizeof stay, &pod, "shop", "p", "b-1", start_wall_s};
    assert_int_equal(sw_store_put_stay(r->store, &stay), SW_OK);
    char too_long[SW_LABELS_SIZE + 1] = "";
    stay.labels = memset(too_long, 'x', SW_LABELS_SIZE);
    assert_int_equal(sw_store_put_stay(r->store, &stay), SW_EINVAL);
    stay.labels = "app=web,team=\"red\"";
    assert_int_equal(sw_store_put_stay(r->store, &stay), SW_OK);
    sw_store_lead(r->store);
    r->extra_flag = "--metrics-by=namespace,team";
    rig_start_serve(r, 1, start_wall_s, "1h");

    assert_eventually(
        fabs(scraped_metric("sunward_share_carbon_grams_total{by=\"team\",name=\"\\\"red\\\"\"}") -
             60) < 1e-6);
    assert_near(
        scraped_metric("sunward_share_energy_watt_hours_total{by=\"namespace\",name=\"shop\"}"),
        120, 1e-6);
    assert_contains(
        scratch_run(r->dir, "serve", "--redis", r->redis.address, "--metrics-limit", "1001").err,
        "from 1 to 1000");
}

static char *read_file(const char *path)
{
    text_file file;
    failure why;
    if (!text_file_read(path, 1, &file, &why))
        fail_msg("%s", why.message);
    char *text = must_strdup(file.text);
    text_file_release(&file);
    return text;
}

/* Takes over the text. */
static char *replaced(char *text, const char *part, const char *with)
{
    for (char *at; (at = strstr(text, part));) {
        char *changed = must_format("%.*s%s%s", (int)(at - text), text, with, at + strlen(part));
        free(text);
        text = changed;
    }
    return text;
}

static const cJSON *ask_prometheus(const char *path, const char *query)
{
    long status = loopback_get(scraped.prometheus_port.address, path, query, &scraped.body);
    if (status != 200 && status != 503 && status != 0)
        fail_msg("%s: %s", query ? query : path, scraped.body);
    cJSON_Delete(reply);
    reply = cJSON_Parse(scraped.body);
    return json_at(reply, "data");
}

static bool has_data(const char *query)
{
    return cJSON_GetArraySize(json_at(ask_prometheus("/api/v1/query", query), "result")) > 0;
}

static void assert_dashboard_has_data(void)
{
    char *text = read_file("manifests/chart/files/dashboard.json");
    text = replaced(replaced(text, "$site", ".*"), "$__range", "1h");
    cJSON *dashboard = must_have(cJSON_Parse(text));
    size_t count = 0;
    for (const cJSON *panel = json_at(dashboard, "panels")->child; panel; panel = panel->next) {
        const cJSON *targets = json_at(panel, "targets");
        for (const cJSON *target = targets ? targets->child : NULL; target; target = target->next) {
            const char *query = json_text_at(target, "expr");
            for (double until_s = sw_wall_s() + PATIENCE_S; !has_data(query); usleep(50000))
                if (sw_wall_s() > until_s)
                    fail_msg("no data for %s", query);
            count++;
        }
    }
    assert_true(count > 0);
    cJSON_Delete(dashboard);
    free(text);
}

/* Each name has a space after it. `seen` gains those that fire now, and `all` gets every rule's. */
typedef struct {
    char seen[1024], all[1024], now[1024];
} alert_names;

static void add_name(char list[1024], const char *name)
{
    if (!strstr(list, name))
        snprintf(list + strlen(list), 1024 - strlen(list), "%s ", name);
}

static const char *firing(alert_names *names)
{
    const cJSON *group =
        cJSON_GetArrayItem(json_at(ask_prometheus("/api/v1/rules", NULL), "groups"), 0);
    assert_null(strstr(scraped.body, "error expanding template"));
    assert_null(strstr(scraped.body, "<no value>"));
    names->now[0] = '\0';
    for (const cJSON *rule = group ? json_at(group, "rules")->child : NULL; rule;
         rule = rule->next) {
        assert_string_not_equal(json_text_at(rule, "health"), "err");
        add_name(names->all, json_text_at(rule, "name"));
        if (strcmp(json_text_at(rule, "state"), "firing") == 0) {
            add_name(names->now, json_text_at(rule, "name"));
            add_name(names->seen, json_text_at(rule, "name"));
        }
    }
    return group ? names->now : "not loaded";
}

/* The rules as shipped, but with no patience. */
static void start_prometheus(rig *r)
{
    char *rules = read_file("manifests/chart/files/alerts.yaml");
    rules = replaced(replaced(rules, " for:", " #"), "_age_seconds > 60", "_age_seconds > 0.5");
    char *config =
        must_format("global: {scrape_interval: 1s, evaluation_interval: 200ms}\n"
                    "rule_files: ['%s']\n"
                    "scrape_configs: [{job_name: s, static_configs: [{targets: ['%s', '%s']}]}]\n",
                    scratch_write(r->dir, "rules.yaml", rules), scraped.serve_port.address,
                    fake_service_url(scraped.service) + strlen("http://"));
    scraped.prometheus = prometheus_start(r->dir, config, scraped.prometheus_port.address);
    free(config);
    free(rules);
}

static void give_carbon(void)
{
    double hour_s = floor(sw_wall_s() / 3600) * 3600;
    char *json =
        must_format("{\"data\": [{\"from\": \"%s\", \"to\": \"%s\","
                    " \"intensity\": {\"forecast\": 300}}]}",
                    timestamp_format(hour_s - 3600).text, timestamp_format(hour_s + 7200).text);
    fake_reply(scraped.service, "", 200, json);
    free(json);
}

/* Stands in for the scheduler and the controller, which need a cluster, and for the faults that
 * test_faults.c makes. */
static void give_others_metrics(int faults)
{
    char *text = must_format("sunward_scheduler_redis_connected %d\n"
                             "sunward_controller_nodes{state=\"failed\"} %d\n"
                             "sunward_controller_route_failures_total{proxy=\"haproxy\"} %d\n%s",
                             !faults, faults, faults,
                             faults ? "sunward_controller_power_faults_total{kind=\"wake\"} 1\n"
                                      "sunward_site_meter_refused{site=\"a\"} 1\n"
                                      "sunward_clock_behind_seconds 3600\nsunward_other_serve 1\n"
                                      "sunward_ledger_used_bytes{of=\"filling\"} 9\n"
                                      "sunward_ledger_limit_bytes{of=\"filling\"} 8\n"
                                      "sunward_ledger_dropping{of=\"filling\"} 0\n"
                                      "sunward_ledger_dropping 1\nsunward_ledger_blocked 1\n"
                                      "sunward_ledger_kept_seconds{detail=\"pods\"} 86400\n"
                                    : "");
    fake_reply(scraped.service, "/metrics", 200, text);
    free(text);
}

/* Only the second job is overdue: the first may wait on, and the third runs. */
static sw_store *open_controller_with_jobs(rig *r, sw_cluster **cluster)
{
    sw_redis_options redis = SW_REDIS_OPTIONS_INIT;
    redis.address = r->redis.address;
    sw_store_options options = SW_STORE_OPTIONS_INIT;
    options.redis = &redis;
    options.role = SW_STORE_CONTROLLER;
    sw_store *store;
    assert_int_equal(sw_cluster_new(0, cluster), SW_OK);
    assert_int_equal(sw_store_open(&options, *cluster, &store), SW_OK);
    for (int i = 0; i < 3; i++) {
        sw_job_plan plan = {.hold = {.uid = {(char)('a' + i)},
                                     .policy = "marginal",
                                     .held = i < 2,
                                     .latest_start_s = i ? 0 : sw_wall_s() + 86400}};
        sw_pod pod = SW_POD_INIT;
        pod.uid = plan.hold.uid;
        sw_job job = {sizeof job, &(sw_pod_set){&pod, 1}, 1, SW_FREEDOM_INIT};
        sw_published_job published = {sizeof published,
                                      .plan = &plan,
                                      .job = &job,
                                      .pod = &pod,
                                      .terms = &(sw_hold_terms)SW_HOLD_TERMS_INIT,
                                      .namespace_name = "team",
                                      .name = pod.uid,
                                      .kind = "Job"};
        assert_int_equal(sw_store_put_job(store, &published), SW_OK);
    }
    sw_store_lead(store);
    return store;
}

static void test_the_dashboard_has_data_and_each_alert_fires(void **state)
{
    rig *r = *state;
    skip_without_prometheus(r->dir);
    give_carbon();
    give_others_metrics(0);
    char *yaml = must_format(
        "name: 'a \"quoted\" name'\nstep: 1s\n"
        "series: {it: {feed: uk-carbon-intensity, url: '%s', every: 1s, maxAge: 3s}}\n"
        "nodeTypes: {box: {cpu: 10, memory: 64Gi, watts: [100, 200]}}\n"
        "sites:\n- {name: a, zone: GB, battery: {capacityWh: 100}, grid: {carbon: it}}\n"
        "- {name: b, grid: {carbon: 500, maxImportW: 150}}\n",
        fake_service_url(scraped.service));
    scratch_write(r->dir, "scenario.yaml", yaml);
    free(yaml);
    rig_open_store(r);
    rig_put_node(r, "a-1", "a", "box", 10);
    rig_put_node(r, "b-1", "b", "box", 10);
    rig_put_stay(r, "n/p", "a-1", 6, sw_wall_s(), &sample_decision);
    put_hold(r, "waits", true, sw_wall_s() + 86400);
    sw_store_lead(r->store);
    rig_start_serve(r, 0, 0, "10m");
    start_prometheus(r);
    assert_dashboard_has_data();
    assert_eventually(has_data("sunward_ledger_used_bytes < sunward_ledger_limit_bytes"
                               " and sunward_ledger_dropping + sunward_ledger_blocked == 0"
                               " and ignoring(detail) sunward_ledger_kept_seconds < 3600"));
    assert_eventually(has_data("sunward_controller_route_failures_total"));

    /* A starved machine may make a feed go stale, and that gap is then news for long. */
    alert_names names = {0};
    assert_eventually(!*firing(&names) || strcmp(names.now, "SunwardLedgerGap ") == 0);
    names.seen[0] = '\0';

    put_hold(r, "late", true, 0);
    put_hold(r, "unplaced", false, 0);
    rig_put_node(r, "far", "elsewhere", "box", 10);
    rig_put_stay(r, "n/hungry", "b-1", 10, sw_wall_s(), NULL);
    fake_reply(scraped.service, "", 500, "down");
    give_others_metrics(1);
    redis_do(&r->redis, "HSET " SW_REDIS_PREFIX "holds garbage {");
    static const char *const at_once[] = {
        "PodOverdue",       "ReleasedPodPending", "NodesUnmetered",
        "LoadUnmet",        "FeedFailing",        "SiteStale",
        "LedgerGap",        "ValuesRefused",      "SchedulerWithoutRedis",
        "NodeFailedToWake", "PowerFaults",        "RoutingFailing",
        "MeterRefused",     "ClockSetBack",       "SecondServe",
        "LedgerFilling",    "LedgerShort",        "LedgerBlocked"};
    for (size_t i = 0; i < COUNT_OF(at_once); i++)
        assert_eventually(strstr(firing(&names), at_once[i]));
    sw_cluster *cluster;
    sw_store *controller = open_controller_with_jobs(r, &cluster);
    assert_eventually(strstr(firing(&names), "JobOverdue"));
    assert_true(has_data("sunward_overdue_jobs == 1"));
    sw_store_close(controller);
    sw_cluster_free(cluster);
    rig_close_store(r);
    assert_eventually(strstr(firing(&names), "SchedulerSilent"));
    redis_server_kill(&r->redis);
    assert_eventually(strstr(firing(&names), "RedisDown"));
    assert_int_equal(background_stop(&r->serve, SIGTERM), 0);
    assert_eventually(strstr(firing(&names), "ServeDown"));
    assert_int_equal(strlen(names.seen), strlen(names.all));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scraped_test(test_metrics_give_the_books_and_probes_the_state),
        scraped_test(test_a_label_goes_from_the_scheduler_to_the_metrics),
        cmocka_unit_test_setup_teardown(test_the_dashboard_has_data_and_each_alert_fires,
                                        scraped_setup, teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
