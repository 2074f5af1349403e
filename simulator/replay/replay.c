#include "replay/replay.h"

#include <sunward/redis.h>

#include "replay/jobs.h"
#include "replay/namespaces.h"
#include "replay/pods.h"
#include "text/timestamp.h"

#define PROGRESS_INTERVAL_S 10.0
/* For the first sign of the scheduler and of each controller, and for that once the run is over. */
#define PATIENCE_S 60.0
#define LAST_PATIENCE_S 2.0
/* A signal that comes just before a poll is noticed after it. */
#define POLL_MAX_S 0.5

typedef struct {
    session shared;
    const replay_options *options;
    live_nodes *nodes;
    live_pods *pods;
    live_jobs *jobs;
    replay_outcome *seen;
} replay;

static bool prepare(replay *r, failure *why)
{
    if (!live_nodes_create(r->nodes, why))
        return false;
    namespaces_create(&r->shared);
    live_pods_watch(r->pods);
    live_jobs_watch(r->jobs);
    return session_settle(&r->shared, why);
}

static bool has_jobs(const trace *workload)
{
    for (size_t i = 0; i < workload->count; i++)
        if (trace_is_job(&workload->pods[i]))
            return true;
    return false;
}

static void start_clock(replay *r)
{
    const scenario *s = r->shared.scenario;
    double now_s = sw_wall_s(), start_s = r->options->start_wall_s;
    r->shared.clock =
        (sw_clock){.wall_s = start_s > 0 ? start_s : now_s, .speed = r->options->speed};
    fprintf(stderr, "Replaying %zu %s on %zu nodes at %gx, from %s for %.0f s.\n",
            s->workload.count, has_jobs(&s->workload) ? "pods and jobs" : "pods", s->node_count,
            r->shared.clock.speed, timestamp_format(floor(r->shared.clock.wall_s)).text,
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
    const replay_job_counts *jobs = &r->seen->jobs;
    fprintf(stderr, "%3.0f%%  %s  %zu started, %zu running, %zu waiting",
            floor(100 * time_s / s->duration_s), timestamp_format(floor(s->start_s + time_s)).text,
            pods.bound + jobs->started, pods.running + jobs->running,
            pods.created - pods.bound + jobs->created - jobs->started);
    if (jobs->created > 0)
        fprintf(stderr, ", %zu paused", jobs->paused);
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

/* By when some row must have started. */
static double first_start_due_s(const trace *workload)
{
    double first_s = INFINITY;
    for (const trace_pod *row = workload->pods; row < workload->pods + workload->count; row++) {
        double latest_s = trace_may_wait(row) ? trace_due_s(row) - row->duration_s : 0;
        first_s = fmin(first_s, fmax(row->arrival_s, latest_s));
    }
    return first_s;
}

static bool has_created(const replay *r)
{
    return live_pods_count(r->pods).created + r->seen->jobs.created > 0;
}

static bool play(replay *r, failure *why)
{
    const scenario *s = r->shared.scenario;
    double end_s = sw_clock_wall_s(&r->shared.clock, s->duration_s);
    double progress_s = fmax(r->shared.clock.wall_s, sw_wall_s()) + PROGRESS_INTERVAL_S;
    double start_due_s = first_start_due_s(&s->workload), first_bind_by_s = INFINITY;
    replay_lag reported = {0};
    for (double now_s; (now_s = sw_wall_s()) < end_s;) {
        double wake_s = fmin(live_nodes_advance(r->nodes), end_s);
        wake_s = fmin(wake_s, live_pods_advance(r->pods));
        wake_s = fmin(wake_s, live_jobs_advance(r->jobs));
        if (!session_poll(&r->shared, fmin(wake_s - now_s, POLL_MAX_S), why) ||
            !live_jobs_check_controllers(r->jobs, PATIENCE_S, why))
            return false;

        if (has_created(r) && session_now_s(&r->shared) >= start_due_s)
            first_bind_by_s = fmin(first_bind_by_s, sw_wall_s() + PATIENCE_S);
        if (r->seen->stay_count == 0 && now_s > first_bind_by_s)
            return fail_unbound(r, why);
        if (now_s >= progress_s) {
            print_progress(r, &reported);
            progress_s = now_s + PROGRESS_INTERVAL_S;
        }
    }

    if (!has_created(r) && s->workload.count > 0)
        return fail_system(why, "the run was over before its first pod was created");
    return live_jobs_check_controllers(r->jobs, LAST_PATIENCE_S, why) &&
           (r->seen->stay_count > 0 || start_due_s >= s->duration_s || fail_unbound(r, why));
}

/* Jobs go first, so that they make no more pods. Pods go next, so that no scheduler sees one
 * without its node. */
static bool remove_objects(replay *r, failure *why)
{
    namespaces_remove_jobs(&r->shared);
    if (!session_settle(&r->shared, why))
        return false;
    namespaces_remove_pods(&r->shared);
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
    fprintf(stderr, "Could not clean up: %s\nTo remove what is left:\n  " CLEAN_UP_COMMAND "=%s\n",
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
    outcome_reserve(out, &s->workload);
    bool ok = live_pods_new(&r.shared, r.nodes, &template, out, &r.pods, why) &&
              live_jobs_new(&r.shared, r.nodes, &template, out, &r.jobs, why) && prepare(&r, why);
    if (ok) {
        start_clock(&r);
        ok = play(&r, why);
    }
    clean_up(&r);
    session_end();

    api_close(client);
    live_jobs_free(r.jobs);
    live_pods_free(r.pods);
    live_nodes_free(r.nodes);
    return ok;
}
