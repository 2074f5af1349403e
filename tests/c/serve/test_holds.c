/* Holds, savings and run times, from the scheduler's store through Redis to the ledger and back. */
#include <stdlib.h>

#include "ledger/live_books.h"
#include "ledger/run_history.h"
#include "support/live_rig.h"
#include "support/two_sites.h"

/* The pod is team/NAME, and NAME is its UID. */
static void put_hold(rig *r, const char *name, sw_hold_reason reason, double arrival_wall_s,
                     const char *at_once_site)
{
    sw_hold hold = {.policy = "marginal",
                    .held = reason < SW_RELEASED_AT_BEST_START,
                    .reason = reason,
                    .since_s = TWO_SITES_START_S,
                    .start_s = TWO_SITES_START_S + 1200,
                    .at_once = {.node = "any"}};
    snprintf(hold.uid, sizeof hold.uid, "%s", name);
    snprintf(hold.at_once.site, sizeof hold.at_once.site, "%s", at_once_site);
    sw_held_pod pod = {sizeof pod, &hold, "team", name, arrival_wall_s};
    assert_int_equal(sw_store_put_hold(r->store, &pod), SW_OK);
}

static void put_run(rig *r, sw_pod pod, const char *node, double start_wall_s, double run_s)
{
    pod.size = sizeof pod;
    pod.cpu = 4;
    pod.utilization = 1;
    sw_stay stay = {sizeof stay, &pod, "team", pod.uid, node, start_wall_s, NULL};
    assert_int_equal(sw_store_put_stay(r->store, &stay), SW_OK);
    if (isfinite(run_s))
        rig_end_stay(r, pod.uid, start_wall_s + run_s);
}

static double held_pods(rig *r)
{
    return json_number_at(json_at(rig_status(r), "scheduler"), "held_pods");
}

static void test_holds_are_published_until_their_pods_start(void **state)
{
    rig *r = *state;
    rig_open_store(r);
    sw_store_lead(r->store);
    put_hold(r, "starts", SW_HELD_FOR_BETTER_START, 0, "a");
    put_hold(r, "deleted", SW_HELD_FOR_ROOM, 0, "a");
    put_hold(r, "never-waited", SW_RELEASED_AT_BEST_START, 0, "a");
    rig_await_published(r);
    assert_near(held_pods(r), 2, 0);
    const char *text = scratch_run(r->dir, "explain", "starts", "--redis", r->redis.address).out;
    assert_contains(text, "team/starts has not started");
    assert_contains(text, "Held until 2024-06-01");

    redis_server_kill(&r->redis);
    redis_server_start(&r->redis);
    rig_await_published(r);
    assert_near(held_pods(r), 2, 0);

    assert_int_equal(sw_store_remove_hold(r->store, "deleted"), SW_OK);
    put_run(r, (sw_pod){.uid = "starts"}, "a-1", sw_wall_s(), INFINITY);
    put_run(r, (sw_pod){.uid = "never-waited"}, "a-1", sw_wall_s(), INFINITY);
    put_hold(r, "starts", SW_HELD_FOR_ROOM, 0, "a"); /* Too late. */
    rig_await_published(r);
    assert_near(held_pods(r), 0, 0);
    assert_non_null(json_at(rig_ask(r, "explain", "starts", "--redis", r->redis.address), "hold"));
    assert_null(
        json_at(rig_ask(r, "explain", "never-waited", "--redis", r->redis.address), "hold"));
}

/* Starting at once would have cost 100 g and 0.5. A plan of 0 g has no price. */
static void put_plan(rig *r, const char *namespace_name, const char *name, sw_hold_reason reason,
                     double after_s, double carbon_g)
{
    sw_hold hold = {
        .policy = "marginal",
        .held = reason < SW_RELEASED_AT_BEST_START,
        .reason = reason,
        .start_s = TWO_SITES_START_S + after_s,
        .latest_start_s = TWO_SITES_START_S + 7200.5,
        .planned = {.site = "a", .priced = carbon_g > 0, .carbon_g = carbon_g, .money = 0.125},
        .at_once = {.node = "any", .priced = true, .carbon_g = 100, .money = 0.5}};
    snprintf(hold.uid, sizeof hold.uid, "%s", name);
    sw_held_pod pod = {sizeof pod, &hold, namespace_name, name, 0};
    assert_int_equal(sw_store_put_hold(r->store, &pod), SW_OK);
}

static void test_the_list_of_holds(void **state)
{
    rig *r = *state;
    const char *redis = r->redis.address;
    assert_string_equal(scratch_run(r->dir, "holds", "--redis", redis).out,
                        "No pod is held.\nNo scheduler has been heard from.\n");
    rig_open_store(r);
    sw_store_lead(r->store);
    put_plan(r, "team", "late", SW_HELD_FOR_BETTER_START, 3600, 10);
    put_plan(r, "team", "unpriced", SW_HELD_FOR_ROOM, 1800, 0);
    put_plan(r, "other", "early", SW_HELD_FOR_ROOM, 900, 130);
    put_plan(r, "team", "released", SW_HELD_FOR_BETTER_START, 0, 10);
    put_plan(r, "team", "released", SW_RELEASED_AT_BEST_START, 0, 10);
    rig_await_published(r);

    const char *text = scratch_run(r->dir, "holds", "--redis", redis).out;
    assert_contains(text, "other/early    2024-06-01T00:15:00Z  2024-06-01T02:00:00Z  room         "
                          " a            -30.0"
                          "        0.3750\n"
                          "team/unpriced  2024-06-01T00:30:00Z  2024-06-01T02:00:00Z  room         "
                          " a              n/a"
                          "           n/a\n"
                          "team/late      2024-06-01T01:00:00Z  2024-06-01T02:00:00Z  better_start "
                          " a             90.0"
                          "        0.3750\n\n");
    assert_contains(text, ": 3. Expected saving against starting at once: 60.0 g CO2 and 0.7500");
    assert_null(strstr(text, "heard"));

    const cJSON *team = rig_ask(r, "holds", "--redis", redis, "--namespace", "team");
    assert_near(json_number_at(json_at(team, "totals"), "pods"), 2, 0);
    assert_near(json_number_at(json_at(team, "totals"), "saving_carbon_g"), 90, 0);
    assert_null(json_at(row_named(team, "holds", "unpriced"), "saving_carbon_g"));
    const cJSON *late = row_named(team, "holds", "late");
    assert_near(json_number_at(late, "start_s"), TWO_SITES_START_S + 3600, 0);
    assert_contains(json_text_at(late, "text"), "that is its best start");
}

static void test_the_ledger_books_savings_and_start_up_energy(void **state)
{
    rig *r = *state;
    scenario_free(scratch_scenario(r->dir, TWO_SITES("1h"), ONE_POD));
    double start_wall_s = floor(sw_wall_s()) - 7200;
    rig_open_store(r);
    sw_store_lead(r->store);
    put_hold(r, "gains", SW_HELD_FOR_BETTER_START, start_wall_s, "b");
    put_hold(r, "loses", SW_HELD_FOR_BETTER_START, start_wall_s, "a");
    put_hold(r, "outlasts", SW_HELD_FOR_BETTER_START, start_wall_s, "a");
    rig_await_published(r);

    /* The next leader's own idea of starting at once comes too late to count. */
    rig_open_store(r);
    sw_store_lead(r->store);
    assert_eventually(sw_store_check(r->store).took_over);
    put_hold(r, "gains", SW_RELEASED_AT_BEST_START, start_wall_s + 600, "a");
    put_run(r, (sw_pod){.uid = "gains"}, "a-1", start_wall_s + 1200, 1800);
    put_run(r, (sw_pod){.uid = "loses", .startup_wh = 5}, "b-1", start_wall_s + 1200, 1800);
    put_run(r, (sw_pod){.uid = "outlasts"}, "b-1", start_wall_s + 2700, INFINITY);
    put_run(r, (sw_pod){.uid = "plain"}, "b-1", start_wall_s, 600);
    rig_await_published(r);
    rig_start_serve(r, 1, start_wall_s, "1h");
    assert_int_equal(background_stop(&r->serve, 0), 0);

    /* Each draws 40 W. A kWh is 100 g at a, whose battery takes all surplus, and 500 g at b. */
    static const struct {
        const char *name;
        double energy_wh, saved_carbon_g;
    } rows[] = {{"gains", 20, 8}, {"loses", 25, -10}, {"outlasts", 10, -4}};
    const cJSON *ledger = rig_ledger(r, "pod");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const cJSON *pod = row_named(ledger, "pods", rows[i].name);
        assert_near(json_number_at(pod, "energy_wh"), rows[i].energy_wh, 1e-6);
        assert_near(json_number_at(pod, "saved_carbon_g"), rows[i].saved_carbon_g, 1e-6);
    }
    assert_null(json_at(row_named(ledger, "pods", "plain"), "saved_carbon_g"));
    assert_near(json_number_at(json_at(ledger, "totals"), "pods_held"), 3, 0);
    assert_near(json_number_at(json_at(ledger, "totals"), "saved_carbon_g"), -6, 1e-6);
    assert_contains(
        scratch_run(r->dir, "explain", "gains", "--ledger", scratch_path(r->dir, "ledger.db")).out,
        "holding it saved 8.0 g");
}

static double predicted_s(rig *r, const char *group, double input_bytes)
{
    sw_pod pod = {.size = sizeof pod, .uid = "next", .group = group, .input_bytes = input_bytes};
    sw_run_prediction prediction;
    assert_int_equal(sw_cluster_predict_run(r->cluster, &pod, sw_wall_s(), &prediction), SW_OK);
    return round(prediction.expected_s);
}

static void test_run_times_outlast_every_restart(void **state)
{
    rig *r = *state;
    scenario_free(scratch_scenario(r->dir, TWO_SITES("1d"), ONE_POD));
    double start_wall_s = floor(sw_wall_s()) - 7200;
    rig_open_store(r);
    put_run(r, (sw_pod){.uid = "evicted", .group = "cut-short"}, "b-1", start_wall_s, 30);
    put_run(r, (sw_pod){.uid = "late", .group = "nightly"}, "b-1", start_wall_s, 900);
    put_run(r, (sw_pod){.uid = "sized", .group = "etl", .input_bytes = 1e9}, "b-1", start_wall_s,
            100);
    assert_int_equal(sw_store_note_success(r->store, "sized"), SW_OK);
    r->options.keep_ended_s = 600;
    sw_store_lead(r->store);
    rig_await_published(r);
    rig_start_serve(r, 1, start_wall_s, "1h");
    assert_eventually(predicted_s(r, "etl", 3e9) == 300);

    /* A new leader, and word of a success once the stay is closed. */
    rig_open_store(r);
    sw_store_lead(r->store);
    assert_eventually(sw_store_note_success(r->store, "late") == SW_OK);
    assert_eventually(predicted_s(r, "nightly", 0) == 900);

    assert_int_equal(background_stop(&r->serve, SIGTERM), 0);
    redis_server_kill(&r->redis);
    rig_open_store(r);
    redis_server_start(&r->redis);
    rig_start_serve(r, 1, start_wall_s, "1h");
    assert_eventually(predicted_s(r, "nightly", 0) == 900);
    assert_near(predicted_s(r, "etl", 3e9), 300, 0);
    assert_near(predicted_s(r, "cut-short", 0), 0, 0);
}

typedef struct {
    size_t groups, longest, quiet;
} history_size;

static sw_status measure_group(void *context, const char *group, const sw_run *runs, size_t count)
{
    (void)runs;
    history_size *size = context;
    size->quiet += strncmp(group, "quiet/", 6) == 0;
    size->groups++;
    size->longest = count > size->longest ? count : size->longest;
    return SW_OK;
}

/* Publishes what has changed, and reads what lies after `sequence`. */
static history_size publish_and_read(rig *r, database *ledger, sw_serve_heartbeat *serve,
                                     uint64_t sequence)
{
    bool intact;
    assert_int_equal(sw_redis_begin(r->client, &intact), SW_OK);
    run_history_publish(ledger, r->client, intact, &serve->runs_sequence);
    assert_int_equal(sw_redis_commit(r->client, serve), SW_OK);
    assert_string_equal(ledger->message, "");
    history_size size = {0};
    assert_int_equal(sw_redis_read_runs(r->client, serve, &sequence, measure_group, &size), SW_OK);
    assert_int_equal(sequence, serve->runs_sequence);
    return size;
}

static scenario *open_books(const rig *r, live_books *books)
{
    scenario *s = scratch_scenario(r->dir, TWO_SITES("1d"), ONE_POD);
    failure why;
    assert_true(live_books_open(books, s, NULL, &(sw_clock){.speed = 1}, &why));
    return s;
}

static void test_history_is_bounded_and_only_changes_are_read(void **state)
{
    rig *r = *state;
    live_books books;
    scenario *s = open_books(r, &books);
    database *ledger = &books.ledger.db;
    sw_serve_heartbeat serve = {.publisher = 1};
    for (int i = 0; i < 1000; i++) {
        char group[32];
        snprintf(group, sizeof group, "once-%d", i);
        run_history_add(ledger, group, &(sw_run){.end_s = i, .duration_s = 60});
    }
    assert_int_equal(publish_and_read(r, ledger, &serve, 0).groups, 1000);

    run_history_add(ledger, "once-7", &(sw_run){.end_s = 2000, .duration_s = 60});
    history_size changed = publish_and_read(r, ledger, &serve, serve.runs_sequence);
    assert_int_equal(changed.groups, 1);
    assert_int_equal(changed.longest, 2);
    assert_int_equal(publish_and_read(r, ledger, &serve, 0).groups, 1000);

    for (int i = 0; i < 300; i++)
        run_history_add(ledger, "often", &(sw_run){.end_s = 31 * 86400 + i, .duration_s = 60});
    history_size left = publish_and_read(r, ledger, &serve, 0);
    assert_int_equal(left.groups, 1);
    assert_int_equal(left.longest, SW_RUNS_MAX);
    assert_near(database_number(ledger, database_select(ledger, "SELECT count(*) FROM runs")),
                SW_RUNS_MAX, 0);
    live_books_close(&books);
    scenario_free(s);
}

static void add_one_offs(database *ledger, const char *namespace_name, int first, int count)
{
    for (int i = first; i < first + count; i++) {
        char group[32];
        snprintf(group, sizeof group, "%s/job/%d", namespace_name, i);
        run_history_add(ledger, group, &(sw_run){.end_s = i, .duration_s = 60});
    }
}

static void test_a_flood_of_jobs_costs_only_its_own_namespace(void **state)
{
    /* So many that the last one is followed by a sweep. */
    enum { QUIET = 50, EARLY = 1000, RUNS = 99 * 1024 };
    rig *r = *state;
    live_books books;
    scenario *s = open_books(r, &books);
    database *ledger = &books.ledger.db;
    sw_serve_heartbeat serve = {.publisher = 1};
    add_one_offs(ledger, "quiet", 0, QUIET);
    add_one_offs(ledger, "busy", QUIET, EARLY);
    assert_int_equal(publish_and_read(r, ledger, &serve, 0).groups, QUIET + EARLY);

    add_one_offs(ledger, "busy", QUIET + EARLY, RUNS - QUIET - EARLY);
    history_size left = publish_and_read(r, ledger, &serve, 0);
    assert_int_equal(left.quiet, QUIET);
    assert_int_equal(left.groups, HISTORY_GROUPS_MAX);
    static const char oldest_sql[] = "SELECT min(end_s) FROM runs WHERE group_name GLOB 'busy/*'";
    assert_near(database_number(ledger, database_select(ledger, oldest_sql)),
                QUIET + RUNS - HISTORY_GROUPS_MAX, 0);
    assert_near(database_number(ledger, database_select(ledger, "SELECT count(*) FROM runs")),
                HISTORY_GROUPS_MAX, 0);
    live_books_close(&books);
    scenario_free(s);
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        rig_test(test_holds_are_published_until_their_pods_start),
        rig_test(test_the_list_of_holds),
        rig_test(test_the_ledger_books_savings_and_start_up_energy),
        rig_test(test_run_times_outlast_every_restart),
        rig_test(test_history_is_bounded_and_only_changes_are_read),
        rig_test(test_a_flood_of_jobs_costs_only_its_own_namespace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
