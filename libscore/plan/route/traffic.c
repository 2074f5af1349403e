#include <math.h>

#include <sunward/traffic.h>

#include "base/checks.h"

/* The rate is smoothed over this share of the time that shares take to settle. */
#define RATE_SMOOTHING 0.25
/* Each write makes a Gateway reconfigure its proxies, which a smaller change is not worth. */
#define SHARE_CHANGE_MIN 0.01

double sw_rate_smooth(double rate_per_s, double requests, double elapsed_s, double settle_s)
{
    if (!(elapsed_s > 0))
        return rate_per_s;
    double latest_per_s = requests / elapsed_s;
    if (isnan(rate_per_s) || !(settle_s > 0))
        return latest_per_s;
    double weight = 1 - exp(-elapsed_s / (RATE_SMOOTHING * settle_s));
    return rate_per_s + weight * (latest_per_s - rate_per_s);
}

sw_traffic sw_traffic_add(sw_traffic traffic, double requests, double failures, double elapsed_s,
                          double window_requests)
{
    if (!(requests > 0 && elapsed_s > 0))
        return traffic;
    traffic.requests += requests;
    /* A plain mean, until the window is full. */
    double weight =
        swi_max(1 - pow(1 - 1 / window_requests, requests), requests / traffic.requests);
    traffic.rate_per_s += weight * (requests / elapsed_s - traffic.rate_per_s);
    traffic.failed_share = swi_clamp(
        traffic.failed_share + weight * (swi_min(failures / requests, 1) - traffic.failed_share), 0,
        1);
    return traffic;
}

/* The last step to a backend's least weight, or to or from none, counts however small it is. */
static bool reaches_an_end(const sw_weight_change *change)
{
    return (change->weight == 0) != (change->present == 0) ||
           (change->weight == 1 && change->present > 1);
}

bool sw_weights_worth_writing(const sw_weight_change *changes, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += changes[i].present;
    for (size_t i = 0; i < count; i++)
        if (reaches_an_end(&changes[i]) ||
            (sum > 0 && fabs(changes[i].share - changes[i].present / sum) >= SHARE_CHANGE_MIN))
            return true;
    return false;
}
