/* One service laid out on the cluster, while its requests are shared out. Work is counted in
 * reference cores: requests a second, times the CPU time of each. Needs the cluster's lock. */
#ifndef LIBSCORE_PLAN_ROUTE_PLAN_H
#define LIBSCORE_PLAN_ROUTE_PLAN_H

#include <sunward/route.h>

#include "policies/policy.h"

#define SWI_LATENCY_MIN_S 1e-9

typedef struct {
    swi_site_entry *entry; /* NULL unless it has a replica. */
    double nodes_w;        /* Before PUE, with the work given so far. */
    double price;          /* Of a watt at a node, in the policy's units. */
    double priced_at_w;
    size_t changes; /* Of its price. */
} swi_route_site;

typedef struct {
    const swi_node *node; /* NULL unless it has a replica. */
    swi_route_site *site;
    double work;    /* Of other pods, and what it has been given so far. */
    double watts;   /* At that work. */
    double asked;   /* By its replicas. */
    size_t changes; /* Of its work. */
} swi_route_node;

typedef struct {
    swi_route_node **hosts; /* One for each replica. */
    size_t host_count;
    double capacity; /* The work that fills its smallest replica. */
    double network_s;
    double slowness; /* Its real response time over the model's. */

    double held;  /* The work that it has now. */
    double floor; /* The least and the most that it may be given. */
    double limit;
    double given;
} swi_route_backend;

/* The cheapest way to give one backend more. */
typedef struct {
    double cost_per_work, work;
    swi_route_backend *backend;
    double most;    /* It holds while the backend may take this much, */
    size_t changes; /* and its nodes and their sites have changed this often. */
} swi_route_offer;

typedef struct {
    sw_cluster *cluster;
    const sw_service *service;
    double work, capacity;
    bool all_fresh;
    swi_question question; /* Has no pod. Zeroed until the sites are priced: all watts are free. */

    /* Hash tables, so that a service costs the same in a cluster of any size. */
    swi_route_site *sites;
    swi_route_node *nodes;
    size_t table_size;
    swi_route_node **hosts;
    swi_route_backend *backends;
    swi_route_offer *offers; /* Room for one from each backend. */
} swi_route_plan;

/* layout.c. Release the plan even after a failure. */
sw_status swi_route_lay_out(sw_cluster *cluster, const sw_service *service, swi_route_plan *plan);
void swi_route_release(swi_route_plan *plan);
/* Adds work to a node, or takes it off, and moves the node's and its site's draw. */
void swi_route_load(swi_route_node *host, double work);

/* cost.c */
void swi_route_price_sites(swi_route_plan *plan);
/* Adds to a backend's work, and to the draw of its nodes and sites, whose prices follow. */
void swi_route_give(swi_route_plan *plan, swi_route_backend *backend, double work);

/* allocate.c. Gives out all the work, between each backend's floor and limit. */
void swi_route_allocate(swi_route_plan *plan, double alpha);

/* latency.c. The highest load at which the model answers within latency_s. May be INFINITY. */
double swi_latency_load(const sw_latency_model *model, double latency_s);

static inline double swi_route_node_w(const swi_route_node *host, double more_work)
{
    const swi_shape *shape = host->node->shape;
    return sw_curve_watts(&shape->curve, (host->work + more_work) / shape->reference_cpu);
}

static inline double swi_route_core_speed(const swi_route_node *host)
{
    return host->node->shape->reference_cpu / host->node->shape->cpu;
}

static inline double swi_route_added_cost(const swi_route_backend *backend, double work)
{
    double cost = 0, work_each = work / (double)backend->host_count;
    for (size_t i = 0; i < backend->host_count; i++) {
        const swi_route_node *host = backend->hosts[i];
        cost += host->site->price * (swi_route_node_w(host, work_each) - host->watts);
    }
    return cost;
}

static inline double swi_route_latency_s(const swi_route_plan *plan,
                                         const swi_route_backend *backend, double work)
{
    double load = work > 0 ? work / backend->capacity : 0;
    return backend->network_s + backend->slowness * sw_latency_at(&plan->service->latency, load);
}

#define SWI_EACH_BACKEND(backend, plan)                                                       \
    for (swi_route_backend *backend = (plan)->backends;                          /* NOLINT */ \
         backend < (plan)->backends + (plan)->service->backend_count; backend++) /* NOLINT */

#endif
