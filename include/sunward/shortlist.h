/* The few nodes that are worth a scheduler's own filtering and scoring. */
#ifndef SUNWARD_SHORTLIST_H
#define SUNWARD_SHORTLIST_H

#include <sunward/cluster.h>

/* The most that a list holds when nothing has any reach. */
#define SW_SHORTLIST_PLAIN_MAX 16

/* How the scheduler adds up a node's points: our score times `weight`, the stock scores for
 * resources, and others, which the list cannot foresee. */
typedef struct {
    size_t size;
    int weight; /* 1 or more. */
    int reach;  /* The most by which those others can favour one node over another. */
} sw_shortlist_terms;

#define SW_SHORTLIST_TERMS_INIT                          \
    {                                                    \
        .size = sizeof(sw_shortlist_terms), .weight = 10 \
    }

typedef struct {
    sw_node_id node;
    uint8_t score; /* As sw_cluster_score gives it among all candidates with room. */
    /* If the scheduler's filters pass a node that leads, no unlisted node could have beaten it. If
     * they pass none, the list proves nothing: try all nodes. */
    bool leads;
} sw_listed_node;

/* Lists the awake and open candidates with the most points, all that are within reach of them, and
 * the best of a few other sites for sw_cluster_explain. A replica is given only nodes that keep its
 * service spread. SW_ENOFIT if none has room, SW_ELIMIT if they are more than `capacity`, and
 * otherwise fails as sw_cluster_score does. Thread-safe, and allocates nothing. */
sw_status sw_cluster_shortlist(sw_cluster *cluster, const sw_request *request,
                               const sw_shortlist_terms *terms, sw_listed_node *nodes,
                               size_t capacity, size_t *count);

#endif
