/* Sunward's keys in Redis, by their writer. Values are JSON objects. A name that ends in `wall_s`
 * is Unix time, and other times are simulated. The fields of each value are listed by its encoder
 * in store/schema/, and docs/reference/redis.md has those that users may write.
 *
 * Lost writes: a writer that does not find its keys as it left them writes everything again, and
 * the scheduler and the controller then begin a new `epoch` (link/transaction.h).
 *
 * Sites: one is as fresh as its `updated_wall_s`, or as serve's heartbeat if their `publisher`
 * matches. So a long step stays fresh, and what a dead serve left goes stale. They are read when
 * serve's `revision` changes, and on a timer for other publishers.
 *
 * Stays: serve asks for the scores above the last one that it saw. In a new epoch it reads all, and
 * ends any running stay that is gone. Every start and end that the scheduler knew of before
 * `watermark_wall_s` is in Redis, so serve books a step once the watermark has passed it. A start
 * that the scheduler learns of late counts from the first step still open, and beyond 2 s the
 * ledger marks a gap. The scheduler keeps an ended stay until serve's `saved_until_wall_s` covers
 * it. If it must drop one sooner, `dropped_until_wall_s` moves and the ledger marks a gap. A new
 * leader takes over the stays, holds and nodes' `changes`, and ends the stays whose pods are gone,
 * with `end_estimated`.
 *
 * Runs: the scheduler asks for the scores above the last one that it saw, so a group that never
 * recurs is read once. It reads all when serve's `publisher` changes, and first forgets all when
 * the clock's anchor does.
 *
 * Moves: every scheduler replica claims a move's room, and the leader copies its `id` to `claims`.
 * The controller evicts only while it reads that `id` and the scheduler's heartbeat keeps changing.
 * A claim ends when the owner's next pod arrives, or the move expires or is withdrawn. While the
 * controller's heartbeat is missing, no move counts as withdrawn.
 *
 * Holds: the controller claims each one's planned node from its planned start, to wake it in time.
 *
 * Jobs: serve reads them all when `jobs_revision` changes, and gives that number back as
 * `jobs_saved` once the ledger has them. The controller keeps an ended job until then. A new
 * controller takes over the moves and jobs. */
#ifndef LIBSCORE_STORE_KEYS_H
#define LIBSCORE_STORE_KEYS_H

#include <sunward/redis.h>

/* Serve or a user writes these hashes, name by name. */
#define KEY_SITES SW_REDIS_PREFIX "sites"
#define KEY_NODE_TYPES SW_REDIS_PREFIX "node_types"

/* Serve's. Two strings: its heartbeat, and the clock's anchor, without which time is wall time.
 * Three hashes by name. A sorted set of groups, scored by the number of each one's newest run. */
#define KEY_SERVE SW_REDIS_PREFIX "serve"
#define KEY_CLOCK SW_REDIS_PREFIX "clock"
#define KEY_FEEDS SW_REDIS_PREFIX "feeds"
#define KEY_METERED_NODES SW_REDIS_PREFIX "metered_nodes"
#define KEY_DATA_SETS SW_REDIS_PREFIX "data_sets"
#define KEY_RUNS SW_REDIS_PREFIX "runs"

/* The leading scheduler's. Its heartbeat, a hash by name, a sorted set that is scored by the number
 * of each stay's last change, and two hashes by UID. A bound pod's hold moves into its stay. */
#define KEY_SCHEDULER SW_REDIS_PREFIX "scheduler"
#define KEY_NODES SW_REDIS_PREFIX "nodes"
#define KEY_STAYS SW_REDIS_PREFIX "stays"
#define KEY_HOLDS SW_REDIS_PREFIX "holds"
#define KEY_CLAIMS SW_REDIS_PREFIX "claims"

/* The leading controller's. Its heartbeat, and two hashes by UID. */
#define KEY_CONTROLLER SW_REDIS_PREFIX "controller"
#define KEY_MOVES SW_REDIS_PREFIX "moves"
#define KEY_JOBS SW_REDIS_PREFIX "jobs"

/* A string from `sunward limit`, which soon expires. Serve answers in its heartbeat. */
#define KEY_LIMIT_ORDER SW_REDIS_PREFIX "limit_order"

#endif
