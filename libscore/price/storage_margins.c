#include "price/storage_margins.h"

enum { PEAK_HALVINGS = 20, PEAK_SECTIONS = 16 };
#define GOLDEN_SHARE 0.381966
#define PEAK_PROBE_SHARE 1e-3

/* A future that is worse than the forecast. */
typedef struct {
    double generation_factor; /* For what is only a forecast. */
    double margin;            /* Stores must give so much more, and charge so much slower. */
    double end_share;         /* Of their room, which must be filled when the horizon ends. */
} caution;

static const caution for_limits = {0.25, 1.25, 0};
/* Charge is held back with more caution than the peak is chosen with. Otherwise each new forecast
 * would push the peak up. */
static const caution for_holding_peak = {0.25, 1.25, 0.5};
static const caution for_choosing_peak = {0.55, 1.05, 0.25};

static double excess_w(const swi_period *period, const caution *c, double wall_w)
{
    return period->net_w + period->hoped_w + (1 - c->generation_factor) * period->guessed_w -
           wall_w;
}

/* What must be stored before a period for imports to stay under the wall, given that after it. */
static double needed_before_wh(const swi_period *period, const sw_battery *battery,
                               const caution *c, double wall_w, double after_wh)
{
    double over_w =
        swi_clamp(excess_w(period, c, wall_w), -battery->max_charge_w, battery->max_discharge_w);
    double factor = over_w > 0 ? c->margin / battery->efficiency : battery->efficiency / c->margin;
    return swi_max(after_wh + over_w * period->hours * factor, 0);
}

static double highest_net_w(const swi_horizon *horizon, const caution *c)
{
    double highest_w = 0;
    for (size_t i = 0; i < horizon->count; i++)
        highest_w = swi_max(excess_w(&horizon->periods[i], c, 0), highest_w);
    return highest_w;
}

static void hold_back(swi_horizon *horizon, const swi_store *all)
{
    double room = swi_store_room_wh(all), limit_wh = 0;
    bool shaves = horizon->peak_w < highest_net_w(horizon, &for_holding_peak);
    double peak_wh = shaves ? for_holding_peak.end_share * room : 0;
    for (size_t i = horizon->count; room > 0 && i-- > 0;) {
        swi_period *period = &horizon->periods[i];
        period->share_for_limit = limit_wh / room;
        period->share_for_peak = peak_wh / room;
        limit_wh = swi_min(
            needed_before_wh(period, &all->battery, &for_limits, period->limit_w, limit_wh), room);
        peak_wh = swi_min(
            needed_before_wh(period, &all->battery, &for_holding_peak, horizon->peak_w, peak_wh),
            room);
    }
}

static bool can_keep_peak(const swi_horizon *horizon, const swi_store *all, double peak_w)
{
    const caution *c = &for_choosing_peak;
    double above_reserve_wh = swi_max(all->stored_wh - all->reserve_wh, 0);
    double needed_wh = all->battery.max_charge_w > 0 ? c->end_share * swi_store_room_wh(all) : 0;
    for (size_t i = horizon->count; i-- > 0;) {
        const swi_period *period = &horizon->periods[i];
        needed_wh = needed_before_wh(period, &all->battery, c, peak_w, needed_wh);
        if (needed_wh > swi_store_room_wh(all) ||
            excess_w(period, c, peak_w) > all->battery.max_discharge_w)
            return false;
    }
    return needed_wh <= above_reserve_wh;
}

/* Never above the peak that the site would have without stores. */
static double lowest_peak_w(const swi_horizon *horizon, const swi_store *all, double paid_w)
{
    double low_w = paid_w, high_w = highest_net_w(horizon, &for_choosing_peak);
    if (high_w <= paid_w || can_keep_peak(horizon, all, paid_w))
        return paid_w;
    for (int i = 0; i < PEAK_HALVINGS; i++) {
        double middle_w = (low_w + high_w) / 2;
        *(can_keep_peak(horizon, all, middle_w) ? &high_w : &low_w) = middle_w;
    }
    return high_w;
}

void swi_set_margins(swi_horizon *horizon, const swi_store *all, const swi_outlook *outlook)
{
    if (outlook->demand_charge.per_kw > 0)
        horizon->peak_w = lowest_peak_w(horizon, all, swi_free_import_w(outlook, 0));
    if (outlook->demand_charge.per_kw > 0 || swi_is_limited(outlook))
        hold_back(horizon, all);
}

typedef struct {
    swi_horizon *horizon;
    const swi_store *all;
    double money_per_cost;
    /* The horizon's part of the charge for a watt of peak. The rest of the month is taken to gain
     * from that watt as the horizon does. */
    double money_per_w;
} peak_search;

/* Leaves the horizon with that peak. */
static double cost_with_peak(const peak_search *search, double peak_w)
{
    swi_horizon *horizon = search->horizon;
    horizon->peak_w = peak_w;
    swi_store_course course;
    swi_find_store_course(horizon, search->all, NULL, &course);

    double highest_w = peak_w;
    double cost = swi_course_cost(horizon, search->all, &course);
    for (size_t i = 0; i < horizon->count; i++) {
        double flow_w = horizon->periods[i].net_w + course.taken_w[i];
        highest_w = swi_max(swi_min(flow_w, horizon->periods[i].limit_w), highest_w);
        cost += swi_flow_cost(horizon, i, flow_w);
    }
    /* A peak that is broken counts double, so that the search ends on one that holds. */
    return search->money_per_w * (2 * highest_w - peak_w) + search->money_per_cost * cost;
}

static double cheapest_peak_w(const peak_search *search, double low_w, double high_w)
{
    double best_w = low_w + GOLDEN_SHARE * (high_w - low_w), best = cost_with_peak(search, best_w);
    for (int i = 0; i < PEAK_SECTIONS; i++) {
        double tried_w = low_w + high_w - best_w, cost = cost_with_peak(search, tried_w);
        double worse_w = cost < best ? best_w : tried_w;
        best_w = cost < best ? tried_w : best_w;
        best = swi_min(cost, best);
        *(worse_w < best_w ? &low_w : &high_w) = worse_w;
    }
    return best_w;
}

/* A plan for carbon takes a watt-hour's carbon to be worth its price, on the mean. */
static double money_per_cost(const swi_outlook *outlook)
{
    if (outlook->storage.goal == SW_PLAN_MONEY)
        return 1;
    double money = 0, grams = 0;
    for (size_t step = 0; step < swi_step_count(outlook); step++) {
        money += swi_expected(outlook, SW_PRICE_PER_MWH)[step] * 1e-6;
        grams += swi_expected(outlook, SW_CARBON_G_PER_KWH)[step] * 1e-3;
    }
    return grams > 0 ? swi_max(money, 0) / grams : 0;
}

/* What is held back for a peak would put steps in the cost, and a rush to fill up before the
 * horizon ends is no reason for a peak. So the search is without either. */
static double peak_for_trading_w(const peak_search *search)
{
    swi_horizon *horizon = search->horizon;
    const swi_store *all = search->all;
    /* No plan would fill the stores in less than an hour for the sake of a peak. */
    double most_charge_w =
        swi_min(swi_store_room_wh(all) / all->battery.efficiency, all->battery.max_charge_w);
    double low_w = horizon->peak_w;
    double high_w = highest_net_w(horizon, &for_choosing_peak) + most_charge_w;
    double leftover_price = horizon->leftover_price;
    horizon->leftover_price = 0;
    for (size_t i = 0; i < horizon->count; i++)
        horizon->periods[i].share_for_peak = 0;
    double peak_w = low_w, cost = cost_with_peak(search, low_w);
    if (high_w > low_w && cost_with_peak(search, low_w + PEAK_PROBE_SHARE * high_w) < cost) {
        double raised_w = cheapest_peak_w(search, low_w, high_w);
        peak_w = cost_with_peak(search, raised_w) < cost ? raised_w : low_w;
    }
    horizon->leftover_price = leftover_price;
    return peak_w;
}

static void aim_for(const peak_search *search, double peak_w)
{
    search->horizon->peak_w = peak_w;
    hold_back(search->horizon, search->all);
}

void swi_raise_peak(swi_horizon *horizon, const swi_store *all, const swi_outlook *outlook)
{
    const sw_demand_charge *charge = &outlook->demand_charge;
    if (charge->per_kw == 0)
        return;
    double left_s = swi_max(charge->month_end_s - outlook->time_s, SW_SLOT_S);
    const peak_search search = {horizon, all, money_per_cost(outlook),
                                charge->per_kw * 1e-3 * SW_HORIZON_SLOTS * SW_SLOT_S / left_s};
    double peak_w = peak_for_trading_w(&search);
    /* Shaving only a little may not be worth the charge that it ties up. */
    double unshaved_w = highest_net_w(horizon, &for_holding_peak);
    if (peak_w < unshaved_w) {
        aim_for(&search, peak_w);
        double shaved_cost = cost_with_peak(&search, peak_w);
        aim_for(&search, unshaved_w);
        peak_w = cost_with_peak(&search, unshaved_w) < shaved_cost ? unshaved_w : peak_w;
    }
    aim_for(&search, peak_w);
}
