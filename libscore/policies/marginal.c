/* What the pod will really add: its watts, times the price of a watt in each coming slot, times
 * the chance that it still runs then. */
#include "policies/policy.h"
#include "policies/pull.h"

enum { OBJECTIVE, CARBON_WEIGHT, MONEY_WEIGHT, ENERGY_WEIGHT, LINK_WEIGHT };
enum { CARBON, MONEY, ENERGY, MIX };
static const char *const objectives[] = {"carbon", "money", "energy", "mix", NULL};

/* A kWh of load left unserved weighs as much as this many kg, units of money and kWh together. */
#define UNMET_PENALTY 10

/* Forecasts are rough, so a later start must be cheaper than now by this share. */
#define WAIT_GAIN_MIN 0.005F

/* Per kg, per unit of money and per kWh. */
static swi_units unit_weights(const double *parameters)
{
    int objective = (int)parameters[OBJECTIVE];
    double carbon = objective == MIX ? parameters[CARBON_WEIGHT] : objective == CARBON;
    double money = objective == MIX ? parameters[MONEY_WEIGHT] : objective == MONEY;
    double energy = objective == MIX ? parameters[ENERGY_WEIGHT] : objective == ENERGY;
    return (swi_units){(float)(carbon / 1e3), (float)money, (float)(energy / 1e3),
                       (float)(UNMET_PENALTY * (carbon + money + energy) / 1e3)};
}

static float watt_cost(const swi_question *question, swi_site_entry *entry)
{
    return swi_planned_watt_cost(question, entry, unit_weights(question->parameters));
}

static double link_weight(const double *parameters)
{
    return parameters[LINK_WEIGHT];
}

static void cost(const swi_question *question, float *costs)
{
    swi_cost_by_watts(question, costs);
    if (question->pod->startup_wh > 0)
        swi_add_startup_cost(question, unit_weights(question->parameters), costs);
    swi_add_link_costs(question, costs);
}

/* The price of a watt, summed from the start of the present slot. */
typedef struct {
    double origin_s;
    double per_wh[SW_HORIZON_SLOTS + 1]; /* The last holds from then on. */
    double before[SW_HORIZON_SLOTS + 1];
} price_curve;

static size_t slot_in(const price_curve *curve, double time_s)
{
    return (size_t)swi_clamp((time_s - curve->origin_s) / SW_SLOT_S, 0, SW_HORIZON_SLOTS);
}

static double watt_cost_until(const price_curve *curve, double time_s)
{
    size_t slot = slot_in(curve, time_s);
    double inside_s = time_s - curve->origin_s - (double)slot * SW_SLOT_S;
    return curve->before[slot] + curve->per_wh[slot] * inside_s / SWI_HOUR_S;
}

static void start_costs(const swi_question *question, swi_site_entry *entry,
                        const swi_starts *starts, swi_start_costs *costs)
{
    const swi_plan *plan = swi_site_plan(question->cluster, entry);
    swi_units weights = unit_weights(question->parameters);
    int64_t first_slot = swi_slot_of(starts->now_s);
    price_curve curve = {.origin_s = (double)first_slot * SW_SLOT_S};
    for (size_t slot = 0; slot <= SW_HORIZON_SLOTS; slot++) {
        curve.per_wh[slot] =
            swi_weighted(weights, swi_plan_price(plan, first_slot + (int64_t)slot));
        if (slot > 0)
            curve.before[slot] =
                curve.before[slot - 1] + curve.per_wh[slot - 1] * SW_SLOT_S / SWI_HOUR_S;
    }

    double startup_wh = entry->pue * question->pod->startup_wh;
    for (size_t k = 0; k < starts->count; k++) {
        double start_s = swi_start_s(starts, k);
        costs->per_watt[k] = (float)(watt_cost_until(&curve, start_s + starts->run_s) -
                                     watt_cost_until(&curve, start_s));
        costs->fixed[k] = (float)(startup_wh * curve.per_wh[slot_in(&curve, start_s)]);
    }
    costs->per_watt[0] -= WAIT_GAIN_MIN * fabsf(costs->per_watt[0]);
}

const swi_policy_kind swi_policy_marginal = {
    .name = "marginal",
    .summary = "the node and start where the pod adds least to the grid bill",
    .parameters = {[OBJECTIVE] = {"objective", .choices = objectives},
                   [CARBON_WEIGHT] = {"carbonWeight", .initial = 0.1, .high = 1e6},
                   [MONEY_WEIGHT] = {"moneyWeight", .initial = 1, .high = 1e6},
                   [ENERGY_WEIGHT] = {"energyWeight", .high = 1e6},
                   [LINK_WEIGHT] = {"linkWeight", .initial = 1, .high = 1e3}},
    .cost = cost,
    .watt_cost = watt_cost,
    .link_weight = link_weight,
    .start_costs = start_costs,
    .reads_forecasts = true,
};
