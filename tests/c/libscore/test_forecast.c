#include <sunward/forecast.h>

#include "support/check.h"

enum { PRESENT = SW_HISTORY_SLOTS + 24, SLOTS = PRESENT + SW_HORIZON_SLOTS };

static float sun(size_t slot)
{
    return (float)fmax(-1000 * cos((double)slot * M_PI / 24), 0);
}

static void test_a_repeating_day_is_forecast_exactly(void **state)
{
    (void)state;
    float slots[SLOTS], forecast[SW_HORIZON_SLOTS];
    for (size_t i = 0; i < SLOTS; i++)
        slots[i] = i < PRESENT - 100 || i > PRESENT ? NAN : sun(i);
    static const sw_series_kind kinds[] = {SW_SERIES_SOLAR, SW_SERIES_DAILY, SW_SERIES_PRICE};
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        sw_history history = {slots, PRESENT + 1, PRESENT, sun(PRESENT)};
        assert_int_equal(sw_forecast(kinds[k], &history, forecast), SW_OK);
        for (size_t i = 0; i < SW_HORIZON_SLOTS; i++)
            assert_near(forecast[i], sun(PRESENT + i), 0.01);
    }
}

static void test_clouds_dim_the_day_and_leave_the_night_dark(void **state)
{
    (void)state;
    float slots[SLOTS], forecast[SW_HORIZON_SLOTS];
    for (size_t i = 0; i < SLOTS; i++)
        slots[i] = sun(i);
    assert_int_equal(
        sw_forecast(SW_SERIES_SOLAR, &(sw_history){slots, PRESENT + 1, PRESENT, 200}, forecast),
        SW_OK);
    assert_true(forecast[2] < 0.5 * sun(PRESENT + 2));
    assert_near(forecast[24], 0, 0);
    assert_true(forecast[48] > 850);
}

static void test_known_slots_are_used_and_no_others(void **state)
{
    (void)state;
    float slots[SLOTS], forecast[SW_HORIZON_SLOTS];
    for (size_t i = 0; i < SLOTS; i++)
        slots[i] = i <= PRESENT ? 50 : i <= PRESENT + 4 ? -10 : 9999;
    assert_int_equal(
        sw_forecast(SW_SERIES_PRICE, &(sw_history){slots, PRESENT + 5, PRESENT, 50}, forecast),
        SW_OK);
    assert_near(forecast[4], -10, 0);
    for (size_t i = 5; i < SW_HORIZON_SLOTS; i++)
        assert_true(forecast[i] > -10 && forecast[i] <= 50);
}

static void test_no_history_means_persistence(void **state)
{
    (void)state;
    float slot = NAN, forecast[SW_HORIZON_SLOTS];
    assert_int_equal(sw_forecast(SW_SERIES_WIND, &(sw_history){&slot, 1, 0, 7}, forecast), SW_OK);
    assert_near(forecast[SW_HORIZON_SLOTS - 1], 7, 0);
    assert_int_equal(sw_forecast(SW_SERIES_WIND, &(sw_history){&slot, 1, 0, NAN}, forecast),
                     SW_EINVAL);
    assert_int_equal(sw_forecast(SW_SERIES_WIND, &(sw_history){&slot, 1, 1, 7}, forecast),
                     SW_EINVAL);
}

/* The share follows weather with a period of 31 hours, which no usual day can tell. */
static void test_a_guide_foretells_carbon(void **state)
{
    (void)state;
    float share[SLOTS], carbon[SLOTS], plain[SW_HORIZON_SLOTS], guided[SW_HORIZON_SLOTS];
    for (size_t i = 0; i < SLOTS; i++) {
        share[i] = (float)(0.5 + 0.4 * sin((double)i * M_PI / 31));
        carbon[i] = 500 - 400 * share[i];
    }
    sw_history history = {carbon, PRESENT + 1, PRESENT, carbon[PRESENT]};
    sw_history guide = {share, PRESENT + 49, PRESENT, share[PRESENT]};
    assert_int_equal(sw_forecast(SW_SERIES_DAILY, &history, plain), SW_OK);
    assert_int_equal(sw_forecast_guided(SW_SERIES_DAILY, &history, &guide, guided), SW_OK);
    double worst_plain = 0;
    for (size_t i = 0; i < 46; i++) {
        assert_near(guided[i], carbon[PRESENT + i], 2);
        worst_plain = fmax(worst_plain, fabsf(plain[i] - carbon[PRESENT + i]));
    }
    assert_true(worst_plain > 100);
}

/* The mean error over the next day, as a share of that without the guide. */
static double guided_error(const float *carbon, const float *share)
{
    float plain[SW_HORIZON_SLOTS], guided[SW_HORIZON_SLOTS];
    sw_history history = {carbon, PRESENT + 1, PRESENT, carbon[PRESENT]};
    sw_history guide = {share, PRESENT + 49, PRESENT, share[PRESENT]};
    assert_int_equal(sw_forecast(SW_SERIES_DAILY, &history, plain), SW_OK);
    assert_int_equal(sw_forecast_guided(SW_SERIES_DAILY, &history, &guide, guided), SW_OK);
    double plain_error = 0, error = 0;
    for (size_t i = 0; i < 48; i++) {
        plain_error += fabsf(plain[i] - carbon[PRESENT + i]);
        error += fabsf(guided[i] - carbon[PRESENT + i]);
    }
    return error / plain_error;
}

/* Carbon has three parts: weather that the share tells, demand that repeats each day, and a swell
 * of 17 hours that nothing foretells. */
static void test_a_guide_keeps_the_daily_shape_that_it_does_not_explain(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double weather, demand, swell;
        size_t unseen; /* The oldest slots. */
        double error_max;
    } rows[] = {
        {"demand alone", 0, 60, 10, 0, 1.2},
        {"demand and weather", 100, 60, 10, 0, 0.25},
        {"weather alone", 100, 0, 10, 0, 0.25},
        {"five days of history", 100, 60, 10, PRESENT - 5 * 48, 0.25},
    };
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        float share[SLOTS], carbon[SLOTS];
        for (size_t i = 0; i < SLOTS; i++) {
            double turn = (double)i * M_PI;
            share[i] = (float)(0.5 + 0.4 * sin(turn / 31));
            carbon[i] = i < rows[row].unseen ? NAN
                                             : (float)(400 - rows[row].weather * sin(turn / 31) +
                                                       rows[row].demand * sin(turn / 24) +
                                                       rows[row].swell * sin(turn / 17));
        }
        double error = guided_error(carbon, share);
        if (!(error <= rows[row].error_max))
            fail_msg("%s: %g of the plain forecast's error", rows[row].name, error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_repeating_day_is_forecast_exactly),
        cmocka_unit_test(test_clouds_dim_the_day_and_leave_the_night_dark),
        cmocka_unit_test(test_known_slots_are_used_and_no_others),
        cmocka_unit_test(test_no_history_means_persistence),
        cmocka_unit_test(test_a_guide_foretells_carbon),
        cmocka_unit_test(test_a_guide_keeps_the_daily_shape_that_it_does_not_explain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
