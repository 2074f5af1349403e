/* Made-up rows in the layouts that meters, markets and weather services export. */
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/units.h"
#include "loading.h"
#include "text/timestamp.h"

#define BERLIN ", timeZone: Europe/Berlin"
#define CHICAGO ", timeZone: America/Chicago"
#define HELSINKI ", timeZone: Europe/Helsinki"
#define STARTS "2025-06-20 00:00,1\n2025-06-20 01:00,2\n2025-06-20 02:00,3\n"
#define ENDS "2025-06-20 01:00,1\n2025-06-20 02:00,2\n2025-06-20 03:00,3\n"
#define EPW_TITLES                                                                        \
    "LOCATION,Testville,,XYZ,made up,000000,40.0,-105.0,-7.0,1600\nDESIGN CONDITIONS,0\n" \
    "COMMENTS 1,\"a, b\"\nDATA PERIODS,1,1,Data,Sunday, 1/ 1,12/31\n"
#define EPW_ROW(date_and_hour, ghi)                                                             \
    date_and_hour ",60,?9?9E0,20.5,5,40,83000,0,0,300," ghi ",0,0,0,0,0,0,180,3.1,0,0,16,77777" \
                  ",9,999999999,10,0.1,0,88,0.2,0,1\n"

static const char *write_scenario(scratch *dir, const char *csv, const char *start,
                                  const char *duration, const char *keys)
{
    scratch_write(dir, "c.csv", csv);
    char *yaml = must_format("start: %s\nduration: %s\nstep: 1h\n"
                             "series: {c: {file: c.csv, scale: 1, column: %s}}\n"
                             "sites: [{name: a, grid: {price: c}}]\n",
                             start, duration, keys);
    const char *path = scratch_write(dir, "s.yaml", yaml);
    free(yaml);
    return path;
}

/* In each, the three hours from `start` have the means 1, 2 and 3. */
static void test_layouts(void **state)
{
    static const struct {
        const char *name, *start, *keys, *csv;
    } rows[] = {
        {"Home Assistant", "2025-06-20T00:00Z", "state, maxGap: 1h",
         "entity_id,state,last_changed\ns.p,1,2025-06-20T00:00:00.000Z\n"
         "s.p,unavailable,2025-06-20T00:20:00.000Z\ns.p,2,2025-06-20T01:00:00.000Z\n"
         "s.p,3,2025-06-20T02:00:00.000Z\ns.p,unknown,2025-06-20T03:00:00.000Z\n"},
        {"Green Button", "2025-06-20T00:00-05:00", "USAGE" CHICAGO,
         "Name,A CUSTOMER\nAddress,\"1 Elm St, Town\"\nAccount Number,123\n\n"
         "TYPE,DATE,START TIME,END TIME,USAGE,UNITS,COST,NOTES\n"
         "Electric usage,2025-06-20,00:00,00:59,1,kWh,$0.10,\n"
         "Electric usage,2025-06-20,01:00,01:59,2,kWh,$0.20,\n"
         "Electric usage,2025-06-20,02:00,02:59,3,kWh,$0.30,\n"},
        {"Nord Pool, as the clocks go back", "2024-10-27T00:00Z", "SE3 Price" BERLIN,
         "Delivery Start (CET);Delivery End (CET);SE3 Price (EUR)\n"
         "27.10.2024 02:00:00;27.10.2024 02:00:00;1\n27.10.2024 02:00:00;27.10.2024 03:00:00;2\n"
         "27.10.2024 03:00:00;27.10.2024 04:00:00;3\n"},
        {"newest first, as the clocks go back", "2024-10-27T00:00Z", "a" BERLIN,
         "time,a\n2024-10-27 03:00,3\n2024-10-27 02:00,2\n2024-10-27 02:00,1\n"},
        {"UTC whatever the key says", "2025-06-20T00:00Z", "a" BERLIN,
         "HourUTC,a\n2025-06-20 00:00,1\n2025-06-20 01:00,2\n2025-06-20 02:00,3\n"},
        {"a chosen time column", "2025-06-20T00:00Z", "a, timeColumn: valid",
         "time,valid,a\n2025-01-01,1750377600,1\n2025-01-01,1750381200,2\n2025-01-01,1750384800,"
         "3\n"},
        {"an end's name in capitals", "2025-06-20T00:00Z", "a",
         "INTERVALENDTIME_GMT,a\n2025-06-20 01:00,1\n2025-06-20 02:00,2\n2025-06-20 03:00,3\n"},
        {"an end named To", "2025-06-20T00:00Z", "a",
         "DateTo (UTC),a\n2025-06-20 01:00,1\n2025-06-20 02:00,2\n2025-06-20 03:00,3\n"},
        {"an end named in French", "2025-06-20T00:00Z", "a",
         "Date de fin,a\n2025-06-20 01:00,1\n2025-06-20 02:00,2\n2025-06-20 03:00,3\n"},
        {"a to that names no end", "2025-06-20T00:00Z", "a",
         "Time converted to UTC,a\n2025-06-20 00:00,1\n2025-06-20 01:00,2\n2025-06-20 02:00,3\n"},
        {"a to before a bracket", "2025-06-20T00:00Z", "a", "Time converted to (UTC),a\n" STARTS},
        {"Finland's clock", "2025-06-20T00:00+03:00", "a" HELSINKI, "Time FIN,a\n" STARTS},
        {"Finland's date", "2025-06-20T00:00+03:00", "a" HELSINKI, "Date (FIN),a\n" STARTS},
        {"a French end in capitals", "2025-06-20T00:00Z", "a", "DATE_FIN,a\n" ENDS},
        {"an end with a from", "2025-06-20T00:00Z", "a", "Period end (from meter),a\n" ENDS},
        {"an end with a van", "2025-06-20T00:00Z", "a", "Einde van interval,a\n" ENDS},
        {"an end that mentions a start", "2025-06-20T00:00Z", "a",
         "Hour ending (starting at 1),a\n" ENDS},
        {"a start that mentions an end", "2025-06-20T00:00Z", "a",
         "Start (end excluded),a\n" STARTS},
        {"a UTC time of day beside a local date", "2025-06-20T01:00+02:00", "a" BERLIN,
         "Date,Time,UTC Time,a\n2025-06-20,01:00,23:00,1\n2025-06-20,02:00,00:00,2\n"
         "2025-06-20,03:00,01:00,3\n"},
        {"a UTC time of day beside a whole time", "2025-06-20T01:00+02:00", "a" BERLIN,
         "Time,UTC Time,a\n2025-06-20 01:00,23:00,1\n2025-06-20 02:00,00:00,2\n"
         "2025-06-20 03:00,01:00,3\n"},
        {"UTC beside local time", "2025-06-20T00:00Z", "a",
         "Local Time,UTC Time,a\nx,2025-06-20 00:00,1\nx,2025-06-20 01:00,2\nx,2025-06-20 "
         "02:00,3\n"},
        {"an offset that is not UTC", "2025-06-20T00:00-05:00", "a" CHICAGO,
         "Time (UTC\u221205:00),a\n2025-06-20 00:00,1\n2025-06-20 01:00,2\n2025-06-20 02:00,3\n"},
        {"a name that only looks like an end's", "2025-06-20T00:00Z", "a",
         "CalendarDate,a\n2025-06-20 00:00,1\n2025-06-20 01:00,2\n2025-06-20 02:00,3\n"},
        {"an end's name overruled", "2025-06-20T00:00Z", "a, stamps: start",
         "end,a\n2025-06-20 00:00,1\n2025-06-20 01:00,2\n2025-06-20 02:00,3\n"},
        {"a day that runs to 24:00", "2025-06-20T21:00Z", "a",
         "date,time,a\n2025-06-20,22:00,1\n2025-06-20,23:00,2\n2025-06-20,24:00,3\n"},
        {"ends whose interval changes", "2025-06-20T00:00Z", "a",
         "end,a\n2025-06-19 23:00,9\n2025-06-20 00:00,9\n2025-06-20 01:00,1\n2025-06-20 02:00,2\n"
         "2025-06-20 02:20,1\n2025-06-20 02:40,3\n2025-06-20 03:00,5\n"},
        {"hours that end, in spring", "2025-03-09T00:00-06:00", "a" CHICAGO,
         "DeliveryDate,HourEnding,a\n2025-03-09,01:00,1\n2025-03-09,02:00,2\n2025-03-09,04:00,3\n"},
        {"hours that end, in autumn", "2025-11-02T00:00-05:00", "a" CHICAGO,
         "DeliveryDate,HourEnding,a\n2025-11-02,01:00,1\n2025-11-02,02:00,2\n2025-11-02,02:00,3\n"},
        {"hours counted to 25", "2024-10-27T21:00+01:00", "a" BERLIN,
         "Data;Ora;a\n27/10/2024;23;1\n27/10/2024;24;2\n27/10/2024;25;3\n"},
        {"hours counted to 23", "2024-03-31T00:00+01:00", "a, stamps: end" BERLIN,
         "date,zone,hour,a\n2024-03-31,x,1,1\n2024-03-31,x,2,2\n2024-03-31,x,3,3\n"},
        {"the repeated hour as 25", "2025-11-02T01:00-05:00", "a" CHICAGO,
         "OPR_DT,OPR_HR,a\n2025-11-02,1,9\n2025-11-02,2,1\n2025-11-02,25,2\n2025-11-02,3,3\n"},
        {"dates and hours as numbers", "2025-06-20T00:00Z", "a",
         "Delivery Date,Hour Ending,a\n20250620,1.0,1\n20250620,2.0,2\n45828,3.0,3\n"},
        {"hours from 0", "2025-06-20T00:00Z", "a",
         "Year,Month,Day,Hour,a\n2025,6,20,0,1\n2025,6,20,1,2\n2025,6,20,2,3\n"},
        {"an hour that is a value", "2025-06-20T00:00Z", "a",
         "time,hour,a\n2025-06-20 00:00,2,1\n2025-06-20 01:00,3,2\n2025-06-20 02:00,4,3\n"},
        {"intervals with a bare dash", "2025-06-20T00:00Z", "a",
         "date,time,a\n2025-06-20,00:00-01:00,1\n2025-06-20,01:00-02:00,2\n2025-06-20,02:00-03:00,"
         "3\n"},
        {"a title as wide as the header", "2025-06-20T00:00Z", "Leistung",
         "Anlage;Dach\nZeitpunkt;Leistung\n20.06.2025 00:00;1\n20.06.2025 01:00;2\n"
         "20.06.2025 02:00;3\nSumme;6\nMax;3\n"},
        {"a table of titles", "2025-06-20T00:00Z", "a",
         "Start date,Meter,End date\n2025-06-20,7,2025-06-21\nWhen,a\n2025-06-20 00:00,1\n"
         "2025-06-20 01:00,2\n2025-06-20 02:00,3\nSource: us, and them, 2025\n"},
        {"an inverter's row of formats", "2025-06-01T00:00Z", "PV",
         "Date and time,PV\n[dd.MM.yyyy HH:mm],[Wh]\n01.06.2025 00:00,1\n01.06.2025 01:00,2\n"
         "01.06.2025 02:00,3\n"},
        {"PVGIS", "2025-01-31T22:00Z", "G(h)",
         "Latitude (decimal degrees): 48.000\nmonth,year\n1,2018\n2,2007\ntime(UTC),T2m,G(h)\n"
         "20180131:2200,0.5,1\n20180131:2300,0.4,2\n20070201:0000,0.3,3\n\n"
         "T2m: air temperature (degree Celsius)\n\nPVGIS, 2001-2025\n"},
        {"months from several years", "2025-01-31T22:00Z", "a",
         "time,a\n2007-01-31T22:00Z,1\n2007-01-31T23:00Z,2\n2018-02-01T00:00Z,3\n"},
        {"TMY3, over the new year", "2024-12-31T22:00-07:00", "GHI",
         "000000,\"TESTVILLE\",CO,-7.0,40.0,-105.0,1600\n"
         "Date (MM/DD/YYYY),Time (HH:MM),GHI (W/m^2),GHI source\n01/01/1988,01:00,3,?\n"
         "01/01/1988,02:00,9,1\n01/01/1988,03:00,9,1\n01/01/1988,04:00,9,1\n"
         "12/31/1995,22:00,9,1\n12/31/1995,23:00,1,1\n12/31/1995,24:00,2,1\n"},
        {"TMY3 below a title", "2025-01-01T00:00-07:00", "GHI",
         "Our roof,,,\n000000,TESTVILLE,CO,-7.0,40.0,-105.0,1600\n"
         "Date (MM/DD/YYYY),Time (HH:MM),GHI "
         "(W/m^2)\n01/01/1988,01:00,1\n01/01/1988,02:00,2\n01/01/1988,03:00,3\n"},
        {"EPW below a spreadsheet's line", "2025-06-20T10:00-07:00", "GHI",
         "sep=,\n" EPW_TITLES EPW_ROW("1991,6,20,11", "1") EPW_ROW("1991,6,20,12", "2")
             EPW_ROW("1991,6,20,13", "3")},
        {"EPW", "2025-06-20T10:00-07:00", "GHI",
         EPW_TITLES EPW_ROW("1991,6,20,11", "1") EPW_ROW("1991,6,20,12", "2")
             EPW_ROW("1991,6,20,13", "3")},
        {"PVWatts, which keeps standard time", "2025-06-20T00:00-06:00", "AC System Output" CHICAGO,
         "\"Requested Location\",\"Testville\"\n\"DC System Size (kW)\",\"4\"\n\n"
         "\"Month\",\"Day\",\"Hour\",\"AC System Output (W)\"\n\"6\",\"20\",\"0\",\"1\"\n"
         "\"6\",\"20\",\"1\",\"2\"\n\"6\",\"20\",\"2\",\"3\"\n\"Totals\",\" \",\" \",\"6\"\n"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        scenario *s =
            load_path(write_scenario(*state, rows[i].csv, rows[i].start, "3h", rows[i].keys), NULL);
        for (int hour = 0; hour < 3; hour++) {
            double from_s = s->start_s + hour * HOUR_S;
            double mean = series_mean(&s->sites->price_per_mwh, from_s, from_s + HOUR_S);
            if (!(fabs(mean - (hour + 1)) < 1e-9))
                fail_msg("%s: hour %d has %g", rows[i].name, hour, mean);
        }
        scenario_free(s);
    }
}

static void test_refusals(void **state)
{
    static const struct {
        const char *keys, *csv, *message;
    } rows[] = {
        {"a", "date,hour,a\n2025-06-20,1,1\n2025-06-20,2,1\n",
         "from 0 or from 1; set the series' stamps"},
        {"a", "date,hour,a\n2025-06-20,24,1\n2025-06-20,25,1\n", "c.csv:3: only the day on which"},
        {"a", "date,hour,a\n2025-06-20,0,1\n2025-06-20,26,1\n",
         "c.csv:3: hour must be a whole number"},
        {"a", "Settlement Date,Settlement Period,a\n2025-06-20,1,1\n2025-06-20,2,1\n",
         "c.csv:3: the date is a duplicate of line 2, and the rows have no time of day"},
        {"Power", ";Yield;Power\n;Counter;Analog\ndd.MM.yyyy HH:mm;kWh;kW\n20.06.2025 00:00;7;1\n",
         "of a header with several rows, keep only the names and the units"},
        {"Pac", "Time;Yield;Pac\n;Counter;Analog\n;kWh;kW\n20.06.2025 00:00;7;1\n",
         "c.csv:3: the row has no time and no number"},
        {"state",
         "entity_id,state,last_changed\ns.p,1,2025-06-20T00:00Z\ns.q,2,2025-06-20T00:00Z\n",
         "column \"entity_id\" has both \"s.p\" and, on line 3, \"s.q\""},
        {"a, stamps: middle", "time,a\n", "stamps must be start or end"},
        {"a, timeColumn: when", "time,a\n2025-06-20,1\n", "a header with a \"when\" column"},
        {"a", "end,a\n2025-06-20 01:00,1\n", "one row does not show how long"},
        {"a",
         "start,end,a\n2025-06-20 00:00,2025-06-20 01:00,1\n2025-06-20 02:00,2025-06-20 03:00,1\n",
         "c.csv:3: series c has a gap"},
        {"a", "time,a\n2025-06-20 00:00,1\n2025-06-20 02:00,1\n2025-06-2",
         "c.csv:4: \"2025-06-2\" is not a row"},
        {"a", "time,a\n2025-06-20 00:00,1\n2025-06-20 02:00,1\nnoon,1\n",
         "c.csv:4: the time \"noon\""},
        {"a", "time,a\n2025-06-20 00:00,1\nSource: us\n2025-06-20 02:00,1\n",
         "c.csv:3: \"Source: us\""},
        {"a", "Month,Day,Hour,a\n1,1,0,1\n1,1,1,1\n", "no rows for the days of the run"},
        {"GHI", EPW_TITLES EPW_ROW("1991,6,20,8", "1") EPW_ROW("1991,6,20,9", "1"), "starts at"},
        {"GHI, timeZone: UTC",
         EPW_TITLES EPW_ROW("1991,6,20,1", "1") EPW_ROW("1991,6,20,2", "9999")
             EPW_ROW("1991,6,20,3", "1"),
         "c.csv:6: GHI (W/m2) is empty"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_refused(write_scenario(*state, rows[i].csv, "2025-06-20", "3h", rows[i].keys), NULL,
                       rows[i].message);
}

/* Hours, then quarter hours, of which one may be missing. */
static void test_an_interval_that_changes(void **state)
{
    for (int has_gap = 0; has_gap < 2; has_gap++) {
        arena *memory = arena_new();
        const char *csv = "time,a\n";
        for (int quarter = 0; quarter < 96; quarter += quarter < 16 ? 4 : 1)
            if (!has_gap || quarter != 40)
                csv = arena_format(memory, "%s%s,1\n", csv,
                                   timestamp_format(JUNE_1_S + quarter * 900.0).text);
        const char *path = write_scenario(*state, csv, "2024-06-01", "1d", "a");
        if (has_gap)
            assert_refused(path, NULL, "a gap between 2024-06-01T09:45:00Z and");
        else
            scenario_free(load_path(path, NULL));
        arena_free(memory);
    }
}

static void test_a_typical_year_repeats_for_a_long_run(void **state)
{
    char *csv = must_calloc(8761, 20), *end = stpcpy(csv, "Month,Day,Hour,a\n");
    for (int hour = 0; hour < 8760; hour++) {
        calendar_date date = calendar_date_at((double)hour * HOUR_S);
        end += sprintf(end, "%d,%d,%d,%d\n", date.month, date.day, hour % 24, hour);
    }
    scenario *s = load_path(write_scenario(*state, csv, "2023-12-30", "800d", "a"), NULL);
    static const struct {
        const char *time;
        double hour;
    } rows[] = {{"2023-12-17T00:00Z", 350 * 24},
                {"2024-02-28T05:00Z", 58 * 24 + 5},
                {"2024-02-29T05:00Z", 58 * 24 + 5},
                {"2024-03-01T00:00Z", 59 * 24},
                {"2026-01-01T01:00Z", 1}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double time_s = NAN;
        assert_true(timestamp_parse(rows[i].time, &time_s));
        assert_near(series_at(&s->sites->price_per_mwh, time_s), rows[i].hour, 0);
    }
    scenario_free(s);
    free(csv);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_layouts),
        scratch_test(test_refusals),
        scratch_test(test_an_interval_that_changes),
        scratch_test(test_a_typical_year_repeats_for_a_long_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
