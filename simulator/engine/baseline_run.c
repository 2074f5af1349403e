#include "engine/baseline_run.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "books/site_signals.h"
#include "engine/agenda.h"
#include "engine/books.h"

typedef struct {
    const scenario *scenario;
    sw_baseline *baseline;
    books books;
    agenda endings; /* Of stays. */
    size_t next_arrival;
    double now_s;        /* From the scenario's start. */
    const char *subject; /* What libscore was last told of, for a message. */
} baseline_run;

static sw_status open_baseline(baseline_run *r, const char *name)
{
    const scenario *s = r->scenario;
    sw_baseline_node *nodes = must_calloc(s->node_count, sizeof *nodes);
    for (size_t i = 0; i < s->node_count; i++) {
        const scenario_node_type *type = &s->node_types[s->nodes[i].type];
        nodes[i] =
            (sw_baseline_node){&type->model.curve, type->cpu, type->memory_gib, s->nodes[i].site};
    }
    sw_status status =
        sw_baseline_new(name, &s->baselines, nodes, s->node_count, s->site_count, &r->baseline);
    free(nodes);
    return status;
}

/* All that a baseline may know of a pod: its real duration is not here. */
static sw_baseline_pod as_submitted(baseline_run *r, uint32_t index)
{
    const trace_pod *pod = &r->scenario->workload.pods[index];
    r->subject = pod->name;
    return (sw_baseline_pod){
        .id = index,
        .cpu = pod->cpu,
        .memory_gib = pod->memory_gib,
        .utilization = pod->utilization,
        .arrival_s = pod->arrival_s,
        .estimate_s = pod->estimate_s,
        .deadline_s = fmin(pod->deadline_s, pod->arrival_s + pod->estimate_s + pod->max_delay_s)};
}

static void carry_out(void *context, uint32_t pod, uint32_t node)
{
    baseline_run *r = context;
    run_result *result = &r->books.result;
    const trace_pod *row = &r->scenario->workload.pods[pod];
    double duration_s = row->duration_s;
    if (node == SW_EJECTED) {
        result->pods_ejected += (size_t)row->pods;
        result->ejected_hours += row->pods * duration_s / HOUR_S;
        return;
    }
    run_stay stay = {.pod = pod, .node = node, .start_s = r->now_s, .end_s = r->now_s + duration_s};
    const run_stay *last = result->stay_count ? &result->stays[result->stay_count - 1] : NULL;
    stay.member = last && last->pod == pod ? last->member + 1 : 0;
    agenda_add(&r->endings, stay.end_s, result->stay_count);
    books_add_stay(&r->books, stay);
}

static sw_status report_sites(baseline_run *r)
{
    const scenario *s = r->scenario;
    sw_status status = SW_OK;
    for (size_t i = 0; status == SW_OK && i < s->site_count; i++) {
        const scenario_site *site = &s->sites[i];
        double time_s = s->start_s + r->now_s, signals[SW_SIGNAL_COUNT];
        site_signals(site, time_s, signals);
        r->subject = site->name;
        status = sw_baseline_set_site(r->baseline, i, site_solar_w(site, time_s),
                                      signals[SW_OTHER_LOAD_W], site->microgrid.pue);
    }
    return status;
}

static double next_submission_s(const baseline_run *r)
{
    const trace *workload = &r->scenario->workload;
    return r->next_arrival == workload->count ? INFINITY
                                              : workload->pods[r->next_arrival].arrival_s;
}

static sw_status run_moment(baseline_run *r)
{
    sw_status status = SW_OK;
    while (status == SW_OK && agenda_next_s(&r->endings) <= r->now_s) {
        const run_stay *stay = &r->books.result.stays[agenda_take(&r->endings)];
        sw_baseline_pod pod = as_submitted(r, stay->pod);
        status = sw_baseline_end(r->baseline, &pod, stay->node);
    }
    while (status == SW_OK && next_submission_s(r) <= r->now_s) {
        sw_baseline_pod pod = as_submitted(r, (uint32_t)r->next_arrival++);
        status =
            sw_baseline_submit_gang(r->baseline, &pod, r->scenario->workload.pods[pod.id].pods);
    }
    return status == SW_OK ? sw_baseline_decide(r->baseline, r->now_s, carry_out, r) : status;
}

/* The sun changes at a step's start, so that is a moment too. */
static sw_status decide_step(baseline_run *r)
{
    double end_s = books_step_end_s(&r->books);
    sw_status status = report_sites(r);
    while (status == SW_OK && r->now_s < end_s) {
        status = run_moment(r);
        r->now_s = fmin(fmin(next_submission_s(r), agenda_next_s(&r->endings)), end_s);
    }
    return status == SW_OK ? sw_baseline_expire(r->baseline, end_s, carry_out, r) : status;
}

/* The paper's rules have no word on these. */
static const char *beyond_baselines(const scenario *s)
{
    for (const trace_pod *pod = s->workload.pods; pod && pod < s->workload.pods + s->workload.count;
         pod++) {
        if (pod->gpu > 0)
            return "pods with GPUs";
        if (pod->pinned_node || pod->pinned_site)
            return "pods that are tied to a node or site";
    }
    for (size_t i = 0; i < s->node_count; i++)
        if (s->nodes[i].closed || s->nodes[i].from_s > 0 || s->nodes[i].until_s > 0)
            return "nodes that are closed, or that come and go";
    return s->services.count ? "services" : NULL;
}

bool run_baseline(const scenario *s, const char *name, const run_options *options, run_result *out,
                  failure *why)
{
    const char *beyond = beyond_baselines(s);
    if (beyond)
        return fail_input(why, "policy %s cannot run %s", name, beyond);
    baseline_run r = {.scenario = s, .subject = s->name};
    books_open(&r.books, s, name, options->keep_steps);
    sw_status status = open_baseline(&r, name);
    bool ok = true;
    while (ok && status == SW_OK && books_step(&r.books) < s->step_count) {
        status = decide_step(&r);
        ok = books_close_step(&r.books, NULL, 0, why);
        if (options->steps_done)
            atomic_fetch_add(options->steps_done, 1);
    }
    if (status == SW_ENOMEM)
        ok = fail_system(why, "%s", sw_strerror(status));
    else if (status != SW_OK)
        ok = fail_input(why, "%s: %s", r.subject, sw_strerror(status));

    books_finish(&r.books, ok ? out : NULL);
    agenda_release(&r.endings);
    sw_baseline_free(r.baseline);
    return ok;
}
