/* The scheduler's part: holding, placing, starting and ending pods. */
#include <string.h>

#include <sunward/belief.h>
#include <sunward/hold.h>
#include <sunward/runs.h>

#include "engine/engine.h"

/* libscore counts room in millionths. */
#define ROOM_ROUNDING 1e-6

static sw_room needs_of(const trace_pod *pod)
{
    return (sw_room){pod->cpu, pod->memory_gib, pod->gpu};
}

static sw_request request_for(const engine *e, const sw_pod *pod)
{
    return (sw_request){
        .size = sizeof(sw_request), .policy = e->policy, .pod = pod, .wall_s = engine_wall_s(e)};
}

/* Lists the nodes of a pod that is tied to a site. */
static void limit_to_site(engine *e, const trace_pod *pod, sw_request *request)
{
    if (!pod->pinned_site)
        return;
    request->candidates = e->candidates;
    for (size_t i = 0; i < e->scenario->node_count; i++)
        if (e->scenario->nodes[i].site + 1 == pod->pinned_site)
            e->candidates[request->candidate_count++] = e->nodes[i].id;
}

void pods_start(engine *e, uint32_t index)
{
    engine_pod *pod = &e->pods[index];
    run_stay stay = {.pod = index,
                     .node = pod->node,
                     .start_s = e->now_s,
                     .end_s = e->now_s + e->scenario->workload.pods[index].duration_s,
                     .held = pod->held,
                     .at_once_site = pod->at_once_site,
                     .predicted_s = pod->predicted_s};
    if (stay.at_once_site == UINT32_MAX)
        stay.at_once_site = e->scenario->nodes[stay.node].site;
    if (e->scenario->workload.pods[index].startup_wh > 0) {
        sw_pod declared = pod_as_declared(&e->scenario->workload.pods[index]);
        sw_cluster_pod_doubts(e->cluster, &declared, &stay.doubts, NULL);
    }
    agenda_add(&e->endings, stay.end_s, index);
    pod->stay = books_add_stay(&e->books, stay);
}

/* The pod has its room from now on, and starts once the node is awake. */
static bool bind(engine *e, uint32_t index, const sw_pod *pod, uint32_t node)
{
    const char *name = e->scenario->nodes[node].name;
    if (!nodes_wake(e, node) ||
        !engine_check(e, sw_cluster_set_pod(e->cluster, pod, name, engine_wall_s(e)), pod->uid))
        return false;
    e->pods[index].node = node;
    if (e->nodes[node].awake_s > e->now_s)
        agenda_add(&e->starts, e->nodes[node].awake_s, index);
    else
        pods_start(e, index);
    nodes_plan_sleep_soon(e);
    return true;
}

/* Leaves *fitted as it is unless no node has room. */
static bool try_to_bind(engine *e, uint32_t index, bool *fitted)
{
    const trace_pod *traced = &e->scenario->workload.pods[index];
    sw_pod pod = pod_as_declared(traced);
    if (traced->pinned_node)
        return bind(e, index, &pod, traced->pinned_node - 1);
    sw_request request = request_for(e, &pod);
    limit_to_site(e, traced, &request);
    if (!engine_feed_sites(e))
        return false;
    sw_node_id id;
    sw_status status = sw_cluster_place(e->cluster, &request, &id);
    if (status == SW_ENOFIT) {
        *fitted = false;
        return true;
    }
    if (status == SW_OK && e->pod_to_explain && strcmp(pod.uid, e->pod_to_explain) == 0) {
        status = sw_cluster_explain(e->cluster, &request, id, e->decision);
        e->explained = true;
    }
    return engine_check(e, status, pod.uid) && bind(e, index, &pod, e->node_of_id[id]);
}

static void enqueue(engine *e, uint32_t index)
{
    const trace_pod *pod = &e->scenario->workload.pods[index];
    queue_add(&e->queues[pod->pinned_site], index, needs_of(pod));
}

/* Binds the pod, or else queues it. */
static bool offer(engine *e, uint32_t index)
{
    bool fitted = true, ok = try_to_bind(e, index, &fitted);
    if (!fitted)
        enqueue(e, index);
    return ok;
}

static uint32_t oldest_for_node(const engine *e, uint32_t node, uint32_t before)
{
    sw_room room;
    if (sw_cluster_node_room(e->cluster, e->nodes[node].id, &room) != SW_OK)
        return before;
    room = (sw_room){room.cpu + ROOM_ROUNDING, room.memory_gib + ROOM_ROUNDING,
                     room.gpu + ROOM_ROUNDING};
    before = queue_oldest_within(&e->queues[0], room, before);
    return queue_oldest_within(&e->queues[e->scenario->nodes[node].site + 1], room, before);
}

/* A queued pod can only fit where room has come free. Nodes that have none for any are dropped. */
static uint32_t oldest_with_room(engine *e)
{
    uint32_t oldest = NO_POD;
    for (size_t i = e->roomier_count; i-- > 0;)
        if ((oldest = oldest_for_node(e, e->roomier[i], oldest)) == NO_POD)
            e->nodes[e->roomier[--e->roomier_count]].roomier = false;
    return oldest;
}

/* A later pod may pass an earlier one that still does not fit, as in Kubernetes. */
bool pods_offer_waiting(engine *e)
{
    agenda a_hair_too_large = {0};
    bool ok = true;
    for (uint32_t index; ok && (index = oldest_with_room(e)) != NO_POD;) {
        const trace_pod *pod = &e->scenario->workload.pods[index];
        queue_take(&e->queues[pod->pinned_site], needs_of(pod));
        bool fitted = true;
        ok = try_to_bind(e, index, &fitted);
        if (!fitted)
            agenda_add(&a_hair_too_large, 0, index);
    }
    while (a_hair_too_large.count)
        enqueue(e, (uint32_t)agenda_take(&a_hair_too_large));
    agenda_release(&a_hair_too_large);
    return ok;
}

bool pods_arrive(engine *e, uint32_t index)
{
    const scenario *s = e->scenario;
    const trace_pod *traced = &s->workload.pods[index];
    sw_pod pod = pod_as_declared(traced);
    sw_run_prediction prediction;
    if (!engine_check(e, sw_cluster_predict_run(e->cluster, &pod, engine_wall_s(e), &prediction),
                      pod.uid))
        return false;
    e->pods[index] = (engine_pod){.predicted_s = prediction.expected_s, .moved_s = -INFINITY};
    if (isinf(traced->deadline_s) || traced->pinned_node)
        return offer(e, index);

    sw_request request = request_for(e, &pod);
    limit_to_site(e, traced, &request);
    sw_hold_terms terms = SW_HOLD_TERMS_INIT;
    terms.since_wall_s = engine_wall_s(e);
    terms.deadline_s = s->start_s + traced->deadline_s;
    sw_hold hold;
    if (!engine_feed_sites(e) ||
        !engine_check(e, sw_cluster_hold(e->cluster, &request, &terms, &hold), pod.uid))
        return false;
    if (!hold.held)
        return offer(e, index);
    e->pods[index].at_once_site = engine_site_named(e, hold.at_once.site);
    *name_index_put(&e->held, pod.uid) = index;
    return true;
}

double pods_next_review_s(const engine *e)
{
    return sw_cluster_next_review_wall_s(e->cluster) - e->scenario->start_s;
}

static bool release(engine *e, const char *name)
{
    uint32_t index = (uint32_t)*name_index_find(&e->held, name);
    e->pods[index].held = e->now_s > e->scenario->workload.pods[index].arrival_s;
    return offer(e, index);
}

bool pods_review_holds(engine *e)
{
    if (pods_next_review_s(e) > e->now_s)
        return true;
    bool ok = engine_feed_sites(e);
    sw_hold hold;
    while (ok && sw_cluster_review_hold(e->cluster, engine_wall_s(e), &hold) == SW_OK)
        ok = hold.held || release(e, hold.uid);
    return ok;
}

void pods_end(engine *e, uint32_t index)
{
    e->pods[index].stay = NULL;
    nodes_note_room(e, e->pods[index].node);
    const trace_pod *pod = &e->scenario->workload.pods[index];
    sw_cluster_end_pod(e->cluster, pod->name, engine_wall_s(e));
    sw_run run = {engine_wall_s(e), pod->duration_s, pod->estimate_s, pod->input_bytes};
    /* A run that is refused only leaves the group's history shorter. */
    sw_pod declared = pod_as_declared(pod);
    if (*pod->group)
        sw_cluster_add_pod_run(e->cluster, &declared, &run);
}
