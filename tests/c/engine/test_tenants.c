/* What one namespace's pods can do to another's saving. */
#include <stdio.h>
#include <stdlib.h>

#include "support/runs.h"

enum { DAYS = 14, DAY_S = 86400 };

static const char cluster[] =
    "start: 2024-05-06T00:00:00Z\nduration: 15d\nstep: 30m\n"
    "series: {carbon: {generate: carbon, knownAhead: 48h}}\n"
    "nodeTypes: {server: {cpu: 16, memory: 64Gi, watts: [100, 300]}}\n"
    "workload: {file: trace.csv}\n"
    "sites: [{name: a, latitude: 50, longitude: 0, nodes: {server: 5}, grid: {carbon: carbon}}]\n";

/* Pods that state a day and run for a minute. */
typedef struct {
    const char *name;
    int days, each_day, gap_s, cpu;
    int deadline_s; /* After arrival; 0 for none. */
    double kept_min;
} neighbour;

static void write_neighbour(FILE *out, const neighbour *other)
{
    for (int i = 0; i < other->days * other->each_day; i++) {
        int arrival_s = i / other->each_day * DAY_S + i % other->each_day * other->gap_s;
        fprintf(out, "x%d,other,%d,60,86400,%d,1,1,", i, arrival_s, other->cpu);
        fprintf(out, other->deadline_s ? "%d\n" : "\n", arrival_s + other->deadline_s);
    }
}

/* Of a team that submits a two-hour job every three hours, each due within a day. */
static double team_carbon_g(scratch *dir, const char *policy, const neighbour *other)
{
    char *csv;
    size_t size;
    FILE *out = must_have(open_memstream(&csv, &size));
    fputs("name,namespace,arrival_s,duration_s,estimate_s,cpu,memory_gib,utilization,deadline_s\n",
          out);
    for (int arrival_s = 600; arrival_s < DAYS * DAY_S; arrival_s += 10800)
        fprintf(out, "j%d,team,%d,7200,7200,4,4,1,%d\n", arrival_s, arrival_s, arrival_s + DAY_S);
    write_neighbour(out, other);
    fclose(out);

    scenario *s = scratch_scenario(dir, cluster, csv);
    run_result result = must_run(s, policy);
    double carbon_g = 0;
    for (const run_stay *stay = result.stays; stay < result.stays + result.stay_count; stay++)
        if (strcmp(s->workload.pods[stay->pod].namespace_name, "team") == 0)
            carbon_g += stay->usage.carbon_g;
    result_release(&result);
    scenario_free(s);
    free(csv);
    return carbon_g;
}

static void test_a_neighbour_cannot_turn_holding_off(void **state)
{
    static const neighbour rows[] = {
        {"a pod that no node fits", 1, 1, 0, 100000, 400000, 1 - 1e-9},
        {"every core, at once", DAYS, 10, 0, 8, 0, 0.75},
        {"every core, through the day", DAYS, 10, 8640, 8, 0, 0.75},
        {"every core, held", DAYS, 10, 0, 8, 2 * DAY_S, 0.75},
        {"every core, held through the day", DAYS, 10, 8640, 8, 2 * DAY_S, 0.75},
        {"every core, with little time to wait", DAYS, 10, 8640, 8, 95000, 0.75},
    };
    double at_once_g = team_carbon_g(*state, "default", &(neighbour){0});
    double saving_g = at_once_g - team_carbon_g(*state, "marginal", &(neighbour){0});
    assert_true(saving_g > 0.2 * at_once_g);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double kept = (at_once_g - team_carbon_g(*state, "marginal", &rows[i])) / saving_g;
        if (!(kept >= rows[i].kept_min))
            fail_msg("%s: %.3f of the saving is kept", rows[i].name, kept);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {scratch_test(test_a_neighbour_cannot_turn_holding_off)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
