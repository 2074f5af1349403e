#include "engine/savings.h"

#include <sunward/saving.h>

#include "books/site_feed.h"

static sw_usage cost_at(const scenario *s, const run_result *result, size_t site, sw_draw draw)
{
    sw_usage sum = {0};
    for (size_t i = (size_t)(draw.start_s / s->step_s);
         i < s->step_count && (double)i * s->step_s < draw.end_s; i++) {
        sw_past_step step = {.from_s = (double)i * s->step_s,
                             .to_s = (double)(i + 1) * s->step_s,
                             .flows = result->steps[i * s->site_count + site].bill.flows};
        site_signals(&s->sites[site], s->start_s + step.from_s, step.signals);
        sw_usage part = sw_draw_cost(&step, &draw);
        sw_usage_add(&sum, &part);
    }
    return sum;
}

void savings_count(const scenario *s, run_result *result)
{
    for (run_stay *stay = result->stays; stay < result->stays + result->stay_count; stay++) {
        double end_s = fmin(stay->end_s, s->duration_s);
        if (!stay->held || !(end_s > stay->start_s))
            continue;
        sw_held_draws draws = sw_held_draws_of(s->workload.pods[stay->pod].arrival_s, stay->start_s,
                                               end_s, stay->usage.energy_wh);
        sw_usage at_once = cost_at(s, result, stay->at_once_site, draws.at_once);
        sw_usage real = cost_at(s, result, s->nodes[stay->node].site, draws.real);
        stay->saving = sw_usage_less(&at_once, &real);
        sw_usage_add(&result->held_saving, &stay->saving);
        result->pods_held++;
    }
}
