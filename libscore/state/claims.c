/* Bookings that another planner has made: room for a move, or a held pod's plan. */
#include <stdio.h>

#include <sunward/move.h>

#include "state/state.h"

swi_claim *swi_claim_of_owner(const sw_cluster *cluster, const char *owner)
{
    for (swi_booking *booking = *owner ? cluster->calendar.bookings[SWI_CLAIMED] : NULL; booking;
         booking = booking->kind_next) {
        swi_claim *claim = SWI_OWNER(booking, swi_claim, booking);
        /* A negative one is no claim's own: it gives that room back for a moment. */
        if (booking->pods > 0 && strcmp(claim->owner, owner) == 0)
            return claim;
    }
    return NULL;
}

static sw_status put(sw_cluster *cluster, const sw_claim *given)
{
    swi_claim *claim = swi_names_find(cluster->claims, given->key);
    /* A claim that is only repeated must not come back once its pod has come. */
    if (claim && !claim->booking.node && claim->booking.until_wall_s == given->until_wall_s)
        return SW_OK;
    if (!claim && swi_names_count(cluster->claims) >= SW_PODS_MAX)
        return SW_ELIMIT;
    swi_node *node = swi_node_keep_named(cluster, given->node);
    if (!node)
        return SW_ENOMEM;
    if (claim || (claim = swi_names_add(&cluster->claims, given->key, sizeof *claim))) {
        swi_cancel(cluster, &claim->booking);
        snprintf(claim->owner, sizeof claim->owner, "%s", given->owner);
        claim->booking =
            (swi_booking){.kind = given->planned ? SWI_PLANNED : SWI_CLAIMED,
                          .requests = swi_resources_of(given->cpu, given->memory_gib, given->gpu),
                          .pods = 1,
                          .start_wall_s = given->from_wall_s,
                          .run_s = INFINITY,
                          .until_wall_s = given->until_wall_s,
                          .watts = given->added_w,
                          .shifted = given->planned};
        swi_book(cluster, &claim->booking, node);
    }
    swi_node_let_go(cluster, node);
    return claim ? SW_OK : SW_ENOMEM;
}

sw_status sw_cluster_claim(sw_cluster *cluster, const sw_claim *given)
{
    sw_claim claim = SW_CLAIM_INIT;
    if (!cluster || !swi_read_sized(&claim, sizeof claim, given) || !swi_name_valid(claim.key) ||
        !swi_name_valid(claim.node) || !swi_name_optional(&claim.owner) ||
        !swi_within(claim.cpu, 0, SWI_CPU_MAX) || !swi_within(claim.gpu, 0, SWI_CPU_MAX) ||
        !swi_within(claim.memory_gib, 0, SWI_MEMORY_MAX_GIB) || !swi_is_time(claim.from_wall_s) ||
        isnan(claim.until_wall_s) || !swi_is_amount(fabs(claim.added_w)))
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    sw_status status = put(cluster, &claim);
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

sw_status sw_cluster_drop_claim(sw_cluster *cluster, const char *key)
{
    if (!cluster || !swi_name_valid(key))
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    swi_claim *claim = swi_names_find(cluster->claims, key);
    if (claim) {
        swi_cancel(cluster, &claim->booking);
        swi_names_remove(&cluster->claims, &claim->key);
    }
    pthread_mutex_unlock(&cluster->lock);
    return claim ? SW_OK : SW_ENOTFOUND;
}
