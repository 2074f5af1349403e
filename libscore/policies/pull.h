/* What a pod's transfers would cost at each site. */
#ifndef LIBSCORE_POLICIES_PULL_H
#define LIBSCORE_POLICIES_PULL_H

#include "policies/policy.h"
#include "state/ties.h"

/* Where the other ends of a pod's traffic are. It lives in the sites' scratch fields, so it lasts
 * until the next one is made. */
typedef struct {
    swi_site *sites; /* Linked by pull_next. NULL if the pod talks to nothing that has a site. */
    double mb_per_s;
    double far_cost;   /* Of the other ends, for a pod that is at none of their sites. */
    double unpriced_w; /* At other ends that have no price. They take that of the pod's site. */
} swi_pull;

/* Its own links, and its share of its tenant's links to its group. Allocates nothing. */
swi_pull swi_pull_on(sw_cluster *cluster, const sw_pod *pod);
/* The same on a running pod, less its links to one party. This is for looking days ahead, so a
 * group with no known pod is taken to be where its caller is. */
swi_pull swi_pull_besides(sw_cluster *cluster, const swi_pod *pod, const swi_party *left_out);

/* Counts one of the pull's sites, where a watt has that cost, or NaN. */
void swi_pull_add_end(swi_pull *pull, const swi_site *end, double watt_cost);
/* Once they are all counted: the cost is far_cost, plus this times the cost of a watt there. */
double swi_pull_near_w(const swi_pull *pull, const swi_site *site);
/* What both ends draw with the pod at that site. */
double swi_pull_watts(const swi_pull *pull, const swi_site *site);

/* How much the question's policy makes of transfers; 0 for nothing. */
double swi_link_weight(const swi_question *question);
/* The pull on the question's pod, counted with the policy's watt_cost. */
swi_pull swi_pull_priced(const swi_question *question);
double swi_pull_cost(const swi_question *question, const swi_pull *pull, const swi_site *site);
/* Adds that to each node's cost. */
void swi_add_link_costs(const swi_question *question, float *costs);

#endif
