/* The nodes that a moving pod might go to, most promising first, so that a plan for a large cluster
 * need not weigh every node for every pod. */
#ifndef LIBSCORE_PLAN_MOVE_TARGETS_H
#define LIBSCORE_PLAN_MOVE_TARGETS_H

#include "state/state.h"

typedef struct {
    const sw_cluster *cluster;
    struct swi_target *ranked;
    size_t count;
    uint32_t *rank_of;   /* By node id. */
    swi_size *most_free; /* A binary tree over the ranks: the most that any node below has free. */
    size_t leaf_count;
} swi_targets;

/* `prices` are of a watt, by site index. False if out of memory. Release it in any case. */
bool swi_targets_rank(swi_targets *targets, const sw_cluster *cluster, const float *prices);
void swi_targets_release(swi_targets *targets);
/* Call it once a node has gained or lost room. */
void swi_targets_update(swi_targets *targets, const swi_node *node);

/* A walk over the open nodes that have room for a pod. Starts zeroed. */
typedef struct {
    size_t next, weighed, weighed_alike;
} swi_target_walk;

/* NULL at the end. */
swi_node *swi_targets_next(const swi_targets *targets, const swi_size *size, swi_target_walk *walk);
/* The node that was just given has been weighed, which brings the end nearer. */
void swi_targets_weighed(const swi_targets *targets, swi_target_walk *walk);

#endif
