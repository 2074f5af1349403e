#include "price/run_profile.h"

#include "price/kernels.h"

/* exp(-0.5 h / 12 h): the weight of a slot's price against that of the slot before. */
#define TRUST_PER_SLOT 0.959189F

static double run_before_s(double age_s, double duration_s, const swi_survival *survival)
{
    return duration_s > 0 ? swi_min(age_s, duration_s) : swi_survival_run_s(survival, age_s);
}

/* A slot far ahead is a guess twice over, of the price and of the pod. So the expected hours stay,
 * but lean toward the nearer slots. */
static void lean_toward_the_present(swi_run_profile *profile)
{
    float *hours = profile->quarter_hours + SW_HORIZON_QUARTERS, trust = 1, trusted_hours = 0;
    for (size_t quarter = 0; quarter < SW_HORIZON_QUARTERS; quarter += 2) {
        hours[quarter] *= trust;
        hours[quarter + 1] *= trust;
        trusted_hours += hours[quarter] + hours[quarter + 1];
        trust *= TRUST_PER_SLOT;
    }
    profile->later_hours *= trust;
    trusted_hours += profile->later_hours;

    float scale = trusted_hours > 0 ? (float)(profile->total_s / SWI_HOUR_S) / trusted_hours : 0;
    for (size_t quarter = 0; quarter < SW_HORIZON_QUARTERS; quarter++)
        hours[quarter] *= scale;
    profile->later_hours *= scale;
}

void swi_profile_run(double start_s, double duration_s, const swi_survival *survival,
                     swi_run_profile *profile)
{
    *profile = (swi_run_profile){.first_slot = swi_slot_of(start_s),
                                 .start_s = start_s,
                                 .total_s = run_before_s(INFINITY, duration_s, survival),
                                 .end_s = duration_s > 0 ? start_s + duration_s : INFINITY};
    float *quarters = profile->quarter_hours + SW_HORIZON_QUARTERS;
    double age_s = (double)profile->first_slot * SW_SLOT_S - start_s, so_far_s = 0;
    for (size_t i = 0; i < SW_HORIZON_QUARTERS && so_far_s < profile->total_s; i++) {
        age_s += SW_QUARTER_S;
        double run_s = run_before_s(swi_max(age_s, 0), duration_s, survival);
        quarters[i] = (float)((run_s - so_far_s) * (1 / SWI_HOUR_S));
        so_far_s = run_s;
    }
    profile->later_hours = (float)((profile->total_s - so_far_s) / SWI_HOUR_S);
    if (!(duration_s > 0))
        lean_toward_the_present(profile);
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
        profile->hours[SW_HORIZON_SLOTS + slot] = quarters[2 * slot] + quarters[2 * slot + 1];
}

swi_units swi_plan_price(const swi_plan *plan, double time_s)
{
    double ahead_s = swi_max(time_s - (double)plan->first_slot * SW_SLOT_S, 0);
    if (ahead_s >= SW_HORIZON_SLOTS * SW_SLOT_S)
        return plan->mean_per_wh;
    return swi_step_price(plan, (size_t)ahead_s / (plan->by_quarters ? SW_QUARTER_S : SW_SLOT_S));
}

float swi_watt_cost(const swi_plan *plan, const swi_run_profile *profile, swi_unit unit)
{
    int64_t age_slots = profile->first_slot - plan->first_slot;
    size_t shift = age_slots <= 0                 ? 0
                   : age_slots < SW_HORIZON_SLOTS ? (size_t)age_slots
                                                  : SW_HORIZON_SLOTS;
    size_t count = SW_HORIZON_SLOTS << plan->by_quarters;
    shift <<= plan->by_quarters;
    const float *hours =
        (plan->by_quarters ? profile->quarter_hours : profile->hours) + count - shift;
    float later_hours = profile->later_hours;
    for (size_t i = 0; i < shift; i++)
        later_hours += hours[count + i];
    return swi_kernels_best()->dot(hours, plan->per_wh[unit], count) +
           later_hours * plan->mean_per_wh[unit];
}

swi_units swi_watt_cost_by_cells(const swi_units *prices, size_t count, double first_s,
                                 const swi_run_profile *profile)
{
    swi_units cost = prices[count - 1] * profile->later_hours;
    for (size_t quarter = 0; quarter < SW_HORIZON_QUARTERS; quarter++) {
        float hours = profile->quarter_hours[SW_HORIZON_QUARTERS + quarter];
        if (!(hours > 0))
            continue;
        /* Only the quarter's cells that the run touches. */
        double from_s = (double)profile->first_slot * SW_SLOT_S + (double)quarter * SW_QUARTER_S;
        double to_s = swi_min(from_s + SW_QUARTER_S, profile->end_s), last = (double)count - 1;
        from_s = swi_max(from_s, profile->start_s);
        size_t first = (size_t)swi_clamp((from_s - first_s) / SWI_CELL_S, 0, last);
        size_t final = (size_t)swi_clamp((to_s - first_s) / SWI_CELL_S - 1e-6, (double)first, last);
        for (size_t cell = first; cell <= final; cell++)
            cost += prices[cell] * (hours / (float)(final - first + 1));
    }
    return cost;
}
