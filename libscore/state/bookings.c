/* Claims on a node's room over time: running pods, and reservations for held ones. */
#include <utlist.h>

#include "state/state.h"

static void outdate_plan(const sw_cluster *cluster, const swi_node *node)
{
    if (node->site)
        swi_entry_of(cluster, node->site)->plan_current = false;
}

void swi_book(sw_cluster *cluster, swi_booking *booking, swi_node *node)
{
    booking->node = node;
    DL_APPEND(node->bookings, booking);
    if (booking->held_by) {
        DL_APPEND2(cluster->shifted, booking, shifted_prev, shifted_next);
        outdate_plan(cluster, node);
    }
    if (booking->running)
        swi_resources_add(&node->requested, &booking->requests, +1);
    node->tenants += booking->running && !booking->daemon;
    swi_node_changed(cluster, node);
}

void swi_unbook(sw_cluster *cluster, swi_booking *booking)
{
    swi_node *node = booking->node;
    if (!node)
        return;
    booking->node = NULL;
    DL_DELETE(node->bookings, booking);
    if (booking->held_by) {
        DL_DELETE2(cluster->shifted, booking, shifted_prev, shifted_next);
        outdate_plan(cluster, node);
    }
    if (booking->running)
        swi_resources_add(&node->requested, &booking->requests, -1);
    if (booking->running && !booking->daemon) {
        node->tenants--;
        node->vacated_wall_s = cluster->latest_wall_s;
    }
    swi_node_changed(cluster, node);
}

/* A pod that overruns is given a quarter of its age again. */
#define OVERRUN_SHARE 0.25

/* A live timer fires a little late, which must not cost a pod the room next to its own. */
#define LATE_WALL_S 2

static double grace_s(const sw_cluster *cluster, double run_s)
{
    return swi_min(LATE_WALL_S * swi_max(cluster->clock.speed, 1), swi_min(run_s / 10, 150));
}

double swi_booked_run_s(const sw_cluster *cluster, double run_s)
{
    return run_s - grace_s(cluster, run_s);
}

swi_span swi_booked_span(const sw_cluster *cluster, const swi_booking *booking, double now_s)
{
    double start_s = sw_clock_simulated_s(&cluster->clock, booking->start_wall_s);
    if (!booking->running)
        start_s = swi_max(start_s, now_s);
    else if (!(booking->run_s > 0))
        return (swi_span){now_s, INFINITY};
    else if (start_s + booking->run_s + grace_s(cluster, booking->run_s) <= now_s)
        return (swi_span){now_s, now_s + OVERRUN_SHARE * (now_s - start_s)};
    return (swi_span){booking->running ? now_s : start_s,
                      start_s + swi_booked_run_s(cluster, booking->run_s)};
}
