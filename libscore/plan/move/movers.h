/* The pods of a move request that are running, and which of them may move now. */
#ifndef LIBSCORE_PLAN_MOVE_MOVERS_H
#define LIBSCORE_PLAN_MOVE_MOVERS_H

#include <sunward/move.h>

#include "policies/policy.h"

/* For pods and for data sets. */
#define SWI_SAVING_PER_COST_MIN 2
/* A pod rests this long between moves, so it moves at most four times a day. */
#define SWI_MOVE_REST_S (6 * SWI_HOUR_S)
/* It may move again after that, so a move is judged on no more. */
#define SWI_MOVE_HORIZON_S SWI_MOVE_REST_S

typedef struct {
    size_t index; /* In the request. */
    sw_pod pod;
    swi_pod *running;
    swi_resources requests;
    swi_node *from;
    bool ready;   /* It has rested, and is not nearly finished. */
    double hours; /* That it is expected to run within the horizon. */

    /* While a move is tried: its target, and the watts that go from one node and come on the other.
     */
    swi_node *to;
    bool wakes;
    double from_w, to_w;
    double from_links, to_links; /* What its transfers cost in an hour at either. */
} swi_mover;

/* Writes them node by node, and on each the largest first. `movers` has room for every pod. */
sw_status swi_find_movers(sw_cluster *cluster, const sw_move_request *request, swi_mover *movers,
                          size_t *count);

#endif
