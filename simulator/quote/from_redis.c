/* A running Sunward's sites, nodes and pods. It only reads. */
#include <stdlib.h>
#include <string.h>

#include <sunward/store.h>

#include "quote/venues.h"

static sw_status take_node_type(void *context, const char *name, const sw_node_model *model)
{
    const venues *v = context;
    return sw_cluster_set_node_model(v->cluster, name, model);
}

static sw_status take_site(void *context, const sw_site *site, double updated_wall_s)
{
    (void)updated_wall_s;
    return venues_add_site(context, site);
}

static sw_status take_node(void *context, const sw_node *node)
{
    return venues_add_node(context, node);
}

static sw_status take_whole_node(void *context, const sw_node *node, const sw_node_history *history)
{
    (void)history;
    return venues_add_node(context, node);
}

static sw_status take_stay(void *context, const sw_full_stay *stay)
{
    const venues *v = context;
    sw_pod pod = sw_full_stay_pod(stay);
    /* A stay that changes during the read comes twice. */
    sw_cluster_forget_pod(v->cluster, stay->uid);
    return v->wall_s < stay->end_wall_s
               ? sw_cluster_set_pod(v->cluster, &pod, stay->node, stay->start_wall_s)
               : SW_OK;
}

static void find_home(venues *v)
{
    size_t *counts = must_calloc(v->site_count + 1, sizeof *counts);
    for (size_t i = 0; i < v->node_count; i++)
        counts[v->nodes[i].venue]++;
    for (size_t i = 0; i < v->site_count; i++)
        if (counts[i] > counts[v->home] ||
            (counts[i] == counts[v->home] && strcmp(v->sites[i].name, v->sites[v->home].name) < 0))
            v->home = i;
    free(counts);
}

sw_status venues_from_redis(venues *v, sw_redis *redis)
{
    const sw_store_options usual = SW_STORE_OPTIONS_INIT;
    sw_heartbeats heartbeats;
    sw_stay_cursor cursor = {0};
    sw_status status = sw_redis_read_heartbeats(redis, &heartbeats);
    if (status == SW_OK && heartbeats.clock.speed > 0)
        status = sw_cluster_set_clock(v->cluster, &heartbeats.clock);
    if (status == SW_OK)
        status = sw_redis_read_node_types(redis, take_node_type, v);
    if (status == SW_OK)
        status = sw_redis_read_sites(redis, &heartbeats, usual.stale_after_s, take_site, v);
    /* The scheduler's view comes second, as it is the one that places pods. */
    if (status == SW_OK)
        status = sw_redis_read_nodes(redis, SW_METERED_NODES, take_node, v);
    if (status == SW_OK)
        status = sw_redis_read_sized_nodes(redis, sizeof(sw_node), take_whole_node, v);
    v->wall_s = sw_wall_s();
    if (status == SW_OK)
        status = sw_redis_read_full_stays(redis, &cursor, take_stay, v, &heartbeats.scheduler);
    find_home(v);
    return status;
}
