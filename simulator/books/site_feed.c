#include "books/site_feed.h"

#include <stdlib.h>
#include <string.h>

#include <sunward/storage_forecast.h>

#include "base/memory.h"
#include "books/site_limit.h"
#include "books/site_series.h"

enum { HORIZON_S = SW_HORIZON_SLOTS * SW_SLOT_S };

typedef struct {
    float slots[SW_HORIZON_SLOTS], quarters[SW_HORIZON_QUARTERS];
} forecast_values;

struct site_feed {
    const scenario *scenario;
    bool for_stores;
    double first_slot_s;
    size_t slot_count;
    /* [site * SITE_SERIES_COUNT + series]: its value at each slot's start. NULL for constants, and
     * throughout if there are to be no forecasts. */
    float **samples;
    bool *may_have_quarters; /* Likewise. It spares looking for them in hourly data at each step. */
    limit_watch *limits;     /* By site. */
    forecast_values of_series[SITE_SERIES_COUNT], of_signal[SW_SIGNAL_COUNT];
};

static double first_slot_for(double time_s)
{
    return (floor(time_s / SW_SLOT_S) - SW_HISTORY_SLOTS) * SW_SLOT_S;
}

static float *sample(const site_feed *feed, site_series part)
{
    if (series_is_constant(part.source) || part.scale == 0)
        return NULL;
    float *samples = must_calloc(feed->slot_count, sizeof *samples);
    for (size_t slot = 0; slot < feed->slot_count; slot++)
        samples[slot] = (float)value_at(&part, feed->first_slot_s + (double)slot * SW_SLOT_S);
    return samples;
}

static bool may_have_quarters(const site_feed *feed, site_series part, const float *samples)
{
    if (!samples || part.source->known_ahead_s == 0)
        return false;
    for (size_t slot = 0; !feed->scenario->live && slot < feed->slot_count; slot++) {
        double middle_s = feed->first_slot_s + (double)slot * SW_SLOT_S + SW_QUARTER_S;
        if (islessgreater((float)value_at(&part, middle_s), samples[slot]))
            return true;
    }
    return feed->scenario->live;
}

/* NaN where it is not known. A number that stands in for the present is neither history nor
 * forecast. */
static float known_value(const site_series *part, double time_s, double now_s)
{
    series source = *part->source;
    if (source.fallback && series_is_constant(source.fallback))
        source.fallback = NULL;
    return (float)(part->scale * series_known_at(&source, time_s, now_s));
}

/* A live run has no end, so its samples are a window that moves with the present. */
static void sample_live(site_feed *feed, size_t site, double now_s)
{
    feed->first_slot_s = first_slot_for(now_s);
    for (size_t i = 0; i < SITE_SERIES_COUNT; i++) {
        float *samples = feed->samples[site * SITE_SERIES_COUNT + i];
        site_series part = series_of(&feed->scenario->sites[site], i);
        for (size_t slot = 0; samples && slot < feed->slot_count; slot++)
            samples[slot] =
                known_value(&part, feed->first_slot_s + (double)slot * SW_SLOT_S, now_s);
    }
}

site_feed *site_feed_new(const scenario *s, bool with_forecasts)
{
    site_feed *feed = must_calloc(1, sizeof *feed);
    feed->scenario = s;
    feed->first_slot_s = first_slot_for(s->start_s);
    feed->slot_count = SW_HISTORY_SLOTS + (s->live ? 0 : (size_t)(s->duration_s / SW_SLOT_S)) + 2 +
                       SW_HORIZON_SLOTS;
    feed->samples = must_calloc(s->site_count * SITE_SERIES_COUNT, sizeof *feed->samples);
    feed->may_have_quarters = must_calloc(s->site_count * SITE_SERIES_COUNT, sizeof(bool));
    feed->limits = must_calloc(s->site_count, sizeof *feed->limits);
    for (size_t i = 0; with_forecasts && i < s->site_count * SITE_SERIES_COUNT; i++) {
        site_series part = series_of(&s->sites[i / SITE_SERIES_COUNT], i % SITE_SERIES_COUNT);
        feed->samples[i] = sample(feed, part);
        feed->may_have_quarters[i] = may_have_quarters(feed, part, feed->samples[i]);
    }
    return feed;
}

site_feed *site_feed_new_for_stores(const scenario *s)
{
    site_feed *feed = site_feed_new(s, true);
    feed->for_stores = true;
    return feed;
}

void site_feed_free(site_feed *feed)
{
    if (!feed)
        return;
    for (size_t i = 0; i < feed->scenario->site_count * SITE_SERIES_COUNT; i++)
        free(feed->samples[i]);
    free(feed->samples);
    for (size_t i = 0; i < feed->scenario->site_count; i++)
        limit_watch_release(&feed->limits[i]);
    free(feed->limits);
    free(feed->may_have_quarters);
    free(feed);
}

static size_t slot_at(const site_feed *feed, double time_s)
{
    return (size_t)fmin((time_s - feed->first_slot_s) / SW_SLOT_S, (double)feed->slot_count - 1);
}

/* The history ends where a policy's knowledge does, so no forecast can read past that. */
static sw_history history_of(const site_feed *feed, size_t site, size_t index, double time_s)
{
    site_series part = series_of(&feed->scenario->sites[site], index);
    sw_history history = {.slots = feed->samples[site * SITE_SERIES_COUNT + index],
                          .count = slot_at(feed, time_s + part.source->known_ahead_s) + 1,
                          .present = slot_at(feed, time_s),
                          .present_value = (float)value_at(&part, time_s)};
    /* A feed's forecast ends where its values do. */
    for (size_t slot = history.present + 1;
         part.source->live && history.slots && slot < history.count; slot++)
        if (isnan(history.slots[slot]))
            history.count = slot;
    return history;
}

static bool forecast_series(const site_feed *feed, size_t site, size_t index, double time_s,
                            float forecast[SW_HORIZON_SLOTS])
{
    site_series part = series_of(&feed->scenario->sites[site], index);
    sw_history history = history_of(feed, site, index, time_s);
    if (part.signal == SW_CARBON_G_PER_KWH) {
        sw_history share = history_of(feed, site, RENEWABLE_SHARE_SERIES, time_s);
        bool has_share = share.slots && !isnan(share.present_value);
        /* A renewable share that is known ahead says more than the price. */
        if (feed->for_stores && part.kind == SW_SERIES_STEADY &&
            !(has_share && share.count > history.count)) {
            sw_history price = history_of(feed, site, PRICE_SERIES, time_s);
            return sw_forecast_carbon_swings(&history, price.slots ? &price : NULL, forecast) ==
                   SW_OK;
        }
        if (has_share)
            return sw_forecast_guided(part.kind, &history, &share, forecast) == SW_OK;
    }
    return sw_forecast(part.kind, &history, forecast) == SW_OK;
}

static float with_part_changed(const site_series *part, float sum, float from, float to)
{
    float value = (sum - from) + to, lowest = part->kind == SW_SERIES_PRICE ? -INFINITY : 0;
    return value > lowest ? value : lowest;
}

static void add_slots(site_feed *feed, size_t site, size_t index, sw_site *state)
{
    site_series part = series_of(&feed->scenario->sites[site], index);
    const float *forecast = feed->of_series[index].slots;
    if (state->plant && index < SW_GENERATORS_MAX)
        state->generator_forecasts[index] = forecast;

    /* The sum starts from the signal's present value, so that its constant parts are kept. */
    float *sum = feed->of_signal[part.signal].slots;
    if (!state->forecasts[part.signal])
        for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
            sum[slot] = (float)state->signals[part.signal];
    state->forecasts[part.signal] = sum;
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
        sum[slot] = with_part_changed(&part, sum[slot], forecast[0], forecast[slot]);
}

/* Writes the known quarter hours over a forecast. True if any half hour's two differ. */
static bool take_known_quarters(const site_series *part, double now_s,
                                float quarters[SW_HORIZON_QUARTERS])
{
    double first_s = floor(now_s / SW_QUARTER_S) * SW_QUARTER_S;
    bool differ = false, late_in_slot = fmod(first_s, SW_SLOT_S) != 0;
    for (size_t quarter = 1; quarter < SW_HORIZON_QUARTERS; quarter++) {
        float value = known_value(part, first_s + (double)quarter * SW_QUARTER_S, now_s);
        if (isnan(value))
            break;
        late_in_slot = !late_in_slot;
        differ |= late_in_slot && value != quarters[quarter - 1];
        quarters[quarter] = value;
    }
    return differ;
}

static void add_quarters(site_feed *feed, size_t site, size_t index, sw_site *state)
{
    site_series part = series_of(&feed->scenario->sites[site], index);
    float coarse[SW_HORIZON_QUARTERS], *fine = feed->of_series[index].quarters;
    sw_forecast_in_quarters(feed->of_series[index].slots, state->time_s, coarse);
    if (!take_known_quarters(&part, state->time_s, memcpy(fine, coarse, sizeof coarse)))
        return;
    if (state->plant && index < SW_GENERATORS_MAX)
        state->generator_quarter_forecasts[index] = fine;

    forecast_values *sum = &feed->of_signal[part.signal];
    if (!state->quarter_forecasts[part.signal])
        sw_forecast_in_quarters(sum->slots, state->time_s, sum->quarters);
    state->quarter_forecasts[part.signal] = sum->quarters;
    for (size_t i = 0; i < SW_HORIZON_QUARTERS; i++)
        sum->quarters[i] = with_part_changed(&part, sum->quarters[i], coarse[i], fine[i]);
}

/* A signal's quarter hours start from the sum of all its series, so they come second. */
static void add_forecasts(site_feed *feed, size_t site, unsigned unknown, sw_site *state)
{
    bool forecast[SITE_SERIES_COUNT];
    for (size_t i = 0; i < SITE_SERIES_COUNT; i++) {
        forecast[i] =
            feed->samples[site * SITE_SERIES_COUNT + i] &&
            !(unknown & SW_SIGNAL_BIT(series_of(&feed->scenario->sites[site], i).signal)) &&
            forecast_series(feed, site, i, state->time_s, feed->of_series[i].slots);
        if (forecast[i])
            add_slots(feed, site, i, state);
    }
    for (size_t i = 0; i < SITE_SERIES_COUNT; i++)
        if (forecast[i] && feed->may_have_quarters[site * SITE_SERIES_COUNT + i])
            add_quarters(feed, site, i, state);
}

/* A file or a tariff says what will be, up to its first gap. What a feed says is a guess. */
static double exactly_known_s(const site_feed *feed, size_t site, size_t index, double now_s)
{
    site_series part = series_of(&feed->scenario->sites[site], index);
    if (series_is_constant(part.source) || part.scale == 0)
        return INFINITY;
    const float *samples = feed->samples[site * SITE_SERIES_COUNT + index];
    bool is_feed = part.source->live && isinf(part.source->known_ahead_s);
    if (!samples || is_feed)
        return 0;
    size_t end = slot_at(feed, now_s) + 1;
    size_t last = slot_at(feed, now_s + fmin(part.source->known_ahead_s, HORIZON_S));
    while (end <= last && !isnan(samples[end]))
        end++;
    return fmin(part.source->known_ahead_s, feed->first_slot_s + (double)end * SW_SLOT_S - now_s);
}

sw_site site_feed_state(site_feed *feed, size_t site, size_t step, const sw_meter_site *metered)
{
    const scenario *s = feed->scenario;
    return site_feed_state_at(feed, site, s->start_s + (double)step * s->step_s, metered);
}

sw_site site_feed_state_at(site_feed *feed, size_t site, double time_s,
                           const sw_meter_site *metered)
{
    const scenario *s = feed->scenario;
    if (s->live)
        sample_live(feed, site, time_s);
    sw_site state = SW_SITE_INIT;
    state.name = s->sites[site].name;
    state.microgrid = s->sites[site].microgrid;
    state.time_s = time_s;
    state.autoscaled = s->sites[site].autoscaled;
    state.transfer_wh_per_gb = s->sites[site].transfer_wh_per_gb;
    state.inlet_c = site_inlet_c(&s->sites[site], time_s, time_s);
    sw_meter_site now = metered ? *metered : site_at_start(&s->sites[site]);
    unsigned unknown = site_read_known(&s->sites[site], time_s, time_s, &now);
    if (s->live) {
        site_lacks lacks = site_lacks_at(&s->sites[site], time_s);
        state.missing_signals = lacks.missing;
        state.missing_since_wall_s = lacks.missing ? lacks.as_of_s : 0;
    }
    memcpy(state.signals, now.signals, sizeof state.signals);
    state.stored_wh = now.stored_wh;
    state.plant = now.plant;
    state.plant_state = now.plant_state;
    if (now.plant)
        state.storage = s->sites[site].plant->storage;
    add_forecasts(feed, site, unknown, &state);
    state.limits = site_limits_known(&feed->limits[site], &s->sites[site], time_s);
    if (state.storage.goal == SW_PLAN_CARBON)
        state.storage.carbon_known_s = exactly_known_s(feed, site, CARBON_SERIES, time_s);
    state.generation_known_s = HORIZON_S;
    for (size_t i = 0; i < SW_GENERATORS_MAX; i++)
        state.generation_known_s =
            fmin(state.generation_known_s, exactly_known_s(feed, site, i, time_s));
    return state;
}
