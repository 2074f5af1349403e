/* Numbers, timestamps and names. */
#include <stdio.h>
#include <stdlib.h>

#include "loading.h"
#include "text/csv_writer.h"
#include "text/names.h"
#include "text/number.h"
#include "text/timestamp.h"

static void test_timestamp_spellings(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double after_midnight_s;
    } rows[] = {
        {"2024-06-01", 0},
        {"2024-06-01T14:30:00Z", 52200},
        {"2024-06-01 14:30", 52200},
        {"2024-06-01T14:30:00.250Z", 52200.25},
        {"2024-06-01T16:30:00+02:00", 52200},
        {"2024-06-01 09:00:00-0530", 52200},
        {"2024-06-01 15:30:00+01", 52200},
        {"2024/6/1 14:30:00 UTC", 52200},
        {"20240601T143000Z", 52200},
        {"2024060114", 50400},
        {"202406011430", 52200},
        {"2024-06-01 16:30 (CEST)", 52200},
        {"1 Jun 2024 2:30 PM", 52200},
        {"June 1st, 2024, 12:00 AM", 0},
        {"01-Jun-24 12:00 pm", 43200},
        {"Sat, 01 Jun 2024 14:30:00 GMT", 52200},
        {"2024-05-31T24:00:00Z", 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double time_s = NAN;
        if (!timestamp_parse(rows[i].text, &time_s) ||
            time_s != JUNE_1_S + rows[i].after_midnight_s)
            fail_msg("%s gave %.3f", rows[i].text, time_s - JUNE_1_S);
    }
}

static void test_timestamp_refusals(void **state)
{
    (void)state;
    static const char *const texts[] = {"",
                                        "2024",
                                        "2024-06",
                                        "1701010100",
                                        "2023-02-29",
                                        "2100-02-29",
                                        "2024-13-01",
                                        "2024-06-31",
                                        "01/06/2024",
                                        "2024-06-01T25:00:00Z",
                                        "2024-06-01 12:60",
                                        "2024-06-01 13:00 PM",
                                        "2024-06-01 12:00 CST",
                                        "2024-06-01T12:00:00+99:00",
                                        "2024-06-01T12:00:00Zx",
                                        "0000-01-01",
                                        "9999-12-31 22:59-06",
                                        "2024-06-01-12"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        double time_s;
        if (timestamp_parse(texts[i], &time_s))
            fail_msg("\"%s\" was read as %s", texts[i], timestamp_format(time_s).text);
    }
}

static void test_timestamps_agree_with_the_c_library(void **state)
{
    (void)state;
    for (int64_t time_s = -62135596800; time_s < 253402300800; time_s += 7777777) {
        double read_s = NAN;
        assert_true(timestamp_parse(timestamp_format((double)time_s).text, &read_s));
        assert_near(read_s, (double)time_s, 0);
    }
    assert_string_equal(timestamp_format(JUNE_1_S + 0.5).text, "2024-06-01T00:00:00.500Z");
    assert_string_equal(timestamp_format(JUNE_1_S - 1e-4).text, "2024-06-01T00:00:00Z");
    assert_string_equal(timestamp_format(NAN).text, "invalid");
}

static void test_numbers_equal_strtod(void **state)
{
    (void)state;
    for (int i = 1; i < 20000; i++) {
        char text[64];
        snprintf(text, sizeof text, i % 7 ? "%.*f" : "%.*e", i % 18, sin(i) * pow(10, i % 9));
        double number = NAN;
        if (!number_parse(text, &number) || number != strtod(text, NULL))
            fail_msg("%s gave %.17g", text, number);
    }
    static const char *const refused[] = {"", "-", ".", "nan", "inf", "0x10", "1e999", "1e", "1 "};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(number_parse(refused[i], &(double){0}));
}

static void test_local_numbers(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double with_point, with_comma; /* 0 where that mark is impossible. */
    } rows[] = {
        {"12", 12, 12},
        {"1.5", 1.5, 0},
        {"1,5", 0, 1.5},
        {"1.234", 1.234, 1234},
        {"1,234", 1234, 1.234},
        {"0,234", 0, 0.234},
        {"1234,567", 0, 1234.567},
        {"1,234.5", 1234.5, 0},
        {"-1.234,5", 0, -1234.5},
        {"1 234,5", 0, 1234.5},
        {"1'234'567", 1234567, 1234567},
        {"\u22122,5e1", 0, -25},
        {"1,23,4", 0, 0},
        {"1.2.2024", 0, 0},
        {"12 34", 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double with_point, with_comma;
        decimal_marks marks = number_parse_local(rows[i].text, &with_point, &with_comma);
        if ((marks & MARK_POINT ? with_point : 0) != rows[i].with_point ||
            (marks & MARK_COMMA ? with_comma : 0) != rows[i].with_comma)
            fail_msg("%s was misread", rows[i].text);
    }
}

static void test_kubernetes_names(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        bool label_value, dns_name, dns_label;
    } rows[] = {
        {"eu-west-1", true, true, true}, {"a.b", true, true, false},
        {"DE_LU", true, false, false},   {"a.-b", true, false, false},
        {"a-", false, false, false},     {"", false, false, false},
        {"a b", false, false, false},    {"k\u00f6ln", false, false, false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (is_label_value(rows[i].name) != rows[i].label_value ||
            is_dns_name(rows[i].name) != rows[i].dns_name ||
            is_dns_label(rows[i].name) != rows[i].dns_label)
            fail_msg("\"%s\" was misjudged", rows[i].name);
}

static void test_disguised_formulas_and_comments_stay_text(void **state)
{
    (void)state;
    char written[64] = "";
    csv_writer csv = {.file = fmemopen(written, sizeof written, "w")};
    csv_put_text(&csv, "#1");
    csv_put_text(&csv, " =1+1");
    csv_put_text(&csv, "\uff1d1");
    fclose(csv.file);
    assert_string_equal(written, "\"#1\",' =1+1,'\uff1d1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_timestamp_spellings),
        cmocka_unit_test(test_timestamp_refusals),
        cmocka_unit_test(test_timestamps_agree_with_the_c_library),
        cmocka_unit_test(test_numbers_equal_strtod),
        cmocka_unit_test(test_local_numbers),
        cmocka_unit_test(test_disguised_formulas_and_comments_stay_text),
        cmocka_unit_test(test_kubernetes_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
