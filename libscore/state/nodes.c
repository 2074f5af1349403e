#include <utlist.h>

#include <sunward/sleep.h>

#include "state/state.h"

const char *sw_node_state_name(sw_node_state state)
{
    return state == SW_ASLEEP ? "asleep" : state == SW_WAKING ? "waking" : "awake";
}

swi_node *swi_node_named(sw_cluster *cluster, const char *name)
{
    swi_node *node = swi_names_find(cluster->nodes, name);
    if (!node && (node = swi_names_add(&cluster->nodes, name, sizeof *node))) {
        node->id = SW_NO_NODE;
        node->vacated_wall_s = SWI_LONG_AGO_S;
    }
    return node;
}

static void set_draw(sw_cluster *cluster, swi_node *node, double watts)
{
    if (watts == node->watts)
        return;
    node->site->nodes_w += watts - node->watts;
    swi_entry_of(cluster, node->site)->plan_current = false;
    node->watts = watts;
}

sw_sleep swi_node_sleep(const swi_node *node)
{
    return sw_model_sleep(node->shape->model, node->autoscaled || node->site->autoscaled);
}

double swi_longest_wake_s(const sw_cluster *cluster)
{
    double wake_s = 0;
    for (sw_node_id id = 0; cluster->table.avoidable_count && id < swi_id_count(cluster); id++)
        if (cluster->table.room[id].avoidable_w > 0)
            wake_s = swi_max(swi_node_sleep(cluster->table.nodes[id]).wake_s, wake_s);
    return wake_s;
}

static double draw_w(const swi_node *node)
{
    if (node->state == SW_ASLEEP)
        return swi_node_sleep(node).watts;
    const swi_shape *shape = node->shape;
    double cpu_share = swi_used_cpu(shape, &node->requested) / shape->reference_cpu;
    return sw_curve_watts(&shape->curve, cpu_share) + swi_extra_w(shape, &node->requested);
}

void swi_node_changed(sw_cluster *cluster, swi_node *node)
{
    if (node->id == SW_NO_NODE) {
        if (!node->bookings)
            swi_names_remove(&cluster->nodes, &node->key);
        return;
    }
    set_draw(cluster, node, draw_w(node));
    swi_table_update(&cluster->table, node);
}

static void leave_site(sw_cluster *cluster, swi_node *node)
{
    set_draw(cluster, node, 0);
    if (--swi_entry_of(cluster, node->site)->node_count == 0)
        node->site->nodes_w = 0;
    DL_DELETE2(node->site->nodes, node, site_prev, site_next);
    node->site = NULL;
}

static void join_site(sw_cluster *cluster, swi_node *node, swi_site *site)
{
    node->site = site;
    DL_APPEND2(site->nodes, node, site_prev, site_next);
    swi_entry_of(cluster, site)->node_count++;
}

static void take_report(swi_node *node, const sw_node *given)
{
    node->allocatable = swi_resources_of(given->cpu, given->memory_gib, given->gpu);
    node->may_sleep = given->may_sleep;
    node->autoscaled = given->autoscaled;
    node->closed = given->closed;
    node->state = given->state;
    node->state_since_wall_s = given->state_since_wall_s;
    node->settled_wall_s = given->settled_wall_s;
}

static sw_status set_node(sw_cluster *cluster, const sw_node *given, sw_node_id *id)
{
    if (swi_names_count(cluster->nodes) >= SW_NODES_MAX &&
        !swi_names_find(cluster->nodes, given->name))
        return SW_ELIMIT;
    swi_site *site = swi_site_named(cluster, given->site);
    swi_shape *shape = site ? swi_shape_for(cluster, given, site) : NULL;
    if (!shape || swi_table_reserve(&cluster->table) != SW_OK)
        return SW_ENOMEM;
    swi_node *node = swi_node_named(cluster, given->name);
    if (!node)
        return SW_ENOMEM;

    sw_node_id old_id = node->id;
    if (node->id != SW_NO_NODE) {
        leave_site(cluster, node);
        if (node->shape != shape) {
            swi_table_release(&cluster->table, node->id);
            node->id = SW_NO_NODE;
        }
    }
    join_site(cluster, node, site);
    node->shape = shape;
    take_report(node, given);
    if (node->id == SW_NO_NODE)
        node->id = swi_table_claim(&cluster->table, node);
    if (old_id != SW_NO_NODE && old_id != node->id)
        swi_holds_renumber(cluster, old_id, node->id);
    if (id)
        *id = node->id;
    swi_node_changed(cluster, node);
    return SW_OK;
}

sw_status sw_cluster_set_node(sw_cluster *cluster, const sw_node *given, sw_node_id *id)
{
    sw_node node = SW_NODE_INIT;
    if (!cluster || !swi_read_sized(&node, sizeof node, given) || !swi_name_valid(node.name) ||
        !swi_name_optional(&node.site) || !swi_name_optional(&node.type) ||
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
        swi_holds_renumber(cluster, node->id, SW_NO_NODE);
        leave_site(cluster, node);
        swi_table_release(&cluster->table, node->id);
        node->id = SW_NO_NODE;
        swi_node_changed(cluster, node);
    }
    pthread_mutex_unlock(&cluster->lock);
    return present ? SW_OK : SW_ENOTFOUND;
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
