/* Decides which nodes wake and which sleep. Each idea goes on an overlay, so that the next sees its
 * room and its price, and all are dropped at the end. */
#include <stdlib.h>

#include <sunward/sleep.h>

#include "plan/limit/limit.h"
#include "plan/place/rating.h"
#include "state/workload.h"

/* A node is woken this long before it is needed, beyond its wake time: plans come once a minute. */
#define WAKE_MARGIN_S 90
/* The reserve moves to a sleeping node only if that saves this share of the cost on an awake one,
 * and this share of the mean cost too, so that nodes do not wake in turn.
 *
 * These and the constants of plan/move were chosen on `zones-sleep`, in other months and with other
 * rows of the trace than the reference results use. Results vary little around them. */
#define WAKE_GAIN_MIN 0.25F
#define WAKE_GAIN_FLOOR 0.1F

typedef struct {
    sw_cluster *cluster;
    sw_sleep_request request;
    swi_overlay overlay;
    bool *needed; /* By node id. */
    sw_power_step *steps;
    size_t capacity, count;
} plan;

const char *sw_power_reason_text(sw_power_reason reason)
{
    static const char *const texts[] = {
        [SW_WAKE_FOR_POD] = "a pod needs it",
        [SW_WAKE_FOR_PLAN] = "a pod is planned to start there",
        [SW_WAKE_FOR_RESERVE] = "new pods are cheapest there",
        [SW_WAKE_FOR_MINIMUM] = "too few nodes are awake",
        [SW_SLEEP_EMPTY] = "it is empty, and not needed",
    };
    return (unsigned)reason <= SW_SLEEP_EMPTY ? texts[reason] : "unknown";
}

static swi_tier tier_of(const plan *p, const swi_node *node)
{
    return swi_room_of(p->cluster, node)->tier;
}

static void add_step(plan *p, swi_node *node, sw_power_reason reason)
{
    if (p->count < p->capacity)
        p->steps[p->count++] = (sw_power_step){node->id, reason};
    swi_overlay_set_state(&p->overlay, node, reason == SW_SLEEP_EMPTY ? SW_ASLEEP : SW_WAKING);
}

static void need(plan *p, swi_node *node, sw_power_reason reason)
{
    p->needed[node->id] = true;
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
    if (!node)
        return SW_OK;
    swi_pod_set pod = {rating.question.requests, 1};
    if (!swi_service_keep(p->cluster, rating.pod.service, &pod.service))
        return SW_ENOMEM;
    need(p, node, SW_WAKE_FOR_POD);
    swi_workload_book(&p->overlay, &(swi_workload){&pod, 1}, swi_choose_that_node, node);
    swi_service_let_go(p->cluster, pod.service);
    return SW_OK;
}

/* A node that is about to be needed is woken, and one that soon will be is not put to sleep. */
static void serve_plans(plan *p, swi_booking_kind kind)
{
    const swi_calendar *calendar = &p->cluster->calendar;
    for (const swi_booking *booking = calendar->bookings[kind]; booking;
         booking = booking->kind_next) {
        swi_node *node = booking->node;
        if (node->id == SW_NO_NODE)
            continue;
        double ahead_s = swi_node_sleep(node).wake_s * (node->posture.state == SW_ASLEEP ? 1 : 2);
        double start_s = swi_simulated_s(p->cluster, booking->start_wall_s);
        if (start_s > calendar->now_s + ahead_s + WAKE_MARGIN_S || p->needed[node->id])
            continue;
        /* A pod that waits for a limit to end can wait for its node too. */
        if (start_s <= calendar->now_s || node->tenants > 0 ||
            swi_may_be_on(p->cluster, node, start_s, false))
            need(p, node, SW_WAKE_FOR_PLAN);
    }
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

static swi_node *node_for_reserve(plan *p, swi_rating *rating)
{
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
    const swi_idea *mark = p->overlay.last;
    swi_overlay_set_state(&p->overlay, asleep, SW_WAKING);
    swi_rating_find_costs(rating);
    swi_overlay_back_to(&p->overlay, mark);
    return swi_rating_cost(rating, asleep->id) < to_beat ? asleep : awake;
}

typedef struct {
    plan *plan;
    sw_pod typical;
} reserve;

static swi_node *choose_for_reserve(void *context, const swi_workload *workload, size_t set,
                                    const swi_stretch *stretch)
{
    (void)workload, (void)set, (void)stretch;
    reserve *r = context;
    plan *p = r->plan;
    sw_request request = {.size = sizeof request,
                          .policy = p->request.policy,
                          .pod = &r->typical,
                          .wall_s = p->request.wall_s};
    swi_rating rating;
    if (swi_rating_open(p->cluster, &request, &rating) != SW_OK)
        return NULL;
    swi_node *node = swi_rating_find_costs(&rating) == SW_OK ? node_for_reserve(p, &rating) : NULL;
    swi_rating_close(&rating);
    if (node && node->tenants == 0 && !p->needed[node->id] &&
        !swi_may_be_on(p->cluster, node, p->cluster->calendar.now_s + SWI_CELL_S, true))
        return NULL;
    if (node)
        need(p, node, SW_WAKE_FOR_RESERVE);
    return node;
}

/* Places the pods expected within lead_s as if no node slept. The nodes that they take are the
 * reserve. */
static void keep_reserve(plan *p, const swi_inflow *inflow, double lead_s)
{
    reserve r = {p};
    double pods_per_s = swi_inflow_pods_per_s(inflow, p->cluster->calendar.now_s, &r.typical);
    swi_pod_set expected = {swi_pod_resources(&r.typical),
                            (int)ceil(swi_min(pods_per_s * lead_s, SW_PODS_MAX))};
    swi_workload_book(&p->overlay, &(swi_workload){&expected, 1}, choose_for_reserve, &r);
}

static size_t awake_count(const plan *p)
{
    const swi_node_table *table = &p->cluster->table;
    size_t count = 0;
    for (size_t id = 0; id < swi_id_count(p->cluster); id++)
        count += table->room[id].tier < SWI_IF_WOKEN && table->nodes[id]->may_sleep;
    return count;
}

static bool is_spare(const plan *p, const swi_node *node)
{
    if (!node->may_sleep || p->needed[node->id])
        return false;
    if ((node->autoscaled || node->site->autoscaled) && !p->request.plays_autoscaler)
        return false;
    double empty_since_wall_s = swi_max(node->state_since_wall_s, node->vacated_wall_s);
    if (p->request.watched_since_wall_s != 0)
        empty_since_wall_s = swi_max(p->request.watched_since_wall_s, empty_since_wall_s);
    return swi_simulated_s(p->cluster, empty_since_wall_s) + swi_node_sleep(node).after_s <=
           p->cluster->calendar.now_s;
}

static bool has_its_turn(const plan *p, const swi_zone *zone)
{
    if (p->request.zone_interval_s == 0)
        return true;
    /* A time far ahead is from a wrong clock, and must not keep the zone awake. */
    if (fabs(p->request.wall_s - zone->drained_wall_s) < p->request.zone_interval_s)
        return false;
    for (size_t i = 0; i < p->count; i++)
        if (p->steps[i].reason == SW_SLEEP_EMPTY &&
            p->cluster->table.zones[p->steps[i].node] == zone)
            return false;
    return true;
}

static void settle_the_rest(plan *p)
{
    size_t awake = awake_count(p);
    for (size_t id = 0; id < swi_id_count(p->cluster); id++) {
        const swi_room *room = &p->cluster->table.room[id];
        swi_node *node = p->cluster->table.nodes[id];
        if (awake < p->request.awake_min && room->tier == SWI_IF_WOKEN) {
            add_step(p, node, SW_WAKE_FOR_MINIMUM);
            awake++;
        } else if (awake > p->request.awake_min && room->tier == SWI_READY && room->empty &&
                   is_spare(p, node) && has_its_turn(p, node->zone)) {
            add_step(p, node, SW_SLEEP_EMPTY);
            awake--;
        }
    }
}

static sw_status make_plan(plan *p)
{
    if (!(p->needed = calloc(swi_id_count(p->cluster) + 1, sizeof *p->needed)))
        return SW_ENOMEM;
    swi_calendar_advance(p->cluster, p->request.wall_s);
    serve_plans(p, SWI_PLANNED);
    serve_plans(p, SWI_CLAIMED);
    for (size_t i = 0; i < p->request.waiting_count; i++) {
        sw_status status = serve_waiting(p, &p->request.waiting[i]);
        if (status != SW_OK)
            return status;
    }
    double factor = p->request.policy->reserve;
    double lead_s = factor > 0 ? swi_max(factor * swi_longest_wake_s(p->cluster), 1) : 0;
    keep_reserve(p, &p->cluster->inflows[1], lead_s);
    keep_reserve(p, &p->cluster->inflows[0], lead_s);
    settle_the_rest(p);
    return SW_OK;
}

sw_status sw_cluster_plan_sleep(sw_cluster *cluster, const sw_sleep_request *request,
                                sw_power_step *steps, size_t capacity, size_t *count)
{
    plan p = {.cluster = cluster, .overlay = {cluster}, .steps = steps, .capacity = capacity};
    if (!cluster || !count || (capacity && !steps) ||
        !swi_read_sized(&p.request, sizeof p.request, request) || !p.request.policy ||
        !swi_is_time(p.request.watched_since_wall_s) || !swi_is_amount(p.request.zone_interval_s) ||
        !swi_is_time(p.request.wall_s) || (p.request.waiting_count && !p.request.waiting))
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    sw_status status = make_plan(&p);
    if (swi_overlay_drop(&p.overlay) != SW_OK)
        status = SW_ENOMEM;
    pthread_mutex_unlock(&cluster->lock);
    free(p.needed);
    *count = status == SW_OK ? p.count : 0;
    return status;
}
