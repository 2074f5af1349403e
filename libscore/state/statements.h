/* What the cluster believes of its pods, by the limits of sunward/belief.h. */
#ifndef LIBSCORE_STATE_STATEMENTS_H
#define LIBSCORE_STATE_STATEMENTS_H

#include <sunward/belief.h>

#include "state/state.h"

sw_host swi_host_of(const swi_node *node); /* Of a node that has an id. */

/* Leaves the pod's requests alone: they take their room, and a node's GPUs may be reported later.
 */
void swi_believe_on(const swi_node *node, sw_pod *pod);
/* For a pod with no node yet: its start-up energy, or 0 if no node could draw that. */
double swi_believed_startup_wh(const sw_cluster *cluster, const sw_pod *pod);

/* Counts a new pod's start against its tenant's on the node, or refuses it. */
void swi_start_count(swi_pod *pod, swi_node *node, double startup_wh, double start_s);
/* For a pod that never ran. */
void swi_start_take_back(const swi_pod *pod);

#endif
