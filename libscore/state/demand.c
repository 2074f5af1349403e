#include "state/demand.h"

#include "state/pools.h"

/* Room is kept for demand like that of the last day or so. Congestion is judged over weeks, since
 * the long jobs that cause it are few. */
#define FADE_S SWI_DAY_S
#define LASTING_FADE_S (14 * SWI_DAY_S)
/* A pool is taken to congest on the evidence of so many jobs, and then for so long. Shorter jobs
 * than these clear within a usual delay. */
#define CONGESTION_ARRIVALS_MIN 30
#define CONGESTION_KEPT_S (7 * SWI_DAY_S)
#define CONGESTING_RUN_S (12 * SWI_HOUR_S)
/* The first few arrivals say little about a rate. */
#define WATCHED_MIN_S (6 * SWI_HOUR_S)
/* After the clock is set this far back, the past means nothing. */
#define FORGET_S (60 * SWI_DAY_S)
#define TENANT_FADE_S (7 * SWI_DAY_S)
/* A tenant is believed up to this many times what its pods really take. Honest estimates are rough,
 * and room that is booked too briefly is worse than room that is booked too long. */
#define BENEFIT_OF_DOUBT 2

static double fade_s_of(const swi_demand *demand)
{
    return demand->lasting ? LASTING_FADE_S : FADE_S;
}

static double fade(const swi_demand *demand, double age_s)
{
    return age_s > 0 ? exp(-age_s / fade_s_of(demand)) : 1;
}

static void merge(swi_demand *sum, const swi_demand *part, double times)
{
    double age_s = part->last_s - sum->last_s;
    if (sum->last_s == 0) {
        if (part->last_s == 0)
            return;
        *sum = (swi_demand){.last_s = part->last_s, .lasting = part->lasting};
        age_s = 0;
    }
    double kept = fade(part, age_s), added = times * fade(part, -age_s);
    sum->arrivals = sum->arrivals * kept + part->arrivals * added;
    sum->last_s = swi_max(sum->last_s, part->last_s);
    for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++) {
        sum->work.of[r] = sum->work.of[r] * kept + part->work.of[r] * added;
        sum->length.of[r] = sum->length.of[r] * kept + part->length.of[r] * added;
        sum->urgent.of[r] = sum->urgent.of[r] * kept + part->urgent.of[r] * added;
    }
}

static bool is_forgotten(const sw_cluster *cluster, const swi_demand *demand)
{
    return demand->last_s > cluster->calendar.now_s + FORGET_S;
}

void swi_demand_recall(const sw_cluster *cluster, swi_demand *sum, const swi_demand *part,
                       double times)
{
    if (!is_forgotten(cluster, part))
        merge(sum, part, times);
}

/* Pods are reported at any time, so the calendar's present may be an old one. */
static void record(const sw_cluster *cluster, swi_demand *sum, const swi_demand *part, double times)
{
    if (is_forgotten(cluster, sum) && sum->last_s > part->last_s + FORGET_S)
        *sum = (swi_demand){0};
    merge(sum, part, times);
}

static swi_demand demand_of(const swi_arrival *arrival, double run_s)
{
    /* Of a longer run only the first day competes with holds planned now. */
    run_s = swi_min(run_s, FADE_S);
    swi_demand demand = {.last_s = arrival->time_s};
    for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++) {
        demand.work.of[r] = arrival->size.of[r] * run_s;
        demand.length.of[r] = demand.work.of[r] * run_s;
        demand.urgent.of[r] = arrival->urgent ? demand.work.of[r] * arrival->size.of[r] : 0;
    }
    return demand;
}

static swi_demand lasting_demand_of(const swi_arrival *arrival)
{
    double run_s = swi_min(arrival->believed_s, LASTING_FADE_S),
           pods = swi_max(arrival->gang_pods, 1);
    swi_demand demand = {.last_s = arrival->time_s, .arrivals = 1 / pods, .lasting = true};
    for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++) {
        demand.work.of[r] = arrival->size.of[r] * run_s;
        demand.length.of[r] = demand.work.of[r] * run_s;
        demand.urgent.of[r] = demand.work.of[r] * arrival->size.of[r] * pods;
    }
    return demand;
}

static swi_demand doubted_part(const swi_arrival *arrival)
{
    swi_demand doubted = demand_of(arrival, arrival->run_s);
    swi_demand believed = demand_of(arrival, arrival->believed_s);
    merge(&doubted, &believed, -1);
    return doubted;
}

static void count(const sw_cluster *cluster, const swi_arrival *arrival, double times)
{
    swi_demand believed = demand_of(arrival, arrival->believed_s), doubted = doubted_part(arrival);
    record(cluster, &arrival->node->demand, &believed, times);
    for (swi_pool *pool = cluster->pools; swi_pool_is_current(cluster, pool); pool = pool->next)
        if (swi_pool_has(cluster, pool, arrival->node))
            swi_demand_recall(cluster, &pool->demand, &believed, times);
    record(cluster, &arrival->tenant->doubted, &doubted, times);
    swi_demand lasting = lasting_demand_of(arrival);
    record(cluster, &arrival->tenant->unended, &lasting, times);
}

static void count_as_ended(const sw_cluster *cluster, const swi_arrival *arrival, bool is_measured)
{
    swi_demand lasting = lasting_demand_of(arrival);
    record(cluster, &arrival->tenant->unended, &lasting, -1);
    if (!is_measured)
        return;
    record(cluster, &arrival->node->ended, &lasting, +1);
    for (swi_pool *pool = cluster->pools; swi_pool_is_current(cluster, pool); pool = pool->next)
        if (swi_pool_has(cluster, pool, arrival->node))
            swi_demand_recall(cluster, &pool->ended, &lasting, +1);
}

void swi_arrival_count(sw_cluster *cluster, swi_arrival *arrival, swi_node *node)
{
    swi_node *before = arrival->node;
    if (before)
        count(cluster, arrival, -1);
    arrival->node = node ? swi_node_keep(node) : NULL;
    if (node) {
        count(cluster, arrival, +1);
        cluster->watched_since_s = swi_min(arrival->time_s, cluster->watched_since_s);
    }
    if (before)
        swi_node_let_go(cluster, before);
}

static void learn(swi_tenant *tenant, const swi_arrival *arrival, double ran_s)
{
    swi_size capacity = swi_size_of(&arrival->node->allocatable);
    double weight = swi_size_share(&arrival->size, &capacity), end_s = arrival->time_s + ran_s;
    double kept = exp(-swi_max(end_s - tenant->last_s, 0) / TENANT_FADE_S);
    tenant->last_s = swi_max(end_s, tenant->last_s);
    tenant->expected = tenant->expected * kept + weight * arrival->run_s;
    tenant->ran = tenant->ran * kept + weight * ran_s;
}

void swi_arrival_settle(sw_cluster *cluster, swi_arrival *arrival, double ran_s, int gang_pods)
{
    if (arrival->node && ran_s >= 0) {
        learn(arrival->tenant, arrival, ran_s);
        count(cluster, arrival, -1);
        arrival->believed_s = swi_min(ran_s, arrival->run_s);
        arrival->gang_pods = (int)swi_min(gang_pods, arrival->gang_pods);
        count(cluster, arrival, +1);
    }
    if (arrival->node) {
        count_as_ended(cluster, arrival, ran_s >= 0);
        swi_node_let_go(cluster, arrival->node);
    }
    swi_tenant_let_go(arrival->tenant);
    *arrival = (swi_arrival){0};
}

double swi_believed_s(const swi_tenant *tenant, double run_s)
{
    double believed = BENEFIT_OF_DOUBT * tenant->ran;
    if (believed >= tenant->expected)
        return run_s;
    return swi_clamp(run_s * believed / tenant->expected, SWI_CELL_S, run_s);
}

swi_tenant *swi_tenant_keep(sw_cluster *cluster, const char *name)
{
    swi_tenant *tenant = swi_names_find(cluster->tenants, name);
    if (!tenant && !(tenant = swi_names_add(&cluster->tenants, name, sizeof *tenant)))
        return NULL;
    tenant->arrivals++;
    return tenant;
}

void swi_tenant_let_go(swi_tenant *tenant)
{
    if (tenant)
        tenant->arrivals--;
}

void swi_tenants_forget(sw_cluster *cluster, double now_s)
{
    for (swi_tenant *tenant = (swi_tenant *)cluster->tenants, *next; tenant; tenant = next) {
        next = tenant->key.hh.next;
        if (!tenant->arrivals && fabs(now_s - tenant->last_s) > FORGET_S)
            swi_names_remove(&cluster->tenants, &tenant->key);
    }
}

/* What the pool has had, less the pod itself, and the pool's share of what its tenant overstated.
 */
static swi_demand seen_by(const sw_cluster *cluster, const swi_pool *pool, const swi_arrival *own)
{
    swi_demand seen = {.last_s = cluster->calendar.now_s}, doubted = own->tenant->doubted;
    swi_demand_recall(cluster, &seen, &pool->demand, 1);
    if (own->node) {
        swi_demand believed = demand_of(own, own->believed_s), not_believed = doubted_part(own);
        if (swi_pool_has(cluster, pool, own->node))
            swi_demand_recall(cluster, &seen, &believed, -1);
        merge(&doubted, &not_believed, -1);
    }
    swi_demand_recall(cluster, &seen, &doubted,
                      swi_size_share(&pool->capacity, &cluster->table.capacity));
    return seen;
}

/* Turns the sums into rates. */
static double per_s_of(const sw_cluster *cluster, const swi_demand *seen)
{
    double watched_s = swi_max(cluster->calendar.now_s - cluster->watched_since_s, WATCHED_MIN_S);
    return 1 / (fade_s_of(seen) * (1 - fade(seen, watched_s)));
}

swi_offered_load swi_offered_load_on(const sw_cluster *cluster, const swi_pool *pool,
                                     const swi_arrival *own)
{
    swi_demand seen = seen_by(cluster, pool, own);
    double per_s = per_s_of(cluster, &seen);
    swi_offered_load load = {.run_s = 1};
    for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++) {
        double mean = seen.work.of[r] * per_s;
        /* Less is what rounding leaves of a sum that has been taken away again. */
        if (!(mean >= 1) || pool->capacity.of[r] == 0)
            continue;
        load.mean.of[r] = mean;
        /* For independent arrivals the variance is the rate of request squared times run time. */
        load.spread.of[r] = sqrt(swi_max(seen.urgent.of[r] * per_s, 0));
        if (mean > load.fullness * pool->capacity.of[r]) {
            load.fullness = mean / pool->capacity.of[r];
            load.run_s = swi_max(seen.length.of[r] / seen.work.of[r], 1);
        }
    }
    load.fullness = swi_min(load.fullness, 1);
    return load;
}

/* Most of its work is in long jobs, and the swings of its load are both large beside the pool and
 * enough to overfill it. In such a pool, one changed start reorders the whole queue. Another
 * tenant's jobs count only once they have ended, so that nobody's mere word stops one's savings. */
static bool is_too_lumpy(const sw_cluster *cluster, const swi_pool *pool, const swi_arrival *own,
                         double deviations)
{
    swi_demand ended = {.last_s = cluster->calendar.now_s, .lasting = true}, unended = ended;
    swi_demand_recall(cluster, &ended, &pool->ended, 1);
    swi_demand_recall(cluster, &unended, &own->tenant->unended, 1);
    if (own->node) {
        swi_demand itself = lasting_demand_of(own);
        swi_demand_recall(cluster, &unended, &itself, -1);
    }
    if (ended.arrivals + unended.arrivals < CONGESTION_ARRIVALS_MIN)
        return false;
    double per_s = per_s_of(cluster, &ended);
    for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++) {
        double capacity = pool->capacity.of[r];
        if (own->size.of[r] == 0 || capacity == 0)
            continue;
        double share = capacity / cluster->table.capacity.of[r];
        double work = ended.work.of[r] + share * unended.work.of[r];
        double length = ended.length.of[r] + share * unended.length.of[r];
        double variance = (ended.urgent.of[r] + share * unended.urgent.of[r]) * per_s;
        double swing = deviations * sqrt(swi_max(variance, 0));
        if (length > work * CONGESTING_RUN_S && swing > capacity / 2 &&
            work * per_s + swing > capacity)
            return true;
    }
    return false;
}

/* A quiet weekend does not make it safe. */
bool swi_pool_congests(const sw_cluster *cluster, const swi_pool *pool, const swi_arrival *own,
                       double deviations)
{
    swi_tenant *tenant = own->tenant;
    double now_s = cluster->calendar.now_s;
    if (is_too_lumpy(cluster, pool, own, deviations)) {
        tenant->congested_pool = pool->number;
        tenant->congested_until_s = now_s + CONGESTION_KEPT_S;
    }
    return tenant->congested_pool == pool->number &&
           swi_within(tenant->congested_until_s - now_s, 0, CONGESTION_KEPT_S + 1);
}
