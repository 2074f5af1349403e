/* From Redis to the scheduler: sites, node types and the clock. */
#include <stdlib.h>

#include "support/live_rig.h"

#define SITES SW_REDIS_PREFIX "sites"

static double load_w(rig *r, const char *site)
{
    double watts = NAN;
    sw_cluster_site_load(r->cluster, site, &watts);
    return watts;
}

static void publish_text(rig *r, const char *name, const char *fields)
{
    char *json = must_format("{\"updated_wall_s\": %f, %s}", sw_wall_s(), fields);
    redis_do(&r->redis, "HSET %s %s %s", SITES, name, json);
    free(json);
}

static void serve_site(rig *r, const sw_site *site, double wall_s, uint64_t publisher)
{
    static uint64_t revision;
    const sw_serve_heartbeat heartbeat = {
        .wall_s = wall_s, .publisher = publisher, .revision = ++revision};
    bool intact;
    assert_int_equal(sw_redis_begin(r->client, &intact), SW_OK);
    if (site)
        sw_redis_put_site(r->client, site, &heartbeat);
    assert_int_equal(sw_redis_commit(r->client, &heartbeat), SW_OK);
}

static sw_site site_named(const char *name, double other_load_w)
{
    sw_site site = SW_SITE_INIT;
    site.name = name;
    site.signals[SW_OTHER_LOAD_W] = other_load_w;
    return site;
}

static void test_the_examples_in_the_docs_work(void **state)
{
    rig *r = *state;
    char *script =
        must_format("set -e; redis-cli() { command redis-cli -p %d \"$@\"; }\n"
                    "eval \"$(sed -n '/^```sh/,/^```$/{/^```/!p}' docs/reference/redis.md)\"",
                    r->redis.port);
    pid_t shell = background_start((const char *[]){"bash", "-c", script, NULL},
                                   scratch_path(r->dir, "shell.log"));
    free(script);
    assert_int_equal(background_stop(&shell, 0), 0);

    rig_open_store(r);
    rig_put_node(r, "m-1", "madrid", "r660", 16);
    assert_eventually(sw_store_check(r->store).fresh_sites == 2);
    assert_near(load_w(r, "berlin"), 0, 0);
    assert_near(load_w(r, "madrid"), 300 + 120, 1e-3);
    assert_int_equal(sw_store_check(r->store).refused_values, 0);

    sw_store_lead(r->store);
    rig_put_stay(r, "a/half", "m-1", 8, sw_wall_s(), NULL);
    rig_await_published(r);
    const cJSON *madrid = row_named(rig_status(r), "sites", "madrid");
    assert_near(json_number_at(madrid, "load_w"), 300 + 260, 1e-3);
    assert_near(json_number_at(madrid, "soc"), 0.75, 0);
    assert_null(json_at(r->answer, "serve"));
}

typedef struct {
    size_t count;
    sw_site last;
    float prices[SW_HORIZON_SLOTS];
    float quarters[SW_SIGNAL_COUNT][SW_HORIZON_QUARTERS];
} sites_seen;

static sw_status see_site(void *context, const sw_site *site, double updated_wall_s)
{
    (void)updated_wall_s;
    sites_seen *seen = context;
    seen->count++;
    seen->last = *site;
    if (site->forecasts[SW_PRICE_PER_MWH])
        memcpy(seen->prices, site->forecasts[SW_PRICE_PER_MWH], sizeof seen->prices);
    for (sw_signal signal = 0; signal < SW_SIGNAL_COUNT; signal++)
        if (site->quarter_forecasts[signal])
            memcpy(seen->quarters[signal], site->quarter_forecasts[signal], sizeof *seen->quarters);
    return SW_OK;
}

static sites_seen read_sites(rig *r)
{
    sites_seen seen = {0};
    sw_heartbeats heartbeats = rig_heartbeats(r);
    assert_int_equal(sw_redis_read_sites(r->client, &heartbeats, 60, see_site, &seen), SW_OK);
    return seen;
}

static void test_a_site_comes_back_as_it_was_put(void **state)
{
    rig *r = *state;
    float prices[SW_HORIZON_SLOTS], flat[SW_HORIZON_SLOTS];
    for (int i = 0; i < SW_HORIZON_SLOTS; i++) {
        prices[i] = 3.3333F * (float)(i - 30) - 0.0049F;
        flat[i] = 50;
    }
    sw_site site = site_named("a \"b\" %s", 50);
    site.time_s = 1717200000.25;
    site.microgrid = (sw_microgrid){{1000, 0.1, 0.9, 500, INFINITY}, INFINITY, 0, 1.25};
    site.stored_wh = 999.9999999;
    site.signals[SW_PRICE_PER_MWH] = -0.05;
    site.forecasts[SW_PRICE_PER_MWH] = prices;
    site.forecasts[SW_OTHER_LOAD_W] = flat;
    serve_site(r, &site, sw_wall_s(), 1);

    sites_seen seen = read_sites(r);
    assert_int_equal(seen.count, 1);
    assert_memory_equal(&seen.last.microgrid, &site.microgrid, sizeof site.microgrid);
    assert_memory_equal(seen.last.signals, site.signals, sizeof site.signals);
    assert_near(seen.last.time_s, site.time_s, 0);
    assert_near(seen.last.stored_wh, 1000, 0);
    assert_null(seen.last.forecasts[SW_OTHER_LOAD_W]);
    assert_true(isnan(seen.last.inlet_c) && !seen.last.autoscaled);
    for (int i = 0; i < SW_HORIZON_SLOTS; i++)
        assert_near(seen.prices[i], prices[i], 0.0051);
}

static void test_a_short_forecast_holds_its_last_value(void **state)
{
    rig *r = *state;
    publish_text(
        r, "a",
        "\"carbon_g_per_kwh\": 1, \"later\": [], \"forecasts\": {\"price_per_mwh\": [5, -7]}");
    sites_seen seen = read_sites(r);
    assert_true(seen.prices[0] == 5 && seen.prices[1] == -7 && seen.prices[95] == -7);
}

static void test_quarter_hours_come_back(void **state)
{
    rig *r = *state;
    float prices[SW_HORIZON_QUARTERS];
    for (int i = 0; i < SW_HORIZON_QUARTERS; i++)
        prices[i] = (float)(i % 2 ? i : -i);
    sw_site site = site_named("a", 0);
    site.quarter_forecasts[SW_PRICE_PER_MWH] = prices;
    site.generation_known_s = INFINITY;
    serve_site(r, &site, sw_wall_s(), 1);

    sites_seen seen = read_sites(r);
    for (int i = 0; i < SW_HORIZON_QUARTERS; i++)
        assert_near(seen.quarters[SW_PRICE_PER_MWH][i], prices[i], 0);
    assert_null(seen.last.quarter_forecasts[SW_CARBON_G_PER_KWH]);
    assert_near(seen.last.generation_known_s, 48 * 3600, 0);
}

static void test_generators_add_up_by_the_quarter_hour(void **state)
{
    rig *r = *state;
    publish_text(r, "a",
                 "\"carbon_g_per_kwh\": 1, \"time_s\": 900, \"plant\": {\"generators\": ["
                 "{\"generation_w\": 100}, "
                 "{\"generation_w\": 10, \"forecasts\": {\"generation_w\": [10, 20, 30]}}, "
                 "{\"generation_w\": 1, \"quarter_forecasts\": {\"generation_w\": [1, 2, 3]}}]}");
    sites_seen seen = read_sites(r);
    static const float sums_w[] = {111, 122, 123, 133, 133};
    assert_memory_equal(seen.quarters[SW_GENERATION_W], sums_w, sizeof sums_w);
    assert_null(seen.last.generator_quarter_forecasts[1]);
    assert_non_null(seen.last.generator_quarter_forecasts[2]);
    assert_near(seen.last.generation_known_s, 0, 0);
}

static void test_bad_sites_are_refused_with_their_cause(void **state)
{
#define SITE(fields) "{\"updated_wall_s\": 1, \"carbon_g_per_kwh\": 1, " fields "}"
    static const struct {
        const char *json, *cause;
    } rows[] = {
        {"", "not a JSON object"},
        {"[1]", "not a JSON object"},
        {SITE("\"quarter_forecasts\": [1]"), "quarter_forecasts"},
        {SITE("\"quarter_forecasts\": {\"generation_w\": [1, -1]}"),
         "generation_w has a bad value in its quarter forecast"},
        {SITE("\"generation_known_s\": -1"), "generation_known_s"},
        {"{\"updated_wall_s\": 1", "not a JSON object"},
        {SITE("\"pue\": 1") "x", "not a JSON object"},
        {SITE("\"generation_w\": NaN"), "not a JSON object"},
        {"{\"carbon_g_per_kwh\": 1}", "updated_wall_s is missing"},
        {"{\"updated_wall_s\": 1, \"carbon\": 1}", "carbon_g_per_kwh is missing"},
        {"{\"updated_wall_s\": 9e10, \"carbon_g_per_kwh\": 1}", "lies in the future"},
        {SITE("\"generation_w\": \"5\""), "generation_w is not a number"},
        {SITE("\"generation_w\": -1"), "generation_w is out of range"},
        {SITE("\"generation_w\": 1e999"), "generation_w is out of range"},
        {SITE("\"pue\": 0.5"), "pue is out of range"},
        {SITE("\"inlet_c\": 300"), "inlet_c is out of range"},
        {SITE("\"publisher\": -1"), "publisher is out of range"},
        {SITE("\"battery\": 5"), "battery is not an object"},
        {SITE("\"battery\": {\"capacity_wh\": 5}"), "stored_wh is missing"},
        {SITE("\"battery\": {\"capacity_wh\": 5, \"stored_wh\": 1, \"efficiency\": 0}"), "battery"},
        {SITE("\"forecasts\": {\"generation_w\": 5}"), "generation_w is not an array"},
        {SITE("\"forecasts\": {\"generation_w\": [1, null]}"), "bad value in its forecast"},
        {SITE("\"forecasts\": {\"generation_w\": [1e300]}"), "bad value in its forecast"},
    };
    rig *r = *state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        redis_do(&r->redis, "HSET %s a %s", SITES, rows[i].json);
        assert_int_equal(read_sites(r).count, 0);
        assert_int_equal(sw_redis_refusals(r->client)->count, i + 1);
        assert_contains(sw_redis_refusals(r->client)->last, rows[i].cause);
    }
}

static void test_garbage_leaves_the_last_good_data(void **state)
{
    rig *r = *state;
    r->options.stale_after_s = 3600;
    publish_text(r, "a", "\"carbon_g_per_kwh\": 1, \"other_load_w\": 7");
    redis_do(&r->redis, "SET %s %s", SW_REDIS_PREFIX "clock",
             "{\"wall_s\":1,\"simulated_s\":2,\"speed\":3}");
    rig_open_store(r);
    assert_eventually(load_w(r, "a") == 7);

    size_t size = (size_t)20 << 20;
    char *huge = memset(must_calloc(size, 1), '[', size);
    redis_do(&r->redis, "HSET %s a %b", SITES, huge, size);
    redis_do(&r->redis, "HSET %s deep %b", SITES, huge, (size_t)60000);
    redis_do(&r->redis, "HSET %s %b {}", SITES, huge, (size_t)300);
    redis_do(&r->redis, "SET %s %b", SW_REDIS_PREFIX "clock", huge, size);
    free(huge);
    redis_do(&r->redis, "LPUSH %s x", SW_REDIS_PREFIX "serve");
    redis_do(&r->redis, "SET %s x", SW_REDIS_PREFIX "node_types");
    publish_text(r, "b", "\"carbon_g_per_kwh\": 1, \"other_load_w\": 9");

    assert_eventually(load_w(r, "b") == 9 && strstr(sw_store_check(r->store).problem, "refused"));
    assert_near(load_w(r, "a"), 7, 0);
    assert_near(sw_cluster_clock(r->cluster).speed, 3, 0);
    assert_int_equal(sw_store_check(r->store).fresh_sites, 2);
    assert_true(sw_store_check(r->store).refused_values >= 6);

    redis_do(&r->redis, "FLUSHALL");
    assert_eventually(!sw_store_check(r->store).problem[0]);
    assert_near(sw_cluster_clock(r->cluster).speed, 3, 0);
}

static void test_a_site_is_as_fresh_as_its_own_publisher(void **state)
{
    rig *r = *state;
    sw_site site = site_named("a", 7);
    serve_site(r, &site, sw_wall_s() - 600, 1);
    rig_open_store(r);
    rig_put_node(r, "a-1", "a", NULL, 4);
    assert_eventually(sw_store_check(r->store).connected);
    assert_int_equal(sw_store_check(r->store).fresh_sites, 0);

    sw_policy *policy;
    assert_int_equal(sw_policy_new("marginal", &policy), SW_OK);
    const sw_pod pod = {sizeof pod, "p", .cpu = 1, .utilization = 1};
    const sw_request request = {sizeof request, policy, &pod, sw_wall_s(), &(sw_node_id){0}, 1};
    uint8_t score;
    assert_int_equal(sw_cluster_score(r->cluster, &request, &score), SW_ESTALE);

    serve_site(r, NULL, sw_wall_s(), 2);
    assert_true(read_sites(r).last.fresh_until_wall_s < sw_wall_s());
    serve_site(r, NULL, sw_wall_s(), 1);
    assert_eventually(sw_store_check(r->store).fresh_sites == 1);
    assert_int_equal(sw_cluster_score(r->cluster, &request, &score), SW_OK);
    sw_policy_free(policy);
}

static void test_a_new_serve_clears_only_what_serve_wrote(void **state)
{
    rig *r = *state;
    redis_do(&r->redis, "SET %s wrong-type", SITES);
    sw_site earlier = site_named("earlier", 0), later = site_named("later", 0);
    serve_site(r, &earlier, sw_wall_s(), 1);
    publish_text(r, "mine", "\"carbon_g_per_kwh\": 1");
    redis_do(&r->redis, "HSET %s mine %s", SW_REDIS_PREFIX "node_types", "{\"watts\":[1,2]}");
    redis_do(&r->redis, "DEL %s", SW_REDIS_PREFIX "serve");
    serve_site(r, &later, sw_wall_s(), 2);
    assert_false(redis_do(&r->redis, "HEXISTS %s earlier", SITES));
    assert_true(redis_do(&r->redis, "HEXISTS %s later", SITES));
    assert_true(redis_do(&r->redis, "HEXISTS %s mine", SITES));
    assert_true(redis_do(&r->redis, "HEXISTS %s mine", SW_REDIS_PREFIX "node_types"));
}

static sw_status see_model(void *context, const char *name, const sw_node_model *model)
{
    (void)name;
    *(sw_node_model *)context = *model;
    return SW_OK;
}

static void test_a_node_model_reaches_the_cluster_whole(void **state)
{
    rig *r = *state;
    static const sw_node_model model = {
        .size = sizeof model,
        .curve = {2, {100, 200}},
        .core_speed = 1.25,
        .memory_w_per_gib = 0.375,
        .disk_j_per_mb = 0.02,
        .network_j_per_mb = 0.000125,
        .gpu_idle_w = 30,
        .gpu_full_w = 300,
        .inlet_count = 2,
        .inlet_c = {-5, 35},
        .inlet_curves = {{2, {90, 190}}, {2, {130, 250}}},
        .sleeps = true,
        .sleep = {0, 300, 45},
    };
    static sw_node_model seen;
    sw_site site = site_named("a", 0);
    site.inlet_c = 25;
    site.autoscaled = true;
    const sw_serve_heartbeat heartbeat = {.wall_s = sw_wall_s(), .publisher = 1};
    bool intact;
    assert_int_equal(sw_redis_begin(r->client, &intact), SW_OK);
    sw_redis_put_node_type(r->client, "t", &model);
    sw_redis_put_site(r->client, &site, &heartbeat);
    assert_int_equal(sw_redis_commit(r->client, &heartbeat), SW_OK);

    assert_int_equal(sw_redis_read_node_types(r->client, see_model, &seen), SW_OK);
    assert_memory_equal(&seen, &model, offsetof(sw_node_model, sleeps));
    assert_true(seen.sleeps);
    assert_memory_equal(&seen.sleep, &model.sleep, sizeof model.sleep);
    assert_true(read_sites(r).last.autoscaled);
    rig_open_store(r);
    rig_put_node(r, "a-1", "a", "t", 4);
    assert_eventually(sw_store_check(r->store).fresh_sites == 1);
    assert_near(load_w(r, "a"), 120, 1e-3);
}

static void test_bad_node_types_are_refused_with_their_cause(void **state)
{
#define TYPE(fields) "{\"watts\": [1, 2], " fields "}"
#define INLET(celsius, watts) "{\"inlet_c\": " #celsius ", \"watts\": " watts "}"
    static const struct {
        const char *json, *cause;
    } rows[] = {
        {"{\"watts\": [1]}", "2 to 101 powers"},
        {TYPE("\"core_speed\": 0"), "core_speed"},
        {TYPE("\"gpu_idle_w\": 5"), "gpu_full_w"},
        {TYPE("\"sleep\": {}"), "watts is missing"},
        {TYPE("\"inlets\": [5]"), "inlet_c is missing"},
        {TYPE("\"inlets\": [" INLET(20, "[1, 2, 3]") "]"), "as many watts"},
        {TYPE("\"inlets\": [" INLET(20, "[1, 2]") "," INLET(20, "[1, 2]") "]"), "cool to warm"},
    };
    rig *r = *state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        sw_node_model seen = {0};
        redis_do(&r->redis, "HSET %s t %s", SW_REDIS_PREFIX "node_types", rows[i].json);
        assert_int_equal(sw_redis_read_node_types(r->client, see_model, &seen), SW_OK);
        assert_int_equal(seen.size, 0);
        assert_contains(sw_redis_refusals(r->client)->last, rows[i].cause);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(test_the_examples_in_the_docs_work),
        rig_test(test_a_site_comes_back_as_it_was_put),
        rig_test(test_a_short_forecast_holds_its_last_value),
        rig_test(test_quarter_hours_come_back),
        rig_test(test_generators_add_up_by_the_quarter_hour),
        rig_test(test_bad_sites_are_refused_with_their_cause),
        rig_test(test_garbage_leaves_the_last_good_data),
        rig_test(test_a_site_is_as_fresh_as_its_own_publisher),
        rig_test(test_a_new_serve_clears_only_what_serve_wrote),
        rig_test(test_a_node_model_reaches_the_cluster_whole),
        rig_test(test_bad_node_types_are_refused_with_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
