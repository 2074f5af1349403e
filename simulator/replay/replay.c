#include "replay/replay.h"

#include <sunward/redis.h>

#include "replay/namespaces.h"
#include "replay/pods.h"
#include "text/timestamp.h"

#define PROGRESS_INTERVAL_S 10.0
#define FIRST_BIND_PATIENCE_S 60.0
/* A signal that comes just before a poll is noticed after it. */
#define POLL_MAX_S 0.5

typedef struct {
    session shared;
    const replay_options *options;
    live_nodes *nodes;
    live_pods *pods;
    replay_outcome *seen;
} replay;

static bool prepare(replay *r, failure *why)
{
    if (!live_nodes_create(r->nodes, why))
        return false;
    namespaces_create(&r->shared);
    live_pods_watch(r->pods);
    return session_settle(&r->shared, why);
}

static void start_clock(replay *r)
{
    const scenario *s = r->shared.scenario;
    double now_s = sw_wall_s(), start_s = r->options->start_wall_s;
    r->shared.clock =
        (sw_clock){.wall_s = start_s > 0 ? start_s : now_s, .speed = r->options->speed};
    fprintf(stderr, "Replaying %zu pods on %zu nodes at %gx, from %s for %.0f s.\n",
            s->workload.count, s->node_count, r->shared.clock.speed,
            timestamp_format(floor(r->shared.clock.wall_s)).text,
            s->duration_s / r->shared.clock.speed);
    if (r->shared.clock.wall_s < now_s)
        fprintf(stderr,
                "The nodes were ready %.1f s after --start-at, so the first pods are late.\n",
                now_s - r->shared.clock.wall_s);
}

/* The lag is that of the binds since the last line. */
static void print_progress(const replay *r, replay_lag *reported)
{
    const scenario *s = r->shared.scenario;
    const replay_lag *lag = &r->seen->bind_lag;
    double time_s = fmin(session_now_s(&r->shared), s->duration_s);
    pod_counts pods = live_pods_count(r->pods);
    fprintf(stderr, "%3.0f%%  %s  %zu started, %zu running, %zu waiting",
            floor(100 * time_s / s->duration_s), timestamp_format(floor(s->start_s + time_s)).text,
            pods.bound, pods.running, pods.created - pods.bound);
    if (r->seen->change_count > 0)
        fprintf(stderr, ", %zu nodes asleep", live_nodes_asleep(r->nodes));
    if (lag->count > reported->count)
        fprintf(stderr, ", binds lag %.3f s",
                (lag->sum_s - reported->sum_s) / (lag->count - reported->count) /
                    r->shared.clock.speed);
    fputc('\n', stderr);
    *reported = *lag;
}

static bool fail_unbound(const replay *r, failure *why)
{
    return fail_system(why, "no pod was bound; is a scheduler named \"%s\" running?",
                       r->options->scheduler_name);
}

static bool play(replay *r, failure *why)
{
    double end_s = sw_clock_wall_s(&r->shared.clock, r->shared.scenario->duration_s);
    double progress_s = fmax(r->shared.clock.wall_s, sw_wall_s()) + PROGRESS_INTERVAL_S;
    double first_bind_by_s = INFINITY;
    replay_lag reported = {0};
    for (double now_s; (now_s = sw_wall_s()) < end_s;) {
        double wake_s = fmin(live_pods_advance(r->pods), end_s);
        if (!session_poll(&r->shared, fmin(wake_s - now_s, POLL_MAX_S), why))
            return false;

        pod_counts pods = live_pods_count(r->pods);
        if (pods.created > 0)
            first_bind_by_s = fmin(first_bind_by_s, now_s + FIRST_BIND_PATIENCE_S);
        if (pods.bound == 0 && now_s > first_bind_by_s)
            return fail_unbound(r, why);
        if (now_s >= progress_s) {
            print_progress(r, &reported);
            progress_s = now_s + PROGRESS_INTERVAL_S;
        }
    }

    pod_counts pods = live_pods_count(r->pods);
    if (r->shared.scenario->workload.count == 0 || pods.bound > 0)
        return true;
    return pods.created > 0 ? fail_unbound(r, why)
                            : fail_system(why, "the run was over before its first pod was created");
}

/* Pods go first, so that no scheduler sees one without its node. */
static bool remove_objects(replay *r, failure *why)
{
    namespaces_empty(&r->shared);
    if (!session_settle(&r->shared, why))
        return false;
    live_nodes_remove(r->nodes);
    namespaces_remove(&r->shared);
    return session_settle(&r->shared, why);
}

static void clean_up(replay *r)
{
    r->shared.cleaning_up = true;
    api_wind_down(r->shared.client);
    failure why;
    if (!live_nodes_exist(r->nodes) || remove_objects(r, &why))
        return;
    r->seen->left_objects = true;
    fprintf(stderr,
            "Could not clean up: %s\nTo remove what is left:\n"
            "  kubectl delete pods,nodes,namespaces -A -l " REPLAY_LABEL "=%s\n",
            why.message, r->shared.id);
}

bool replay_run(const scenario *s, const replay_options *options, replay_outcome *out, failure *why)
{
    *out = (replay_outcome){0};
    api *client;
    if (!api_open(&options->api, &client, why))
        return false;

    replay r = {.options = options, .seen = out};
    session_begin(&r.shared, s, client);
    const pod_template template = {
        r.shared.id,           options->scheduler_name,       options->policy, s, options->speed,
        options->start_wall_s, needs_gpu_slices(&s->workload)};
    r.nodes = live_nodes_new(&r.shared, &template, out);
    bool ok = live_pods_new(&r.shared, r.nodes, &template, out, &r.pods, why) && prepare(&r, why);
    if (ok) {
        start_clock(&r);
        ok = play(&r, why);
    }
    clean_up(&r);
    session_end();

    api_close(client);
    live_pods_free(r.pods);
    live_nodes_free(r.nodes);
    return ok;
}

static double mean_lag_s(const replay_lag *lag)
{
    return lag->count ? lag->sum_s / lag->count : 0;
}

static void print_lag(const char *name, const replay_lag *lag, double speed, FILE *to)
{
    double mean_s = mean_lag_s(lag);
    fprintf(to, "%-16s %8zu %11.3f %10.3f %16.1f %15.1f\n", name, lag->count, mean_s / speed,
            lag->max_s / speed, mean_s, lag->max_s);
}

void replay_print_lags(const scenario *s, const replay_outcome *outcome, double speed, FILE *to)
{
    fprintf(to, "%-16s %8s %11s %10s %16s %15s\n", "Lag in seconds", "pods", "wall mean",
            "wall max", "simulated mean", "simulated max");
    print_lag("arrival to sent", &outcome->create_lag, speed, to);
    print_lag("arrival to bound", &outcome->bind_lag, speed, to);
    print_lag("end to deleted", &outcome->end_lag, speed, to);
    if (fmax(mean_lag_s(&outcome->create_lag), mean_lag_s(&outcome->end_lag)) > s->step_s)
        fputs(
            "The API server was over a step behind, which distorts the results. Lower the speed.\n",
            to);
    if (outcome->removed_by_others)
        fprintf(to, "Pods that something else deleted before their time: %zu\n",
                outcome->removed_by_others);
}
