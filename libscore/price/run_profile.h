/* The hours that a pod is expected to run in each coming step, and what a watt costs over them. */
#ifndef LIBSCORE_PRICE_RUN_PROFILE_H
#define LIBSCORE_PRICE_RUN_PROFILE_H

#include "price/plan.h"
#include "price/survival.h"

typedef struct {
    int64_t first_slot;
    double start_s;
    /* Each from its middle on. The zeros before that line it up with an older plan. */
    float hours[2 * SW_HORIZON_SLOTS], quarter_hours[2 * SW_HORIZON_QUARTERS];
    float later_hours; /* Beyond the horizon. */
    double total_s;
    double end_s; /* INFINITY if it may run on. */
} swi_run_profile;

/* For a start at start_s. With a duration_s of 0, the survival curve stands in. */
void swi_profile_run(double start_s, double duration_s, const swi_survival *survival,
                     swi_run_profile *profile);

/* The price of a watt-hour at that time. */
swi_units swi_plan_price(const swi_plan *plan, double time_s);

/* What one watt, drawn throughout the run, adds to the site's bill. */
float swi_watt_cost(const swi_plan *plan, const swi_run_profile *profile, swi_unit unit);

/* The same in each unit, from the prices of the cells that begin at first_s. The last of them
 * stands for all later time. */
swi_units swi_watt_cost_by_cells(const swi_units *prices, size_t count, double first_s,
                                 const swi_run_profile *profile);

#endif
