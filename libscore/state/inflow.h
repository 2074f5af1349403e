/* The pods that have been arriving lately, which say how much room to keep awake. */
#ifndef LIBSCORE_STATE_INFLOW_H
#define LIBSCORE_STATE_INFLOW_H

#include <sunward/cluster.h>

/* Sums over arrivals that fade with age. Starts zeroed. */
typedef struct {
    double last_s;
    double pods, cpu, used_cpu, memory_gib, gpu;
} swi_inflow;

/* Pods may come in any order of time. */
void swi_inflow_add(swi_inflow *inflow, double time_s, const sw_pod *pod);

/* Writes the mean pod, and gives the rate of arrivals: 0 once they have dried up. */
double swi_inflow_pods_per_s(const swi_inflow *inflow, double now_s, sw_pod *typical);

#endif
