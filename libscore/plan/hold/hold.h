/* A held pod, inside the cluster handle. */
#ifndef LIBSCORE_PLAN_HOLD_HOLD_H
#define LIBSCORE_PLAN_HOLD_HOLD_H

#include <sunward/hold.h>

#include "policies/policy.h"

typedef struct swi_hold {
    swi_named key;
    sw_pod pod;
    char group[SW_NAME_SIZE], talks_to[SW_NAME_SIZE];
    const sw_policy *policy;
    sw_node_id *candidates; /* NULL for every node. */
    size_t candidate_count;
    sw_hold_terms terms;

    double review_wall_s; /* INFINITY once released. */
    swi_arrival arrival;  /* As counted in the demand; zeroed until then. */
    bool planned_before;
    swi_booking booking;
    sw_hold view;
} swi_hold;

typedef struct {
    sw_node_id node; /* SW_NO_NODE if no start has room. */
    double start_s;
    bool for_room;      /* Chosen for being the first with room, not for its cost. */
    sw_node_id at_once; /* The best node with room now, reservations aside. */
} swi_start_choice;

/* planner.c. The hold must have no booking. False if no candidate has fresh site data. */
bool swi_choose_start(const swi_question *question, const swi_hold *hold, swi_start_choice *choice);

/* review.c. Plans the hold, or releases it. */
void swi_review(sw_cluster *cluster, swi_hold *hold, double wall_s);
void swi_release(swi_hold *hold, sw_hold_reason reason, double now_s);

#endif
