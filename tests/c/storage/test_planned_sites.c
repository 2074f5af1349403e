/* Sites whose stores follow a plan, from a scenario to its books. */
#include <stdio.h>
#include <stdlib.h>

#include "input/loading.h"
#include "support/random.h"
#include "support/runs.h"

#define DAYS(n) "start: 2024-06-01T00:00:00Z\nduration: " #n "d\nstep: 1h\n"
#define WINDOW(from, to, rate) "{from: '" from "', to: '" to "', rate: " #rate "}"
#define TARIFF(usual, windows) \
    "{tariff: {timeZone: UTC, default: " #usual ", windows: [" windows "]}}"
/* Power costs 100 until 04:00, 400 from 18:00 to 22:00, and otherwise 200. */
#define SERIES                  \
    "series:\n  rate: " TARIFF( \
        200, WINDOW("00:00", "04:00", 100) "," WINDOW("18:00", "22:00", 400)) "\n"
#define SITE(keys) "sites:\n- {name: a, otherLoadW: 1000, " keys "}\n"
#define EMPTY "battery: {capacityWh: 2000, initialSoc: 0"
#define GRID ", grid: {price: rate, carbon: rate, exportPrice: 50}"

static double taken_w(const run_site_step *step)
{
    return step->bill.flows.charge_w - step->bill.flows.discharge_w;
}

/* Without stores the day costs 5.2, or 5200 g. */
static void test_a_day_by_hand(void **state)
{
#define ROW(keys) DAYS(1) SERIES SITE(keys)
    static const struct {
        const char *name, *yaml;
        double money, export_wh;
    } rows[] = {
        {"no plan", ROW(EMPTY "}" GRID), 5.2},
        {"money", ROW(EMPTY "}, dispatch: {plan: money}" GRID), 5.2 - 2 * 0.3},
        {"carbon", ROW(EMPTY "}, dispatch: {plan: carbon}" GRID), 5.2 - 2 * 0.3},
        {"losses", ROW(EMPTY ", efficiency: 0.8}, dispatch: {plan: money}" GRID),
         5.2 + 2.5 * 0.1 - 1.6 * 0.4},
        {"losses that eat the gain", ROW(EMPTY ", efficiency: 0.4}, dispatch: {plan: money}" GRID),
         5.2},
        {"slow charging", ROW(EMPTY ", maxChargeW: 100}, dispatch: {plan: money}" GRID),
         5.2 - 0.4 * 0.3 - 1.4 * 0.2 + 0.2 * 0.2}, /* The last is for tomorrow. */
        {"slow discharging", ROW(EMPTY ", maxDischargeW: 250}, dispatch: {plan: money}" GRID),
         5.2 - 1 * 0.3 - 1 * 0.1},
        {"a reserve", ROW(EMPTY "}, dispatch: {plan: money, reserveSoc: 0.25}" GRID),
         5.2 + 2 * 0.1 - 1.5 * 0.4},
        {"a cycle that pays", ROW(EMPTY "}, dispatch: {plan: money, cycleCost: 0.59}" GRID), 4.6},
        {"one that does not", ROW(EMPTY "}, dispatch: {plan: money, cycleCost: 0.61}" GRID), 5.2},
        {"nor in carbon", ROW(EMPTY "}, dispatch: {plan: carbon, cycleCarbonG: 610}" GRID), 5.2},
        {"a second store that is dear to cycle",
         ROW(EMPTY "}, stores: {old: {capacityWh: 1000, initialSoc: 0}},"
                   " dispatch: {plan: money, cycleCost: {old: 1}}" GRID),
         4.6},
        {"and one that is not",
         ROW(EMPTY
             "}, stores: {new: {capacityWh: 1000, initialSoc: 0}}, dispatch: {plan: money}" GRID),
         5.2 - 3 * 0.3},
        {"no size", ROW("battery: {capacityWh: 0}, dispatch: {plan: money}" GRID), 5.2},
        {"it does not sell",
         ROW("battery: {capacityWh: 6000, initialSoc: 0}, dispatch: {plan: money},"
             " grid: {price: rate, exportPrice: rate}"),
         5.2 - 4 * 0.3 - 2 * 0.1},
        {"unless it may",
         ROW("battery: {capacityWh: 6000, initialSoc: 0}, dispatch: {plan: money, sell: true},"
             " grid: {price: rate, exportPrice: rate}"),
         5.2 - 6 * 0.3, 2000},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        run_result run = run_text(*state, rows[i].yaml, NULL, "default");
        if (!(fabs(run.totals.money - rows[i].money) < 1e-6 &&
              fabs(run.totals.export_wh - rows[i].export_wh) < 1e-6))
            fail_msg("%s: %g, and %g Wh sold", rows[i].name, run.totals.money,
                     run.totals.export_wh);
        for (size_t step = 0; i > 0 && step < 24; step++)
            assert_near(run.steps[step].setpoint_w, taken_w(&run.steps[step]), 1e-6);
        assert_true(i > 0 || isnan(run.steps[0].setpoint_w));
        result_release(&run);
    }
}

/* Carbon follows a price that is drawn anew each hour, so only the price foretells it. */
static void test_a_plan_for_carbon_reads_the_price_ahead(void **state)
{
    char *text = NULL;
    size_t size;
    FILE *to = must_have(open_memstream(&text, &size));
    fputs("time,a\n", to);
    uint64_t seed = 1;
    for (int hour = -14 * 24; hour < 5 * 24; hour++)
        fprintf(to, "%.0f,%.0f\n", JUNE_1_S + 3600.0 * hour, random_between(&seed, 100, 500));
    fclose(to);
    scratch_write(*state, "rate.csv", text);
    free(text);
#define FORETOLD(ahead)                                                                          \
    DAYS(4)                                                                                      \
    "series: {carbon: {file: rate.csv}, price: {file: rate.csv, knownAhead: " ahead "}}\n" SITE( \
        EMPTY                                                                                    \
        ", maxChargeW: 1000}, dispatch: {plan: carbon}, grid: {carbon: carbon, price: price}")
    run_result blind = run_text(*state, FORETOLD("0s"), NULL, "default");
    run_result told = run_text(*state, FORETOLD("12h"), NULL, "default");
    assert_true(told.totals.carbon_g < 0.95 * blind.totals.carbon_g);
    result_release(&blind);
    result_release(&told);
}

static void test_any_step_and_any_policy(void **state)
{
    const char *path = scratch_write(*state, "a.yaml",
                                     DAYS(1) SERIES SITE(EMPTY "}, dispatch: {plan: money}" GRID));
    static const char *const steps[] = {"step=10m", "step=15m", "step=20m", "step=40m", "step=2h"};
    static const char *const policies[] = {"default", "marginal", "pack", "surplus", "ff2"};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        scenario *s = load_path(path, SET(steps[i]));
        run_result run = must_run(s, policies[i]);
        assert_near(run.totals.money, 4.6, 1e-6);
        result_release(&run);
        scenario_free(s);
    }
}

static void test_flat_prices_leave_the_default_dispatch(void **state)
{
    const char *path = scratch_write(
        *state, "a.yaml",
        DAYS(2) "series: {sun: " TARIFF(0, WINDOW("09:00", "15:00", 1)) "}\n" SITE(
            "solar: {peakW: 3000, series: sun}, battery: {capacityWh: 8000, efficiency: 0.9},"
            " grid: {price: 200}"));
    scenario *plain = load_path(path, NULL);
    scenario *planned = load_path(path, SET("sites.a.dispatch={plan: money}"));
    run_result a = run_with_options(plain, "default", (run_options){.keep_steps = true});
    run_result b = run_with_options(planned, "default", (run_options){.keep_steps = true});
    for (size_t step = 0; step < 48; step++)
        assert_near(b.steps[step].stored_wh, a.steps[step].stored_wh, 1e-6);
    result_release(&a);
    result_release(&b);
    scenario_free(plain);
    scenario_free(planned);
}

/* Five days in which every signal is noisy, and from that hour on another's. */
static run_result run_with_future(scratch *dir, const char *goal, int changed_from_hour)
{
    static const char *const names[] = {"sun", "load", "carbon", "price", "limit"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *text = NULL, file[32];
        size_t size;
        FILE *to = must_have(open_memstream(&text, &size));
        fputs("time,a\n", to);
        uint64_t seed = i;
        for (int hour = 0; hour < 120; hour++) {
            seed += hour == changed_from_hour;
            fprintf(to, "%.0f,%.0f\n", JUNE_1_S + 3600.0 * hour,
                    random_between(&seed, 100, 500) * (hour % 24 < 12 ? 1 : 2));
        }
        fclose(to);
        snprintf(file, sizeof file, "%s.csv", names[i]);
        scratch_write(dir, file, text);
        free(text);
    }
    char *yaml = must_format(
        DAYS(5) "series: {sun: {file: sun.csv}, load: {file: load.csv}, carbon: {file: carbon.csv},"
                " price: {file: price.csv, knownAhead: 6h}, limit: {file: limit.csv, knownAhead: "
                "6h}}\n"
                "sites:\n- {name: a, otherLoadW: load, solar: {peakW: 0.5, series: sun},"
                " battery: {capacityWh: 3000, efficiency: 0.95}, dispatch: {plan: %s},"
                " grid: {carbon: carbon, price: price, maxImportW: limit}}\n",
        goal);
    run_result run = run_text(dir, yaml, NULL, "default");
    free(yaml);
    return run;
}

static void test_it_sees_no_future(void **state)
{
    static const char *const goals[] = {"money", "carbon"};
    enum { CHANGE_HOUR = 80, KNOWN_HOURS = 6 };
    for (size_t i = 0; i < COUNT_OF(goals); i++) {
        run_result a = run_with_future(*state, goals[i], -1);
        run_result b = run_with_future(*state, goals[i], CHANGE_HOUR);
        size_t same = 0;
        while (same < 120 && a.steps[same].setpoint_w == b.steps[same].setpoint_w &&
               a.steps[same].stored_wh == b.steps[same].stored_wh)
            same++;
        assert_in_range(same, CHANGE_HOUR - KNOWN_HOURS, CHANGE_HOUR + 12);
        assert_true(a.totals.discharge_wh > 3000);
        result_release(&a);
        result_release(&b);
    }
}

/* The limit comes at 22:00, just after the hours in which the battery would rather be spent. */
static void test_it_keeps_an_import_limit(void **state)
{
#define LIMITED(limit, keys) \
    DAYS(2) SERIES "  cap: " limit "\n" SITE(keys ", grid: {price: rate, maxImportW: cap}")
#define LATE(watts) TARIFF(1200, WINDOW("22:00", "24:00", watts))
#define UNANNOUNCED "{file: limit.csv}"
    static const struct {
        const char *name, *yaml;
        double over_wh;
    } rows[] = {
        {"no plan", LIMITED(LATE(400), EMPTY "}"), 2400},
        {"a plan", LIMITED(LATE(400), EMPTY "}, dispatch: {plan: money}"), 0},
        {"an island", LIMITED(LATE(0), EMPTY "}, dispatch: {plan: money}"), 0},
        {"too small a store",
         LIMITED(LATE(0), "battery: {capacityWh: 1500}, dispatch: {plan: money}"), 1000},
        {"two stores that are too weak alone",
         LIMITED(LATE(200),
                 "battery: {capacityWh: 800, maxDischargeW: 500}, dispatch: {plan: money},"
                 " stores: {other: {capacityWh: 800, maxDischargeW: 500}}"),
         0},
        {"no notice", LIMITED(UNANNOUNCED, EMPTY "}, dispatch: {plan: money}"), 600},
        {"no notice, but a reserve",
         LIMITED(UNANNOUNCED, EMPTY "}, dispatch: {plan: money, reserveSoc: 0.3}"), 0},
    };
    char *text = NULL;
    size_t size;
    FILE *to = must_have(open_memstream(&text, &size));
    fputs("time,a\n", to);
    for (int hour = 0; hour < 48; hour++)
        fprintf(to, "%.0f,%d\n", JUNE_1_S + 3600.0 * hour, hour == 22 ? 400 : 1200);
    fclose(to);
    scratch_write(*state, "limit.csv", text);
    free(text);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        run_result run = run_text(*state, rows[i].yaml, NULL, "default");
        if (!(fabs(run.totals.over_limit_wh - rows[i].over_wh) < 1e-3))
            fail_msg("%s: %g Wh over", rows[i].name, run.totals.over_limit_wh);
        assert_true(run.totals.peak_import_w <= 1200);
        result_release(&run);
    }
}

/* The limit ends at 20:00, and each half hour then allows half of the load more. */
static void test_it_refills_within_the_ramp(void **state)
{
#define RAMPED(windows, stores)                                                                   \
    "start: 2024-06-01T00:00:00Z\nduration: 1d\nstep: 30m\n"                                      \
    "series: {cap: {knownAhead: 1d, tariff: {timeZone: UTC, default: 1000000, windows: [" windows \
    "]}}}\n" SITE(stores ", dispatch: {plan: money, reserveSoc: 0.9},"                            \
                         " grid: {price: 100, maxImportW: cap}")
#define EVENING WINDOW("17:00", "20:00", 100)
    static const char *const yamls[] = {
        RAMPED(EVENING, "battery: {capacityWh: 4000, initialSoc: 1}"),
        RAMPED(EVENING, "battery: {capacityWh: 2000, initialSoc: 1},"
                        " stores: {other: {capacityWh: 2000, initialSoc: 1}}"),
    };
    static const double import_w[] = {100, 1000, 1100, 1600, 2100};
    for (size_t i = 0; i < COUNT_OF(yamls); i++) {
        run_result run = run_text(*state, yamls[i], NULL, "default");
        for (size_t step = 0; step < COUNT_OF(import_w); step++)
            assert_near(run.steps[39 + step].bill.flows.import_w, import_w[step], 1e-3);
        assert_true(run.steps[47].stored_wh > 3600 - 1e-3);
        result_release(&run);
    }

    /* A second limit needs more than the ramp would let it store. */
    run_result run = run_text(*state,
                              RAMPED(EVENING "," WINDOW("21:00", "24:00", 100),
                                     "battery: {capacityWh: 4000, initialSoc: 1}"),
                              NULL, "default");
    assert_near(run.totals.over_limit_wh, 0, 1e-3);
    result_release(&run);
}

/* The load is 3 kW for two hours a day, of which the battery could take 1 kW. */
static void test_it_shaves_the_peak(void **state)
{
    const char *path = scratch_write(
        *state, "a.yaml",
        DAYS(4) SERIES "  load: " TARIFF(
            1000, WINDOW("12:00", "14:00",
                         3000)) "\n"
                                "sites:\n- {name: a, otherLoadW: load, " EMPTY
                                "}, dispatch: {plan: money},"
                                " grid: {price: rate, carbon: rate, demandCharge: {perKw: 20}}}\n");
    static const struct {
        const char *setting;
        double least_w, most_w;
    } rows[] = {
        {"sites.a.dispatch=null", 3000, 3000},
        {"sites.a.dispatch.plan=money", 2000, 2060},
        {"sites.a.dispatch.plan=carbon", 2000, 2060},
        {"sites.a.grid.demandCharge.perKw=0", 3000, 5000},
        {"sites.a.grid.demandCharge.minimumW=2500", 2500, 2500},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        scenario *s = load_path(path, SET(rows[i].setting));
        run_result run = must_run(s, "default");
        double peak_w = run.totals.peak_import_w;
        if (!(peak_w > rows[i].least_w - 1e-3 && peak_w < rows[i].most_w + 1e-3))
            fail_msg("%s: a peak of %g W", rows[i].setting, peak_w);
        result_release(&run);
        scenario_free(s);
    }
}

/* A flat load has no peak to shave, and trading needs a higher one. */
static void test_it_raises_the_peak_only_where_that_pays(void **state)
{
    const char *path = scratch_write(*state, "a.yaml",
                                     DAYS(3) SERIES SITE(EMPTY "}, dispatch: {plan: money}" GRID));
    scenario *dear = load_path(path, SET("sites.a.grid.demandCharge={perKw: 200}"));
    scenario *cheap = load_path(path, SET("sites.a.grid.demandCharge={perKw: 2}"));
    run_result a = must_run(dear, "default"), b = must_run(cheap, "default");
    assert_near(a.totals.peak_import_w, 1000, 1);
    assert_near(b.totals.peak_import_w, 1500, 10);
    result_release(&a);
    result_release(&b);
    scenario_free(dear);
    scenario_free(cheap);
}

/* The forecast of the sun changes with each step, and so does what is held back for the peak. */
static void test_it_does_not_flip_at_a_flat_price(void **state)
{
    (void)state;
    scenario *s =
        load_path("examples/payback.yaml",
                  SET("sites.office.battery.capacityWh=10000", "sites.office.dispatch.plan=money",
                      "workload=null", "start=2025-07-15T00:00:00Z", "duration=2d"));
    run_result run = run_with_options(s, "default", (run_options){.keep_steps = true});
    for (size_t step = 1; step + 1 < s->step_count; step++) {
        const run_site_step *at = &run.steps[step];
        double sign = taken_w(at) > 0 ? 1 : -1;
        if (sign * taken_w(at) > 100 && sign * taken_w(at - 1) < -100 &&
            sign * taken_w(at + 1) < -100)
            fail_msg("step %zu: %g, %g and %g W", step, taken_w(at - 1), taken_w(at),
                     taken_w(at + 1));
    }
    result_release(&run);
    scenario_free(s);
}

#define JOB_SITE(keys)                                              \
    "nodeTypes: {box: {cpu: 10, memory: 64Gi, watts: [0, 1000]}}\n" \
    "workload: {file: trace.csv}\n"                                 \
    "sites:\n- {name: a, nodes: {box: 1}, " EMPTY "}, dispatch: {plan: carbon}, " keys "}\n"
#define JOB_COLUMNS "name,arrival_s,duration_s,estimate_s,cpu,memory_gib,utilization,max_delay_s\n"

/* The sun that the job waits for gives only three quarters of its draw. With no other
 * load, only its booking can have made the battery charge. */
static void test_the_plan_sees_booked_jobs(void **state)
{
    run_result run = run_text(
        *state,
        DAYS(1) "series:\n  rate: " TARIFF(400, WINDOW("03:00", "04:00", 350)) "\n  sun: " TARIFF(
            0, WINDOW("12:00", "16:00",
                      1)) "\n" JOB_SITE("solar: {peakW: 750, series: sun}, grid: {carbon: rate}"),
        JOB_COLUMNS "job,0,14400,14400,10,1,1,43200\n", "marginal");
    assert_near(run.stays[0].start_s, 12 * 3600, 300);
    assert_near(run.steps[3].bill.flows.charge_w, 1000, 70);
    assert_near(run.totals.carbon_g, 350, 25);
    result_release(&run);
}

static double example_carbon_g(const char *policy, const char *dispatch)
{
    scenario *s = load_path("examples/battery/scenario.yaml", SET(dispatch));
    run_result run = must_run(s, policy);
    assert_int_equal(run.pods_started, run.pods);
    assert_int_equal(run.deadlines_missed, 0);
    double carbon_g = run.totals.carbon_g;
    print_message("%s, %s: %.1f kg\n", policy, dispatch, carbon_g / 1e3);
    result_release(&run);
    scenario_free(s);
    return carbon_g;
}

static void test_planning_both_beats_either_alone(void **state)
{
    (void)state;
    double neither_g = example_carbon_g("default", "sites.lab.dispatch=null");
    double jobs_g = example_carbon_g("marginal", "sites.lab.dispatch=null");
    double battery_g = example_carbon_g("default", "sites.lab.dispatch.plan=carbon");
    double both_g = example_carbon_g("marginal", "sites.lab.dispatch.plan=carbon");
    assert_true(fmax(jobs_g, battery_g) < neither_g);
    assert_true(both_g < 0.95 * fmin(jobs_g, battery_g));
}

static void test_bad_keys(void **state)
{
#define WITH(dispatch) "  battery: {capacityWh: 9, minSoc: 0.2}\n  dispatch: " dispatch "\n"
    static const struct {
        const char *keys, *cause;
    } rows[] = {
        {WITH("{plan: profit}"), "must be money or carbon"},
        {WITH("{plan: [money]}"), "must be money or carbon"},
        {WITH("{reserveSoc: 0.3}"), "needs `plan: money`"},
        {WITH("{plan: money, backup: [grid]}"), "both `plan` and `backup`"},
        {WITH("{plan: money, when: {priceBelow: 1}}"), "both `plan` and `when`"},
        {WITH("[{plan: money}]"), "cannot be one of a list"},
        {WITH("{plan: money, reserve: 0.3}"), "reserveSoc"},
        {WITH("{plan: money, reserveSoc: 30}"), "reserveSoc"},
        {WITH("{plan: money, reserveSoc: 0.1}"), "below the minSoc of 0.2"},
        {WITH("{plan: money, cycleCost: -1}"), "cycleCost"},
        {WITH("{plan: money, cycleCost: {ups: 1}}"), "no store of site a"},
        {WITH("{plan: money, cycleCarbonG: 1}"), "give it a cycleCost"},
        {WITH("{plan: carbon, cycleCost: 1}"), "give it a cycleCarbonG"},
        {WITH("{plan: carbon, sell: true}"), "would never sell"},
        {WITH("{plan: money, sell: true}"), "no grid.exportPrice"},
        {WITH("{plan: carbon}"), "has no grid.carbon"},
        {WITH("{plan: money, store0W: 1, store1W: 1}"), "for each, or for none"},
        {"  pue: 1\n  dispatch: {plan: money}\n", "no battery or stores"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *yaml =
            must_format(THREE_HOURS "sites:\n- name: a\n  grid: {price: 1}\n%s", rows[i].keys);
        const char *path = scratch_write(*state, "a.yaml", yaml);
        assert_refused(path, NULL, rows[i].cause);
        assert_refused(path, NULL, "a.yaml:8:");
        free(yaml);
    }
}

static void test_a_default_plan_skips_sites_without_a_store(void **state)
{
    scenario *s = scratch_scenario(
        *state,
        THREE_HOURS "siteDefaults: {grid: {price: 1}, dispatch: {plan: money}}\n"
                    "sites: [{name: a}, {name: b, stores: {ups: {capacityWh: 5}}}]\n",
        NULL);
    assert_false(site_is_planned(&s->sites[0]));
    assert_true(site_is_planned(&s->sites[1]));
    scenario_free(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_a_day_by_hand),
        scratch_test(test_a_plan_for_carbon_reads_the_price_ahead),
        scratch_test(test_any_step_and_any_policy),
        scratch_test(test_flat_prices_leave_the_default_dispatch),
        scratch_test(test_it_sees_no_future),
        scratch_test(test_it_keeps_an_import_limit),
        scratch_test(test_it_refills_within_the_ramp),
        scratch_test(test_it_shaves_the_peak),
        scratch_test(test_it_raises_the_peak_only_where_that_pays),
        cmocka_unit_test(test_it_does_not_flip_at_a_flat_price),
        scratch_test(test_the_plan_sees_booked_jobs),
        cmocka_unit_test(test_planning_both_beats_either_alone),
        scratch_test(test_bad_keys),
        scratch_test(test_a_default_plan_skips_sites_without_a_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
