#include <stdlib.h>

#include "state/holds.h"
#include "state/ties.h"

#define SPEED_MAX 1e9

sw_status sw_cluster_new(uint64_t seed, sw_cluster **out)
{
    if (!out)
        return SW_EINVAL;
    *out = NULL;

    sw_cluster *cluster = calloc(1, sizeof *cluster);
    if (!cluster)
        return SW_ENOMEM;
    pthread_mutex_init(&cluster->lock, NULL);
    cluster->seed = seed;
    cluster->latest_wall_s = SWI_LONG_AGO_S;
    cluster->survival_slot = INT64_MIN;
    cluster->watched_since_s = cluster->holds.limit_check_wall_s = INFINITY;
    cluster->calendar.wall_s = cluster->calendar.now_s = SWI_LONG_AGO_S;
    swi_calendar_outdate(&cluster->calendar);
    swi_fleet_changed(cluster);
    if (!swi_site_named(cluster, "")) {
        sw_cluster_free(cluster);
        return SW_ENOMEM;
    }
    *out = cluster;
    return SW_OK;
}

void sw_cluster_free(sw_cluster *cluster)
{
    if (!cluster)
        return;
    swi_holds_free(cluster);
    swi_pools_free(cluster);
    swi_ties_free(cluster);
    SWI_EACH(swi_node, node, cluster->nodes)
        swi_node_free_parts(node);
    swi_names_clear(&cluster->tenants);
    swi_names_clear(&cluster->services);
    swi_names_clear(&cluster->zones);
    swi_names_clear(&cluster->gangs);
    swi_groups_forget_before(cluster, INFINITY);
    swi_names_clear(&cluster->claims);
    swi_names_clear(&cluster->estimates);
    swi_names_clear(&cluster->pods);
    swi_names_clear(&cluster->nodes);
    swi_names_clear(&cluster->shapes);
    swi_names_clear(&cluster->node_types);
    swi_names_clear(&cluster->sites);
    swi_table_free(&cluster->table);
    free(cluster->site_entries);
    free(cluster->site_costs);
    pthread_mutex_destroy(&cluster->lock);
    free(cluster);
}

sw_status sw_cluster_set_clock(sw_cluster *cluster, const sw_clock *clock)
{
    if (!cluster || !clock || !swi_is_time(clock->wall_s) || !swi_is_time(clock->simulated_s) ||
        !swi_within(clock->speed, 0, SPEED_MAX))
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    if (clock->wall_s != cluster->clock.wall_s ||
        clock->simulated_s != cluster->clock.simulated_s || clock->speed != cluster->clock.speed) {
        swi_holds_change_clock(cluster, clock);
        swi_calendar_outdate(&cluster->calendar);
        memset(cluster->inflows, 0, sizeof cluster->inflows);
    }
    cluster->clock = *clock;
    pthread_mutex_unlock(&cluster->lock);
    return SW_OK;
}

sw_clock sw_cluster_clock(sw_cluster *cluster)
{
    if (!cluster)
        return (sw_clock){0};
    pthread_mutex_lock(&cluster->lock);
    sw_clock clock = cluster->clock;
    pthread_mutex_unlock(&cluster->lock);
    return clock;
}
