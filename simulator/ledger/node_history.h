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
/* Gives the meters, by the fleet's indexes, each sleep that reaches beyond a time. */
void node_history_load_sleeps(database *ledger, const fleet *nodes, double after_s,
                              node_meters *meters);

#endif
