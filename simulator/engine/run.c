#include "engine/run.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "engine/baseline_run.h"
#include "engine/engine.h"

bool engine_check(engine *e, sw_status status, const char *name)
{
    if (status == SW_OK)
        return true;
    if (status == SW_ENOMEM)
        return fail_system(e->why, "%s", sw_strerror(status));
    return fail_input(e->why, "%s: %s", name, sw_strerror(status));
}

/* Only when a decision is due, so that quiet steps cost no forecasts. */
bool engine_feed_sites(engine *e)
{
    if (e->sites_fed_at == books_step(&e->books))
        return true;
    e->sites_fed_at = books_step(&e->books);
    for (size_t i = 0; i < e->scenario->site_count; i++) {
        sw_site site =
            site_feed_state(e->feed, i, books_step(&e->books), &e->books.keeper.booked.sites[i]);
        site.demand_charge = bookkeeper_demand_charge(&e->books.keeper, &e->books.keeper.booked, i);
        if (!engine_check(e, sw_cluster_set_site(e->cluster, &site), site.name))
            return false;
    }
    return true;
}

uint32_t engine_site_named(const engine *e, const char *name)
{
    const scenario_site *site = scenario_site_named(e->scenario, name);
    return site ? (uint32_t)(site - e->scenario->sites) : UINT32_MAX;
}

static double next_arrival_s(const engine *e)
{
    const trace *workload = &e->scenario->workload;
    return e->next_arrival < workload->count ? workload->pods[e->next_arrival].arrival_s : INFINITY;
}

static bool is_due(const engine *e, const agenda *things)
{
    return agenda_next_s(things) <= e->now_s;
}

/* At one instant, room is freed first. Then waiting pods get their turn, those held, and new ones.
 */
static bool run_instant(engine *e)
{
    while (is_due(e, &e->departures))
        moves_depart(e, (uint32_t)agenda_take(&e->departures));
    while (is_due(e, &e->endings))
        pods_end(e, (uint32_t)agenda_take(&e->endings));
    while (is_due(e, &e->node_events))
        if (!nodes_take_event(e))
            return false;
    while (is_due(e, &e->starts))
        if (!pods_start(e, (uint32_t)agenda_take(&e->starts)))
            return false;
    /* A job that pauses frees room too. */
    if (!moves_begin_ready(e) || !pods_offer_waiting(e) || !pods_review_holds(e) ||
        (e->jobs_shrank && !pods_offer_waiting(e)))
        return false;
    while (next_arrival_s(e) <= e->now_s)
        if (!pods_arrive(e, (uint32_t)e->next_arrival++))
            return false;
    return (e->next_move_plan_s > e->now_s || moves_plan(e)) &&
           (!e->steps || e->next_sleep_plan_s > e->now_s || nodes_plan_sleep(e));
}

static double next_instant_s(const engine *e)
{
    const double times_s[] = {next_arrival_s(e),
                              agenda_next_s(&e->starts),
                              agenda_next_s(&e->endings),
                              agenda_next_s(&e->departures),
                              agenda_next_s(&e->node_events),
                              pods_next_review_s(e),
                              e->next_move_plan_s,
                              e->steps ? e->next_sleep_plan_s : INFINITY};
    double next_s = INFINITY;
    for (size_t i = 0; i < COUNT_OF(times_s); i++)
        next_s = times_s[i] < next_s ? times_s[i] : next_s;
    return next_s;
}

static bool route_requests(engine *e)
{
    double from_s = (double)books_step(&e->books) * e->scenario->step_s;
    return engine_feed_sites(e) &&
           routing_step(e->routing, from_s, books_step_end_s(&e->books), e->why);
}

static bool close_step(engine *e)
{
    size_t count = 0;
    sw_meter_stay *replicas = e->routing ? routing_stays(e->routing, &count) : NULL;
    return books_close_step(&e->books, replicas, count, e->why);
}

static bool run_step(engine *e)
{
    /* What a site's news brings forward must not be done before the news came. */
    e->now_s = fmax(e->now_s, bookkeeper_step_start_s(&e->books.keeper, books_step(&e->books)));
    if (!limits_begin_step(e) || !stores_plan_step(e) || (e->routing && !route_requests(e)) ||
        (e->copies && !data_sets_begin_step(e)))
        return false;
    for (;;) {
        double next_s = next_instant_s(e);
        if (next_s >= books_step_end_s(&e->books))
            return close_step(e);
        e->now_s = fmax(e->now_s, next_s);
        if (!run_instant(e))
            return false;
    }
}

static bool has_deadlines(const trace *workload)
{
    for (size_t i = 0; i < workload->count; i++)
        if (isfinite(trace_due_s(&workload->pods[i])))
            return true;
    return false;
}

static bool run(engine *e, const char *policy, const run_options *options, run_result *out)
{
    const scenario *s = e->scenario;
    e->sites_fed_at = SIZE_MAX;
    e->queues = must_calloc(s->site_count + 1, sizeof *e->queues);
    e->roomier = must_calloc(s->node_count, sizeof *e->roomier);
    e->pods = must_calloc(s->workload.count, sizeof *e->pods);
    e->candidates = must_calloc(s->node_count, sizeof *e->candidates);
    e->next_move_plan_s = s->movable ? SW_MOVE_INTERVAL_S : INFINITY;
    /* Held pods' savings are worked out from the steps. */
    books_open(&e->books, s, policy, options->keep_steps || has_deadlines(&s->workload));
    bool ok = scenario_policy(s, policy, &e->policy, e->why) &&
              engine_check(e, sw_cluster_new(s->seed, &e->cluster), s->name) && nodes_add(e) &&
              data_sets_add(e) && limits_begin_run(e);
    bool forecasts = sw_policy_reads_forecasts(e->policy) || e->pod_to_explain;
    e->feed = site_feed_new(s, forecasts && (s->workload.count > 0 || s->services.count > 0));
    e->routing = ok ? routing_new(s, e->policy, e->cluster) : NULL;

    while (ok && !e->explained && books_step(&e->books) < s->step_count) {
        ok = run_step(e);
        if (options->steps_done)
            atomic_fetch_add(options->steps_done, 1);
    }

    e->books.result.services = routing_finish(e->routing);
    books_finish(&e->books, ok ? out : NULL);
    agenda_release(&e->starts);
    agenda_release(&e->endings);
    agenda_release(&e->departures);
    agenda_release(&e->node_events);
    site_feed_free(e->feed);
    sw_cluster_free(e->cluster);
    sw_policy_free(e->policy);
    free(e->node_of_id);
    name_index_release(&e->held);
    for (size_t i = 0; i <= s->site_count; i++)
        queue_release(&e->queues[i]);
    free(e->queues);
    free(e->roomier);
    for (size_t i = 0; i < e->next_arrival; i++)
        free(e->pods[i].job);
    free(e->pods);
    free(e->nodes);
    free(e->steps);
    free(e->candidates);
    free(e->planned);
    free(e->copies);
    return ok;
}

bool run_policy(const scenario *s, const char *policy, const run_options *options, run_result *out,
                failure *why)
{
    if (sw_baseline_exists(policy))
        return run_baseline(s, policy, options, out, why);
    engine e = {.scenario = s, .why = why};
    return run(&e, policy, options, out);
}

bool run_without_pods(const scenario *s, bool keep_steps, run_result *out, failure *why)
{
    scenario empty = *s;
    empty.workload.count = 0;
    empty.services.count = 0;
    empty.movable = false;
    empty.has_links = false;
    if (!run_policy(&empty, "default", &(run_options){.keep_steps = keep_steps}, out, why))
        return false;
    free(out->policy);
    out->policy = must_strdup("no pods");
    return true;
}

bool run_explain(const scenario *s, const char *policy, const char *pod, sw_decision *out,
                 failure *why)
{
    size_t index = 0;
    while (index < s->workload.count && strcmp(s->workload.pods[index].name, pod) != 0)
        index++;
    if (index == s->workload.count)
        return fail_input(why, "no pod named \"%s\" arrives in scenario %s", pod, s->name);

    engine e = {.scenario = s, .why = why, .pod_to_explain = pod, .decision = out};
    if (!run(&e, policy, &(run_options){0}, NULL))
        return false;
    return e.explained || fail_input(why, "pod \"%s\" never starts: no node has room for it", pod);
}
