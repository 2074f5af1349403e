#include "policies/policy.h"

static float emptiness(const swi_question *question, const swi_room *room)
{
    (void)question;
    return 100 * swi_free_cpu_share(room);
}

static void cost(const swi_question *question, float *costs)
{
    swi_cost_by_node(question, emptiness, costs);
}

const swi_policy_kind swi_policy_pack = {
    .name = "pack",
    .summary = "the fullest node",
    .cost = cost,
    .costs_points = true,
};
