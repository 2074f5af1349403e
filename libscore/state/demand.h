/* The work that has been arriving, so that holds leave room for what is yet to come. It is counted
 * on the node that each pod was given, so every pool has its own.
 *
 * A run time is only a pod's word. A tenant whose pods end far sooner than they say is believed
 * less, and what is not believed weighs on that tenant's own plans alone. */
#ifndef LIBSCORE_STATE_DEMAND_H
#define LIBSCORE_STATE_DEMAND_H

#include "base/names.h"
#include "state/resources.h"

struct swi_node;
struct swi_pool;

/* Sums over arrivals that fade with age, for each resource. Starts zeroed. */
typedef struct {
    double last_s;
    swi_size work;   /* Requests times run time. */
    swi_size length; /* Work, weighted by run time. */
    swi_size urgent; /* The work of urgent pods, weighted by request. */
} swi_demand;

void swi_demand_merge(swi_demand *sum, const swi_demand *part, double times);
/* The same, unless the part is from before the clock was set far back. */
void swi_demand_recall(const sw_cluster *cluster, swi_demand *sum, const swi_demand *part,
                       double times);

typedef struct {
    swi_named key;
    size_t arrivals; /* That are still counted. */
    double last_s;
    double expected, ran; /* Fading sums of its ended pods' run times, weighted by size. */
    swi_demand doubted;
} swi_tenant;

/* NULL if out of memory. */
swi_tenant *swi_tenant_keep(sw_cluster *cluster, const char *name);
void swi_tenant_let_go(swi_tenant *tenant); /* Accepts NULL. */
void swi_tenants_forget(sw_cluster *cluster, double now_s);
/* How much of an expected run is believed, and so takes up room. */
double swi_believed_s(const swi_tenant *tenant, double run_s);

/* One pod's part in the demand. */
typedef struct {
    swi_tenant *tenant;
    double time_s;
    swi_size size;
    double run_s, believed_s;
    bool urgent;           /* It cannot wait for room. */
    struct swi_node *node; /* Where it is counted, or NULL. */
} swi_arrival;

/* Counts it on that node instead, or with NULL not at all. */
void swi_arrival_count(sw_cluster *cluster, swi_arrival *arrival, struct swi_node *node);
/* It stays in the demand for good, for as long as it really ran if that was shorter. ran_s is NaN
 * if the pod did not get to its end. */
void swi_arrival_settle(sw_cluster *cluster, swi_arrival *arrival, double ran_s);

/* What new pods would take up in a pool if each started at once. */
typedef struct {
    swi_size mean;   /* Once they have built up. */
    swi_size spread; /* The standard deviation of the urgent part. */
    double run_s;    /* How long they take to build up. */
    double fullness; /* The share of its scarcest resource that they take, 0 to 1. */
} swi_offered_load;

/* As the pod of that arrival sees it: it need not keep room for itself. */
swi_offered_load swi_offered_load_on(const sw_cluster *cluster, const struct swi_pool *pool,
                                     const swi_arrival *own);

#endif
