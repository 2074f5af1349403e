/* Power and carbon against latency: the scenario run again with all its services at each alpha. */
#ifndef SIMULATOR_OUTPUT_ALPHA_CURVE_H
#define SIMULATOR_OUTPUT_ALPHA_CURVE_H

#include "engine/result.h"
#include "routing/service_result.h"

/* Equal weights, weights by cores, and five alphas from 0 to 1. */
enum { ALPHA_CURVE_POINTS = 7 };

/* Savings are against equal weights, and NaN where there is nothing to take a share of. */
typedef struct {
    service_weights weights;
    double alpha;                    /* NaN unless the policy set the weights. */
    double power_w, power_saved_pct; /* The sites' mean load. */
    double carbon_g, money;
    double carbon_caused_g, carbon_saved_caused_pct; /* Over a run with no requests. */
    service_result services;
} alpha_point;

typedef struct {
    const char *policy;
    alpha_point points[ALPHA_CURVE_POINTS];
} alpha_curve;

typedef struct alpha_curves {
    size_t count;
    alpha_curve items[];
} alpha_curves;

/* One curve for each of the results' policies that routes. *out borrows their names, and is NULL if
 * there is no such policy or no service. */
bool alpha_curves_run(const scenario *s, const run_result *results, size_t count,
                      alpha_curves **out, failure *why);
void alpha_curves_free(alpha_curves *curves); /* Accepts NULL. */

#endif
