/* A workload and its plan: sets of like pods, a site, and a scale for each cell of time. Holding,
 * sleep and moves all book their pods as one. */
#ifndef LIBSCORE_STATE_WORKLOAD_H
#define LIBSCORE_STATE_WORKLOAD_H

#include "state/overlay.h"

typedef struct {
    swi_resources requests; /* Of each. */
    int pods;
    double watts;                /* That each is likely to add at the meter. */
    struct swi_service *service; /* As in a booking. */
} swi_pod_set;

/* Cells in a row at one scale: every set runs with that many times its pods. */
typedef struct {
    double start_s, run_s;
    int scale;
} swi_stretch;

typedef struct {
    const swi_pod_set *sets;
    size_t set_count;
    const swi_site *site;   /* NULL if its pods need not be together. */
    const swi_stretch *row; /* The scale is 0 between these. */
    size_t stretch_count;
    /* SWI_RUNNING for pods that start at once, and then the row may be left out. */
    swi_booking_kind kind;
    bool limited; /* As in a booking. */
} swi_workload;

/* The node for the next pods of that set, or NULL if there is none. It must have room for one. */
typedef swi_node *swi_node_chooser(void *context, const swi_workload *workload, size_t set,
                                   const swi_stretch *stretch);

/* Fills the chosen nodes in turn. False if some pod got no node, or one at another site: the pods
 * before it are then still on the overlay. */
bool swi_workload_book(swi_overlay *overlay, const swi_workload *workload, swi_node_chooser *choose,
                       void *context);

/* For a chooser that has made up its mind: the context is the node. */
swi_node_chooser swi_choose_that_node;

#endif
