#include <sunward/move.h>

#include "support/check.h"
#include "support/small_cluster.h"

static sw_pod long_pod(const char *uid, double cpu)
{
    sw_pod pod = pod_of(uid, cpu);
    pod.duration_s = 100 * HOUR_S;
    return pod;
}

static void run(small_cluster *c, const sw_pod *pod, const char *node)
{
    assert_int_equal(sw_cluster_set_pod(c->cluster, pod, node, NOON_S - 10 * HOUR_S), SW_OK);
}

static size_t plan(small_cluster *c, const sw_movable_pod *pods, size_t pod_count, sw_move *moves,
                   size_t capacity)
{
    sw_move_request request = {sizeof request, c->policy, NOON_S, 120, pods, pod_count};
    size_t count;
    assert_int_equal(sw_cluster_plan_moves(c->cluster, &request, moves, capacity, &count), SW_OK);
    return count;
}

static void test_when_one_pod_moves(void **state)
{
    static const struct {
        const char *name;
        size_t moves;
        double other_g_per_kwh, taken_cpu, startup_wh, duration_h, moved_h_ago, settled_in_s;
        bool stale, forbidden;
    } rows[] = {
        {"to a cleaner site", 1, 100},
        {"not to a slightly cleaner one", 0, 450},
        {"not without room", 0, 100, .taken_cpu = 13},
        /* 40 W for 6 h save 96 g. The move costs 0.5 g a Wh, with 1.3 Wh for running twice. */
        {"if it saves twice its cost", 1, 100, .startup_wh = 94},
        {"not if it saves less", 0, 100, .startup_wh = 95},
        {"not when nearly finished", 0, 100, .duration_h = 12},
        {"not within six hours of its last move", 0, 100, .moved_h_ago = 6},
        {"after that", 1, 100, .moved_h_ago = 6.01},
        {"not while its node recovers a move", 0, 100, .settled_in_s = 1},
        {"not on stale data", 0, 100, .stale = true},
        {"not where it may not run", 0, 100, .forbidden = true},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        small_cluster_setup(state);
        small_cluster *c = *state;
        set_site(c, grid_site("here", 500));
        sw_site other = grid_site("other", rows[i].other_g_per_kwh);
        other.fresh_until_wall_s = rows[i].stale ? NOON_S : INFINITY;
        set_site(c, other);
        sw_node node = sleeper("here-1", "here", SW_AWAKE);
        node.may_sleep = false;
        node.settled_wall_s = NOON_S + rows[i].settled_in_s;
        sw_node_id here = set_node(c, node), there = add_node(c, "other-1", "other");
        sw_pod pod = long_pod("p", 4), filler = long_pod("filler", rows[i].taken_cpu);
        pod.startup_wh = rows[i].startup_wh;
        if (rows[i].duration_h)
            pod.duration_s = rows[i].duration_h * HOUR_S;
        run(c, &pod, "here-1");
        run(c, &filler, "other-1");

        sw_movable_pod movable = {
            &pod, rows[i].moved_h_ago ? NOON_S - rows[i].moved_h_ago * HOUR_S : -INFINITY,
            rows[i].forbidden ? &here : NULL, 1};
        sw_move move;
        if (plan(c, &movable, 1, &move, 1) != rows[i].moves)
            fail_msg("%s", rows[i].name);
        if (rows[i].moves) {
            assert_true(move.from == here && move.to == there && move.reason == SW_MOVE_CHEAPER);
            assert_near(move.saving, 0.096, 1e-6);
            assert_near(move.settled_wall_s - NOON_S, 120 + 2 * move.cost / 0.016 * HOUR_S, 1);
        }
        small_cluster_teardown(state);
    }
}

static void test_a_node_is_emptied_whole_or_not_at_all(void **state)
{
    small_cluster *c = *state;
    set_site(c, grid_site("a", 300));
    sw_node_id first = set_node(c, sleeper("a-1", "a", SW_AWAKE));
    sw_node_id second = set_node(c, sleeper("a-2", "a", SW_AWAKE));
    sw_pod pods[] = {long_pod("x", 2), long_pod("y", 3), long_pod("z", 4)};
    sw_movable_pod movable[3];
    for (size_t i = 0; i < 3; i++) {
        run(c, &pods[i], i < 2 ? "a-1" : "a-2");
        movable[i] = (sw_movable_pod){&pods[i], -INFINITY};
    }
    sw_move moves[3];
    assert_int_equal(plan(c, movable, 1, moves, 3), 0);
    assert_int_equal(plan(c, movable, 2, moves, 1), 0);
    /* The second node's pod does not go the other way. */
    assert_int_equal(plan(c, movable, 3, moves, 3), 2);
    for (size_t i = 0; i < 2; i++)
        assert_true(moves[i].from == first && moves[i].to == second &&
                    moves[i].reason == SW_MOVE_TO_SLEEP);
    /* 90 W, from ten minutes after the move until six hours. */
    assert_near(moves[0].saving, 90 * (6 - 1 / 6.0) * 0.3e-3, 1e-6);

    double load_w;
    assert_int_equal(sw_cluster_site_load(c->cluster, "a", &load_w), SW_OK);
    assert_near(load_w, 200 + 90, 1e-9);
    use_policy(c, "pack");
    assert_int_equal(plan(c, movable, 3, moves, 3), 0);
}

static void test_any_policy_relieves_an_overload_and_causes_none(void **state)
{
    small_cluster *c = *state;
    use_policy(c, "default");
    add_node(c, "hot", "a");
    add_node(c, "warm", "a");
    sw_pod pods[] = {long_pod("x", 1), long_pod("y", 1), long_pod("z", 1)};
    sw_movable_pod movable[3];
    for (size_t i = 0; i < 3; i++) {
        pods[i].measured = true;
        pods[i].measured_cpu = 10;
        run(c, &pods[i], i < 2 ? "hot" : "warm");
        movable[i] = (sw_movable_pod){&pods[i], -INFINITY};
    }
    sw_move moves[3];
    assert_int_equal(plan(c, movable, 3, moves, 3), 0);
    sw_node_id cool = add_node(c, "cool", "a");
    assert_int_equal(plan(c, movable, 3, moves, 3), 1);
    assert_true(moves[0].to == cool && moves[0].reason == SW_MOVE_OVERLOADED);
}

static void test_a_node_that_reports_no_cores_is_not_overloaded(void **state)
{
    small_cluster *c = *state;
    sw_node node = sleeper("blank", "a", SW_AWAKE);
    node.cpu = 0;
    set_node(c, node);
    add_node(c, "cool", "a");
    sw_pod pod = long_pod("p", 1);
    run(c, &pod, "blank");
    assert_int_equal(plan(c, &(sw_movable_pod){&pod, -INFINITY}, 1, &(sw_move){0}, 1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_when_one_pod_moves),
        cluster_test(test_a_node_is_emptied_whole_or_not_at_all),
        cluster_test(test_any_policy_relieves_an_overload_and_causes_none),
        cluster_test(test_a_node_that_reports_no_cores_is_not_overloaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
