#include <stdlib.h>
#include <string.h>

#include <cjson/cJSON.h>

#include "base/memory.h"
#include "replay/fake_api.h"
#include "support/check.h"
#include "support/scratch.h"

/* At this speed a run takes three seconds, and the short pods are due to end in its first tenth. */
#define SPEED "1200"
enum { POD_COUNT = 4, SHORT_POD_COUNT = 3, DURATION_S = 3600 };

static const char scenario_yaml[] = "version: 1\n"
                                    "name: tiny\n"
                                    "start: 2024-06-01T00:00:00Z\n"
                                    "duration: 1h\n"
                                    "step: 10m\n"
                                    "nodeTypes: {box: {cpu: 8, memory: 8Gi, watts: [100, 180]}}\n"
                                    "sites: [{name: A, nodes: {box: 2}, grid: {carbon: 100}}]\n"
                                    "workload: {file: trace.csv}\n";
static const char trace_csv[] = "name,arrival_s,duration_s,cpu,memory_gib,utilization\n"
                                "first,0,240,1,1,1\n"
                                "=Odd name,0,240,1,1,1\n"
                                "later,120,240,2,1,0.5\n"
                                "long,120,7200,4,1,1\n";

static command_outcome replay_trace(scratch *dir, const char *trace_text, fake_faults faults,
                                    fake_tally *tally, const char *const *flags)
{
    scratch_write(dir, "trace.csv", trace_text);
    fake_api *server = fake_api_start(faults);
    const char *arguments[32] = {"replay",   scratch_write(dir, "scenario.yaml", scenario_yaml),
                                 "--server", fake_api_url(server),
                                 "--speed",  SPEED,
                                 "--out",    scratch_path(dir, "out")};
    for (size_t count = 8; *flags; flags++)
        arguments[count++] = *flags;
    command_outcome outcome = scratch_run_list(dir, arguments);
    *tally = fake_api_stop(server);
    return outcome;
}

static command_outcome replay(scratch *dir, fake_faults faults, fake_tally *tally,
                              const char *const *flags)
{
    return replay_trace(dir, trace_csv, faults, tally, flags);
}

#define FLAGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static double figure(scratch *dir, const char *run, const char *key)
{
    cJSON *summary = cJSON_Parse(scratch_read(dir, "out/summary.json"));
    const cJSON *figures = cJSON_GetObjectItem(cJSON_GetObjectItem(summary, "policies"), run);
    double value = cJSON_GetNumberValue(cJSON_GetObjectItem(figures, key));
    cJSON_Delete(summary);
    return value;
}

/* Returns what the pod adds to the load, at 10 W for each core that it uses. */
static double check_stay(const char *csv, const char *name, double arrival_s, double duration_s,
                         double used_cpu)
{
    char *row = must_format("%s,a-2,", name);
    assert_contains(csv, row);
    char *rest;
    double start_s = strtod(strstr(csv, row) + strlen(row), &rest), end_s = strtod(rest + 1, NULL);
    free(row);
    assert_true(start_s >= arrival_s);
    assert_true(end_s - start_s >= duration_s - 0.01);
    assert_int_equal(end_s < DURATION_S, duration_s < DURATION_S);
    return 10 * used_cpu * (fmin(end_s, DURATION_S) - start_s) / 3600;
}

static void check_run(scratch *dir, const char *name, command_outcome outcome, fake_tally tally)
{
    if (outcome.exit_status != 0)
        fail_msg("%s: %s", name, outcome.err);
    assert_true(tally.pods_deleted_by_name >= SHORT_POD_COUNT);
    assert_int_equal(tally.pods_created - tally.pods_deleted_by_name, POD_COUNT - SHORT_POD_COUNT);
    assert_int_equal(tally.objects_left, 0);
    assert_contains(outcome.out, "arrival to bound        4");
    assert_contains(outcome.out, "end to deleted          3");

    char *path = must_format("out/%s/pods.csv", name);
    const char *csv = scratch_read(dir, path);
    free(path);
    double pods_wh = check_stay(csv, "first", 0, 240, 1) + check_stay(csv, "=Odd name", 0, 240, 1) +
                     check_stay(csv, "later", 120, 240, 1) + check_stay(csv, "long", 120, 7200, 4);
    assert_near(figure(dir, name, "load_wh"), 200 + pods_wh, 0.01);
    assert_near(figure(dir, name, "pods_started"), POD_COUNT, 0);
}

static void test_replays_through_faults_and_compares_the_runs(void **state)
{
    static const struct {
        const char *name;
        fake_faults faults;
    } rows[] = {
        {"healthy", {0}},
        {"rough", {.busy = true, .loses_answers = true, .breaks_watches = true}},
        {"expiring", {.expires_watches = true}},
    };
    scratch *dir = *state;
    fake_tally tally;
    double load_wh[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        command_outcome outcome =
            replay(dir, rows[i].faults, &tally, FLAGS("--add", "--name", rows[i].name));
        check_run(dir, rows[i].name, outcome, tally);
        load_wh[i] = figure(dir, rows[i].name, "load_wh");
    }
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_near(figure(dir, rows[i].name, "load_wh"), load_wh[i], 0.001);

    command_outcome other =
        replay(dir, (fake_faults){0}, &tally, FLAGS("--add", "--set", "seed=9"));
    assert_int_equal(other.exit_status, 2);
    assert_contains(other.err, "--add needs replays of the same scenario");

    /* Release 0.1.0's results are read too, and so the cut file is found. */
    char *summary = must_strdup(scratch_read(dir, "out/summary.json"));
    char *version = strstr(summary, "\"" SW_VERSION "\"");
    assert_non_null(version);
    char *older = must_format("%.*s\"0.1.0%s", (int)(version - summary), summary,
                              version + 1 + strlen(SW_VERSION));
    scratch_write(dir, "out/summary.json", older);
    free(older);
    free(summary);
    scratch_write(dir, "out/rough/pods.csv", "name,node,start_s,end_s\nfirst,a-1,0,240\n");
    command_outcome cut = replay(dir, (fake_faults){0}, &tally, FLAGS("--add"));
    assert_int_equal(cut.exit_status, 2);
    assert_contains(cut.err, "rough/pods.csv: must have a row for each of 4 pods");
}

/* Reads the two numbers after the start of a row. */
static void read_times(const char *csv, const char *row, double *first_s, double *second_s)
{
    assert_contains(csv, row);
    char *rest;
    *first_s = strtod(strstr(csv, row) + strlen(row), &rest);
    *second_s = strtod(rest + 1, NULL);
}

static void test_pods_wait_for_their_node_to_wake(void **state)
{
    scratch *dir = *state;
    fake_tally tally;
    const char *sleep = "nodeTypes.box.sleep={watts: 10, after: 10m, wake: 2m}";
    command_outcome outcome =
        replay(dir, (fake_faults){.sleeps = true}, &tally, FLAGS("--set", sleep));
    assert_string_equal(outcome.exit_status ? outcome.err : "", "");
    const char *nodes = scratch_read(dir, "out/live/nodes.csv");
    assert_contains(nodes, "a-1,0,asleep\n");
    double waking_s, awake_s, start_s, end_s, unused;
    read_times(strstr(nodes, "a-2,0,asleep\n"), "\na-2,", &waking_s, &unused);
    read_times(strstr(nodes, "waking\n"), "\na-2,", &awake_s, &unused);
    assert_true(waking_s >= 120 && awake_s >= waking_s);

    const char *csv = scratch_read(dir, "out/live/pods.csv");
    read_times(csv, "first,a-2,", &start_s, &end_s);
    assert_true(start_s >= awake_s);
    double pods_wh = check_stay(csv, "first", 0, 240, 1) + check_stay(csv, "=Odd name", 0, 240, 1) +
                     check_stay(csv, "later", 120, 240, 1) + check_stay(csv, "long", 120, 7200, 4);
    double load_wh = 10 + (10 * waking_s + 100 * (DURATION_S - waking_s)) / 3600 + pods_wh;
    assert_near(figure(dir, "live", "load_wh"), load_wh, 0.01);

    outcome = replay(dir, (fake_faults){0}, &tally, FLAGS("--set", sleep, "--add", "--name", "on"));
    assert_int_equal(outcome.exit_status, 0);
    assert_near(figure(dir, "live", "load_wh"), load_wh, 0.01);
}

static void test_an_evicted_pod_is_made_again_and_keeps_its_end(void **state)
{
    scratch *dir = *state;
    fake_tally tally;
    command_outcome outcome =
        replay(dir, (fake_faults){.evicts = true}, &tally,
               FLAGS("--set", "workload.movable=true", "--set", "workload.moveTime=5m"));
    assert_string_equal(outcome.exit_status ? outcome.err : "", "");
    assert_null(strstr(outcome.out, "something else deleted"));
    assert_int_equal(tally.pods_created, POD_COUNT + 1);
    assert_int_equal(tally.objects_left, 0);
    assert_near(figure(dir, "live", "pods_started"), POD_COUNT, 0);

    const char *csv = scratch_read(dir, "out/live/pods.csv");
    double start_s, left_s, moved_s, end_s;
    read_times(csv, "long,a-2,", &start_s, &left_s);
    read_times(csv, "long,a-1,", &moved_s, &end_s);
    assert_true(left_s >= start_s + 300 && left_s < DURATION_S);
    assert_true(moved_s >= start_s);
    assert_near(end_s, start_s + 7200, 0.01);
}

#define JOB_HEADER                                                                             \
    "name,arrival_s,duration_s,cpu,memory_gib,utilization,pods,max_delay_s,pausable,resume_s," \
    "max_scale,scale_efficiency\n"

typedef struct {
    double start_s, end_s;
} times;

/* Of each stay of a pod, and returns their number. */
static size_t read_stays(const char *csv, const char *pod, times *out, size_t capacity)
{
    char *row = must_format("\n%s,a-2,", pod);
    size_t count = 0;
    for (const char *at = csv; count < capacity && (at = strstr(at, row)); at++, count++)
        read_times(at, row, &out[count].start_s, &out[count].end_s);
    free(row);
    return count;
}

static void test_a_job_ends_when_its_stretches_add_up_to_its_work(void **state)
{
    static const char jobs[] = JOB_HEADER "Big gang,0,1200,1,1,1,2,7200,true,60,2,0.5\n"
                                          "plain,0,300,1,1,1,2\nlone,0,240,1,1,1\n";
    static const struct {
        const char *name;
        fake_faults faults;
    } rows[] = {
        {"healthy", {.scales = "01021"}},
        {"rough", {.scales = "01021", .busy = true, .loses_answers = true, .breaks_watches = true}},
        {"expiring", {.scales = "01021", .expires_watches = true}},
    };
    scratch *dir = *state;
    double core_hours[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        fake_tally tally;
        const char *name = rows[i].name;
        command_outcome outcome = replay_trace(dir, jobs, rows[i].faults, &tally,
                                               FLAGS("--add", "--name", name, "--speed", "900"));
        assert_string_equal(outcome.exit_status ? outcome.err : "", "");
        assert_contains(outcome.out, "Jobs: 2 of 2 done");
        assert_int_equal(tally.objects_left, 0);
        assert_near(figure(dir, name, "pods_started"), 5, 0);
        core_hours[i] = figure(dir, name, "core_hours");
        if (i == 0)
            assert_int_equal(tally.pods_succeeded, 4);
    }
    /* Read back for --add, each pod of a stretch still counts. */
    assert_near(figure(dir, "healthy", "core_hours"), core_hours[0], 1e-4);

    const char *csv = scratch_read(dir, "out/healthy/pods.csv");
    times first[4] = {0}, second[4] = {0}, extra[4] = {0};
    assert_int_equal(read_stays(csv, "plain-1", first, 4), 1);
    assert_near(first[0].end_s - first[0].start_s, 300, 0.01);
    assert_int_equal(read_stays(csv, "Big gang-0", first, 4), 3);
    assert_int_equal(read_stays(csv, "Big gang-1", second, 4), 3);
    assert_int_equal(read_stays(csv, "Big gang-3", extra, 4), 1);
    assert_memory_equal(first, second, sizeof first);
    assert_memory_equal(&first[1], extra, sizeof *extra);
    assert_true(first[0].start_s >= 900 * FAKE_TURN_S && first[1].start_s > first[0].end_s);

    double done_s = (first[0].end_s - first[0].start_s) +
                    1.5 * (first[1].end_s - first[1].start_s - 60) +
                    (first[2].end_s - first[2].start_s - 60);
    assert_near(done_s, 1200, 0.01);
}

static void test_a_job_that_cannot_run_whole_makes_no_progress(void **state)
{
    static const struct {
        fake_faults faults;
        double pods_started;
    } rows[] = {{{.scales = "1", .withholds_a_rank = true}, 1}, {{.scales = "10"}, 3}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        fake_tally tally;
        command_outcome outcome =
            replay_trace(*state, JOB_HEADER "gang,0,2400,1,1,1,2,600,true\nlone,0,240,1,1,1\n",
                         rows[i].faults, &tally, FLAGS("--name", "live"));
        assert_contains(outcome.out, "Jobs: 0 of 1 done");
        assert_int_equal(tally.pods_succeeded, 0);
        assert_near(figure(*state, "live", "pods_started"), rows[i].pods_started, 0);
        assert_near(figure(*state, "live", "deadlines_missed"), 1, 0);
    }
}

static void test_jobs_say_which_part_of_the_cluster_is_missing(void **state)
{
    static const struct {
        fake_faults faults;
        const char *message;
    } rows[] = {
        {{.has_no_job_controller = true}, "is kube-controller-manager running?"},
        {{0}, "is sunward-controller running, with --jobs?"},
        {{.scales = "1", .has_no_scheduler = true}, "is a scheduler named \"sunward\" running?"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        fake_tally tally;
        command_outcome outcome = replay_trace(*state, JOB_HEADER "j,0,600,1,1,1,1,600,true\n",
                                               rows[i].faults, &tally, FLAGS("--speed", "900"));
        assert_contains(outcome.err, rows[i].message);
        assert_int_equal(outcome.exit_status, 1);
        assert_int_equal(tally.objects_left, 0);
    }
}

static void test_an_autoscaled_node_is_booked_only_around_its_pods(void **state)
{
    scratch *dir = *state;
    fake_tally tally;
    command_outcome outcome =
        replay_trace(dir, JOB_HEADER "gang,1200,300,1,1,1,2\nlone,1200,300,1,1,1\n",
                     (fake_faults){0}, &tally, FLAGS("--set", "sites.0.autoscaled=true"));
    assert_string_equal(outcome.exit_status ? outcome.err : "", "");
    const char *nodes = scratch_read(dir, "out/live/nodes.csv");
    double unused_gone_s, gone_s, added_s, ready_s, removed_s, unused;
    read_times(nodes, "\na-1,", &unused_gone_s, &unused);
    read_times(nodes, "\na-2,", &gone_s, &unused);
    read_times(strstr(nodes, "\na-2,") + 1, "\na-2,", &added_s, &unused);
    read_times(strstr(nodes, "waking\n"), "\na-2,", &ready_s, &unused);
    read_times(strstr(nodes, "awake\n"), "\na-2,", &removed_s, &unused);

    times gang = {0}, lone = {0};
    const char *csv = scratch_read(dir, "out/live/pods.csv");
    read_stays(csv, "gang-0", &gang, 1);
    read_stays(csv, "lone", &lone, 1);
    assert_true(gone_s >= 600 && added_s >= 1200 && ready_s >= added_s + 120 - 0.01);
    assert_true(gang.start_s >= ready_s && lone.start_s >= ready_s);
    assert_true(removed_s >= fmax(gang.end_s, lone.end_s) + 600 - 0.1);
    double idle_s = unused_gone_s + gone_s + removed_s - added_s;
    double core_s = 2 * (gang.end_s - gang.start_s) + lone.end_s - lone.start_s;
    assert_near(figure(dir, "live", "load_wh"), (100 * idle_s + 10 * core_s) / 3600, 0.01);
}

static void test_a_failed_replay_says_why_and_leaves_nothing(void **state)
{
    static const struct {
        fake_faults faults;
        const char *message;
    } rows[] = {
        {{.has_no_scheduler = true}, "is a scheduler named \"other\" running?"},
        {{.fails_a_node = true}, "node a-2 stopped being ready"},
        {{.forbids_pods = true}, "POST /api/v1/namespaces/default/pods with 403: exceeded quota"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        fake_tally tally;
        command_outcome outcome =
            replay(*state, rows[i].faults, &tally, FLAGS("--scheduler-name", "other"));
        assert_contains(outcome.err, rows[i].message);
        assert_int_equal(outcome.exit_status, 1);
        assert_int_equal(tally.objects_left, 0);
        assert_false(scratch_has(*state, "out"));
    }
}

static void test_bad_usage_creates_nothing(void **state)
{
    scratch *dir = *state;
    const struct {
        const char *flag, *value, *message;
    } rows[] = {
        {"--server", "127.0.0.1", "--server takes a URL"},
        {"--token-file", scratch_write(dir, "token", "secret\n"), "--server needs https://"},
        {"--ca-file", scratch_path(dir, "absent"), "cannot read the certificate"},
        {"--policy", "greenest", "greenest"},
        {"--name", "../up", "--name takes"},
        {"--scheduler-name", "My Scheduler", "--scheduler-name takes"},
        {"--start-at", "60", "the scenario is over"},
        {"--out", scratch_path(dir, "token/out"), "cannot write there"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        fake_tally tally;
        command_outcome outcome =
            replay(dir, (fake_faults){0}, &tally, FLAGS(rows[i].flag, rows[i].value));
        assert_contains(outcome.err, rows[i].message);
        assert_int_equal(outcome.exit_status, 2);
        assert_int_equal(tally.pods_created, 0);
    }
    assert_contains(scratch_run(dir, "replay").err, "--server is missing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_replays_through_faults_and_compares_the_runs),
        scratch_test(test_pods_wait_for_their_node_to_wake),
        scratch_test(test_an_evicted_pod_is_made_again_and_keeps_its_end),
        scratch_test(test_a_job_ends_when_its_stretches_add_up_to_its_work),
        scratch_test(test_a_job_that_cannot_run_whole_makes_no_progress),
        scratch_test(test_jobs_say_which_part_of_the_cluster_is_missing),
        scratch_test(test_an_autoscaled_node_is_booked_only_around_its_pods),
        scratch_test(test_a_failed_replay_says_why_and_leaves_nothing),
        scratch_test(test_bad_usage_creates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
