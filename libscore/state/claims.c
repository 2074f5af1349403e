/* Room that is kept for a pod on its way. */
#include <stdio.h>

#include <sunward/move.h>

#include "state/state.h"

void swi_claim_count(sw_cluster *cluster, const swi_claim *claim, int sign)
{
    swi_resources_add(&claim->node->claimed, &claim->requests, sign);
    swi_node_changed(cluster, claim->node);
}

void swi_claim_lapse(sw_cluster *cluster, swi_claim *claim)
{
    if (!claim->node)
        return;
    swi_claim_count(cluster, claim, -1);
    claim->node = NULL;
    swi_unbook(cluster, &claim->pin);
}

void swi_claims_expire(sw_cluster *cluster, double wall_s)
{
    SWI_EACH(swi_claim, claim, cluster->claims)
        if (claim->until_wall_s <= wall_s)
            swi_claim_lapse(cluster, claim);
}

swi_claim *swi_claim_of_owner(const sw_cluster *cluster, const char *owner)
{
    if (*owner)
        SWI_EACH(swi_claim, claim, cluster->claims)
            if (claim->node && strcmp(claim->owner, owner) == 0)
                return claim;
    return NULL;
}

static sw_status put(sw_cluster *cluster, const sw_claim *given)
{
    swi_claim *claim = swi_names_find(cluster->claims, given->key);
    /* A claim that is only repeated must not come back once its pod has come. */
    if (claim && !claim->node && claim->until_wall_s == given->until_wall_s)
        return SW_OK;
    if (!claim && swi_names_count(cluster->claims) >= SW_PODS_MAX)
        return SW_ELIMIT;
    if (!claim && !(claim = swi_names_add(&cluster->claims, given->key, sizeof *claim)))
        return SW_ENOMEM;
    swi_claim_lapse(cluster, claim);
    if (!(claim->node = swi_node_named(cluster, given->node))) {
        swi_names_remove(&cluster->claims, &claim->key);
        return SW_ENOMEM;
    }
    swi_book(cluster, &claim->pin, claim->node);
    snprintf(claim->owner, sizeof claim->owner, "%s", given->owner);
    claim->from_wall_s = given->from_wall_s;
    claim->until_wall_s = given->until_wall_s;
    claim->requests = swi_resources_of(given->cpu, given->memory_gib, given->gpu);
    swi_claim_count(cluster, claim, +1);
    return SW_OK;
}

sw_status sw_cluster_claim(sw_cluster *cluster, const sw_claim *given)
{
    sw_claim claim = SW_CLAIM_INIT;
    if (!cluster || !swi_read_sized(&claim, sizeof claim, given) || !swi_name_valid(claim.key) ||
        !swi_name_valid(claim.node) || !swi_name_optional(&claim.owner) ||
        !swi_within(claim.cpu, 0, SWI_CPU_MAX) || !swi_within(claim.gpu, 0, SWI_CPU_MAX) ||
        !swi_within(claim.memory_gib, 0, SWI_MEMORY_MAX_GIB) || !swi_is_time(claim.from_wall_s) ||
        isnan(claim.until_wall_s))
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
        swi_claim_lapse(cluster, claim);
        swi_names_remove(&cluster->claims, &claim->key);
    }
    pthread_mutex_unlock(&cluster->lock);
    return claim ? SW_OK : SW_ENOTFOUND;
}
