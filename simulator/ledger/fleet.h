/* The nodes that serve books: the scenario's, changed and added to by the scheduler's. Times are
 * simulated, since 1970. */
#ifndef SIMULATOR_LEDGER_FLEET_H
#define SIMULATOR_LEDGER_FLEET_H

#include <sunward/redis.h>

#include "books/node_meters.h"
#include "books/stay.h"
#include "ledger/database.h"
#include "scenario/scenario.h"

typedef struct fleet fleet;

/* Borrows all three, and starts with the nodes that the ledger remembers. */
fleet *fleet_new(const scenario *s, database *ledger, const sw_clock *clock);
void fleet_free(fleet *f); /* Accepts NULL. */

/* Takes the scheduler's list as of now_s. No change counts from before booked_until_s. A node that
 * has left the list is kept until the step in which it did is booked, for the sake of its pods. */
void fleet_begin_list(fleet *f, double booked_until_s, double now_s);
void fleet_list_node(fleet *f, const sw_node *node, const sw_node_history *history);
void fleet_end_list(fleet *f);

/* A node at one of the scenario's sites. */
typedef struct {
    sw_node described; /* With no state. */
    uint32_t site;
    const scenario_node_type *type; /* NULL if the scenario lacks it. */
    double joined_s;
} metered_node;

/* These last until the fleet changes. */
typedef struct {
    const metered_node *items;
    size_t count;
    size_t unmetered_count; /* The scheduler's other nodes. */
    uint64_t revision;
} metered_nodes;

metered_nodes fleet_metered(fleet *f);
/* The rest are about what fleet_metered last gave. */

/* An index, or NOT_METERED. */
uint32_t fleet_find(const fleet *f, const char *node);
sw_node_state fleet_state(const fleet *f, const char *node);
/* Gives the meters these nodes, with their sleeps, if anything has changed since the last call.
 * True if their indexes may have. */
bool fleet_update_meters(fleet *f, node_meters *meters, double booked_until_s);
/* Notes that the step was booked with these nodes, and drops those that had left by its end. */
void fleet_step_booked(fleet *f, double from_s, double to_s);

#endif
