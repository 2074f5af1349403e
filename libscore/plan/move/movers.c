#include "plan/move/movers.h"

#include <stdlib.h>

#include "state/statements.h"

/* A job is nearly finished with less than this share of its run, or this many move times, left. */
#define LEFT_SHARE_MIN 0.2
#define LEFT_MOVES_MIN 10
#define OVERRUN_FACTOR 2

static double left_s(sw_cluster *cluster, const swi_pod *pod, const sw_move_request *request)
{
    double age_s = swi_max(swi_simulated_s(cluster, request->wall_s) -
                               swi_simulated_s(cluster, pod->booking.start_wall_s),
                           0);
    /* Well past its expected end, it is like any pod of its age. */
    if (age_s < OVERRUN_FACTOR * pod->run_s)
        return age_s > (1 - LEFT_SHARE_MIN) * pod->run_s
                   ? 0
                   : swi_min(pod->run_s - age_s, SWI_MOVE_HORIZON_S);
    return swi_survival_left_s(swi_current_survival(cluster, request->wall_s), age_s,
                               SWI_MOVE_HORIZON_S);
}

static bool has_rested(const sw_cluster *cluster, const sw_movable_pod *movable, double wall_s)
{
    return movable->moved_wall_s == -INFINITY ||
           swi_simulated_s(cluster, wall_s) - swi_simulated_s(cluster, movable->moved_wall_s) >
               SWI_MOVE_REST_S;
}

static int by_node_and_size(const void *left, const void *right)
{
    const swi_mover *a = left, *b = right;
    if (a->from != b->from)
        return a->from->id < b->from->id ? -1 : 1;
    if (a->requests.cpu_micro != b->requests.cpu_micro)
        return a->requests.cpu_micro > b->requests.cpu_micro ? -1 : 1;
    return strcmp(a->pod.uid, b->pod.uid);
}

static size_t without_repeats(swi_mover *sorted, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || strcmp(sorted[i].pod.uid, sorted[kept - 1].pod.uid) != 0)
            sorted[kept++] = sorted[i];
    return kept;
}

sw_status swi_find_movers(sw_cluster *cluster, const sw_move_request *request, swi_mover *movers,
                          size_t *count)
{
    size_t found = 0;
    for (size_t i = 0; i < request->pod_count; i++) {
        swi_mover *mover = &movers[found];
        if (!swi_pod_read(request->pods[i].pod, &mover->pod) ||
            isnan(request->pods[i].moved_wall_s))
            return SW_EINVAL;
        swi_pod *running = swi_names_find(cluster->pods, mover->pod.uid);
        swi_node *node = running ? running->booking.node : NULL;
        if (!node || node->id == SW_NO_NODE || running->booking.daemon ||
            node->posture.state != SW_AWAKE || node->settled_wall_s > request->wall_s)
            continue;
        double run_s = left_s(cluster, running, request);
        swi_believe_on(node, &mover->pod);
        mover->index = i;
        mover->running = running;
        mover->requests = running->booking.requests;
        mover->from = node;
        mover->hours = run_s / SWI_HOUR_S;
        mover->ready = has_rested(cluster, &request->pods[i], request->wall_s) &&
                       run_s > swi_min(LEFT_MOVES_MIN * request->move_s, SWI_MOVE_HORIZON_S / 2);
        found++;
    }
    qsort(movers, found, sizeof *movers, by_node_and_size);
    *count = without_repeats(movers, found);
    return SW_OK;
}
