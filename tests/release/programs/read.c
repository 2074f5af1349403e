/* read HOST:PORT: prints what Redis holds, and what a new leader's store takes from it. */
#include <sunward/store.h>

#include "must.h"

static sw_status print_site(void *context, const sw_site *site, double updated_wall_s)
{
    (void)context;
    const float *carbon = site->forecasts[SW_CARBON_G_PER_KWH];
    printf("site %s: updated %.0f, pue %g, %g Wh, %zu stores, %g g/kWh and later %g\n", site->name,
           updated_wall_s, site->microgrid.pue, site->stored_wh,
           site->plant ? site->plant->store_count : 0, site->signals[SW_CARBON_G_PER_KWH],
           carbon ? carbon[SW_HORIZON_SLOTS - 1] : NAN);
    return SW_OK;
}

static sw_status print_type(void *context, const char *name, const sw_node_model *model)
{
    (void)context;
    printf("type %s: %g W at half load, GPU %g W, asleep %g W\n", name,
           sw_curve_watts(&model->curve, 0.5), model->gpu_full_w,
           sw_model_sleep(model, false).watts);
    return SW_OK;
}

static sw_status print_node(void *context, const sw_node *node, const sw_node_history *history)
{
    (void)context;
    EXPECT(node->size == sizeof *node);
    printf("node %s: %s at %s, %g cores, %s after %zu changes\n", node->name, node->type,
           node->site, node->cpu, sw_node_state_name(node->state), history->count);
    return SW_OK;
}

static sw_status print_hold(void *context, const sw_hold_record *record)
{
    (void)context;
    printf("hold %s/%s: %g cores, %s, on %s from %.0f\n", record->namespace_name, record->name,
           record->cpu, sw_hold_reason_name(record->hold.reason), record->hold.planned.node,
           record->hold.start_s);
    return SW_OK;
}

static sw_status print_runs(void *context, const char *group, const sw_run *runs, size_t count)
{
    (void)context;
    for (size_t i = 0; i < count; i++)
        printf("run of %s: %g s, %g bytes\n", group, runs[i].duration_s, runs[i].input_bytes);
    return SW_OK;
}

static sw_status print_feed(void *context, const sw_feed_report *feed)
{
    (void)context;
    printf("feed %s: %s until %.0f\n", feed->name, feed->provider, feed->known_until_wall_s);
    return SW_OK;
}

static sw_status print_data_set(void *context, const sw_data_set *set, const sw_data_advice *advice)
{
    (void)context;
    printf("data %s: %g GB at %s, best at %s\n", set->name, set->size_gb, set->site, advice->site);
    return SW_OK;
}

static sw_status print_stay(void *context, const sw_stay_record *stay)
{
    (void)context;
    sw_pod pod = sw_stay_pod(stay);
    sw_activity activity = sw_pod_activity(&pod);
    sw_decision decision = {0};
    sw_hold_record record = {0};
    EXPECT(pod.size == sizeof pod);
    if (stay->decision_json)
        MUST(sw_decision_from_json(stay->decision_json, &decision));
    if (stay->hold_json)
        MUST(sw_hold_from_json(stay->hold_json, &record));
    printf("stay %s/%s: on %s from %.0f to %.0f, %g cores, %g GPUs, %zu options, arrived %.0f\n",
           stay->namespace_name, pod.uid, stay->node, stay->start_wall_s, stay->end_wall_s,
           activity.cpu + activity.measured_cpu, activity.gpu, decision.option_count,
           record.arrival_wall_s);
    return SW_OK;
}

static void print_keys(const sw_redis_options *options)
{
    sw_redis *redis;
    sw_heartbeats beats;
    uint64_t sequence = 0;
    MUST(sw_redis_new(options, &redis));
    MUST(sw_redis_read_heartbeats(redis, &beats));
    printf("heartbeats: speed %g, booked until %.0f, watermark %.0f, controller %.0f\n",
           beats.clock.speed, beats.serve.booked_until_s, beats.scheduler.watermark_wall_s,
           beats.controller.wall_s);
    MUST(sw_redis_read_sites(redis, &beats, 60, print_site, NULL));
    MUST(sw_redis_read_node_types(redis, print_type, NULL));
    MUST(sw_redis_read_node_histories(redis, print_node, NULL));
    MUST(sw_redis_read_holds(redis, print_hold, NULL));
    MUST(sw_redis_read_runs(redis, &beats.serve, &sequence, print_runs, NULL));
    MUST(sw_redis_read_feeds(redis, print_feed, NULL));
    MUST(sw_redis_read_data_sets(redis, print_data_set, NULL));
    MUST(sw_redis_read_stays(redis, &(sw_stay_cursor){0}, print_stay, NULL, &beats.scheduler));
    EXPECT(sw_redis_refusals(redis)->count == 0);
    sw_redis_free(redis);
}

static void take_over(const sw_redis_options *redis)
{
    sw_store_options options = SW_STORE_OPTIONS_INIT;
    options.redis = redis;
    sw_cluster *cluster;
    sw_store *store;
    MUST(sw_cluster_new(1, &cluster));
    MUST(sw_store_open(&options, cluster, &store));
    sw_store_lead(store);

    sw_pod build = {sizeof build, "build-4", .cpu = 4, .group = "ci/build"};
    sw_run_prediction run;
    double load_w;
    AWAIT(sw_store_check(store).took_over && sw_store_check(store).has_clock)
    AWAIT(sw_cluster_site_load(cluster, "barn", &load_w) == SW_OK)
    AWAIT(sw_cluster_predict_run(cluster, &build, 1748865600, &run) == SW_OK && run.expected_s > 0)
    printf("store: the barn draws %g W\n", load_w);
    EXPECT(run.expected_s >= 1440 && run.expected_s <= 1800);
    EXPECT(sw_store_check(store).refused_values == 0);
    sw_store_close(store);
    sw_cluster_free(cluster);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    sw_redis_options options = {sizeof options, argv[1]};
    print_keys(&options);
    take_over(&options);
    return 0;
}
