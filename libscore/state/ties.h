/* Who talks to whom, inside the cluster handle. */
#ifndef LIBSCORE_STATE_TIES_H
#define LIBSCORE_STATE_TIES_H

#include <sunward/gravity.h>

#include "state/state.h"

/* A running pod's link to a party, or its membership of one. */
typedef struct swi_tie {
    struct swi_party *party;
    const swi_pod *pod;
    bool member;
    double mb_per_s;
    struct swi_tie *prev, *next;
} swi_tie;

/* A group or a data set. It lasts while a tie names it, or it has a site. */
typedef struct swi_party {
    swi_named key;
    swi_named **map;
    swi_tie *members, *callers;
    size_t member_count;

    swi_site *site; /* The rest is for a data set that has been set. */
    double size_gb;
    bool movable, listed;
    const swi_site *reviewed_at; /* Its site at its last review; NULL before the first. */
    double reviewed_s, rests_until_s;
    double *savings; /* By site index. */
    size_t saving_count;
} swi_party;

/* NULL if out of memory. */
swi_party *swi_party_named(swi_named **map, const char *name);
void swi_party_free_if_unused(swi_party *party);

/* False if out of memory, and then the pod has no ties. */
bool swi_tie_pod(sw_cluster *cluster, swi_pod *pod, const sw_pod *given);
void swi_untie_pod(swi_pod *pod);
void swi_ties_free(sw_cluster *cluster);

/* Where a pod is, or goes in the moves that are tried. NULL if that is unknown. */
static inline swi_site *swi_pod_site(const swi_pod *pod)
{
    swi_site *site = (pod->bound_for ? pod->bound_for : pod->booking.node)->site;
    return site && site->index ? site : NULL;
}

/* What a site draws for each MB/s that enters or leaves it. */
static inline double swi_end_w(const swi_site *site)
{
    return sw_transfer_end_wh(site->transfer_wh_per_gb, SWI_HOUR_S / 1e3);
}

#endif
