/* What a policy is, and what it may ask. docs/developers/new-policy.md walks through writing one.
 */
#ifndef LIBSCORE_POLICIES_POLICY_H
#define LIBSCORE_POLICIES_POLICY_H

#include "state/state.h"

enum { SWI_PARAMETERS_MAX = 12 };

/* A number from `low` to `high`, or one of `choices`, whose value is its index. */
typedef struct {
    const char *name;
    double initial, low, high;
    const char *const *choices; /* Ends with NULL. */
} swi_parameter;

/* One pod, asked about at one time. */
typedef struct {
    sw_cluster *cluster;
    const sw_policy *policy;
    const sw_pod *pod;
    swi_resources requests;
    double startup_wh; /* The pod's, if it is believed. */
    sw_run_prediction prediction;
    double wall_s, now_s;     /* now_s is simulated. */
    const double *parameters; /* In the order of the policy's table. */
    /* The watts at the meter that a price is wanted for. At 0 it is that of a first watt. */
    float draw_w;
    swi_run_profile run; /* Set if the policy reads forecasts or has a watt_cost. */
} swi_question;

/* question.c */
bool swi_request_read(const sw_request *given, sw_request *request, sw_pod *pod);
/* Brings the calendar up to that time. */
swi_question swi_ask(sw_cluster *cluster, const sw_policy *policy, const sw_pod *pod,
                     double wall_s);

/* A held pod may start now, or at each five minutes on the clock up to its latest start. */
typedef struct {
    size_t count;
    double now_s, latest_s, run_s;
    double room_s; /* How much of the run needs room. */
} swi_starts;

static inline double swi_start_s(const swi_starts *starts, size_t k)
{
    return k ? swi_cell_start_s(starts->now_s) + (double)k * SWI_CELL_S : starts->now_s;
}

/* Start k on a node costs fixed[k], plus per_watt[k] for each watt that the pod adds there. */
typedef struct {
    float per_watt[SWI_CELLS_MAX], fixed[SWI_CELLS_MAX];
} swi_start_costs;

typedef struct swi_policy_kind {
    const char *name, *summary;
    swi_parameter parameters[SWI_PARAMETERS_MAX];
    /* Writes a cost for each node id: lower is better, and NaN is unknown. Of nodes that tie, the
     * fullest wins. NULL for a policy without an opinion. */
    void (*cost)(const swi_question *question, float *costs);
    /* For a policy whose cost is watts times a price: what one watt at the site's meter costs over
     * the question's run, or NaN. Such a policy also keeps a warm reserve, and moves pods. */
    float (*watt_cost)(const swi_question *question, swi_site_entry *entry);
    /* For such a policy: how much the energy of transfers between sites counts. NULL for none. */
    double (*link_weight)(const double *parameters);
    /* The cost is 100 minus the score. Otherwise scores fall with the ratio to the best cost. */
    bool costs_points;
    /* For a policy that holds pods: the costs of starting at one site, which begin as zeros. Of
     * starts that tie, the earliest wins. */
    void (*start_costs)(const swi_question *question, swi_site_entry *entry,
                        const swi_starts *starts, swi_start_costs *costs);
    /* For such a policy whose cost is the bill: the weight of each of its units. Only such a policy
     * pauses and scales jobs. */
    swi_units (*unit_weights)(const double *parameters);
    /* If set, nothing waits in a pool that congests by so many deviations: see state/demand.h. */
    double (*caution)(const double *parameters);
    /* If set, how many of its held pods may run at once. */
    double (*concurrency)(const swi_question *question);
    bool reads_forecasts;
    /* Signals that it does not read, so a site that lacks them stays known to it. */
    unsigned unread_signals;
    /* The default of the `pluginWeight` parameter: offline, the weight of the score beside the
     * stock scores. At 0 the cheapest node wins outright. */
    double plugin_weight;
} swi_policy_kind;

struct sw_policy {
    const swi_policy_kind *kind;
    double parameters[SWI_PARAMETERS_MAX];
    double plugin_weight, reserve;
};

/* Those that it goes by, with its parameters as they are. */
unsigned swi_policy_signals(const sw_policy *policy);

static inline bool swi_site_known(const swi_site_entry *entry, const sw_policy *policy,
                                  double wall_s)
{
    return swi_site_has(entry, entry->missing_signals ? swi_policy_signals(policy) : 0, wall_s);
}

/* Ways to fill in costs. Those by site leave the nodes of sites without fresh data unknown. */
void swi_cost_by_node(const swi_question *question,
                      float (*node_cost)(const swi_question *, const swi_room *), float *costs);
void swi_cost_by_site(const swi_question *question,
                      float (*site_cost)(const swi_question *, const swi_site *), float *costs);
/* The watts that the pod adds, times the policy's watt_cost. */
void swi_cost_by_watts(const swi_question *question, float *costs);
/* Adds the pod's start-up energy at its planned price, with each unit weighted. */
void swi_add_startup_cost(const swi_question *question, swi_units weights, float *costs);
/* A watt_cost: the planned price of a watt over the run, with each unit weighted. */
float swi_planned_watt_cost(const swi_question *question, swi_site_entry *entry, swi_units weights);

/* What a watt of the question's draw adds to the site's bill over the run, in each unit. */
swi_units swi_draw_watt_cost(const swi_question *question, swi_site_entry *entry);

void swi_cost_by_grid_carbon(const swi_question *question, float *costs);

/* The cores that the pod is taken to use. */
float swi_added_cpu(const swi_question *question);
/* What the pod adds on a node that is awake: without its idle share (below), and with it. */
float swi_drawn_w(const swi_question *question, const swi_node *node);
float swi_node_watts(const swi_question *question, const swi_node *node);
/* The same at the site's meter. */
float swi_node_added_w(const swi_question *question, const swi_node *node);
/* For a later start, when nobody knows what else such a node runs: what the pod is likely to add at
 * the meter, and the most that it could. A node with no id is one that is yet to come. */
float swi_likely_added_w(const sw_cluster *cluster, const swi_resources *requests,
                         const swi_node *node);
float swi_most_added_w(const sw_cluster *cluster, const swi_resources *requests,
                       const swi_node *node);

static inline float swi_weighted(swi_units weights, swi_units amounts)
{
    swi_units parts = weights * amounts;
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

/* The share of a node's CPU that is not requested. */
static inline float swi_free_cpu_share(const swi_room *room)
{
    return (float)room->free_cpu_micro * room->cpu_share_per_micro;
}

/* The share of a node that a pod takes. Even the smallest takes some. */
static inline float swi_share_of(const swi_resources *requests, const swi_room *room)
{
    float cpu = (float)requests->cpu_micro * room->cpu_share_per_micro;
    float memory = (float)requests->memory_kib * room->memory_share_per_kib;
    float share = cpu > memory ? cpu : memory;
    return share < 0.01F ? 0.01F : share < 1 ? share : 1;
}

/* The part of a node's avoidable idle power that the pod is taken to cause: its share of the room,
 * and more the emptier it leaves the node. The likelier it is then that this pod alone keeps the
 * node on. So pods pack, also against the stock scores. */
static inline float swi_idle_share_w(const swi_question *question, const swi_room *room)
{
    float share = swi_share_of(&question->requests, room), cpu = swi_free_cpu_share(room);
    float memory = (float)room->free_memory_kib * room->memory_share_per_kib;
    float left = (cpu < memory ? cpu : memory) - share;
    return room->avoidable_w * ((room->empty ? 1 : share) + 2 * share * (left > 0 ? left : 0));
}

#endif
