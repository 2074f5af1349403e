/* Each group's finished runs: kept in the ledger, and published for the scheduler to predict from.
 * A group's place in Redis is the id of its newest run. */
#ifndef SIMULATOR_LEDGER_RUN_HISTORY_H
#define SIMULATOR_LEDGER_RUN_HISTORY_H

#include <sunward/redis.h>

#include "ledger/database.h"

/* Beyond this, the namespace that has the most loses those that ran longest ago. */
enum { HISTORY_GROUPS_MAX = 100000 };

void run_history_add(database *ledger, const char *group, const sw_run *run);

/* Puts the groups that changed after *sequence, or all unless Redis is intact, and moves it. */
void run_history_publish(database *ledger, sw_redis *redis, bool intact, uint64_t *sequence);

#endif
