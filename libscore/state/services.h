/* Where each service's replicas are, and the rule that keeps them apart. */
#ifndef LIBSCORE_STATE_SERVICES_H
#define LIBSCORE_STATE_SERVICES_H

#include "state/state.h"

/* It lasts while it is kept, as each of its bookings does. */
typedef struct swi_service {
    swi_named key;
    size_t users;
    swi_booking *replicas;
} swi_service;

/* Finds or adds it; NULL for an empty name. Let it go in the end. False if out of memory. */
bool swi_service_keep(sw_cluster *cluster, const char *name, swi_service **out);
void swi_service_let_go(sw_cluster *cluster, swi_service *service); /* Accepts NULL. */

/* A service's replicas, counted into their nodes and zones. There is one census at a time, and no
 * booking may change while it lasts. */
typedef struct {
    const swi_node_table *table;
    const swi_service *service;
    int replicas, nodes, zones; /* The last two: how many it spans. */
    int node_share, zone_share; /* What each may have, with one more replica. */
} swi_census;

swi_census swi_census_take(const sw_cluster *cluster, const swi_service *service);
void swi_census_end(swi_census *census);

/* A service should span so many nodes and zones, even if a node must be woken for that. */
enum { SWI_SPAN_MIN = 3 };

/* How far one more replica there falls short of widening a service that is too narrow. */
static inline unsigned swi_narrowness(const swi_census *census, sw_node_id id)
{
    return 2 * (census->zones < SWI_SPAN_MIN && census->table->zones[id]->replicas > 0) +
           (census->nodes < SWI_SPAN_MIN && census->table->replicas[id] > 0);
}

static inline uint64_t swi_excess(int replicas, int share)
{
    return replicas < share ? 0 : (uint64_t)(replicas - share) + 1;
}

/* Lower is better, and a replica may only go to the nodes where it is least. */
static inline uint64_t swi_crowding(const swi_census *census, sw_node_id id)
{
    return swi_excess(census->table->zones[id]->replicas, census->zone_share) << 32 |
           swi_excess(census->table->replicas[id], census->node_share) << 2 |
           swi_narrowness(census, id);
}

/* Whether a replica that the census has counted may move, and leave its service as well spread. */
bool swi_may_move(const swi_census *census, sw_node_id from, sw_node_id to);

#endif
