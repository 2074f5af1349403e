#include "state/state.h"

void swi_try(sw_cluster *cluster, swi_node *node)
{
    if (node->before.saved)
        return;
    node->before = (swi_node_before){.saved = true,
                                     .closed = node->closed,
                                     .state = node->state,
                                     .tenants = node->tenants,
                                     .requested = node->requested,
                                     .next = cluster->on_trial};
    cluster->on_trial = node;
}

void swi_try_state(sw_cluster *cluster, swi_node *node, sw_node_state state)
{
    swi_try(cluster, node);
    node->state = state;
    swi_node_changed(cluster, node);
}

void swi_try_pod(sw_cluster *cluster, swi_node *node, const swi_resources *requests, int count)
{
    swi_try(cluster, node);
    swi_resources_add(&node->requested, requests, count);
    node->tenants += (uint32_t)count;
    swi_node_changed(cluster, node);
}

void swi_trial_end(sw_cluster *cluster)
{
    for (swi_node *node = cluster->on_trial; node; node = node->before.next) {
        node->closed = node->before.closed;
        node->state = node->before.state;
        node->tenants = node->before.tenants;
        node->requested = node->before.requested;
        node->before.saved = false;
        swi_node_changed(cluster, node);
    }
    cluster->on_trial = NULL;
}
