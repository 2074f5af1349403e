/* What more load costs where the stores follow a plan, and would plan again for it.
 *
 * The load takes the cheapest that the plan has left unused: the grid in its own step, or stored
 * energy. That is either put in earlier, as far as the stores have room until then, or made up for
 * later, as far as they hold charge until then. The plan's goal says what is cheapest, and the
 * price says what that adds in every unit. */
#include "price/demand_charge.h"
#include "price/storage_margins.h"
#include "price/storage_plan.h"

enum { OFFERS_MAX = 12 };
#define SLIVER_W 1e-6 /* Left by rounding. It must not take a real offer's place. */
/* A first watt is taken to last this long, over which it spreads a rise of the peak. */
#define FIRST_WATT_HOURS 1.0

/* A way to have more in the stores. Its cost and price are for a watt-hour of their charge. */
typedef struct {
    swi_units price;
    double wh, cost;
} offer;

typedef struct {
    size_t count;
    offer items[OFFERS_MAX + 1]; /* The cheapest first. */
} offers;

typedef struct {
    const swi_outlook *outlook;
    const float *node_w;
    swi_horizon horizon;
    swi_store all;
    swi_store_course course;
    offers later[SWI_STEPS_MAX]; /* After each step. */
    offers earlier;              /* Before the step at hand. */
} pricing;

static void add_offer(offers *list, offer added)
{
    size_t at = list->count++;
    for (; at > 0 && list->items[at - 1].cost > added.cost; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = added;
    if (list->count <= OFFERS_MAX)
        return;
    offer *kept = &list->items[OFFERS_MAX - 1], *dearest = &list->items[--list->count];
    kept->wh += dearest->wh;
    kept->cost += (dearest->cost - kept->cost) * (dearest->wh / kept->wh);
    kept->price += (dearest->price - kept->price) * (float)(dearest->wh / kept->wh);
}

static swi_units tier_units(const swi_outlook *outlook, size_t step, sw_flow_tier tier,
                            double hours)
{
    if (tier == SW_FLOW_CURTAILED)
        return (swi_units){0};
    if (tier == SW_FLOW_EXPORTED)
        return swi_export_price(outlook, step);
    if (tier == SW_FLOW_OVER_LIMIT)
        return SWI_UNMET_PRICE;
    swi_units price = swi_import_price(outlook, step);
    if (tier == SW_FLOW_OVER_PEAK)
        price[SWI_MONEY] += (float)swi_over_peak_per_wh(outlook, hours);
    return price;
}

static double flow_w_in(const pricing *p, size_t step)
{
    return p->horizon.periods[step].net_w + p->course.taken_w[step];
}

/* The step could discharge less, and then charge more. */
static void add_offers_of(const pricing *p, size_t step, offers *list)
{
    const sw_battery *battery = &p->all.battery;
    const swi_period *period = &p->horizon.periods[step];
    swi_tiers tiers = swi_period_tiers(&p->horizon, step);
    double most_w = swi_min(battery->capacity_wh / (battery->efficiency * period->hours),
                            battery->max_charge_w);
    double end_w = swi_min(period->net_w + most_w, period->limit_w);
    double at_w = flow_w_in(p, step);
    while (at_w < end_w) {
        sw_flow_tier tier = swi_tier_above(&tiers, at_w);
        bool discharges = at_w < period->net_w;
        double to_w =
            swi_min(tiers.edge_w[tier + 1], discharges ? swi_min(period->net_w, end_w) : end_w);
        double site_wh_per_wh = discharges ? battery->efficiency : 1 / battery->efficiency;
        offer made = {.price = tier_units(p->outlook, step, tier, FIRST_WATT_HOURS) *
                               (float)site_wh_per_wh,
                      .wh = (to_w - at_w) * period->hours / site_wh_per_wh,
                      .cost = swi_tier_price(&p->horizon, step, tier) * site_wh_per_wh -
                              (discharges ? p->all.wear_per_wh : 0)};
        if (to_w - at_w >= SLIVER_W)
            add_offer(list, made);
        at_w = to_w;
    }
}

static offer leftover_offer(const pricing *p)
{
    swi_units mean = {0};
    for (size_t step = 0; step < p->horizon.count; step++)
        mean += swi_import_price(p->outlook, step) * (1 / (float)p->horizon.count);
    return (offer){mean * (float)(SWI_LEFTOVER_SHARE * p->all.battery.efficiency),
                   p->all.battery.capacity_wh, swi_leftover_worth(&p->horizon, &p->all)};
}

static void begin_pricing(pricing *p, const swi_future *future, const float *node_w)
{
    p->outlook = future->outlook;
    p->node_w = node_w;
    p->all = swi_stores_as_one(p->outlook);
    swi_horizon_of(future, node_w, &p->horizon);
    swi_set_margins(&p->horizon, &p->all, p->outlook);
    swi_find_store_course(&p->horizon, &p->all, NULL, &p->course);

    offers later = {.count = 1, .items = {leftover_offer(p)}};
    for (size_t step = p->horizon.count; step-- > 0;) {
        SWI_KEEP_FIRST_WH(&later, p->course.stored_wh[step + 1] - p->all.reserve_wh);
        p->later[step] = later;
        add_offers_of(p, step, &later);
    }
    p->earlier.count = 0;
}

static void pass_step(pricing *p, size_t step)
{
    add_offers_of(p, step, &p->earlier);
    SWI_KEEP_FIRST_WH(&p->earlier, p->all.battery.capacity_wh - p->course.stored_wh[step + 1]);
}

/* The sources of more load in one cell, as far as they have been drawn on. */
typedef struct {
    const pricing *plan;
    size_t step;
    double hours; /* For which each watt must be given. */
    swi_tiers tiers;
    double flow_w, taken_w;
    const offers *lists[2];
    size_t next[2];
    double used_wh[2]; /* Of those. */
} supply;

/* The list whose next offer is cheapest, or 2 if both are used up. */
static size_t cheaper_list(const supply *s)
{
    bool has[2] = {s->next[0] < s->lists[0]->count, s->next[1] < s->lists[1]->count};
    if (has[0] && has[1])
        return s->lists[1]->items[s->next[1]].cost < s->lists[0]->items[s->next[0]].cost;
    return has[0] ? 0 : has[1] ? 1 : 2;
}

/* Draws on the stores if that costs less than the grid. Returns the watts, or else -1. */
static double draw_on_stores(supply *s, double wanted_w, double grid_cost, swi_units *bill)
{
    const swi_store *all = &s->plan->all;
    size_t list = cheaper_list(s);
    bool charges = s->taken_w > 0;
    double end_w = charges ? 0 : -all->battery.max_discharge_w;
    bool would_sell = !charges && s->flow_w < 0;
    if (list == 2 || s->taken_w <= end_w || (would_sell && !s->plan->horizon.sells))
        return -1;
    const offer *next = &s->lists[list]->items[s->next[list]];
    double wh_per_site_wh = charges ? all->battery.efficiency : 1 / all->battery.efficiency;
    if ((next->cost + (charges ? 0 : all->wear_per_wh)) * wh_per_site_wh >= grid_cost)
        return -1;

    double offered_w = swi_max(next->wh - s->used_wh[list], 0) / (wh_per_site_wh * s->hours);
    double left_w = s->taken_w - end_w, drawn_w = swi_min(swi_min(offered_w, left_w), wanted_w);
    s->taken_w = drawn_w < left_w ? s->taken_w - drawn_w : end_w;
    s->used_wh[list] =
        drawn_w < offered_w ? s->used_wh[list] + drawn_w * wh_per_site_wh * s->hours : 0;
    s->next[list] += drawn_w >= offered_w;
    *bill += next->price * (float)(wh_per_site_wh * drawn_w);
    return drawn_w;
}

/* What an hour of so many more watts costs. */
static swi_units draw_on(supply *s, double wanted_w)
{
    swi_units bill = {0};
    while (wanted_w > 0) {
        sw_flow_tier tier = swi_tier_above(&s->tiers, s->flow_w);
        double drawn_w =
            draw_on_stores(s, wanted_w, swi_tier_price(&s->plan->horizon, s->step, tier), &bill);
        if (drawn_w < 0) {
            double left_w = s->tiers.edge_w[tier + 1] - s->flow_w;
            drawn_w = swi_min(left_w, wanted_w);
            s->flow_w = drawn_w < left_w ? s->flow_w + drawn_w : s->tiers.edge_w[tier + 1];
            bill += tier_units(s->plan->outlook, s->step, tier, s->hours) * (float)drawn_w;
        }
        wanted_w -= drawn_w;
    }
    return bill;
}

static supply supply_of(const pricing *p, size_t step, double limit_w, double hours)
{
    return (supply){.plan = p,
                    .step = step,
                    .hours = hours,
                    .tiers = swi_tiers_of(p->horizon.max_export_w, p->horizon.peak_w, limit_w),
                    .flow_w = flow_w_in(p, step),
                    .taken_w = p->course.taken_w[step],
                    .lists = {&p->earlier, &p->later[step]}};
}

void swi_add_planned_prices(const swi_future *future, const float *node_w, swi_units *prices)
{
    pricing p;
    begin_pricing(&p, future, node_w);
    for (size_t step = 0; step < p.horizon.count; step++) {
        supply s = supply_of(&p, step, p.horizon.periods[step].limit_w, FIRST_WATT_HOURS);
        prices[step] += draw_on(&s, 1);
        pass_step(&p, step);
    }
}

static bool passes_limit(const pricing *p, size_t step, double watts)
{
    return p->horizon.periods[step].net_w + watts > p->horizon.periods[step].limit_w;
}

/* The stores need carry a long draw only through the limit that it meets. Takes the first step of
 * one, and gives its hours. */
static double hours_of_limit(const pricing *p, size_t step, double watts)
{
    double hours = 0;
    for (; step < p->horizon.count && passes_limit(p, step, watts); step++)
        hours += p->horizon.periods[step].hours;
    return hours;
}

/* The plan is for the step's mean draw, from which the cell's may differ. */
static swi_units cell_bill(const pricing *p, size_t step, size_t cell, const swi_draw *draw,
                           double hours)
{
    supply s = supply_of(p, step, swi_cell_limit_w(p->outlook, cell), hours);
    double above_mean_w = draw->booked_w[cell] - p->node_w[step];
    double lowest_w = s.taken_w < 0 ? swi_min(s.flow_w, 0) : -INFINITY;
    s.flow_w = swi_max(s.flow_w + swi_min(above_mean_w, 0), lowest_w);
    draw_on(&s, above_mean_w);
    return draw_on(&s, draw->watts);
}

void swi_add_planned_bills(const swi_future *future, const float *node_w, const swi_draw *draw,
                           swi_units *bills)
{
    const swi_outlook *outlook = future->outlook;
    pricing p;
    begin_pricing(&p, future, node_w);
    size_t step_cells = swi_step_cells(outlook);
    double limit_hours = INFINITY;
    for (size_t step = 0, cell = 0; cell < draw->cell_count; pass_step(&p, step++)) {
        if (!passes_limit(&p, step, draw->watts))
            limit_hours = INFINITY;
        else if (limit_hours == INFINITY)
            limit_hours = hours_of_limit(&p, step, draw->watts);
        double hours = swi_max(swi_min(draw->hours, limit_hours), 1 / SWI_HOUR_S);

        swi_units bill = {0};
        for (size_t i = 0; i < step_cells && cell < draw->cell_count; i++, cell++) {
            if (i == 0 || swi_cell_differs(outlook, draw, cell))
                bill = cell_bill(&p, step, cell, draw, hours);
            bills[cell] += bill;
        }
    }
}
