/* Microbenchmarks. They take turns in short rounds, and count CPU time, so that the ratios hold
 * on a busy machine. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <sunward/shortlist.h>
#include <sunward/spread.h>

#include "fleet.h"
#include "price/lanes.h"
#include "state/state.h"

enum { ROUNDS = 101 };

static volatile float sink; /* Keeps results alive. */

static void score_with(const swi_kernels *kernels, fleet *f)
{
    swi_node_table *table = &f->cluster->table;
    kernels->added_costs(&table->columns, 1.5F, f->cluster->site_costs, table->costs);
    kernels->scores(table->costs, swi_id_count(f->cluster), (swi_score_scale){1e-3F, 500, 40},
                    table->scores);
}

static void score_scalar(fleet *f)
{
    score_with(&swi_scalar_kernels, f);
}

static void score_vector(fleet *f)
{
    score_with(swi_kernels_best(), f);
}

LANES_CODE static void read_lanes(const swi_node_table *table, size_t count)
{
    ints seen = {0};
    for (size_t i = 0; i < count; i += SWI_LANES) {
        ints sites;
        memcpy(&sites, table->columns.site + i, sizeof sites);
        seen |= sites ^ (ints)lanes_load(table->columns.position + i) ^
                (ints)lanes_load(table->columns.watts + i) ^ (ints)lanes_load(table->costs + i);
    }
    for (size_t lane = 0; lane < SWI_LANES; lane++)
        sink = (float)seen[lane];
}

static void score_read(fleet *f)
{
    if (LANES_AVAILABLE)
        read_lanes(&f->cluster->table, swi_id_count(f->cluster));
}

static void plan_site(fleet *f)
{
    swi_site_entry *entry = swi_entry_of(f->cluster, swi_node_at(f->cluster, f->ids[0])->site);
    entry->plan_current = false;
    sink = swi_site_plan(f->cluster, entry)->per_wh[SWI_GRAMS][0];
}

/* All that libscore does to score one pod: the last pod has changed a site's plan. */
static void plan_and_score(fleet *f)
{
    static size_t turn;
    static uint8_t scores[FLEET_NODES];
    sw_pod pod = {.size = sizeof pod, .uid = "pod", .cpu = 2, .utilization = 0.75};
    sw_request request = {sizeof request, f->marginal, &pod, FLEET_NOW_S, f->ids, FLEET_NODES};
    require(sw_cluster_set_pod(f->cluster, &pod, f->names[turn++ % FLEET_NODES], FLEET_NOW_S));
    require(sw_cluster_score(f->cluster, &request, scores));
}

/* All that libscore does for one replica, from the question to its place in the account. */
static void place_replica(fleet *f, const char *service)
{
    sw_pod pod = {
        .size = sizeof pod, .uid = "replica", .cpu = 0.5, .utilization = 0.75, .service = service};
    sw_request request = {sizeof request, f->marginal, &pod, FLEET_NOW_S};
    sw_listed_node listed[SW_SHORTLIST_PLAIN_MAX];
    require(sw_cluster_spread_wait(f->cluster, &request, FLEET_NOW_S, &(double){0}));
    require(sw_cluster_shortlist(f->cluster, &request, &(sw_shortlist_terms)SW_SHORTLIST_TERMS_INIT,
                                 listed, SW_SHORTLIST_PLAIN_MAX, &(size_t){0}));
    const char *node = swi_node_at(f->cluster, listed[0].node)->key.name;
    require(sw_cluster_set_pod(f->cluster, &pod, node, FLEET_NOW_S));
    require(sw_cluster_forget_pod(f->cluster, pod.uid));
}

static void place_plain(fleet *f)
{
    place_replica(f, NULL);
}

static void place_of_few(fleet *f)
{
    place_replica(f, "few");
}

static void place_of_many(fleet *f)
{
    place_replica(f, "many");
}

static void dispatch(fleet *f)
{
    static double stored_wh, generation_w;
    (void)f;
    sw_flows flows;
    generation_w = generation_w < 3000 ? generation_w + 97 : 0;
    require(sw_dispatch(&fleet_microgrid, generation_w, 1400, 600, &stored_wh, &flows));
}

typedef struct {
    const char *key, *title;
    void (*run)(fleet *f);
    int calls_per_round;
    double round_ns[ROUNDS];
} benchmark;

enum { PLAN_AND_SCORE, PLAIN, FEW, MANY, SCALAR, VECTOR, READ, PLAN, DISPATCH, BENCHMARK_COUNT };

static benchmark benchmarks[BENCHMARK_COUNT] = {
    {"plan_and_score_ns", "plan a site and score, through the API", plan_and_score, 20, {0}},
    {"plain_pod_ns", "list nodes for a pod, and count it", place_plain, 20, {0}},
    {"small_service_pod_ns", "the same, for a third replica", place_of_few, 20, {0}},
    {"large_service_pod_ns", "the same, beside 1,500 replicas", place_of_many, 20, {0}},
    {"score_scalar_ns", "score, scalar reference", score_scalar, 20, {0}},
    {"score_vector_ns", "score, vector", score_vector, 100, {0}},
    {"score_read_ns", "read the same arrays, vector", score_read, 500, {0}},
    {"plan_site_ns", "plan a site", plan_site, 100, {0}},
    {"dispatch_ns", "dispatch one site for one step", dispatch, 20000, {0}},
};

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void measure(fleet *f, double median_ns[BENCHMARK_COUNT])
{
    for (size_t round = 0; round < ROUNDS; round++)
        for (benchmark *b = benchmarks; b < benchmarks + BENCHMARK_COUNT; b++) {
            double start_ns = now_ns();
            for (int call = 0; call < b->calls_per_round; call++)
                b->run(f);
            b->round_ns[round] = (now_ns() - start_ns) / b->calls_per_round;
        }
    for (size_t i = 0; i < BENCHMARK_COUNT; i++) {
        qsort(benchmarks[i].round_ns, ROUNDS, sizeof(double), ascending);
        median_ns[i] = benchmarks[i].round_ns[ROUNDS / 2];
    }
}

static void print_json(const double *median_ns)
{
    printf("{\"nodes\": %d, \"vector_path\": \"%s\"", FLEET_NODES, swi_kernels_best()->name);
    for (size_t i = 0; i < BENCHMARK_COUNT; i++)
        printf(", \"%s\": %.1f", benchmarks[i].key, median_ns[i]);
    puts("}");
}

static void print_table(const double *median_ns)
{
    printf("%d nodes, %d to a site; vector path %s; median of %d rounds\n\n", FLEET_NODES,
           FLEET_NODES_PER_SITE, swi_kernels_best()->name, ROUNDS);
    for (size_t i = 0; i < BENCHMARK_COUNT; i++)
        printf("  %-42s %10.0f ns\n", benchmarks[i].title, median_ns[i]);
    printf("\nVector scoring is %.1fx as fast as the scalar reference, and takes %.1fx as long as "
           "reading.\n",
           median_ns[SCALAR] / median_ns[VECTOR], median_ns[VECTOR] / median_ns[READ]);
}

int main(int argc, char **argv)
{
    bool json = argc == 2 && strcmp(argv[1], "--json") == 0;
    if (argc > 1 && !json) {
        bool asked = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
        fputs("Usage: sunward-bench [--json]\n\nTimes libscore's scoring, planning and dispatch."
              "\n\nExample:\n  sunward-bench --json\n",
              asked ? stdout : stderr);
        return asked ? EXIT_SUCCESS : 2;
    }

    static fleet f;
    double median_ns[BENCHMARK_COUNT];
    fleet_build(&f);
    measure(&f, median_ns);
    (json ? print_json : print_table)(median_ns);
    fleet_release(&f);
    return EXIT_SUCCESS;
}
