/* The scheduler's part: holding, placing, starting and ending pods. */
#include <string.h>

#include <sunward/hold.h>
#include <sunward/runs.h>

#include "engine/engine.h"

static void join_line(engine *e, uint32_t index)
{
    size_t at = e->waiting_count++;
    for (; at > 0 && e->waiting[at - 1] > index; at--)
        e->waiting[at] = e->waiting[at - 1];
    e->waiting[at] = index;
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
    agenda_add(&e->endings, stay.end_s, index);
    pod->stay = e->books.result.stay_count;
    books_add_stay(&e->books, stay);
}

/* The pod has its room from now on, and starts once the node is awake. */
static bool bind(engine *e, uint32_t index, const sw_pod *pod, uint32_t node)
{
    if (!nodes_wake(e, node))
        return false;
    e->pods[index].node = node;
    if (e->nodes[node].awake_s > e->now_s)
        agenda_add(&e->starts, e->nodes[node].awake_s, index);
    else
        pods_start(e, index);
    e->next_sleep_plan_s = e->now_s;
    const char *name = e->scenario->nodes[node].name;
    return engine_check(e, sw_cluster_set_pod(e->cluster, pod, name, engine_wall_s(e)), pod->uid);
}

/* Binds the pod, or else puts it in the waiting line. */
static bool offer(engine *e, uint32_t index)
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
        join_line(e, index);
        return true;
    }
    if (status == SW_OK && e->pod_to_explain && strcmp(pod.uid, e->pod_to_explain) == 0) {
        status = sw_cluster_explain(e->cluster, &request, id, e->decision);
        e->explained = true;
    }
    return engine_check(e, status, pod.uid) && bind(e, index, &pod, e->node_of_id[id]);
}

/* A later pod may pass an earlier one that still does not fit, as in Kubernetes. */
bool pods_offer_waiting(engine *e)
{
    size_t count = e->waiting_count;
    e->waiting_count = 0;
    trace_pod refused = {.cpu = INFINITY};
    for (size_t i = 0; i < count; i++) {
        uint32_t index = e->waiting[i];
        const trace_pod *pod = &e->scenario->workload.pods[index];
        size_t kept = e->waiting_count;
        if (pod->cpu >= refused.cpu && pod->memory_gib >= refused.memory_gib &&
            pod->gpu >= refused.gpu)
            e->waiting[e->waiting_count++] = index;
        else if (!offer(e, index))
            return false;
        else if (e->waiting_count > kept && pod->cpu <= refused.cpu && !pod->pinned_site)
            refused = *pod;
    }
    return true;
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
    e->pods[index] =
        (engine_pod){.predicted_s = prediction.expected_s, .stay = NO_STAY, .moved_s = -INFINITY};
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
    e->held[e->held_count++] = index;
    return true;
}

double pods_next_review_s(const engine *e)
{
    return sw_cluster_next_review_wall_s(e->cluster) - e->scenario->start_s;
}

static bool release(engine *e, const char *name)
{
    const trace_pod *pods = e->scenario->workload.pods;
    size_t at = 0;
    while (strcmp(pods[e->held[at]].name, name) != 0)
        at++;
    uint32_t index = e->held[at];
    e->held[at] = e->held[--e->held_count];
    e->pods[index].held = e->now_s > pods[index].arrival_s;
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
    e->pods[index].stay = NO_STAY;
    const trace_pod *pod = &e->scenario->workload.pods[index];
    sw_cluster_end_pod(e->cluster, pod->name, engine_wall_s(e));
    sw_run run = {engine_wall_s(e), pod->duration_s, pod->estimate_s, pod->input_bytes};
    /* A run that is refused only leaves the group's history shorter. */
    sw_pod declared = pod_as_declared(pod);
    if (*pod->group)
        sw_cluster_add_pod_run(e->cluster, &declared, &run);
}
