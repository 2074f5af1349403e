/* Each group's finished runs. */
#include "price/prediction.h"
#include "state/state.h"

#define GROUPS_MAX 1000000

typedef struct {
    swi_fair_record record;
    sw_run *runs; /* Oldest first, and at least one. */
    size_t count;
} group;

static bool run_valid(const sw_run *run)
{
    return run && swi_is_time(run->end_s) &&
           swi_within(run->duration_s, SW_RUN_MIN_S, SW_QUANTITY_MAX) &&
           swi_is_amount(run->stated_s) && swi_within(run->input_bytes, 0, SWI_INPUT_MAX_BYTES);
}

static void forget_group(sw_cluster *cluster, group *g)
{
    free(g->runs);
    swi_fair_remove(&cluster->group_order, &cluster->groups, &g->record);
}

void swi_groups_forget_before(sw_cluster *cluster, double end_s)
{
    for (group *g = (group *)cluster->groups, *next; g; g = next) {
        next = g->record.key.hh.next;
        if (g->runs[g->count - 1].end_s < end_s)
            forget_group(cluster, g);
    }
}

/* Once a day, so that groups that never recur do not pile up. */
static void forget_old_groups(sw_cluster *cluster, double now_s)
{
    if (fabs(now_s - cluster->groups_pruned_s) < SWI_DAY_S)
        return;
    cluster->groups_pruned_s = now_s;
    swi_groups_forget_before(cluster, now_s - SW_RUNS_AGE_MAX_S);
}

/* Keeps as many of the group's newest runs as `kept` says, and appends the given ones. */
static sw_status store_runs(sw_cluster *cluster, const char *name, const char *tenant, size_t kept,
                            const sw_run *runs, size_t count)
{
    group *g = swi_names_find(cluster->groups, name);
    kept = !g ? 0 : g->count < kept ? g->count : kept;
    sw_run *all = reallocarray(NULL, kept + count, sizeof *all);
    if (all && !g)
        g = swi_fair_add(&cluster->group_order, &cluster->groups, name, tenant, sizeof *g);
    if (!all || !g) {
        free(all);
        return SW_ENOMEM;
    }
    if (kept)
        memcpy(all, g->runs + g->count - kept, kept * sizeof *all);
    memcpy(all + kept, runs, count * sizeof *all);
    free(g->runs);
    g->runs = all;
    g->count = kept + count;
    swi_fair_freshen(&g->record);
    if (swi_names_count(cluster->groups) > GROUPS_MAX)
        forget_group(cluster, swi_fair_first_to_go(&cluster->group_order));
    return SW_OK;
}

static sw_status add_run(sw_cluster *cluster, const char *name, const char *tenant,
                         const sw_run *run)
{
    if (!cluster || !swi_name_valid(name) || !run_valid(run))
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    forget_old_groups(cluster, run->end_s);
    sw_status status = store_runs(cluster, name, tenant, SW_RUNS_MAX - 1, run, 1);
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

sw_status sw_cluster_add_run(sw_cluster *cluster, const char *name, const sw_run *run)
{
    return add_run(cluster, name, NULL, run);
}

sw_status sw_cluster_add_pod_run(sw_cluster *cluster, const sw_pod *given, const sw_run *run)
{
    sw_pod pod;
    return swi_pod_read(given, &pod) ? add_run(cluster, pod.group, pod.tenant, run) : SW_EINVAL;
}

sw_status sw_cluster_set_runs(sw_cluster *cluster, const char *name, const sw_run *runs,
                              size_t count)
{
    if (!cluster || !swi_name_valid(name) || (count && !runs))
        return SW_EINVAL;
    for (size_t i = 0; i < count; i++)
        if (!run_valid(&runs[i]))
            return SW_EINVAL;
    size_t skipped = count > SW_RUNS_MAX ? count - SW_RUNS_MAX : 0;

    pthread_mutex_lock(&cluster->lock);
    if (count)
        forget_old_groups(cluster, runs[count - 1].end_s);
    sw_status status = SW_OK;
    group *g = swi_names_find(cluster->groups, name);
    if (count)
        status = store_runs(cluster, name, NULL, 0, runs + skipped, count - skipped);
    else if (g)
        forget_group(cluster, g);
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

void sw_cluster_forget_runs(sw_cluster *cluster)
{
    if (!cluster)
        return;
    pthread_mutex_lock(&cluster->lock);
    swi_groups_forget_before(cluster, INFINITY);
    pthread_mutex_unlock(&cluster->lock);
}

sw_run_prediction swi_predict(const sw_cluster *cluster, const sw_pod *pod, double now_s)
{
    const group *g = *pod->group ? swi_names_find(cluster->groups, pod->group) : NULL;
    if (!g)
        return swi_predict_run(NULL, 0, pod);
    size_t expired = 0;
    while (expired < g->count && g->runs[expired].end_s < now_s - SW_RUNS_AGE_MAX_S)
        expired++;
    return swi_predict_run(g->runs + expired, g->count - expired, pod);
}

sw_status sw_cluster_predict_run(sw_cluster *cluster, const sw_pod *given, double wall_s,
                                 sw_run_prediction *out)
{
    sw_pod pod;
    if (!cluster || !swi_pod_read(given, &pod) || !swi_is_time(wall_s) || !out)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    *out = swi_predict(cluster, &pod, sw_clock_simulated_s(&cluster->clock, wall_s));
    pthread_mutex_unlock(&cluster->lock);
    return SW_OK;
}
