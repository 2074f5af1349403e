/* The calls of sunward/hold.h. */
#include <stdio.h>

#include "plan/hold/hold.h"

static bool is_limit(double time_s)
{
    return time_s == INFINITY || swi_is_time(time_s);
}

static bool read_terms(const sw_hold_terms *given, sw_hold_terms *terms)
{
    *terms = (sw_hold_terms)SW_HOLD_TERMS_INIT;
    return swi_read_sized(terms, sizeof *terms, given) && swi_is_time(terms->since_wall_s) &&
           is_limit(terms->max_delay_s) && terms->max_delay_s >= 0 && is_limit(terms->deadline_s) &&
           is_limit(terms->finish_by_wall_s) && swi_is_time(terms->workflow_since_wall_s) &&
           swi_is_time(terms->await_data_until_wall_s) &&
           swi_min(terms->max_delay_s, swi_min(terms->deadline_s, terms->finish_by_wall_s)) <
               INFINITY;
}

static sw_status hold_pod(sw_cluster *cluster, const sw_request *request, const sw_pod *pod,
                          const sw_hold_terms *terms, sw_hold *out)
{
    double now_s = swi_simulated_s(cluster, request->wall_s);
    if (swi_names_find(cluster->pods, pod->uid) || !swi_is_time(now_s))
        return SW_EINVAL;
    swi_hold *hold = swi_names_find(cluster->holds.by_uid, pod->uid);
    if (hold && !hold->view.held) {
        *out = hold->view;
        return SW_OK;
    }
    if (!hold && swi_names_count(cluster->holds.by_uid) >= SW_PODS_MAX)
        return SW_ELIMIT;

    swi_calendar_advance(cluster, request->wall_s);
    swi_resources requests = swi_pod_resources(pod);
    swi_size size = swi_size_of(&requests);
    swi_pool *pool = swi_pool_for(cluster, request->candidates, request->candidate_count, &size);
    if (!pool || (!hold && !(hold = swi_hold_add(cluster, pod)))) {
        swi_pool_let_go(pool);
        return SW_ENOMEM;
    }
    swi_hold_take_pool(hold, pool);
    swi_hold_take_request(hold, request->policy, pod);
    snprintf(hold->view.policy, sizeof hold->view.policy, "%s", request->policy->kind->name);
    hold->terms = *terms;
    swi_review(cluster, hold, request->wall_s);
    *out = hold->view;
    return SW_OK;
}

sw_status sw_cluster_hold(sw_cluster *cluster, const sw_request *given_request,
                          const sw_hold_terms *given_terms, sw_hold *out)
{
    sw_request request;
    sw_pod pod;
    sw_hold_terms terms;
    if (!cluster || !swi_request_read(given_request, &request, &pod) ||
        !read_terms(given_terms, &terms) || !out)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    sw_status status = hold_pod(cluster, &request, &pod, &terms, out);
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

sw_status sw_cluster_release_hold(sw_cluster *cluster, const char *uid, double wall_s, sw_hold *out)
{
    if (!cluster || !swi_name_valid(uid) || !swi_is_time(wall_s) || !out)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    swi_hold *hold = swi_names_find(cluster->holds.by_uid, uid);
    if (hold && hold->view.held) {
        swi_ideas_withdraw(cluster, &hold->reservation);
        hold->view.planned = (sw_option){0};
        swi_hold_release(cluster, hold, SW_RELEASED_ON_REQUEST, swi_simulated_s(cluster, wall_s));
    }
    if (hold)
        *out = hold->view;
    pthread_mutex_unlock(&cluster->lock);
    return hold ? SW_OK : SW_ENOTFOUND;
}

sw_status sw_cluster_find_hold(sw_cluster *cluster, const char *uid, sw_hold *out)
{
    if (!cluster || !swi_name_valid(uid) || !out)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    const swi_hold *hold = swi_names_find(cluster->holds.by_uid, uid);
    if (hold)
        *out = hold->view;
    pthread_mutex_unlock(&cluster->lock);
    return hold ? SW_OK : SW_ENOTFOUND;
}

double sw_cluster_next_review_wall_s(sw_cluster *cluster)
{
    if (!cluster)
        return INFINITY;
    pthread_mutex_lock(&cluster->lock);
    double next_wall_s = swi_holds_next_review_wall_s(cluster);
    pthread_mutex_unlock(&cluster->lock);
    return next_wall_s;
}

sw_status sw_cluster_review_hold(sw_cluster *cluster, double wall_s, sw_hold *out)
{
    if (!cluster || !swi_is_time(wall_s) || !out)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    swi_calendar_advance(cluster, wall_s);
    swi_hold *due = swi_holds_next(cluster);
    if (due) {
        swi_review(cluster, due, wall_s);
        *out = due->view;
    }
    pthread_mutex_unlock(&cluster->lock);
    return due ? SW_OK : SW_ENOTFOUND;
}
