/* Holding batch pods for their cheapest start. The cluster keeps each hold and reserves room for
 * it; the caller keeps a timer and asks for reviews. Every function is thread-safe.
 *
 * A hold lasts until sw_cluster_set_pod counts the pod as running, or sw_cluster_forget_pod drops
 * it. Once released, it steers the pod's scores toward the node reserved for it. */
#ifndef SUNWARD_HOLD_H
#define SUNWARD_HOLD_H

#include <sunward/cluster.h>

/* How long a pod may wait. The tightest term counts. */
typedef struct {
    size_t size;
    double since_wall_s;     /* When the wait began, and max_delay_s counts from. */
    double max_delay_s;      /* Simulated, like the deadline. INFINITY for none. */
    double deadline_s;       /* Finish by. */
    double finish_by_wall_s; /* A limit of Kubernetes' own, which runs on wall time. */
    /* For a step of a workflow, when that began; else 0. Its steps then share one max delay, and
     * wait only in the first half of its time to finish, so that later steps have the second. */
    double workflow_since_wall_s;
    /* Site data and run times are on their way: plan nothing before then, or before the latest
     * start if that is sooner. Hold the pod again with 0 once they are in. */
    double await_data_until_wall_s;
    /* The one site that it can run at, by its own constraints or since it has run there. It need
     * have no node yet. NULL or empty for any. */
    const char *site;
    /* It selects an autoscaler's pool, so nodes come for it even at a site that is not autoscaled.
     */
    bool selects_pool;
} sw_hold_terms;

#define SW_HOLD_TERMS_INIT                                                              \
    {                                                                                   \
        .size = sizeof(sw_hold_terms), .max_delay_s = INFINITY, .deadline_s = INFINITY, \
        .finish_by_wall_s = INFINITY                                                    \
    }

typedef enum {
    SW_HELD_FOR_BETTER_START,
    SW_HELD_FOR_ROOM, /* The room that is free now is reserved for other held pods, or too small. */
    SW_HELD_FOR_DATA, /* See await_data_until_wall_s. */
    /* The next seven are releases, which are final. */
    SW_RELEASED_AT_BEST_START,
    SW_RELEASED_AT_LATEST_START,
    SW_RELEASED_NO_ROOM,     /* No start in its window is sure of room, so it queues at once. */
    SW_RELEASED_NO_DATA,     /* No candidate site has fresh data. */
    SW_RELEASED_NO_RUN_TIME, /* It must finish by a time, but nothing says how long it runs. */
    SW_RELEASED_BY_POLICY,   /* The policy never holds pods. */
    SW_RELEASED_ON_REQUEST,
    /* Counts only the reasons above: release 0.1.0 fixed its value. Do not size a table by it. */
    SW_HOLD_REASON_COUNT,
    /* Not a release. It is given only at a site with sw_limits, which 0.1.0 did not have. */
    SW_HELD_FOR_LIMIT = SW_HOLD_REASON_COUNT
} sw_hold_reason;

/* Plain data. Times are simulated, and figures modelled. */
typedef struct {
    char uid[SW_NAME_SIZE];
    char policy[32];
    bool held;
    sw_hold_reason reason;
    double since_s;
    double start_s; /* Planned; or when it was released. */
    double latest_start_s;
    double expected_run_s;
    /* Where and at what cost it is planned to run, and would have run had it started at once when
     * first planned. A node's name is empty where there is no such plan. */
    sw_option planned, at_once;
} sw_hold;

/* Plans a pod that is not running, or plans it again on new terms. A pod that was released stays
 * released. Keeps request->policy, which must outlive the hold, and a copy of the candidates; NULL
 * candidates mean every node. Fails with SW_EINVAL if no term is finite. */
sw_status sw_cluster_hold(sw_cluster *cluster, const sw_request *request,
                          const sw_hold_terms *terms, sw_hold *out);

/* Lets a pod go now, and gives up its reservation. SW_ENOTFOUND if it has no hold. */
sw_status sw_cluster_release_hold(sw_cluster *cluster, const char *uid, double wall_s,
                                  sw_hold *out);

/* Cheap, and plans nothing. SW_ENOTFOUND if the pod has no hold. */
sw_status sw_cluster_find_hold(sw_cluster *cluster, const char *uid, sw_hold *out);

/* When the next review is due, or INFINITY. Any change to the cluster may bring it forward. */
double sw_cluster_next_review_wall_s(sw_cluster *cluster);

/* Plans one hold again: one whose start has come, or else the most urgent of those that a new
 * forecast concerns. Call it until SW_ENOTFOUND. A pod is released by its latest start, whatever
 * data or memory is missing. */
sw_status sw_cluster_review_hold(sw_cluster *cluster, double wall_s, sw_hold *out);

/* "better_start" and so on, for every reason. Static. */
const char *sw_hold_reason_name(sw_hold_reason reason);
/* Until when, why, and the expected saving, in one short paragraph of at most
 * SW_DECISION_TEXT_SIZE. Always terminated. */
void sw_hold_text(const sw_hold *hold, char *text, size_t size);

#endif
