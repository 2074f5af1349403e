/* Units in names and cells, energy for intervals, and counters. */
#include <stdlib.h>

#include "base/arena.h"
#include "loading.h"
#include "text/unit.h"

#define T0 "2024-06-01T00:00:00Z"
#define T1 "2024-06-01T01:00:00Z"
#define T2 "2024-06-01T02:00:00Z"
#define T3 "2024-06-01T03:00:00Z"
#define AS_LOAD "sites.a.otherLoadW=c"
#define AS_PRICE "sites.a.grid.price=c"
#define AS_SOLAR "sites.a.solar={peakW: 4000, series: c}"

static void test_units_in_names(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        unit_kind kind;
        double factor;
    } rows[] = {
        {"Power (kW)", UNIT_POWER, 1e3},
        {"load_mw", UNIT_POWER, 1e6},
        {"Draw [mW]", UNIT_POWER, 1e-3},
        {"Power / kW", UNIT_POWER, 1e3},
        {"Demand (kWh/h)", UNIT_POWER, 1e3},
        {"Battery 10 kWh (W)", UNIT_POWER, 1},
        {"Energiemenge in kWh", UNIT_ENERGY, 1e3},
        {"Usage (K Wh)", UNIT_ENERGY, 1e3},
        {"ImportkWh", UNIT_ENERGY, 1e3},
        {"Wind Onshore (Average MWh)", UNIT_ENERGY, 1e6},
        {"Deutschland/Luxemburg [€/MWh] Originalauflösungen", UNIT_PRICE, 1},
        {"price_eur_per_mwh", UNIT_PRICE, 1},
        {"price_per_mwh", UNIT_PRICE, 1},
        {"Rate ($/kWh)", UNIT_PRICE, 1e3},
        {"Pris (kr/kWh)", UNIT_PRICE, 1e3},
        {"Price c/kWh", UNIT_PRICE, 10},
        {"Preis (ct/kWh)", UNIT_PRICE, 10},
        {"Rate (¢/kWh)", UNIT_PRICE, 10},
        {"Unit rate (p/kWh) inc VAT", UNIT_PRICE, 10},
        {"Hinta snt/kWh", UNIT_PRICE, 10},
        {"Spotpris (öre/kWh)", UNIT_PRICE, 10},
        {"Pris [øre/kWh]", UNIT_PRICE, 10},
        {"Price (EUR cents per kWh)", UNIT_PRICE, 10},
        {"Price (GBp/kWh)", UNIT_PRICE, 10},
        {"Carbon intensity gCO₂eq/kWh (direct)", UNIT_INTENSITY, 1},
        {"Intensity (kg CO2e / kWh)", UNIT_INTENSITY, 1e3},
        {"MOER (lbs/MWh)", UNIT_INTENSITY, 0.45359237},
        {"Renewable energy percentage (RE%)", UNIT_SHARE, 0.01},
        {"Yield (W/kWp)", UNIT_SHARE, 1e-3},
        {"SE3 Price (EUR)", UNIT_MONEY, 1},
        {"Price per kWh", UNIT_UNKNOWN, 1},
        {"Preis (Rp/kWh)", UNIT_UNKNOWN, 1},
        {"Fee (EUR/kW)", UNIT_UNKNOWN, 1},
        {"GHI (W/m^2)", UNIT_UNKNOWN, 1},
        {"Apparent kVA", UNIT_UNKNOWN, 1},
        {"Roof (5 kW)", UNIT_UNKNOWN, 1},
        {"Energy (kilowatt-hours)", UNIT_ENERGY, 1e3},
        {"Energy (W h)", UNIT_ENERGY, 1},
        {"Rate (cents per kW hour)", UNIT_PRICE, 10},
        {"Channel 1 kWh", UNIT_UNKNOWN, 1},
        {"kWhDelivered", UNIT_UNKNOWN, 1},
        {"POWERKW", UNIT_UNKNOWN, 1},
        {"price_cents", UNIT_UNKNOWN, 1},
        {"Solar W roof", UNIT_NONE, 1},
        {"SpotPriceEUR", UNIT_NONE, 1},
        {"AU-NSW", UNIT_NONE, 1},
        {"f", UNIT_NONE, 1},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        unit got = unit_of_name(rows[i].name);
        if (got.kind != rows[i].kind || fabs(got.factor / rows[i].factor - 1) > 1e-12)
            fail_msg("%s: kind %d, factor %g", rows[i].name, got.kind, got.factor);
    }
}

static const char *with_series(scratch *dir, const char *csv)
{
    scratch_write(dir, "c.csv", csv);
    return scratch_write(dir, "s.yaml",
                         THREE_HOURS "series: {c: {file: c.csv}}\n"
                                     "sites: [{name: a, zone: MW, grid: {carbon: 1}}]\n");
}

/* Whichever key reads the series. */
static double value_at(const scenario_site *site, double time_s)
{
    return series_at(&site->other_load_w, time_s) + series_at(&site->price_per_mwh, time_s) +
           series_at(&site->solar.output, time_s) + series_at(&site->renewable_share, time_s) +
           (site->inlet_c ? series_at(site->inlet_c, time_s) : 0);
}

static void test_conversions(void **state)
{
    static const struct {
        const char *csv, *use, *key;
        double first, second;
        const char *notice;
    } rows[] = {
        {"time,a (kW)\n" T0 ",1.5\n" T1 ",2\n" T2 ",0\n", AS_LOAD, NULL, 1500, 2000},
        {"time,a\n,kW\n" T0 ",1.5\n" T1 ",2\n" T2 ",0\n", AS_LOAD, NULL, 1500, 2000},
        {"time,a (kW)\n" T0 ",1.5\n" T1 ",2\n" T2 ",0\n", AS_LOAD, "series.c.scale=1", 1.5, 2},
        {"time,MW\n" T0 ",1.5\n" T1 ",2\n" T2 ",0\n", AS_LOAD, NULL, 1.5, 2},
        {"time;a\n" T0 ";1,5 kW\n" T1 ";950 W\n" T2 ";0\n", AS_LOAD, NULL, 1500, 950},
        {"time,a\n" T0 ",0\n" T1 ",2\u00a0kW\n" T2 ",1kW\n", AS_LOAD, NULL, 0, 2000},
        {"time,a,Units\n" T0 ",1.5,kWh\n" T1 ",900,Wh\n" T2 ",0,kWh\n", AS_LOAD, NULL, 1500, 900},
        {"time,a (kWh)\n" T0 ",2\n" T2 ",1\n", AS_LOAD, NULL, 1000, 1000},
        {"time,a (kWh)\n" T0 ",2\n" T2 ",1\n", AS_LOAD, "series.c.scale=1000", 2000, 2000,
         "leave out the scale"},
        {"time,a (kWh)\n" T0 ",1\n" T1 ",2\n" T2 ",3\n", AS_LOAD, "series.c.counter=false", 1000,
         2000},
        {"time,a (kWh)\n" T0 ",70\n" T1 ",71\n" T2 ",73\n" T3 ",73\n", AS_LOAD,
         "series.c.counter=true", 1000, 2000},
        {"time,a\n" T0 ",70\n" T1 ",71\n" T2 ",73\n" T3 ",73\n", AS_LOAD, "series.c.counter=true",
         1, 2, "read as Wh; give it a scale"},
        {"period_end,a (kWh)\n" T0 ",70\n" T1 ",71\n" T2 ",73\n" T3 ",73\n", AS_LOAD,
         "series.c.counter=true", 1000, 2000},
        {"time,a (kWh)\n" T0 ",70\n" T1 ",unavailable\n" T2 ",73\n" T3 ",73\n", AS_LOAD,
         "series.c={file: c.csv, counter: true, maxGap: 2h}", 1500, 1500},
        {"time,a (kWh)\n" T0 ",70\n" T1 ",71\n" T2 ",0\n" T3 ",3\n", AS_LOAD,
         "series.c={file: c.csv, counter: true, maxGap: 2h}", 1000, 1000},
        {"time,a (kWh)\n" T0 ",70\n" T1 ",0\n" T2 ",73\n" T3 ",73\n", AS_LOAD,
         "series.c={file: c.csv, counter: true, maxGap: 2h}", 1500, 1500},
        {"time,a,Read Type\n" T0 ",2,Active Import Interval (kW)\n", AS_LOAD, NULL, 2, 2,
         "line 2 says \"Active Import Interval (kW)\""},
        {"time,a,Read Type\n" T0 ",2,Import (kW)\n", AS_LOAD, "series.c.scale=1000", 2000, 2000},
        {"time,a,Unit\n" T0 ",2,therms\n", AS_LOAD, NULL, 2, 2, "line 2 says \"therms\""},
        {"Site,Hall\r\n\"Unit\",\"kWh\"\r\ntime,a\r\n" T0 ",2\r\n", AS_LOAD, NULL, 2, 2,
         "line 2 says"},
        {"# Load in W\ntime,a\n" T0 ",2\n", AS_LOAD, NULL, 2, 2},
        {"time,a\n" T0 ",0.25\n", AS_PRICE, NULL, 0.25, 0.25, "scale: 1000 if it is money per kWh"},
        {"time,a\n" T0 ",0.25\n", AS_PRICE, "series.c.scale=1", 0.25, 0.25},
        {"", AS_PRICE, "series.c={tariff: {timeZone: UTC, default: 0.25, windows: []}}", 0.25, 0.25,
         "stays below 1"},
        {"time,a (kW)\n" T0 ",2\n", AS_SOLAR, "series.c.peak=4000", 0.0005, 0.0005,
         "a peak is not in watts"},
        {"time,a (hp)\n" T0 ",2\n", AS_LOAD, NULL, 2, 2, "in \"(hp)\", so it is read as W"},
        {"time,a\n" T0 ",2 hp\n" T2 ",3 hp\n", AS_LOAD, NULL, 2, 2, "give it a scale"},
        {"time,a (kW)\n" T0 ",2\n", AS_PRICE, NULL, 2, 2, "read as money per MWh"},
        {"time,a ($/kWh)\n" T0 ",$0.25\n" T1 ",-$0.01\n" T2 ",0\n", AS_PRICE, NULL, 250, -10},
        {"time,a\n" T0 ",24 p/kWh\n", AS_PRICE, NULL, 240, 240},
        {"time,a (kW)\n" T0 ",1\n" T1 ",2\n" T2 ",0\n", AS_SOLAR, NULL, 0.25, 0.5, "output itself"},
        {"time,a (kW)\n" T0 ",1\n" T1 ",2\n" T2 ",0\n", AS_SOLAR, "series.c.peak=10", 0.1, 0.2},
        {"time,a\n" T0 ",55%\n", "sites.a.grid.renewableShare=c", NULL, 0.55, 0.55},
        {"time,a (°F)\n" T0 ",68\n", "sites.a.inletC=c", NULL, 20, 20},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        scenario *s = load_path(with_series(*state, rows[i].csv), SET(rows[i].use, rows[i].key));
        double first = value_at(s->sites, JUNE_1_S), second = value_at(s->sites, JUNE_1_S + 3600);
        if (!(fabs(first - rows[i].first) + fabs(second - rows[i].second) < 1e-9) ||
            s->notice_count != (rows[i].notice != NULL))
            fail_msg("%s gives %g and %g, and %s", rows[i].csv, first, second,
                     s->notice_count ? s->notices[0] : "no note");
        if (rows[i].notice)
            assert_contains(s->notices[0], rows[i].notice);
        scenario_free(s);
    }
}

static void test_refusals(void **state)
{
    static const struct {
        const char *csv, *use, *key, *message;
    } rows[] = {
        {"time,a (kWh)\n" T0 ",70\n" T1 ",71\n" T2 ",73\n", AS_LOAD, NULL,
         "c.csv:1: \"a (kWh)\" keeps rising, as a meter's running total does; give series c "
         "counter"},
        {"time,a (kWh)\n" T0 ",70\n" T1 ",71\n" T2 ",0\n" T3 ",3\n", AS_LOAD,
         "series.c.counter=true", "c.csv:4: a (kWh) falls within the run"},
        {"time,a (kWh)\n" T0 ",70\n" T1 ",71\n" T2 ",73\n", AS_LOAD, "series.c.counter=true",
         "series c ends at " T2},
        {"time,a (kW)\n" T0 ",1\n" T3 ",2\n", AS_LOAD, "series.c.counter=true",
         "no unit of energy"},
        {"time,a\n" T0 ",1\n" T3 ",2\n", AS_PRICE, "series.c.counter=true", "takes no power"},
        {"time,a (kWh)\n" T0 ",1\n", AS_LOAD, NULL, "one row does not show for how long"},
        {"time,a\n" T0 ",1 kW\n" T2 ",2 kWh\n", AS_LOAD, NULL,
         "c.csv:3: a is \"2 kWh\", but the cells above it are in kW"},
        {"time,a\n" T0 ",950\n" T2 ",2 kW\n", AS_LOAD, NULL, "are in no stated unit"},
        {"time,a\n" T0 ",1O\n" T2 ",2\n", AS_LOAD, NULL, "c.csv:2: a is \"1O\", which is not a"},
        {"time;a\n" T0 ";1.050 kW\n", AS_LOAD, NULL, "could be 1.05 or 1050"},
        {"time,a (GW)\n" T0 ",1e6\n", AS_LOAD, NULL, "c.csv:2: a (GW) is 1e+15"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_refused(with_series(*state, rows[i].csv), SET(rows[i].use, rows[i].key),
                       rows[i].message);
}

static void test_a_counter_without_a_unit_gets_a_note(void **state)
{
    arena *memory = arena_new();
    const char *csv = "time,a\n";
    for (int hour = 0; hour < 12; hour++)
        csv = arena_format(memory, "%s2024-06-01T%02d:00Z,%d\n", csv, hour, 7200 + hour);
    for (int is_stated = 0; is_stated < 2; is_stated++) {
        scenario *s = load_path(with_series(*state, csv),
                                SET(AS_LOAD, is_stated ? "series.c.counter=false" : NULL));
        assert_int_equal(s->notice_count, !is_stated);
        if (!is_stated)
            assert_contains(s->notices[0], "counter: true");
        scenario_free(s);
    }
    arena_free(memory);
}

static void test_a_limit_holds_only_where_its_file_has_one(void **state)
{
    const char *path = with_series(*state, "start,end,a (kW)\n"
                                           "2024-06-01T00:30Z," T1 ",15\n" T2 "," T3 ",20\n");
    scenario *s = load_path(path, SET("sites.a.grid.maxImportW=c"));
    static const double limits_w[] = {NAN, 15000, NAN, NAN, 20000, 20000, NAN};
    for (size_t i = 0; i < COUNT_OF(limits_w); i++) {
        double got_w = series_at(s->sites->limit.max_import_w, JUNE_1_S + 1800.0 * (double)i);
        assert_true(isnan(limits_w[i]) ? isnan(got_w) : got_w == limits_w[i]);
    }
    scenario_free(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_units_in_names),
        scratch_test(test_conversions),
        scratch_test(test_refusals),
        scratch_test(test_a_counter_without_a_unit_gets_a_note),
        scratch_test(test_a_limit_holds_only_where_its_file_has_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
