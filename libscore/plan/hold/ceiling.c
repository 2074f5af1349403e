/* When a job does without a larger scale for a while. */
#include "plan/hold/hold.h"
#include "state/gangs.h"

/* If the pods of a larger scale have not come within this and a node's wake, the cluster has no
 * room for them, and the job goes back to the size that it had. */
#define PODS_COME_WITHIN_S 900
#define PODS_COME_WITHIN_WALL_S 10 /* They come no sooner for a fast clock. */
/* It then keeps to that size for so long, as it does after giving room back to another pod. Each
 * try costs it a resume. */
#define CEILING_KEPT_S (2 * SWI_HOUR_S)

static void set_ceiling(swi_job *job, int scale, double now_s)
{
    job->ceiling = scale;
    job->ceiling_until_s = now_s + CEILING_KEPT_S;
}

double swi_pods_due_s(sw_cluster *cluster, const swi_job *job)
{
    double within_s = swi_max(PODS_COME_WITHIN_S, PODS_COME_WITHIN_WALL_S * cluster->clock.speed);
    return job->progress.asked_s + within_s + swi_longest_wake_s(cluster);
}

int swi_scale_ceiling(const swi_question *question, swi_job *job)
{
    int has = (int)swi_max(job->progress.scale, 1), most = job->freedom.max_scale;
    if (job->progress.asked_scale > has && question->now_s > swi_pods_due_s(question->cluster, job))
        set_ceiling(job, has, question->now_s);
    return question->now_s < job->ceiling_until_s && job->ceiling < most ? job->ceiling : most;
}

/* NULL unless the gang is above its own size, on nodes that no autoscaler adds to. */
static swi_hold *large_job_of(const sw_cluster *cluster, const swi_gang *gang)
{
    swi_hold *hold = swi_names_find(cluster->holds.by_uid, gang->key.name);
    return hold && hold->job && hold->under_review && hold->job->scale > 1 && !hold->grew_at ? hold
                                                                                             : NULL;
}

bool swi_any_job_is_large(const sw_cluster *cluster)
{
    SWI_EACH(const swi_gang, gang, cluster->gangs)
        if (large_job_of(cluster, gang))
            return true;
    return false;
}

void swi_shrink_jobs_in(sw_cluster *cluster, const swi_pool *pool)
{
    double now_s = cluster->calendar.now_s;
    SWI_EACH(const swi_gang, gang, cluster->gangs) {
        swi_hold *hold = large_job_of(cluster, gang);
        if (!hold || (hold->job->ceiling == 1 && now_s < hold->job->ceiling_until_s))
            continue;
        const swi_pod *pod = gang->pods;
        while (pod && !swi_pool_has(cluster, pool, pod->booking.node))
            pod = pod->gang_next;
        if (pod) {
            set_ceiling(hold->job, 1, now_s);
            swi_hold_review_at(cluster, hold, now_s);
        }
    }
}
