#include "state/demand.h"

#include "base/checks.h"

#define FADE_S SWI_DAY_S
/* The first few arrivals say little about a rate. */
#define WATCHED_MIN_S (6 * SWI_HOUR_S)
#define NEGLIGIBLE_CPU 1e-6

static double fade(double age_s)
{
    return exp(-swi_max(age_s, 0) / FADE_S);
}

/* Brings the sums up to now_s, and adds the arrival `times` times. */
static void accumulate(swi_demand *demand, double now_s, const swi_arrival *arrival, double times)
{
    double kept = fade(now_s - demand->last_s);
    demand->last_s = swi_max(demand->last_s, now_s);
    /* Of a longer run only the first day competes with holds planned now. */
    double run_s = swi_min(arrival->run_s, FADE_S);
    double counted_s = times * run_s * fade(demand->last_s - arrival->time_s);
    double cpu_s = arrival->cpu * counted_s;

    demand->cpu_s = demand->cpu_s * kept + cpu_s;
    demand->memory_gib_s = demand->memory_gib_s * kept + arrival->memory_gib * counted_s;
    demand->cpu_s2 = demand->cpu_s2 * kept + cpu_s * run_s;
    demand->urgent_cpu2_s =
        demand->urgent_cpu2_s * kept + (arrival->urgent ? cpu_s * arrival->cpu : 0);
}

void swi_demand_add(swi_demand *demand, const swi_arrival *arrival)
{
    /* After the clock is set far back, the past means nothing. */
    if (demand->cpu_s == 0 || arrival->time_s < demand->last_s - 60 * SWI_DAY_S)
        *demand = (swi_demand){.first_s = arrival->time_s, .last_s = arrival->time_s};
    demand->first_s = swi_min(demand->first_s, arrival->time_s);
    accumulate(demand, arrival->time_s, arrival, 1);
}

swi_offered_load swi_demand_load(const swi_demand *demand, const swi_arrival *own, double now_s)
{
    swi_demand others = *demand;
    accumulate(&others, now_s, own, -1);
    double watched_s = swi_max(now_s - others.first_s, WATCHED_MIN_S);
    double per_s = 1 / (FADE_S * (1 - fade(watched_s)));
    double cpu = others.cpu_s * per_s;
    if (!(cpu > NEGLIGIBLE_CPU))
        return (swi_offered_load){.run_s = 1};
    /* For independent arrivals the variance is the rate of request squared times run time. */
    return (swi_offered_load){.cpu = cpu,
                              .memory_gib = swi_max(others.memory_gib_s * per_s, 0),
                              .spread = sqrt(swi_max(others.urgent_cpu2_s * per_s, 0)) / cpu,
                              .run_s = swi_max(others.cpu_s2 / others.cpu_s, 1)};
}
