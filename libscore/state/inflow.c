#include "state/inflow.h"

#include "base/checks.h"

#define MEMORY_S SWI_HOUR_S
/* A lone pod has faded to this after 40 minutes. */
#define PODS_MIN 0.5

static double faded(double age_s)
{
    return exp(-swi_max(age_s, 0) / MEMORY_S);
}

void swi_inflow_add(swi_inflow *inflow, double time_s, const sw_pod *pod)
{
    double kept = faded(time_s - inflow->last_s), weight = faded(inflow->last_s - time_s);
    *inflow =
        (swi_inflow){.last_s = swi_max(time_s, inflow->last_s),
                     .pods = inflow->pods * kept + weight,
                     .cpu = inflow->cpu * kept + pod->cpu * weight,
                     .used_cpu = inflow->used_cpu * kept + pod->cpu * pod->utilization * weight,
                     .memory_gib = inflow->memory_gib * kept + pod->memory_gib * weight,
                     .gpu = inflow->gpu * kept + pod->gpu * weight};
}

double swi_inflow_pods_per_s(const swi_inflow *inflow, double now_s, sw_pod *typical)
{
    double pods = inflow->pods * faded(now_s - inflow->last_s);
    if (pods < PODS_MIN)
        return 0;
    *typical = (sw_pod)SW_POD_INIT;
    typical->uid = "reserve";
    typical->cpu = inflow->cpu / inflow->pods;
    typical->utilization = swi_min(inflow->used_cpu / inflow->cpu, 1);
    typical->memory_gib = inflow->memory_gib / inflow->pods;
    typical->gpu = inflow->gpu / inflow->pods;
    return pods / MEMORY_S;
}
