/* Inside the cluster handle. Everything here is used with the handle's lock held. */
#ifndef LIBSCORE_STATE_STATE_H
#define LIBSCORE_STATE_STATE_H

#include <pthread.h>

#include <sunward/runs.h>

#include "base/checks.h"
#include "base/fair_order.h"
#include "price/kernels.h"
#include "price/run_profile.h"
#include "state/demand.h"
#include "state/inflow.h"

/* Resources in whole numbers, so that adding and removing pods never drifts. */
typedef struct {
    int64_t cpu_micro, memory_kib, gpu_micro; /* Requested. The rest is an sw_activity. */
    int64_t used_cpu_micro, measured_cpu_micro, used_gpu_micro, disk_kb_per_s, network_kb_per_s;
} swi_resources;

#define SWI_MICRO 1e6
#define SWI_KIB_PER_GIB 1048576.0
/* Of one node or pod. Sums over SW_PODS_MAX of them fit in 63 bits. */
#define SWI_CPU_MAX 5e5
#define SWI_MEMORY_MAX_GIB 5e5
#define SWI_RATE_MAX_MB_PER_S 5e8
#define SWI_LONG_AGO_S (-1e15)

static inline double swi_cpu_of(const swi_resources *resources)
{
    return (double)resources->cpu_micro / SWI_MICRO;
}

static inline double swi_memory_gib_of(const swi_resources *resources)
{
    return (double)resources->memory_kib / SWI_KIB_PER_GIB;
}

static inline double swi_gpu_of(const swi_resources *resources)
{
    return (double)resources->gpu_micro / SWI_MICRO;
}

/* A claim on a node's room: a running pod, or a reservation for a held one. */
typedef struct swi_booking {
    struct swi_node *node; /* NULL while it is not booked. The rest changes only then. */
    bool running, daemon;
    swi_resources requests;
    double start_wall_s;
    double run_s; /* Expected; 0 if unknown. */
    /* If a policy chose its start: that policy, and the watts that it adds at the meter. */
    const struct swi_policy_kind *held_by;
    double watts;
    struct swi_booking *prev, *next, *shifted_prev, *shifted_next;
} swi_booking;

typedef struct {
    double start_s, end_s;
} swi_span;

/* The part of a site that is seldom read. */
typedef struct swi_site {
    swi_named key;
    uint32_t index;
    double signals[SW_SIGNAL_COUNT];
    double nodes_w; /* Before PUE. */
    double inlet_c;
    bool autoscaled;
    swi_outlook outlook;
    struct swi_node *nodes;
    double transfer_wh_per_gb;
    double pull_mb_per_s; /* These two are scratch for gravity/pull.c. */
    struct swi_site *pull_next;
} swi_site;

/* The part that is read for every pod. These lie side by side, by site index. */
typedef struct {
    swi_site *site;
    double fresh_until_wall_s; /* -INFINITY until the site is reported. */
    uint32_t node_count;
    float pue;
    bool plan_current;
    swi_plan plan;
} swi_site_entry;

typedef struct {
    swi_named key;
    sw_node_model model;
} swi_node_type;

/* Nodes of one type and size, which share a curve and so share blocks. */
typedef struct {
    swi_named key;
    char type[SW_NAME_SIZE];
    double cpu, gpu;
    const swi_site *site; /* Whose inlet temperature it follows, or NULL. */
    size_t free_ids;

    const sw_node_model *model;
    bool estimated;
    double reference_cpu; /* Its cores times their speed. */
    sw_curve curve;
    swi_lines lines;
} swi_shape;

/* What a trial restores. */
typedef struct {
    bool saved, closed;
    sw_node_state state;
    uint32_t tenants;
    swi_resources requested;
    struct swi_node *next;
} swi_node_before;

typedef struct swi_node {
    swi_named key;
    sw_node_id id; /* SW_NO_NODE while only bookings name it. */
    swi_site *site;
    swi_shape *shape;
    swi_resources allocatable, requested;
    swi_booking *bookings;
    double watts; /* As last added to its site. */
    struct swi_node *site_prev, *site_next;

    bool may_sleep, autoscaled, closed;
    sw_node_state state;
    double state_since_wall_s, settled_wall_s;
    uint32_t tenants;      /* Running pods, daemons aside. */
    double vacated_wall_s; /* When one last left. */
    swi_resources claimed;

    swi_node_before before;
} swi_node;

typedef struct {
    swi_named key;
    swi_booking booking;
    struct swi_tie *ties; /* To its group first, if it has one. */
    size_t tie_count;
    bool pinned;
    const swi_node *bound_for; /* Its target, while a move is on trial. */
} swi_pod;

typedef struct {
    swi_named key;
    swi_node *node;  /* NULL once it is used or has expired. */
    swi_booking pin; /* Keeps the node from being freed. */
    char owner[SW_NAME_SIZE];
    swi_resources requests;
    double from_wall_s, until_wall_s;
} swi_claim;

/* A pod takes a node of a later tier only if none of an earlier one has room. */
typedef enum { SWI_READY, SWI_SOON, SWI_IF_WOKEN, SWI_CLOSED } swi_tier;

/* What fitting and tie-breaking read of a node, kept close together. A free id has -1 of each. */
typedef struct {
    int64_t free_cpu_micro, free_memory_kib, free_gpu_micro;
    float cpu_share_per_micro, memory_share_per_kib;
    float avoidable_w; /* The idle power that would be saved if the node were empty. */
    uint8_t tier;      /* A swi_tier. */
    bool empty;        /* Daemons aside. */
} swi_room;

static inline bool swi_has_room(const swi_room *room, const swi_resources *requests)
{
    return (room->free_cpu_micro >= requests->cpu_micro) &
           (room->free_memory_kib >= requests->memory_kib) &
           (room->free_gpu_micro >= requests->gpu_micro);
}

/* Arrays indexed by sw_node_id. */
typedef struct {
    swi_columns columns;
    size_t block_capacity;
    swi_node **nodes; /* NULL where an id is free. */
    swi_room *room;
    const swi_shape **shapes; /* One for each block. */
    size_t avoidable_count;   /* Nodes with any avoidable_w. */
    float *costs;    /* Scratch for the request at hand, with one more for all unknown ids. */
    uint8_t *scores; /* Likewise. */
    sw_node_id *fitting;
} swi_node_table;

struct sw_cluster {
    pthread_mutex_t lock;
    uint64_t seed;
    sw_clock clock;
    swi_named *sites, *node_types, *estimates, *shapes, *nodes, *pods, *groups, *holds, *claims;
    swi_named *peer_groups, *data_sets;
    swi_site *pulling; /* The sites whose pull_mb_per_s is set. */
    bool has_parts;    /* Some model has had parts beside its curve. */
    swi_node_table table;
    swi_site_entry *site_entries;
    float *site_costs; /* Scratch, by site index. */
    size_t site_count, site_capacity;

    double latest_wall_s;  /* Of any pod's start or end. */
    swi_inflow inflows[2]; /* Of pods without a GPU, and with. */
    swi_node *on_trial;

    swi_fair_order group_order;
    swi_ages ended;
    swi_survival survival;
    int64_t survival_slot; /* When it was fitted. */
    double groups_pruned_s;

    swi_booking *shifted; /* Those with held_by. */
    swi_demand demand;
    double replanned_s; /* When all holds were last planned afresh. */
};

static inline size_t swi_id_count(const sw_cluster *cluster)
{
    return cluster->table.columns.block_count * SWI_LANES;
}

/* NULL for an id that stands for no node. */
static inline swi_node *swi_node_at(const sw_cluster *cluster, sw_node_id id)
{
    return id < swi_id_count(cluster) ? cluster->table.nodes[id] : NULL;
}

static inline swi_site_entry *swi_entry_of(const sw_cluster *cluster, const swi_site *site)
{
    return &cluster->site_entries[site->index];
}

static inline bool swi_site_fresh(const swi_site_entry *entry, double wall_s)
{
    return wall_s < entry->fresh_until_wall_s;
}

/* sites.c. Nodes without a site share the one named "", which has index 0 and is never reported.
 * NULL if out of memory or over the limit. */
swi_site *swi_site_named(sw_cluster *cluster, const char *name);
double swi_site_load_w(const swi_site *site);
const swi_plan *swi_site_plan(const sw_cluster *cluster, swi_site_entry *entry);

/* node_table.c */
sw_status swi_table_reserve(swi_node_table *table);
/* Needs a swi_table_reserve since the last call. */
sw_node_id swi_table_claim(swi_node_table *table, swi_node *node);
void swi_table_release(swi_node_table *table, sw_node_id id);
void swi_table_update(swi_node_table *table, const swi_node *node);
void swi_table_free(swi_node_table *table);

/* shapes.c. NULL if out of memory. */
swi_shape *swi_shape_for(sw_cluster *cluster, const sw_node *node, const swi_site *site);
void swi_shapes_follow_inlet(const swi_site *site);

/* nodes.c */
swi_node *swi_node_named(sw_cluster *cluster, const char *name);
/* Call after any change to a node or its pods. Frees a node that nothing names any more. */
void swi_node_changed(sw_cluster *cluster, swi_node *node);

/* The cores that some use takes on a node of this shape, in reference cores. */
double swi_used_cpu(const swi_shape *shape, const swi_resources *used);
double swi_extra_w(const swi_shape *shape, const swi_resources *used);
sw_sleep swi_node_sleep(const swi_node *node);
double swi_longest_wake_s(const sw_cluster *cluster); /* 0 if all nodes stay on. */

/* trial.c. A planner tries its ideas out on the nodes themselves, so that prices follow them.
 * Call swi_try before changing a node's state, `closed` or requests, and swi_node_changed after. */
void swi_try(sw_cluster *cluster, swi_node *node);
void swi_try_state(sw_cluster *cluster, swi_node *node, sw_node_state state);
/* Adds that many such pods, or with a negative count takes them away. */
void swi_try_pod(sw_cluster *cluster, swi_node *node, const swi_resources *requests, int count);
void swi_trial_end(sw_cluster *cluster); /* Undoes it all. */

/* claims.c */
void swi_claims_expire(sw_cluster *cluster, double wall_s);
swi_claim *swi_claim_of_owner(const sw_cluster *cluster, const char *owner); /* Or NULL. */
void swi_claim_lapse(sw_cluster *cluster, swi_claim *claim);
/* Puts a claim's room back in use (+1), or makes it free for a while (-1). */
void swi_claim_count(sw_cluster *cluster, const swi_claim *claim, int sign);

/* bookings.c */
void swi_book(sw_cluster *cluster, swi_booking *booking, swi_node *node);
void swi_unbook(sw_cluster *cluster, swi_booking *booking); /* Harmless if it is not booked. */
/* How much of a run takes up room. */
double swi_booked_run_s(const sw_cluster *cluster, double run_s);
/* What is left of it at now_s, in simulated time. It may be empty. */
swi_span swi_booked_span(const sw_cluster *cluster, const swi_booking *booking, double now_s);

/* groups.c */
sw_run_prediction swi_predict(const sw_cluster *cluster, const sw_pod *pod, double now_s);
void swi_groups_forget_before(sw_cluster *cluster, double end_s);

/* hold/holds.c */
const swi_booking *swi_hold_booking(const sw_cluster *cluster, const char *uid); /* Or NULL. */
bool swi_hold_drop(sw_cluster *cluster, const char *uid);
void swi_holds_offer_room(sw_cluster *cluster, const swi_node *node, double wall_s);
/* A node's id has changed, to SW_NO_NODE if the node is gone. */
void swi_holds_renumber(sw_cluster *cluster, sw_node_id from, sw_node_id to);
/* Call before the cluster takes the new clock. */
void swi_holds_change_clock(sw_cluster *cluster, const sw_clock *clock);
void swi_holds_free(sw_cluster *cluster);

/* pods.c */
bool swi_pod_read(const sw_pod *given, sw_pod *pod);
swi_resources swi_resources_of(double cpu, double memory_gib, double gpu);
swi_resources swi_pod_resources(const sw_pod *pod);
void swi_resources_add(swi_resources *sum, const swi_resources *part, int sign);
const swi_survival *swi_current_survival(sw_cluster *cluster, double wall_s);

#endif
