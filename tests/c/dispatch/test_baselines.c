#include <stdio.h>
#include <stdlib.h>

#include "support/random.h"
#include "support/runs.h"

/* Each node has 2 cores, which draw 10 W each. */
#define CLUSTER(duration, nodes, site, more)                                      \
    "version: 1\nstart: 2024-06-01T00:00:00Z\nstep: 1h\nduration: " duration "\n" \
    "nodeTypes: {box: {cpu: 2, memory: 4Gi, watts: [0, 20]}}\n"                   \
    "series: {sun: {file: sun.csv, column: a}}\nworkload: {file: trace.csv}\n"    \
    "sites: [{name: a, nodes: {box: " nodes "}, " site "}]\n" more
#define SUNNY(nodes, more) CLUSTER("8h", nodes, "solar: {peakW: 1000, series: 1}", more)
#define DAWN(site) CLUSTER("8h", "2", "solar: {peakW: 10, series: sun}" site, "")
#define PODS "name,arrival_s,duration_s,estimate_s,cpu,memory_gib,utilization,deadline_s\n"
#define FOUR_PODS                                                         \
    PODS "a,0,3600,60,1,1,1,\nb,0,3600,3600,1,1,1,\nc,0,3600,60,1,1,1,\n" \
         "d,0,3600,9000,1,1,1,\n"

/* Nothing in the first hour, then one peak, then two, and from hour 4 nothing again. */
static void write_sun(scratch *dir, int later_sun)
{
    char *csv = must_format("time,a\n2024-06-01T00:00:00Z,0\n2024-06-01T01:00:00Z,1\n"
                            "2024-06-01T02:00:00Z,2\n2024-06-01T03:00:00Z,2\n"
                            "2024-06-01T04:00:00Z,%d\n2024-06-01T05:00:00Z,%d\n"
                            "2024-06-01T06:00:00Z,0\n2024-06-01T07:00:00Z,0\n",
                            later_sun, later_sun);
    scratch_write(dir, "sun.csv", csv);
    free(csv);
}

static void test_rules(void **state)
{
    /* Each stay is the pod, its node from 1, and the hour of its start. */
    static const struct {
        const char *name, *policy, *yaml, *pods, *stays;
        size_t ejected;
        double ejected_hours;
    } rows[] = {
        {"in turn", "rr", SUNNY("3", ""), FOUR_PODS, "a1@0 b2@0 c3@0 d1@0 ", 0, 0},
        {"first fit", "ff", SUNNY("3", ""), FOUR_PODS, "a1@0 b1@0 c2@0 d2@0 ", 0, 0},
        {"by estimate", "rr-lpt", SUNNY("3", ""), FOUR_PODS, "d1@0 b2@0 a3@0 c1@0 ", 0, 0},
        {"by estimate", "ff-lpt", SUNNY("3", ""), FOUR_PODS, "d1@0 b1@0 a2@0 c2@0 ", 0, 0},
        {"the paper's", "rr-classes", SUNNY("5", ""), FOUR_PODS, "a1@0 b2@0 c1@0 d3@0 ", 0, 0},
        {"three nodes", "rr-classes", SUNNY("3", ""), FOUR_PODS, "a1@0 b2@0 c1@0 d3@0 ", 0, 0},
        {"one node", "rr-classes", SUNNY("1", ""), FOUR_PODS, "a1@0 b1@0 c1@1 d1@1 ", 0, 0},
        {"other classes", "rr-classes", SUNNY("5", "baselines: {shortShare: 0.4, longAbove: 3h}"),
         FOUR_PODS, "a1@0 b3@0 c2@0 d3@0 ", 0, 0},
        {"waits for sun", "ff", DAWN(""), FOUR_PODS, "a1@1 b1@2 c1@2 d1@3 ", 0, 0},
        {"other load comes first", "ff", DAWN(", otherLoadW: 5"), FOUR_PODS, "a1@2 b1@3 ", 0, 0},
        {"with the PUE", "ff", DAWN(", pue: 1.5"), FOUR_PODS, "a1@2 b1@3 ", 0, 0},
        {"wind and charge are not sun", "ff",
         DAWN(", wind: {peakW: 99, series: 1}, battery: {capacityWh: 999}"), FOUR_PODS,
         "a1@1 b1@2 c1@2 d1@3 ", 0, 0},
        {"needs no sun", "ff2", DAWN(""), FOUR_PODS, "a1@0 b1@0 c2@0 d2@0 ", 0, 0},
        {"runs on after dark", "ff", DAWN(""), PODS "a,0,20000,60,1,1,1,\n", "a1@1 ", 0, 0},
        {"a small pod passes", "ff", DAWN(""), PODS "a,0,60,60,2,1,1,\nb,0,60,60,1,1,1,\n",
         "b1@1 a1@2 ", 0, 0},
        {"a later long pod goes first", "ff-lpt", SUNNY("1", ""),
         PODS "a,0,3600,1,2,1,1,\nb,1,3600,1,2,1,1,\nc,2,3600,9,2,1,1,\n", "a1@0 c1@1 b1@2 ", 0, 0},
        {"out of its window", "ff", SUNNY("1", "baselines: {window: 3h}"), FOUR_PODS,
         "a1@0 b1@0 c1@1 ", 1, 1},
        {"too late for its deadline", "rr", DAWN(""), PODS "a,0,1800,3600,1,1,1,7000\n", "", 1,
         0.5},
        {"larger than any node", "ff2", SUNNY("1", ""), PODS "a,0,7200,0,1,5,1,\n", "", 1, 2},
    };
    write_sun(*state, 0);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        run_result run = run_text(*state, rows[i].yaml, rows[i].pods, rows[i].policy);
        char stays[128] = "";
        for (const run_stay *stay = run.stays; stay && stay < run.stays + run.stay_count; stay++)
            snprintf(stays + strlen(stays), sizeof stays - strlen(stays), "%c%u@%g ",
                     'a' + stay->pod, stay->node + 1, stay->start_s / 3600);
        if (strcmp(stays, rows[i].stays) != 0 || run.pods_ejected != rows[i].ejected ||
            run.ejected_hours != rows[i].ejected_hours)
            fail_msg("%s, %s: %s, %zu ejected for %g h", rows[i].policy, rows[i].name, stays,
                     run.pods_ejected, run.ejected_hours);
        result_release(&run);
    }
}

/* Pods that end after `cut_s` in `seen`, or never start there, run twice as long. */
static char *random_pods(const run_result *seen, double cut_s)
{
    char *csv = NULL;
    size_t size = 0;
    FILE *to = must_have(open_memstream(&csv, &size));
    fputs(PODS, to);
    uint64_t seed = 7;
    for (uint32_t pod = 0; pod < 300; pod++) {
        double stretch = seen ? 2 : 1;
        for (size_t i = 0; seen && i < seen->stay_count; i++)
            if (seen->stays[i].pod == pod && seen->stays[i].end_s <= cut_s)
                stretch = 1;
        double duration_s = round(random_between(&seed, 60, 3000)) * stretch;
        double estimate_s = random_between(&seed, 60, 9000), cpu = random_between(&seed, 0.1, 2);
        fprintf(to, "p%u,%u,%g,%g,%g,1,1,\n", pod, pod * 60, duration_s, estimate_s, cpu);
    }
    fclose(to);
    return csv;
}

static size_t starts_before(const run_result *run, double time_s)
{
    size_t count = 0;
    while (count < run->stay_count && run->stays[count].start_s < time_s)
        count++;
    return count;
}

static void test_none_sees_the_future(void **state)
{
#define LASTING(duration) CLUSTER(duration, "5", "solar: {peakW: 40, series: sun}", "")
    const double cut_s = 4 * 3600;
    for (size_t i = 0; sw_baseline_name_at(i); i++) {
        char *pods = random_pods(NULL, 0);
        write_sun(*state, 0);
        run_result first = run_text(*state, LASTING("8h"), pods, sw_baseline_name_at(i));
        free(pods);
        pods = random_pods(&first, cut_s);
        write_sun(*state, 9);
        run_result second = run_text(*state, LASTING("5h"), pods, sw_baseline_name_at(i));
        free(pods);

        size_t count = starts_before(&first, cut_s);
        assert_true(count > 20);
        assert_int_equal(starts_before(&second, cut_s), count);
        for (size_t k = 0; k < count; k++) {
            assert_int_equal(second.stays[k].pod, first.stays[k].pod);
            assert_int_equal(second.stays[k].node, first.stays[k].node);
            assert_near(second.stays[k].start_s, first.stays[k].start_s, 0);
        }
        result_release(&first);
        result_release(&second);
    }
}

#define EXAMPLE "examples/renewsim/five-servers.yaml"

/* A row of the table in the docs gives our figures, and then the paper's. */
static void test_the_docs_hold_our_results(void **state)
{
    (void)state;
    failure why;
    text_file docs;
    scenario *s;
    assert_true(text_file_read("docs/reference/papers.md", 1, &docs, &why));
    assert_true(scenario_load(EXAMPLE, NULL, 0, &s, &why));
    for (size_t i = 0; sw_baseline_name_at(i); i++) {
        run_result run;
        assert_true(run_policy(s, sw_baseline_name_at(i), &(run_options){0}, &run, &why));
        assert_int_equal(run.pods_started + run.pods_ejected, 1000);
        char *ours =
            must_format("| `%s` | %zu | %.1f | %.2f | %.1f |", run.policy, run.pods_ejected,
                        run.ejected_hours, run.green_energy_coefficient, run.totals.load_wh / 1e3);
        assert_contains(docs.text, ours);
        free(ours);
        result_release(&run);
    }
    scenario_free(s);
    text_file_release(&docs);
}

static void test_the_commands(void **state)
{
    scratch *dir = *state;
    command_outcome got = scratch_run(dir, "simulate", EXAMPLE, "--policy", "all");
    assert_int_equal(got.exit_status, 0);
    assert_null(strstr(got.out, "ff2"));

    const char *out = scratch_path(dir, "out");
    got = scratch_run(dir, "sweep", EXAMPLE, "--policy", "ff2", "--vary",
                      "siteDefaults.solar.peakW=0,700", "--out", out);
    assert_int_equal(got.exit_status, 0);
    assert_contains(scratch_read(dir, "out/sweep.csv"),
                    "pods_ejected,ejected_hours,green_energy_coefficient");

    got = scratch_run(dir, "explain", "vm1", "--scenario", EXAMPLE, "--policy", "rr");
    assert_int_equal(got.exit_status, 2);
    assert_contains(got.err, "rr is an offline baseline");
    got = scratch_run(dir, "simulate", EXAMPLE, "--set", "baselines.shortShare=0.9");
    assert_int_equal(got.exit_status, 2);
    assert_contains(got.err, "add up to 1 or less");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_rules),
        scratch_test(test_none_sees_the_future),
        cmocka_unit_test(test_the_docs_hold_our_results),
        scratch_test(test_the_commands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
