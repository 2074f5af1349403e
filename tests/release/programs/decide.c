/* decide HOST:PORT: makes each call that takes a pod, a site or a claim, at the release's sizes. */
#include <string.h>

#include <sunward/move.h>
#include <sunward/redis.h>
#include <sunward/shortlist.h>
#include <sunward/sleep.h>
#include <sunward/use.h>

#include "must.h"

#define NOW_S 1748822400.0

static sw_cluster *cluster;
static sw_policy *policy;
static sw_node_id coal, hydro;

/* A program may keep a copy of the site that it is shown, and hand that back. */
static sw_status copy_site(void *context, const sw_site *site, double updated_wall_s)
{
    (void)context, (void)updated_wall_s;
    sw_site copy = *site;
    EXPECT(copy.size == sizeof copy);
    copy.fresh_until_wall_s = INFINITY;
    return sw_cluster_set_site(cluster, &copy);
}

/* Carbon falls to a tenth after four hours. */
static void put_site(sw_redis *redis, const char *name, float carbon_g_per_kwh,
                     const sw_serve_heartbeat *serve)
{
    float forecast[SW_HORIZON_SLOTS];
    for (size_t i = 0; i < SW_HORIZON_SLOTS; i++)
        forecast[i] = i < 8 ? carbon_g_per_kwh : carbon_g_per_kwh / 10;
    sw_site site = SW_SITE_INIT;
    site.name = name;
    site.time_s = NOW_S;
    site.signals[SW_CARBON_G_PER_KWH] = carbon_g_per_kwh;
    site.forecasts[SW_CARBON_G_PER_KWH] = forecast;
    sw_redis_put_site(redis, &site, serve);
}

static void set_sites_through_redis(const char *address)
{
    sw_redis_options options = {sizeof options, address};
    sw_heartbeats beats = {.serve = {.wall_s = NOW_S, .publisher = 1}};
    sw_redis *redis;
    bool intact;
    MUST(sw_redis_new(&options, &redis));
    MUST(sw_redis_begin(redis, &intact));
    put_site(redis, "coal", 800, &beats.serve);
    put_site(redis, "hydro", 100, &beats.serve);
    MUST(sw_redis_commit(redis, &beats.serve));
    MUST(sw_redis_read_sites(redis, &beats, 60, copy_site, NULL));
    EXPECT(sw_redis_refusals(redis)->count == 0);
    sw_redis_free(redis);
}

static sw_node_id set_node(const char *name, sw_node_state state)
{
    sw_node node = {sizeof node,
                    name,
                    name,
                    "box",
                    16,
                    64,
                    .may_sleep = true,
                    .state = state,
                    .state_since_wall_s = NOW_S};
    sw_node_id id;
    MUST(sw_cluster_set_node(cluster, &node, &id));
    return id;
}

static void place(const sw_pod *pod)
{
    sw_request request = {sizeof request, policy, pod, NOW_S, (sw_node_id[]){coal, hydro}, 2};
    uint8_t scores[2];
    MUST(sw_cluster_score(cluster, &request, scores));
    EXPECT(scores[1] > scores[0]);

    sw_shortlist_terms terms = SW_SHORTLIST_TERMS_INIT;
    sw_listed_node listed[SW_SHORTLIST_PLAIN_MAX];
    size_t count;
    MUST(sw_cluster_shortlist(cluster, &request, &terms, listed, SW_SHORTLIST_PLAIN_MAX, &count));
    EXPECT(count > 0 && listed[0].node == hydro);

    sw_node_id node;
    sw_decision decision;
    MUST(sw_cluster_place(cluster, &request, &node));
    MUST(sw_cluster_explain(cluster, &request, node, &decision));
    EXPECT(strcmp(decision.options[0].site, "hydro") == 0);
}

static void hold(const sw_pod *pod)
{
    sw_request request = {sizeof request, policy, pod, NOW_S};
    sw_hold_terms terms = SW_HOLD_TERMS_INIT;
    terms.since_wall_s = NOW_S;
    terms.max_delay_s = 8 * 3600;
    sw_hold plan;
    MUST(sw_cluster_hold(cluster, &request, &terms, &plan));
    EXPECT(plan.held && plan.start_s >= NOW_S + 4 * 3600);
    MUST(sw_cluster_release_hold(cluster, pod->uid, NOW_S, &plan));
    MUST(sw_cluster_forget_pod(cluster, pod->uid));
}

static void learn(const sw_pod *pod)
{
    sw_run_prediction run;
    MUST(sw_cluster_predict_run(cluster, pod, NOW_S, &run));
    EXPECT(run.basis == SW_RUN_AS_STATED && sw_pod_activity(pod).cpu == pod->cpu);

    sw_use_book *book;
    sw_pod_use use = {0};
    double utilization;
    MUST(sw_use_book_new(&book));
    MUST(sw_use_follow(book, pod, NOW_S - 600, &(sw_use_sample){1, NOW_S}, NOW_S, &use));
    MUST(sw_use_expect(book, pod, NOW_S, &utilization));
    EXPECT(use.measured && utilization == 1 / pod->cpu);
    sw_use_book_free(book);
}

static void move(const sw_pod *pod)
{
    MUST(sw_cluster_set_pod(cluster, pod, "coal", NOW_S - 600));
    sw_move_request request = SW_MOVE_REQUEST_INIT;
    request.policy = policy;
    request.wall_s = NOW_S;
    request.pods = &(sw_movable_pod){pod, -INFINITY};
    request.pod_count = 1;
    sw_move planned;
    size_t count;
    MUST(sw_cluster_plan_moves(cluster, &request, &planned, 1, &count));
    EXPECT(count == 1 && planned.to == hydro);
    MUST(sw_cluster_end_pod(cluster, pod->uid, NOW_S));
}

static bool wakes(sw_node_id node, const sw_pod *waiting)
{
    sw_sleep_request request = {sizeof request, policy, NOW_S, 0, &(sw_waiting_pod){waiting},
                                waiting != NULL};
    sw_power_step steps[2];
    size_t count;
    MUST(sw_cluster_plan_sleep(cluster, &request, steps, 2, &count));
    return count > 0 && steps[0].node == node;
}

static void wake(const sw_pod *pod)
{
    coal = set_node("coal", SW_ASLEEP);
    hydro = set_node("hydro", SW_ASLEEP);
    EXPECT(wakes(hydro, pod));
    sw_claim claim = {sizeof claim, "key", "coal", NULL, 4, 8, 0, NOW_S, NOW_S + 600};
    MUST(sw_cluster_claim(cluster, &claim));
    EXPECT(wakes(coal, NULL));
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    MUST(sw_cluster_new(1, &cluster));
    MUST(sw_policy_new("marginal", &policy));
    MUST(sw_cluster_set_node_type(cluster, "box", &(sw_curve){2, {50, 400}}));
    set_sites_through_redis(argv[1]);
    coal = set_node("coal", SW_AWAKE);
    hydro = set_node("hydro", SW_AWAKE);

    sw_pod pod = {sizeof pod, "job", 4, 8, 1, 3600, "jobs", .owner = "jobs"};
    place(&pod);
    hold(&pod);
    learn(&pod);
    move(&pod);
    wake(&pod);
    sw_cluster_free(cluster);
    sw_policy_free(policy);
    return 0;
}
