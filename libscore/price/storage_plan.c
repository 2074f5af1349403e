#include "price/storage_plan.h"

#include "energy/plant.h"
#include "price/storage_margins.h"

/* How often each of several stores plans again, around the others. */
enum { ROUNDS = 2 };
#define LEAST_SHARE 1e-9
/* Plans are compared as if passing the peak cost so much more than any price, and a limit again. */
#define OVER_FACTOR 1e3

static size_t store_count(const swi_outlook *outlook)
{
    return swi_has_plant(&outlook->plant) ? outlook->plant.store_count : 1;
}

static swi_store store_at(const swi_outlook *outlook, size_t index)
{
    bool in_plant = swi_has_plant(&outlook->plant);
    swi_store store = {
        .battery = in_plant ? outlook->plant.stores[index] : outlook->microgrid.battery,
        .stored_wh = in_plant ? outlook->plant_state.stored_wh[index] : outlook->stored_wh};
    double capacity_wh = store.battery.capacity_wh;
    store.reserve_wh =
        capacity_wh * swi_max(outlook->storage.reserve_soc[index], store.battery.min_soc);
    if (capacity_wh > 0 && swi_storage_trades(outlook))
        store.wear_per_wh =
            swi_min(outlook->storage.cycle_cost[index] / capacity_wh, SW_QUANTITY_MAX);
    return store;
}

/* Only the room above its reserve is a store's to plan with, so one without any adds no power. */
swi_store swi_stores_as_one(const swi_outlook *outlook)
{
    if (store_count(outlook) == 1)
        return store_at(outlook, 0);
    sw_plant parts = {0};
    swi_store all = {0};
    for (size_t i = 0; i < store_count(outlook); i++) {
        swi_store store = store_at(outlook, i);
        if (store.reserve_wh >= store.battery.capacity_wh)
            continue;
        parts.stores[parts.store_count++] = store.battery;
        all.stored_wh += store.stored_wh;
        all.reserve_wh += store.reserve_wh;
        all.wear_per_wh += store.wear_per_wh * store.battery.capacity_wh;
    }
    all.battery = sw_plant_battery(&parts);
    all.wear_per_wh = parts.store_count > 0 ? all.wear_per_wh / all.battery.capacity_wh : 0;
    return all;
}

/* What the store would do with its share of the site to itself. If the first to plan had the whole
 * site, it could spend itself early, and leave the others more than their power can meet. */
static void plan_share(const swi_horizon *horizon, swi_store store, double share,
                       swi_store_course *course)
{
    store.battery.capacity_wh /= share;
    store.battery.max_charge_w /= share;
    store.battery.max_discharge_w /= share;
    store.stored_wh /= share;
    store.reserve_wh /= share;
    swi_find_store_course(horizon, &store, NULL, course);
    for (size_t period = 0; period < horizon->count; period++)
        course->taken_w[period] *= share;
}

static void plan_around_others(const swi_horizon *horizon, const swi_outlook *outlook, size_t index,
                               swi_store_course *courses)
{
    double others_w[SWI_PERIODS_MAX] = {0};
    for (size_t other = 0; other < store_count(outlook); other++)
        for (size_t period = 0; other != index && period < horizon->count; period++)
            others_w[period] += courses[other].taken_w[period];
    swi_store store = store_at(outlook, index);
    swi_find_store_course(horizon, &store, others_w, &courses[index]);
}

static double cost_of(const swi_horizon *horizon, const swi_outlook *outlook,
                      const swi_store_course *courses)
{
    double cost = 0;
    for (size_t i = 0; i < store_count(outlook); i++) {
        swi_store store = store_at(outlook, i);
        cost += swi_course_cost(horizon, &store, &courses[i]);
    }
    for (size_t period = 0; period < horizon->count; period++) {
        const swi_period *at = &horizon->periods[period];
        double flow_w = at->net_w;
        for (size_t i = 0; i < store_count(outlook); i++)
            flow_w += courses[i].taken_w[period];
        double over_w = swi_max(flow_w - swi_period_peak_w(horizon, period), 0) +
                        OVER_FACTOR * swi_max(flow_w - at->limit_w, 0);
        cost += swi_flow_cost(horizon, period, flow_w) +
                OVER_FACTOR * horizon->dearest_price * over_w * at->hours;
    }
    return cost;
}

/* Stores take turns to plan around the others. That can stall short of the best, so it is tried
 * with each having first choice, and from their shares. */
static void plan_several(const swi_horizon *horizon, const swi_outlook *outlook,
                         const swi_store *all, swi_store_course *best)
{
    size_t count = store_count(outlook);
    double best_cost = INFINITY;
    for (size_t first = count + 1; first-- > 0;) {
        swi_store_course courses[SW_STORES_MAX] = {0};
        for (size_t i = 0; first == count && i < count; i++) {
            swi_store store = store_at(outlook, i);
            if (swi_store_room_wh(&store) > LEAST_SHARE * swi_store_room_wh(all))
                plan_share(horizon, store, swi_store_room_wh(&store) / swi_store_room_wh(all),
                           &courses[i]);
        }
        for (size_t turn = first; turn < first + ROUNDS * count; turn++)
            plan_around_others(horizon, outlook, turn % count, courses);
        double cost = cost_of(horizon, outlook, courses);
        if (first == count || cost < best_cost) {
            best_cost = cost;
            memcpy(best, courses, sizeof courses);
        }
    }
}

void swi_plan_storage(const swi_outlook *outlook, const float *node_w, const float *ramp_w,
                      double step_s, sw_storage_orders *out)
{
    swi_future future = swi_future_of(outlook, 1);
    swi_horizon fine, horizon;
    swi_horizon_of(&future, node_w, &fine);
    if (ramp_w)
        swi_set_ramps(&fine, outlook, ramp_w);
    swi_horizon_in_steps(&fine, step_s, &horizon);
    swi_doubt_forecasts(&horizon, outlook);
    swi_store all = swi_stores_as_one(outlook);
    swi_set_margins(&horizon, &all, outlook);
    swi_raise_peak(&horizon, &all, outlook);

    size_t count = store_count(outlook);
    swi_store_course courses[SW_STORES_MAX];
    if (count > 1)
        plan_several(&horizon, outlook, &all, courses);
    else
        swi_find_store_course(&horizon, &all, NULL, courses);

    *out = (sw_storage_orders){.sells = horizon.sells, .peak_w = swi_period_peak_w(&horizon, 0)};
    for (size_t i = 0; i < count; i++)
        out->stores[i] = courses[i].first;
}
