/* A model of the two stock scores that tell plain pods' nodes apart in Kubernetes 1.37. */
#ifndef LIBSCORE_PLAN_PLACE_STOCK_H
#define LIBSCORE_PLAN_PLACE_STOCK_H

#include "policies/policy.h"

/* Whole points, rounded down as Kubernetes does. The nudge undoes float error at exact shares. */
static inline int swi_points_of(float share)
{
    return (int)(100 * swi_clamp(share, 0, 1) + 1e-4);
}

static inline int swi_balance_points(float cpu_share, float memory_share)
{
    return swi_points_of(1 - fabsf(cpu_share - memory_share) / 2);
}

/* Least allocated (0 to 100), plus how far the pod improves the node's balance (50 to 100). */
static inline int swi_stock_points(const swi_room *room, const swi_resources *requests)
{
    float cpu_free = swi_free_cpu_share(room);
    float memory_free = (float)room->free_memory_kib * room->memory_share_per_kib;
    float cpu_left = cpu_free - (float)requests->cpu_micro * room->cpu_share_per_micro;
    float memory_left = memory_free - (float)requests->memory_kib * room->memory_share_per_kib;

    int least_allocated = (swi_points_of(cpu_left) + swi_points_of(memory_left)) / 2;
    int gain =
        swi_balance_points(cpu_left, memory_left) - swi_balance_points(cpu_free, memory_free);
    return least_allocated + 50 + (50 + gain) / 2;
}

#endif
