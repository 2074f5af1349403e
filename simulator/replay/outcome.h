/* What a replay saw. Times are simulated seconds from the scenario's start. */
#ifndef SIMULATOR_REPLAY_OUTCOME_H
#define SIMULATOR_REPLAY_OUTCOME_H

#include <stdio.h>

#include "engine/result.h"

/* How long after it was due something happened. */
typedef struct {
    size_t count;
    double sum_s, max_s;
} replay_lag;

typedef struct {
    size_t created, started, running, paused, done; /* Rows of the trace. */
    size_t restarts;                                /* Resumes and changes of scale. */
} replay_job_counts;

typedef struct {
    run_stay *stays; /* The caller frees these and the changes, even after a failure. */
    run_node_change *changes;
    size_t stay_count, stay_capacity, change_count;
    replay_lag create_lag; /* From a row's arrival until it was sent to the API server. */
    replay_lag bind_lag;   /* From its arrival until it was seen bound to an awake node. */
    replay_lag end_lag;    /* From the end of its work until it was seen to have ended. */
    replay_lag gang_lag;   /* Each time that only some of a gang's pods ran. */
    replay_job_counts jobs;
    size_t removed_by_others;
    bool left_objects; /* Cleaning up failed, and standard error says how to finish it. */
} replay_outcome;

void replay_lag_add(replay_lag *lag, double lag_s);

/* Takes the memory for a stay of each pod now, so that a replay which lacks it fails at its start
 * and not on its last day. */
void outcome_reserve(replay_outcome *seen, const trace *workload);
/* Returns its index. Unless it is seen to end, it outlasts the run. */
size_t outcome_begin_stay(replay_outcome *seen, const scenario *s, run_stay stay);

void outcome_print(const replay_outcome *seen, const scenario *s, double speed, FILE *to);

#endif
