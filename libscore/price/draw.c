#include "price/draw.h"

#include "energy/dispatch.h"
#include "energy/plant.h"
#include "price/demand_charge.h"
#include "price/storage_plan.h"

/* What could serve more load in one step. */
typedef struct {
    double free_w;                /* Generation, less the other load. */
    double charge_w, discharge_w; /* The most that the battery could take or give. */
    swi_units stored_worth;
    /* The battery can lack this much after the step and never be missed. The rest is bought back
     * at the price of the step in which it then runs empty. */
    double spare_wh;
    swi_units backup_price;
} supply;

/* How much of the draw, which lies on top of a net load of from_w, falls between two net loads. */
static double part_w(const swi_draw *draw, double from_w, double low_w, double high_w)
{
    return swi_max(swi_min(from_w + draw->watts, high_w) - swi_max(from_w, low_w), 0);
}

static swi_units grid_price(const swi_outlook *outlook, size_t step, double from_w,
                            const swi_draw *draw)
{
    float unmet =
        (float)(part_w(draw, from_w, swi_step_limit_w(outlook, step), INFINITY) / draw->watts);
    return swi_import_price(outlook, step) * (1 - unmet) + SWI_UNMET_PRICE * unmet;
}

/* What the draw costs in an hour of a cell whose nodes draw booked_w. */
static swi_units hourly_bill(const swi_outlook *outlook, size_t step, const supply *at,
                             const swi_draw *draw, double booked_w, double limit_w)
{
    const sw_microgrid *site = &outlook->microgrid;
    double net_w = booked_w - at->free_w, wall_w = at->discharge_w + limit_w;
    double unexported_w = part_w(draw, net_w, -at->charge_w - site->max_export_w, -at->charge_w);
    swi_units bill =
        swi_export_price(outlook, step) * (float)unexported_w +
        swi_import_price(outlook, step) * (float)part_w(draw, net_w, at->discharge_w, wall_w) +
        SWI_UNMET_PRICE * (float)part_w(draw, net_w, wall_w, INFINITY);

    double uncharged_w = part_w(draw, net_w, -at->charge_w, 0);
    double discharged_w = part_w(draw, net_w, 0, at->discharge_w);
    if (uncharged_w + discharged_w > 0) {
        double efficiency = site->battery.efficiency;
        double lacking_w = uncharged_w * efficiency + discharged_w / efficiency;
        double spared_w = swi_min(at->spare_wh / draw->hours, lacking_w);
        bill += at->stored_worth * (float)spared_w +
                at->backup_price * (float)((lacking_w - spared_w) * efficiency);
    }
    return bill;
}

static void add_step_bills(const swi_outlook *outlook, size_t step, const supply *at,
                           const swi_draw *draw, swi_units *bills)
{
    size_t first = step * swi_step_cells(outlook), end = first + swi_step_cells(outlook);
    swi_units bill = {0};
    for (size_t cell = first; cell < end && cell < draw->cell_count; cell++) {
        if (cell == first || swi_cell_differs(outlook, draw, cell))
            bill = hourly_bill(outlook, step, at, draw, draw->booked_w[cell],
                               swi_cell_limit_w(outlook, cell));
        bills[cell] += bill;
    }
}

/* Goes backward, since what the battery can spare depends on what it must do later. */
static void add_bills(const swi_future *future, const float *node_w, const swi_draw *draw,
                      swi_units *bills)
{
    const swi_outlook *outlook = future->outlook;
    const sw_battery *battery = &outlook->microgrid.battery;
    bool stores = battery->capacity_wh > 0;
    swi_battery_course course;
    if (stores)
        swi_add_prices(future, node_w, (swi_units[SWI_STEPS_MAX]){{0}}, &course);

    supply at = {.spare_wh = INFINITY};
    for (size_t step = future->step_count; step-- > 0;) {
        at.free_w =
            swi_expected(outlook, SW_GENERATION_W)[step] * swi_generation_factor(future, step) -
            swi_expected(outlook, SW_OTHER_LOAD_W)[step];
        double hours = swi_step_hours(future, step), surplus_w = at.free_w - node_w[step];
        if (stores) {
            double before_wh = course.stored_wh[step], after_wh = course.stored_wh[step + 1];
            double usable_wh = after_wh - swi_floor_wh(battery, after_wh);
            at.charge_w = swi_most_charge_w(battery, before_wh, hours);
            at.discharge_w = swi_most_discharge_w(battery, before_wh, hours);
            at.stored_worth = course.worth[step];
            if (usable_wh <= at.spare_wh) {
                at.spare_wh = usable_wh;
                at.backup_price =
                    grid_price(outlook, step, swi_max(-surplus_w - at.discharge_w, 0), draw);
            }
        }
        add_step_bills(outlook, step, &at, draw, bills);
        /* A surplus that a full battery turned away would make up for what it lacks. */
        double refill_w = swi_min(surplus_w, battery->max_charge_w) - at.charge_w;
        at.spare_wh += swi_max(refill_w, 0) * battery->efficiency * hours;
    }
}

/* A plant is priced by running it again, step by step, so each step counts at its fullest. */
static void add_plant_bills(const swi_future *future, const swi_draw *draw, swi_units *bills)
{
    size_t step_cells = swi_step_cells(future->outlook);
    float peak_w[SWI_STEPS_MAX] = {0};
    for (size_t cell = 0; cell < SWI_CELLS_MAX; cell++)
        peak_w[cell / step_cells] = fmaxf(peak_w[cell / step_cells], draw->booked_w[cell]);
    swi_units prices[SWI_STEPS_MAX] = {{0}};
    swi_add_plant_prices(future, peak_w, draw->watts, prices);
    for (size_t cell = 0; cell < draw->cell_count; cell++)
        bills[cell] += prices[cell / step_cells] * (float)draw->watts;
}

void swi_mean_by_step(const swi_outlook *outlook, const float *cell_w, float *step_w)
{
    size_t step_cells = swi_step_cells(outlook);
    for (size_t step = 0; step < swi_step_count(outlook); step++) {
        double sum_w = 0;
        for (size_t cell = 0; cell < step_cells; cell++)
            sum_w += cell_w[step * step_cells + cell];
        step_w[step] = (float)(sum_w / (double)step_cells);
    }
}

void swi_price_draw(const swi_future *futures, size_t future_count, const swi_draw *draw,
                    swi_units *prices)
{
    const swi_outlook *outlook = futures->outlook;
    float node_w[SWI_STEPS_MAX];
    swi_mean_by_step(outlook, draw->booked_w, node_w);
    memset(prices, 0, draw->cell_count * sizeof *prices);
    for (size_t i = 0; i < future_count; i++) {
        if (swi_is_planned(outlook)) {
            swi_add_planned_bills(&futures[i], node_w, draw, prices);
            continue;
        }
        if (swi_has_plant(&outlook->plant))
            add_plant_bills(&futures[i], draw, prices);
        else
            add_bills(&futures[i], node_w, draw, prices);
        swi_add_demand_bills(&futures[i], node_w, draw, prices);
    }
    float per_wh = (float)(1 / (draw->watts * (double)future_count));
    for (size_t cell = 0; cell < draw->cell_count; cell++)
        prices[cell] *= per_wh;
}
