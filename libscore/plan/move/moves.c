/* Decides which pods move. Node by node, it tries relieving an overload, then emptying the node,
 * then sending single pods somewhere cheaper. Moves that pay stay on an overlay until the end.
 *
 * A move's saving is counted over the horizon, or over the pod's remaining run if that is shorter.
 * Its cost is the pod's draw while it moves, its start-up energy and any wake, at the dearer site's
 * price. Both nodes then give no pod away until the least saving that pays has been made. */
#include <stdlib.h>

#include "plan/move/movers.h"
#include "plan/move/targets.h"
#include "policies/pull.h"
#include "state/services.h"
#include "state/workload.h"

/* Forecasts are rough and a move uses up the pod's turn. So it must also save this share of what
 * the pods cost where they are, and this share of what they would cost at an average site. */
#define GAIN_MIN 0.25
#define GAIN_FLOOR 0.01
/* A node that a move takes into use will get other pods too, which bear the rest of its idle power.
 * But only if its site is clearly cheaper, or pods would keep moving between like nodes. */
#define IDLE_SHARE 0.5

typedef struct {
    sw_cluster *cluster;
    sw_move_request request;
    swi_question question;
    swi_overlay overlay;
    swi_targets targets;
    struct {
        size_t list;              /* The last list of candidates that named it. */
        bool receives;            /* A pod is moving there. */
    } * nodes;                    /* By id. */
    const sw_movable_pod *listed; /* Whose candidates are list number `lists`. */
    size_t lists;
    float *prices; /* Of a node's watt-hour over the horizon, by site index. NaN if unknown. */
    double mean_price;
    bool pulled;       /* The mover at hand has transfers. */
    float *link_costs; /* Then what they cost in an hour, by site index. */
    sw_move *moves;
    size_t capacity, count;
} plan;

/* Pods that move together or not at all. */
typedef struct {
    swi_mover *movers;
    size_t count;
    sw_move_reason reason;
} group;

typedef struct {
    double saving, cost, gain_min, hours;
} balance;

const char *sw_move_reason_text(sw_move_reason reason)
{
    static const char *const texts[] = {
        [SW_MOVE_OVERLOADED] = "its node is overloaded",
        [SW_MOVE_TO_SLEEP] = "its node can then be switched off",
        [SW_MOVE_CHEAPER] = "it is cheaper there",
    };
    return (unsigned)reason <= SW_MOVE_CHEAPER ? texts[reason] : "unknown";
}

static float price_at(plan *p, const swi_site *site)
{
    swi_site_entry *entry = swi_entry_of(p->cluster, site);
    const swi_policy_kind *kind = p->request.policy->kind;
    if (!kind->watt_cost || !entry->node_count)
        return NAN;
    return entry->pue * kind->watt_cost(&p->question, entry) /
           (float)(SWI_MOVE_HORIZON_S / SWI_HOUR_S);
}

static void find_prices(plan *p)
{
    double sum = 0, known = 0;
    for (size_t i = 0; i < p->cluster->site_count; i++) {
        p->prices[i] = price_at(p, p->cluster->site_entries[i].site);
        sum += isnan(p->prices[i]) ? 0 : fabsf(p->prices[i]);
        known += !isnan(p->prices[i]);
    }
    p->mean_price = sum / known;
}

/* Negative on a node that is overloaded. */
static double spare_cpu(const swi_node *node)
{
    return node->shape->reference_cpu - swi_used_cpu(node->shape, &node->requested);
}

static void find_link_costs(plan *p)
{
    swi_pull pull = swi_pull_priced(&p->question);
    p->pulled = pull.sites != NULL;
    for (size_t i = 0; p->pulled && i < p->cluster->site_count; i++)
        p->link_costs[i] =
            (float)(swi_pull_cost(&p->question, &pull, p->cluster->site_entries[i].site) /
                    (SWI_MOVE_HORIZON_S / SWI_HOUR_S));
}

static float link_cost(const plan *p, const swi_node *node)
{
    return p->pulled ? p->link_costs[node->site->index] : 0;
}

static void note_candidates(plan *p, const sw_movable_pod *given)
{
    if (!given->candidates || (p->listed && p->listed->candidates == given->candidates &&
                               p->listed->candidate_count == given->candidate_count))
        return;
    p->listed = given;
    p->lists++;
    for (size_t i = 0; i < given->candidate_count; i++)
        if (given->candidates[i] < swi_id_count(p->cluster))
            p->nodes[given->candidates[i]].list = p->lists;
}

/* It must overload nothing, and leave held pods the room that is reserved for them. */
static bool can_take(const plan *p, swi_node *node, const swi_mover *mover)
{
    return swi_used_cpu(node->shape, &mover->requests) <= spare_cpu(node) &&
           (node->planned_count == 0 ||
            swi_pods_that_fit(
                node, &mover->requests,
                swi_cells_of(p->cluster, p->question.now_s, mover->hours * SWI_HOUR_S), 1));
}

/* Transfers may favour a site that is dear in itself, so a pod that has any weighs every node. */
static swi_node *best_target(plan *p, const swi_mover *mover, bool by_price)
{
    const sw_movable_pod *given = &p->request.pods[mover->index];
    note_candidates(p, given);
    p->question.pod = &mover->pod;
    p->question.requests = mover->requests;
    find_link_costs(p);
    swi_node *best = NULL;
    double best_cost = INFINITY;
    swi_size size = swi_size_of(&mover->requests);
    swi_target_walk walk = {0};
    swi_census census = swi_census_take(p->cluster, mover->running->booking.service);
    for (swi_node *node; (node = swi_targets_next(&p->targets, &size, &walk));) {
        if (node == mover->from || (given->candidates && p->nodes[node->id].list != p->lists) ||
            (census.service && !swi_may_move(&census, mover->from->id, node->id)))
            continue;
        float watts = swi_node_watts(&p->question, node);
        double cost = by_price ? watts * p->prices[node->site->index] + link_cost(p, node) : watts;
        if (cost < best_cost || (best && cost == best_cost && node->tenants > best->tenants)) {
            if (!can_take(p, node, mover))
                continue;
            best = node;
            best_cost = cost;
        }
        if (!p->pulled)
            swi_targets_weighed(&p->targets, &walk);
    }
    swi_census_end(&census);
    return best;
}

/* Follows best_target for the same mover. */
static void try_move(plan *p, swi_mover *mover)
{
    swi_node *from = mover->from, *to = mover->to;
    double from_w = from->watts,
           idle_w = to->tenants ? 0 : swi_room_of(p->cluster, to)->avoidable_w;
    mover->wakes = to->posture.state == SW_ASLEEP;
    if (mover->wakes)
        swi_overlay_set_state(&p->overlay, to, SW_WAKING);
    double to_w = to->watts;
    swi_overlay_take_away(&p->overlay, &mover->running->booking);
    swi_workload pod = {
        &(swi_pod_set){mover->requests, 1, .service = mover->running->booking.service}, 1};
    swi_workload_book(&p->overlay, &pod, swi_choose_that_node, to);
    swi_targets_update(&p->targets, to);
    mover->from_w = from_w - from->watts;
    double from_price = p->prices[from->site->index];
    bool draws_others = p->prices[to->site->index] < from_price - GAIN_MIN * fabs(from_price);
    mover->to_w = to->watts - to_w + idle_w * (draws_others ? IDLE_SHARE : 1);
    mover->from_links = link_cost(p, from);
    mover->to_links = link_cost(p, to);
    mover->running->bound_for = to;
}

static void undo(plan *p, const group *g, size_t tried, const swi_idea *mark)
{
    swi_overlay_back_to(&p->overlay, mark);
    for (size_t i = 0; i < tried; i++) {
        g->movers[i].running->bound_for = NULL;
        swi_targets_update(&p->targets, g->movers[i].to);
    }
}

static double move_wh(const plan *p, const swi_mover *mover)
{
    double wake_s = mover->wakes ? swi_node_sleep(mover->to).wake_s : 0;
    return mover->pod.startup_wh + (fabs(mover->to_w) * p->request.move_s +
                                    swi_room_of(p->cluster, mover->to)->avoidable_w * wake_s) /
                                       SWI_HOUR_S;
}

/* The move itself shifts the prices, so the mean of those before and after is the fair one. */
static double price_of(plan *p, const swi_node *node, bool exact)
{
    double before = p->prices[node->site->index];
    return exact ? (before + price_at(p, node->site)) / 2 : before;
}

static balance weigh(plan *p, const group *g, bool exact)
{
    const swi_node *from = g->movers[0].from;
    double from_price = price_of(p, from, exact), from_wh = 0, from_links = 0;
    balance b = {0};
    for (const swi_mover *mover = g->movers; mover < g->movers + g->count; mover++) {
        double to_price = price_of(p, mover->to, exact);
        from_wh += mover->from_w * mover->hours;
        b.saving -= mover->to_w * mover->hours * to_price;
        from_links += mover->from_links * mover->hours;
        b.saving += (mover->from_links - mover->to_links) * mover->hours;
        b.cost += fabs(mover->to_links) * p->request.move_s / SWI_HOUR_S;
        b.cost += move_wh(p, mover) * swi_max(fabs(from_price), fabs(to_price));
        b.hours = swi_max(b.hours, mover->hours);
    }
    if (g->reason == SW_MOVE_TO_SLEEP)
        from_wh += swi_room_of(p->cluster, from)->avoidable_w *
                   swi_max(b.hours - swi_node_sleep(from).after_s / SWI_HOUR_S, 0);
    b.saving += from_wh * from_price;
    b.gain_min = fabs(from_wh) * (GAIN_MIN * fabs(from_price) + GAIN_FLOOR * p->mean_price) +
                 GAIN_MIN * fabs(from_links);
    return b;
}

static bool pays(balance b)
{
    return b.saving > b.gain_min && b.saving >= SWI_SAVING_PER_COST_MIN * b.cost;
}

static void accept(plan *p, const group *g, balance b)
{
    double recovered_s = p->question.now_s + p->request.move_s +
                         SWI_SAVING_PER_COST_MIN * b.cost / b.saving * b.hours * SWI_HOUR_S;
    for (swi_mover *mover = g->movers; mover < g->movers + g->count; mover++) {
        p->moves[p->count++] =
            (sw_move){.pod = mover->index,
                      .from = mover->from->id,
                      .to = mover->to->id,
                      .reason = g->reason,
                      .saving = b.saving,
                      .cost = b.cost,
                      .settled_wall_s = sw_clock_wall_s(&p->cluster->clock, recovered_s)};
        p->nodes[mover->to->id].receives = true;
        p->prices[mover->to->site->index] = price_at(p, mover->to->site);
    }
    /* The pods still need their old room while they move. */
    swi_node *from = g->movers[0].from;
    swi_overlay_close(&p->overlay, from);
    swi_targets_update(&p->targets, from);
    p->prices[from->site->index] = price_at(p, from->site);
}

static bool move_if_it_pays(plan *p, group g)
{
    if (g.count > p->capacity - p->count)
        return false;
    const swi_idea *mark = p->overlay.last;
    size_t tried = 0;
    while (tried < g.count && (g.movers[tried].to = best_target(p, &g.movers[tried], true)))
        try_move(p, &g.movers[tried++]);

    if (tried == g.count && pays(weigh(p, &g, false))) {
        if (g.reason == SW_MOVE_TO_SLEEP)
            swi_overlay_set_state(&p->overlay, g.movers[0].from, SW_ASLEEP);
        balance b = weigh(p, &g, true);
        if (pays(b)) {
            accept(p, &g, b);
            return true;
        }
    }
    undo(p, &g, tried, mark);
    return false;
}

/* Work that a full node cannot do now keeps it busy later, so this is weighed in watt-hours. */
static bool relieve(plan *p, swi_mover *mover)
{
    const swi_shape *shape = mover->from->shape;
    double relieved_cpu = swi_min(-spare_cpu(mover->from), swi_used_cpu(shape, &mover->requests));
    /* A node that reports no cores at all says nothing of what it can do. */
    if (p->count == p->capacity || !(relieved_cpu > 0) || shape->reference_cpu == 0 ||
        !((mover->to = best_target(p, mover, true)) || (mover->to = best_target(p, mover, false))))
        return false;
    group g = {mover, 1, SW_MOVE_OVERLOADED};
    const swi_idea *mark = p->overlay.last;
    try_move(p, mover);
    balance b = {.saving = sw_curve_watts(&shape->curve, 1) * relieved_cpu / shape->reference_cpu *
                           mover->hours,
                 .cost = move_wh(p, mover),
                 .hours = mover->hours};
    if (pays(b))
        accept(p, &g, b);
    else
        undo(p, &g, 1, mark);
    return pays(b);
}

static void plan_node(plan *p, swi_mover *movers, size_t count)
{
    const swi_node *node = movers->from;
    bool relieved = false, all_ready = true;
    for (size_t i = 0; i < count; i++) {
        relieved |= movers[i].ready && relieve(p, &movers[i]);
        all_ready &= movers[i].ready;
    }
    bool receives = node->claimed.cpu_micro > 0 || p->nodes[node->id].receives;
    if (relieved || receives || isnan(p->prices[node->site->index]))
        return;
    /* Where all could leave together, one that left alone would only spend its turn. */
    if (count == node->tenants && swi_room_of(p->cluster, node)->avoidable_w > 0) {
        if (all_ready)
            move_if_it_pays(p, (group){movers, count, SW_MOVE_TO_SLEEP});
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (movers[i].ready)
            move_if_it_pays(p, (group){&movers[i], 1, SW_MOVE_CHEAPER});
}

static sw_status make_plan(plan *p, swi_mover *movers)
{
    sw_cluster *cluster = p->cluster;
    size_t count;
    sw_status status = swi_find_movers(cluster, &p->request, movers, &count);
    if (status != SW_OK || count == 0)
        return status;
    if (!(p->prices = calloc(2 * cluster->site_count, sizeof *p->prices)) ||
        !(p->nodes = calloc(swi_id_count(cluster), sizeof *p->nodes)))
        return SW_ENOMEM;
    p->link_costs = p->prices + cluster->site_count;

    p->question = swi_ask(cluster, p->request.policy, &movers->pod, p->request.wall_s);
    swi_profile_run(p->question.now_s, SWI_MOVE_HORIZON_S, NULL, &p->question.run);
    find_prices(p);
    if (!swi_targets_rank(&p->targets, cluster, p->prices))
        return SW_ENOMEM;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && movers[end].from == movers[first].from)
            end++;
        plan_node(p, &movers[first], end - first);
    }
    for (size_t i = 0; i < count; i++)
        movers[i].running->bound_for = NULL;
    return swi_overlay_drop(&p->overlay);
}

sw_status sw_cluster_plan_moves(sw_cluster *cluster, const sw_move_request *request, sw_move *moves,
                                size_t capacity, size_t *count)
{
    plan p = {.cluster = cluster,
              .overlay = {cluster},
              .request = SW_MOVE_REQUEST_INIT,
              .moves = moves,
              .capacity = capacity};
    if (!cluster || !count || (capacity && !moves) ||
        !swi_read_sized(&p.request, sizeof p.request, request) || !p.request.policy ||
        !swi_is_time(p.request.wall_s) || !swi_is_amount(p.request.move_s) ||
        (p.request.pod_count && !p.request.pods))
        return SW_EINVAL;
    swi_mover *movers = calloc(p.request.pod_count + 1, sizeof *movers);
    if (!movers)
        return SW_ENOMEM;
    pthread_mutex_lock(&cluster->lock);
    sw_status status = make_plan(&p, movers);
    pthread_mutex_unlock(&cluster->lock);
    swi_targets_release(&p.targets);
    free(p.nodes);
    free(p.prices);
    free(movers);
    *count = status == SW_OK ? p.count : 0;
    return status;
}
