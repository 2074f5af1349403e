#include <stdlib.h>

#include <utlist.h>

#include <sunward/sleep.h>

#include "state/guesses.h"
#include "state/pools.h"
#include "state/statements.h"

const char *sw_node_state_name(sw_node_state state)
{
    return state == SW_ASLEEP ? "asleep" : state == SW_WAKING ? "waking" : "awake";
}

swi_node *swi_node_keep(swi_node *node)
{
    node->users++;
    return node;
}

swi_node *swi_node_keep_named(sw_cluster *cluster, const char *name)
{
    swi_node *node = swi_names_find(cluster->nodes, name);
    if (!node && (node = swi_names_add(&cluster->nodes, name, sizeof *node))) {
        node->id = SW_NO_NODE;
        node->vacated_wall_s = SWI_LONG_AGO_S;
    }
    return node ? swi_node_keep(node) : NULL;
}

void swi_node_free_parts(swi_node *node)
{
    free(node->line);
    free(node->draw.cell_w);
    free(node->starters);
}

void swi_node_let_go(sw_cluster *cluster, swi_node *node)
{
    if (--node->users > 0 || node->id != SW_NO_NODE)
        return;
    if (node->site) { /* Without an id, it can only be the site's node to come. */
        node->site->draw.to_come = NULL;
        node->site->draw.outdated = true;
    }
    swi_node_free_parts(node);
    swi_names_remove(&cluster->nodes, &node->key);
}

static void set_draw(sw_cluster *cluster, swi_node *node, double watts)
{
    if (watts == node->watts)
        return;
    node->site->nodes_w += watts - node->watts;
    swi_site_load_changed(cluster, node->site);
    node->watts = watts;
}

sw_sleep swi_node_sleep(const swi_node *node)
{
    return sw_model_sleep(node->shape->model, node->autoscaled || node->site->autoscaled);
}

double swi_longest_wake_s(sw_cluster *cluster)
{
    if (!isnan(cluster->longest_wake_s))
        return cluster->longest_wake_s;
    double wake_s = 0;
    for (sw_node_id id = 0; cluster->table.avoidable_count && id < swi_id_count(cluster); id++)
        if (cluster->table.room[id].avoidable_w > 0)
            wake_s = swi_max(swi_node_sleep(cluster->table.nodes[id]).wake_s, wake_s);
    return cluster->longest_wake_s = wake_s;
}

double swi_awake_w(const swi_node *node, const swi_resources *used)
{
    const swi_shape *shape = node->shape;
    double cpu_share = swi_used_cpu(shape, used) / shape->reference_cpu;
    return sw_curve_watts(&shape->curve, cpu_share) + swi_extra_w(shape, used);
}

/* Pods that were put on it by name may request more than it has. */
static double present_w(const swi_node *node)
{
    const swi_resources *has = &node->allocatable;
    swi_resources used = node->requested;
    if (used.memory_kib > has->memory_kib || used.used_gpu_micro > has->gpu_micro) {
        sw_host host = swi_host_of(node);
        used.memory_kib =
            llround(swi_min(host.memory_gib * SWI_KIB_PER_GIB, (double)used.memory_kib));
        used.used_gpu_micro = llround(swi_min(host.gpu * SWI_MICRO, (double)used.used_gpu_micro));
    }
    return swi_awake_w(node, &used);
}

void swi_node_changed(sw_cluster *cluster, swi_node *node)
{
    if (node->id == SW_NO_NODE)
        return;
    set_draw(cluster, node,
             node->posture.state == SW_ASLEEP ? swi_node_sleep(node).watts : present_w(node));
    swi_table_update(&cluster->table, node);
    swi_node_draw_changed(node);
}

static void leave_site(sw_cluster *cluster, swi_node *node)
{
    node->site->draw.outdated = true;
    swi_calendar_count_draw(node, -1);
    swi_site_load_changed(cluster, node->site);
    set_draw(cluster, node, 0);
    if (--swi_entry_of(cluster, node->site)->node_count == 0)
        node->site->nodes_w = 0;
    DL_DELETE2(node->site->nodes, node, site_prev, site_next);
    node->site = NULL;
}

static void join_site(sw_cluster *cluster, swi_node *node, swi_site *site)
{
    node->site = site;
    site->draw.outdated = true;
    DL_APPEND2(site->nodes, node, site_prev, site_next);
    swi_entry_of(cluster, site)->node_count++;
    swi_calendar_count_draw(node, +1);
    swi_site_load_changed(cluster, site);
}

static void claim_id(sw_cluster *cluster, swi_node *node)
{
    node->id = swi_table_claim(&cluster->table, node);
    node->shape->node_count++;
    swi_count_in_means(cluster, node->shape, +1);
}

static void release_id(sw_cluster *cluster, swi_node *node)
{
    swi_count_in_means(cluster, node->shape, -1);
    node->shape->node_count--;
    swi_table_release(&cluster->table, node->id);
    node->id = SW_NO_NODE;
}

static void take_report(swi_node *node, const sw_node *given)
{
    node->allocatable = swi_resources_of(given->cpu, given->memory_gib, given->gpu);
    node->may_sleep = given->may_sleep;
    node->autoscaled = given->autoscaled;
    node->posture = (swi_posture){given->state, given->closed};
    node->state_since_wall_s = given->state_since_wall_s;
    node->settled_wall_s = given->settled_wall_s;
}

/* Most reports only tell of sleep or a wake, which leaves the pools as they are. */
static bool is_same_to_plans(const swi_node *a, const swi_node *b)
{
    return a->id == b->id && a->site == b->site && a->shape == b->shape &&
           a->allocatable.memory_kib == b->allocatable.memory_kib && a->may_sleep == b->may_sleep &&
           a->autoscaled == b->autoscaled &&
           (swi_tier_of(a) == SWI_CLOSED) == (swi_tier_of(b) == SWI_CLOSED);
}

static sw_status set_node(sw_cluster *cluster, const sw_node *given, sw_node_id *id)
{
    if (swi_names_count(cluster->nodes) >= SW_NODES_MAX &&
        !swi_names_find(cluster->nodes, given->name))
        return SW_ELIMIT;
    swi_site *site = swi_site_named(cluster, given->site);
    swi_shape *shape = site ? swi_shape_for(cluster, given, site) : NULL;
    swi_zone *zone = swi_names_find(cluster->zones, given->zone);
    if (!zone)
        zone = swi_names_add(&cluster->zones, given->zone, sizeof *zone);
    if (!shape || !zone || swi_table_reserve(&cluster->table) != SW_OK)
        return SW_ENOMEM;
    swi_node *node = swi_node_keep_named(cluster, given->name);
    if (!node)
        return SW_ENOMEM;

    const swi_node before = *node;
    if (node->site && node->site != site)
        leave_site(cluster, node);
    if (!node->site)
        join_site(cluster, node, site);
    if (node->id != SW_NO_NODE && node->shape != shape)
        release_id(cluster, node);
    node->shape = shape;
    node->zone = zone;
    take_report(node, given);
    if (given->may_sleep && given->closed && given->state == SW_AWAKE)
        zone->drained_wall_s = swi_max(given->state_since_wall_s, zone->drained_wall_s);
    if (node->id == SW_NO_NODE)
        claim_id(cluster, node);
    if (before.id != SW_NO_NODE && before.id != node->id)
        swi_pools_renumber(cluster, before.id, node->id);
    if (!is_same_to_plans(&before, node))
        swi_fleet_changed(cluster);
    if (id)
        *id = node->id;
    swi_node_changed(cluster, node);
    swi_node_let_go(cluster, node);
    return SW_OK;
}

sw_status sw_cluster_set_node(sw_cluster *cluster, const sw_node *given, sw_node_id *id)
{
    sw_node node = SW_NODE_INIT;
    if (!cluster || !swi_read_sized(&node, sizeof node, given) || !swi_name_valid(node.name) ||
        !swi_name_optional(&node.site) || !swi_name_optional(&node.type) ||
        !swi_name_optional(&node.zone) || !swi_name_optional(&node.gpu_model) ||
        !swi_within(node.cpu, 0, SWI_CPU_MAX) ||
        !swi_within(node.memory_gib, 0, SWI_MEMORY_MAX_GIB) ||
        !swi_within(node.gpu, 0, SWI_CPU_MAX) || (unsigned)node.state > SW_ASLEEP ||
        !swi_is_time(node.state_since_wall_s) || isnan(node.settled_wall_s))
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    sw_status status = set_node(cluster, &node, id);
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

sw_status sw_cluster_remove_node(sw_cluster *cluster, const char *name)
{
    if (!cluster || !swi_name_valid(name))
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    swi_node *node = swi_names_find(cluster->nodes, name);
    bool present = node && node->id != SW_NO_NODE;
    if (present) {
        swi_pools_renumber(cluster, node->id, SW_NO_NODE);
        swi_fleet_changed(cluster);
        leave_site(cluster, node);
        release_id(cluster, node);
        swi_node_let_go(cluster, swi_node_keep(node));
    }
    pthread_mutex_unlock(&cluster->lock);
    return present ? SW_OK : SW_ENOTFOUND;
}

sw_status sw_cluster_node_room(sw_cluster *cluster, sw_node_id id, sw_room *out)
{
    if (!cluster || !out)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    const swi_node *node = swi_node_at(cluster, id);
    swi_room room = node ? *swi_room_of(cluster, node) : (swi_room){0};
    pthread_mutex_unlock(&cluster->lock);
    *out = (sw_room){(double)room.free_cpu_micro / SWI_MICRO,
                     (double)room.free_memory_kib / SWI_KIB_PER_GIB,
                     (double)room.free_gpu_micro / SWI_MICRO};
    return !node ? SW_ENOTFOUND : room.tier == SWI_CLOSED ? SW_ENOFIT : SW_OK;
}

bool sw_cluster_node_estimated(sw_cluster *cluster, sw_node_id id)
{
    if (!cluster)
        return false;
    pthread_mutex_lock(&cluster->lock);
    const swi_node *node = swi_node_at(cluster, id);
    bool estimated = node && node->shape->estimated;
    pthread_mutex_unlock(&cluster->lock);
    return estimated;
}

sw_status sw_cluster_node_sleep(sw_cluster *cluster, sw_node_id id, sw_sleep *sleep)
{
    if (!cluster || !sleep)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    const swi_node *node = swi_node_at(cluster, id);
    if (node)
        *sleep = swi_node_sleep(node);
    pthread_mutex_unlock(&cluster->lock);
    return node ? SW_OK : SW_ENOTFOUND;
}
