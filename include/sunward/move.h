/* Moving running pods, and keeping room for pods that are on their way. Thread-safe. */
#ifndef SUNWARD_MOVE_H
#define SUNWARD_MOVE_H

#include <sunward/cluster.h>

/* Room on a node, from one time until another. It keeps or wakes the node for its start, and from
 * then on is kept from other pods by their scores. */
typedef struct {
    size_t size;
    const char *key; /* Claiming a key again replaces its claim. */
    const char *node;
    /* The next pod of this owner is steered to the node, and uses the claim up. NULL for none. */
    const char *owner;
    double cpu, memory_gib, gpu;
    double from_wall_s, until_wall_s;
    /* It is a held pod's plan, which only other plans keep clear of. Such a pod is expected to add
     * added_w at its site's meter. */
    double added_w;
    bool planned;
} sw_claim;

#define SW_CLAIM_INIT            \
    {                            \
        .size = sizeof(sw_claim) \
    }

sw_status sw_cluster_claim(sw_cluster *cluster, const sw_claim *claim);
/* Call it for each key in the end, also once a claim is used or has expired. SW_ENOTFOUND is
 * harmless. */
sw_status sw_cluster_drop_claim(sw_cluster *cluster, const char *key);

/* The pod has gone on elsewhere, so its time here says nothing of how long pods run. SW_ENOTFOUND
 * is harmless. */
sw_status sw_cluster_vacate(sw_cluster *cluster, const char *uid, double wall_s);

/* A running pod that the caller is allowed to move now. */
typedef struct {
    const sw_pod *pod;
    /* When it last moved, or -INFINITY. If that cannot be known, its start. */
    double moved_wall_s;
    const sw_node_id *candidates; /* The nodes that its own constraints allow. NULL means all. */
    size_t candidate_count;
} sw_movable_pod;

typedef struct {
    size_t size;
    const sw_policy *policy;
    double wall_s;
    double move_s; /* How long a moving pod loads both nodes, in simulated time. */
    const sw_movable_pod *pods;
    size_t pod_count;
} sw_move_request;

#define SW_MOVE_REQUEST_INIT                           \
    {                                                  \
        .size = sizeof(sw_move_request), .move_s = 120 \
    }

/* How often to ask, in simulated time. */
#define SW_MOVE_INTERVAL_S 600

typedef enum { SW_MOVE_OVERLOADED, SW_MOVE_TO_SLEEP, SW_MOVE_CHEAPER } sw_move_reason;

const char *sw_move_reason_text(sw_move_reason reason); /* A few words. Static. */

typedef struct {
    size_t pod; /* Index into the request's pods. */
    sw_node_id from, to;
    sw_move_reason reason;
    /* Expected, in the policy's unit of cost. Moves that empty a node together share theirs. */
    double saving, cost;
    /* Until the cost is recovered. Report it as both nodes' settled_wall_s. */
    double settled_wall_s;
} sw_move;

/* Writes up to `capacity` moves, which all fit together. Those that empty one node are adjacent,
 * and come whole or not at all. A target may be asleep: claim its room, which wakes it, and move
 * the pod once it is awake. Changes nothing. Policies without a price only relieve overload. */
sw_status sw_cluster_plan_moves(sw_cluster *cluster, const sw_move_request *request, sw_move *moves,
                                size_t capacity, size_t *count);

#endif
