/* `sunward serve` against a real Redis, with the test as the scheduler. */
#include <fcntl.h>
#include <stdlib.h>

#include "engine/result.h"
#include "ledger/ledger_file.h"
#include "ledger/restore.h"
#include "support/live_rig.h"
#include "support/two_sites.h"

#define PATIENT "1h"

static void write_scenario(rig *r, const char *yaml)
{
    scratch_write(r->dir, "scenario.yaml", yaml);
    scratch_write(r->dir, "trace.csv", ONE_POD);
}

static double site_figure(rig *r, const char *site, const char *key)
{
    return json_number_at(row_named(rig_status(r), "sites", site), key);
}

static double total(const cJSON *ledger, const char *key)
{
    return json_number_at(json_at(ledger, "totals"), key);
}

static const char *first_gap_reason(const cJSON *ledger)
{
    return json_text_at(cJSON_GetArrayItem(json_at(ledger, "gaps"), 0), "reason");
}

static void await_booked_to_now(rig *r)
{
    assert_eventually(rig_heartbeats(r).clock.speed > 0);
    sw_clock clock = rig_heartbeats(r).clock;
    double now_s = sw_clock_simulated_s(&clock, sw_wall_s());
    assert_eventually(rig_heartbeats(r).serve.booked_until_s > now_s);
}

enum { POD_COUNT = 60, NODE_COUNT = 3 };
static const char *const node_names[NODE_COUNT] = {"a-1", "a-2", "b-1"};

/* A run's stays, as given to the store and as the offline engine takes them. */
typedef struct {
    sw_clock clock; /* Tells seconds from the scenario's start. */
    run_stay stays[POD_COUNT];
    size_t count;
} script;

static double cpu_of(size_t pod)
{
    return 0.5 * (double)(1 + pod % 5);
}

static void play_start(rig *r, script *s, double wall_s)
{
    uint32_t pod = (uint32_t)s->count++;
    char name[32];
    snprintf(name, sizeof name, "team%u/p%u", pod % 2, pod);
    rig_put_stay(r, name, node_names[pod % NODE_COUNT], cpu_of(pod), wall_s, NULL);
    s->stays[pod] = (run_stay){.pod = pod,
                               .node = pod % NODE_COUNT,
                               .start_s = sw_clock_simulated_s(&s->clock, wall_s),
                               .end_s = 1e9};
}

static void play_end(rig *r, script *s, size_t pod, double wall_s)
{
    char name[32];
    snprintf(name, sizeof name, "team%zu/p%zu", pod % 2, pod);
    rig_end_stay(r, name, wall_s);
    s->stays[pod].end_s = sw_clock_simulated_s(&s->clock, wall_s);
}

/* Starts ten pods, of which five end at once, and ends the oldest that still runs. Call it only
 * while the watermark cannot move, so that no stay can be late however slow the machine is. */
static void play_round(rig *r, script *s)
{
    double wall_s = round(sw_wall_s() * 1e3) / 1e3;
    for (int i = 0; i < 10; i++) {
        play_start(r, s, wall_s + 0.013 * i);
        if (i % 2)
            play_end(r, s, s->count - 1, wall_s + 0.02 * i);
    }
    play_end(r, s, (s->count / 10 - 1) * 2, wall_s + 0.15);
}

static run_result book_offline(rig *r, const script *s, double duration_s)
{
    char trace_csv[4096] = TRACE_HEADER, yaml[1024];
    for (size_t i = 0, used = strlen(trace_csv); i < s->count; i++)
        used +=
            snprintf(trace_csv + used, sizeof trace_csv - used, "p%zu,0,1,%g,1,1\n", i, cpu_of(i));
    snprintf(yaml, sizeof yaml, TWO_SITES("%.0fs"), duration_s);
    scenario *offline = scratch_scenario(r->dir, yaml, trace_csv);
    run_result result;
    failure why;
    if (!result_from_history(offline, "live", s->stays, s->count, NULL, 0, false, &result, &why))
        fail_msg("%s", why.message);
    scenario_free(offline);
    return result;
}

/* A wall time is exact to about 2e-7 s, which the speed multiplies. */
#define assert_figure(row, key, want) assert_near(json_number_at(row, key), want, 1e-3)

static void assert_sites_match(const cJSON *ledger, const run_result *offline)
{
    for (size_t i = 0; i < 2; i++) {
        const cJSON *site = row_named(ledger, "sites", i ? "b" : "a");
        const run_totals *want = &offline->sites[i];
        assert_figure(site, "load_wh", want->load_wh);
        assert_figure(site, "generation_wh", want->generation_wh);
        assert_figure(site, "import_wh", want->import_wh);
        assert_figure(site, "export_wh", want->export_wh);
        assert_figure(site, "carbon_g", want->carbon_g);
        assert_near(json_number_at(site, "money"), want->money, 1e-7);
        assert_figure(site, "pods_wh", want->pods.energy_wh);
        assert_figure(site, "idle_carbon_g", want->idle.carbon_g);
        assert_figure(site, "load_wh",
                      json_number_at(site, "pods_wh") + json_number_at(site, "idle_wh") +
                          json_number_at(site, "other_wh"));
    }
    assert_near(total(ledger, "carbon_g"), offline->totals.carbon_g, 1e-3);
}

static void assert_ledger_matches_offline(rig *r, const script *s)
{
    const cJSON *ledger = rig_ledger(r, "site");
    assert_near(total(ledger, "pods"), s->count, 0);
    assert_near(total(ledger, "gaps"), 0, 0);
    run_result offline =
        book_offline(r, s, json_number_at(ledger, "booked_until_s") - TWO_SITES_START_S);
    assert_true(offline.totals.pods.carbon_g > 1);
    assert_sites_match(ledger, &offline);

    double team_wh[2] = {0};
    ledger = rig_ledger(r, "pod");
    for (size_t i = 0; i < offline.stay_count; i++) {
        const run_stay *want = &offline.stays[i];
        char name[32];
        snprintf(name, sizeof name, "p%u", want->pod);
        const cJSON *pod = row_named(ledger, "pods", name);
        assert_figure(pod, "energy_wh", want->usage.energy_wh);
        assert_figure(pod, "carbon_g", want->usage.carbon_g);
        assert_near(json_number_at(pod, "start_s"), TWO_SITES_START_S + want->start_s, 0.01);
        team_wh[want->pod % 2] += want->usage.energy_wh;
    }
    const cJSON *teams = json_at(rig_ledger(r, "namespace"), "namespaces");
    for (int i = 0; i < 2; i++)
        assert_figure(cJSON_GetArrayItem(teams, i), "energy_wh", team_wh[i]);
    result_release(&offline);
}

static void test_the_ledger_equals_an_offline_run_whatever_fails(void **state)
{
    rig *r = *state;
    write_scenario(r, TWO_SITES("30d"));
    script s = {.clock = {.wall_s = floor(sw_wall_s()), .speed = 3000}};
    r->options.keep_ended_s = 0;

    /* Redis is down at the start, so these are put before the clock is known. */
    redis_server_kill(&r->redis);
    rig_open_store(r);
    sw_store_lead(r->store);
    play_round(r, &s);
    rig_start_serve(r, s.clock.speed, s.clock.wall_s, PATIENT);
    assert_eventually(strstr(scratch_read(r->dir, "serve.log"), "waiting for Redis to start"));
    redis_server_start(&r->redis);
    await_booked_to_now(r);

    redis_server_kill(&r->redis);
    play_round(r, &s);
    redis_server_start(&r->redis);
    await_booked_to_now(r);

    /* Serve misses steps, and comes back with other flags to an emptied Redis. */
    background_stop(&r->serve, SIGKILL);
    redis_server_kill(&r->redis);
    play_round(r, &s);
    redis_server_start(&r->redis);
    rig_await_published(r);
    redis_do(&r->redis, "FLUSHALL");
    rig_start_serve(r, 1, sw_wall_s(), PATIENT);
    await_booked_to_now(r);
    assert_contains(scratch_read(r->dir, "serve.log"), "the ledger's clock overrides");

    /* The scheduler is left with the running pods alone, and all agree on those. */
    assert_eventually(sw_store_check(r->store).stays == 12);
    assert_eventually(rig_heartbeats(r).serve.running_pods == 12);
    assert_near(sw_cluster_clock(r->cluster).speed, 3000, 0);
    assert_int_equal(sw_store_check(r->store).fresh_sites, 2);
    await_booked_to_now(r);
    assert_int_equal(background_stop(&r->serve, SIGTERM), 0);
    assert_ledger_matches_offline(r, &s);
}

static void test_steps_wait_for_the_watermark_and_the_charge_is_projected(void **state)
{
    rig *r = *state;
    write_scenario(r, TWO_SITES("1d"));
    double start_wall_s = floor(sw_wall_s()) - 3600;
    rig_start_serve(r, 1, start_wall_s, PATIENT);
    assert_eventually(fabs(site_figure(r, "a", "stored_wh") - (100 + 50)) < 1e-3);
    assert_near(site_figure(r, "a", "time_s"), TWO_SITES_START_S + 3600, 0);
    assert_near(rig_heartbeats(r).serve.booked_until_s, TWO_SITES_START_S, 0);

    /* An hour late, it turns out that a pod drew 80 W all along. */
    rig_open_store(r);
    rig_put_stay(r, "n/late", "a-1", 8, start_wall_s, NULL);
    sw_store_lead(r->store);
    assert_eventually(rig_heartbeats(r).serve.booked_until_s == TWO_SITES_START_S + 3600);
    redis_do(&r->redis, "FLUSHALL");
    assert_eventually(fabs(site_figure(r, "a", "stored_wh") - (100 - 30)) < 1e-3);
    assert_eventually(site_figure(r, "a", "pods") == 1);
    const cJSON *site = row_named(r->answer, "sites", "a");
    assert_figure(site, "load_w", 330);
    assert_figure(site, "nodes", 2);
    assert_true(cJSON_IsTrue(json_at(site, "fresh")));
    assert_contains(scratch_run(r->dir, "status", "--redis", r->redis.address).out, "330");

    assert_int_equal(background_stop(&r->serve, SIGINT), 0);
    assert_contains(scratch_read(r->dir, "serve.log"), "Pods: 1. Gaps: 0.");
}

static void test_a_future_start_publishes_the_first_step(void **state)
{
    rig *r = *state;
    write_scenario(r, TWO_SITES("1h"));
    double start_wall_s = sw_wall_s() + 3600.5;
    rig_start_serve(r, 600, start_wall_s, "1ms");
    assert_eventually(site_figure(r, "a", "time_s") == TWO_SITES_START_S);
    assert_near(rig_heartbeats(r).clock.wall_s, start_wall_s, 1e-5);
    assert_int_equal(background_stop(&r->serve, SIGTERM), 0);
    assert_near(total(rig_ledger(r, "site"), "load_wh"), 0, 0);
}

static void test_an_outage_of_redis_gets_more_patience_than_a_silent_scheduler(void **state)
{
    rig *r = *state;
    write_scenario(r, TWO_SITES("65m"));
    redis_server_kill(&r->redis);
    double began_wall_s = sw_wall_s();
    rig_start_serve(r, 1e5, began_wall_s, "300ms");
    assert_int_equal(background_stop(&r->serve, 0), 0);
    assert_true(sw_wall_s() - began_wall_s >= 10 * 0.3);
    assert_contains(scratch_read(r->dir, "serve.log"), "Gaps: 1.");
}

static void test_without_a_scheduler_it_marks_one_gap_and_finishes(void **state)
{
    rig *r = *state;
    write_scenario(r, TWO_SITES("65m"));
    for (int run = 0; run < 2; run++) {
        rig_start_serve(r, 1e5, sw_wall_s(), "50ms");
        assert_int_equal(background_stop(&r->serve, 0), 0);
        assert_contains(scratch_read(r->dir, "serve.log"), "Gaps: 1.");
        const cJSON *ledger = rig_ledger(r, "site");
        assert_near(total(ledger, "load_wh"), 350 * 65 / 60.0, 1e-9);
        assert_near(total(ledger, "gap_s"), 65 * 60, 0);
        assert_string_equal(first_gap_reason(ledger), "no_scheduler");
    }
    assert_false(scratch_has(r->dir, "ledger.db-wal"));
}

static void test_pods_that_vanish_with_the_scheduler_and_redis_are_closed(void **state)
{
    rig *r = *state;
    write_scenario(r, TWO_SITES("30d"));
    double start_wall_s = sw_wall_s();
    rig_start_serve(r, 3000, start_wall_s, PATIENT);
    rig_open_store(r);
    rig_put_stay(r, "n/stays", "a-1", 1, start_wall_s + 0.001, &sample_decision);
    rig_put_stay(r, "n/vanishes", "b-1", 1, start_wall_s + 0.001, NULL);
    sw_store_lead(r->store);
    await_booked_to_now(r);

    rig_open_store(r);
    redis_do(&r->redis, "FLUSHALL");
    rig_put_stay(r, "n/stays", "a-1", 1, sw_wall_s(), NULL);
    sw_store_lead(r->store);
    assert_eventually(rig_heartbeats(r).serve.running_pods == 1);
    assert_int_equal(background_stop(&r->serve, SIGTERM), 0);

    const cJSON *ledger = rig_ledger(r, "pod");
    assert_near(total(ledger, "pods"), 2, 0);
    assert_string_equal(first_gap_reason(ledger), "ends_estimated");
    assert_true(cJSON_IsTrue(json_at(row_named(ledger, "pods", "vanishes"), "end_estimated")));
    assert_null(json_at(row_named(ledger, "pods", "stays"), "end_s"));
    assert_near(json_number_at(row_named(ledger, "pods", "stays"), "start_s"),
                TWO_SITES_START_S + 3, 0.01);
}

static void test_dropped_stays_are_a_gap(void **state)
{
    rig *r = *state;
    write_scenario(r, TWO_SITES("1h"));
    double start_wall_s = sw_wall_s() - 7200;
    r->options.ended_stays_max = 1;
    rig_open_store(r);
    for (int i = 0; i < 2; i++) {
        rig_put_stay(r, i ? "n/kept" : "n/dropped", "b-1", 1, start_wall_s, NULL);
        rig_end_stay(r, i ? "n/kept" : "n/dropped", start_wall_s + 60);
    }
    sw_store_lead(r->store);
    rig_start_serve(r, 1, start_wall_s, PATIENT);
    assert_int_equal(background_stop(&r->serve, 0), 0);
    assert_string_equal(first_gap_reason(rig_ledger(r, "pod")), "stays_dropped");
    assert_near(total(r->answer, "pods"), 1, 0);
}

static void test_the_schedulers_nodes_are_booked(void **state)
{
    rig *r = *state;
    write_scenario(r, TWO_SITES("1h"));
    double start_wall_s = floor(sw_wall_s()) - 7200;
    rig_open_store(r);
    rig_put_node(r, "a-1", NULL, NULL, 10);        /* Unlabelled: stays as the scenario has it. */
    rig_put_node(r, "a-2", "b", "box", 10);        /* Is really at the other site. */
    rig_put_node(r, "new", "b", "unheard-of", 64); /* Gets an estimated curve. */
    rig_put_node(r, "far", "elsewhere", "box", 10);
    rig_put_stay(r, "n/moved", "a-2", 5, start_wall_s, NULL);
    rig_put_stay(r, "n/unmetered", "far", 5, start_wall_s, NULL);
    sw_store_lead(r->store);
    rig_start_serve(r, 1, start_wall_s, PATIENT);
    assert_int_equal(background_stop(&r->serve, 0), 0);

    const cJSON *ledger = rig_ledger(r, "site");
    assert_figure(row_named(ledger, "sites", "a"), "load_wh", 150);
    assert_figure(row_named(ledger, "sites", "b"), "load_wh",
                  250 + sw_model_estimate(64, 64).curve.watts[0]);
    assert_near(total(ledger, "pods"), 2, 0);
    assert_null(json_at(row_named(rig_ledger(r, "pod"), "pods", "unmetered"), "site"));
}

static void test_whole_models_are_published_and_shadow_mode_is_recorded(void **state)
{
    rig *r = *state;
    scratch_write(r->dir, "scenario.yaml",
                  "start: 2024-06-01\nduration: 1d\nnodeTypes:\n"
                  "  box: {cpu: 10, memory: 64Gi, watts: [100, 200],\n"
                  "        wattsByInletC: {20: [100, 200], 30: [120, 220]}}\n"
                  "sites:\n- {name: a, autoscaled: true, inletC: 25, grid: {carbon: 500}}\n"
                  "- {name: b, grid: {carbon: 100}}\n");
    double start_wall_s = floor(sw_wall_s()) - 3600;
    r->options.role = SW_STORE_SHADOW;
    rig_open_store(r);
    rig_put_node(r, "a-1", "a", "box", 10);
    rig_put_node(r, "b-1", "b", "box", 10);
    rig_put_stay(r, "n/before", "a-1", 1, start_wall_s - 1, NULL);
    rig_put_stay(r, "n/watched", "a-1", 4, start_wall_s + 1800, NULL);
    sw_store_lead(r->store);
    rig_start_serve(r, 1, start_wall_s, PATIENT);
    assert_eventually(rig_heartbeats(r).serve.booked_until_s >= TWO_SITES_START_S + 3600);

    const cJSON *status = rig_status(r), *site = row_named(status, "sites", "a");
    assert_true(cJSON_IsTrue(json_at(json_at(status, "scheduler"), "shadow")));
    assert_true(cJSON_IsTrue(json_at(site, "autoscaled")));
    assert_figure(site, "load_w", 110 + 50);

    const cJSON *report = rig_ask(r, "report", "--ledger", scratch_path(r->dir, "ledger.db"),
                                  "--to", "2024-06-01T01:00Z");
    const cJSON *saving = cJSON_GetArrayItem(json_at(report, "savings"), 0);
    assert_string_equal(json_text_at(saving, "kind"), "potential");
    assert_figure(saving, "saved_carbon_g", 20 * 0.4);
    assert_int_equal(background_stop(&r->serve, SIGTERM), 0);
}

static double saved_until_wall_s(rig *r)
{
    return rig_heartbeats(r).serve.saved_until_wall_s;
}

static void test_a_restored_ledger_marks_what_it_has_missed(void **state)
{
    rig *r = *state;
    write_scenario(r, TWO_SITES("30d"));
    rig_open_store(r);
    sw_store_lead(r->store);
    rig_put_stay(r, "n/kept", "a-1", 1, sw_wall_s(), NULL);
    rig_start_serve(r, 6000, sw_wall_s(), PATIENT);
    await_booked_to_now(r);
    const char *ledger = scratch_path(r->dir, "ledger.db"), *copy = scratch_path(r->dir, "copy");
    assert_int_equal(scratch_run(r->dir, "backup", "--ledger", ledger).exit_status, 0);
    assert_int_equal(rename(scratch_path(r->dir, ".stdout"), copy), 0);

    rig_put_stay(r, "n/lost", "a-1", 1, sw_wall_s(), NULL);
    rig_end_stay(r, "n/lost", sw_wall_s());
    double ended_wall_s = sw_wall_s();
    assert_eventually(saved_until_wall_s(r) > ended_wall_s);
    double until_s;
    failure why;
    assert_true(restore_read(open(copy, O_RDONLY), ledger, RESTORE_AT_NEXT_START, &until_s, &why));
    assert_int_equal(background_stop(&r->serve, SIGTERM), 0);
    assert_near(total(rig_ledger(r, "site"), "gaps"), 0, 0);

    rig_start_serve(r, 6000, 1, PATIENT);
    await_booked_to_now(r);
    assert_contains(scratch_read(r->dir, "serve.log"), "the restored backup has replaced");
    assert_string_equal(first_gap_reason(rig_ledger(r, "site")), "restored");
}

/* A commit takes a few pages of the log, so the reader soon stands in the way. */
static void test_serve_waits_for_a_stalled_reader_and_then_catches_up(void **state)
{
    rig *r = *state;
    write_scenario(r, TWO_SITES("300d"));
    rig_open_store(r);
    sw_store_lead(r->store);
    r->volume_size = "4Mi";
    rig_start_serve(r, 30000, sw_wall_s(), PATIENT);
    await_booked_to_now(r);
    database reader;
    failure why;
    assert_true(ledger_file_read(&reader, scratch_path(r->dir, "ledger.db"), &why));
    assert_eventually(strstr(scratch_read(r->dir, "serve.log"), "booking waits"));

    rig_put_stay(r, "n/meanwhile", "a-1", 1, sw_wall_s(), NULL);
    double waited_until_wall_s = sw_wall_s() + 1, put_wall_s = sw_wall_s();
    assert_eventually(rig_heartbeats(r).serve.wall_s > waited_until_wall_s);
    assert_true(saved_until_wall_s(r) < put_wall_s);
    database_close(&reader);
    await_booked_to_now(r);
    assert_near(total(rig_ledger(r, "site"), "pods"), 1, 0);
    assert_near(total(r->answer, "gaps"), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(test_the_ledger_equals_an_offline_run_whatever_fails),
        rig_test(test_steps_wait_for_the_watermark_and_the_charge_is_projected),
        rig_test(test_a_future_start_publishes_the_first_step),
        rig_test(test_an_outage_of_redis_gets_more_patience_than_a_silent_scheduler),
        rig_test(test_without_a_scheduler_it_marks_one_gap_and_finishes),
        rig_test(test_pods_that_vanish_with_the_scheduler_and_redis_are_closed),
        rig_test(test_whole_models_are_published_and_shadow_mode_is_recorded),
        rig_test(test_a_restored_ledger_marks_what_it_has_missed),
        rig_test(test_serve_waits_for_a_stalled_reader_and_then_catches_up),
        rig_test(test_dropped_stays_are_a_gap),
        rig_test(test_the_schedulers_nodes_are_booked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
