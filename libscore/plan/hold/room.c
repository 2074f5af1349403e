/* Finds a node with room for a start. For a lone pod, the time that this takes does not grow with
 * the number of nodes. */
#include <stdlib.h>

#include "plan/hold/hold.h"

enum {
    SMALL_BANK_MAX = 16, /* Such a bank is always searched whole. */
    CURSOR_COUNT = 1 << 16,
    COMPARED_MAX = 4, /* Of the nodes that have room, the fullest of so many is taken. */
    /* A site that has room in each cell may still lack nodes that have it throughout. */
    FAILED_TRIALS_MAX = 256,
};

/* Of a node's idle power, for a pod that ends long before the node's others: see mismatch_w. */
#define BRIEF_POD_WEIGHT 0.3

/* How far a large bank has been searched in vain, for one start of like pods. Room is only taken
 * until the next round, so the search goes on from there. */
typedef struct swi_cursor {
    uint32_t tag, passed;
} swi_cursor;

static uint64_t hash_in(uint64_t hash, uint64_t part)
{
    hash = (hash ^ part) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

static uint64_t octave_of(double amount)
{
    return amount >= 1 ? (uint64_t)ilogb(amount) + 1 : 0;
}

swi_room_search swi_room_search_for(const swi_question *question, const swi_hold *hold,
                                    const swi_starts *starts)
{
    const sw_cluster *cluster = question->cluster;
    uint64_t likeness = hash_in(hash_in(hold->pool->serial, cluster->holds.rounds),
                                octave_of(starts->room_s / SWI_CELL_S));
    for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++)
        likeness = hash_in(likeness, octave_of(hold->size.of[r]));
    /* A larger pod passes room that a like one could take. That must not cost another tenant. */
    for (const char *c = hold->pod.tenant; *c; c++)
        likeness = hash_in(likeness, (unsigned char)*c);
    return (swi_room_search){question, hold, starts,
                             swi_names_find(cluster->nodes, hold->view.planned.node), likeness};
}

/* NULL for a search from the bank's first node. */
static swi_cursor *cursor_for(const swi_room_search *search, const swi_bank *bank, size_t k)
{
    sw_cluster *cluster = search->question->cluster;
    swi_holds *holds = &cluster->holds;
    if (bank->count <= SMALL_BANK_MAX ||
        (!holds->cursors && !(holds->cursors = calloc(CURSOR_COUNT, sizeof *holds->cursors))))
        return NULL;
    /* Room that a pod has just left is there to be taken now. */
    uint64_t hash =
        hash_in(hash_in(search->likeness, bank->nodes[0]->id), k ? 0 : holds->offers + 1);
    swi_cursor *cursor = &holds->cursors[(hash + cluster->calendar.present + k) % CURSOR_COUNT];
    if (cursor->tag != hash >> 32)
        *cursor = (swi_cursor){.tag = (uint32_t)(hash >> 32)};
    return cursor;
}

typedef struct {
    swi_cells cells;
    double wait_s;
} start;

static start start_at(const swi_room_search *search, size_t k)
{
    double start_s = swi_start_s(search->starts, k);
    return (start){swi_cells_of(search->question->cluster, start_s, search->starts->room_s),
                   start_s - search->starts->now_s};
}

static bool fits(const swi_room_search *search, swi_node *node, const start *at)
{
    return (node->posture.state != SW_ASLEEP || swi_node_sleep(node).wake_s <= at->wait_s) &&
           swi_pods_that_fit(node, &search->question->requests, at->cells, 1);
}

/* The room that it has just given up may lie behind the cursor. */
static swi_node *last_room(const swi_room_search *search, const swi_bank *bank, size_t k,
                           const start *at)
{
    swi_node *node = search->last_node;
    double start_s = swi_max(search->hold->view.start_s, search->starts->now_s);
    return node && start_s == swi_start_s(search->starts, k) &&
                   node->site == bank->nodes[0]->site && node->shape == bank->nodes[0]->shape &&
                   swi_pool_has(search->question->cluster, search->hold->pool, node) &&
                   fits(search, node, at)
               ? node
               : NULL;
}

static bool is_always_full(const swi_room_search *search, const swi_bank *bank)
{
    for (size_t i = 0; i < bank->count; i++)
        if (swi_may_ever_fit(bank->nodes[i], &search->question->requests))
            return false;
    return true;
}

/* The bank's count if there is none. */
static size_t first_with_room(swi_room_search *search, const swi_bank *bank, size_t k,
                              const start *at)
{
    if (search->full == bank)
        return bank->count;
    swi_cursor *cursor = cursor_for(search, bank, k);
    size_t from = cursor ? cursor->passed : 0, i = from;
    while (i < bank->count && !fits(search, bank->nodes[i], at))
        i++;
    if (cursor)
        cursor->passed = (uint32_t)i;
    /* Or each of its nodes would be asked about each start. */
    if (from == 0 && i == bank->count && is_always_full(search, bank))
        search->full = bank;
    return i;
}

static swi_node *room_for_job(const swi_room_search *search, const swi_bank *bank, size_t k)
{
    return swi_room_for_job(
        search->question, search->hold, bank,
        (swi_stretch){swi_start_s(search->starts, k), search->starts->room_s, 1});
}

swi_node *swi_any_room(swi_room_search *search, const swi_bank *bank, size_t k)
{
    if (search->hold->job) {
        swi_node *node =
            search->failed_trials < FAILED_TRIALS_MAX ? room_for_job(search, bank, k) : NULL;
        search->failed_trials += !node;
        return node;
    }
    start at = start_at(search, k);
    size_t first = first_with_room(search, bank, k, &at);
    return first < bank->count ? bank->nodes[first] : last_room(search, bank, k, &at);
}

static double booked_cpu(const swi_node *node, size_t cell)
{
    return node->line->of[SWI_CPU].always + node->line->of[SWI_CPU].cells[cell];
}

/* Plans that share nodes leave others free for large pods, or to sleep. */
static swi_node *fullest(swi_room_search *search, const swi_bank *bank, size_t k, const start *at)
{
    swi_node *best = last_room(search, bank, k, at);
    size_t first = first_with_room(search, bank, k, at), compared = 0;
    for (size_t i = first; i < bank->count && i < first + SMALL_BANK_MAX && compared < COMPARED_MAX;
         i++) {
        swi_node *node = bank->nodes[i];
        if (!fits(search, node, at))
            continue;
        compared++;
        if (!best || booked_cpu(node, at->cells.first) > booked_cpu(best, at->cells.first))
            best = node;
    }
    return best;
}

/* A node sleeps only once its last pod has ended, so pods that end together should share one. A pod
 * that outlasts the others keeps the node on, and a brief one takes room that a longer could use.
 */
static float mismatch_w(const swi_room_search *search, const swi_node *node)
{
    const sw_cluster *cluster = search->question->cluster;
    float avoidable_w = swi_room_of(cluster, node)->avoidable_w;
    if (avoidable_w == 0)
        return 0;
    double now_s = search->starts->now_s, run_s = search->starts->run_s;
    double busy_s = swi_busy_until_s(cluster, node, now_s) - now_s;
    return avoidable_w *
           (float)(busy_s < run_s ? 1 - busy_s / run_s : BRIEF_POD_WEIGHT * (1 - run_s / busy_s));
}

/* Only for a start at once is it known what each node runs, and so what the pod adds there. */
static swi_node *least_watts(const swi_room_search *search, const swi_site *site, const start *at)
{
    const sw_cluster *cluster = search->question->cluster;
    const swi_pool *pool = search->hold->pool;
    swi_node *best = NULL;
    float best_w = INFINITY;
    for (const swi_bank *bank = pool->banks; bank < pool->banks + pool->bank_count; bank++)
        for (size_t i = 0; bank->nodes[0]->site == site && i < bank->count; i++) {
            swi_node *node = bank->nodes[i];
            if (!swi_has_room(swi_room_of(cluster, node), &search->question->requests))
                continue;
            float watts = swi_node_watts(search->question, node) + mismatch_w(search, node);
            if (watts < best_w && fits(search, node, at)) {
                best = node;
                best_w = watts;
            }
        }
    return best;
}

swi_node *swi_best_room(swi_room_search *search, const swi_bank *bank, size_t k)
{
    if (search->hold->job)
        return room_for_job(search, bank, k);
    start at = start_at(search, k);
    swi_node *node = k == 0 ? least_watts(search, bank->nodes[0]->site, &at) : NULL;
    return node ? node : fullest(search, bank, k, &at);
}
