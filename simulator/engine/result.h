/* What a run did, offline or live. Times are seconds from the scenario's start. */
#ifndef SIMULATOR_ENGINE_RESULT_H
#define SIMULATOR_ENGINE_RESULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <sunward/job.h>
#include <sunward/meter.h>

#include "base/failure.h"
#include "routing/service_result.h"
#include "scenario/scenario.h"

/* A pod's time on one node. A pod that moves has several, which overlap while it does. A job's pods
 * all begin new stays at each resume and change of scale. */
typedef struct {
    uint32_t pod, node; /* Indexes into the scenario's arrays. */
    double start_s;
    double end_s; /* May lie beyond the run's end, but is booked only up to it. */
    sw_usage usage;
    sw_usage transfer; /* What its links drew, at both ends. It is no part of `usage`. */
    unsigned doubts;   /* The sw_doubts for which the books ignore some of its statements. */
    uint32_t member;   /* Which of its job's pods it is. Those of higher scales come last. */

    bool held;             /* A policy made it wait. */
    uint32_t at_once_site; /* Where it would have run otherwise. */
    sw_usage saving;       /* Against that; negative if waiting cost more. */
    double predicted_s;    /* Its run time as expected on arrival; 0 if unknown. */
} run_stay;

/* A job that has run, as far as the run's end. */
typedef struct {
    uint32_t pod, site; /* Its row, and where it first ran. */
    sw_stretch *stretches;
    size_t stretch_count;
    double work_s; /* As run time at its own size. */
    sw_usage usage;
    bool saving_known; /* A policy made it wait, pause or scale, and the steps were kept. */
    sw_usage saving;   /* Its stays share it. */
} job_result;

/* A job that lacks no more work than this has ended. */
enum { JOB_WORK_ROUNDING_S = 1 };

static inline bool job_result_has_ended(const trace_pod *row, const job_result *job)
{
    return job->work_s >= row->duration_s - JOB_WORK_ROUNDING_S;
}

typedef struct {
    double time_s;
    uint32_t node;
    sw_node_state state;
} run_node_change;

typedef struct {
    uint32_t data_set, from, to; /* The last two are sites. */
    double start_s, end_s;       /* The end is NaN while it is being copied. */
} run_data_move;

/* What one namespace's links drew at one site. */
typedef struct {
    uint32_t site;
    const char *namespace_name;
    sw_usage usage;
} run_transfer;

typedef struct {
    sw_bill bill;
    double stored_wh;      /* At the step's end. */
    double demand_money;   /* The part of its bill that is a demand charge. */
    double charged_peak_w; /* What its month is charged for, so far. 0 with no charge. */
    double limit_w;        /* On its imports, or INFINITY. */
    double setpoint_w; /* What the plan had its stores take. Positive charges. NaN with no plan. */
} run_site_step;

typedef struct {
    uint32_t site;
    sw_demand_month month; /* Its times are since 1970. */
} run_demand_month;

/* The shares of the nodes' capacity that pods requested. NaN for what no node has. */
typedef struct {
    double cpu, memory, gpu;
    double fullest; /* The largest of them. */
} run_fullness;

/* What unmet load would have cost from its own grid, and the highest rates of the run. */
typedef struct {
    double carbon_g, money;
    double worst_g_per_kwh, worst_per_mwh;
} run_unmet;

/* Sums over a run, for one site or for all. */
typedef struct {
    double load_wh, generation_wh, import_wh, export_wh;
    double charge_wh, discharge_wh, loss_wh, unmet_wh, curtailed_wh;
    double carbon_g;
    double money;        /* Paid for imports, with demand_money, less export_money. */
    double export_money; /* Earned by exports. */
    double demand_money;
    double peak_import_w; /* The highest mean over a step. */
    run_unmet unmet;
    sw_usage idle, pods, other;
    double core_hours; /* Requested cores, within the run. */
    /* What was imported or unmet beyond an import limit, for how long, and the most at one site. */
    double over_limit_wh, over_limit_hours, over_limit_peak_w;
    /* Only for one site: when it was first over, and how long before that was foreseen. */
    double over_limit_first_s, over_limit_notice_s;
} run_totals;

/* These add up to the pods' energy at the meter. A part's idle draw is in the nodes' idle energy.
 */
typedef struct {
    double cpu_wh, memory_wh, disk_wh, network_wh, gpu_wh, startup_wh;
} run_components;

typedef struct {
    /* The mean, over pods, of the CPU capacity given over that asked for. A pod asks from its
     * arrival, or from its start if a policy held it. It gets none while it waits, and its share
     * on a node that is too slow for its pods. NaN without pods. */
    double quality;
    double last_end_s; /* Of the pods that started; may lie beyond the run's end. */
} run_service;

typedef struct {
    char *policy;
    run_totals totals;
    size_t pods, pods_started, pods_delayed, deadlines_missed;
    double wait_mean_s, wait_max_s;
    size_t pods_ejected;             /* Given up on, by a baseline. They never start. */
    double ejected_hours;            /* That they would have run. */
    double green_energy_coefficient; /* NaN if no energy was used. */
    size_t pods_held;
    sw_usage held_saving; /* With the jobs', whose pods count as held. */
    job_result *jobs;     /* In the order of their rows. */
    size_t job_count, jobs_shifted, job_pauses, job_rescales;
    double lost_core_hours; /* Of the totals', to jobs' resumes and inefficient scale. */
    /* Of the ended pods that had a prediction: the mean of the smaller of predicted and real run
     * time over the larger. */
    size_t pods_predicted;
    double prediction_accuracy;
    run_components components;
    run_service service;
    run_fullness fullness;
    run_demand_month *demand_months; /* Each site's are in order of time. */
    size_t demand_month_count;

    run_stay *stays; /* In order of start. A pod that never started has none. */
    size_t stay_count;
    size_t moves, moves_daily_max; /* The latter: of any one pod, in any 24 hours. */
    size_t wakes;
    double asleep_node_hours;
    run_node_change *node_changes; /* In order of time. Nodes start awake. */
    size_t node_change_count;
    sw_usage transfer;                 /* Between sites. It is a part of totals.other. */
    double transfer_gb, copied_gb;     /* The first includes the second. */
    run_transfer *namespace_transfers; /* They add up to `transfer`, but for the copies. */
    size_t namespace_transfer_count;
    run_data_move *data_moves;
    size_t data_move_count;
    uint32_t *best_data_sites; /* One for each data set, or NULL if nothing judged them. */
    service_result *services;  /* One for each service, or NULL if none ran. */
    run_totals *sites;         /* One for each site. */
    run_site_step *steps;      /* [step * site_count + site]; NULL unless asked for. */
} run_result;

/* Books stays that were seen elsewhere, as by a live replay, with the physics of an offline run.
 * Reads their pod, node, start_s and end_s, in any order. The changes of nodes that slept come in
 * order of time. */
bool result_from_history(const scenario *s, const char *policy, const run_stay *stays,
                         size_t stay_count, const run_node_change *changes, size_t change_count,
                         bool keep_steps, run_result *out, failure *why);
void result_release(run_result *result); /* Accepts a zeroed result. */

#endif
