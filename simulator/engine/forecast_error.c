#include "engine/forecast_error.h"

#include "base/units.h"
#include "books/site_feed.h"

static const double leads_s[FORECAST_LEAD_COUNT] = {HOUR_S, 3 * HOUR_S, 12 * HOUR_S, 24 * HOUR_S};

typedef struct {
    double forecast, persistence;
    size_t count;
} error_sums;

static void judge(const scenario *s, size_t site, const sw_site *state,
                  error_sums sums[SW_SIGNAL_COUNT][FORECAST_LEAD_COUNT])
{
    for (size_t lead = 0; lead < FORECAST_LEAD_COUNT; lead++) {
        double then_s = state->time_s + leads_s[lead], actual[SW_SIGNAL_COUNT];
        if (then_s >= s->start_s + s->duration_s)
            break;
        site_signals(&s->sites[site], then_s, actual);
        for (sw_signal signal = 0; signal < SW_SIGNAL_COUNT; signal++) {
            if (!state->forecasts[signal])
                continue;
            double predicted = state->forecasts[signal][(size_t)(leads_s[lead] / SW_SLOT_S)];
            sums[signal][lead].forecast += fabs(predicted - actual[signal]);
            sums[signal][lead].persistence += fabs(state->signals[signal] - actual[signal]);
            sums[signal][lead].count++;
        }
    }
}

size_t forecast_errors(const scenario *s, forecast_error rows[FORECAST_ERRORS_MAX])
{
    error_sums sums[SW_SIGNAL_COUNT][FORECAST_LEAD_COUNT] = {0};
    site_feed *feed = site_feed_new(s, true);
    size_t steps_per_hour = (size_t)ceil(HOUR_S / s->step_s);
    for (size_t site = 0; site < s->site_count; site++)
        for (size_t step = 0; step < s->step_count; step += steps_per_hour) {
            sw_site state = site_feed_state(feed, site, step, NULL);
            judge(s, site, &state, sums);
        }
    site_feed_free(feed);

    size_t count = 0;
    for (sw_signal signal = 0; signal < SW_SIGNAL_COUNT; signal++)
        for (size_t lead = 0; lead < FORECAST_LEAD_COUNT; lead++) {
            const error_sums *sum = &sums[signal][lead];
            if (sum->count)
                rows[count++] =
                    (forecast_error){signal, leads_s[lead], sum->forecast / (double)sum->count,
                                     sum->persistence / (double)sum->count};
        }
    return count;
}
