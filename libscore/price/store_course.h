/* The best course for one store over a horizon. */
#ifndef LIBSCORE_PRICE_STORE_COURSE_H
#define LIBSCORE_PRICE_STORE_COURSE_H

#include "price/horizon.h"

typedef struct {
    sw_battery battery;
    double stored_wh;
    double reserve_wh;  /* At least what min_soc keeps. */
    double wear_per_wh; /* Of each that leaves its charge, in the unit of the plan's goal. */
} swi_store;

/* Cuts a list off after so many watt-hours. It has a `count` and `items`, each with its `wh`. */
#define SWI_KEEP_FIRST_WH(list, most_wh)                                       \
    do {                                                                       \
        double left_wh = (most_wh);                                            \
        size_t kept = 0;                                                       \
        for (; kept < (list)->count && left_wh > 0; kept++) {                  \
            (list)->items[kept].wh = swi_min((list)->items[kept].wh, left_wh); \
            left_wh -= (list)->items[kept].wh;                                 \
        }                                                                      \
        (list)->count = kept;                                                  \
    } while (0)

/* What is above its reserve when it is full. */
static inline double swi_store_room_wh(const swi_store *store)
{
    return store->battery.capacity_wh - store->reserve_wh;
}

/* The plan goes no lower, though keeping a limit may. */
static inline double swi_store_bottom_wh(const swi_store *store)
{
    return swi_min(store->reserve_wh, store->stored_wh);
}

/* Of a watt-hour that the store holds at the horizon's end. */
static inline double swi_leftover_worth(const swi_horizon *horizon, const swi_store *store)
{
    return swi_max(horizon->leftover_price * store->battery.efficiency - store->wear_per_wh, 0);
}

typedef struct {
    sw_store_order first;
    double taken_w[SWI_PERIODS_MAX];       /* Negative while it discharges. */
    double stored_wh[SWI_PERIODS_MAX + 1]; /* Before each period, and after the last. */
} swi_store_course;

/* others_w has what the site's other stores take in each period, or is NULL. */
void swi_find_store_course(const swi_horizon *horizon, const swi_store *store,
                           const double *others_w, swi_store_course *out);

/* Its wear, less the worth of what it leaves. */
double swi_course_cost(const swi_horizon *horizon, const swi_store *store,
                       const swi_store_course *course);

#endif
