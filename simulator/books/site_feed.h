/* A scenario's sites as the meter and the policies see them, offline and in `sunward serve`.
 * This is the one place that decides how much of a series a policy may know. */
#ifndef SIMULATOR_BOOKS_SITE_FEED_H
#define SIMULATOR_BOOKS_SITE_FEED_H

#include <sunward/cluster.h>
#include <sunward/meter.h>

#include "scenario/scenario.h"

/* The values that hold for the step that starts at time_s, since 1970. */
void site_signals(const scenario_site *site, double time_s, double signals[SW_SIGNAL_COUNT]);
double site_solar_w(const scenario_site *site, double time_s);
double site_inlet_c(const scenario_site *site, double time_s); /* NaN if unknown. */

/* A site for the meter, with its initial charge. It borrows from the scenario. */
sw_meter_site site_at_start(const scenario_site *site);
/* Brings its signals and generators to time_s, and takes what its meters read. A site that has no
 * data then neither draws nor generates. */
void site_read(const scenario_site *site, double time_s, sw_meter_site *metered);

/* Only a live scenario's site can be other than fresh. */
typedef enum {
    SITE_FRESH,
    SITE_STALE,   /* A series is too old, and stays at its last value. */
    SITE_NO_DATA, /* A series has never had a value. */
} site_freshness;

/* Unless NULL, *as_of_s gets the time up to which a stale site's data reaches. */
site_freshness site_freshness_at(const scenario_site *site, double time_s, double *as_of_s);

typedef struct site_feed site_feed;

/* Borrows the scenario. One thread at a time may use a feed. */
site_feed *site_feed_new(const scenario *s, bool with_forecasts);
void site_feed_free(site_feed *feed); /* Accepts NULL. */

/* A site at the start of a step, with the charge in *metered, or its initial one if that is NULL.
 * Its forecasts point into the feed until the next call. */
sw_site site_feed_state(site_feed *feed, size_t site, size_t step, const sw_meter_site *metered);
/* Likewise at any time, since 1970. */
sw_site site_feed_state_at(site_feed *feed, size_t site, double time_s,
                           const sw_meter_site *metered);

#endif
