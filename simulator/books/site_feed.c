#include "books/site_feed.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* One of a site's series, and the signal that it adds to. */
typedef struct {
    const series *source;
    double scale;
    sw_signal signal;
    sw_series_kind kind;
} site_series;

/* The generators come first, and the renewable share last. */
enum { RENEWABLE_SHARE_SERIES = SW_GENERATORS_MAX + 4, SITE_SERIES_COUNT };

struct site_feed {
    const scenario *scenario;
    double first_slot_s;
    size_t slot_count;
    /* [site * SITE_SERIES_COUNT + series]: its value at each slot's start. NULL for constants, and
     * throughout if there are to be no forecasts. */
    float **samples;
    float forecasts[SW_SIGNAL_COUNT][SW_HORIZON_SLOTS];
    float generator_forecasts[SW_GENERATORS_MAX][SW_HORIZON_SLOTS];
};

static site_series series_of(const scenario_site *site, size_t index)
{
    if (index < SW_GENERATORS_MAX) {
        const scenario_generator *generator = site_generator(site, index);
        return (site_series){&generator->output, generator->peak_w, SW_GENERATION_W,
                             generator->kind};
    }
    const site_series others[SITE_SERIES_COUNT - SW_GENERATORS_MAX] = {
        {&site->other_load_w, 1, SW_OTHER_LOAD_W, SW_SERIES_DAILY},
        {&site->carbon_g_per_kwh, 1, SW_CARBON_G_PER_KWH, SW_SERIES_DAILY},
        {&site->price_per_mwh, 1, SW_PRICE_PER_MWH, SW_SERIES_PRICE},
        {&site->export_price_per_mwh, 1, SW_EXPORT_PRICE_PER_MWH, SW_SERIES_PRICE},
        {&site->renewable_share, 1, SW_RENEWABLE_SHARE, SW_SERIES_DAILY},
    };
    return others[index - SW_GENERATORS_MAX];
}

static double value_at(const site_series *part, double time_s)
{
    return part->scale * series_at(part->source, time_s);
}

void site_signals(const scenario_site *site, double time_s, double signals[SW_SIGNAL_COUNT])
{
    double generation_w = 0;
    for (size_t i = 0; i < (site->plant ? SW_GENERATORS_MAX : 2); i++) {
        const scenario_generator *generator = site_generator(site, i);
        generation_w += generator->peak_w * series_at(&generator->output, time_s);
    }
    signals[SW_GENERATION_W] = generation_w;
    signals[SW_OTHER_LOAD_W] = series_at(&site->other_load_w, time_s);
    signals[SW_CARBON_G_PER_KWH] = series_at(&site->carbon_g_per_kwh, time_s);
    signals[SW_PRICE_PER_MWH] = series_at(&site->price_per_mwh, time_s);
    signals[SW_EXPORT_PRICE_PER_MWH] = series_at(&site->export_price_per_mwh, time_s);
    signals[SW_RENEWABLE_SHARE] = series_at(&site->renewable_share, time_s);
}

double site_solar_w(const scenario_site *site, double time_s)
{
    double solar_w = 0;
    for (size_t i = 0; i < SW_GENERATORS_MAX; i++) {
        site_series part = series_of(site, i);
        if (part.kind == SW_SERIES_SOLAR)
            solar_w += value_at(&part, time_s);
    }
    return solar_w;
}

double site_inlet_c(const scenario_site *site, double time_s)
{
    return site->inlet_c ? series_at(site->inlet_c, time_s) : NAN;
}

sw_meter_site site_at_start(const scenario_site *site)
{
    sw_meter_site metered = {.microgrid = site->microgrid, .stored_wh = site->initial_stored_wh};
    if (site->plant && site->plant->plant.matrix_count > 0) {
        metered.plant = &site->plant->plant;
        metered.plant_state = site->plant->initial;
    }
    return metered;
}

site_freshness site_freshness_at(const scenario_site *site, double time_s, double *as_of_s)
{
    site_freshness freshness = SITE_FRESH;
    double oldest_s = time_s;
    for (size_t i = 0; i < SITE_SERIES_COUNT; i++) {
        const series *source = series_of(site, i).source;
        if (!source->live || !isnan(series_known_at(source, time_s, time_s)))
            continue;
        if (isnan(series_at(source, time_s)))
            return SITE_NO_DATA;
        freshness = SITE_STALE;
        oldest_s = fmin(oldest_s, live_values_as_of_s(source->live, time_s));
    }
    if (as_of_s)
        *as_of_s = oldest_s;
    return freshness;
}

static double meter_reading(const series *meter, double time_s)
{
    return meter ? series_known_at(meter, time_s, time_s) : NAN;
}

/* Where a meter is silent, the model goes on from its last reading. */
static void read_meters(const scenario_site *site, double time_s, sw_meter_site *metered)
{
    metered->measured_nodes_w = meter_reading(site->measured_nodes_w, time_s);
    metered->nodes_measured = !isnan(metered->measured_nodes_w);
    double soc = meter_reading(site->measured_soc, time_s);
    if (isnan(soc))
        return;
    if (metered->plant) {
        metered->plant_state.stored_wh[0] = soc * metered->plant->stores[0].capacity_wh;
        metered->stored_wh = sw_plant_stored_wh(metered->plant, &metered->plant_state);
    } else {
        metered->stored_wh = soc * metered->microgrid.battery.capacity_wh;
    }
}

static void switch_off(sw_meter_site *metered)
{
    memset(metered->signals, 0, sizeof metered->signals);
    memset(metered->plant_state.generator_w, 0, sizeof metered->plant_state.generator_w);
    metered->nodes_measured = true;
    metered->measured_nodes_w = 0;
}

void site_read(const scenario_site *site, double time_s, sw_meter_site *metered)
{
    site_signals(site, time_s, metered->signals);
    read_meters(site, time_s, metered);
    for (size_t i = 0; metered->plant && i < metered->plant->generator_count; i++) {
        site_series part = series_of(site, i);
        metered->plant_state.generator_w[i] = value_at(&part, time_s);
    }
    for (sw_signal signal = 0; signal < SW_SIGNAL_COUNT; signal++)
        if (isnan(metered->signals[signal]))
            switch_off(metered);
}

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

/* A live run has no end, so its samples are a window that moves with the present. */
static void sample_live(site_feed *feed, size_t site, double now_s)
{
    feed->first_slot_s = first_slot_for(now_s);
    for (size_t i = 0; i < SITE_SERIES_COUNT; i++) {
        float *samples = feed->samples[site * SITE_SERIES_COUNT + i];
        site_series part = series_of(&feed->scenario->sites[site], i);
        /* A number that stands in for the present is neither history nor forecast. */
        series source = *part.source;
        if (source.fallback && series_is_constant(source.fallback))
            source.fallback = NULL;
        for (size_t slot = 0; samples && slot < feed->slot_count; slot++) {
            double time_s = feed->first_slot_s + (double)slot * SW_SLOT_S;
            samples[slot] = (float)(part.scale * series_known_at(&source, time_s, now_s));
        }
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
    for (size_t i = 0; with_forecasts && i < s->site_count * SITE_SERIES_COUNT; i++)
        feed->samples[i] =
            sample(feed, series_of(&s->sites[i / SITE_SERIES_COUNT], i % SITE_SERIES_COUNT));
    return feed;
}

void site_feed_free(site_feed *feed)
{
    if (!feed)
        return;
    for (size_t i = 0; i < feed->scenario->site_count * SITE_SERIES_COUNT; i++)
        free(feed->samples[i]);
    free(feed->samples);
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
        if (share.slots)
            return sw_forecast_guided(part.kind, &history, &share, forecast) == SW_OK;
    }
    return sw_forecast(part.kind, &history, forecast) == SW_OK;
}

static void add_forecasts(site_feed *feed, size_t site, sw_site *state)
{
    for (size_t i = 0; i < SITE_SERIES_COUNT; i++) {
        if (!feed->samples[site * SITE_SERIES_COUNT + i])
            continue;
        site_series part = series_of(&feed->scenario->sites[site], i);
        float forecast[SW_HORIZON_SLOTS];
        if (!forecast_series(feed, site, i, state->time_s, forecast))
            continue;
        if (state->plant && i < SW_GENERATORS_MAX)
            state->generator_forecasts[i] =
                memcpy(feed->generator_forecasts[i], forecast, sizeof forecast);

        /* The sum starts from the signal's present value, so that its constant parts are kept. */
        float *sum = feed->forecasts[part.signal];
        if (!state->forecasts[part.signal])
            for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
                sum[slot] = (float)state->signals[part.signal];
        state->forecasts[part.signal] = sum;
        float lowest = part.kind == SW_SERIES_PRICE ? -INFINITY : 0;
        for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++) {
            float value = (sum[slot] - forecast[0]) + forecast[slot];
            sum[slot] = value > lowest ? value : lowest;
        }
    }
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
    state.inlet_c = site_inlet_c(&s->sites[site], time_s);
    sw_meter_site now = metered ? *metered : site_at_start(&s->sites[site]);
    site_read(&s->sites[site], state.time_s, &now);
    memcpy(state.signals, now.signals, sizeof state.signals);
    state.stored_wh = now.stored_wh;
    state.plant = now.plant;
    state.plant_state = now.plant_state;
    add_forecasts(feed, site, &state);
    return state;
}
