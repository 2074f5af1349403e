#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "loading.h"

#define T0 "2024-06-01T00:00:00Z"
#define T1 "2024-06-01T01:00:00Z"
#define T2 "2024-06-01T02:00:00Z"

/* A scenario whose one site takes its carbon from c.csv. */
static const char *with_series(scratch *dir, const char *csv)
{
    scratch_write(dir, "c.csv", csv);
    return scratch_write(dir, "s.yaml",
                         THREE_HOURS "series: {c: {file: c.csv}}\n"
                                     "sites: [{name: a, zone: Z_1, grid: {carbon: c}}]\n");
}

static void assert_hourly(const char *path, const char *const *overrides, double first,
                          double second, double third)
{
    scenario *s = load_path(path, overrides);
    const series *carbon = &s->sites[0].carbon_g_per_kwh;
    assert_near(series_at(carbon, JUNE_1_S), first, 1e-9);
    assert_near(series_at(carbon, JUNE_1_S + 7199), second, 1e-9);
    assert_near(series_at(carbon, JUNE_1_S + 7200), third, 1e-9);
    scenario_free(s);
}

static void test_files_as_users_have_them(void **state)
{
    static const char *const files[] = {
        "time,a\n" T0 ",1.5\n" T1 ",1234\n" T2 ",0",
        "\ufefftime,a\r\n" T0 ",1.5\r\n" T1 ",1234\r\n" T2 ",0\r\n",
        "time,a\r" T0 ",1.5\r" T1 ",1234\r" T2 ",0\r",
        "Carbon report, June\n\n A , TIME ,,\n1.5 , " T0 ",,\n,,,\n# note\n1234," T1 "\n0," T2 "\n",
        "\"time\",\"a\",note\n\"" T0 "\",\"1.5\",\"x, \"\"y\"\"\nz\"\n" T1
        ",\"1,234\",19\" rack\n" T2 ",0,\n",
        "sep=;\ntime;a\n" T0 ";1,5\n" T1 ";1.234\n" T2 ";0\n",
        "time\ta\n" T0 "\t1,5\n" T1 "\t1 234\n" T2 "\t0\n",
        "time,a\n" T0 ",\"1,5\"\ntime,a\n" T1 ",1234\n" T2 ",0\n",
        "Datetime (UTC),z-1,K\xf6ln\n" T0 ",1.5,x\n" T1 ",1234,y\n" T2 ",0,NaN\n",
        "time,Z_1,a\n" T0 ",9,1.5\n" T1 ",9,1234\n" T2 ",9,0\n",
        "time,a\n1717200000,1.5\n1717203600000,1234\n2024-06-01 04:00+02:00,0\n",
        "time,a\n31/05/2024 23:00,\n01/06/2024 00:00,1.5\n01/06/2024 01:00,1234\n1.6.2024 2:00,0\n",
        "time,a\n5/31/24 11:00 PM,7\n6/1/24 12:00 AM,1.5\n6/1/24 1:00 AM,1234\n6/1/24 2:00 AM,0\n",
        "Date,2024-06-05\nTime,a\nISO,gCO2/kWh\n" T0 ",1.5\n" T1 ",1234\n" T2
        ",0\nTotal,1235.5\n\n",
        ",a\n2024-06-01 02:00:00+02:00,1.5\n" T1 ",1234\n" T2 ",0\n",
        "Datum;Uhrzeit;a\n31.05.2024;23:00;7\n01.06.2024;0:00;1,5\n01.06.2024;1:00;1234\n01.06."
        "2024;2:00;0\n",
        "id,Date,Time "
        "(UTC+2),a\n1,2024-06-01,02:00,1.5\n2,2024-06-01,03:00,1234\n3,2024-06-01,04:00,0\n",
        "Datetime (local),Datetime (UTC),a\nx,2024-06-01,1.5\nx," T1 ",1234\nx," T2 ",0\n",
        "time,a\n20240601:0000,1.5\n\"Jun 1, 2024, 3:00\u202fAM CEST\",1234\n45444.0833333,0\n",
        "period_end,a\n" T1 ",1.5\n" T2 ",1234\n2024-06-01T03:00Z,0\n",
        "time,a\n2024-05-01,1.5\n2024-06-01 00:10,1234\n" T2 ",0\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_hourly(with_series(*state, files[i]), NULL, 1.5, 1234, 0);
}

static void test_faults_name_line_and_cause(void **state)
{
    static const struct {
        const char *csv, *message;
    } rows[] = {
        {"", "c.csv:1: a series needs a header"},
        {"time,a\n", "c.csv:1: there are no rows"},
        {"time,b\n" T0 ",1\n", "c.csv:1: there is no column \"Z_1\""},
        {"time,a,a\n" T0 ",1,2\n", "are both named \"a\""},
        {"time,a\n" T1 ",1\n" T2 ",1\n", "c.csv:2: series c starts at " T1},
        {"time,a\n" T0 ",1\n" T1 ",1\n", "c.csv:3: series c ends at " T2},
        {"time,a\n" T1 ",1\n" T0 ",1\n" T2 ",1\n",
         "c.csv:3: the time " T0 " is earlier than that of line 2"},
        {"time,a\n" T0 ",1\n\n" T0 ",1\n", "c.csv:4: the time " T0 " is a duplicate of line 2"},
        {"time,a\nnoon,1\n", "c.csv:2: the time \"noon\" is not a date"},
        {"time,a\n01/06/2024,1\n02/06/2024,1\n",
         "c.csv:2: the time \"01/06/2024\" could have the day or the month first"},
        {"time,a\n31/05/2024,1\n06/13/2024,1\n",
         "c.csv:3: the time \"06/13/2024\" does not have the day first"},
        {"time,a\n" T0 ",1\n" T2 ",NaN\n", "c.csv:3: a is \"NaN\", which is not a number"},
        {"time,a\n" T0 ",1\n" T2 ",\n", "c.csv:3: a is empty within the run"},
        {"time,a\n" T0 ",1\n" T2 ",-3\n", "c.csv:3: a is -3, but carbon cannot be negative"},
        {"time,a\n" T0 ",1e13\n", "c.csv:2: a is 1e+13, but carbon cannot be so large"},
        {"time;a\n" T0 ";1.234\n", "c.csv:2: a is \"1.234\", which could be 1.234 or 1234"},
        {"time,a\n" T0 ",\"1,234\"\n", "c.csv:2: a is \"1,234\", which could be 1234 or 1.234"},
        {"time,a\n" T0 ",1,5\n", "c.csv:2: the row has 3 cells, but the table has 2 columns"},
        {"time,b,a\n" T0 ",1\n" T2 ",1,1\n", "c.csv:2: the row has 2 cells"},
        {"time,a\n" T0 ",\"1\n", "c.csv:2: a quote is never closed"},
        {"time,a,b\n" T0 ",1,\"x\ny\"\n" T2 ",\"1\"2,z\n", "c.csv:4: text follows a closing quote"},
        {"time,a\n" T0 ",1\nSource: us\n" T2 ",1\n",
         "c.csv:3: \"Source: us\" is not a row of the table"},
        {"time,a\n2024-06-01 00:00 CST,1\n", "a zone's name may have several meanings"},
        {"Time (local),a\n2024-06-01 00:00,1\n", "c.csv:2: the time \"2024-06-01 00:00\" is local"},
        {"time,time,a\n" T0 "," T1 ",1\n", "are both named \"time\""},
        {"date,time\n2024-06-01,0:00\n", "c.csv:1: there is no column of values"},
        {"version https://git-lfs.github.com/spec/v1\n", "c.csv: is a Git LFS pointer"},
        {"PK\3\4", "c.csv: is a workbook"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_refused(with_series(*state, rows[i].csv), NULL, rows[i].message);
}

static void test_series_keys(void **state)
{
    const char *path =
        with_series(*state, "time,a,b\n01/02/2020 00:00,1,10\n01/02/2020 01:00,2,20\n"
                            "01/02/2020 02:00,3,30\n01/02/2020 03:00,4,40\n");
    assert_hourly(path, SET("series.c.dateOrder=dayFirst", "series.c.from=2020-02-01"), 1, 2, 3);
    const char *const *keys =
        SET("series.c={file: c.csv, dateOrder: monthFirst, column: b, scale: 0.5,"
            " from: 2020-01-02T01:00:00Z, knownAhead: 12h}");
    assert_hourly(path, keys, 10, 15, 20);

    scenario *s = load_path(path, keys);
    const series *carbon = &s->sites[0].carbon_g_per_kwh;
    assert_near(carbon->known_ahead_s, 43200, 0);
    assert_near(series_at(carbon, JUNE_1_S - 1), 5, 0); /* Rows before the start are kept. */
    assert_true(isnan(series_at(carbon, JUNE_1_S - 3601)));
    assert_near(carbon->end_s, JUNE_1_S + 3 * 3600, 0);
    scenario_free(s);
}

static void test_gap_in_even_rows(void **state)
{
    arena *memory = arena_new();
    const char *csv = "time,a\n";
    for (int hour = 0; hour < 24; hour++)
        if (hour != 1)
            csv = arena_format(memory, "%s2024-06-01 %d:00,%d\n", csv, hour, hour + 100);
    const char *path = with_series(*state, csv);
    assert_refused(path, NULL, "c.csv:3: series c has a gap between " T0 " and " T2);
    assert_hourly(path, SET("series.c.maxGap=2h"), 100, 100, 102);
    assert_hourly(path, SET("series.c.from=" T2), 102, 103, 104); /* The gap is before the run. */
    arena_free(memory);
}

/* Each file has the hours from 23:00 UTC on, with the values 1 to 4. */
static void test_daylight_saving(void **state)
{
#define AUTUMN "series.c.from=2024-10-26T23:00Z"
#define SPRING "series.c.from=2024-03-30T23:00Z"
#define BERLIN "series.c.timeZone=Europe/Berlin"
    static const char autumn[] = "time,a\n2024-10-27 01:00,1\n2024-10-27 02:00,2\n"
                                 "2024-10-27 02:00,3\n2024-10-27 03:00,4\n";
    const char *path = with_series(*state, autumn);
    assert_hourly(path, SET(AUTUMN, BERLIN), 1, 2, 3);
    assert_refused(path, SET(AUTUMN), "c.csv:4: the time 2024-10-27T02:00:00Z is a duplicate");
    assert_refused(path, SET(AUTUMN), "repeated when the clocks go back, set the series' timeZone");
    assert_refused(path, SET("series.c.timeZone=Berlin"), "unknown time zone \"Berlin\"");

    with_series(*state, "time,a\n2024-03-31 00:00,1\n2024-03-31 01:00,2\n2024-03-31 02:00,3\n");
    assert_refused(path, SET(SPRING, BERLIN),
                   "c.csv:4: the time \"2024-03-31 02:00\" does not exist in Europe/Berlin");

    /* ENTSO-E's downloads, old and new, name their own zone. */
    with_series(*state, "\"MTU (CET/CEST)\",\"a\"\n"
                        "\"31.03.2024 00:00 - 31.03.2024 01:00\",\"1\"\n"
                        "\"31.03.2024 01:00 - 31.03.2024 02:00\",\"2\"\n"
                        "\"31.03.2024 02:00 - 31.03.2024 03:00\",\"\"\n"
                        "\"31.03.2024 03:00 - 31.03.2024 04:00\",\"3\"\n");
    assert_hourly(path, SET(SPRING), 1, 2, 3);
    with_series(*state, "MTU,a\n27.10.2024 01:00 - 27.10.2024 02:00 (CET/CEST),1\n"
                        "27.10.2024 02:00 - 27.10.2024 03:00 (CET/CEST),2\n"
                        "27.10.2024 02:00 - 27.10.2024 03:00 (CET/CEST),3\n");
    assert_hourly(path, SET(AUTUMN), 1, 2, 3);
    with_series(*state, "MTU (CET/CEST),Area,a\n"
                        "27/10/2024 01:00:00 - 27/10/2024 02:00:00 (CEST),BZN|NL,1\n"
                        "27/10/2024 02:00:00 (CEST) - 27/10/2024 02:00:00 (CET),BZN|NL,2\n"
                        "27/10/2024 02:00:00 (CET) - 27/10/2024 03:00:00,BZN|NL,3\n");
    assert_hourly(path, SET(AUTUMN), 1, 2, 3);
}

static void test_missing_values_hold_for_max_gap(void **state)
{
    const char *path = with_series(*state, "time,a\n" T0 ",5\n" T1 ",n/e\n" T2 ",\n");
    assert_refused(path, NULL,
                   "c.csv:3: a is \"n/e\", which is not a number; with the series' maxGap");
    assert_refused(path, SET("series.c.maxGap=2h"), "c.csv:4: a is empty within the run");
    assert_hourly(path, SET("series.c.maxGap=3h"), 5, 5, 5);
}

static void test_files_columns_and_peaks_by_site(void **state)
{
    const char *path = with_series(*state, "CET,Z_1-solar,Z_1-wind\n" T0 ",10,40\n");
    assert_hourly(path, SET("series.c.column='{zone}-wind'"), 40, 40, 40);
    assert_hourly(path, SET("series.c.column='{zone}-wind'", "series.c.peak={Z_1: 80}"), 0.5, 0.5,
                  0.5);
    assert_refused(path, SET("series.c.column=Z_1-wind", "series.c.peak={b: 1}"),
                   "the peak of series c has no entry for site a");

    scratch_write(*state, "a-Z_1.csv", "time,source,value\n" T0 ",meter,7\n");
    scratch_write(*state, "b-b.csv", "time,source,value\n" T0 ",meter,8\n");
    scenario *s =
        load_path(path, SET("series.c.file='{site}-{zone}.csv'", "siteDefaults.otherLoadW=c",
                            "sites=[{name: a, zone: Z_1}, {name: b}]"));
    assert_near(series_at(&s->sites[0].other_load_w, JUNE_1_S), 7, 0);
    assert_near(series_at(&s->sites[1].other_load_w, JUNE_1_S), 8, 0);
    assert_string_equal(s->inputs[2].path, "b-b.csv");
    scenario_free(s);
    assert_refused(path, SET("series.c.file='{site}.csv'"), "a.csv: cannot be opened");
}

static void test_doubts_become_notices(void **state)
{
#define DAYLIGHT_ONLY                                                                           \
    "time,a\n2024-05-31T14:00Z,1\n2024-05-31T15:00Z,1\n2024-05-31T16:00Z,1\n2024-05-31T17:00Z," \
    "1\n" T2 ",1\n"
    static const struct {
        const char *csv, *override, *notice;
    } rows[] = {
        {"time,a\n2024-06-01 00:00,1\n", NULL, "times without an offset, which are taken as UTC"},
        {"time,a\n2024-06-01 00:00,1\n", "series.c.timeZone=UTC", NULL},
        {"time (UTC+5.5),a\n2024-06-01 00:00,1\n", NULL, "taken as UTC"},
        {"time (Etc/GMT-1),a\n2024-06-01 00:00,1\n", NULL, "taken as UTC"},
        {DAYLIGHT_ONLY, NULL, "a row every 1 h, but line 5 holds for 9 h"},
        {DAYLIGHT_ONLY, "series.c.maxGap=9h", NULL},
        {"time (UTC),a\n2024-06-01 00:00,1\n", NULL, NULL},
        {"time,a\n" T0 ",1\n", "sites.a.grid.carbon=5", "series c has no effect"},
        {"time,a\n" T0 ",55\n", "sites.a.grid.renewableShare=c", "for percentages, set scale"},
        {"time,a\n" T0 ",55\n", "sites.a.solar={peakW: 90, series: c}", "a share of peakW"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        scenario *s = load_path(with_series(*state, rows[i].csv), SET(rows[i].override));
        assert_int_equal(s->notice_count, rows[i].notice != NULL);
        if (rows[i].notice)
            assert_contains(s->notices[0], rows[i].notice);
        scenario_free(s);
    }
}

static void test_rows_of_several_quantities_get_a_note(void **state)
{
#define ROW(clock, value, label) "2024-06-01T" clock "Z," value "," label "\n"
#define EVEN(a, b)       \
    ROW("00:00", "1", a) \
    ROW("01:00", "900", b) ROW("02:00", "1", a) ROW("03:00", "900", b) ROW("04:00", "1", a)
#define UNEVEN(a, b, c)  \
    ROW("00:00", "1", a) \
    ROW("00:07", "900", b) ROW("01:00", "1", a) ROW("01:19", "900", b) ROW("04:00", "1", c)
    static const char *const rows[][2] = {
        {"time,a,entity_id\n" EVEN("sensor.pv", "sensor.load"),
         "\"entity_id\" has both \"sensor.pv\" and, on line 3, \"sensor.load\""},
        {"time,a,Channel\n" EVEN("L1", "L2"), "\"Channel\" has both"},
        {"time,a,Messstelle\n" UNEVEN("Dach", "Haus", "Dach"), "\"Messstelle\" has both"},
        {"time,a,entity_id\n" UNEVEN("sensor.pv", "sensor.pv", "sensor.pv"), NULL},
        {"time,a,entity_id\n" EVEN("sensor.pv", ""), NULL},
        {"time,a,quality\n" EVEN("actual", "estimated"), NULL},
        {"time,a,remark\n" UNEVEN("fine", "windy", "cleaned"), NULL},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *note = rows[i][1];
        scenario *s = load_path(with_series(*state, rows[i][0]), NULL);
        assert_int_equal(s->notice_count, note != NULL);
        command_outcome run =
            scratch_run(*state, "inspect", scratch_write(*state, "d.csv", rows[i][0]));
        assert_int_equal(run.exit_status, 0);
        assert_int_equal(strstr(run.out, "has both") != NULL, note != NULL);
        if (note)
            assert_contains(s->notices[0], note);
        scenario_free(s);
    }
}

static void test_limits(void **state)
{
    size_t size = (size_t)66 << 20;
    char *text = memset(must_calloc(size + 1, 1), 'x', size);
    const char *path = with_series(*state, "");
    scratch_write(*state, "c.gz", text);
    assert_refused(path, SET("series.c.file=c.gz"), "more than the limit of 200 times its size");

    text[1] = '\n';
    text[((size_t)LINE_MIB_MAX << 20) + 3] = '\0';
    assert_refused(with_series(*state, text), NULL, "c.csv:2: the line is longer than the limit");

    char *at = stpcpy(text, "time");
    for (int column = 0; column < 20000; column++)
        at = stpcpy(at, ",a");
    for (int row = 0; row < 20000; row++)
        at = stpcpy(at, "\n1");
    assert_refused(with_series(*state, text), NULL, "more than the limit of 250000000 cells");
    free(text);
}

static void test_encodings_and_hashes(void **state)
{
    static const char csv[] = "time,a\n" T0 ",7\n";
    const char *path = with_series(*state, csv);
    scenario *s = load_path(path, SET("series.again={file: c.csv}"));
    assert_int_equal(s->input_count, 2);
    assert_string_equal(s->inputs[0].path, "s.yaml");
    assert_string_equal(s->inputs[1].sha256,
                        "9191ce5087c31778ce31d7421789baf7429e6e1505b35a78fa6f3daf656ed568");
    scenario_free(s);

    const char *packed = scratch_write(*state, "c.gz", csv);
    assert_hourly(path, SET("series.c.file=c.gz"), 7, 7, 7);
    assert_int_equal(truncate(packed, 30), 0);
    assert_refused(path, SET("series.c.file=c.gz"), "c.gz: the gzip data is cut short");

    FILE *utf16 = must_have(fopen(scratch_path(*state, "c.csv"), "wb"));
    fputs("\xff\xfe", utf16);
    for (const char *c = csv; *c; c++)
        fprintf(utf16, "%c%c", *c, 0);
    fclose(utf16);
    assert_hourly(path, NULL, 7, 7, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_files_as_users_have_them),
        scratch_test(test_faults_name_line_and_cause),
        scratch_test(test_series_keys),
        scratch_test(test_gap_in_even_rows),
        scratch_test(test_daylight_saving),
        scratch_test(test_missing_values_hold_for_max_gap),
        scratch_test(test_files_columns_and_peaks_by_site),
        scratch_test(test_doubts_become_notices),
        scratch_test(test_rows_of_several_quantities_get_a_note),
        scratch_test(test_limits),
        scratch_test(test_encodings_and_hashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
