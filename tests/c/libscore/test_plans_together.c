/* Placing, holding, sleep and moves, where they meet on the calendar. */
#include <stdio.h>

#include <sunward/hold.h>
#include <sunward/move.h>
#include <sunward/sleep.h>

#include "state/pools.h"
#include "support/check.h"
#include "support/small_cluster.h"

#define DIP_S (NOON_S + 9.5 * HOUR_S)

/* A grid at 400 g/kWh that dips to 100 for an hour. */
static void set_dip(small_cluster *c)
{
    float carbon[SW_HORIZON_SLOTS];
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
        carbon[slot] = slot == 19 || slot == 20 ? 100 : 400;
    sw_site site = grid_site("a", 400);
    site.forecasts[SW_CARBON_G_PER_KWH] = carbon;
    set_site(c, site);
}

static sw_pod job_of(const char *tenant, const char *uid, double cpu, double duration_s)
{
    sw_pod pod = pod_of(uid, cpu);
    pod.tenant = tenant;
    pod.duration_s = duration_s;
    return pod;
}

static sw_hold hold_request(small_cluster *c, sw_request request, double max_delay_s)
{
    sw_hold_terms terms = SW_HOLD_TERMS_INIT;
    terms.since_wall_s = request.wall_s;
    terms.max_delay_s = max_delay_s;
    sw_hold out = {0};
    assert_int_equal(sw_cluster_hold(c->cluster, &request, &terms, &out), SW_OK);
    return out;
}

static sw_hold hold_for(small_cluster *c, const char *uid, double cpu, double max_delay_s)
{
    sw_pod pod = job_of("", uid, cpu, HOUR_S);
    return hold_request(c, request_for(c, &pod, NOON_S), max_delay_s);
}

static void claim(small_cluster *c, sw_claim given)
{
    given.size = sizeof given;
    given.key = given.node;
    assert_int_equal(sw_cluster_claim(c->cluster, &given), SW_OK);
}

static void assert_wakes_for_four_cores(small_cluster *c, sw_node_id node)
{
    sw_pod pod = pod_of("pending", 4);
    sw_sleep_request request = SW_SLEEP_REQUEST_INIT;
    request.policy = c->policy;
    request.wall_s = NOON_S;
    request.waiting = &(sw_waiting_pod){&pod};
    request.waiting_count = 1;
    sw_power_step step = {0};
    size_t count = 0;
    assert_int_equal(sw_cluster_plan_sleep(c->cluster, &request, &step, 1, &count), SW_OK);
    assert_int_equal(count, 1);
    assert_int_equal(step.node, node);
    assert_int_equal(step.reason, SW_WAKE_FOR_POD);
}

static void test_a_node_wakes_although_a_hold_will_need_it(void **state)
{
    small_cluster *c = *state;
    set_dip(c);
    sw_node_id node = set_node(c, sleeper("a-1", "a", SW_ASLEEP));
    assert_near(hold_for(c, "job", 14, 12 * HOUR_S).start_s, DIP_S, 0);
    assert_wakes_for_four_cores(c, node);

    /* As the controller learns of it. */
    assert_int_equal(sw_cluster_forget_pod(c->cluster, "job"), SW_OK);
    claim(c, (sw_claim){.node = "a-1",
                        .cpu = 14,
                        .from_wall_s = DIP_S,
                        .until_wall_s = DIP_S + HOUR_S,
                        .planned = true});
    assert_wakes_for_four_cores(c, node);
}

static void test_a_hold_keeps_off_claimed_room(void **state)
{
    small_cluster *c = *state;
    set_site(c, grid_site("a", 400));
    add_node(c, "a-1", "a");
    claim(c, (sw_claim){
                 .node = "a-1", .cpu = 10, .from_wall_s = NOON_S, .until_wall_s = NOON_S + HOUR_S});
    sw_hold large = hold_for(c, "large", 10, 12 * HOUR_S);
    assert_true(large.held);
    assert_near(large.start_s, NOON_S + HOUR_S, 0);
    assert_false(hold_for(c, "small", 6, 12 * HOUR_S).held);
}

static void test_a_due_pod_is_reviewed_before_all_others(void **state)
{
    small_cluster *c = *state;
    set_dip(c);
    for (int i = 0; i < 40; i++) {
        char name[16];
        snprintf(name, sizeof name, "a-%d", i);
        add_node(c, name, "a");
    }
    for (int i = 0; i < 200; i++) {
        char uid[16];
        snprintf(uid, sizeof uid, "p%d", i);
        assert_true(hold_for(c, uid, 0.1, 12 * HOUR_S).held);
    }
    sw_pod pod = pod_of("urgent", 1);
    sw_request request = request_for(c, &pod, NOON_S);
    sw_hold_terms terms = SW_HOLD_TERMS_INIT;
    terms.since_wall_s = NOON_S;
    terms.max_delay_s = SW_SLOT_S + 3;
    terms.await_data_until_wall_s = NOON_S + HOUR_S;
    sw_hold out;
    assert_int_equal(sw_cluster_hold(c->cluster, &request, &terms, &out), SW_OK);

    /* A round over all holds begins with the new slot, and a node joins in the middle of it. */
    for (int i = 0; i < 20; i++)
        assert_int_equal(sw_cluster_review_hold(c->cluster, NOON_S + SW_SLOT_S, &out), SW_OK);
    add_node(c, "new", "a");
    assert_int_equal(sw_cluster_review_hold(c->cluster, NOON_S + SW_SLOT_S + 2, &out), SW_OK);
    assert_string_equal(out.uid, "urgent");
    assert_false(out.held);
}

static void test_a_pod_that_fits_nowhere_weighs_on_nobody(void **state)
{
    small_cluster *c = *state;
    set_dip(c);
    add_node(c, "a-1", "a");
    assert_int_equal(hold_for(c, "huge", 1e5, 12 * HOUR_S).reason, SW_RELEASED_NO_ROOM);
    assert_near(hold_for(c, "p", 8, 12 * HOUR_S).start_s, DIP_S, 0);
    assert_int_equal(sw_cluster_forget_pod(c->cluster, "huge"), SW_OK);
    assert_near(hold_for(c, "q", 4, 12 * HOUR_S).start_s, DIP_S, 0);
}

static void run_on(small_cluster *c, sw_pod pod, const char *node, double start_s)
{
    assert_int_equal(sw_cluster_set_pod(c->cluster, &pod, node, start_s), SW_OK);
}

/* Twenty, each with 9 cores free. Only the last one's pod may be known to end. */
static void add_part_full_nodes(small_cluster *c, double last_run_s)
{
    for (int i = 0; i < 20; i++) {
        char name[16];
        snprintf(name, sizeof name, "a-%d", i);
        run_on(c, job_of("", name, 7, i == 19 ? last_run_s : 0), name, NOON_S);
        add_node(c, name, "a");
    }
    set_dip(c);
}

static void test_a_tenants_larger_pod_hides_no_room_from_another(void **state)
{
    small_cluster *c = *state;
    add_part_full_nodes(c, 0);
    sw_pod large = job_of("other", "large", 15, HOUR_S);
    assert_int_equal(hold_request(c, request_for(c, &large, NOON_S), 12 * HOUR_S).reason,
                     SW_RELEASED_NO_ROOM);
    assert_near(hold_for(c, "p", 9, 12 * HOUR_S).start_s, DIP_S, 0);
}

static void test_a_full_bank_is_searched_on_if_one_pod_will_end(void **state)
{
    small_cluster *c = *state;
    add_part_full_nodes(c, 2 * HOUR_S);
    sw_hold hold = hold_for(c, "p", 15, 12 * HOUR_S);
    assert_string_equal(hold.planned.node, "a-19");
    assert_near(hold.start_s, DIP_S, 0);
}

static void test_few_pools_are_kept_up_and_the_rest_still_see_every_booking(void **state)
{
    enum { COUNT = 100 };
    small_cluster *c = *state;
    set_dip(c);
    char names[COUNT][16];
    for (int i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "a-%d", i);
        sw_pod pod = job_of("", names[i], 9, HOUR_S);
        sw_request request = request_for(c, &pod, NOON_S);
        request.candidates = &(sw_node_id){add_node(c, names[i], "a")};
        request.candidate_count = 1;
        assert_true(hold_request(c, request, 12 * HOUR_S).held);
    }
    sw_hold hold;
    for (int slot = 1; slot <= 2; slot++) {
        int reviews = 0;
        for (; sw_cluster_review_hold(c->cluster, NOON_S + slot * SW_SLOT_S, &hold) == SW_OK;
             reviews++) {
            assert_string_equal(hold.planned.node, hold.uid);
            assert_near(hold.start_s, DIP_S, 0);
        }
        assert_int_equal(reviews, COUNT);
    }
    size_t current = 0;
    for (const swi_pool *pool = c->cluster->pools; pool; pool = pool->next)
        current += swi_pool_is_current(c->cluster, pool);
    assert_int_equal(current, 64);

    /* The first pod's pool is not kept up when its node fills. */
    run_on(c, pod_of("service", 16), names[0], NOON_S + HOUR_S);
    assert_int_equal(sw_cluster_review_hold(c->cluster, NOON_S + 3 * SW_SLOT_S, &hold), SW_OK);
    assert_string_equal(hold.uid, names[0]);
    assert_int_equal(hold.reason, SW_RELEASED_NO_ROOM);
}

static void test_a_released_pod_that_never_starts_gives_up_its_room(void **state)
{
    small_cluster *c = *state;
    set_dip(c);
    add_node(c, "a-1", "a");
    sw_pod stuck = job_of("other", "stuck", 16, 24 * HOUR_S), pod = job_of("", "p", 4, HOUR_S);
    assert_string_equal(hold_request(c, request_for(c, &stuck, NOON_S), 0).planned.node, "a-1");

    double later_s = NOON_S + 2 * HOUR_S;
    sw_hold hold = hold_request(c, request_for(c, &pod, later_s), 12 * HOUR_S);
    while (sw_cluster_review_hold(c->cluster, later_s, &hold) == SW_OK)
        continue;
    assert_true(hold.held);
    assert_near(hold.start_s, DIP_S, 0);
}

/* With another node's last arrival that far from noon. */
static bool waits_in_a_busy_cluster(small_cluster *c, const char *node, double days)
{
    set_dip(c);
    add_node(c, "a-1", "a");
    add_node(c, "a-2", "a");
    run_on(c, job_of("", "lone", 1, HOUR_S), node, NOON_S + days * 24 * HOUR_S);
    assert_int_equal(sw_cluster_end_pod(c->cluster, "lone", NOON_S + (days * 24 + 1) * HOUR_S),
                     SW_OK);
    for (int hour = -48; hour < 0; hour++) {
        run_on(c, job_of("", "batch", 30, HOUR_S), "a-1", NOON_S + hour * HOUR_S);
        assert_int_equal(sw_cluster_end_pod(c->cluster, "batch", NOON_S + (hour + 1) * HOUR_S),
                         SW_OK);
    }
    return hold_for(c, "p", 8, 12 * HOUR_S).held;
}

static void test_an_arrival_months_away_does_not_hide_todays_demand(void **state)
{
    static const struct {
        const char *node;
        double days; /* Ahead, if the clock has been set back since. */
    } rows[] = {{"a-2", -3}, {"a-2", -90}, {"a-2", 90}, {"a-1", -90}, {"a-1", 90}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        small_cluster_teardown(state);
        small_cluster_setup(state);
        if (waits_in_a_busy_cluster(*state, rows[i].node, rows[i].days))
            fail_msg("held after an arrival on %s at day %g", rows[i].node, rows[i].days);
    }
}

static sw_node_id place(small_cluster *c, double cpu)
{
    sw_pod pod = pod_of("p", cpu);
    pod.duration_s = 600;
    sw_request request = request_for(c, &pod, NOON_S);
    sw_node_id node = SW_NO_NODE;
    assert_int_equal(sw_cluster_place(c->cluster, &request, &node), SW_OK);
    return node;
}

static void test_a_pod_is_placed_by_its_whole_draw(void **state)
{
    small_cluster *c = *state;
    sw_site sunny = grid_site("sunny", 800);
    sunny.signals[SW_GENERATION_W] = 130;
    set_site(c, sunny);
    set_site(c, grid_site("clean", 200));
    sw_node_id in_the_sun = add_node(c, "sunny-1", "sunny"),
               clean = add_node(c, "clean-1", "clean");
    /* The sun has 30 W to spare. Of 160 W, the other 130 would cost 104 g an hour against 32. */
    assert_int_equal(place(c, 2), in_the_sun);
    assert_int_equal(place(c, 16), clean);
}

static void test_a_pod_is_placed_under_the_import_limit(void **state)
{
    small_cluster *c = *state;
    sw_site limited = grid_site("limited", 50);
    limited.microgrid.max_import_w = 200;
    set_site(c, limited);
    set_site(c, grid_site("dirty", 700));
    sw_node_id under = add_node(c, "limited-1", "limited"), dirty = add_node(c, "dirty-1", "dirty");
    assert_int_equal(place(c, 9), under);
    assert_int_equal(place(c, 12), dirty);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cluster_test(test_a_node_wakes_although_a_hold_will_need_it),
        cluster_test(test_a_hold_keeps_off_claimed_room),
        cluster_test(test_a_due_pod_is_reviewed_before_all_others),
        cluster_test(test_a_pod_that_fits_nowhere_weighs_on_nobody),
        cluster_test(test_a_tenants_larger_pod_hides_no_room_from_another),
        cluster_test(test_a_full_bank_is_searched_on_if_one_pod_will_end),
        cluster_test(test_few_pools_are_kept_up_and_the_rest_still_see_every_booking),
        cluster_test(test_a_released_pod_that_never_starts_gives_up_its_room),
        cluster_test(test_an_arrival_months_away_does_not_hide_todays_demand),
        cluster_test(test_a_pod_is_placed_by_its_whole_draw),
        cluster_test(test_a_pod_is_placed_under_the_import_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
