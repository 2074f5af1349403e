/* Plants from a scenario file to the meter, the policy, the ledger and Redis. */
#include <stdlib.h>

#include "ledger/live_books.h"
#include "support/live_rig.h"
#include "support/runs.h"
#include "support/two_sites.h"

#define HEAD                                                                         \
    "version: 1\nname: plant\nstart: 2024-06-01T00:00:00Z\nduration: 4h\nstep: 1h\n" \
    "nodeTypes: {box: {cpu: 10, memory: 64Gi, watts: [100, 200]}}\n"
#define SITE(keys) HEAD "sites:\n- {name: a, nodes: {box: 1}, " keys "}\n"

/* The grid is cheap and clean for two hours, and fills both stores by 150 W in all. */
#define NIGHT_CHARGING                                                           \
    SITE("grid: {carbon: tariff, price: tariff}, wind: {peakW: 0.1, series: 0}," \
         " battery: {capacityWh: 1000, initialSoc: 0, maxChargeW: 100},"         \
         " stores: {spare: {capacityWh: 1000, initialSoc: 0, maxChargeW: 50}},"  \
         " dispatch: {when: {priceBelow: 50}, destination: [battery, spare]}")   \
    "series: {tariff: {file: tariff.csv, column: a, knownAhead: 4h}}\n"

static void write_tariff(scratch *dir)
{
    scratch_write(dir, "tariff.csv", "time,a\n2024-06-01T00:00:00Z,10\n2024-06-01T02:00:00Z,500\n");
}

static void test_totals(void **state)
{
    static const struct {
        const char *name, *yaml;
        double import_wh, export_wh, unmet_wh, curtailed_wh, carbon_g, coefficient;
    } rows[] = {
        {"charging from the grid", NIGHT_CHARGING, 500, 0, 0, 0, 5, 0},
        {"an island",
         SITE("solar: {peakW: 40, series: 1}, battery: {capacityWh: 200},"
              " dispatch: {backup: [battery], overflow: [battery]}"),
         0, 0, 140, 0, 0, 1},
        {"more generators, and no matrix",
         SITE("solar: {peakW: 40, series: 1}, generators: {weir: {kind: other, peakW: 10, series: "
              "1}}"),
         200, 0, 0, 0, 0, 0.5},
        {"a backup generator is no source",
         SITE("solar: {peakW: 40, series: 1}, wind: {peakW: 90, series: 1},"
              " dispatch: {backup: [wind, battery, grid]}"),
         0, 0, 0, 120, 0, 1},
        {"a source is no overflow",
         SITE("battery: {capacityWh: 600}, dispatch: [{source: [battery]}]"), 300, 200, 0, 0, 0, 0},
    };
    write_tariff(*state);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        run_result run = run_text(*state, rows[i].yaml, NULL, "default");
        const run_totals *t = &run.totals;
        if (!(fabs(t->import_wh - rows[i].import_wh) + fabs(t->export_wh - rows[i].export_wh) +
                  fabs(t->unmet_wh - rows[i].unmet_wh) +
                  fabs(t->curtailed_wh - rows[i].curtailed_wh) +
                  fabs(t->carbon_g - rows[i].carbon_g) +
                  fabs(run.green_energy_coefficient - rows[i].coefficient) <
              1e-9))
            fail_msg("%s: %g, %g, %g, %g, %g, %g", rows[i].name, t->import_wh, t->export_wh,
                     t->unmet_wh, t->curtailed_wh, t->carbon_g, run.green_energy_coefficient);
        assert_near(t->idle.import_wh + t->pods.import_wh + t->other.import_wh, t->import_wh, 1e-9);
        result_release(&run);
    }
}

static void test_charging_is_billed_as_other(void **state)
{
    write_tariff(*state);
    run_result run = run_text(*state, NIGHT_CHARGING, NULL, "default");
    assert_near(run.totals.idle.import_wh, 200, 1e-9);
    assert_near(run.totals.other.import_wh, 300, 1e-9);
    assert_near(run.totals.other.carbon_g, 3, 1e-9);
    assert_near(run.totals.other.energy_wh, 0, 0);
    assert_near(run.steps[1].stored_wh, 300, 1e-9);
    result_release(&run);
}

/* Site a has the cleaner grid, and wins unless its matrix cuts it off from that. */
static void test_marginal_prices_the_matrix(void **state)
{
#define CHOICE(dispatch)                             \
    SITE("grid: {carbon: 100}, dispatch: " dispatch) \
    "- {name: b, nodes: {box: 1}, grid: {carbon: 500}}\nworkload: {file: trace.csv}\n"
    const char *const yaml[] = {CHOICE("{backup: [grid]}"), CHOICE("{backup: []}")};
    for (size_t node = 0; node < COUNT_OF(yaml); node++) {
        run_result run = run_text(*state, yaml[node], ONE_POD, "marginal");
        assert_int_equal(run.stays[0].node, node);
        result_release(&run);
    }
}

static void test_bad_keys(void **state)
{
#define STORE "{capacityWh: 1}"
#define MILL "{kind: wind, peakW: 1, series: 1}"
#define WHEN "{when: {priceBelow: 1}}"
    static const struct {
        const char *yaml, *message;
    } rows[] = {
        {SITE("dispatch: {backup: [gird]}"), "no generator or store \"gird\"; the nearest known"},
        {SITE("dispatch: {backups: []}"), "the nearest known key is \"backup\""},
        {SITE("dispatch: {backup: [grid, grid]}"), "backup names \"grid\" twice"},
        {SITE("dispatch: {backup: [[grid]]}"), "backup must list names"},
        {SITE("dispatch: grid"), "a mapping"},
        {SITE("dispatch: {source: [grid]}"), "needs an import limit"},
        {SITE("dispatch: {when: {priceAbove: 2, priceBelow: 1}}"), "can never hold"},
        {SITE("dispatch: [{}, {}]"), "never applies"},
        {SITE("dispatch: [" WHEN "," WHEN "," WHEN "," WHEN "]"), "at most 3 matrices"},
        {SITE("stores: {grid: " STORE "}"), "\"grid\" is taken"},
        {SITE("stores: {m: " STORE "}, generators: {m: " MILL "}"), "\"m\" is taken"},
        {SITE("battery: &s " STORE ", stores: {a: *s, b: *s, c: *s, d: *s}"), "at most 4 stores"},
        {SITE("generators: {a: &m " MILL ", b: *m, c: *m, d: *m, e: *m}"), "at most 4 generators"},
        {SITE("stores: {a: &s {capacityWh: 1e12}, b: *s}"), "more than the limit"},
        {SITE("generators: {a: {kind: coal, peakW: 1, series: 1}}"), "solar, wind or other"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        scenario *s;
        failure why;
        if (scenario_load(scratch_write(*state, "bad.yaml", rows[i].yaml), NULL, 0, &s, &why))
            fail_msg("accepted: %s", rows[i].yaml);
        assert_int_equal(why.exit_status, EXIT_BAD_INPUT);
        assert_contains(why.message, "bad.yaml:8");
        assert_contains(why.message, rows[i].message);
    }
}

static void test_each_store_survives_a_restart(void **state)
{
    write_tariff(*state);
    scenario *s = scratch_scenario(*state, NIGHT_CHARGING, NULL);
    const sw_clock clock = {.simulated_s = s->start_s, .speed = 1};
    static const double expected_wh[][2] = {{0, 0}, {100, 50}, {200, 100}, {100, 100}};
    for (size_t step = 0; step < COUNT_OF(expected_wh); step++) {
        live_books books;
        failure why;
        assert_true(live_books_open(&books, s, scratch_path(*state, "ledger.db"), &clock, &why));
        const sw_meter_site *site = books.keeper.projected.sites;
        assert_near(site->plant_state.stored_wh[0], expected_wh[step][0], 1e-9);
        assert_near(site->plant_state.stored_wh[1], expected_wh[step][1], 1e-9);
        assert_near(site->stored_wh, expected_wh[step][0] + expected_wh[step][1], 1e-9);
        assert_true(live_books_book_step(&books, &why) && live_books_commit(&books, &why));
        live_books_close(&books);
    }
    scenario_free(s);
}

typedef struct {
    sw_site site;
    sw_plant plant;
    float last_generator_w;
} plant_seen;

static sw_status see_plant(void *context, const sw_site *site, double updated_wall_s)
{
    (void)updated_wall_s;
    plant_seen *seen = context;
    seen->site = *site;
    if (site->plant)
        seen->plant = *site->plant;
    if (site->generator_forecasts[0])
        seen->last_generator_w = site->generator_forecasts[0][SW_HORIZON_SLOTS - 1];
    return SW_OK;
}

static plant_seen read_plant_back(rig *r)
{
    plant_seen seen = {0};
    sw_heartbeats heartbeats = rig_heartbeats(r);
    assert_int_equal(sw_redis_read_sites(r->client, &heartbeats, 60, see_plant, &seen), SW_OK);
    return seen;
}

static void test_serve_publishes_the_plant(void **state)
{
    rig *r = *state;
    write_tariff(r->dir);
    scenario *s = scratch_scenario(r->dir, NIGHT_CHARGING, NULL);
    rig_start_serve(r, 1, sw_wall_s(), "1m");
    assert_eventually(read_plant_back(r).plant.matrix_count == 2);

    const sw_plant got = read_plant_back(r).plant, *want = &s->sites[0].plant->plant;
    assert_int_equal(got.generator_count, 1);
    assert_int_equal(got.store_count, 2);
    assert_memory_equal(got.stores, want->stores, sizeof got.stores);
    assert_near(got.matrices[0].price_per_mwh.below, 50, 0);
    for (size_t i = 0; i < got.matrix_count; i++)
        for (sw_role role = 0; role < SW_ROLE_COUNT; role++) {
            const sw_ranking *ranking = &want->matrices[i].roles[role];
            assert_memory_equal(&got.matrices[i].roles[role], ranking, 1U + ranking->count);
        }
    rig_open_store(r);
    assert_eventually(sw_store_check(r->store).fresh_sites == 1);
    scenario_free(s);
}

static void publish_plant(rig *r, const char *plant)
{
    char *json = must_format("{\"updated_wall_s\": %f, \"carbon_g_per_kwh\": 1, \"plant\": %s}",
                             sw_wall_s(), plant);
    redis_do(&r->redis, "HSET %s own %s", SW_REDIS_PREFIX "sites", json);
    free(json);
}

static void test_a_plant_from_own_telemetry(void **state)
{
    rig *r = *state;
    publish_plant(r, "{\"generators\": [{\"generation_w\": 5, \"forecasts\": {\"generation_w\": "
                     "[5, 9]}}, {\"generation_w\": 2}], \"stores\": [{\"capacity_wh\": 10, "
                     "\"stored_wh\": 11}, {\"capacity_wh\": 30, \"stored_wh\": 3}]}");
    plant_seen seen = read_plant_back(r);
    assert_int_equal(seen.plant.matrix_count, 1);
    assert_near(seen.last_generator_w, 9, 0);
    assert_near(seen.site.signals[SW_GENERATION_W], 7, 0);
    assert_near(seen.site.microgrid.battery.capacity_wh, 40, 0);
    assert_near(seen.site.stored_wh, 13, 0);

#define BACKUP(list)                                                                            \
    "{\"matrices\": [{\"source\": [], \"destination\": [], \"overflow\": [], \"backup\": " list \
    "}]}"
    static const struct {
        const char *plant, *cause;
    } rows[] = {
        {BACKUP("[\"store0\"]"), "lacks"},
        {BACKUP("[\"diesel\"]"), "lacks"},
        {BACKUP("[8]"), "wrong type"},
        {BACKUP("null"), "backup is missing"},
        {"{\"stores\": [{}, {}, {}, {}, {}]}", "too many"},
        {"{\"stores\": [{\"capacity_wh\": 1, \"stored_wh\": 1, \"efficiency\": 0}]}", "range"},
        {"{\"generators\": [{\"generation_w\": -1}]}", "range"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        publish_plant(r, rows[i].plant);
        assert_null(read_plant_back(r).site.name);
        assert_contains(sw_redis_refusals(r->client)->last, rows[i].cause);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_totals),
        scratch_test(test_charging_is_billed_as_other),
        scratch_test(test_marginal_prices_the_matrix),
        scratch_test(test_bad_keys),
        scratch_test(test_each_store_survives_a_restart),
        rig_test(test_serve_publishes_the_plant),
        rig_test(test_a_plant_from_own_telemetry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
