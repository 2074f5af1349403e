/* Inside one offline run. run.c keeps time; the other files play the parts of a cluster. */
#ifndef SIMULATOR_ENGINE_ENGINE_H
#define SIMULATOR_ENGINE_ENGINE_H

#include <sunward/job.h>
#include <sunward/move.h>
#include <sunward/sleep.h>

#include "books/site_feed.h"
#include "engine/agenda.h"
#include "engine/books.h"
#include "engine/queue.h"
#include "routing/routing.h"
#include "text/names.h"

#define NO_NODE UINT32_MAX

typedef struct {
    double predicted_s;
    bool held, moving;
    uint32_t at_once_site; /* UINT32_MAX if no node had room. */
    uint32_t node;         /* Once it is placed. */
    uint32_t left_node;    /* While it moves. */
    kept_stay *stay;       /* Its latest, while it runs. Otherwise NULL. */
    uint32_t queue_kind;   /* While it is queued. */
    double moved_s;
    struct engine_job *job; /* From a job's arrival to its end. Otherwise NULL. */
} engine_pod;

typedef struct {
    sw_node report; /* As last told to libscore. */
    sw_node_id id;
    double awake_s; /* When it is or was ready. */
    bool roomier;
} engine_node;

typedef struct {
    uint32_t pod, to;
} engine_move;

typedef struct {
    bool under_way;
    size_t move; /* Among the result's data_moves. */
    double left_gb;
} engine_copy;

typedef struct {
    const scenario *scenario;
    failure *why;
    sw_policy *policy;
    sw_cluster *cluster;
    site_feed *feed;
    size_t sites_fed_at; /* The step that the cluster's sites describe. */
    books books;
    routing *routing; /* NULL without services. */
    double now_s;     /* From the scenario's start. */

    engine_node *nodes;
    uint32_t *node_of_id; /* From libscore's ids to the scenario's indexes. */
    agenda node_events;   /* Nodes that finish waking, join or leave. */
    sw_power_step *steps; /* Room for each node. NULL if none can sleep. */
    double last_sleep_plan_s, next_sleep_plan_s;

    engine_pod *pods;
    size_t next_arrival;
    name_index held;   /* The pods that libscore has held, and the jobs. */
    pod_queue *queues; /* By pinned_site. */
    uint32_t *roomier; /* The nodes where room has come free since the queues were served. */
    size_t roomier_count;
    bool jobs_shrank;       /* Since then too. */
    sw_node_id *candidates; /* Scratch, with room for each node. */
    agenda starts, endings; /* Of pods that are placed. */

    double next_move_plan_s;
    engine_move *planned; /* Their targets are not awake yet. */
    size_t planned_count, planned_capacity;
    agenda departures; /* Of moving pods from their old nodes. */

    engine_copy *copies; /* One for each data set. NULL for a workload without links. */
    size_t data_move_capacity;
    double next_data_review_s;

    const char *pod_to_explain;
    sw_decision *decision;
    bool explained;
} engine;

static inline double engine_wall_s(const engine *e)
{
    return e->scenario->start_s + e->now_s;
}

/* run.c */
bool engine_check(engine *e, sw_status status, const char *name);
bool engine_feed_sites(engine *e);
uint32_t engine_site_named(const engine *e, const char *name); /* UINT32_MAX for none. */

/* data_sets.c */
bool data_sets_add(engine *e);
bool data_sets_begin_step(engine *e);

/* limits.c */
bool limits_begin_step(engine *e);
bool limits_begin_run(engine *e); /* Once the nodes have been added. */

/* nodes.c */
bool nodes_add(engine *e);
bool nodes_report(engine *e, uint32_t node);
bool nodes_wake(engine *e, uint32_t node);      /* Harmless unless it is asleep. */
void nodes_note_room(engine *e, uint32_t node); /* Some has come free there. */
bool nodes_take_event(engine *e);
bool nodes_plan_sleep(engine *e);
void nodes_plan_sleep_soon(engine *e);

/* pods.c */
bool pods_arrive(engine *e, uint32_t pod);
bool pods_offer_waiting(engine *e);
bool pods_review_holds(engine *e);
double pods_next_review_s(const engine *e);
bool pods_start(engine *e, uint32_t pod);
void pods_end(engine *e, uint32_t pod);
/* For jobs.c. A site is its index plus 1, or 0 for any. */
sw_request pods_request(engine *e, const sw_pod *pod, uint32_t site);
bool pods_terms(const engine *e, const trace_pod *row, sw_hold_terms *terms); /* False for none. */
/* Binds it, and wakes the node. That is NO_NODE if none has room. */
bool pods_place(engine *e, uint32_t row, const sw_pod *pod, uint32_t site, uint32_t *node);
bool pods_enqueue(engine *e, uint32_t row);
kept_stay *pods_begin_stay(engine *e, uint32_t row, uint32_t member, uint32_t node, double end_s);

/* jobs.c. A start or an end that has since been put off is passed over. */
bool jobs_arrive(engine *e, uint32_t row);
bool jobs_review(engine *e, uint32_t row);
bool jobs_offer(engine *e, uint32_t row, bool *fitted); /* Clears *fitted if it lacks room. */
uint32_t jobs_queue_kind(const engine *e, uint32_t row);
bool jobs_start(engine *e, uint32_t row);
bool jobs_end(engine *e, uint32_t row); /* Whether it has ended. */

/* stores.c. Call it before anything happens in the step, so that the plan knows nothing of that. */
bool stores_plan_step(engine *e);

/* moves.c */
bool moves_plan(engine *e);
bool moves_begin_ready(engine *e);
void moves_depart(engine *e, uint32_t pod);

#endif
