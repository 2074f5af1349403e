#include "output/figures.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "engine/unmet.h"

#define TOTAL(member, decimals) FIELD(#member, run_figures, run.totals.member, decimals)
#define PART(part, member, decimals) \
    FIELD(#part "_" #member, run_figures, run.totals.part.member, decimals)
#define USAGE_PARTS(part)                                                           \
    PART(part, energy_wh, AMOUNT_DECIMALS), PART(part, import_wh, AMOUNT_DECIMALS), \
        PART(part, carbon_g, AMOUNT_DECIMALS), PART(part, money, MONEY_DECIMALS)
#define OUTCOME(member, decimals) FIELD(#member, run_figures, run.member, decimals)
#define COMPONENT(member) \
    FIELD("pods_" #member, run_figures, run.components.member, AMOUNT_DECIMALS)
#define SAVING(name, unit, member, decimals)                                            \
    FIELD(name "_caused" unit, run_figures, savings.member.caused, decimals),           \
        FIELD(name "_saved" unit, run_figures, savings.member.saved, decimals),         \
        FIELD(name "_saved_total_pct", run_figures, savings.member.saved_total_pct, 4), \
        FIELD(name "_saved_caused_pct", run_figures, savings.member.saved_caused_pct, 4)

const field figure_fields[] = {
    TOTAL(load_wh, AMOUNT_DECIMALS),
    TOTAL(generation_wh, AMOUNT_DECIMALS),
    TOTAL(import_wh, AMOUNT_DECIMALS),
    TOTAL(export_wh, AMOUNT_DECIMALS),
    TOTAL(carbon_g, AMOUNT_DECIMALS),
    TOTAL(money, MONEY_DECIMALS),
    TOTAL(export_money, MONEY_DECIMALS),
    TOTAL(charge_wh, AMOUNT_DECIMALS),
    TOTAL(discharge_wh, AMOUNT_DECIMALS),
    TOTAL(loss_wh, AMOUNT_DECIMALS),
    TOTAL(unmet_wh, AMOUNT_DECIMALS),
    TOTAL(curtailed_wh, AMOUNT_DECIMALS),
    TOTAL(core_hours, AMOUNT_DECIMALS),
    USAGE_PARTS(pods),
    COMPONENT(cpu_wh),
    COMPONENT(memory_wh),
    COMPONENT(disk_wh),
    COMPONENT(network_wh),
    COMPONENT(gpu_wh),
    COMPONENT(startup_wh),
    USAGE_PARTS(idle),
    USAGE_PARTS(other),
    OUTCOME(pods, 0),
    OUTCOME(pods_started, 0),
    FIELD("pods_started_pct", run_figures, pods_started_pct, 4),
    OUTCOME(pods_delayed, 0),
    OUTCOME(deadlines_missed, 0),
    OUTCOME(wait_mean_s, TIME_DECIMALS),
    OUTCOME(wait_max_s, TIME_DECIMALS),
    FIELD("quality_of_service", run_figures, run.service.quality, AMOUNT_DECIMALS),
    FIELD("last_end_s", run_figures, run.service.last_end_s, TIME_DECIMALS),
    OUTCOME(pods_held, 0),
    FIELD("held_saved_g", run_figures, run.held_saving.carbon_g, AMOUNT_DECIMALS),
    FIELD("held_saved_money", run_figures, run.held_saving.money, MONEY_DECIMALS),
    OUTCOME(pods_predicted, 0),
    OUTCOME(prediction_accuracy, 4),
    OUTCOME(pods_ejected, 0),
    OUTCOME(ejected_hours, AMOUNT_DECIMALS),
    OUTCOME(green_energy_coefficient, AMOUNT_DECIMALS),
    OUTCOME(wakes, 0),
    OUTCOME(asleep_node_hours, AMOUNT_DECIMALS),
    OUTCOME(moves, 0),
    OUTCOME(moves_daily_max, 0),
    SAVING("carbon", "_g", carbon_g, AMOUNT_DECIMALS),
    SAVING("import", "_wh", import_wh, AMOUNT_DECIMALS),
    SAVING("money", "", money, MONEY_DECIMALS),
    OUTCOME(jobs_shifted, 0),
    OUTCOME(job_pauses, 0),
    OUTCOME(job_rescales, 0),
    TOTAL(peak_import_w, POWER_DECIMALS),
    TOTAL(demand_money, MONEY_DECIMALS),
    TOTAL(over_limit_wh, AMOUNT_DECIMALS),
    TOTAL(over_limit_hours, AMOUNT_DECIMALS),
    TOTAL(over_limit_peak_w, POWER_DECIMALS),
    FIELD("cluster_full_pct", run_figures, full_pct.fullest, 4),
    FIELD("cpu_full_pct", run_figures, full_pct.cpu, 4),
    FIELD("memory_full_pct", run_figures, full_pct.memory, 4),
    FIELD("gpu_full_pct", run_figures, full_pct.gpu, 4),
};
const size_t figure_field_count = COUNT_OF(figure_fields);

bool figure_is_total(const field *figure)
{
    size_t first = offsetof(run_figures, run.totals);
    return figure->offset >= first && figure->offset < first + sizeof(run_totals);
}

size_t figures_reference(const run_result *results, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(results[i].policy, "default") == 0)
            return i;
    return 0;
}

static saving saving_of(double total, double reference, double without_pods, double unearned)
{
    double saved = reference - total - unearned, caused_by_reference = reference - without_pods;
    /* Two sums of the same energy differ by rounding, which is nothing to take a share of. */
    double noise = 1e-9 * fmax(fmax(fabs(reference), fabs(without_pods)), 1);
    return (saving){
        .caused = total - without_pods,
        .saved = saved,
        .saved_total_pct = reference > noise ? 100 * saved / reference : NAN,
        .saved_caused_pct = caused_by_reference > noise ? 100 * saved / caused_by_reference : NAN,
    };
}

run_figures figures_of(const run_result *run, const run_result *reference,
                       const run_result *without_pods)
{
    const run_totals *own = &run->totals, *base = &reference->totals, *none = &without_pods->totals;
    sw_usage unearned = unmet_false_saving(own, base);
    run_fullness full = run->fullness;
    return (run_figures){
        .run = *run,
        .pods_started_pct = run->pods ? 100.0 * run->pods_started / run->pods : NAN,
        .full_pct = {100 * full.cpu, 100 * full.memory, 100 * full.gpu, 100 * full.fullest},
        .savings.carbon_g =
            saving_of(own->carbon_g, base->carbon_g, none->carbon_g, unearned.carbon_g),
        .savings.import_wh =
            saving_of(own->import_wh, base->import_wh, none->import_wh, unearned.import_wh),
        .savings.money = saving_of(own->money, base->money, none->money, unearned.money),
    };
}
