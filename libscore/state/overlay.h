/* Ideas that a planner tries out on top of the calendar. Every question sees them, so room and
 * prices follow. The planner commits or drops them before it gives up the cluster's lock. */
#ifndef LIBSCORE_STATE_OVERLAY_H
#define LIBSCORE_STATE_OVERLAY_H

#include "state/state.h"

/* A booking, or else another state for a node. */
typedef struct swi_idea {
    struct swi_idea *earlier;
    swi_booking booking;
    swi_node *changed;
    swi_posture posture_before;
} swi_idea;

typedef struct {
    sw_cluster *cluster;
    swi_idea *last;
    bool out_of_memory; /* Then some ideas were not taken, and the plan is worth nothing. */
} swi_overlay;

/* Takes a copy. */
void swi_overlay_book(swi_overlay *overlay, const swi_booking *booking, swi_node *node);
/* As if a running pod's booking were not there. */
void swi_overlay_take_away(swi_overlay *overlay, const swi_booking *running);
void swi_overlay_set_state(swi_overlay *overlay, swi_node *node, sw_node_state state);
void swi_overlay_close(swi_overlay *overlay, swi_node *node);

/* Takes back what came after `mark`, which is an earlier value of `last`. */
void swi_overlay_back_to(swi_overlay *overlay, const swi_idea *mark);
/* Takes back everything. Gives SW_ENOMEM if an idea was lost. */
sw_status swi_overlay_drop(swi_overlay *overlay);
/* Leaves the ideas on the calendar, until the caller withdraws them. */
swi_idea *swi_overlay_commit(swi_overlay *overlay);
void swi_ideas_withdraw(sw_cluster *cluster, swi_idea **ideas);

#endif
