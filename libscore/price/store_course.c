/* A dynamic programme over the store's charge, with no grid of levels.
 *
 * Each further watt-hour in a store is worth no more than the one before. So what a charge is worth
 * is a short list of layers, the dearest at the bottom. To go back by a period, sort into the list
 * what that period could charge, at its cost, and discharge, at its gain. Then take as much off the
 * bottom as it could charge, and off the top what no longer fits.
 *
 * That is exact while each further watt at the meter costs no less than the one before. Where it
 * does, as with a negative price or a feed-in tariff above the price, the plan takes the worse of
 * the two, and so may pass up a gain. */
#include "price/store_course.h"

#include "energy/dispatch.h"

/* Worths this near are the same. A store then does what it would without a plan. */
#define SAME_SHARE 1e-6
/* Keeps a store without losses from giving what it must buy back at the same price. */
#define RELUCTANCE (10 * SAME_SHARE)
/* What is held back for a peak moves with each forecast. A store that traded right down to it would
 * have to buy charge back a step later, so it stops short by up to this share of its room. */
#define PEAK_SLACK_SHARE 0.1

/* A period adds a layer for each tier, one more where it splits a tier, and two for its margins. */
enum { LAYERS_MAX = SWI_PERIODS_MAX * (SW_FLOW_TIERS + 3) + 1 };

typedef struct {
    double wh, worth;
} layer;

typedef struct {
    size_t count;
    layer items[LAYERS_MAX];
} worths;

static void add_layer(worths *list, double wh, double worth)
{
    if (!(wh > 0))
        return;
    size_t at = 0;
    while (at < list->count && list->items[at].worth > worth)
        at++;
    if (at < list->count && list->items[at].worth == worth) {
        list->items[at].wh += wh;
        return;
    }
    memmove(&list->items[at + 1], &list->items[at], (list->count++ - at) * sizeof(layer));
    list->items[at] = (layer){wh, worth};
}

/* Takes out so much, from that layer up. */
static void cut_out(worths *list, size_t first, double wh)
{
    size_t end = first;
    for (; end < list->count && list->items[end].wh <= wh; end++)
        wh -= list->items[end].wh;
    if (end < list->count)
        list->items[end].wh -= wh;
    memmove(&list->items[first], &list->items[end], (list->count - end) * sizeof(layer));
    list->count -= end - first;
}

/* Makes the lowest watt-hours worth at least so much. */
static void raise_lowest(worths *list, double wh, double worth)
{
    size_t first = 0;
    for (; first < list->count && list->items[first].worth >= worth; first++)
        wh -= list->items[first].wh;
    if (wh > 0) {
        cut_out(list, first, wh);
        add_layer(list, wh, worth);
    }
}

static double wh_worth_more(const worths *list, double worth)
{
    double wh = 0;
    for (size_t i = 0; i < list->count && list->items[i].worth > worth; i++)
        wh += list->items[i].wh;
    return wh;
}

typedef struct {
    const swi_horizon *horizon;
    const swi_store *store;
    double bottom_wh, room_wh;
    worths after; /* The period at hand. */
} planner;

/* These two are for a watt-hour of the store's charge. */
static double charging_cost(const planner *p, size_t period, sw_flow_tier tier)
{
    double price = swi_tier_price(p->horizon, period, tier);
    price += tier == SW_FLOW_IMPORTED ? RELUCTANCE * fabs(price) : 0;
    return price / p->store->battery.efficiency;
}

static double discharging_gain(const planner *p, size_t period, sw_flow_tier tier)
{
    return swi_tier_price(p->horizon, period, tier) * p->store->battery.efficiency -
           p->store->wear_per_wh;
}

static bool may_discharge(const planner *p, sw_flow_tier tier)
{
    return tier >= (p->horizon->sells ? SW_FLOW_EXPORTED : SW_FLOW_IMPORTED);
}

static void hold_margins(planner *p, size_t period)
{
    const swi_period *at = &p->horizon->periods[period];
    double lacking_wh = p->store->reserve_wh - p->bottom_wh, above_wh = p->room_wh - lacking_wh;
    raise_lowest(&p->after, lacking_wh + at->share_for_peak * above_wh,
                 swi_need_price(p->horizon, SWI_NEED_MARGIN));
    if (at->share_for_limit > 0)
        raise_lowest(&p->after, lacking_wh + at->share_for_limit * above_wh,
                     swi_need_price(p->horizon, SWI_NEED_LIMIT_MARGIN));
}

static double level_wh(const planner *p, double worth, double tie_sign)
{
    double tie = SAME_SHARE * (fabs(worth) + SAME_SHARE * p->horizon->dearest_price);
    return p->bottom_wh + wh_worth_more(&p->after, worth + tie_sign * tie);
}

static void write_order(const planner *p, size_t period, sw_store_order *order)
{
    for (sw_flow_tier tier = 0; tier < SW_FLOW_OVER_LIMIT; tier++) {
        double tie_sign = tier < SW_FLOW_IMPORTED ? -1 : 1;
        order->charge_to_wh[tier] = level_wh(p, charging_cost(p, period, tier), tie_sign);
        order->discharge_to_wh[tier] =
            may_discharge(p, tier) ? level_wh(p, discharging_gain(p, period, tier), tie_sign)
                                   : p->store->battery.capacity_wh;
    }
    order->charge_to_wh[SW_FLOW_OVER_LIMIT] = order->discharge_to_wh[SW_FLOW_OVER_LIMIT] = 0;
}

/* Only the first period is carried out before the next forecast, so only it needs the slack. */
static void stop_short_of_peak_margin(const planner *p, sw_store_order *first)
{
    double share = p->horizon->periods[0].share_for_peak;
    share = swi_min(share + swi_min(share, PEAK_SLACK_SHARE), 1);
    double kept_wh = p->store->reserve_wh + share * swi_store_room_wh(p->store);
    for (sw_flow_tier tier = 0; share > 0 && tier < SW_FLOW_OVER_PEAK; tier++)
        first->discharge_to_wh[tier] = swi_max(first->discharge_to_wh[tier], kept_wh);
}

/* Turns the worths after a period into those before it. */
static void step_back(planner *p, size_t period, double flow_w)
{
    const sw_battery *battery = &p->store->battery;
    swi_tiers tiers = swi_period_tiers(p->horizon, period);
    double hours = p->horizon->periods[period].hours;

    double wh_per_w = hours * battery->efficiency, charged_wh = 0;
    double end_w = flow_w + swi_min(p->room_wh / wh_per_w, battery->max_charge_w);
    end_w = swi_min(end_w, tiers.edge_w[SW_FLOW_OVER_LIMIT]);
    double cost = -INFINITY, gain = INFINITY;
    double at_w = flow_w;
    while (at_w < end_w) {
        sw_flow_tier tier = swi_tier_above(&tiers, at_w);
        double to_w = swi_min(tiers.edge_w[tier + 1], end_w);
        cost = swi_max(charging_cost(p, period, tier), cost);
        gain = swi_min(cost, gain);
        add_layer(&p->after, (to_w - at_w) * wh_per_w, cost);
        charged_wh += (to_w - at_w) * wh_per_w;
        at_w = to_w;
    }

    wh_per_w = hours / battery->efficiency;
    end_w = flow_w - swi_min(p->room_wh / wh_per_w, battery->max_discharge_w);
    end_w = swi_max(end_w, p->horizon->sells ? tiers.edge_w[SW_FLOW_EXPORTED] : 0);
    at_w = flow_w;
    while (at_w > end_w) {
        sw_flow_tier tier = swi_tier_below(&tiers, at_w);
        double to_w = swi_max(tiers.edge_w[tier], end_w);
        gain = swi_min(discharging_gain(p, period, tier), gain);
        add_layer(&p->after, (at_w - to_w) * wh_per_w, gain);
        at_w = to_w;
    }
    cut_out(&p->after, 0, charged_wh);
    SWI_KEEP_FIRST_WH(&p->after, p->room_wh);
}

static double flow_without_store(const swi_horizon *horizon, const double *others_w, size_t period)
{
    return horizon->periods[period].net_w + (others_w ? others_w[period] : 0);
}

void swi_find_store_course(const swi_horizon *horizon, const swi_store *store,
                           const double *others_w, swi_store_course *out)
{
    planner p;
    p.horizon = horizon;
    p.store = store;
    p.bottom_wh = swi_store_bottom_wh(store);
    p.room_wh = store->battery.capacity_wh - p.bottom_wh;
    p.after.count = 0;
    add_layer(&p.after, p.room_wh, swi_leftover_worth(horizon, store));

    sw_store_order orders[SWI_PERIODS_MAX];
    for (size_t period = horizon->count; period-- > 0;) {
        hold_margins(&p, period);
        write_order(&p, period, &orders[period]);
        if (period == 0)
            stop_short_of_peak_margin(&p, orders);
        step_back(&p, period, flow_without_store(horizon, others_w, period));
    }

    double stored_wh = out->stored_wh[0] = store->stored_wh;
    for (size_t period = 0; period < horizon->count; period++) {
        swi_tiers tiers = swi_period_tiers(horizon, period);
        double hours = horizon->periods[period].hours;
        double taken_w =
            swi_ordered_w(&store->battery, &orders[period], &tiers,
                          flow_without_store(horizon, others_w, period), hours, stored_wh);
        sw_flows flows = {0};
        if (taken_w > 0)
            swi_charge(&store->battery, taken_w, hours, &stored_wh, &flows);
        else
            swi_discharge(&store->battery, -taken_w, hours, &stored_wh, &flows);
        out->taken_w[period] = orders[period].setpoint_w = taken_w;
        out->stored_wh[period + 1] = stored_wh;
        if (period == 0)
            out->first = orders[0];
    }
}

double swi_course_cost(const swi_horizon *horizon, const swi_store *store,
                       const swi_store_course *course)
{
    double given_wh = 0;
    for (size_t period = 0; period < horizon->count; period++)
        given_wh += swi_max(course->stored_wh[period] - course->stored_wh[period + 1], 0);
    return given_wh * store->wear_per_wh -
           course->stored_wh[horizon->count] * swi_leftover_worth(horizon, store);
}
