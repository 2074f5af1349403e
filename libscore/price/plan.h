/* The price of a watt: what one more watt-hour of load in each coming step adds to a site's bill.
 */
#ifndef LIBSCORE_PRICE_PLAN_H
#define LIBSCORE_PRICE_PLAN_H

#include "price/outlook.h"

/* What a bill is counted in. */
typedef enum { SWI_GRAMS, SWI_MONEY, SWI_IMPORT_WH, SWI_UNMET_WH, SWI_UNIT_COUNT } swi_unit;

/* One amount in each unit, in that order. */
typedef float swi_units __attribute__((vector_size(SWI_UNIT_COUNT * sizeof(float))));

typedef struct {
    int64_t first_slot;
    bool by_quarters;
    swi_units mean_per_wh; /* Stands in for the time beyond the horizon. */
    float per_wh[SWI_UNIT_COUNT][SWI_STEPS_MAX];
} swi_plan;

static inline swi_units swi_step_price(const swi_plan *plan, size_t step)
{
    return (swi_units){plan->per_wh[0][step], plan->per_wh[1][step], plan->per_wh[2][step],
                       plan->per_wh[3][step]};
}

static inline swi_units swi_import_price(const swi_outlook *outlook, size_t step)
{
    return (swi_units){swi_expected(outlook, SW_CARBON_G_PER_KWH)[step] * 1e-3F,
                       swi_expected(outlook, SW_PRICE_PER_MWH)[step] * 1e-6F, 1, 0};
}

static inline swi_units swi_export_price(const swi_outlook *outlook, size_t step)
{
    return (swi_units){0, swi_expected(outlook, SW_EXPORT_PRICE_PER_MWH)[step] * 1e-6F, 0, 0};
}

#define SWI_UNMET_PRICE ((swi_units){0, 0, 0, 1})

/* What a watt-hour left in the battery at the horizon is taken to be worth. */
swi_units swi_leftover_value_at(const swi_outlook *outlook, double efficiency);

/* How the battery fares in one future. */
typedef struct {
    double stored_wh[SWI_STEPS_MAX + 1]; /* Before each step, and after the last. */
    swi_units worth[SWI_STEPS_MAX];      /* Of a watt-hour that it holds after each step. */
} swi_battery_course;

/* Adds each step's price, exact for that future, with nodes that draw node_w[step] at the site's
 * meter. */
void swi_add_prices(const swi_future *future, const float *node_w, swi_units *prices,
                    swi_battery_course *course);

/* The same for a site with a plant, from what extra_w more load in each step does. */
void swi_add_plant_prices(const swi_future *future, const float *node_w, double extra_w,
                          swi_units *prices);

/* The mean price over the site's futures. node_w has a value for each of its steps. */
void swi_plan_site(const swi_outlook *outlook, const float *node_w, swi_plan *plan);

#endif
