/* The work that has been arriving, so that holds leave room for what is yet to come. */
#ifndef LIBSCORE_STATE_DEMAND_H
#define LIBSCORE_STATE_DEMAND_H

#include <stdbool.h>

typedef struct {
    double time_s;
    double cpu, memory_gib, run_s;
    bool urgent; /* It cannot wait for room. */
} swi_arrival;

/* Sums over arrivals that fade with age. Starts zeroed. */
typedef struct {
    double first_s, last_s;
    double cpu_s, memory_gib_s; /* Requests times run time. */
    double cpu_s2;              /* cpu_s, weighted by run time. */
    double urgent_cpu2_s;       /* cpu_s of urgent pods, weighted by request. */
} swi_demand;

void swi_demand_add(swi_demand *demand, const swi_arrival *arrival);

/* What new pods would take up if each started at once. */
typedef struct {
    double cpu, memory_gib; /* On average, once they have built up. */
    double spread;          /* The standard deviation of the urgent part, as a share of that. */
    double run_s;           /* How long they take to build up. */
} swi_offered_load;

/* Leaves out one earlier arrival: a pod need not keep room for itself. */
swi_offered_load swi_demand_load(const swi_demand *demand, const swi_arrival *own, double now_s);

#endif
