#include "price/run_profile.h"

#include "base/checks.h"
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
    float *hours = profile->hours + SW_HORIZON_SLOTS, trust = 1, trusted_hours = 0;
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++) {
        hours[slot] *= trust;
        trusted_hours += hours[slot];
        trust *= TRUST_PER_SLOT;
    }
    profile->later_hours *= trust;
    trusted_hours += profile->later_hours;

    float scale = trusted_hours > 0 ? (float)(profile->total_s / SWI_HOUR_S) / trusted_hours : 0;
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
        hours[slot] *= scale;
    profile->later_hours *= scale;
}

void swi_profile_run(double start_s, double duration_s, const swi_survival *survival,
                     swi_run_profile *profile)
{
    profile->first_slot = swi_slot_of(start_s);
    double age_s = (double)profile->first_slot * SW_SLOT_S - start_s;
    double so_far_s = 0;
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++) {
        age_s += SW_SLOT_S;
        double run_s = run_before_s(age_s, duration_s, survival);
        profile->hours[slot] = 0;
        profile->hours[SW_HORIZON_SLOTS + slot] = (float)((run_s - so_far_s) * (1 / SWI_HOUR_S));
        so_far_s = run_s;
    }
    profile->total_s = run_before_s(INFINITY, duration_s, survival);
    profile->later_hours = (float)((profile->total_s - so_far_s) / SWI_HOUR_S);
    if (!(duration_s > 0))
        lean_toward_the_present(profile);
}

swi_units swi_plan_price(const swi_plan *plan, int64_t slot)
{
    int64_t index = slot > plan->first_slot ? slot - plan->first_slot : 0;
    swi_units price = plan->mean_per_wh;
    for (swi_unit unit = 0; unit < SWI_UNIT_COUNT && index < SW_HORIZON_SLOTS; unit++)
        price[unit] = plan->per_wh[unit][index];
    return price;
}

float swi_watt_cost(const swi_plan *plan, const swi_run_profile *profile, swi_unit unit)
{
    int64_t age_slots = profile->first_slot - plan->first_slot;
    size_t shift = age_slots <= 0                 ? 0
                   : age_slots < SW_HORIZON_SLOTS ? (size_t)age_slots
                                                  : SW_HORIZON_SLOTS;
    const float *hours = profile->hours + SW_HORIZON_SLOTS - shift;
    float later_hours = profile->later_hours;
    for (size_t i = 0; i < shift; i++)
        later_hours += hours[SW_HORIZON_SLOTS + i];
    return swi_kernels_best()->dot(hours, plan->per_wh[unit], SW_HORIZON_SLOTS) +
           later_hours * plan->mean_per_wh[unit];
}
