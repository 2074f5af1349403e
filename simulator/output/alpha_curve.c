#include "output/alpha_curve.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/workers.h"
#include "engine/run.h"
#include "output/progress.h"

/* Each curve takes one more run than it has points: the last, with no requests. */
enum { EQUAL, CORES, FIRST_ALPHA, RUNS_EACH = ALPHA_CURVE_POINTS + 1 };

typedef struct {
    const scenario *scenario;
    const alpha_curves *curves;
    alpha_point *runs;
    run_options options;
} curve_jobs;

static alpha_point point_at(size_t index)
{
    if (index < FIRST_ALPHA || index == ALPHA_CURVE_POINTS)
        return (alpha_point){.weights = index == CORES ? WEIGHTS_CORES : WEIGHTS_EQUAL,
                             .alpha = NAN};
    return (alpha_point){.weights = WEIGHTS_POLICY,
                         .alpha = (double)(index - FIRST_ALPHA) /
                                  (ALPHA_CURVE_POINTS - FIRST_ALPHA - 1)};
}

static bool run_point(void *context, size_t job, failure *why)
{
    const curve_jobs *jobs = context;
    alpha_point *point = &jobs->runs[job];
    *point = point_at(job % RUNS_EACH);

    scenario varied = *jobs->scenario;
    scenario_service *services = must_calloc(varied.services.count, sizeof *services);
    for (size_t i = 0; i < varied.services.count; i++) {
        services[i] = varied.services.items[i];
        services[i].weights = point->weights;
        if (point->weights == WEIGHTS_POLICY)
            services[i].terms.alpha = point->alpha;
        if (job % RUNS_EACH == ALPHA_CURVE_POINTS)
            services[i].rate_per_s = (series){0};
    }
    varied.services.items = services;

    run_result run = {0};
    bool ok =
        run_policy(&varied, jobs->curves->items[job / RUNS_EACH].policy, &jobs->options, &run, why);
    if (ok) {
        point->power_w = run.totals.load_wh / (varied.duration_s / HOUR_S);
        point->carbon_g = run.totals.carbon_g;
        point->money = run.totals.money;
        point->services = service_results_sum(run.services, varied.services.count);
    }
    result_release(&run);
    free(services);
    return ok;
}

static double saved_pct(double amount, double reference, double total)
{
    /* Two sums of the same energy differ by rounding, which is nothing to take a share of. */
    return reference > 1e-9 * fmax(total, 1) ? 100 * (1 - amount / reference) : NAN;
}

static void compare(const alpha_point runs[RUNS_EACH], alpha_point points[ALPHA_CURVE_POINTS])
{
    const alpha_point *equal = &points[EQUAL];
    for (size_t i = 0; i < ALPHA_CURVE_POINTS; i++) {
        alpha_point *point = &points[i];
        *point = runs[i];
        point->carbon_caused_g = point->carbon_g - runs[ALPHA_CURVE_POINTS].carbon_g;
        point->power_saved_pct = saved_pct(point->power_w, equal->power_w, equal->power_w);
        point->carbon_saved_caused_pct =
            saved_pct(point->carbon_caused_g, equal->carbon_caused_g, equal->carbon_g);
    }
}

static bool run_points(const scenario *s, alpha_curves *curves, failure *why)
{
    size_t count = curves->count * RUNS_EACH;
    atomic_size_t steps_done = 0;
    curve_jobs jobs = {
        s, curves, must_calloc(count, sizeof *jobs.runs), {.steps_done = &steps_done}};
    progress *display = progress_start(stderr, "Varying alpha", &steps_done, count * s->step_count,
                                       PROGRESS_QUIET_S);
    bool ok = workers_run(run_point, &jobs, count, why);
    progress_stop(display);
    for (size_t i = 0; ok && i < curves->count; i++)
        compare(&jobs.runs[i * RUNS_EACH], curves->items[i].points);
    free(jobs.runs);
    return ok;
}

static bool routes(const char *name)
{
    sw_policy *policy;
    bool it_does = sw_policy_new(name, &policy) == SW_OK && sw_policy_routes(policy);
    sw_policy_free(policy);
    return it_does;
}

bool alpha_curves_run(const scenario *s, const run_result *results, size_t count,
                      alpha_curves **out, failure *why)
{
    *out = NULL;
    alpha_curves *curves = must_calloc(1, sizeof *curves + count * sizeof *curves->items);
    for (size_t i = 0; i < count; i++)
        if (results[i].services && routes(results[i].policy))
            curves->items[curves->count++].policy = results[i].policy;

    bool ok = curves->count == 0 || run_points(s, curves, why);
    if (ok && curves->count)
        *out = curves;
    else
        free(curves);
    return ok;
}

void alpha_curves_free(alpha_curves *curves)
{
    free(curves);
}
