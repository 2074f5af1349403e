/* Planning one held pod. */
#ifndef LIBSCORE_PLAN_HOLD_HOLD_H
#define LIBSCORE_PLAN_HOLD_HOLD_H

#include "policies/policy.h"
#include "state/holds.h"

/* starts.c. What the pool as a whole says of each start. */
typedef struct {
    swi_starts starts;
    bool possible[SWI_CELLS_MAX]; /* It has the room, and the policy's limit allows one more. */
    bool prudent[SWI_CELLS_MAX];  /* And there is room left for pods yet to come. */
} swi_openings;

void swi_find_openings(const swi_question *question, const swi_hold *hold, swi_openings *openings);
/* Clears the starts at which that many more watts would take the site past its import limit. */
void swi_keep_under_limit(const sw_cluster *cluster, const swi_site *site, double watts,
                          const swi_starts *starts, bool *open);

/* room.c. One pod's search for a node. */
typedef struct {
    const swi_question *question;
    const swi_hold *hold;
    const swi_starts *starts;
    swi_node *last_node;  /* Of its last plan, or NULL. */
    uint64_t likeness;    /* The same for its tenant's pods of about its size and length. */
    const swi_bank *full; /* The last that was found to have no room at any time. */
} swi_room_search;

swi_room_search swi_room_search_for(const swi_question *question, const swi_hold *hold,
                                    const swi_starts *starts);
/* Some node of the bank that has room for start k, or NULL. */
swi_node *swi_any_room(swi_room_search *search, const swi_bank *bank, size_t k);
/* The node to reserve, once swi_any_room has found one. */
swi_node *swi_best_room(swi_room_search *search, const swi_bank *bank, size_t k);

/* planner.c */
typedef struct {
    swi_node *node; /* NULL if no start has room. */
    double start_s;
    bool for_room;           /* Chosen for being the first with room, not for its cost. */
    const swi_node *at_once; /* On a first plan: the best with room now, reservations aside. */
} swi_start_choice;

/* The hold must have no reservation. False if no candidate has fresh site data. */
bool swi_choose_start(swi_question *question, const swi_hold *hold, swi_start_choice *choice);

/* review.c. Plans the hold, or releases it. */
void swi_review(sw_cluster *cluster, swi_hold *hold, double wall_s);

#endif
