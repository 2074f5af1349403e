/* publish HOST:PORT: plays a scheduler and a controller through the first half of the day of
 * inputs/scenario.yaml, whose simulated time is wall time. Prints "ready", and stays until killed.
 */
#include <string.h>

#include <sunward/store.h>

#include "must.h"

#define AT(hour) (1748822400.0 + 3600.0 * (hour))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const struct node_row {
    const char *name, *site, *type;
    double cpu, gpu;
    sw_node_state state;
    double since_h;
} node_changes[] = {
    {"barn-1", "barn", "small", 8, 0, SW_AWAKE, 0},
    {"barn-2", "barn", "small", 8, 0, SW_AWAKE, 0},
    {"mill-1", "mill", "small", 8, 0, SW_AWAKE, 0},
    {"mill-2", "mill", "trainer", 16, 2, SW_AWAKE, 0},
    {"cloud-a", "cloud", "unlisted", 4, 0, SW_AWAKE, 2},
    {"barn-2", "barn", "small", 8, 0, SW_ASLEEP, 0.25},
    {"barn-2", "barn", "small", 8, 0, SW_WAKING, 7.9},
    {"barn-2", "barn", "small", 8, 0, SW_AWAKE, 8},
    {"mill-1", "mill", "small", 8, 0, SW_ASLEEP, 10.75},
};

/* A pod with no node is still held, and one with no end still runs. web-1 is moved, as web-2. */
static const struct pod_row {
    const char *namespace_name, *name, *node;
    double start_h, end_h, arrival_h;
    sw_pod pod;
} pods[] = {
    {"kube-system", "agent", "barn-1", 0, .pod = {.cpu = 0.25, .daemon = true, .pinned = true}},
    {"shop", "web-1", "mill-1", 0.1, 6.03,
     .pod = {.cpu = 2, .owner = "web", .talks_to = "data/orders=20M"}},
    {"shop", "web-2", "barn-1", 6,
     .pod = {.cpu = 2, .owner = "web", .talks_to = "data/orders=20M"}},
    {"ci", "build-1", "mill-1", 1, 1.4, .pod = {.cpu = 4, .group = "ci/build", .input_bytes = 1e9}},
    {"ci", "build-2", "cloud-a", 2.2, 2.7,
     .pod = {.cpu = 4, .group = "ci/build", .input_bytes = 1.2e9}},
    {"ci", "build-3", "barn-1", 4.6, 5.05, .pod = {.cpu = 4, .group = "ci/build", .startup_wh = 2}},
    {"lab", "train", "mill-2", 3, 9.25, .pod = {.cpu = 8, .gpu = 1, .disk_mb_per_s = 50}},
    {"lab", "probe", "mill-2", 7, .pod = {.cpu = 2, .measured = true, .measured_cpu = 0.5}},
    {"batch",
     "nightly",
     "barn-2",
     8,
     10,
     1,
     {.cpu = 6, .duration_s = 7200, .group = "batch/nightly"}},
    {"batch", "weekly", "barn-2", 11, 0, 5, {.cpu = 4, .duration_s = 14400}},
    {"batch", "later", NULL, 15, 0, 11.5, {.cpu = 4, .duration_s = 3600}},
};

/* Has the sites that decisions are made on. The stores' own clusters follow Redis. */
static sw_cluster *planner;
static sw_policy *policy;
static sw_node_id node_ids[COUNT_OF(node_changes)];

static void set_sites(void)
{
    const char *const names[] = {"barn", "mill", "cloud"};
    const double carbon_g_per_kwh[] = {380, 150, 500};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        sw_site site = SW_SITE_INIT;
        site.name = names[i];
        site.time_s = AT(0);
        site.signals[SW_CARBON_G_PER_KWH] = carbon_g_per_kwh[i];
        MUST(sw_cluster_set_site(planner, &site));
    }
}

static void put_node(sw_store *store, const struct node_row *row)
{
    sw_node node = {sizeof node,
                    row->name,
                    row->site,
                    row->type,
                    row->cpu,
                    4 * row->cpu,
                    row->gpu,
                    .may_sleep = strcmp(row->type, "small") == 0,
                    .state = row->state,
                    .state_since_wall_s = AT(row->since_h)};
    MUST(sw_store_put_node(store, &node));
    if (row->state == SW_AWAKE)
        MUST(sw_cluster_set_node(planner, &node, &node_ids[row - node_changes]));
}

static sw_decision decision_for(const sw_pod *pod, const char *node, double hour)
{
    size_t last = COUNT_OF(node_changes) - 1;
    while (strcmp(node_changes[last].name, node) != 0 || node_changes[last].state != SW_AWAKE)
        last--;
    sw_request request = {sizeof request, policy, pod, AT(hour)};
    sw_decision decision;
    MUST(sw_cluster_explain(planner, &request, node_ids[last], &decision));
    return decision;
}

static void put_hold(sw_store *store, const struct pod_row *row, const sw_pod *pod)
{
    sw_hold hold = {
        .policy = "marginal",
        .held = true,
        .reason = SW_HELD_FOR_BETTER_START,
        .since_s = AT(row->arrival_h),
        .start_s = AT(row->start_h),
        .latest_start_s = AT(row->arrival_h + 10),
        .expected_run_s = pod->duration_s,
        .planned = decision_for(pod, "barn-2", row->start_h).options[0],
        .at_once = decision_for(pod, "mill-1", row->arrival_h).options[0],
    };
    snprintf(hold.uid, sizeof hold.uid, "%s", pod->uid);
    sw_held_pod held = {sizeof held,        &hold, row->namespace_name, row->name,
                        AT(row->arrival_h), pod};
    MUST(sw_store_put_hold(store, &held));
    if (!row->node)
        return;
    hold.held = false;
    hold.reason = SW_RELEASED_AT_BEST_START;
    MUST(sw_store_put_hold(store, &held));
}

static void put_pod(sw_store *store, const struct pod_row *row)
{
    sw_pod pod = row->pod;
    pod.size = sizeof pod;
    pod.uid = row->name;
    pod.memory_gib = 2 * pod.cpu;
    pod.utilization = 0.8;
    if (row->arrival_h > 0)
        put_hold(store, row, &pod);
    if (!row->node)
        return;
    sw_decision decision = decision_for(&pod, row->node, row->start_h);
    sw_stay stay = {sizeof stay,
                    &pod,
                    row->namespace_name,
                    row->name,
                    row->node,
                    AT(row->start_h),
                    pod.daemon ? NULL : &decision,
                    pod.pinned};
    MUST(sw_store_put_stay(store, &stay));
    if (row->end_h > 0 && pod.group)
        MUST(sw_store_note_success(store, pod.uid));
    if (row->end_h > 0)
        MUST(sw_store_end_stay(store, pod.uid, AT(row->end_h)));
}

static sw_store *open_store(const char *address, sw_store_role role)
{
    sw_redis_options redis = {sizeof redis, address};
    sw_store_options options = SW_STORE_OPTIONS_INIT;
    options.redis = &redis;
    options.role = role;
    options.keep_ended_s = 3600;
    sw_cluster *cluster;
    sw_store *store;
    MUST(sw_cluster_new(1, &cluster));
    MUST(sw_store_open(&options, cluster, &store));
    return store;
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    MUST(sw_cluster_new(1, &planner));
    MUST(sw_policy_new("marginal", &policy));
    set_sites();

    sw_store *scheduler = open_store(argv[1], SW_STORE_SCHEDULER);
    for (size_t i = 0; i < COUNT_OF(node_changes); i++)
        put_node(scheduler, &node_changes[i]);
    for (size_t i = 0; i < COUNT_OF(pods); i++)
        put_pod(scheduler, &pods[i]);
    sw_store_lead(scheduler);

    sw_store *controller = open_store(argv[1], SW_STORE_CONTROLLER);
    sw_store_lead(controller);
    sw_pod moving = {sizeof moving, "web-2", .cpu = 2, .memory_gib = 4, .owner = "web"};
    sw_published_move move = {sizeof move, &moving, "mill-2", sw_wall_s() + 600};
    MUST(sw_store_put_move(controller, &move));
    AWAIT(sw_store_move_state(controller, moving.uid) == SW_MOVE_ACKNOWLEDGED)

    puts("ready");
    fflush(stdout);
    pause();
}
