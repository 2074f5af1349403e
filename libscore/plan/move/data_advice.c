/* Finds a data set's best site. Readers come and go, so one look at them says little. Each other
 * site therefore has a running sum of what it would have saved, which never falls below zero. */
#include <stdio.h>
#include <stdlib.h>

#include "base/resize.h"
#include "plan/move/movers.h"
#include "policies/pull.h"

/* A saving is forgotten by 1/e in this time, so a copy must pay back within it. */
#define MEMORY_S (7 * SWI_DAY_S)
/* A reader that ends within this is taken to have successors, which will be placed afresh. */
#define SHORT_RUN_S SWI_DAY_S

typedef struct {
    swi_resources room; /* That is left for readers to follow into. */
    double hourly_saving;
} candidate;

typedef struct {
    swi_question question;
    swi_party *set;
    float *prices;         /* Of a watt-hour, by site index. NaN if unknown. */
    candidate *candidates; /* By site index. */
} review;

typedef struct {
    const swi_pod *pod;
    const swi_site *site;
    double mb_per_s; /* To the data set. */
    bool has_successors;
    double watts; /* These two only if it has. */
    swi_pull others;
} reader;

static void find_prices(review *r)
{
    sw_cluster *cluster = r->question.cluster;
    swi_profile_run(r->question.now_s, SWI_MOVE_HORIZON_S, NULL, &r->question.run);
    r->prices = cluster->site_costs;
    r->prices[0] = NAN;
    for (size_t i = 1; i < cluster->site_count; i++)
        r->prices[i] =
            r->question.policy->kind->watt_cost(&r->question, &cluster->site_entries[i]) /
            (float)(SWI_MOVE_HORIZON_S / SWI_HOUR_S);
}

/* Of one MB/s for an hour. */
static double end_cost(const review *r, const swi_site *site)
{
    return swi_link_weight(&r->question) * swi_end_w(site) * r->prices[site->index];
}

static double route_cost(const review *r, const swi_site *a, const swi_site *b)
{
    return a == b ? 0 : end_cost(r, a) + end_cost(r, b);
}

static bool has_successors(const review *r, const swi_pod *pod)
{
    const swi_booking *run = &pod->booking;
    double age_s =
        r->question.now_s - sw_clock_simulated_s(&r->question.cluster->clock, run->start_wall_s);
    return !pod->pinned && !run->daemon && pod->run_s > 0 &&
           swi_max(pod->run_s, age_s) <= SHORT_RUN_S;
}

/* False for a pod at a site without a price, and for any but a pod's first link to the data set. */
static bool find_reader(const review *r, const swi_tie *link, reader *found)
{
    const swi_pod *pod = link->pod;
    *found = (reader){.pod = pod, .site = swi_pod_site(pod)};
    if (!found->site || isnan(r->prices[found->site->index]))
        return false;
    for (const swi_tie *tie = pod->ties; tie < pod->ties + pod->tie_count; tie++) {
        if (tie->party == r->set && tie < link)
            return false;
        found->mb_per_s += tie->party == r->set ? tie->mb_per_s : 0;
    }
    found->has_successors = has_successors(r, pod);
    if (!found->has_successors)
        return true;

    const swi_shape *shape = pod->booking.node->shape;
    double load = swi_used_cpu(shape, &pod->booking.requests) / shape->reference_cpu;
    found->watts = swi_min(load, 1) * (sw_curve_watts(&shape->curve, 1) - shape->curve.watts[0]) +
                   swi_extra_w(shape, &pod->booking.requests);
    found->others = swi_pull_besides(r->question.cluster, pod, r->set);
    for (const swi_site *end = found->others.sites; end; end = end->pull_next)
        swi_pull_add_end(&found->others, end, r->prices[end->index]);
    return true;
}

/* Of an hour at that site with the data at hand, less what is the same at every site. */
static double running_cost(const review *r, const reader *one, const swi_site *site)
{
    return r->prices[site->index] *
           (one->watts * swi_entry_of(r->question.cluster, site)->pue +
            swi_link_weight(&r->question) * swi_pull_near_w(&one->others, site));
}

static swi_resources free_room(const swi_site *site)
{
    swi_resources room = {0};
    for (const swi_node *node = site->nodes; node; node = node->site_next)
        if (!node->posture.closed) {
            swi_resources_add(&room, &node->allocatable, +1);
            swi_resources_add(&room, &node->requested, -1);
        }
    return room;
}

/* Data draws its readers to it, so by their transfers alone it would always seem well placed. One
 * whose successors could follow it therefore does so here, and takes room, where that is cheaper.
 */
static double hourly_cost_at(const review *r, const reader *one, const swi_site *data_site)
{
    double apart = one->mb_per_s * route_cost(r, one->site, data_site);
    const swi_resources *needs = &one->pod->booking.requests;
    swi_resources *room = &r->candidates[data_site->index].room;
    if (!one->has_successors || !data_site->nodes || needs->cpu_micro > room->cpu_micro ||
        needs->memory_kib > room->memory_kib || needs->gpu_micro > room->gpu_micro)
        return apart;
    double together = running_cost(r, one, data_site) - running_cost(r, one, one->site);
    if (together < apart)
        swi_resources_add(room, needs, -1);
    return swi_min(together, apart);
}

static void weigh_reader(const review *r, const reader *one)
{
    const sw_cluster *cluster = r->question.cluster;
    const swi_site *here = r->set->site;
    double cost_here = hourly_cost_at(r, one, here);
    for (size_t i = 0; i < cluster->site_count; i++) {
        const swi_site *site = cluster->site_entries[i].site;
        if (site == here || isnan(r->prices[i]))
            continue;
        /* It could as well run at one site and read from the other, so no more than that link's
         * cost is the data's doing. */
        double most = one->mb_per_s * (fabs(end_cost(r, here)) + fabs(end_cost(r, site)));
        r->candidates[i].hourly_saving +=
            swi_clamp(cost_here - hourly_cost_at(r, one, site), -most, most);
    }
}

static void weigh_readers(const review *r)
{
    const sw_cluster *cluster = r->question.cluster;
    for (size_t i = 1; r->set->callers && i < cluster->site_count; i++)
        r->candidates[i].room = free_room(cluster->site_entries[i].site);
    reader one;
    for (const swi_tie *link = r->set->callers; link; link = link->next)
        if (find_reader(r, link, &one))
            weigh_reader(r, &one);
}

static void restart_if_moved(swi_party *set, double now_s)
{
    if (set->reviewed_at == set->site)
        return;
    set->rests_until_s = set->reviewed_at ? now_s + SWI_MOVE_REST_S : -INFINITY;
    set->reviewed_at = set->site;
    set->reviewed_s = now_s;
    set->saving_count = 0;
}

/* False if out of memory. */
static bool extend_sums(swi_party *set, size_t site_count)
{
    if (set->saving_count < site_count && !SWI_RESIZE(set->savings, site_count))
        return false;
    while (set->saving_count < site_count)
        set->savings[set->saving_count++] = 0;
    return true;
}

static void add_up(const review *r, sw_data_advice *advice)
{
    const sw_cluster *cluster = r->question.cluster;
    swi_party *set = r->set;
    double passed_s = swi_clamp(r->question.now_s - set->reviewed_s, 0, SWI_DAY_S);
    double best_margin = -INFINITY;
    weigh_readers(r);
    for (size_t i = 0; i < cluster->site_count; i++) {
        const swi_site *site = cluster->site_entries[i].site;
        if (site == set->site || isnan(r->prices[i]))
            continue;
        double saving = set->savings[i] * exp(-passed_s / MEMORY_S) +
                        r->candidates[i].hourly_saving * passed_s / SWI_HOUR_S;
        set->savings[i] = swi_max(saving, 0);
        double copy_cost = fabs(route_cost(r, set->site, site)) * set->size_gb * 1e3 / SWI_HOUR_S;
        double margin = saving - SWI_SAVING_PER_COST_MIN * copy_cost;
        if (saving > 0 && margin > best_margin) {
            best_margin = margin;
            snprintf(advice->site, sizeof advice->site, "%s", site->key.name);
            advice->saving = saving;
            advice->copy_cost = copy_cost;
        }
    }
    advice->move = best_margin >= 0 && set->movable && r->question.now_s >= set->rests_until_s;
}

static sw_status review_set(sw_cluster *cluster, const sw_policy *policy, const char *name,
                            double wall_s, sw_data_advice *advice)
{
    review r = {.question = {.cluster = cluster,
                             .policy = policy,
                             .wall_s = wall_s,
                             .now_s = sw_clock_simulated_s(&cluster->clock, wall_s),
                             .parameters = policy->parameters},
                .set = swi_names_find(cluster->data_sets, name)};
    if (!swi_is_time(r.question.now_s))
        return SW_EINVAL;
    if (!r.set || !r.set->site)
        return SW_ENOTFOUND;
    *advice = (sw_data_advice){0};
    snprintf(advice->site, sizeof advice->site, "%s", r.set->site->key.name);
    if (swi_link_weight(&r.question) == 0)
        return SW_OK;
    swi_calendar_advance(cluster, wall_s);
    restart_if_moved(r.set, r.question.now_s);
    if (r.set->callers || r.set->saving_count) {
        if (!extend_sums(r.set, cluster->site_count) ||
            !(r.candidates = calloc(cluster->site_count, sizeof *r.candidates)))
            return SW_ENOMEM;
        find_prices(&r);
        if (!isnan(r.prices[r.set->site->index]))
            add_up(&r, advice);
        free(r.candidates);
    }
    r.set->reviewed_s = r.question.now_s;
    return SW_OK;
}

sw_status sw_cluster_review_data_set(sw_cluster *cluster, const sw_policy *policy, const char *name,
                                     double wall_s, sw_data_advice *advice)
{
    if (!cluster || !policy || !swi_name_valid(name) || !swi_is_time(wall_s) || !advice)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    sw_status status = review_set(cluster, policy, name, wall_s, advice);
    pthread_mutex_unlock(&cluster->lock);
    return status;
}
