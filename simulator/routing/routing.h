/* A scenario's services during one run. As in a cluster, their replicas are pods in libscore's
 * account: they take up room, keep their nodes awake, and their use shows to every policy. */
#ifndef SIMULATOR_ROUTING_ROUTING_H
#define SIMULATOR_ROUTING_ROUTING_H

#include <sunward/meter.h>

#include "routing/service_result.h"
#include "scenario/scenario.h"

typedef struct routing routing;

/* NULL for a scenario without services. Borrows all three. */
routing *routing_new(const scenario *s, const sw_policy *policy, sw_cluster *cluster);

/* Shares out the requests of one step. Call it at the step's start, once the sites are fed and
 * before any pod is placed. Times are seconds from the scenario's start. */
bool routing_step(routing *r, double from_s, double to_s, failure *why);

/* The replicas' load in that step. Book these with the pods' stays, and fill in their usage. */
sw_meter_stay *routing_stays(routing *r, size_t *count);

/* Frees `r`, and gives one result for each service, in one block to free. NULL gives NULL. */
service_result *routing_finish(routing *r);

#endif
