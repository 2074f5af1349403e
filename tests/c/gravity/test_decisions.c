/* Links in placing, holding and moving, and the advice on data sets. A MB/s between the two sites
 * draws 1.8 W at each, which is 1.08 g an hour. A core costs 1 g an hour, or 5 g. */
#include <stdio.h>

#include <sunward/belief.h>
#include <sunward/gravity.h>
#include <sunward/hold.h>
#include <sunward/move.h>

#include "support/check.h"
#include "support/scratch.h"
#include "support/small_cluster.h"

static sw_node_id clean, dirty;

static void put_data(small_cluster *c, const char *site, double size_gb, bool movable)
{
    sw_data_set set = {.name = "d", .size_gb = size_gb, .movable = movable};
    snprintf(set.site, sizeof set.site, "%s", site);
    assert_int_equal(sw_cluster_set_data_sets(c->cluster, &set, 1), SW_OK);
}

static int setup(void **state)
{
    int status = small_cluster_setup(state);
    set_site(*state, grid_site("clean", 100));
    set_site(*state, grid_site("dirty", 500));
    clean = add_node(*state, "clean-1", "clean");
    dirty = add_node(*state, "dirty-1", "dirty");
    put_data(*state, "dirty", 10, true);
    return status;
}

static sw_pod talker(const char *uid, const char *group, const char *links, double hours)
{
    sw_pod pod = pod_of(uid, 1);
    pod.group = group;
    pod.talks_to = links;
    pod.duration_s = hours * HOUR_S;
    return pod;
}

static void run(small_cluster *c, sw_pod pod, const char *node)
{
    assert_int_equal(sw_cluster_set_pod(c->cluster, &pod, node, NOON_S), SW_OK);
}

static sw_node_id place(small_cluster *c, const char *group, const char *links)
{
    sw_pod pod = talker("new", group, links, 1);
    sw_request request = request_for(c, &pod, NOON_S);
    sw_node_id id;
    assert_int_equal(sw_cluster_place(c->cluster, &request, &id), SW_OK);
    return id;
}

static sw_decision explain(small_cluster *c, sw_pod pod, sw_node_id node)
{
    sw_request request = request_for(c, &pod, NOON_S);
    sw_decision decision;
    assert_int_equal(sw_cluster_explain(c->cluster, &request, node, &decision), SW_OK);
    return decision;
}

static void test_a_pod_stays_with_its_data_above_3_7_mb_a_second(void **state)
{
    small_cluster *c = *state;
    assert_int_equal(place(c, NULL, "data/d=3.6M"), clean);
    assert_int_equal(place(c, NULL, "data/d=3.8M"), dirty);
    assert_int_equal(place(c, NULL, "data/unknown=1G"), clean);
    sw_pod bad = talker("bad", NULL, "d=1", 1);
    assert_int_equal(sw_cluster_set_pod(c->cluster, &bad, "clean-1", NOON_S), SW_EINVAL);

    assert_int_equal(sw_policy_set(c->policy, "linkWeight", "0", NULL, 0), SW_OK);
    assert_int_equal(place(c, NULL, "data/d=1G"), clean);
    use_policy(c, "power");
    assert_int_equal(place(c, NULL, "data/d=1k"), dirty);
    put_data(c, "clean", 10, true);
    assert_int_equal(place(c, NULL, "data/d=1k"), clean);

    assert_int_equal(sw_cluster_set_data_sets(c->cluster, NULL, 0), SW_OK);
    assert_near(explain(c, talker("p", NULL, "data/d=1G", 1), dirty).options[0].transfer_w, 0, 0);
}

static void test_each_end_has_its_own_energy_and_price(void **state)
{
    small_cluster *c = *state;
    sw_site site = grid_site("dirty", 500);
    site.transfer_wh_per_gb = 3;
    set_site(c, site);
    sw_decision decision = explain(c, talker("p", NULL, "data/d=10M", 1), clean);
    assert_near(decision.options[0].transfer_w, 18 + 54, 1e-6);
    assert_near(decision.options[0].carbon_g, 1 + 1.8 + 27, 1e-3);
    assert_near(decision.options[1].carbon_g, 5, 1e-3);
    char text[SW_DECISION_TEXT_SIZE];
    sw_decision_text(&decision, text, sizeof text);
    assert_contains(text, "(+10.0 W, 72.0 W in transfers, 29.8 g CO2)");

    site.fresh_until_wall_s = NOON_S;
    set_site(c, site);
    decision = explain(c, talker("p", NULL, "data/d=10M", 1), clean);
    assert_near(decision.options[0].carbon_g, 1 + 7.2, 1e-3);
}

static void test_groups_pull_both_ways(void **state)
{
    small_cluster *c = *state;
    assert_int_equal(place(c, NULL, "group/api=50M"), clean);
    run(c, talker("api-1", "api", NULL, 1), "dirty-1");
    assert_int_equal(place(c, NULL, "group/api=50M"), dirty);

    run(c, talker("web", NULL, "group/api=12M", 1), "dirty-1");
    assert_int_equal(place(c, "api", NULL), dirty);
    run(c, talker("api-2", "api", NULL, 1), "dirty-1");
    run(c, talker("api-3", "api", NULL, 1), "clean-1");
    /* The fourth would get a quarter of it. */
    assert_near(explain(c, talker("p", "api", NULL, 1), clean).options[0].transfer_w, 10.8, 1e-6);
    assert_int_equal(place(c, "api", NULL), clean);

    assert_int_equal(sw_cluster_end_pod(c->cluster, "api-1", NOON_S), SW_OK);
    assert_int_equal(sw_cluster_forget_pod(c->cluster, "api-2"), SW_OK);
    assert_int_equal(place(c, NULL, "group/api=50M"), clean);
}

static void test_a_pod_waits_for_the_far_end_to_be_clean(void **state)
{
    small_cluster *c = *state;
    float carbon[SW_HORIZON_SLOTS];
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
        carbon[slot] = slot / 2 == 3 ? 50 : 500;
    sw_site site = grid_site("dirty", 500);
    site.forecasts[SW_CARBON_G_PER_KWH] = carbon;
    set_site(c, site);

    for (int linked = 0; linked < 2; linked++) {
        sw_pod pod = talker(linked ? "linked" : "plain", NULL, linked ? "data/d=10M" : NULL, 1);
        sw_request request = request_for(c, &pod, NOON_S);
        request.candidates = &clean;
        request.candidate_count = 1;
        sw_hold_terms terms = SW_HOLD_TERMS_INIT;
        terms.since_wall_s = NOON_S;
        terms.max_delay_s = 8 * HOUR_S;
        sw_hold hold;
        assert_int_equal(sw_cluster_hold(c->cluster, &request, &terms, &hold), SW_OK);
        assert_int_equal(hold.held, linked);
        if (linked)
            assert_near(hold.start_s, NOON_S + 3 * HOUR_S, 0);
    }
}

static size_t count_moves(small_cluster *c, const sw_pod *a, const sw_pod *b)
{
    sw_movable_pod pods[] = {{a, -INFINITY}, {b, -INFINITY}};
    sw_move_request request = {sizeof request, c->policy, NOON_S, 120, pods, b ? 2 : 1};
    sw_move moves[2];
    size_t count;
    assert_int_equal(sw_cluster_plan_moves(c->cluster, &request, moves, 2, &count), SW_OK);
    return count;
}

static void test_links_keep_a_pod_or_fetch_it(void **state)
{
    small_cluster *c = *state;
    sw_pod light = talker("light", NULL, "data/d=1M", 100);
    sw_pod heavy = talker("heavy", NULL, "data/d=20M", 100);
    run(c, light, "dirty-1");
    run(c, heavy, "dirty-1");
    assert_int_equal(count_moves(c, &light, NULL), 1);
    assert_int_equal(count_moves(c, &heavy, NULL), 0);
    run(c, heavy, "clean-1");
    assert_int_equal(count_moves(c, &heavy, NULL), 1);
}

static void test_two_peers_do_not_swap_places(void **state)
{
    small_cluster *c = *state;
    add_node(c, "clean-2", "clean");
    add_node(c, "dirty-2", "dirty");
    sw_pod a = talker("a", "a", "group/b=50M", 100), b = talker("b", "b", NULL, 100);
    run(c, a, "clean-2");
    run(c, b, "dirty-2");
    assert_int_equal(count_moves(c, &a, NULL), 1);
    assert_int_equal(count_moves(c, &b, NULL), 1);
    assert_int_equal(count_moves(c, &a, &b), 1);
}

static sw_data_advice review(small_cluster *c, double hours)
{
    sw_data_advice advice;
    assert_int_equal(
        sw_cluster_review_data_set(c->cluster, c->policy, "d", NOON_S + hours * HOUR_S, &advice),
        SW_OK);
    return advice;
}

static void test_data_moves_once_that_would_have_saved_two_copies(void **state)
{
    small_cluster *c = *state;
    run(c, talker("reader", NULL, "data/d=1M", 0), "clean-1");
    assert_string_equal(review(c, 0).site, "dirty");
    sw_data_advice advice = review(c, 5);
    assert_string_equal(advice.site, "clean");
    assert_near(advice.saving, 5 * 1.08e-3, 1e-8);
    assert_near(advice.copy_cost, 3e-3, 1e-8);
    assert_false(advice.move);
    assert_true(review(c, 6).move);
    put_data(c, "dirty", 10, false);
    assert_false(review(c, 6).move);

    put_data(c, "clean", 10, true);
    assert_string_equal(review(c, 7).site, "clean");
    run(c, talker("greedy", NULL, "data/d=1G", 0), "dirty-1");
    advice = review(c, 12);
    assert_string_equal(advice.site, "dirty");
    assert_false(advice.move);
    assert_true(review(c, 13).move);
}

static void test_data_leads_only_readers_that_can_follow(void **state)
{
    static const struct {
        const char *name;
        double saving_g, run_h, taken_cpu;
        bool pinned;
        const char *links, *peer_links;
    } rows[] = {
        {"a job", 4, 2},
        {"a service", 0, 0},
        {"a pinned job", 0, 2, .pinned = true},
        {"a job without room", 0, 2, .taken_cpu = 15.5},
        {"a job that the data does not hold back", 1.08, 2, .links = "data/d=1M"},
        {"a job that names the data twice", 4, 2, .links = "data/d=25M data/d=25M"},
        {"a job that calls a peer", 4 - 1.08, 2, .links = "data/d=50M group/peer=1M"},
        {"a job that a peer calls", 4 - 1.08, 2, .peer_links = "group/job=1M"},
        {"a job that a peer holds back", 0, 2, .peer_links = "group/job=10M"},
        {"a job whose peers are away", 4 - 1.08, 2, .links = "data/d=50M group/away=1M"},
        {"a job with unknown data too", 4, 2, .links = "data/d=50M data/unknown=1G"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        setup(state);
        sw_pod reader =
            talker("reader", "job", rows[i].links ? rows[i].links : "data/d=50M", rows[i].run_h);
        reader.pinned = rows[i].pinned;
        run(*state, reader, "dirty-1");
        run(*state, talker("peer", "peer", rows[i].peer_links, 0), "dirty-1");
        run(*state, pod_of("filler", rows[i].taken_cpu), "clean-1");
        review(*state, 0);
        double saving_g = review(*state, 1).saving * 1e3;
        small_cluster_teardown(state);
        if (fabs(saving_g - rows[i].saving_g) > 1e-4)
            fail_msg("%s: saves %g g", rows[i].name, saving_g);
    }
}

#define gravity_test(test) cmocka_unit_test_setup_teardown(test, setup, small_cluster_teardown)

static void test_what_is_not_possible_sways_no_plan(void **state)
{
    small_cluster *c = *state;
    assert_int_equal(place(c, NULL, "data/d=1125M"), dirty);
    assert_int_equal(place(c, NULL, "data/d=1126M"), clean);
    sw_pod pod = talker("new", NULL, NULL, 1);
    pod.startup_wh = 130;
    assert_near(explain(c, pod, clean).options[0].carbon_g, 1 + 13, 1e-3);
    pod.startup_wh = 131;
    assert_near(explain(c, pod, clean).options[0].carbon_g, 1, 1e-3);

    /* It was put on its node by name, and has only that node's cores to move bytes with. */
    pod = talker("huge", NULL, "group/api=100G", 1);
    pod.cpu = 1000;
    pod.gpu = 1000;
    add_node(c, "dirty-2", "dirty");
    run(c, pod, "dirty-2");
    assert_int_equal(place(c, "api", NULL), clean);
    unsigned doubts;
    assert_int_equal(sw_cluster_pod_doubts(c->cluster, &pod, &doubts, NULL), SW_OK);
    assert_int_equal(doubts, SW_DOUBT_REQUESTS | SW_DOUBT_LINKS);
}

static void test_another_tenant_s_calls_pull_no_pod(void **state)
{
    small_cluster *c = *state;
    sw_pod caller = talker("stranger", NULL, "group/api=100M", 1);
    caller.tenant = "other";
    run(c, caller, "dirty-1");
    assert_int_equal(place(c, "api", NULL), clean);
    run(c, talker("own", NULL, "group/api=100M", 1), "dirty-1");
    assert_int_equal(place(c, "api", NULL), dirty);
}

static void test_a_failed_bind_uses_up_no_start(void **state)
{
    small_cluster *c = *state;
    sw_pod pod = pod_of("first", 1);
    pod.startup_wh = 100;
    unsigned doubts;
    for (int tries = 0; tries < 2; tries++) {
        sw_cluster_forget_pod(c->cluster, pod.uid);
        run(c, pod, "clean-1");
        assert_int_equal(sw_cluster_pod_doubts(c->cluster, &pod, &doubts, NULL), SW_OK);
        assert_int_equal(doubts, 0);
    }
    pod.uid = "second";
    run(c, pod, "clean-1");
    assert_int_equal(sw_cluster_pod_doubts(c->cluster, &pod, &doubts, NULL), SW_OK);
    assert_int_equal(doubts, SW_DOUBT_STARTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        gravity_test(test_a_pod_stays_with_its_data_above_3_7_mb_a_second),
        gravity_test(test_what_is_not_possible_sways_no_plan),
        gravity_test(test_another_tenant_s_calls_pull_no_pod),
        gravity_test(test_a_failed_bind_uses_up_no_start),
        gravity_test(test_each_end_has_its_own_energy_and_price),
        gravity_test(test_groups_pull_both_ways),
        gravity_test(test_a_pod_waits_for_the_far_end_to_be_clean),
        gravity_test(test_links_keep_a_pod_or_fetch_it),
        gravity_test(test_two_peers_do_not_swap_places),
        gravity_test(test_data_moves_once_that_would_have_saved_two_copies),
        cmocka_unit_test(test_data_leads_only_readers_that_can_follow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
