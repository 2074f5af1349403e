#include "energy/storage.h"

#include "energy/dispatch.h"

/* A flow that passes a limit by less than this share of the load and generation is rounding. */
#define ROUNDING 1e-12

bool swi_storage_terms_valid(const sw_storage_terms *terms)
{
    bool valid = (unsigned)terms->goal <= SW_PLAN_CARBON && terms->carbon_known_s >= 0;
    for (size_t i = 0; i < SW_STORES_MAX; i++)
        valid &= swi_within(terms->reserve_soc[i], 0, 1) && swi_is_amount(terms->cycle_cost[i]);
    return valid;
}

bool swi_storage_orders_valid(const sw_storage_orders *orders)
{
    bool valid = orders->peak_w >= 0;
    for (const sw_store_order *order = orders->stores; order < orders->stores + SW_STORES_MAX;
         order++) {
        valid &= !isnan(order->setpoint_w);
        for (size_t tier = 0; tier < SW_FLOW_TIERS; tier++)
            valid &= order->charge_to_wh[tier] >= 0 && order->discharge_to_wh[tier] >= 0;
    }
    return valid;
}

double swi_ordered_w(const sw_battery *store, const sw_store_order *order, const swi_tiers *tiers,
                     double flow_w, double hours, double stored_wh)
{
    double most_w = swi_most_charge_w(store, stored_wh, hours), power_w = 0;
    for (double at_w = flow_w;;) {
        sw_flow_tier tier = swi_tier_above(tiers, at_w);
        double wanted_w = (order->charge_to_wh[tier] - stored_wh) / (store->efficiency * hours);
        at_w = tiers->edge_w[tier + 1];
        power_w = swi_clamp(swi_min(wanted_w, most_w), power_w, at_w - flow_w);
        if (power_w < at_w - flow_w)
            break;
    }
    if (power_w > 0)
        return power_w;

    most_w = swi_most_discharge_w(store, stored_wh, hours);
    for (double at_w = flow_w;;) {
        sw_flow_tier tier = swi_tier_below(tiers, at_w);
        double wanted_w = (stored_wh - order->discharge_to_wh[tier]) * store->efficiency / hours;
        at_w = tiers->edge_w[tier];
        power_w = swi_clamp(swi_min(wanted_w, most_w), power_w, flow_w - at_w);
        if (power_w < flow_w - at_w)
            return 0 - power_w;
    }
}

typedef struct {
    size_t count;
    double net_w; /* Load less generation. */
    double taken_w[SW_STORES_MAX], least_w[SW_STORES_MAX];
} bus;

static double flow_without(const bus *b, size_t store)
{
    double flow_w = b->net_w;
    for (size_t i = 0; i < b->count; i++)
        flow_w += i == store ? 0 : b->taken_w[i];
    return flow_w;
}

static double flow_of(const bus *b)
{
    return flow_without(b, SW_STORES_MAX);
}

/* Brings the stores that charge (+1) or discharge (-1) nearer to rest by so much in all. */
static void turn_down(bus *b, double sign, double by_w)
{
    for (size_t i = b->count; i-- > 0 && by_w > 0;) {
        double less_w = swi_clamp(sign * b->taken_w[i], 0, by_w);
        b->taken_w[i] -= sign * less_w;
        by_w -= less_w;
    }
}

/* What passes from one store to another. */
static double passed_on_w(const bus *b)
{
    double charge_w = 0, discharge_w = 0;
    for (size_t i = 0; i < b->count; i++) {
        charge_w += swi_max(b->taken_w[i], 0);
        discharge_w += swi_max(-b->taken_w[i], 0);
    }
    return swi_min(charge_w, discharge_w);
}

/* Each store takes the others' flows as given, so one may mistake another's for the site's. */
static void follow_levels(bus *b, const sw_storage_orders *orders, const sw_plant *plant,
                          const swi_tiers *tiers, double hours, const sw_plant_state *state)
{
    double planned_w = passed_on_w(b);
    for (size_t i = 0; i < b->count; i++)
        b->taken_w[i] = swi_ordered_w(&plant->stores[i], &orders->stores[i], tiers,
                                      flow_without(b, i), hours, state->stored_wh[i]);
    double mistaken_w = passed_on_w(b) - planned_w;
    turn_down(b, 1, mistaken_w);
    turn_down(b, -1, mistaken_w);
}

static void keep_between(bus *b, double lowest_w, double highest_w)
{
    turn_down(b, -1, lowest_w - flow_of(b));
    turn_down(b, 1, flow_of(b) - highest_w);
    for (size_t i = 0; i < b->count && flow_of(b) > highest_w; i++)
        b->taken_w[i] = swi_max(highest_w - flow_without(b, i), b->least_w[i]);
}

static void book_grid(double flow_w, const sw_microgrid *microgrid, sw_flows *flows)
{
    double rounding_w = ROUNDING * (flows->load_w + flows->generation_w + flows->charge_w);
    flow_w = fabs(flow_w) > rounding_w ? flow_w : 0;
    flows->import_w = swi_clamp(flow_w, 0, microgrid->max_import_w);
    flows->export_w = swi_clamp(-flow_w, 0, microgrid->max_export_w);
    flows->unmet_w = flow_w - flows->import_w > rounding_w ? flow_w - flows->import_w : 0;
    flows->curtailed_w = -flow_w - flows->export_w > rounding_w ? -flow_w - flows->export_w : 0;
}

void swi_ordered_dispatch(const sw_storage_orders *orders, const sw_plant *plant,
                          const sw_microgrid *microgrid, double load_w, double hours,
                          sw_plant_state *state, sw_flows *flows, double taken_w[SW_STORES_MAX])
{
    *flows = (sw_flows){.load_w = load_w};
    for (size_t i = 0; i < plant->generator_count; i++)
        flows->generation_w += state->generator_w[i];
    bus b = {.count = plant->store_count, .net_w = load_w - flows->generation_w};
    for (size_t i = 0; i < b.count; i++) {
        b.least_w[i] = 0 - swi_most_discharge_w(&plant->stores[i], state->stored_wh[i], hours);
        b.taken_w[i] = swi_clamp(orders->stores[i].setpoint_w, b.least_w[i],
                                 swi_most_charge_w(&plant->stores[i], state->stored_wh[i], hours));
    }
    swi_tiers tiers =
        swi_tiers_of(microgrid->max_export_w, orders->peak_w, microgrid->max_import_w);
    if (!orders->by_setpoints)
        follow_levels(&b, orders, plant, &tiers, hours, state);
    keep_between(&b, orders->sells ? -microgrid->max_export_w : 0, microgrid->max_import_w);

    for (size_t i = 0; i < b.count; i++) {
        if (b.taken_w[i] > 0)
            swi_charge(&plant->stores[i], b.taken_w[i], hours, &state->stored_wh[i], flows);
        else if (b.taken_w[i] < 0)
            swi_discharge(&plant->stores[i], -b.taken_w[i], hours, &state->stored_wh[i], flows);
    }
    book_grid(flow_of(&b), microgrid, flows);
    memcpy(taken_w, b.taken_w, sizeof b.taken_w);
}
