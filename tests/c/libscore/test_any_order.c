/* Every call that changes or asks the cluster, in any order, while nodes come and go and the clock
 * is changed and steps back. Only the checks look inside the handle. */
#include <stdio.h>

#include <sunward/move.h>
#include <sunward/shortlist.h>
#include <sunward/sleep.h>
#include <sunward/spread.h>

#include "state/holds.h"
#include "support/check.h"
#include "support/random_site.h"
#include "support/small_cluster.h"

enum { SEEDS = 40, STEPS = 800, SITES = 3, NODES = 28, PODS = 40, CLAIMS = 4, POLICIES_MAX = 16 };

static const char *const site_names[SITES + 1] = {"north", "south", "west", ""};
static const char *const type_names[] = {"server", "small", "unknown"};
static const char *const labels[] = {"", "a", "b"};

typedef struct {
    char name[8];
    sw_node report;
    sw_node_id id;
} known_node;

typedef enum { ABSENT, HELD, RELEASED, RUNNING } pod_state;

typedef struct {
    char uid[8];
    sw_pod pod;
    pod_state state;
    const known_node *node;
    double due_wall_s; /* By its max delay alone. INFINITY once the clock has changed. */
} known_pod;

typedef struct {
    const known_node *node;
    double cpu;
} known_claim;

typedef struct {
    sw_cluster *cluster;
    sw_policy *policies[POLICIES_MAX];
    size_t policy_count;
    uint64_t seed;
    int first_seed, step;
    double variety; /* The chance that a node is unlike the rest. */
    double wall_s;
    sw_clock clock;
    known_node nodes[NODES];
    known_pod pods[PODS];
    known_claim claims[CLAIMS];
    sw_node_id candidates[NODES + 1];
} world;

/* So that a run in which nothing happens does not pass. */
static struct {
    size_t held, released_by_review, placed, power_steps, moves;
} seen;

#define expect(w, condition)                                                          \
    do {                                                                              \
        if (!(condition))                                                             \
            fail_msg("seed %d, step %d: %s", (w)->first_seed, (w)->step, #condition); \
    } while (0)

#define one_of(w, array) ((array)[roll(w, sizeof(array) / sizeof *(array))])

static size_t roll(world *w, size_t count)
{
    return (size_t)random_between(&w->seed, 0, (double)count);
}

static bool chance(world *w, double probability)
{
    return random_chance(&w->seed, probability);
}

static double now_s(const world *w)
{
    return sw_clock_simulated_s(&w->clock, w->wall_s);
}

static double speed_of(const world *w)
{
    return w->clock.speed > 0 ? w->clock.speed : 1;
}

static const sw_policy *some_policy(world *w)
{
    return w->policies[chance(w, 0.7) ? 0 : roll(w, w->policy_count)];
}

static known_node *node_with_id(world *w, sw_node_id id)
{
    for (known_node *node = w->nodes; id != SW_NO_NODE && node < w->nodes + NODES; node++)
        if (node->id == id)
            return node;
    return NULL;
}

static bool is_open(const known_node *node)
{
    return node && !node->report.closed &&
           (node->report.state != SW_ASLEEP || node->report.may_sleep);
}

static void report_node(world *w, known_node *node)
{
    static const double cpus[] = {0, 4, 64};
    sw_node_state state = chance(w, 0.7) ? SW_AWAKE : (sw_node_state)roll(w, 3);
    sw_node *report = &node->report;
    *report = sleeper(node->name, site_names[0], state);
    report->zone = one_of(w, labels);
    report->may_sleep = chance(w, 0.8);
    report->closed = chance(w, 0.05);
    if (chance(w, w->variety))
        report->site = one_of(w, site_names);
    if (chance(w, w->variety / 2)) {
        report->type = one_of(w, type_names);
        report->cpu = one_of(w, cpus);
        report->gpu = (double)roll(w, 3);
        report->autoscaled = chance(w, 0.3);
    }
    expect(w, sw_cluster_set_node(w->cluster, report, &node->id) == SW_OK);
}

static void change_node(world *w)
{
    report_node(w, &one_of(w, w->nodes));
}

static void remove_node(world *w, known_node *node)
{
    expect(w, sw_cluster_remove_node(w->cluster, node->name) ==
                  (node->id == SW_NO_NODE ? SW_ENOTFOUND : SW_OK));
    node->id = SW_NO_NODE;
}

static void lose_node(world *w)
{
    remove_node(w, &one_of(w, w->nodes));
}

static void change_type(world *w)
{
    double idle_w = random_between(&w->seed, 20, 200);
    expect(w, sw_cluster_set_node_type(w->cluster, type_names[roll(w, 2)],
                                       &(sw_curve){2, {idle_w, 3 * idle_w}}) == SW_OK);
}

static void report_site(world *w, const char *name)
{
    if (!swi_is_time(now_s(w)))
        return;
    float carbon[SW_HORIZON_QUARTERS], sun_w[SW_HORIZON_QUARTERS];
    for (size_t i = 0; i < SW_HORIZON_QUARTERS; i++) {
        carbon[i] = (float)random_between(&w->seed, 20, 600);
        sun_w[i] = (float)random_between(&w->seed, 0, 3000);
    }
    sw_site site = grid_site(name, random_between(&w->seed, 20, 900));
    site.time_s = now_s(w);
    site.fresh_until_wall_s = chance(w, 0.8) ? INFINITY : w->wall_s + 600 / speed_of(w);
    site.autoscaled = chance(w, 0.1);
    (chance(w, 0.7) ? site.forecasts : site.quarter_forecasts)[SW_CARBON_G_PER_KWH] = carbon;
    if (chance(w, 0.3)) {
        site.microgrid = random_microgrid(&w->seed);
        site.stored_wh = site.microgrid.battery.capacity_wh / 2;
        site.forecasts[SW_GENERATION_W] = sun_w;
    }
    expect(w, sw_cluster_set_site(w->cluster, &site) == SW_OK);
}

static void change_site(world *w)
{
    report_site(w, site_names[roll(w, SITES)]);
}

static void set_clock(world *w, sw_clock clock)
{
    expect(w, sw_cluster_set_clock(w->cluster, &clock) == SW_OK);
    w->clock = clock;
    for (size_t i = 0; i < PODS; i++)
        w->pods[i].due_wall_s = INFINITY;
}

static void describe_pod(world *w, known_pod *known)
{
    static const double cpus[] = {0, 0.5, 2, 2, 4, 9, 14, 40, SWI_CPU_MAX};
    static const double runs_s[] = {0, 0, 1e-3, 60, HOUR_S, 5 * HOUR_S, 100 * HOUR_S, 1e12};
    sw_pod *pod = &known->pod;
    *pod = pod_of(known->uid, one_of(w, cpus));
    pod->memory_gib = 8 * (double)roll(w, 4);
    pod->gpu = chance(w, 0.1);
    pod->duration_s = one_of(w, runs_s);
    pod->tenant = one_of(w, labels);
    pod->service = one_of(w, labels);
    pod->group = one_of(w, labels);
    pod->owner = chance(w, 0.3) ? one_of(w, labels) : "";
    pod->talks_to = chance(w, 0.1) ? "group/a=5M" : "";
    pod->daemon = chance(w, 0.05);
}

/* Its candidates last until the next request. */
static sw_request ask_about(world *w, const sw_pod *pod, bool listed)
{
    sw_request request = {sizeof request, some_policy(w), pod, w->wall_s};
    if (!listed)
        return request;
    request.candidates = w->candidates;
    double share = random_between(&w->seed, 0, 1.5);
    for (size_t i = 0; i < NODES; i++)
        if (chance(w, share))
            w->candidates[request.candidate_count++] = w->nodes[i].id;
    w->candidates[request.candidate_count++] = 100000;
    return request;
}

static void take_hold(world *w, known_pod *known, const sw_hold *hold)
{
    expect(w, hold->held == (hold->reason < SW_RELEASED_AT_BEST_START));
    expect(w, !hold->held || known->state != RELEASED);
    expect(w, !isnan(hold->start_s) && !isnan(hold->latest_start_s));
    known->state = hold->held ? HELD : RELEASED;
}

static void hold_pod(world *w)
{
    static const double delays_s[] = {0, 2, 900, 4 * HOUR_S, 20 * HOUR_S, 100 * HOUR_S, 1e15};
    known_pod *known = &one_of(w, w->pods);
    if (known->state == ABSENT)
        describe_pod(w, known);
    sw_hold_terms terms = SW_HOLD_TERMS_INIT;
    terms.since_wall_s = w->wall_s - (double)roll(w, 3);
    terms.max_delay_s = one_of(w, delays_s);
    if (chance(w, 0.2))
        terms.finish_by_wall_s = w->wall_s + 12 * HOUR_S / speed_of(w);
    if (chance(w, 0.1))
        terms.await_data_until_wall_s = w->wall_s + 5;
    sw_request request = ask_about(w, &known->pod, chance(w, 0.5));
    sw_hold hold;
    sw_status status = sw_cluster_hold(w->cluster, &request, &terms, &hold);
    expect(w, status == (known->state != RUNNING && swi_is_time(now_s(w)) ? SW_OK : SW_EINVAL));
    if (status != SW_OK)
        return;
    take_hold(w, known, &hold);
    known->due_wall_s = terms.since_wall_s + terms.max_delay_s / speed_of(w);
    seen.held += hold.held;
}

static bool review_one(world *w)
{
    sw_hold hold;
    if (sw_cluster_review_hold(w->cluster, w->wall_s, &hold) != SW_OK)
        return false;
    known_pod *known = &w->pods[strtol(hold.uid + 1, NULL, 10)];
    expect(w, known->state == HELD);
    take_hold(w, known, &hold);
    seen.released_by_review += !hold.held;
    return true;
}

/* Leaves a round half done. */
static void review_some(world *w)
{
    for (size_t left = roll(w, 4); left > 0; left--)
        review_one(w);
}

/* No pod is then held past its time, and the timer is set for before that. */
static void review_all(world *w)
{
    for (int reviews = 0; review_one(w); reviews++)
        expect(w, reviews < 4 * PODS);
    double next_wall_s = sw_cluster_next_review_wall_s(w->cluster);
    expect(w, next_wall_s > w->wall_s);
    for (const known_pod *known = w->pods; known < w->pods + PODS; known++) {
        sw_hold hold;
        sw_status status = sw_cluster_find_hold(w->cluster, known->uid, &hold);
        expect(w, (status == SW_OK) == (known->state == HELD || known->state == RELEASED));
        if (known->state != HELD)
            continue;
        expect(w, hold.held && next_wall_s <= known->due_wall_s + 1e-3);
        expect(w, next_wall_s <= sw_clock_wall_s(&w->clock, hold.latest_start_s) + 1e-3);
    }
}

static void release_pod(world *w)
{
    known_pod *known = &one_of(w, w->pods);
    sw_hold hold;
    if (sw_cluster_release_hold(w->cluster, known->uid, w->wall_s, &hold) == SW_OK)
        take_hold(w, known, &hold);
    expect(w, known->state != HELD);
}

static void run_on(world *w, known_pod *known, const known_node *node)
{
    expect(w, sw_cluster_set_pod(w->cluster, &known->pod, node->name, w->wall_s) == SW_OK);
    known->state = RUNNING;
    known->node = node;
}

/* As another scheduler might: with or without room, on a node that may not exist. */
static void force_pod(world *w)
{
    known_pod *known = &one_of(w, w->pods);
    if (known->state != HELD)
        describe_pod(w, known);
    run_on(w, known, &one_of(w, w->nodes));
}

static bool takes(world *w, sw_node_id id, const sw_pod *pod)
{
    sw_room room;
    return sw_cluster_node_room(w->cluster, id, &room) == SW_OK && room.cpu >= pod->cpu &&
           room.memory_gib >= pod->memory_gib && room.gpu >= pod->gpu;
}

static bool is_candidate(const sw_request *request, sw_node_id id)
{
    bool listed = !request->candidates;
    for (size_t i = 0; !listed && i < request->candidate_count; i++)
        listed = request->candidates[i] == id;
    return listed;
}

static void place_pod(world *w)
{
    known_pod *known = &one_of(w, w->pods);
    if (known->state == ABSENT)
        describe_pod(w, known);
    else if (known->state != RELEASED)
        return;
    sw_request request = ask_about(w, &known->pod, chance(w, 0.5));
    sw_node_id id;
    sw_status status = sw_cluster_place(w->cluster, &request, &id);
    if (status == SW_ENOFIT)
        for (const known_node *node = w->nodes; node < w->nodes + NODES; node++)
            expect(w, !is_candidate(&request, node->id) || !takes(w, node->id, &known->pod));
    else
        expect(w, status == (swi_is_time(now_s(w)) ? SW_OK : SW_EINVAL));
    if (status != SW_OK)
        return;
    expect(w, is_open(node_with_id(w, id)) && is_candidate(&request, id));
    expect(w, *known->pod.owner || takes(w, id, &known->pod));
    sw_decision decision;
    expect(w, sw_cluster_explain(w->cluster, &request, id, &decision) == SW_OK);
    run_on(w, known, node_with_id(w, id));
    seen.placed++;
}

static void rate_nodes(world *w)
{
    known_pod probe = {"probe"};
    describe_pod(w, &probe);
    sw_request request = ask_about(w, &probe.pod, true);
    uint8_t scores[NODES + 1];
    bool allowed[NODES + 1];
    if (sw_cluster_score(w->cluster, &request, scores) == SW_OK)
        for (size_t i = 0; i < request.candidate_count; i++)
            expect(w, scores[i] <= 100);
    if (sw_cluster_spread(w->cluster, &request, allowed) == SW_OK) {
        bool any_exists = false, any_allowed = false;
        for (size_t i = 0; i < request.candidate_count; i++) {
            any_exists |= node_with_id(w, w->candidates[i]) != NULL;
            any_allowed |= node_with_id(w, w->candidates[i]) && allowed[i];
        }
        expect(w, any_allowed == any_exists);
    }
    sw_listed_node listed[NODES];
    size_t count = 0;
    sw_shortlist_terms terms = {sizeof terms, 10, chance(w, 0.5) ? 200 : 0};
    sw_cluster_shortlist(w->cluster, &request, &terms, listed, NODES, &count);
    for (size_t i = 0; i < count; i++) {
        const known_node *node = node_with_id(w, listed[i].node);
        expect(w, is_open(node) && node->report.state == SW_AWAKE);
        expect(w, is_candidate(&request, node->id));
    }
    double until_wall_s = 0;
    sw_cluster_spread_wait(w->cluster, &request, w->wall_s, &until_wall_s);
    expect(w, until_wall_s < w->wall_s + HOUR_S);
}

static void remove_pod(world *w, known_pod *known)
{
    sw_status status = chance(w, 0.6)   ? sw_cluster_end_pod(w->cluster, known->uid, w->wall_s)
                       : chance(w, 0.5) ? sw_cluster_vacate(w->cluster, known->uid, w->wall_s)
                                        : sw_cluster_forget_pod(w->cluster, known->uid);
    expect(w, status == (known->state == ABSENT ? SW_ENOTFOUND : SW_OK));
    known->state = ABSENT;
}

static void end_pod(world *w)
{
    remove_pod(w, &one_of(w, w->pods));
}

static void drop_claim(world *w, size_t index)
{
    expect(w, sw_cluster_drop_claim(w->cluster, w->pods[index].uid) ==
                  (w->claims[index].node ? SW_OK : SW_ENOTFOUND));
    w->claims[index].node = NULL;
}

static void change_claim(world *w)
{
    size_t index = roll(w, CLAIMS);
    if (chance(w, 0.3)) {
        drop_claim(w, index);
        return;
    }
    known_claim *known = &w->claims[index];
    known->node = &one_of(w, w->nodes);
    known->cpu = (double)roll(w, 12);
    sw_claim claim = {sizeof claim, w->pods[index].uid, known->node->name, .cpu = known->cpu};
    claim.owner = one_of(w, labels);
    claim.from_wall_s = w->wall_s + random_between(&w->seed, -HOUR_S, HOUR_S) / speed_of(w);
    claim.until_wall_s = chance(w, 0.2) ? INFINITY : claim.from_wall_s + 2 * HOUR_S / speed_of(w);
    claim.planned = chance(w, 0.4);
    claim.added_w = 10 * known->cpu;
    expect(w, sw_cluster_claim(w->cluster, &claim) == SW_OK);
}

/* All that a plan could leave behind. */
typedef struct {
    swi_room rooms[NODES];
    double load_w[SITES];
    size_t booking_count;
} snapshot;

static snapshot take_snapshot(world *w)
{
    snapshot s = {0};
    swi_calendar_advance(w->cluster, w->wall_s);
    for (size_t i = 0; i < NODES; i++)
        if (w->nodes[i].id != SW_NO_NODE)
            s.rooms[i] = w->cluster->table.room[w->nodes[i].id];
    for (size_t i = 0; i < SITES; i++)
        expect(w, sw_cluster_site_load(w->cluster, site_names[i], &s.load_w[i]) == SW_OK);
    for (size_t kind = 0; kind < SWI_BOOKING_KINDS; kind++)
        for (const swi_booking *b = w->cluster->calendar.bookings[kind]; b; b = b->kind_next)
            s.booking_count++;
    return s;
}

static void expect_no_change(world *w, const snapshot *before)
{
    snapshot after = take_snapshot(w);
    expect(w, after.booking_count == before->booking_count);
    for (size_t i = 0; i < NODES; i++) {
        const swi_room *a = &after.rooms[i], *b = &before->rooms[i];
        expect(w, a->free_cpu_micro == b->free_cpu_micro && a->tier == b->tier &&
                      a->free_memory_kib == b->free_memory_kib && a->empty == b->empty);
    }
    for (size_t i = 0; i < SITES; i++)
        expect(w, fabs(after.load_w[i] - before->load_w[i]) < 1e-6);
}

static void plan_sleep(world *w)
{
    known_pod probe = {"probe"};
    describe_pod(w, &probe);
    sw_request about = ask_about(w, &probe.pod, chance(w, 0.5));
    sw_waiting_pod one = {&probe.pod, NULL, about.candidates, about.candidate_count};
    sw_waiting_pod waiting[] = {one, one, one};
    sw_sleep_request request = {sizeof request, about.policy, w->wall_s, .waiting = waiting};
    request.awake_min = roll(w, 6);
    request.waiting_count = swi_is_time(now_s(w)) ? roll(w, 4) : 0;
    snapshot before = take_snapshot(w);
    sw_power_step steps[NODES];
    size_t count;
    expect(w, sw_cluster_plan_sleep(w->cluster, &request, steps, NODES, &count) == SW_OK);
    expect_no_change(w, &before);
    for (size_t i = 0; i < count; i++) {
        const known_node *node = node_with_id(w, steps[i].node);
        bool sleeps = steps[i].reason == SW_SLEEP_EMPTY;
        expect(w, is_open(node) && node->report.may_sleep);
        expect(w, node->report.state == (sleeps ? SW_AWAKE : SW_ASLEEP));
        expect(w, !sleeps || before.rooms[node - w->nodes].empty);
    }
    seen.power_steps += count;
}

static void plan_moves(world *w)
{
    sw_movable_pod movable[PODS];
    sw_request about = ask_about(w, NULL, chance(w, 0.5));
    for (size_t i = 0; i < PODS; i++)
        movable[i] =
            (sw_movable_pod){&w->pods[i].pod, -INFINITY, about.candidates, about.candidate_count};
    sw_move_request request = {sizeof request, about.policy, w->wall_s, 120, movable, PODS};
    snapshot before = take_snapshot(w);
    sw_move moves[PODS];
    size_t count;
    expect(w, sw_cluster_plan_moves(w->cluster, &request, moves, PODS, &count) == SW_OK);
    expect_no_change(w, &before);
    for (const sw_move *move = moves; move < moves + count; move++) {
        const known_pod *known = &w->pods[move->pod];
        const known_node *to = node_with_id(w, move->to);
        expect(w, known->state == RUNNING && known->node->id == move->from);
        expect(w, is_open(to) && to != known->node && is_candidate(&about, move->to));
        before.rooms[to - w->nodes].free_cpu_micro -= llround(known->pod.cpu * SWI_MICRO);
        expect(w, before.rooms[to - w->nodes].free_cpu_micro >= 0);
        expect(w, isfinite(move->saving) && !isnan(move->settled_wall_s));
    }
    seen.moves += count;
}

static void pass_time(world *w)
{
    static const double steps_s[] = {1, 60, 299, 900, HOUR_S, 7 * HOUR_S, -1, -HOUR_S};
    w->wall_s += (chance(w, 0.02) ? 2000 * HOUR_S : one_of(w, steps_s)) / speed_of(w);
}

static void change_clock(world *w)
{
    static const double speeds[] = {0, 1, 1, 60, 3600};
    static const double jumps_s[] = {0, 0, 3 * HOUR_S, -3 * HOUR_S, -2000 * HOUR_S};
    double simulated_s = now_s(w);
    /* A clock that is valid, but tells a time too large to count cells in. */
    if (chance(w, 0.3)) {
        set_clock(w, (sw_clock){random_between(&w->seed, -1e15, 1e15), 0, 1e9});
        review_some(w);
        plan_sleep(w);
        plan_moves(w);
    }
    simulated_s += one_of(w, jumps_s);
    set_clock(w, (sw_clock){w->wall_s, simulated_s, one_of(w, speeds)});
}

static bool rows_are_equal(const swi_row *a, const swi_row *b)
{
    for (size_t cell = 0; cell < SWI_WINDOW_CELLS; cell++)
        if (a->always + a->cells[cell] != b->always + b->cells[cell])
            return false;
    return true;
}

static void lay_afresh(swi_line *line, const swi_node *node)
{
    for (const swi_booking *booking = node->bookings; booking; booking = booking->next)
        swi_line_lay(line, booking, +1);
}

/* What is kept up must be what would be worked out afresh. */
static void check_lines(world *w)
{
    const sw_cluster *cluster = w->cluster;
    SWI_EACH(const swi_node, node, cluster->nodes) {
        swi_line line = {0};
        lay_afresh(&line, node);
        expect(w, !node->line || rows_are_equal(&line.of[SWI_CPU], &node->line->of[SWI_CPU]));
    }
    for (const swi_pool *pool = cluster->pools; pool; pool = pool->next) {
        if (pool->fleet_version != cluster->fleet_version)
            continue;
        swi_line line = {0};
        for (const swi_bank *bank = pool->banks; bank < pool->banks + pool->bank_count; bank++)
            for (size_t i = 0; i < bank->count; i++) {
                expect(w, is_open(node_with_id(w, bank->nodes[i]->id)));
                lay_afresh(&line, bank->nodes[i]);
            }
        expect(w, rows_are_equal(&line.of[SWI_CPU], &pool->line.of[SWI_CPU]));
    }
}

/* A claim may or may not have begun, or have been used. */
static void check_room(world *w)
{
    for (const known_node *node = w->nodes; node < w->nodes + NODES; node++) {
        double free_cpu = node->report.cpu, claimed_cpu = 0;
        for (const known_pod *known = w->pods; known < w->pods + PODS; known++)
            free_cpu -= known->state == RUNNING && known->node == node ? known->pod.cpu : 0;
        for (size_t i = 0; i < CLAIMS; i++)
            claimed_cpu += w->claims[i].node == node ? w->claims[i].cpu : 0;
        sw_room room;
        if (sw_cluster_node_room(w->cluster, node->id, &room) != SW_ENOTFOUND)
            expect(w, room.cpu <= free_cpu && room.cpu >= free_cpu - claimed_cpu);
        else
            expect(w, node->id == SW_NO_NODE);
    }
}

static void clear_away(world *w)
{
    const sw_cluster *cluster = w->cluster;
    for (size_t i = 0; i < CLAIMS; i++)
        drop_claim(w, i);
    for (size_t i = 0; i < PODS; i++)
        remove_pod(w, &w->pods[i]);
    check_room(w);
    check_lines(w);
    static const swi_row empty;
    SWI_EACH(const swi_site, site, cluster->sites) {
        double nodes_w = 0;
        for (const swi_node *node = site->nodes; node; node = node->site_next)
            nodes_w += node->posture.state == SW_ASLEEP ? swi_node_sleep(node).watts
                                                        : node->shape->curve.watts[0];
        expect(w, fabs(site->nodes_w - nodes_w) < 1e-6);
        expect(w, site->shifted_count == 0 && rows_are_equal(&site->shifted_mw, &empty));
    }
    for (size_t i = 0; i < NODES; i++)
        remove_node(w, &w->nodes[i]);
    expect(w, take_snapshot(w).booking_count == 0 && !cluster->calendar.agenda.first);
    expect(w, rows_are_equal(&cluster->calendar.limited, &empty));
    expect(w, !cluster->nodes && !cluster->services && !cluster->peer_groups);
    expect(w, cluster->table.capacity.of[SWI_CPU] == 0 && cluster->table.avoidable_count == 0);
    expect(w, sw_cluster_next_review_wall_s(w->cluster) == INFINITY && !cluster->holds.queued);
    for (const swi_pool *pool = cluster->pools; pool; pool = pool->next)
        expect(w, pool->users == 0);
    SWI_EACH(const swi_tenant, tenant, cluster->tenants)
        expect(w, tenant->arrivals == 0);
}

static void build(world *w)
{
    expect(w, sw_cluster_new(w->seed, &w->cluster) == SW_OK);
    expect(w, sw_policy_new(SW_DEFAULT_POLICY, &w->policies[w->policy_count++]) == SW_OK);
    for (const char *name; (name = sw_policy_name_at(w->policy_count - 1));)
        expect(w, w->policy_count < POLICIES_MAX &&
                      sw_policy_new(name, &w->policies[w->policy_count++]) == SW_OK);
    for (size_t i = 0; i < SITES; i++)
        report_site(w, site_names[i]);
    size_t node_count = chance(w, 0.5) ? NODES : 3;
    for (size_t i = 0; i < NODES; i++) {
        snprintf(w->nodes[i].name, sizeof w->nodes[i].name, "n%zu", i);
        w->nodes[i].id = SW_NO_NODE;
        if (i < node_count)
            report_node(w, &w->nodes[i]);
    }
    for (size_t i = 0; i < PODS; i++) {
        snprintf(w->pods[i].uid, sizeof w->pods[i].uid, "p%zu", i);
        describe_pod(w, &w->pods[i]);
    }
}

static void play(int seed)
{
    static void (*const actions[])(world *) = {
        change_node, change_node, change_node, lose_node,  change_site, change_site,  hold_pod,
        hold_pod,    hold_pod,    hold_pod,    hold_pod,   review_some, review_all,   review_all,
        release_pod, force_pod,   place_pod,   place_pod,  rate_nodes,  end_pod,      end_pod,
        end_pod,     end_pod,     plan_sleep,  plan_moves, pass_time,   change_claim, pass_time,
    };
    world *w = &(world){.seed = (uint64_t)seed,
                        .first_seed = seed,
                        .variety = seed % 2 ? 0.8 : 0.1,
                        .wall_s = NOON_S};
    build(w);
    for (; w->step < STEPS; w->step++) {
        if (chance(w, 0.02))
            (chance(w, 0.5) ? change_clock : change_type)(w);
        one_of(w, actions)(w);
        check_room(w);
        if (w->step % 16 == 0)
            check_lines(w);
    }
    clear_away(w);
    sw_cluster_free(w->cluster);
    for (size_t i = 0; i < w->policy_count; i++)
        sw_policy_free(w->policies[i]);
}

static void test_calls_in_any_order(void **state)
{
    (void)state;
    for (int seed = 1; seed <= SEEDS; seed++)
        play(seed);
    assert_true(seen.held > 200 && seen.released_by_review > 100 && seen.placed > 200);
    assert_true(seen.power_steps > 200 && seen.moves > 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_calls_in_any_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
