#include "books/site_signals.h"

#include <string.h>

#include "books/site_series.h"

void site_signals_over(const scenario_site *site, double from_s, double to_s,
                       double signals[SW_SIGNAL_COUNT])
{
    double generation_w = 0;
    for (size_t i = 0; i < (site->plant ? SW_GENERATORS_MAX : 2); i++) {
        const scenario_generator *generator = site_generator(site, i);
        generation_w += generator->peak_w * series_mean(&generator->output, from_s, to_s);
    }
    signals[SW_GENERATION_W] = generation_w;
    signals[SW_OTHER_LOAD_W] = series_mean(&site->other_load_w, from_s, to_s);
    signals[SW_CARBON_G_PER_KWH] = series_mean(&site->carbon_g_per_kwh, from_s, to_s);
    signals[SW_PRICE_PER_MWH] = series_mean(&site->price_per_mwh, from_s, to_s);
    signals[SW_EXPORT_PRICE_PER_MWH] = series_mean(&site->export_price_per_mwh, from_s, to_s);
    signals[SW_RENEWABLE_SHARE] = series_mean(&site->renewable_share, from_s, to_s);
}

void site_signals(const scenario_site *site, double time_s, double signals[SW_SIGNAL_COUNT])
{
    site_signals_over(site, time_s, time_s, signals);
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

double site_inlet_c(const scenario_site *site, double from_s, double to_s)
{
    return site->inlet_c ? series_mean(site->inlet_c, from_s, to_s) : NAN;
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

site_lacks site_lacks_at(const scenario_site *site, double time_s)
{
    site_lacks lacks = {.as_of_s = time_s};
    for (size_t i = 0; i < SITE_SERIES_COUNT; i++) {
        site_series part = series_of(site, i);
        if (!part.source->live || !isnan(series_known_at(part.source, time_s, time_s)))
            continue;
        lacks.missing |= SW_SIGNAL_BIT(part.signal);
        if (isnan(series_at(part.source, time_s)))
            lacks.unknown |= SW_SIGNAL_BIT(part.signal);
        lacks.as_of_s = fmin(lacks.as_of_s, live_values_as_of_s(part.source->live, time_s));
    }
    return lacks;
}

static double meter_reading(const series *meter, double from_s, double to_s)
{
    bool is_silent = !meter || isnan(series_known_at(meter, from_s, from_s));
    return is_silent ? NAN : series_mean(meter, from_s, to_s);
}

/* Where a meter is silent, the model goes on from its last reading. */
static void read_meters(const scenario_site *site, double from_s, double to_s,
                        sw_meter_site *metered)
{
    metered->measured_nodes_w = meter_reading(site->measured_nodes_w, from_s, to_s);
    metered->nodes_measured = !isnan(metered->measured_nodes_w);
    double soc = meter_reading(site->measured_soc, from_s, from_s);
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

unsigned site_read_known(const scenario_site *site, double from_s, double to_s,
                         sw_meter_site *metered)
{
    site_signals_over(site, from_s, to_s, metered->signals);
    read_meters(site, from_s, to_s, metered);
    unsigned unknown = 0;
    for (sw_signal signal = 0; signal < SW_SIGNAL_COUNT; signal++) {
        if (isnan(metered->signals[signal])) {
            metered->signals[signal] = 0;
            unknown |= SW_SIGNAL_BIT(signal);
        }
    }
    for (size_t i = 0; metered->plant && i < metered->plant->generator_count; i++) {
        site_series part = series_of(site, i);
        metered->plant_state.generator_w[i] =
            unknown & SW_SIGNAL_BIT(SW_GENERATION_W)
                ? 0
                : part.scale * series_mean(part.source, from_s, to_s);
    }
    return unknown;
}

void site_read_over(const scenario_site *site, double from_s, double to_s, sw_meter_site *metered)
{
    if (site_read_known(site, from_s, to_s, metered) & SW_EMISSION_SIGNALS)
        switch_off(metered);
}

void site_read(const scenario_site *site, double time_s, sw_meter_site *metered)
{
    site_read_over(site, time_s, time_s, metered);
}
