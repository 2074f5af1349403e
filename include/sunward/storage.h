/* Stores that follow a plan, and not a dispatch matrix. Plain data. cluster.h makes the plans, and
 * meter.h runs them. docs/reference/energy.md has the rules. */
#ifndef SUNWARD_STORAGE_H
#define SUNWARD_STORAGE_H

#include <stdbool.h>

#include <sunward/plant.h>

typedef enum { SW_UNPLANNED, SW_PLAN_MONEY, SW_PLAN_CARBON } sw_storage_goal;

/* Zeroed for a site without a plan. Arrays go by store, and a lone battery is the first. */
typedef struct {
    sw_storage_goal goal;
    bool sells;                        /* Stored energy may be exported. */
    double reserve_soc[SW_STORES_MAX]; /* Drawn on only to keep an import limit. */
    double cycle_cost[SW_STORES_MAX];  /* Of giving its capacity once, in money or in grams. */
    double carbon_known_s; /* For this long from the site's time, its forecast is no guess. */
} sw_storage_terms;

/* Where the flow at a site's meter may lie, from the most export to the most import. */
typedef enum {
    SW_FLOW_CURTAILED,
    SW_FLOW_EXPORTED,
    SW_FLOW_IMPORTED,
    SW_FLOW_OVER_PEAK,
    SW_FLOW_OVER_LIMIT,
    SW_FLOW_TIERS
} sw_flow_tier;

/* One store's part in one step. Since load and generation may differ from their forecasts, it says
 * how far to charge or discharge while the meter's flow is in each tier. */
typedef struct {
    double setpoint_w; /* What that comes to as forecast. Positive charges. On the site's side. */
    double charge_to_wh[SW_FLOW_TIERS], discharge_to_wh[SW_FLOW_TIERS];
} sw_store_order;

/* Whatever they say, stores keep an import limit if they can, and export only if they sell. */
typedef struct {
    bool sells;
    bool by_setpoints; /* The levels are not read. */
    double peak_w;     /* Where SW_FLOW_OVER_PEAK begins. INFINITY without a demand charge. */
    sw_store_order stores[SW_STORES_MAX];
} sw_storage_orders;

#endif
