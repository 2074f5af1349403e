#include "state/workload.h"

static int pods_that_fit(const sw_cluster *cluster, swi_node *node, const swi_booking *booking,
                         const swi_stretch *stretch, int wanted)
{
    if (wanted == 1)
        return 1;
    int count =
        booking->kind == SWI_RUNNING
            ? swi_pods_that_fit_now(cluster, node, &booking->requests, wanted)
            : swi_pods_that_fit(node, &booking->requests,
                                swi_cells_of(cluster, stretch->start_s, stretch->run_s), wanted);
    return count > 1 ? count : 1;
}

static bool book_set(swi_overlay *overlay, const swi_workload *workload, size_t index,
                     const swi_stretch *stretch, swi_node_chooser *choose, void *context)
{
    const sw_cluster *cluster = overlay->cluster;
    const swi_pod_set *set = &workload->sets[index];
    swi_booking booking = {.kind = workload->kind,
                           .requests = set->requests,
                           .start_wall_s = sw_clock_wall_s(&cluster->clock, stretch->start_s),
                           .run_s = stretch->run_s,
                           .until_wall_s = INFINITY,
                           .watts = set->watts,
                           .shifted = workload->kind == SWI_PLANNED,
                           .limited = workload->limited,
                           .service = set->service};
    for (int left = set->pods * stretch->scale; left > 0; left -= booking.pods) {
        swi_node *node = choose(context, workload, index, stretch);
        if (!node || (workload->site && node->site != workload->site))
            return false;
        booking.pods = pods_that_fit(cluster, node, &booking, stretch, left);
        swi_overlay_book(overlay, &booking, node);
        if (overlay->out_of_memory)
            return false;
    }
    return true;
}

bool swi_workload_book(swi_overlay *overlay, const swi_workload *workload, swi_node_chooser *choose,
                       void *context)
{
    const swi_stretch from_now_on = {overlay->cluster->calendar.now_s, INFINITY, 1};
    const swi_stretch *row = workload->row ? workload->row : &from_now_on;
    size_t stretch_count = workload->row ? workload->stretch_count : 1;
    for (const swi_stretch *stretch = row; stretch < row + stretch_count; stretch++)
        for (size_t set = 0; set < workload->set_count; set++)
            if (!book_set(overlay, workload, set, stretch, choose, context))
                return false;
    return true;
}

swi_node *swi_choose_that_node(void *context, const swi_workload *workload, size_t set,
                               const swi_stretch *stretch)
{
    (void)workload, (void)set, (void)stretch;
    return context;
}
