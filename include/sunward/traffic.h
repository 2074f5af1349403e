/* Between a proxy and sunward/route.h: from its counters to rates, and from shares to the weights
 * that are worth sending. Pure functions. */
#ifndef SUNWARD_TRAFFIC_H
#define SUNWARD_TRAFFIC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A service's rate after so many more requests, smoothed to suit shares that settle in settle_s.
 * Start with NaN. A reading over no time changes nothing. */
double sw_rate_smooth(double rate_per_s, double requests, double elapsed_s, double settle_s);

/* One backend's, averaged over the same requests as the proxy's response time. That time lags, and
 * set against the present rate it would make the shares swing. Start with zeros. */
typedef struct {
    double requests; /* How many the averages have seen. */
    double rate_per_s, failed_share;
} sw_traffic;

/* The proxy averages over about its last window_requests, which is 1 or more. A reading of no
 * requests or over no time changes nothing. */
sw_traffic sw_traffic_add(sw_traffic traffic, double requests, double failures, double elapsed_s,
                          double window_requests);

/* The weight that a proxy has for a backend, beside sw_backend's new weight and share. */
typedef struct {
    uint32_t present, weight;
    double share;
} sw_weight_change;

/* For a proxy that pays for each write: false while all shares are near the present ones. */
bool sw_weights_worth_writing(const sw_weight_change *changes, size_t count);

#endif
