/* Prefers the site with the fullest battery, and shuns those below a floor. */
#include "policies/policy.h"

enum { FLOOR };

static float points_lost(const swi_question *question, const swi_site *site)
{
    double capacity_wh = site->outlook.microgrid.battery.capacity_wh;
    double charge = capacity_wh > 0 ? site->outlook.stored_wh / capacity_wh : 0;
    return charge < question->parameters[FLOOR] ? 100 : (float)(100 * (1 - charge));
}

static void cost(const swi_question *question, float *costs)
{
    swi_cost_by_site(question, points_lost, costs);
}

const swi_policy_kind swi_policy_charged = {
    .name = "charged",
    .summary = "the site with the fullest battery",
    .parameters = {[FLOOR] = {"floor", .initial = 0.2, .low = 0, .high = 1}},
    .cost = cost,
    .costs_points = true,
};
