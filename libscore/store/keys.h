/* The keys of docs/reference/redis.md, by their writer. */
#ifndef LIBSCORE_STORE_KEYS_H
#define LIBSCORE_STORE_KEYS_H

#include <sunward/redis.h>

#define KEY_SITES SW_REDIS_PREFIX "sites"
#define KEY_NODE_TYPES SW_REDIS_PREFIX "node_types"

#define KEY_SERVE SW_REDIS_PREFIX "serve"
#define KEY_CLOCK SW_REDIS_PREFIX "clock"
#define KEY_FEEDS SW_REDIS_PREFIX "feeds"
#define KEY_METERED_NODES SW_REDIS_PREFIX "metered_nodes"
#define KEY_DATA_SETS SW_REDIS_PREFIX "data_sets"
#define KEY_RUNS SW_REDIS_PREFIX "runs"

#define KEY_SCHEDULER SW_REDIS_PREFIX "scheduler"
#define KEY_NODES SW_REDIS_PREFIX "nodes"
#define KEY_STAYS SW_REDIS_PREFIX "stays"
#define KEY_HOLDS SW_REDIS_PREFIX "holds"
#define KEY_CLAIMS SW_REDIS_PREFIX "claims"

#define KEY_CONTROLLER SW_REDIS_PREFIX "controller"
#define KEY_MOVES SW_REDIS_PREFIX "moves"
#define KEY_JOBS SW_REDIS_PREFIX "jobs"

#define KEY_LIMIT_ORDER SW_REDIS_PREFIX "limit_order"

#endif
