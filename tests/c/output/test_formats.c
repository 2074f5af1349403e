#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output/figures.h"
#include "support/check.h"
#include "text/csv_writer.h"
#include "text/number_text.h"

static void test_numbers(void **state)
{
    (void)state;
    static const struct {
        double value;
        int decimals;
        const char *plain, *grouped;
    } rows[] = {
        {0, 2, "0", "0.00"},
        {-0.0004, 3, "0", "0.000"},
        {0.05, 3, "0.05", "0.050"},
        {100, 2, "100", "100.00"},
        {999.96, 1, "1000", "1,000.0"},
        {-1234567.891, 2, "-1234567.89", "-1,234,567.89"},
        {123456, 0, "123456", "123,456"},
        {1e-9, 9, "0.000000001", "0.000000001"},
        {12345678901.25, 9, "12345678901.25", "12,345,678,901.250000000"},
        {0x1p53 - 1, 0, "9007199254740991", "9,007,199,254,740,991"},
        {5000000000.999999, 6, "5000000000.999999", "5,000,000,000.999999"},
        {1e300, 9, "1.0000000000000001e+300", "1.0000000000000001e+300"},
        {NAN, 1, "", "n/a"},
        {INFINITY, 1, "", "n/a"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char text[NUMBER_SIZE];
        assert_int_equal(number_write(text, rows[i].value, rows[i].decimals),
                         strlen(rows[i].plain));
        assert_string_equal(text, rows[i].plain);
        assert_string_equal(number_grouped(rows[i].value, rows[i].decimals).text, rows[i].grouped);
    }
}

static void test_numbers_read_back_at_every_magnitude(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 50000; i++) {
        double value = (erand48(seed) - 0.5) * pow(10, i % 31 - 12);
        int decimals = i % (NUMBER_DECIMALS_MAX + 1);
        char text[NUMBER_SIZE];
        number_write(text, value, decimals);
        assert_near(strtod(text, NULL), value, 0.5 * pow(10, -decimals) + 4e-16 * fabs(value));
    }
}

static void test_durations(void **state)
{
    (void)state;
    assert_string_equal(number_duration(0).text, "0 s");
    assert_string_equal(number_duration(90).text, "1.5 min");
    assert_string_equal(number_duration(86400).text, "24 h");
    assert_string_equal(number_duration(14 * 86400).text, "14 d");
}

static void test_csv_text_stays_text(void **state)
{
    (void)state;
    static const struct {
        const char *text, *cell;
    } rows[] = {
        {"web-1", "web-1"},
        {"", ""},
        {"a,b", "\"a,b\""},
        {"say \"hi\"", "\"say \"\"hi\"\"\""},
        {"two\nlines", "\"two\nlines\""},
        {"=1+1", "'=1+1"},
        {"+1", "'+1"},
        {"@SUM(1,2)", "\"'@SUM(1,2)\""},
        {"-1+A1", "'-1+A1"},
        {"\t=1", "\"'\t=1\""},
        {"-1.5", "-1.5"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char written[64] = "";
        csv_writer csv = {.file = fmemopen(written, sizeof written, "w")};
        csv_put_text(&csv, rows[i].text);
        fclose(csv.file);
        assert_string_equal(written, rows[i].cell);
    }
}

static void assert_same(const char *name, double got, double want)
{
    if (isnan(want) ? !isnan(got) : !(fabs(got - want) < 1e-9))
        fail_msg("%s: %g, not %g", name, got, want);
}

static void test_savings(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double own, reference, without_pods;
        saving want; /* caused, saved, % of the total, % of what the pods cause */
    } rows[] = {
        {"better", 80, 100, 60, {20, 20, 20, 50}},
        {"worse", 110, 100, 60, {50, -10, -10, -25}},
        {"all zero", 0, 0, 0, {0, 0, NAN, NAN}},
        {"sites that earn", -30, -20, -60, {30, 10, NAN, 25}},
        {"pods that are paid to run", 40, 50, 60, {-20, 10, 20, NAN}},
        {"pods cause only rounding", 100, 100 + 1e-13, 100, {0, 0, 0, NAN}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        saving got = figures_of(&(run_result){.totals.money = rows[i].own},
                                &(run_result){.totals.money = rows[i].reference},
                                &(run_result){.totals.money = rows[i].without_pods})
                         .savings.money;
        assert_same(rows[i].name, got.caused, rows[i].want.caused);
        assert_same(rows[i].name, got.saved, rows[i].want.saved);
        assert_same(rows[i].name, got.saved_total_pct, rows[i].want.saved_total_pct);
        assert_same(rows[i].name, got.saved_caused_pct, rows[i].want.saved_caused_pct);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numbers),
        cmocka_unit_test(test_numbers_read_back_at_every_magnitude),
        cmocka_unit_test(test_durations),
        cmocka_unit_test(test_csv_text_stays_text),
        cmocka_unit_test(test_savings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
