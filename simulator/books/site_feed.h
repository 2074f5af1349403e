/* A scenario's sites as the policies see them, offline and in `sunward serve`.
 * This is the one place that decides how much of a series a policy may know. */
#ifndef SIMULATOR_BOOKS_SITE_FEED_H
#define SIMULATOR_BOOKS_SITE_FEED_H

#include "books/site_signals.h"

typedef struct site_feed site_feed;

/* Borrows the scenario. One thread at a time may use a feed. */
site_feed *site_feed_new(const scenario *s, bool with_forecasts);
/* With the forecasts that plans of stores use. */
site_feed *site_feed_new_for_stores(const scenario *s);
void site_feed_free(site_feed *feed); /* Accepts NULL. */

/* A site at the start of a step, with the charge in *metered, or its initial one if that is NULL.
 * Its forecasts point into the feed until the next call. */
sw_site site_feed_state(site_feed *feed, size_t site, size_t step, const sw_meter_site *metered);
/* Likewise at any time, since 1970. */
sw_site site_feed_state_at(site_feed *feed, size_t site, double time_s,
                           const sw_meter_site *metered);

#endif
