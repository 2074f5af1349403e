/* Decides which nodes wake and which sleep. Each idea is tried out on the cluster, so that the next
 * sees its room and its price, and all are undone at the end. */
#include <sunward/sleep.h>

#include "plan/place/rating.h"

/* A node is woken this long before it is needed, beyond its wake time: plans come once a minute. */
#define WAKE_MARGIN_S 90
/* The reserve moves to a sleeping node only if that saves this share of the cost on an awake one,
 * and this share of the mean cost too. */
#define WAKE_GAIN_MIN 0.25F
#define WAKE_GAIN_FLOOR 0.1F

typedef struct {
    sw_cluster *cluster;
    sw_sleep_request request;
    double now_s;
    sw_power_step *steps;
    size_t capacity, count;
} plan;

const char *sw_power_reason_text(sw_power_reason reason)
{
    static const char *const texts[] = {
        [SW_WAKE_FOR_POD] = "a pod fits on no awake node",
        [SW_WAKE_FOR_PLAN] = "a pod is planned to start there",
        [SW_WAKE_FOR_RESERVE] = "new pods are cheapest there",
        [SW_WAKE_FOR_MINIMUM] = "too few nodes are awake",
        [SW_SLEEP_EMPTY] = "it is empty, and not needed",
    };
    return (unsigned)reason <= SW_SLEEP_EMPTY ? texts[reason] : "unknown";
}

static double simulated_s(const plan *p, double wall_s)
{
    return sw_clock_simulated_s(&p->cluster->clock, wall_s);
}

static swi_tier tier_of(const plan *p, const swi_node *node)
{
    return p->cluster->table.room[node->id].tier;
}

static void add_step(plan *p, swi_node *node, sw_power_reason reason)
{
    if (p->count < p->capacity)
        p->steps[p->count++] = (sw_power_step){node->id, reason};
    swi_try_state(p->cluster, node, reason == SW_SLEEP_EMPTY ? SW_ASLEEP : SW_WAKING);
}

/* A node on trial is one that the plan needs. */
static void need(plan *p, swi_node *node, sw_power_reason reason)
{
    swi_try(p->cluster, node);
    if (tier_of(p, node) == SWI_IF_WOKEN)
        add_step(p, node, reason);
}

static sw_status serve_waiting(plan *p, const sw_waiting_pod *waiting)
{
    sw_request request = {.size = sizeof request,
                          .policy = waiting->policy ? waiting->policy : p->request.policy,
                          .pod = waiting->pod,
                          .wall_s = p->request.wall_s,
                          .candidates = waiting->candidates,
                          .candidate_count = waiting->candidate_count};
    swi_rating rating;
    sw_status status = swi_rating_open(p->cluster, &request, &rating);
    if (status != SW_OK)
        return status;
    swi_node *node = swi_node_at(p->cluster, swi_rating_pick(&rating));
    swi_rating_close(&rating);
    if (node) {
        need(p, node, SW_WAKE_FOR_POD);
        swi_try_pod(p->cluster, node, &rating.question.requests, +1);
    }
    return SW_OK;
}

/* A node that is about to be needed is woken, and one that soon will be is not put to sleep. */
static void serve_start(plan *p, swi_node *node, double start_wall_s)
{
    if (!node || node->id == SW_NO_NODE)
        return;
    double ahead_s = swi_node_sleep(node).wake_s * (node->state == SW_ASLEEP ? 1 : 2);
    if (simulated_s(p, start_wall_s) <= p->now_s + ahead_s + WAKE_MARGIN_S)
        need(p, node, SW_WAKE_FOR_PLAN);
}

static void serve_plans(plan *p)
{
    for (swi_booking *held = p->cluster->shifted; held; held = held->shifted_next)
        if (!held->running)
            serve_start(p, held->node, held->start_wall_s);
    SWI_EACH(const swi_claim, claim, p->cluster->claims)
        serve_start(p, claim->node, claim->from_wall_s);
}

/* How many such pods the node has room for, and at most `wanted`. */
static int64_t pods_that_fit(const swi_room *room, const swi_resources *pod, double wanted)
{
    double count = swi_min(wanted, (double)room->free_cpu_micro / (double)pod->cpu_micro);
    count = swi_min((double)room->free_memory_kib / (double)pod->memory_kib, count);
    count = swi_min((double)room->free_gpu_micro / (double)pod->gpu_micro, count);
    return (int64_t)swi_max(count, 1);
}

/* Of the sleeping nodes, or of the others. Of those that tie, the fullest. */
static swi_node *cheapest(const swi_rating *rating, bool asleep)
{
    const sw_cluster *cluster = rating->question.cluster;
    float best_cost = INFINITY, best_free = INFINITY;
    sw_node_id best = SW_NO_NODE;
    for (size_t i = 0; i < rating->candidate_count; i++) {
        sw_node_id id = rating->candidates[i];
        const swi_room *room = &cluster->table.room[id];
        float cost = swi_rating_cost(rating, id), free_share = swi_free_cpu_share(room);
        if ((room->tier == SWI_IF_WOKEN) == asleep &&
            (cost < best_cost || (cost == best_cost && free_share < best_free))) {
            best = id;
            best_cost = cost;
            best_free = free_share;
        }
    }
    return swi_node_at(cluster, best);
}

static swi_node *node_for_reserve(swi_rating *rating)
{
    sw_cluster *cluster = rating->question.cluster;
    swi_node *awake = cheapest(rating, false), *asleep = cheapest(rating, true);
    if (!awake || !asleep)
        return awake ? awake : asleep;
    float cost = swi_rating_cost(rating, awake->id);
    float mean_cost = rating->summary.magnitude / (float)rating->summary.known;
    float to_beat = cost - WAKE_GAIN_MIN * fabsf(cost) - WAKE_GAIN_FLOOR * mean_cost;
    if (!(swi_rating_cost(rating, asleep->id) < to_beat))
        return awake;

    /* Its own idle power raises its site's price. Unless that counts, nodes wake in turn for ever.
     */
    swi_try_state(cluster, asleep, SW_WAKING);
    swi_rating_find_costs(rating);
    swi_try_state(cluster, asleep, SW_ASLEEP);
    return swi_rating_cost(rating, asleep->id) < to_beat ? asleep : awake;
}

/* Places the pods expected within lead_s as if no node slept. The nodes that they take are the
 * reserve. */
static void keep_reserve(plan *p, const swi_inflow *inflow, double lead_s)
{
    sw_pod typical;
    double wanted =
        ceil(swi_min(swi_inflow_pods_per_s(inflow, p->now_s, &typical) * lead_s, SW_PODS_MAX));
    sw_request request = {.size = sizeof request,
                          .policy = p->request.policy,
                          .pod = &typical,
                          .wall_s = p->request.wall_s};
    swi_rating rating;
    while (wanted >= 1 && swi_rating_open(p->cluster, &request, &rating) == SW_OK) {
        swi_node *node = swi_rating_find_costs(&rating) == SW_OK ? node_for_reserve(&rating) : NULL;
        swi_rating_close(&rating);
        if (!node)
            return;
        need(p, node, SW_WAKE_FOR_RESERVE);
        const swi_resources *requests = &rating.question.requests;
        int64_t count = pods_that_fit(&p->cluster->table.room[node->id], requests, wanted);
        swi_try_pod(p->cluster, node, requests, (int)count);
        wanted -= (double)count;
    }
}

static size_t awake_count(const plan *p)
{
    size_t count = 0;
    SWI_EACH(const swi_node, node, p->cluster->nodes)
        count += node->id != SW_NO_NODE && node->may_sleep && tier_of(p, node) < SWI_IF_WOKEN;
    return count;
}

static bool is_spare(const plan *p, const swi_node *node)
{
    if (!node->may_sleep || node->tenants || node->before.saved || tier_of(p, node) != SWI_READY)
        return false;
    if ((node->autoscaled || node->site->autoscaled) && !p->request.plays_autoscaler)
        return false;
    double empty_since_s = simulated_s(p, swi_max(node->state_since_wall_s, node->vacated_wall_s));
    return empty_since_s + swi_node_sleep(node).after_s <= p->now_s;
}

static void settle_the_rest(plan *p)
{
    size_t awake = awake_count(p);
    SWI_EACH(swi_node, node, p->cluster->nodes) {
        if (node->id == SW_NO_NODE)
            continue;
        if (awake < p->request.awake_min && tier_of(p, node) == SWI_IF_WOKEN) {
            add_step(p, node, SW_WAKE_FOR_MINIMUM);
            awake++;
        } else if (awake > p->request.awake_min && is_spare(p, node)) {
            add_step(p, node, SW_SLEEP_EMPTY);
            awake--;
        }
    }
}

static sw_status make_plan(plan *p)
{
    p->now_s = simulated_s(p, p->request.wall_s);
    swi_claims_expire(p->cluster, p->request.wall_s);
    serve_plans(p);
    for (size_t i = 0; i < p->request.waiting_count; i++) {
        sw_status status = serve_waiting(p, &p->request.waiting[i]);
        if (status != SW_OK)
            return status;
    }
    double reserve = p->request.policy->reserve;
    double lead_s = reserve > 0 ? swi_max(reserve * swi_longest_wake_s(p->cluster), 1) : 0;
    keep_reserve(p, &p->cluster->inflows[1], lead_s);
    keep_reserve(p, &p->cluster->inflows[0], lead_s);
    settle_the_rest(p);
    return SW_OK;
}

sw_status sw_cluster_plan_sleep(sw_cluster *cluster, const sw_sleep_request *request,
                                sw_power_step *steps, size_t capacity, size_t *count)
{
    plan p = {.cluster = cluster, .steps = steps, .capacity = capacity};
    if (!cluster || !count || (capacity && !steps) ||
        !swi_read_sized(&p.request, sizeof p.request, request) || !p.request.policy ||
        !swi_is_time(p.request.wall_s) || (p.request.waiting_count && !p.request.waiting))
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    sw_status status = make_plan(&p);
    swi_trial_end(cluster);
    pthread_mutex_unlock(&cluster->lock);
    *count = status == SW_OK ? p.count : 0;
    return status;
}
