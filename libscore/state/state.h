/* Inside the cluster handle. Everything here is used with the handle's lock held. */
#ifndef LIBSCORE_STATE_STATE_H
#define LIBSCORE_STATE_STATE_H

#include <pthread.h>

#include <sunward/runs.h>

#include "base/checks.h"
#include "base/fair_order.h"
#include "price/kernels.h"
#include "price/run_profile.h"
#include "state/calendar.h"
#include "state/demand.h"
#include "state/inflow.h"
#include "state/site_draw.h"
#include "state/site_limits.h"

#define SWI_LONG_AGO_S (-1e15)

/* The part of a site that is seldom read. */
typedef struct swi_site {
    swi_named key;
    uint32_t index;
    double signals[SW_SIGNAL_COUNT];
    double nodes_w; /* Before PUE. */
    double inlet_c;
    bool autoscaled;
    struct swi_node *nodes;
    int shifted_count;
    double transfer_wh_per_gb;
    double pull_mb_per_s; /* These two are scratch for policies/pull.c. */
    struct swi_site *pull_next;
    swi_outlook outlook;
    swi_row shifted_mw; /* How shifted pods change its nodes' present draw. */
    swi_site_draw draw;
    swi_site_limits limits;
} swi_site;

/* The part that is read for every pod. These lie side by side, by site index. */
typedef struct {
    swi_site *site;
    double fresh_until_wall_s; /* -INFINITY until the site is reported. */
    uint32_t node_count;
    float pue;
    float small_draw_w;
    bool plan_current;
    bool price_follows_load;
    uint8_t missing_signals;
    int gang_pods_left; /* Scratch for plan/place/together.c. */
    swi_plan plan;
} swi_site_entry;

typedef struct {
    swi_named key;
    sw_node_model model;
    bool guessed;   /* Nobody has stated it: see guesses.h. */
    bool estimated; /* And the catalogue lacks it, so it comes from a size alone. */
} swi_node_type;

/* Watts for a core or a GPU. Whole numbers, so that the order of nodes does not matter. */
typedef struct {
    int64_t milliwatts, thousandths;
} swi_mean;

/* Nodes of one type and size, which share a curve and so share blocks. */
typedef struct {
    swi_named key;
    char type[SW_NAME_SIZE];
    double cpu, gpu;
    const swi_site *site; /* Whose inlet temperature it follows, or NULL. */
    size_t free_ids;
    int64_t node_count;

    const sw_node_model *model;
    bool guessed, estimated; /* As its type. */
    double reference_cpu;    /* Its cores times their speed. */
    sw_curve curve;
    swi_lines lines;
} swi_shape;

typedef struct {
    swi_named key;
    int replicas;          /* 0 but during a census: see services.h. */
    double drained_wall_s; /* When a node was last closed in order to sleep, or 0. */
} swi_zone;

/* What an overlay may change of a node. */
typedef struct {
    sw_node_state state;
    bool closed;
} swi_posture;

typedef struct swi_node {
    swi_named key;
    sw_node_id id; /* SW_NO_NODE unless it has been set, and not removed. */
    size_t users;  /* Bookings and arrivals that name it. It lasts as long as they do. */
    swi_site *site;
    swi_zone *zone;
    swi_shape *shape;
    double watts; /* As last added to its site. */
    struct swi_node *site_prev, *site_next;

    swi_resources allocatable;
    bool may_sleep, autoscaled;
    swi_posture posture;
    double state_since_wall_s, settled_wall_s;
    double vacated_wall_s;        /* When a tenant last left. */
    swi_demand demand, ended;     /* The latter is lasting. */
    struct swi_starter *starters; /* See statements.c. */
    size_t starter_count;

    /* Its part of the calendar. */
    swi_booking *bookings;
    swi_resources requested, claimed; /* Now. */
    uint32_t tenants;                 /* Running pods, daemons aside. */
    int planned_count;
    swi_line *line; /* NULL until a plan asks about later. */
    swi_node_draw draw;
} swi_node;

typedef struct swi_pod {
    swi_named key;
    swi_booking booking;
    double run_s; /* Expected; 0 if unknown. */
    swi_arrival arrival;
    struct swi_tie *ties; /* To its group first, if it has one. */
    size_t tie_count;
    struct swi_gang *gang; /* NULL if it is of no job. */
    struct swi_pod *gang_prev, *gang_next;
    bool pinned, interruptible;
    bool start_refused;
    double start_needed_s;     /* Its start-up energy, as a time at its node's full power. */
    const swi_node *bound_for; /* Its target, while a move is tried. */
} swi_pod;

typedef struct {
    swi_named key;
    swi_booking booking; /* Cancelled once it is used or has expired. */
    char owner[SW_NAME_SIZE];
} swi_claim;

/* A pod takes a node of a later tier only if none of an earlier one has room. */
typedef enum { SWI_READY, SWI_SOON, SWI_IF_WOKEN, SWI_CLOSED } swi_tier;

/* The calendar's present on one node, kept close together for scoring. A free id has no room. */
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

static inline swi_size swi_free_size(const swi_room *room)
{
    return (swi_size){{(double)room->free_cpu_micro, (double)room->free_memory_kib,
                       (double)room->free_gpu_micro}};
}

/* Arrays indexed by sw_node_id. */
typedef struct {
    swi_columns columns;
    size_t block_capacity;
    swi_node **nodes; /* NULL where an id is free. */
    swi_zone **zones; /* Likewise. */
    int *replicas;    /* As a zone's. */
    swi_room *room;
    swi_size *sizes;          /* Allocatable. */
    swi_size capacity;        /* Their sum. */
    const swi_shape **shapes; /* One for each block. */
    size_t avoidable_count;   /* Nodes with any avoidable_w. */
    float *costs;    /* Scratch for the request at hand, with one more for all unknown ids. */
    uint8_t *scores; /* Likewise. */
    sw_node_id *fitting;
} swi_node_table;

/* See holds.h. */
typedef struct {
    swi_named *by_uid;
    uint64_t added;
    swi_heap timers, round;
    struct swi_hold *queued; /* Those that wait for room, and are about to get it. */
    double round_s, next_round_wall_s;
    uint64_t rounds, offers;    /* How often all room, and some room, has come free. */
    struct swi_cursor *cursors; /* For plan/hold/room.c. */
    double limit_check_wall_s;  /* When sites are next compared with their limits. */
    double limits_checked_s;
} swi_holds;

struct sw_cluster {
    pthread_mutex_t lock;
    uint64_t seed;
    sw_clock clock;
    swi_named *sites, *node_types, *estimates, *shapes, *nodes, *pods, *groups, *claims, *tenants;
    swi_named *peer_groups, *data_sets, *zones, *services, *gangs;
    swi_site *pulling; /* The sites whose pull_mb_per_s is set. */
    bool has_parts;    /* Some model has had parts beside its curve. */
    swi_mean stated_cores, guessed_cores, stated_gpus, guessed_gpus;
    swi_node_table table;
    swi_site_entry *site_entries;
    float *site_costs; /* Scratch, by site index. */
    size_t site_count, site_capacity;

    double latest_wall_s;  /* Of any pod's start or end. */
    swi_inflow inflows[2]; /* Of pods without a GPU, and with. */

    swi_calendar calendar;
    struct swi_pool *pools;
    uint64_t pools_made;
    swi_holds holds;
    double watched_since_s; /* The first arrival in any demand. */
    uint64_t fleet_version; /* Rises with each change that outdates the pools. */
    double longest_wake_s;  /* NaN once that has risen. */

    swi_fair_order group_order;
    swi_ages ended;
    swi_survival survival;
    int64_t survival_slot; /* When it was fitted. */
    double groups_pruned_s;
};

static inline double swi_simulated_s(const sw_cluster *cluster, double wall_s)
{
    return sw_clock_simulated_s(&cluster->clock, wall_s);
}

static inline void swi_fleet_changed(sw_cluster *cluster)
{
    cluster->fleet_version++;
    cluster->longest_wake_s = NAN;
}

static inline size_t swi_id_count(const sw_cluster *cluster)
{
    return cluster->table.columns.block_count * SWI_LANES;
}

/* NULL for an id that stands for no node. */
static inline swi_node *swi_node_at(const sw_cluster *cluster, sw_node_id id)
{
    return id < swi_id_count(cluster) ? cluster->table.nodes[id] : NULL;
}

/* True too of a node that is yet to come, which has no id. */
static inline bool swi_is_estimated(const swi_node *node)
{
    return node->id == SW_NO_NODE || node->shape->estimated;
}

/* SWI_CLOSED for an id that stands for no node. */
static inline swi_tier swi_tier_at(const sw_cluster *cluster, sw_node_id id)
{
    return id < swi_id_count(cluster) ? cluster->table.room[id].tier : SWI_CLOSED;
}

/* Of a node that has an id. */
static inline const swi_room *swi_room_of(const sw_cluster *cluster, const swi_node *node)
{
    return &cluster->table.room[node->id];
}

static inline swi_site_entry *swi_entry_of(const sw_cluster *cluster, const swi_site *site)
{
    return &cluster->site_entries[site->index];
}

static inline bool swi_site_has(const swi_site_entry *entry, unsigned signals, double wall_s)
{
    return wall_s < entry->fresh_until_wall_s && !(entry->missing_signals & signals);
}

/* Otherwise it is priced as its first watt. */
static inline bool swi_is_large_draw(const swi_site_entry *entry, double watts)
{
    return watts > entry->small_draw_w;
}

/* sites.c. Nodes without a site share the one named "", which has index 0 and is never reported.
 * NULL if out of memory or over the limit. */
swi_site *swi_site_named(sw_cluster *cluster, const char *name);
bool swi_outlook_read(const sw_site *given, swi_outlook *outlook); /* False if it is not valid. */
double swi_site_nodes_w(const swi_site *site);                     /* At its meter. */
double swi_site_load_w(const swi_site *site);

/* site_prices.c */
void swi_site_load_changed(const sw_cluster *cluster, const swi_site *site);
/* The price of a first watt, given what is booked. */
const swi_plan *swi_site_plan(const sw_cluster *cluster, swi_site_entry *entry);
/* The mean price of a whole draw, which lasts that many hours, in each cell from the start of the
 * site's outlook until until_s. One more price stands for all later time. Returns their count. */
size_t swi_site_prices(const sw_cluster *cluster, swi_site_entry *entry, double watts, double hours,
                       double until_s, swi_units prices[SWI_CELLS_MAX + 1]);

/* node_table.c */
sw_status swi_table_reserve(swi_node_table *table);
/* Needs a swi_table_reserve since the last call. */
sw_node_id swi_table_claim(swi_node_table *table, swi_node *node);
void swi_table_release(swi_node_table *table, sw_node_id id);
swi_tier swi_tier_of(const swi_node *node);
void swi_table_update(swi_node_table *table, const swi_node *node);
void swi_table_free(swi_node_table *table);

/* shapes.c. NULL if out of memory. */
swi_shape *swi_shape_for(sw_cluster *cluster, const sw_node *node, const swi_site *site);
void swi_shapes_follow_inlet(const swi_site *site);
/* The cores that some use takes on a node of this shape, in reference cores. */
double swi_used_cpu(const swi_shape *shape, const swi_resources *used);
double swi_working_w(const swi_shape *shape); /* From idle to full use. */
double swi_extra_w(const swi_shape *shape, const swi_resources *used);

/* nodes.c */
/* Finds or adds it. Let it go in the end. NULL if out of memory. */
swi_node *swi_node_keep_named(sw_cluster *cluster, const char *name);
swi_node *swi_node_keep(swi_node *node);
void swi_node_let_go(sw_cluster *cluster, swi_node *node);
void swi_node_free_parts(swi_node *node);
/* Call after any change to a node or its pods. */
void swi_node_changed(sw_cluster *cluster, swi_node *node);
/* What it draws while awake with pods that use so much. */
double swi_awake_w(const swi_node *node, const swi_resources *used);
sw_sleep swi_node_sleep(const swi_node *node);
double swi_longest_wake_s(sw_cluster *cluster); /* 0 if all nodes stay on. */

/* claims.c */
swi_claim *swi_claim_of_owner(const sw_cluster *cluster, const char *owner); /* Or NULL. */

/* groups.c */
sw_run_prediction swi_predict(const sw_cluster *cluster, const sw_pod *pod, double now_s);
void swi_groups_forget_before(sw_cluster *cluster, double end_s);

/* pods.c */
bool swi_pod_read_as_stated(const sw_pod *given, sw_pod *pod);
/* Without the rates that are believed on no node. */
bool swi_pod_read(const sw_pod *given, sw_pod *pod);
const swi_survival *swi_current_survival(sw_cluster *cluster, double wall_s);

#endif
