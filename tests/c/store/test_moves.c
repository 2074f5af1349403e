/* Between the controller and the scheduler: moves one way, holds the other. */
#include <stdlib.h>

#include <sunward/move.h>
#include <sunward/sleep.h>

#include "support/live_rig.h"

#define MOVES SW_REDIS_PREFIX "moves"
#define CLAIMS SW_REDIS_PREFIX "claims"

typedef struct {
    rig *r; /* Its store is the scheduler's. */
    sw_cluster *cluster;
    sw_node_id dirty; /* In the scheduler's cluster. */
    sw_store *controller;
    sw_policy *policy;
    double expires_wall_s;
} pair;

static const sw_pod web = {sizeof web, "web-1", .cpu = 2, .utilization = 1, .owner = "web"};

static void close_controller(pair *p)
{
    sw_store_close(p->controller);
    sw_cluster_free(p->cluster);
}

static void open_controller(pair *p)
{
    close_controller(p);
    sw_store_options options = p->r->options;
    options.role = SW_STORE_CONTROLLER;
    assert_int_equal(sw_cluster_new(1, &p->cluster), SW_OK);
    assert_int_equal(sw_store_open(&options, p->cluster, &p->controller), SW_OK);
}

static void lead(sw_store *store)
{
    sw_store_lead(store);
    assert_eventually(sw_store_check(store).took_over);
}

static void open_scheduler(pair *p)
{
    rig_open_store(p->r);
    rig_put_node(p->r, "clean-1", "clean", NULL, 8);
    const sw_node dirty = {sizeof dirty, "dirty-1", "dirty", .cpu = 8, .memory_gib = 64};
    assert_int_equal(sw_cluster_set_node(p->r->cluster, &dirty, &p->dirty), SW_OK);
}

static int setup(void **state)
{
    pair *p = must_calloc(1, sizeof *p);
    rig_setup(state);
    p->r = *state;
    *state = p;
    p->expires_wall_s = sw_wall_s() + 3600;
    p->r->options.stale_after_s = 3600;
    const char *site = "{\"updated_wall_s\": %f, \"carbon_g_per_kwh\": %d}";
    char *clean = must_format(site, sw_wall_s(), 10), *dirty = must_format(site, sw_wall_s(), 900);
    redis_do(&p->r->redis, "HSET %s clean %s dirty %s", SW_REDIS_PREFIX "sites", clean, dirty);
    free(clean);
    free(dirty);
    open_scheduler(p);
    open_controller(p);
    return sw_policy_new("marginal", &p->policy);
}

static int teardown(void **state)
{
    pair *p = *state;
    close_controller(p);
    *state = p->r;
    sw_policy_free(p->policy);
    free(p);
    return rig_teardown(state);
}

#define pair_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

static void put_move(pair *p, const char *target)
{
    const sw_published_move move = {sizeof move, &web, target, p->expires_wall_s};
    assert_int_equal(sw_store_put_move(p->controller, &move), SW_OK);
}

static bool move_is(pair *p, sw_move_state state)
{
    return sw_store_move_state(p->controller, web.uid) == state;
}

/* Whether the scheduler would put this owner's next pod on the dirty site. */
static bool steered(pair *p, const char *owner)
{
    assert_eventually(sw_store_check(p->r->store).fresh_sites == 2);
    sw_pod next = web;
    next.uid = "next";
    next.owner = owner;
    const sw_request request = {sizeof request, p->policy, &next, sw_wall_s()};
    sw_node_id node;
    assert_int_equal(sw_cluster_place(p->r->cluster, &request, &node), SW_OK);
    return node == p->dirty;
}

/* Each heartbeat of the scheduler's follows a whole read of Redis. */
static void await_exchanges(pair *p)
{
    double wall_s = sw_wall_s();
    assert_eventually(rig_heartbeats(p->r).controller.wall_s > wall_s);
    rig_await_published(p->r);
    rig_await_published(p->r);
}

static void test_a_move_is_acknowledged_once_its_room_is_kept(void **state)
{
    pair *p = *state;
    lead(p->controller);
    assert_false(steered(p, "web"));
    assert_true(move_is(p, SW_MOVE_ABSENT));
    put_move(p, "dirty-1");
    assert_eventually(steered(p, "web"));
    assert_false(steered(p, "another"));
    assert_true(move_is(p, SW_MOVE_PENDING)); /* A standby acknowledges nothing. */

    lead(p->r->store);
    assert_eventually(move_is(p, SW_MOVE_ACKNOWLEDGED));
    assert_int_equal(sw_store_remove_move(p->controller, web.uid), SW_OK);
    assert_eventually(!steered(p, "web") &&
                      redis_do(&p->r->redis, "EXISTS %s %s", MOVES, CLAIMS) == 0);
    assert_int_equal(sw_cluster_drop_claim(p->cluster, web.uid), SW_ENOTFOUND);
}

static void test_a_changed_move_needs_a_new_acknowledgement(void **state)
{
    pair *p = *state;
    lead(p->controller);
    lead(p->r->store);
    put_move(p, "clean-1");
    assert_eventually(move_is(p, SW_MOVE_ACKNOWLEDGED));
    put_move(p, "dirty-1");
    assert_eventually(move_is(p, SW_MOVE_ACKNOWLEDGED));
    assert_true(steered(p, "web"));
}

static void test_a_claim_that_was_used_is_not_made_again(void **state)
{
    pair *p = *state;
    lead(p->controller);
    lead(p->r->store);
    put_move(p, "dirty-1");
    assert_eventually(steered(p, "web"));
    sw_pod replacement = web;
    replacement.uid = "web-2";
    assert_int_equal(sw_cluster_set_pod(p->r->cluster, &replacement, "dirty-1", sw_wall_s()),
                     SW_OK);
    assert_false(steered(p, "web"));
    redis_do(&p->r->redis, "FLUSHALL");
    await_exchanges(p);
    assert_false(steered(p, "web"));
}

static void test_a_move_outlasts_each_restart(void **state)
{
    pair *p = *state;
    lead(p->controller);
    lead(p->r->store);
    put_move(p, "dirty-1");
    assert_eventually(move_is(p, SW_MOVE_ACKNOWLEDGED));

    /* The new scheduler reads the move before it hears of the pods that run. */
    open_scheduler(p);
    assert_eventually(steered(p, "web"));
    assert_int_equal(sw_cluster_set_pod(p->r->cluster, &web, "clean-1", sw_wall_s() - 3600), SW_OK);
    lead(p->r->store);
    assert_true(steered(p, "web"));

    open_controller(p);
    lead(p->controller);
    assert_eventually(move_is(p, SW_MOVE_ACKNOWLEDGED));
    assert_int_equal(sw_cluster_drop_claim(p->cluster, web.uid), SW_OK);

    redis_server_kill(&p->r->redis);
    assert_eventually(!sw_store_check(p->controller).connected);
    assert_true(move_is(p, SW_MOVE_PENDING));
    redis_server_start(&p->r->redis);
    assert_eventually(move_is(p, SW_MOVE_ACKNOWLEDGED));

    /* The pod may have been evicted, so an empty Redis withdraws nothing. */
    open_controller(p);
    redis_do(&p->r->redis, "FLUSHALL");
    rig_await_published(p->r);
    rig_await_published(p->r);
    assert_true(steered(p, "web"));
}

static void test_a_dead_scheduler_keeps_no_room(void **state)
{
    pair *p = *state;
    lead(p->controller);
    lead(p->r->store);
    put_move(p, "dirty-1");
    assert_eventually(move_is(p, SW_MOVE_ACKNOWLEDGED));
    rig_close_store(p->r);
    assert_eventually(move_is(p, SW_MOVE_PENDING));
    assert_int_equal(redis_do(&p->r->redis, "HLEN %s", CLAIMS), 1);
}

static void test_a_shadow_keeps_no_room(void **state)
{
    pair *p = *state;
    p->r->options.role = SW_STORE_SHADOW;
    open_scheduler(p);
    lead(p->controller);
    lead(p->r->store);
    put_move(p, "dirty-1");
    await_exchanges(p);
    assert_false(steered(p, "web"));
    assert_true(move_is(p, SW_MOVE_PENDING));
}

static void test_a_claim_expires_without_redis(void **state)
{
    pair *p = *state;
    lead(p->controller);
    do {
        p->expires_wall_s = sw_wall_s() + 0.5;
        put_move(p, "dirty-1");
        assert_eventually(sw_store_check(p->r->store).moves == 1 || move_is(p, SW_MOVE_ABSENT));
    } while (move_is(p, SW_MOVE_ABSENT));
    redis_server_kill(&p->r->redis);
    assert_eventually(sw_store_check(p->r->store).moves + sw_store_check(p->controller).moves == 0);
    assert_int_equal(sw_cluster_drop_claim(p->r->cluster, web.uid), SW_ENOTFOUND);
}

static void test_each_role_publishes_only_its_own(void **state)
{
    pair *p = *state;
    sw_published_move move = {sizeof move, &web, "dirty-1", p->expires_wall_s};
    assert_int_equal(sw_store_put_move(p->r->store, &move), SW_EINVAL);
    move.pod = &(sw_pod){sizeof(sw_pod), "has-no-owner"};
    assert_int_equal(sw_store_put_move(p->controller, &move), SW_EINVAL);

    const sw_stay stay = {sizeof stay, &web, .node = "a"};
    assert_int_equal(sw_store_put_stay(p->controller, &stay), SW_OK);
    assert_int_equal(sw_store_check(p->controller).stays, 0);
    lead(p->controller);
    assert_eventually(rig_heartbeats(p->r).controller.epoch);
    assert_int_equal(redis_do(&p->r->redis, "DBSIZE"), 2); /* That, and the sites. */
}

static bool wakes_for_plan(pair *p, double wall_s)
{
    const sw_sleep_request request = {sizeof request, p->policy, wall_s};
    sw_power_step steps[4];
    size_t count;
    assert_int_equal(sw_cluster_plan_sleep(p->cluster, &request, steps, 4, &count), SW_OK);
    return count > 0 && steps[0].reason == SW_WAKE_FOR_PLAN;
}

static void test_a_node_wakes_ahead_of_a_held_pod(void **state)
{
    pair *p = *state;
    const double now_s = sw_wall_s();
    char *clock = must_format("{\"wall_s\": %f, \"simulated_s\": 0, \"speed\": 10}", now_s);
    redis_do(&p->r->redis, "SET %s %s", SW_REDIS_PREFIX "clock", clock);
    free(clock);
    const sw_node node = {sizeof node, "dirty-1",         "dirty",
                          .cpu = 8,    .may_sleep = true, .state = SW_ASLEEP};
    assert_int_equal(sw_cluster_set_node(p->cluster, &node, &(sw_node_id){0}), SW_OK);
    sw_hold hold = {.uid = "job", .held = true, .start_s = 10000, .planned.node = "dirty-1"};
    const sw_held_pod held = {sizeof held, &hold, .pod = &web};
    assert_int_equal(sw_store_put_hold(p->r->store, &held), SW_OK);
    lead(p->r->store);

    assert_eventually(wakes_for_plan(p, now_s + 995));
    assert_true(sw_store_check(p->controller).has_clock);
    assert_false(wakes_for_plan(p, now_s + 500));
    hold.start_s = 20000;
    assert_int_equal(sw_store_put_hold(p->r->store, &held), SW_OK);
    assert_eventually(wakes_for_plan(p, now_s + 1995) && !wakes_for_plan(p, now_s + 995));
    /* The same hold starts later by a slower clock. */
    clock = must_format("{\"wall_s\": %f, \"simulated_s\": 0, \"speed\": 5}", now_s);
    redis_do(&p->r->redis, "SET %s %s", SW_REDIS_PREFIX "clock", clock);
    free(clock);
    assert_eventually(!wakes_for_plan(p, now_s + 1995) && wakes_for_plan(p, now_s + 3995));
    assert_int_equal(sw_store_remove_hold(p->r->store, "job"), SW_OK);
    assert_eventually(!wakes_for_plan(p, now_s + 3995));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        pair_test(test_a_move_is_acknowledged_once_its_room_is_kept),
        pair_test(test_a_changed_move_needs_a_new_acknowledgement),
        pair_test(test_a_claim_that_was_used_is_not_made_again),
        pair_test(test_a_move_outlasts_each_restart),
        pair_test(test_a_dead_scheduler_keeps_no_room),
        pair_test(test_a_shadow_keeps_no_room),
        pair_test(test_a_claim_expires_without_redis),
        pair_test(test_each_role_publishes_only_its_own),
        pair_test(test_a_node_wakes_ahead_of_a_held_pod),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
