/* The life of a hold, from its first plan until its pod runs or is gone. */
#include <stdio.h>
#include <stdlib.h>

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

/* Takes over `candidates`. */
static void take_request(swi_hold *hold, const sw_request *request, const sw_pod *pod,
                         sw_node_id *candidates)
{
    free(hold->candidates);
    hold->candidates = candidates;
    hold->candidate_count = request->candidate_count;
    hold->policy = request->policy;
    hold->pod = *pod;
    hold->pod.uid = hold->key.name;
    hold->pod.group = hold->group;
    hold->pod.owner = "";
    hold->pod.talks_to = hold->talks_to;
    snprintf(hold->talks_to, sizeof hold->talks_to, "%s", pod->talks_to);
    snprintf(hold->group, sizeof hold->group, "%s", pod->group);
    snprintf(hold->view.uid, sizeof hold->view.uid, "%s", pod->uid);
    snprintf(hold->view.policy, sizeof hold->view.policy, "%s", request->policy->kind->name);
}

static sw_status hold_pod(sw_cluster *cluster, const sw_request *request, const sw_pod *pod,
                          const sw_hold_terms *terms, sw_hold *out)
{
    double now_s = sw_clock_simulated_s(&cluster->clock, request->wall_s);
    if (swi_names_find(cluster->pods, pod->uid) || !swi_is_time(now_s))
        return SW_EINVAL;
    swi_hold *hold = swi_names_find(cluster->holds, pod->uid);
    if (hold && !hold->view.held) {
        *out = hold->view;
        return SW_OK;
    }
    if (!hold && swi_names_count(cluster->holds) >= SW_PODS_MAX)
        return SW_ELIMIT;

    sw_node_id *candidates = NULL;
    if (request->candidates) {
        if (!(candidates = reallocarray(NULL, request->candidate_count + 1, sizeof *candidates)))
            return SW_ENOMEM;
        memcpy(candidates, request->candidates, request->candidate_count * sizeof *candidates);
    }
    if (!hold) {
        if (!(hold = swi_names_add(&cluster->holds, pod->uid, sizeof *hold))) {
            free(candidates);
            return SW_ENOMEM;
        }
    }
    take_request(hold, request, pod, candidates);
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
    swi_hold *hold = swi_names_find(cluster->holds, uid);
    if (hold && hold->view.held) {
        swi_unbook(cluster, &hold->booking);
        hold->view.planned = (sw_option){0};
        swi_release(hold, SW_RELEASED_ON_REQUEST, sw_clock_simulated_s(&cluster->clock, wall_s));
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
    const swi_hold *hold = swi_names_find(cluster->holds, uid);
    if (hold)
        *out = hold->view;
    pthread_mutex_unlock(&cluster->lock);
    return hold ? SW_OK : SW_ENOTFOUND;
}

double sw_cluster_next_review_wall_s(sw_cluster *cluster)
{
    double next_wall_s = INFINITY;
    if (!cluster)
        return next_wall_s;
    pthread_mutex_lock(&cluster->lock);
    SWI_EACH(const swi_hold, hold, cluster->holds)
        next_wall_s = swi_min(hold->review_wall_s, next_wall_s);
    pthread_mutex_unlock(&cluster->lock);
    return next_wall_s;
}

sw_status sw_cluster_review_hold(sw_cluster *cluster, double wall_s, sw_hold *out)
{
    if (!cluster || !swi_is_time(wall_s) || !out)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    swi_hold *due = NULL;
    SWI_EACH(swi_hold, hold, cluster->holds)
        if (hold->review_wall_s <= wall_s &&
            (!due || hold->view.latest_start_s < due->view.latest_start_s))
            due = hold;
    if (due) {
        swi_review(cluster, due, wall_s);
        *out = due->view;
    }
    pthread_mutex_unlock(&cluster->lock);
    return due ? SW_OK : SW_ENOTFOUND;
}

const swi_booking *swi_hold_booking(const sw_cluster *cluster, const char *uid)
{
    const swi_hold *hold = swi_names_find(cluster->holds, uid);
    return hold ? &hold->booking : NULL;
}

bool swi_hold_drop(sw_cluster *cluster, const char *uid)
{
    swi_hold *hold = swi_names_find(cluster->holds, uid);
    if (!hold)
        return false;
    swi_unbook(cluster, &hold->booking);
    free(hold->candidates);
    swi_names_remove(&cluster->holds, &hold->key);
    return true;
}

void swi_holds_free(sw_cluster *cluster)
{
    SWI_EACH(swi_hold, hold, cluster->holds)
        free(hold->candidates);
    swi_names_clear(&cluster->holds);
}

void swi_holds_renumber(sw_cluster *cluster, sw_node_id from, sw_node_id to)
{
    SWI_EACH(swi_hold, hold, cluster->holds)
        for (size_t i = 0; hold->candidates && i < hold->candidate_count; i++)
            if (hold->candidates[i] == from)
                hold->candidates[i] = to;
}

/* Time already waited stays what it was, whatever the new speed. The first clock is no change of
 * speed: it only tells how fast time was running all along. */
void swi_holds_change_clock(sw_cluster *cluster, const sw_clock *clock)
{
    double stretch =
        cluster->clock.speed > 0 && clock->speed > 0 ? cluster->clock.speed / clock->speed : 1;
    SWI_EACH(swi_hold, hold, cluster->holds) {
        if (!hold->view.held)
            continue;
        double waited_wall_s = swi_max(clock->wall_s - hold->terms.since_wall_s, 0);
        hold->terms.since_wall_s =
            swi_max(hold->terms.since_wall_s - waited_wall_s * (stretch - 1), SWI_LONG_AGO_S);
        hold->review_wall_s = SWI_LONG_AGO_S;
    }
}

/* Those planned for later come up with the next slot anyway. */
void swi_holds_offer_room(sw_cluster *cluster, const swi_node *node, double wall_s)
{
    double soon_s = sw_clock_simulated_s(&cluster->clock, wall_s) + SW_SLOT_S;
    SWI_EACH(swi_hold, hold, cluster->holds)
        if (hold->view.held && hold->view.reason == SW_HELD_FOR_ROOM &&
            hold->view.start_s <= soon_s &&
            swi_has_room(&cluster->table.room[node->id], &hold->booking.requests))
            hold->review_wall_s = swi_min(hold->review_wall_s, wall_s);
}
