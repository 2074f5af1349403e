/* A blocking client for the keys in docs/reference/redis.md, as `sunward serve` and `sunward
 * status` use them. One thread at a time may use it, and that thread must block or ignore SIGPIPE.
 *
 * Each call connects if need be. After SW_EIO, sw_redis_problem says why. A value that is malformed
 * or too large is skipped and counted. What a visitor is given lasts until it returns; it must not
 * use the client, and may refuse the value with SW_EINVAL. Any other failure ends the read. */
#ifndef SUNWARD_REDIS_H
#define SUNWARD_REDIS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include <sunward/gravity.h>
#include <sunward/job.h>
#include <sunward/runs.h>

#define SW_REDIS_PREFIX "sunward:v1:"
/* The range of a published clock's speed. */
#define SW_SPEED_MIN 1e-3
#define SW_SPEED_MAX 1e6

typedef struct sw_redis sw_redis;

/* How to reach Redis. A text that is NULL or empty is not given. Files are read again for each
 * connection, so they may be replaced at any time. No password appears in any message. */
typedef struct {
    size_t size;
    /* HOST:PORT or [IPV6]:PORT. With sentinel_master, those of the sentinels, joined by commas. */
    const char *address;
    const char *sentinel_master;
    const char *username; /* An ACL user. */
    const char *password;
    const char *password_file; /* Takes the place of `password`. */
    const char *sentinel_password_file;
    bool tls;                         /* For the sentinels too. */
    const char *ca_file;              /* In place of the system's authorities. */
    const char *cert_file, *key_file; /* A client certificate. */
} sw_redis_options;

#define SW_REDIS_OPTIONS_INIT            \
    {                                    \
        .size = sizeof(sw_redis_options) \
    }

#define SW_PROBLEM_SIZE 256

/* Reads the files, and reaches no server. After SW_EINVAL, `problem` says why. */
sw_status sw_redis_options_check(const sw_redis_options *options, char problem[SW_PROBLEM_SIZE]);

/* Checks the options likewise. The caller owns *out, which is NULL on failure. */
sw_status sw_redis_new(const sw_redis_options *options, sw_redis **out);
void sw_redis_free(sw_redis *redis); /* Accepts NULL. */

const char *sw_redis_problem(const sw_redis *redis);

typedef struct {
    uint64_t count;
    char last[200]; /* Names the key and the cause. */
} sw_refusals;

const sw_refusals *sw_redis_refusals(const sw_redis *redis);

/* In each heartbeat, all is zero if there is none. */
typedef struct {
    double wall_s;
    uint64_t publisher;        /* Differs for each run of serve. */
    uint64_t revision;         /* Changes with the sites or the node types. */
    double booked_until_s;     /* Simulated. */
    double saved_until_wall_s; /* The scheduler's watermark, as of the ledger's last commit. */
    uint64_t running_pods;
    uint64_t runs_sequence; /* Of the latest change to a group's runs. */
} sw_serve_heartbeat;

typedef struct {
    double wall_s;
    uint64_t epoch;    /* Changes whenever all nodes and stays are written anew. */
    uint64_t sequence; /* Of the latest change to a stay. */
    uint64_t nodes_revision;
    double watermark_wall_s;     /* Every start and end before this has been published. */
    double dropped_until_wall_s; /* Stays that ended before this may have been dropped unread. */
    uint64_t holds_revision;
    uint64_t refused_values; /* As in sw_store_health. */
    bool shadow;             /* It only watches another scheduler's pods. */
} sw_scheduler_heartbeat;

typedef struct {
    double wall_s;
    uint64_t epoch; /* Changes whenever all moves are written anew. */
    uint64_t moves_revision;
} sw_controller_heartbeat;

typedef struct {
    sw_clock clock; /* Zeroed if there is none. */
    sw_serve_heartbeat serve;
    sw_scheduler_heartbeat scheduler;
    sw_controller_heartbeat controller;
} sw_heartbeats;

sw_status sw_redis_read_heartbeats(sw_redis *redis, sw_heartbeats *out);

typedef sw_status sw_site_visitor(void *context, const sw_site *site, double updated_wall_s);
typedef sw_status sw_node_type_visitor(void *context, const char *name, const sw_node_model *model);
/* Redis has no zone for a node, so its stated size ends before that. */
typedef sw_status sw_node_visitor(void *context, const sw_node *node);

/* For sw_redis_read_sites. No site states more than site_size, so the caller can copy it. */
sw_status sw_redis_read_sized_sites(sw_redis *redis, const sw_heartbeats *heartbeats,
                                    double stale_after_s, size_t site_size, sw_site_visitor *visit,
                                    void *context);

/* A site is fresh for stale_after_s from its update, or from its publisher's heartbeat. */
static inline sw_status sw_redis_read_sites(sw_redis *redis, const sw_heartbeats *heartbeats,
                                            double stale_after_s, sw_site_visitor *visit,
                                            void *context)
{
    return sw_redis_read_sized_sites(redis, heartbeats, stale_after_s, sizeof(sw_site), visit,
                                     context);
}

sw_status sw_redis_read_node_types(sw_redis *redis, sw_node_type_visitor *visit, void *context);

typedef enum {
    SW_CLUSTER_NODES, /* Those that the scheduler sees. */
    SW_METERED_NODES, /* Those that serve books: the scenario's too. */
} sw_node_list;

sw_status sw_redis_read_nodes(sw_redis *redis, sw_node_list list, sw_node_visitor *visit,
                              void *context);

#define SW_STATE_CHANGES_MAX 32

typedef struct {
    double wall_s;
    sw_node_state state;
} sw_state_change;

/* A node's latest changes of state, oldest first. The last is to its present state. */
typedef struct {
    size_t count;
    sw_state_change changes[SW_STATE_CHANGES_MAX];
} sw_node_history;

typedef sw_status sw_node_history_visitor(void *context, const sw_node *node,
                                          const sw_node_history *history);

/* The cluster's nodes. A history has at least one change, and outlasts the scheduler's leader. */
sw_status sw_redis_read_node_histories(sw_redis *redis, sw_node_history_visitor *visit,
                                       void *context);

/* Likewise, but each node states node_size, and so can have its region and GPU model. */
sw_status sw_redis_read_sized_nodes(sw_redis *redis, size_t node_size,
                                    sw_node_history_visitor *visit, void *context);

/* A hold as published. Plain data. */
typedef struct {
    char namespace_name[SW_NAME_SIZE], name[SW_NAME_SIZE];
    double arrival_wall_s;
    sw_hold hold;
    double cpu, memory_gib, gpu; /* Requested. */
} sw_hold_record;

typedef sw_status sw_hold_visitor(void *context, const sw_hold_record *hold);

/* Pods that are held, or that were and are not bound yet. */
sw_status sw_redis_read_holds(sw_redis *redis, sw_hold_visitor *visit, void *context);

/* A job as published. Plain data. Its UID is its plan's. */
typedef struct {
    char namespace_name[SW_NAME_SIZE], name[SW_NAME_SIZE], kind[32];
    double arrival_wall_s;
    double end_wall_s;  /* INFINITY until it has ended. */
    bool end_estimated; /* It ended while no controller was looking. */
    bool shifted;       /* A plan has had it wait, pause or scale. */
    int pods;           /* At its own size, like the requests of them all. */
    double cpu, memory_gib, gpu;
    double duration_s;              /* As stated, or 0. */
    double max_delay_s, deadline_s; /* As in sw_hold_terms. */
    sw_freedom freedom;
    sw_job_progress progress;
    sw_job_plan plan;
} sw_job_record;

typedef sw_status sw_job_visitor(void *context, const sw_job_record *job);

/* Jobs that wait or run, and ended ones that serve has yet to save. With a revision, which starts
 * at 0, it reads them only if any has changed since, and moves the revision once it has them all.
 */
sw_status sw_redis_read_jobs(sw_redis *redis, uint64_t *revision, sw_job_visitor *visit,
                             void *context);

typedef sw_status sw_runs_visitor(void *context, const char *group, const sw_run *runs,
                                  size_t count);

/* Visits the groups that changed after *sequence, up to serve's heartbeat, and moves it. Start from
 * 0, and again whenever the heartbeat's publisher changes. */
sw_status sw_redis_read_runs(sw_redis *redis, const sw_serve_heartbeat *serve, uint64_t *sequence,
                             sw_runs_visitor *visit, void *context);

/* The state of one of serve's feeds. A time that it does not have is 0. */
typedef struct {
    const char *name, *provider;
    const char *basis, *problem; /* Empty for none. */
    double received_wall_s;      /* Of its last good reply. */
    double known_until_wall_s;   /* Where its values end. */
    double fresh_until_wall_s;   /* If nothing more arrives. */
} sw_feed_report;

typedef sw_status sw_feed_visitor(void *context, const sw_feed_report *feed);

sw_status sw_redis_read_feeds(sw_redis *redis, sw_feed_visitor *visit, void *context);

typedef sw_status sw_data_set_visitor(void *context, const sw_data_set *set,
                                      const sw_data_advice *advice);

sw_status sw_redis_read_data_sets(sw_redis *redis, sw_data_set_visitor *visit, void *context);

/* Why a bound pod uses nothing. */
typedef enum {
    SW_NOT_STALLED,
    SW_STALL_WAITING,   /* None of its containers runs, as while its image is pulled. */
    SW_STALL_NODE_LOST, /* Its node is dead or cut off, so the books cannot be sure. */
} sw_stall_reason;

/* The latest time in which a pod used nothing. Zeroed if there was none. */
typedef struct {
    sw_stall_reason reason;
    double from_wall_s, until_wall_s; /* The end is INFINITY while it lasts. */
} sw_stall;

/* What a delay on its namespace would do to a pod. Ledgers store these numbers. */
typedef enum {
    SW_WORK_LASTING,   /* It is meant to run for good, or nobody has said. */
    SW_WORK_PROMPT,    /* It runs to an end, and would start at once. */
    SW_WORK_DELAYABLE, /* It runs to an end, and could be held. */
} sw_work;

/* Of a stay's labels: room for eight that are as long as Kubernetes allows. */
#define SW_LABELS_SIZE 3072

/* A stay as 0.1.0 published it. Its times are wall time, so they hold whenever the clock becomes
 * known. These fields are a macro so that sw_full_stay has them under the same names. */
#define SW_STAY_RECORD_FIELDS                                                                     \
    const char *uid, *namespace_name, *name, *node;                                               \
    double cpu, memory_gib, utilization;                                                          \
    double start_wall_s;                                                                          \
    double end_wall_s;                          /* INFINITY while it runs. */                     \
    bool end_estimated;                         /* It ended while no scheduler was looking. */    \
    const char *decision_json;                  /* NULL for none. */                              \
    const char *hold_json;                      /* NULL unless it was held. */                    \
    const char *group;                          /* NULL or empty for none. */                     \
    double duration_s, input_bytes, startup_wh; /* As in sw_pod. */                               \
    bool succeeded, pinned;                                                                       \
    double gpu, disk_mb_per_s, network_mb_per_s, measured_cpu; /* As in sw_pod, like the rest. */ \
    bool measured, daemon;                                                                        \
    const char *owner, *talks_to

/* It states no size, so it cannot grow. */
typedef struct {
    SW_STAY_RECORD_FIELDS;
} sw_stay_record;

/* The same, and then what has been published since 0.1.0. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it begins as that one does. */
typedef struct {
    SW_STAY_RECORD_FIELDS;
    const char *job;
    bool interruptible;
    sw_stall stall;
    sw_work work;
    const char *labels; /* As in sw_stay. */
} sw_full_stay;

/* For sw_stay_pod. Writes no further than pod->size. */
sw_status sw_stay_fill_pod(const sw_stay_record *stay, sw_pod *pod);

/* Points into the stay. */
static inline sw_pod sw_stay_pod(const sw_stay_record *stay)
{
    sw_pod pod = SW_POD_INIT;
    sw_stay_fill_pod(stay, &pod);
    return pod;
}

static inline sw_stay_record sw_full_stay_record(const sw_full_stay *stay)
{
    sw_stay_record start;
    memcpy(&start, stay, sizeof start);
    return start;
}

/* As sw_stay_pod, with its job. */
static inline sw_pod sw_full_stay_pod(const sw_full_stay *stay)
{
    const sw_stay_record start = sw_full_stay_record(stay);
    sw_pod pod = sw_stay_pod(&start);
    pod.job = stay->job;
    pod.interruptible = stay->interruptible;
    return pod;
}

typedef sw_status sw_stay_visitor(void *context, const sw_stay_record *stay);
typedef sw_status sw_full_stay_visitor(void *context, const sw_full_stay *stay);

/* How far a reader has come. A zeroed cursor reads all. */
typedef struct {
    uint64_t epoch, sequence;
} sw_stay_cursor;

/* Visits the stays that changed after the cursor, or all if the epoch has changed, and moves the
 * cursor as it goes. On success the reader knows all that *scheduler vouches for. */
sw_status sw_redis_read_stays(sw_redis *redis, sw_stay_cursor *cursor, sw_stay_visitor *visit,
                              void *context, sw_scheduler_heartbeat *scheduler);
sw_status sw_redis_read_full_stays(sw_redis *redis, sw_stay_cursor *cursor,
                                   sw_full_stay_visitor *visit, void *context,
                                   sw_scheduler_heartbeat *scheduler);

/* Serve's writes: begin, any puts, commit. All are applied or none, and commit reports a put's
 * failure. Unless *intact, Redis may have lost this client's last commit: then begin has cleared
 * the metered nodes, the groups and the sites of earlier runs, and everything must be put again. */
sw_status sw_redis_begin(sw_redis *redis, bool *intact);
void sw_redis_put_clock(sw_redis *redis, const sw_clock *clock);
void sw_redis_put_site(sw_redis *redis, const sw_site *site, const sw_serve_heartbeat *publisher);
void sw_redis_put_node_type(sw_redis *redis, const char *name, const sw_node_model *model);
void sw_redis_clear_metered_nodes(sw_redis *redis);
void sw_redis_put_metered_node(sw_redis *redis, const sw_node *node);
/* At most SW_RUNS_MAX, oldest first. Remove the sequence that the group had before. */
void sw_redis_put_runs(sw_redis *redis, uint64_t sequence, const char *group, const sw_run *runs,
                       size_t count);
void sw_redis_remove_runs(sw_redis *redis, uint64_t first_sequence, uint64_t last_sequence);
void sw_redis_put_feed(sw_redis *redis, const sw_feed_report *feed);
void sw_redis_clear_data_sets(sw_redis *redis);
void sw_redis_put_data_set(sw_redis *redis, const sw_data_set *set, const sw_data_advice *advice);
/* From the next commit on, tells the controller that the jobs of this revision are saved. */
void sw_redis_note_jobs_saved(sw_redis *redis, uint64_t revision);
sw_status sw_redis_commit(sw_redis *redis, const sw_serve_heartbeat *heartbeat);

/* Free *json with sw_json_free. Figures are rounded to a millionth. */
sw_status sw_decision_to_json(const sw_decision *decision, char **json);
sw_status sw_decision_from_json(const char *json, sw_decision *decision);
sw_status sw_hold_to_json(const sw_hold_record *record, char **json);
sw_status sw_hold_from_json(const char *json, sw_hold_record *record);
sw_status sw_job_to_json(const sw_job_record *record, char **json);
sw_status sw_job_from_json(const char *json, sw_job_record *record);
void sw_json_free(char *json); /* Accepts NULL. */

/* The system's time, since 1970. */
double sw_wall_s(void);

#endif
