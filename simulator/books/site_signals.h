/* What a scenario's series and meters say of a site, offline and in `sunward serve`. */
#ifndef SIMULATOR_BOOKS_SITE_SIGNALS_H
#define SIMULATOR_BOOKS_SITE_SIGNALS_H

#include <sunward/cluster.h>
#include <sunward/meter.h>

#include "scenario/scenario.h"

/* The means over a step, which are for the books alone. Times are since 1970. */
void site_signals_over(const scenario_site *site, double from_s, double to_s,
                       double signals[SW_SIGNAL_COUNT]);
/* The values at one time. */
void site_signals(const scenario_site *site, double time_s, double signals[SW_SIGNAL_COUNT]);
double site_solar_w(const scenario_site *site, double time_s);
double site_inlet_c(const scenario_site *site, double from_s, double to_s); /* NaN if unknown. */

/* A site for the meter, with its initial charge. It borrows from the scenario. */
sw_meter_site site_at_start(const scenario_site *site);
/* Brings its signals and generators to time_s, and takes what its meters read. A site whose
 * emissions cannot be known then neither draws nor generates. Any other unknown signal is 0. */
void site_read(const scenario_site *site, double time_s, sw_meter_site *metered);
/* Likewise, with the means over a step. */
void site_read_over(const scenario_site *site, double from_s, double to_s, sw_meter_site *metered);
/* Likewise, but it leaves such a site on. Returns the set of signals that are unknown. */
unsigned site_read_known(const scenario_site *site, double from_s, double to_s,
                         sw_meter_site *metered);

/* Sets of signals, which only a live scenario's site can have. */
typedef struct {
    unsigned missing; /* They have no current value, and stay at their last one. */
    unsigned unknown; /* Those of them that have never had one. */
    double as_of_s;   /* Up to when all signals are known; 0 if any is unknown. */
} site_lacks;

site_lacks site_lacks_at(const scenario_site *site, double time_s);

#endif
