/* The pods that are held, and the order in which they come up for review. plan/hold/ plans them. */
#ifndef LIBSCORE_STATE_HOLDS_H
#define LIBSCORE_STATE_HOLDS_H

#include <sunward/hold.h>

#include "state/overlay.h"
#include "state/pools.h"

typedef struct swi_hold {
    swi_named key;
    const sw_policy *policy;
    sw_pod pod;
    swi_pool *pool;
    uint64_t fleet_version; /* That the pool was chosen for. */
    sw_hold_terms terms;
    swi_arrival arrival;
    bool planned_before;
    swi_idea *reservation; /* NULL while it has none. */

    swi_heap_entry timer; /* By the wall time at which it starts, or must. */
    swi_heap_entry turn;  /* By latest start, until the round that is under way has planned it. */
    struct swi_hold *queued_prev, *queued_next; /* The first is NULL unless it is queued. */

    sw_hold view;
    char group[SW_NAME_SIZE], talks_to[SW_NAME_SIZE];
} swi_hold;

/* NULL if out of memory. */
swi_hold *swi_hold_add(sw_cluster *cluster, const sw_pod *pod);
void swi_hold_take_request(swi_hold *hold, const sw_policy *policy, const sw_pod *pod);
void swi_hold_take_pool(swi_hold *hold, swi_pool *pool); /* The hold lets it go in the end. */
void swi_hold_drop(sw_cluster *cluster, swi_hold *hold); /* Accepts NULL. */
void swi_holds_free(sw_cluster *cluster);

/* Where room is reserved for it, or NULL. */
static inline swi_node *swi_hold_node(const swi_hold *hold)
{
    return hold && hold->reservation ? hold->reservation->booking.node : NULL;
}

/* Holds it until its start, or its latest start if that is sooner. */
void swi_hold_wait(sw_cluster *cluster, swi_hold *hold);
/* Final. It keeps its reservation until it runs, or a round finds it long unused. */
void swi_hold_release(sw_cluster *cluster, swi_hold *hold, sw_hold_reason reason, double now_s);

/* Takes back every reservation, so that reviews hand the room out again, most urgent first. */
void swi_holds_begin_round(sw_cluster *cluster);
double swi_holds_next_review_wall_s(const sw_cluster *cluster);
/* The hold to review at the calendar's present, or NULL. */
swi_hold *swi_holds_next(sw_cluster *cluster);

/* Room has come free on the node. */
void swi_holds_offer_room(sw_cluster *cluster, const swi_node *node, double wall_s);
/* Call before the cluster takes the new clock. */
void swi_holds_change_clock(sw_cluster *cluster, const sw_clock *clock);

#endif
