#include "output/analysis.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "engine/run.h"
#include "engine/unmet.h"
#include "output/service_output.h"
#include "text/number_text.h"
#include "text/timestamp.h"

/* Runs that differ by less in the work that they did are compared without remark. */
#define SAME_WORK_PCT 0.5

static void add_caveat(analysis *a, char *sentence)
{
    a->caveats = must_grow(a->caveats, &a->caveat_capacity, a->caveat_count + 1, sizeof sentence);
    a->caveats[a->caveat_count++] = sentence;
}

static void add_limit_caveats(analysis *a, const run_result *run)
{
    enum { TOLD_MAX = 5 };
    const scenario *s = a->runs->scenario;
    for (size_t i = 0, told = 0; i < s->site_count && told < TOLD_MAX; i++) {
        const run_totals *site = &run->sites[i];
        if (!s->sites[i].limit.max_import_w || site->over_limit_hours == 0)
            continue;
        told++;
        bool foreseen = site->over_limit_notice_s > 0;
        add_caveat(a,
                   must_format("Under %s, site %s was over its import limit for %s, and up to %s "
                               "W were missing. The first time, at %s, was %sforeseen%s%s%s.",
                               run->policy, s->sites[i].name,
                               number_duration(round(site->over_limit_hours * HOUR_S)).text,
                               number_grouped(ceil(site->over_limit_peak_w - 1e-6), 0).text,
                               timestamp_format(s->start_s + site->over_limit_first_s).text,
                               foreseen ? "" : "not ", foreseen ? " " : "",
                               foreseen ? number_duration(site->over_limit_notice_s).text : "",
                               foreseen ? " ahead" : ""));
    }
}

static void add_caveats_of(analysis *a, const run_result *run)
{
    const run_result *reference = &a->runs->results[a->reference];
    if (run->pods_started < run->pods)
        add_caveat(a, must_format("Under %s, %s of %s pods never started.", run->policy,
                                  number_grouped(run->pods - run->pods_started, 0).text,
                                  number_grouped(run->pods, 0).text));
    size_t rows = a->runs->scenario->workload.count;
    if (run->deadlines_missed)
        add_caveat(a,
                   must_format("Under %s, %s of %s %s missed a deadline.", run->policy,
                               number_grouped(run->deadlines_missed, 0).text,
                               number_grouped(rows, 0).text, rows < run->pods ? "jobs" : "pods"));
    add_limit_caveats(a, run);
    if (run->totals.unmet_wh > 0)
        add_caveat(a, must_format("Under %s, %s kWh of load went unmet, and "
                                  "counts for no carbon or money.",
                                  run->policy, number_grouped(run->totals.unmet_wh / 1e3, 3).text));
    sw_usage unearned = unmet_false_saving(&run->totals, &reference->totals);
    if (unearned.import_wh > 0 || unearned.carbon_g > 0 || unearned.money > 0)
        add_caveat(a, must_format("Unmet load is no saving, so %s kg and %s in money are taken off "
                                  "what %s saved.",
                                  number_grouped(unearned.carbon_g / 1e3, 3).text,
                                  number_grouped(unearned.money, 2).text, run->policy));
    char *unserved = services_caveat(a->runs->scenario, run);
    if (unserved)
        add_caveat(a, unserved);

    double more_work_pct = 100 * ((run->totals.core_hours - run->lost_core_hours) /
                                      (reference->totals.core_hours - reference->lost_core_hours) -
                                  1);
    if (isfinite(more_work_pct) && fabs(more_work_pct) >= SAME_WORK_PCT)
        add_caveat(a, must_format("Under %s, %s%% %s core-hours fell within the run than under %s, "
                                  "so the two did not do the same work.",
                                  run->policy, number_grouped(fabs(more_work_pct), 1).text,
                                  more_work_pct > 0 ? "more" : "fewer", reference->policy));
}

static bool has_part_month(const run_result *run)
{
    for (size_t i = 0; i < run->demand_month_count; i++) {
        const sw_demand_month *month = &run->demand_months[i].month;
        if (month->booked_s < month->to_s - month->from_s - 1)
            return true;
    }
    return false;
}

static bool has_peak_before_first_sleep(const scenario *s, const run_result *run)
{
    for (size_t i = 0; i < run->node_change_count; i++) {
        const run_node_change *change = &run->node_changes[i];
        if (change->time_s > HOUR_S)
            break;
        for (size_t m = 0; change->state == SW_ASLEEP && m < run->demand_month_count; m++) {
            const run_demand_month *charged = &run->demand_months[m];
            if (charged->site == s->nodes[change->node].site && charged->month.peak_w > 0 &&
                charged->month.peak_s < s->start_s + change->time_s)
                return true;
        }
    }
    return false;
}

static bool any_reads_forecasts(const comparison *runs)
{
    bool reads = false;
    for (size_t i = 0; i < runs->result_count && !reads; i++) {
        sw_policy *policy;
        if (sw_policy_new(runs->results[i].policy, &policy) == SW_OK)
            reads = sw_policy_reads_forecasts(policy);
        sw_policy_free(policy);
    }
    return reads;
}

bool analysis_make(const comparison *runs, bool in_full, analysis *out, failure *why)
{
    *out = (analysis){.runs = runs};
    if (!run_without_pods(runs->scenario, in_full, &out->without_pods, why))
        return false;

    out->reference = figures_reference(runs->results, runs->result_count);
    out->figures = must_calloc(runs->result_count, sizeof *out->figures);
    for (size_t i = 0; i < runs->result_count; i++) {
        const run_result *run = &runs->results[i];
        out->figures[i] = figures_of(run, &runs->results[out->reference], &out->without_pods);
        add_caveats_of(out, run);
        if (has_peak_before_first_sleep(runs->scenario, run))
            add_caveat(out,
                       must_format("Under %s, a month's peak is that of the run's start, when "
                                   "all nodes are awake, so the demand charge may be too high.",
                                   run->policy));
    }
    if (has_part_month(&runs->results[out->reference]))
        add_caveat(out,
                   must_strdup("The run covers a part of a month, which pays that share of the "
                               "demand charge, on the peak within the run."));
    if (in_full && any_reads_forecasts(runs))
        out->forecast_error_count = forecast_errors(runs->scenario, out->forecast_errors);
    return true;
}

void analysis_release(analysis *a)
{
    result_release(&a->without_pods);
    free(a->figures);
    for (size_t i = 0; i < a->caveat_count; i++)
        free(a->caveats[i]);
    free(a->caveats);
}
