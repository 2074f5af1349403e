#include <stdio.h>

#include <sunward/move.h>
#include <sunward/shortlist.h>
#include <sunward/sleep.h>
#include <sunward/spread.h>

#include "support/check.h"
#include "support/random.h"
#include "support/small_cluster.h"

enum { ZONES_MAX = 5, NODES_MAX = 24, SERVICES = 3, PODS_MAX = 150 };

static const char *const zones[ZONES_MAX] = {"a", "b", "c", "d", "e"};
static const char *const services[SERVICES] = {"web", "api", "db"};

/* Each zone is a site, and the first is the cleanest. */
typedef struct {
    small_cluster *c;
    size_t node_count, pod_count;
    struct {
        char name[8];
        sw_node_id id;
        size_t zone;
        double free_cpu;
    } nodes[NODES_MAX];
    struct {
        char uid[8];
        sw_pod pod;
        size_t node;
        bool runs;
    } pods[PODS_MAX];
} world;

static void set_state(world *w, size_t i, sw_node_state state)
{
    const char *zone = zones[w->nodes[i].zone];
    sw_node node = sleeper(w->nodes[i].name, zone, state);
    node.zone = zone;
    node.cpu = w->nodes[i].free_cpu;
    w->nodes[i].id = set_node(w->c, node);
}

static void add(world *w, size_t zone, double cpu, sw_node_state state)
{
    size_t i = w->node_count++;
    snprintf(w->nodes[i].name, sizeof w->nodes[i].name, "n%zu", i);
    w->nodes[i].zone = zone;
    w->nodes[i].free_cpu = cpu;
    set_site(w->c, grid_site(zones[zone], 50 + 200 * (double)zone));
    set_state(w, i, state);
}

static size_t node_with_id(const world *w, sw_node_id id)
{
    size_t i = 0;
    while (i < w->node_count && w->nodes[i].id != id)
        i++;
    assert_true(i < w->node_count);
    return i;
}

static sw_pod *new_replica(world *w, size_t service, double cpu)
{
    size_t i = w->pod_count++;
    snprintf(w->pods[i].uid, sizeof w->pods[i].uid, "p%zu", i);
    w->pods[i].pod = pod_of(w->pods[i].uid, cpu);
    w->pods[i].pod.service = services[service];
    return &w->pods[i].pod;
}

static void run_on(world *w, size_t pod, size_t node)
{
    if (w->pods[pod].runs)
        w->nodes[w->pods[pod].node].free_cpu += w->pods[pod].pod.cpu;
    w->pods[pod].node = node;
    w->pods[pod].runs = true;
    w->nodes[node].free_cpu -= w->pods[pod].pod.cpu;
    assert_int_equal(sw_cluster_set_pod(w->c->cluster, &w->pods[pod].pod, w->nodes[node].name,
                                        NOON_S - 10 * HOUR_S),
                     SW_OK);
}

typedef struct {
    int all, in_zone[ZONES_MAX], on_node[NODES_MAX];
    int zones, nodes, zone_most, node_most;
} counts;

static counts count(const world *w, const char *service)
{
    counts n = {0};
    for (size_t i = 0; i < w->pod_count; i++) {
        if (!w->pods[i].runs || w->pods[i].pod.service != service)
            continue;
        int on_node = ++n.on_node[w->pods[i].node];
        int in_zone = ++n.in_zone[w->nodes[w->pods[i].node].zone];
        n.all++;
        n.nodes += on_node == 1;
        n.zones += in_zone == 1;
        n.node_most = on_node > n.node_most ? on_node : n.node_most;
        n.zone_most = in_zone > n.zone_most ? in_zone : n.zone_most;
    }
    return n;
}

/* The rule in its own words. */
static void assert_keeps_the_rule(const world *w, const sw_pod *pod, size_t chosen)
{
    counts n = count(w, pod->service);
    double third = ceil((n.all + 1) / 3.0), tenth = ceil((n.all + 1) / 10.0);
    int in_zone = n.in_zone[w->nodes[chosen].zone], on_node = n.on_node[chosen];
    assert_true(w->nodes[chosen].free_cpu >= pod->cpu);
    for (size_t i = 0; i < w->node_count; i++) {
        int in_other = n.in_zone[w->nodes[i].zone];
        if (w->nodes[i].free_cpu < pod->cpu)
            continue;
        assert_false(in_zone + 1 > third && in_other < in_zone);
        assert_false(on_node + 1 > tenth && n.on_node[i] < on_node &&
                     (in_other + 1 <= third || in_other <= in_zone));
    }
}

/* Whatever a scheduler may go on to choose. */
static void assert_offers_keep_the_rule(const world *w, const sw_pod *pod)
{
    sw_request request = request_for(w->c, pod, NOON_S);
    sw_listed_node listed[NODES_MAX];
    size_t count;
    sw_shortlist_terms terms = {sizeof terms, 10, 0};
    assert_int_equal(
        sw_cluster_shortlist(w->c->cluster, &request, &terms, listed, NODES_MAX, &count), SW_OK);
    for (size_t i = 0; i < count; i++)
        assert_keeps_the_rule(w, pod, node_with_id(w, listed[i].node));

    sw_node_id fitting[NODES_MAX];
    request.candidates = fitting;
    for (size_t i = 0; i < w->node_count; i++)
        if (w->nodes[i].free_cpu >= pod->cpu)
            fitting[request.candidate_count++] = w->nodes[i].id;
    bool allowed[NODES_MAX];
    uint8_t scores[NODES_MAX], best = 0;
    assert_int_equal(sw_cluster_spread(w->c->cluster, &request, allowed), SW_OK);
    assert_int_equal(sw_cluster_score(w->c->cluster, &request, scores), SW_OK);
    for (size_t i = 0; i < request.candidate_count; i++) {
        if (allowed[i])
            assert_keeps_the_rule(w, pod, node_with_id(w, fitting[i]));
        else
            assert_int_equal(scores[i], 0);
        best = scores[i] > best ? scores[i] : best;
    }
    assert_int_equal(best, 100);
}

static bool place_last(world *w)
{
    const sw_pod *pod = &w->pods[w->pod_count - 1].pod;
    sw_request request = request_for(w->c, pod, NOON_S);
    sw_node_id id;
    if (sw_cluster_place(w->c->cluster, &request, &id) != SW_OK) {
        for (size_t i = 0; i < w->node_count; i++)
            assert_true(w->nodes[i].free_cpu < pod->cpu);
        return false;
    }
    assert_keeps_the_rule(w, pod, node_with_id(w, id));
    assert_offers_keep_the_rule(w, pod);
    run_on(w, w->pod_count - 1, node_with_id(w, id));
    return true;
}

static size_t make_moves(world *w)
{
    sw_movable_pod movable[PODS_MAX];
    for (size_t i = 0; i < w->pod_count; i++)
        movable[i] = (sw_movable_pod){&w->pods[i].pod, -INFINITY};
    sw_move_request request = {sizeof request, w->c->policy, NOON_S, 120, movable, w->pod_count};
    sw_move moves[PODS_MAX];
    size_t made;
    assert_int_equal(sw_cluster_plan_moves(w->c->cluster, &request, moves, PODS_MAX, &made), SW_OK);
    for (const sw_move *move = moves; move < moves + made; move++) {
        const char *service = w->pods[move->pod].pod.service;
        counts before = count(w, service);
        run_on(w, move->pod, node_with_id(w, move->to));
        counts after = count(w, service);
        assert_true(after.zone_most <= fmax(before.zone_most, ceil(after.all / 3.0)));
        assert_true(after.node_most <= fmax(before.node_most, ceil(after.all / 10.0)));
        assert_true(after.zones >= fmin(before.zones, 3) && after.nodes >= fmin(before.nodes, 3));
    }
    return made;
}

static void end_pod(world *w, size_t i)
{
    if (w->pods[i].runs)
        w->nodes[w->pods[i].node].free_cpu += w->pods[i].pod.cpu;
    w->pods[i].runs = false;
    sw_cluster_end_pod(w->c->cluster, w->pods[i].uid, NOON_S);
}

static size_t below(uint64_t *seed, size_t count)
{
    return (size_t)random_between(seed, 0, (double)count);
}

static void test_the_rule_holds_on_random_clusters(void **state)
{
    size_t unplaced = 0, moved = 0;
    for (uint64_t first = 1; first <= 150; first++) {
        uint64_t seed = first;
        small_cluster_setup(state);
        world w = {*state};
        size_t zone_count = 1 + below(&seed, ZONES_MAX);
        for (size_t left = 1 + below(&seed, NODES_MAX); left > 0; left--)
            add(&w, below(&seed, zone_count), (double)(4 << below(&seed, 4)), SW_AWAKE);
        while (w.pod_count < PODS_MAX) {
            size_t service = below(&seed, 1 + below(&seed, SERVICES));
            new_replica(&w, service, 1 + (double)service);
            unplaced += !place_last(&w);
            if (random_chance(&seed, 0.3))
                end_pod(&w, below(&seed, w.pod_count));
            if (w.pod_count % 30 == 10)
                moved += make_moves(&w);
        }
        small_cluster_teardown(state);
    }
    print_message("%zu pods found no room, and %zu moved\n", unplaced, moved);
    assert_true(unplaced > 100 && moved > 100);
}

static void test_carbon_chooses_among_what_remains(void **state)
{
    static const struct {
        size_t zone_count, replicas;
        int in_zone[ZONES_MAX];
    } rows[] = {
        {5, 3, {1, 1, 1}}, {5, 10, {4, 3, 3}}, {2, 9, {5, 4}}, {2, 10, {5, 5}}, {1, 3, {3}}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        small_cluster_setup(state);
        world w = {*state};
        for (size_t node = 0; node < 20; node++)
            add(&w, node % rows[i].zone_count, 16, SW_AWAKE);
        while (w.pod_count < rows[i].replicas) {
            new_replica(&w, 0, 1);
            assert_true(place_last(&w));
        }
        counts n = count(&w, services[0]);
        assert_memory_equal(n.in_zone, rows[i].in_zone, sizeof n.in_zone);
        assert_int_equal(n.node_most, 1);
        small_cluster_teardown(state);
    }
}

static void test_a_replica_that_is_being_deleted_leaves_its_place(void **state)
{
    world w = {*state};
    for (size_t zone = 0; zone < 3; zone++)
        add(&w, zone, 16, SW_AWAKE);
    for (size_t i = 0; i < 3; i++) {
        new_replica(&w, 0, 1);
        run_on(&w, i, i);
    }
    w.pods[2].pod.service = NULL;
    run_on(&w, 2, 2);
    new_replica(&w, 0, 1);
    assert_true(place_last(&w));
    assert_int_equal(w.pods[3].node, 2);
}

static double wait_s(const world *w, const sw_pod *pod, double age_s)
{
    sw_request request = request_for(w->c, pod, NOON_S + age_s);
    double until_wall_s = NAN;
    assert_int_equal(sw_cluster_spread_wait(w->c->cluster, &request, NOON_S, &until_wall_s), SW_OK);
    return until_wall_s ? until_wall_s - NOON_S : 0;
}

static void test_nodes_wake_until_a_service_spans_three_zones(void **state)
{
    world w = {*state};
    for (size_t node = 0; node < 10; node++)
        add(&w, node / 2, 16, node < 2 ? SW_AWAKE : SW_ASLEEP);
    assert_near(wait_s(&w, new_replica(&w, 0, 1), 0), 0, 0);
    run_on(&w, 0, 0);

    sw_waiting_pod waiting[4];
    for (size_t i = 0; i < COUNT_OF(waiting); i++)
        waiting[i] = (sw_waiting_pod){new_replica(&w, 0, 1)};
    assert_near(wait_s(&w, waiting[0].pod, 0), 30, 0);
    assert_near(wait_s(&w, waiting[0].pod, 30), 0, 0); /* Nothing has woken a node. */

    sw_sleep_request request = {sizeof request, w.c->policy, NOON_S, 2, waiting, COUNT_OF(waiting)};
    sw_power_step steps[NODES_MAX];
    size_t count;
    assert_int_equal(sw_cluster_plan_sleep(w.c->cluster, &request, steps, NODES_MAX, &count),
                     SW_OK);
    assert_true(count == 2 || (count == 3 && steps[2].reason == SW_SLEEP_EMPTY));
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(steps[i].reason, SW_WAKE_FOR_POD);
        assert_int_equal(w.nodes[node_with_id(&w, steps[i].node)].zone, i + 1);
        set_state(&w, node_with_id(&w, steps[i].node), SW_WAKING);
    }
    assert_near(wait_s(&w, waiting[0].pod, 30), 30 + 2 * 120, 0);
    assert_near(wait_s(&w, waiting[0].pod, 300), 0, 0); /* The wake has failed. */

    for (size_t i = 0; i < 2; i++) {
        set_state(&w, node_with_id(&w, steps[i].node), SW_AWAKE);
        assert_near(wait_s(&w, waiting[i].pod, 130), 0, 0);
        run_on(&w, 1 + i, node_with_id(&w, steps[i].node));
    }
    assert_near(wait_s(&w, waiting[2].pod, 0), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_rule_holds_on_random_clusters),
        cmocka_unit_test(test_carbon_chooses_among_what_remains),
        cluster_test(test_a_replica_that_is_being_deleted_leaves_its_place),
        cluster_test(test_nodes_wake_until_a_service_spans_three_zones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
