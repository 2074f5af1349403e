/* Finds a held pod's cheapest start and node among those that have room. */
#include "plan/hold/hold.h"
#include "plan/hold/timeline.h"
#include "policies/pull.h"

/* Room is left for new pods' mean load plus this many standard deviations. */
#define HEADROOM_DEVIATIONS 1.5
/* In a full cluster, a pod may wait this many of other pods' run times for its room. */
#define QUEUE_RUNS 2
#define QUIET_FULLNESS 0.5

typedef struct {
    const swi_question *question;
    const swi_hold *hold;
    swi_starts starts;
    swi_timeline line;
    double cpu, memory_gib; /* Of the whole cluster. */
    swi_offered_load offered;
    double fullness;             /* The share of the cluster that the offered load would take. */
    bool allowed[SWI_CELLS_MAX]; /* By the policy's limit on concurrency. */
    bool prudent[SWI_CELLS_MAX]; /* Allowed, and leaves room for pods yet to come. */

    const swi_site *costed; /* The site whose costs these are. */
    swi_start_costs costs;
    swi_pull pull;
    float far_costs[SWI_CELLS_MAX]; /* The pull's far_cost, for each start. */

    swi_start_choice cheapest, earliest;
    float cheapest_cost, at_once_cost;
} search;

static size_t candidate_count(const search *s)
{
    return s->hold->candidates ? s->hold->candidate_count : swi_id_count(s->question->cluster);
}

static const swi_node *candidate(const search *s, size_t i)
{
    const sw_cluster *cluster = s->question->cluster;
    const swi_node *node =
        swi_node_at(cluster, s->hold->candidates ? s->hold->candidates[i] : (sw_node_id)i);
    return node && cluster->table.room[node->id].tier != SWI_CLOSED ? node : NULL;
}

static void begin_line(search *s)
{
    double last_start_s = swi_start_s(&s->starts, s->starts.count - 1);
    swi_timeline_begin(&s->line, s->starts.now_s, last_start_s + s->starts.run_s);
}

/* Clears the starts at which more than `others` batch pods would run: of one policy, or of any. */
static void filter_by_company(search *s, const swi_policy_kind *kind, double others, bool *starts)
{
    const sw_cluster *cluster = s->question->cluster;
    begin_line(s);
    for (const swi_booking *other = cluster->shifted; other; other = other->shifted_next)
        if (!kind || other->held_by == kind)
            swi_timeline_add(&s->line, swi_booked_span(cluster, other, s->starts.now_s), 1, 0);
    swi_timeline_sum(&s->line);
    swi_timeline_filter(&s->line, &s->starts, others, 0, starts);
}

static void weigh_demand(search *s)
{
    const sw_cluster *cluster = s->question->cluster;
    for (sw_node_id id = 0; id < swi_id_count(cluster); id++) {
        const swi_node *node = swi_node_at(cluster, id);
        s->cpu += node ? swi_cpu_of(&node->allocatable) : 0;
        s->memory_gib += node ? swi_memory_gib_of(&node->allocatable) : 0;
    }
    s->offered = swi_demand_load(&cluster->demand, &s->hold->arrival, s->starts.now_s);
    s->fullness =
        swi_clamp(swi_max(s->offered.memory_gib / s->memory_gib, s->offered.cpu / s->cpu), 0, 1);
}

/* A busy cluster cannot afford to leave nodes idle for a limit on concurrency. */
static void find_allowed(search *s)
{
    const swi_policy_kind *kind = s->hold->policy->kind;
    memset(s->allowed, true, sizeof s->allowed);
    if (kind->concurrency && s->fullness < QUIET_FULLNESS)
        filter_by_company(s, kind, kind->concurrency(s->question) - 1, s->allowed);
}

/* Time that a cluster stands idle cannot be won back. So a pod waits for a price only if its room
 * would be free even with every pod yet to come starting at once. */
static void find_prudent(search *s)
{
    const sw_cluster *cluster = s->question->cluster;
    begin_line(s);
    for (sw_node_id id = 0; id < swi_id_count(cluster); id++)
        if (swi_node_at(cluster, id))
            swi_timeline_add_node(&s->line, cluster, swi_node_at(cluster, id));
    swi_timeline_sum(&s->line);

    const swi_offered_load offered = s->offered;
    double absent = 1, absent_per_cell = exp(-SWI_CELL_S / offered.run_s);
    for (size_t cell = 0; cell < s->line.count; cell++) {
        absent *= absent_per_cell;
        double share = (1 - absent) * (1 + HEADROOM_DEVIATIONS * offered.spread);
        s->line.cpu[cell] += (float)(offered.cpu * share);
        s->line.memory_gib[cell] += (float)(offered.memory_gib * share);
    }
    memcpy(s->prudent, s->allowed, sizeof s->prudent);
    const sw_pod *pod = s->question->pod;
    swi_timeline_filter(&s->line, &s->starts, s->cpu - pod->cpu, s->memory_gib - pod->memory_gib,
                        s->prudent);

    double last_s = s->starts.latest_s - QUEUE_RUNS * s->fullness * s->fullness * offered.run_s;
    /* In a quiet cluster, one pod alone is no more in the way later than it would be now. */
    bool alone[SWI_CELLS_MAX] = {0};
    if (s->fullness < QUIET_FULLNESS) {
        memcpy(alone, s->allowed, sizeof alone);
        filter_by_company(s, NULL, 0, alone);
    }
    for (size_t k = 0; k < s->starts.count; k++)
        s->prudent[k] = (s->prudent[k] || alone[k]) && swi_start_s(&s->starts, k) <= last_s;
    s->prudent[0] = s->allowed[0];
}

static float cost_of(const search *s, float added_w, size_t k)
{
    return added_w * s->costs.per_watt[k] + s->costs.fixed[k];
}

static bool is_cheaper(const search *s, float cost, size_t k)
{
    return cost < s->cheapest_cost ||
           (cost == s->cheapest_cost && swi_start_s(&s->starts, k) < s->cheapest.start_s);
}

/* Whether the node's room is worth looking at. */
static bool could_win(const search *s, float added_w)
{
    if (s->cheapest.node == SW_NO_NODE)
        return true;
    for (size_t k = 0; k < s->starts.count; k++)
        if (s->prudent[k] && is_cheaper(s, cost_of(s, added_w, k), k))
            return true;
    return false;
}

/* Clears the starts at which the node lacks room, or could not yet be awake. */
static void filter_by_node(search *s, const swi_node *node, bool *fits)
{
    const sw_pod *pod = s->question->pod;
    begin_line(s);
    swi_timeline_add_node(&s->line, s->question->cluster, node);
    swi_timeline_sum(&s->line);
    swi_timeline_filter(&s->line, &s->starts, swi_cpu_of(&node->allocatable) - pod->cpu,
                        swi_memory_gib_of(&node->allocatable) - pod->memory_gib, fits);
    if (pod->gpu > 0) {
        begin_line(s);
        for (const swi_booking *other = node->bookings; other; other = other->next)
            swi_timeline_add(&s->line,
                             swi_booked_span(s->question->cluster, other, s->starts.now_s),
                             (float)swi_gpu_of(&other->requests), 0);
        swi_timeline_sum(&s->line);
        swi_timeline_filter(&s->line, &s->starts, swi_gpu_of(&node->allocatable) - pod->gpu, 0,
                            fits);
    }
    double awake_s = s->starts.now_s + (node->state == SW_ASLEEP ? swi_node_sleep(node).wake_s : 0);
    for (size_t k = 0; k < s->starts.count && swi_start_s(&s->starts, k) < awake_s; k++)
        fits[k] = false;
}

static void try_starts(search *s, const swi_node *node, float added_w)
{
    bool fits[SWI_CELLS_MAX];
    memcpy(fits, s->allowed, sizeof fits);
    filter_by_node(s, node, fits);
    for (size_t k = 0; k < s->starts.count; k++) {
        if (!fits[k])
            continue;
        swi_start_choice choice = {.node = node->id, .start_s = swi_start_s(&s->starts, k)};
        if (choice.start_s < s->earliest.start_s)
            s->earliest = choice;
        float cost = cost_of(s, added_w, k);
        if (s->prudent[k] && is_cheaper(s, cost, k)) {
            s->cheapest = choice;
            s->cheapest_cost = cost;
        }
    }
}

static void find_start_costs(search *s, swi_site_entry *entry)
{
    memset(&s->costs, 0, sizeof s->costs);
    s->hold->policy->kind->start_costs(s->question, entry, &s->starts, &s->costs);
}

static void find_far_costs(search *s)
{
    if (swi_link_weight(s->question) == 0)
        return;
    s->pull = swi_pull_on(s->question->cluster, s->question->pod);
    for (const swi_site *end = s->pull.sites; end; end = end->pull_next) {
        swi_site_entry *entry = swi_entry_of(s->question->cluster, end);
        if (!swi_site_fresh(entry, s->question->wall_s)) {
            swi_pull_add_end(&s->pull, end, NAN);
            continue;
        }
        find_start_costs(s, entry);
        for (size_t k = 0; k < s->starts.count; k++)
            s->far_costs[k] += (float)(end->pull_mb_per_s * swi_end_w(end)) * s->costs.per_watt[k];
    }
}

static void add_link_costs(search *s, const swi_site *site)
{
    float weight = (float)swi_link_weight(s->question);
    float near_w = (float)swi_pull_near_w(&s->pull, site);
    for (size_t k = 0; k < s->starts.count; k++)
        s->costs.fixed[k] += weight * (s->far_costs[k] + near_w * s->costs.per_watt[k]);
}

/* False if the node's site has no fresh data. */
static bool try_node(search *s, const swi_node *node, sw_node_id *at_once)
{
    const swi_question *question = s->question;
    swi_site_entry *entry = swi_entry_of(question->cluster, node->site);
    if (!swi_site_fresh(entry, question->wall_s))
        return false;
    if (s->costed != node->site) {
        find_start_costs(s, entry);
        if (s->pull.sites)
            add_link_costs(s, node->site);
        s->costed = node->site;
    }

    float added_w = swi_node_added_w(question, node);
    if (node->state != SW_ASLEEP &&
        swi_has_room(&question->cluster->table.room[node->id], &question->requests) &&
        cost_of(s, added_w, 0) < s->at_once_cost) {
        s->at_once_cost = cost_of(s, added_w, 0);
        *at_once = node->id;
    }
    if (could_win(s, added_w))
        try_starts(s, node, added_w);
    return true;
}

bool swi_choose_start(const swi_question *question, const swi_hold *hold, swi_start_choice *choice)
{
    const swi_start_choice none = {.node = SW_NO_NODE, .start_s = INFINITY};
    search s = {
        .question = question,
        .hold = hold,
        .starts = {.now_s = question->now_s,
                   .latest_s = hold->view.latest_start_s,
                   .run_s = hold->view.expected_run_s,
                   .room_s = swi_booked_run_s(question->cluster, hold->view.expected_run_s)},
        .cheapest = none,
        .earliest = none,
        .cheapest_cost = INFINITY,
        .at_once_cost = INFINITY};
    double cells = (s.starts.latest_s - swi_cell_start_s(question->now_s)) / SWI_CELL_S;
    s.starts.count = 1 + (size_t)swi_clamp(cells, 0, SWI_CELLS_MAX - 1);
    weigh_demand(&s);
    find_allowed(&s);
    find_prudent(&s);
    find_far_costs(&s);

    bool informed = false;
    sw_node_id at_once = SW_NO_NODE;
    for (size_t i = 0; i < candidate_count(&s); i++) {
        const swi_node *node = candidate(&s, i);
        informed |= node && try_node(&s, node, &at_once);
    }
    *choice = s.cheapest.node != SW_NO_NODE ? s.cheapest : s.earliest;
    choice->for_room = s.cheapest.node == SW_NO_NODE;
    choice->at_once = at_once;
    return informed;
}
