#include "engine/pod_counts.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "scenario/trace_file.h"

typedef struct {
    double start_s, end_s; /* Of its first stay, and of its last. INFINITY with none. */
    double predicted_s;
    size_t last_stay;
    sw_job_progress progress; /* Of a job. */
} pod_life;

static void count_move(run_result *result, const size_t *stay_before, size_t stay)
{
    size_t in_a_day = 0;
    for (size_t move = stay; stay_before[move] != SIZE_MAX &&
                             result->stays[move].start_s > result->stays[stay].start_s - DAY_S;
         move = stay_before[move])
        in_a_day++;
    result->moves++;
    if (in_a_day > result->moves_daily_max)
        result->moves_daily_max = in_a_day;
}

/* A moving pod is on two nodes, but does its work once. */
static void count_work(const scenario *s, run_result *result, const run_stay *stay, double from_s)
{
    double hours = fmax(fmin(stay->end_s, s->duration_s) - from_s, 0) / HOUR_S;
    double core_hours = s->workload.pods[stay->pod].cpu * hours;
    result->sites[s->nodes[stay->node].site].core_hours += core_hours;
    result->totals.core_hours += core_hours;
}

/* The stays of one stretch have one start and end. */
static void follow_job(const trace_pod *job, pod_life *life, const run_stay *stay)
{
    sw_job_progress *progress = &life->progress;
    int scale = (int)stay->member / job->pods + 1;
    if (progress->scale > 0 && progress->since_s == stay->start_s) {
        progress->scale = scale > progress->scale ? scale : progress->scale;
        return;
    }
    sw_job_take_scale(progress, &job->freedom, 0, fmin(life->end_s, stay->start_s));
    sw_job_take_scale(progress, &job->freedom, scale, stay->start_s);
}

static void follow_stays(const scenario *s, run_result *result, pod_life *lives)
{
    size_t *stay_before = must_calloc(result->stay_count, sizeof *stay_before);
    for (size_t i = 0; i < result->stay_count; i++) {
        const run_stay *stay = &result->stays[i];
        pod_life *life = &lives[stay->pod];
        const trace_pod *pod = &s->workload.pods[stay->pod];
        bool is_job = trace_is_job(pod);
        stay_before[i] = life->last_stay;
        if (life->last_stay == SIZE_MAX) {
            *life = (pod_life){stay->start_s, stay->start_s, stay->predicted_s};
        } else if (!is_job) {
            count_move(result, stay_before, i);
        }
        if (is_job)
            follow_job(pod, life, stay);
        count_work(s, result, stay, is_job ? stay->start_s : fmax(stay->start_s, life->end_s));
        life->end_s = fmax(life->end_s, stay->end_s);
        life->last_stay = i;
    }
    free(stay_before);
}

/* A job that is paused when the run ends has not ended with its last stay. */
static double end_of(const trace_pod *pod, const pod_life *life)
{
    bool is_paused = pod->freedom.pausable && isfinite(life->end_s) &&
                     sw_job_done_s(&life->progress, &pod->freedom, life->end_s) <
                         pod->duration_s - JOB_WORK_ROUNDING_S;
    return is_paused ? INFINITY : life->end_s;
}

static void count_pod(const scenario *s, run_result *result, const trace_pod *pod,
                      const pod_life *life)
{
    double wait_s = fmax(fmin(life->start_s, s->duration_s) - pod->arrival_s, 0);
    double end_s = end_of(pod, life), due_s = trace_due_s(pod);
    size_t pods = (size_t)pod->pods;
    result->pods_started += life->start_s < s->duration_s ? pods : 0;
    result->pods_delayed += wait_s > 0 ? pods : 0;
    result->deadlines_missed += due_s <= s->duration_s && end_s > due_s;
    result->wait_mean_s += wait_s * pod->pods / (double)result->pods;
    result->wait_max_s = fmax(result->wait_max_s, wait_s);
    if (life->predicted_s > 0 && end_s <= s->duration_s) {
        double real_s = trace_is_job(pod) ? pod->duration_s : end_s - life->start_s;
        result->prediction_accuracy +=
            fmin(life->predicted_s, real_s) / fmax(life->predicted_s, real_s);
        result->pods_predicted++;
    }
}

void pod_counts_fill(const scenario *s, run_result *result)
{
    result->pods = trace_pod_count(&s->workload);
    pod_life *lives = must_calloc(s->workload.count, sizeof *lives);
    for (size_t i = 0; i < s->workload.count; i++)
        lives[i] = (pod_life){.start_s = INFINITY, .end_s = INFINITY, .last_stay = SIZE_MAX};

    follow_stays(s, result, lives);
    for (size_t i = 0; i < s->workload.count; i++)
        count_pod(s, result, &s->workload.pods[i], &lives[i]);
    if (result->pods_predicted)
        result->prediction_accuracy /= (double)result->pods_predicted;
    free(lives);
}
