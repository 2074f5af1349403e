/* A site's series in one numbered list, for site_signals.c and site_feed.c alone. */
#ifndef SIMULATOR_BOOKS_SITE_SERIES_H
#define SIMULATOR_BOOKS_SITE_SERIES_H

#include <sunward/cluster.h>

#include "scenario/scenario.h"

/* One of a site's series, and the signal that it adds to. */
typedef struct {
    const series *source;
    double scale;
    sw_signal signal;
    sw_series_kind kind;
} site_series;

/* The generators come first, and the renewable share last. */
enum {
    CARBON_SERIES = SW_GENERATORS_MAX + 1,
    PRICE_SERIES,
    RENEWABLE_SHARE_SERIES = SW_GENERATORS_MAX + 4,
    SITE_SERIES_COUNT
};

static inline site_series series_of(const scenario_site *site, size_t index)
{
    if (index < SW_GENERATORS_MAX) {
        const scenario_generator *generator = site_generator(site, index);
        return (site_series){&generator->output, generator->peak_w, SW_GENERATION_W,
                             generator->kind};
    }
    bool plans_carbon = site->plant && site->plant->storage.goal == SW_PLAN_CARBON;
    const site_series others[SITE_SERIES_COUNT - SW_GENERATORS_MAX] = {
        {&site->other_load_w, 1, SW_OTHER_LOAD_W, SW_SERIES_DAILY},
        {&site->carbon_g_per_kwh, 1, SW_CARBON_G_PER_KWH,
         plans_carbon ? SW_SERIES_STEADY : SW_SERIES_DAILY},
        {&site->price_per_mwh, 1, SW_PRICE_PER_MWH, SW_SERIES_PRICE},
        {&site->export_price_per_mwh, 1, SW_EXPORT_PRICE_PER_MWH, SW_SERIES_PRICE},
        {&site->renewable_share, 1, SW_RENEWABLE_SHARE, SW_SERIES_DAILY},
    };
    return others[index - SW_GENERATORS_MAX];
}

static inline double value_at(const site_series *part, double time_s)
{
    return part->scale * series_at(part->source, time_s);
}

#endif
