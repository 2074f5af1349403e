/* examples/paper, on excerpts of the publishers' files. */
#include <stdlib.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "loading.h"
#include "support/background.h"

#define APRIL "_2024-04-01_00-00-00_2024-04-30_23-00-00.csv"

static const char *copy_in(scratch *dir, const char *from, const char *name)
{
    text_file file;
    failure why;
    if (!text_file_read(from, 1, &file, &why))
        fail_msg("%s", why.message);
    const char *path = scratch_write(dir, name, file.text);
    text_file_release(&file);
    return path;
}

static int setup(void **state)
{
    scratch_setup(state);
    return mkdir(scratch_path(*state, "downloads"), 0777);
}
#define example_test(test) cmocka_unit_test_setup_teardown(test, setup, scratch_teardown)

/* A single row holds for ever. */
static void write_download(scratch *dir, const char *name)
{
    scratch_write(dir, name,
                  "Datetime (UTC),Zone id,Carbon intensity gCO₂eq/kWh (direct),"
                  "Carbon intensity gCO₂eq/kWh (Life cycle),Renewable energy percentage (RE%)\n"
                  "2022-01-01 00:00:00,NL,300,350,40\n");
}

static void write_vm(scratch *dir)
{
    scratch_write(dir, "downloads/vmtable.csv.gz",
                  "v=,s=,d=,1382100,1382700,9,5,8,Unkown,2,3.5\r\n");
}

static void test_paper_on_real_excerpts(void **state)
{
    skip_without_shared();
    const char *path = copy_in(*state, "examples/paper/paper.yaml", "paper.yaml");
    copy_in(*state, SHARED "data/energy/regions-solar-2016.csv", "downloads/solarPV.csv");
    copy_in(*state, SHARED "data/energy/samples/electricity-maps-export.csv",
            "downloads/AL_2024_hourly.csv");
    copy_in(*state, SHARED "data/traces/samples/azure-v1-vmtable-first10.csv",
            "downloads/vmtable.csv.gz");
    assert_refused(path, SET("duration=2d"), "downloads/AT_2024_hourly.csv: cannot be opened");

    scenario *s =
        load_path(path, SET("duration=2d", "series.carbon.file=downloads/AL_2024_hourly.csv",
                            "workload.from=0", "workload.every=1"));
    assert_int_equal(s->node_count, 912);
    assert_int_equal(s->workload.count, 7);
    assert_near(series_at(&s->sites[0].carbon_g_per_kwh, s->start_s), 146.54, 0);
    assert_int_equal(s->basis, BASIS_AVERAGE_LIFECYCLE);
    scenario_free(s);
}

static void test_zones(void **state)
{
    static const char *const zones[] = {
        "AT", "BE", "BG", "DE_LU",   "DK_1",    "DK_2",    "EE",      "ES",      "FI",     "FR",
        "GR", "HR", "HU", "IT_CNOR", "IT_CSUD", "IT_NORD", "IT_SARD", "IT_SICI", "IT_SUD", "LT",
        "NL", "PL", "PT", "RO",      "SE_1",    "SE_2",    "SE_3",    "SE_4"};
    arena *memory = arena_new();
    const char *forecasts = "CET", *prices = "CET", *fours = "", *blanks = "";
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        forecasts = arena_format(memory, "%s,%s-day_ahead_Solar,%s-day_ahead_Wind Onshore",
                                 forecasts, zones[i], zones[i]);
        prices = arena_format(memory, "%s,%s-DA_price", prices, zones[i]);
        fours = arena_format(memory, "%s,4.0", fours);
        blanks = arena_format(memory, "%s,,", blanks);
    }
    scratch_write(*state, "downloads/Day-ahead_renewable_forecast" APRIL,
                  arena_format(memory,
                               "%s\n2024-04-01 02:00:00+02:00%s%s\n2024-04-01 02:15:00+02:00%s\n",
                               forecasts, fours, fours, blanks));
    scratch_write(*state, "downloads/Day-ahead_price" APRIL,
                  arena_format(memory, "%s\n2024-04-01 02:00:00+02:00%s\n", prices, fours));
    arena_free(memory);
    write_download(*state, "carbon.csv");
    write_vm(*state);

    scenario *s = load_path(copy_in(*state, "examples/paper/zones.yaml", "zones.yaml"),
                            SET("duration=30m", "series.carbon.file=carbon.csv"));
    const scenario_site *north = &s->sites[24];
    assert_string_equal(north->name, "SE-SE1");
    assert_near(series_at(&north->solar.output, s->start_s + 1200), 4.0 / 8, 1e-12);
    assert_near(series_at(&north->wind.output, s->start_s), 4.0 / 2702, 1e-12);
    assert_near(series_at(&north->price_per_mwh, s->start_s), 4, 0);
    assert_near(s->workload.pods[0].arrival_s, 300, 0);
    assert_int_equal(s->notice_count, 0);
    scenario_free(s);
}

/* Runs a copy of tables.sh, which finds its files beside itself. */
static const char *run_table(scratch *dir, const char *table)
{
    const char *script = copy_in(dir, "examples/paper/tables.sh", "tables.sh");
    pid_t pid =
        background_start((const char *[]){"bash", script, table, "--set", "duration=1d", NULL},
                         scratch_path(dir, table));
    assert_int_equal(background_stop(&pid, 0), 0);
    return scratch_read(dir, table);
}

static void test_tables(void **state)
{
    copy_in(*state, "examples/paper/netherlands.yaml", "netherlands.yaml");
    copy_in(*state, "examples/paper/mixed-fleet.yaml", "mixed-fleet.yaml");
    write_download(*state, "downloads/NL_2022_hourly.csv");
    write_download(*state, "downloads/DE_2024_hourly.csv");
    write_vm(*state);
    assert_contains(run_table(*state, "netherlands"), "2 nodes, 4 pods");
    assert_contains(run_table(*state, "mixed-fleet"), "160 nodes, 1 pod");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        example_test(test_paper_on_real_excerpts),
        example_test(test_zones),
        example_test(test_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
