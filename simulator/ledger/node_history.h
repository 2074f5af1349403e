/* The ledger's record of which nodes were there, and when they slept. */
#ifndef SIMULATOR_LEDGER_NODE_HISTORY_H
#define SIMULATOR_LEDGER_NODE_HISTORY_H

#include "ledger/fleet.h"

/* From that time on, the nodes are the fleet's. One whose hardware has changed starts a new span.
 */
void node_history_update(database *ledger, fleet *nodes, double time_s);
void node_history_depart(database *ledger, const char *node, double time_s);

void node_history_sleep(database *ledger, const char *node, double time_s);
void node_history_wake(database *ledger, const char *node, double time_s);
/* Adds to asleep_s, by the fleet's indexes, how long each node slept between two times. */
void node_history_asleep(database *ledger, const fleet *nodes, double from_s, double to_s,
                         double *asleep_s);

#endif
