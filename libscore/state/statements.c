#include "state/statements.h"

#include <stdio.h>

#include "base/resize.h"
#include "base/text.h"

/* A leaky bucket: how long the node would still need, at full power, for one tenant's starts. */
typedef struct swi_starter {
    char tenant[SW_NAME_SIZE];
    double as_of_s, owed_s;
} swi_starter;

sw_host swi_host_of(const swi_node *node)
{
    return sw_host_of(node->shape->model, node->shape->cpu,
                      (double)node->allocatable.memory_kib / SWI_KIB_PER_GIB, node->shape->gpu);
}

static unsigned believe(const swi_node *node, sw_pod *pod, char *text)
{
    if (node->id == SW_NO_NODE)
        return sw_pod_believe(pod, NULL, text);
    sw_host host = swi_host_of(node);
    return sw_pod_believe(pod, &host, text);
}

void swi_believe_on(const swi_node *node, sw_pod *pod)
{
    double cpu = pod->cpu, memory_gib = pod->memory_gib, gpu = pod->gpu;
    believe(node, pod, NULL);
    pod->cpu = cpu;
    pod->memory_gib = memory_gib;
    pod->gpu = gpu;
}

double swi_believed_startup_wh(const sw_cluster *cluster, const sw_pod *pod)
{
    const swi_shape *tried = NULL;
    for (sw_node_id id = 0; pod->startup_wh > 0 && id < swi_id_count(cluster); id++) {
        const swi_node *node = cluster->table.nodes[id];
        if (!node || node->shape == tried)
            continue;
        tried = node->shape;
        sw_pod there = *pod;
        swi_believe_on(node, &there);
        if (there.startup_wh > 0)
            return there.startup_wh;
    }
    return 0;
}

static swi_starter *find_starter(const swi_node *node, const char *tenant)
{
    for (size_t i = 0; i < node->starter_count; i++)
        if (strcmp(node->starters[i].tenant, tenant) == 0)
            return &node->starters[i];
    return NULL;
}

/* Takes the place of one that owes nothing, if it can. NULL if out of memory. */
static swi_starter *add_starter(swi_node *node, const char *tenant, double start_s)
{
    size_t i = 0;
    while (i < node->starter_count &&
           node->starters[i].as_of_s + node->starters[i].owed_s > start_s)
        i++;
    if (i == node->starter_count) {
        if (!SWI_RESIZE(node->starters, i + 1))
            return NULL;
        node->starter_count++;
    }
    node->starters[i] = (swi_starter){.as_of_s = start_s};
    snprintf(node->starters[i].tenant, SW_NAME_SIZE, "%s", tenant);
    return &node->starters[i];
}

void swi_start_count(swi_pod *pod, swi_node *node, double startup_wh, double start_s)
{
    if (startup_wh == 0 || node->id == SW_NO_NODE)
        return;
    const char *tenant = pod->arrival.tenant->key.name;
    swi_starter *starter = find_starter(node, tenant);
    if (!starter && !(starter = add_starter(node, tenant, start_s)))
        return;
    /* After a restart, pods are reported in any order. */
    if (start_s < starter->as_of_s - SW_STARTUP_MAX_S)
        return;
    starter->owed_s = swi_max(starter->owed_s - swi_max(start_s - starter->as_of_s, 0), 0);
    starter->as_of_s = swi_max(start_s, starter->as_of_s);
    double needed_s = startup_wh * SWI_HOUR_S / swi_host_of(node).full_w;
    pod->start_refused = starter->owed_s > 0 && starter->owed_s + needed_s > SW_STARTUP_MAX_S;
    pod->start_needed_s = pod->start_refused ? 0 : needed_s;
    starter->owed_s += pod->start_needed_s;
}

void swi_start_take_back(const swi_pod *pod)
{
    swi_starter *starter = find_starter(pod->booking.node, pod->arrival.tenant->key.name);
    if (starter)
        starter->owed_s = swi_max(starter->owed_s - pod->start_needed_s, 0);
}

static unsigned doubts_of(const swi_pod *counted, sw_pod *pod, char *text)
{
    unsigned doubts = believe(counted->booking.node, pod, text);
    if (!counted->start_refused || pod->startup_wh == 0)
        return doubts;
    if (text)
        swi_say(&(swi_writer){text, SW_DOUBTS_TEXT_SIZE}, "%s" SW_DOUBT_STARTS_TEXT,
                doubts ? " " : "");
    return doubts | SW_DOUBT_STARTS;
}

sw_status sw_cluster_pod_doubts(sw_cluster *cluster, const sw_pod *given, unsigned *doubts,
                                char text[SW_DOUBTS_TEXT_SIZE])
{
    sw_pod pod;
    if (!cluster || !swi_pod_read_as_stated(given, &pod) || !doubts)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    const swi_pod *counted = swi_names_find(cluster->pods, pod.uid);
    if (counted)
        *doubts = doubts_of(counted, &pod, text);
    pthread_mutex_unlock(&cluster->lock);
    return counted ? SW_OK : SW_ENOTFOUND;
}
