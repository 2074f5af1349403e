/* Predicts a pod's run time from the finished runs of its group. */
#ifndef SUNWARD_RUNS_H
#define SUNWARD_RUNS_H

#include <sunward/cluster.h>

/* Of a group's runs, only the newest count, and only for so long. */
#define SW_RUNS_MAX 256
#define SW_RUNS_AGE_MAX_S (30 * 86400.0)
/* A shorter run is refused. */
#define SW_RUN_MIN_S 1e-3

/* A pod that ran to its end. Times are simulated. */
typedef struct {
    double end_s;
    double duration_s;
    double stated_s;    /* What it said that it would take, or 0. */
    double input_bytes; /* Or 0. */
} sw_run;

typedef enum {
    SW_RUN_UNKNOWN,
    SW_RUN_FROM_INPUT_SIZE, /* Input size over the group's median speed. */
    SW_RUN_FROM_RECENT_RUNS,
    SW_RUN_AS_STATED,
} sw_run_basis;

typedef struct {
    sw_run_basis basis;
    double expected_s; /* 0 if unknown. */
    double bound_s;    /* With a margin for error. Deadlines are planned on this. */
} sw_run_prediction;

/* Adds the group's newest run. Thread-safe, like those below. Past a million groups, the tenant
 * with the most loses its stalest. A group named TENANT/NAME belongs to that tenant. */
sw_status sw_cluster_add_run(sw_cluster *cluster, const char *group, const sw_run *run);
/* Likewise for the pod's group, which if new belongs to the pod's tenant. */
sw_status sw_cluster_add_pod_run(sw_cluster *cluster, const sw_pod *pod, const sw_run *run);
/* Replaces the group's runs, oldest first. With none, forgets the group. */
sw_status sw_cluster_set_runs(sw_cluster *cluster, const char *group, const sw_run *runs,
                              size_t count);
void sw_cluster_forget_runs(sw_cluster *cluster); /* Of every group. */
sw_status sw_cluster_predict_run(sw_cluster *cluster, const sw_pod *pod, double wall_s,
                                 sw_run_prediction *out);

#endif
