/* Keeps the calendar up, as bookings come and go and as time passes. */
#include <stdlib.h>

#include <utlist.h>

#include "state/pools.h"
#include "state/services.h"

/* A pod that overruns is given a quarter of its age again, each time that half of that is up. */
#define OVERRUN_SHARE 0.25
/* A live timer fires a little late, which must not cost a pod the room next to its own. */
#define LATE_WALL_S 2
/* Another process made the claim, and its clock may be ahead. */
#define SKEW_WALL_S 5
#define MILLI 1e3

static double grace_s(const sw_cluster *cluster, double run_s)
{
    return swi_min(LATE_WALL_S * swi_max(cluster->clock.speed, 1), swi_min(run_s / 10, 150));
}

/* How much of a run takes up room. */
static double room_s_of(const sw_cluster *cluster, double run_s)
{
    return run_s - grace_s(cluster, run_s);
}

static swi_cells cells_between(const swi_calendar *calendar, double start_s, double end_s)
{
    double first = floor((start_s - calendar->origin_s) / SWI_CELL_S + 1e-6);
    double end = swi_max(ceil((end_s - calendar->origin_s) / SWI_CELL_S - 1e-6), first + 1);
    return (swi_cells){(size_t)swi_clamp(first, 0, SWI_WINDOW_CELLS),
                       (size_t)swi_clamp(end, 0, SWI_WINDOW_CELLS)};
}

swi_cells swi_cells_of(const sw_cluster *cluster, double start_s, double run_s)
{
    return cells_between(&cluster->calendar, start_s, start_s + room_s_of(cluster, run_s));
}

/* A booking as it stands now, and when to look at it again. */
typedef struct {
    double start_s, end_s, due_s;
} standing;

static standing standing_of(const sw_cluster *cluster, const swi_booking *booking)
{
    double now_s = cluster->calendar.now_s, room_s = room_s_of(cluster, booking->run_s);
    double start_s = swi_simulated_s(cluster, booking->start_wall_s);
    if (booking->kind == SWI_CLAIMED)
        return (standing){start_s, INFINITY, INFINITY};
    if (booking->kind == SWI_PLANNED) {
        /* A pod that has not started yet still needs all of its time. */
        start_s = swi_max(start_s, now_s);
        return (standing){start_s, start_s + room_s, swi_cell_start_s(start_s) + SWI_CELL_S};
    }
    double overdue_s = start_s + booking->run_s + grace_s(cluster, booking->run_s);
    if (now_s < overdue_s)
        return (standing){-INFINITY, start_s + room_s, overdue_s};
    double more_s = OVERRUN_SHARE * (now_s - start_s);
    return (standing){-INFINITY, now_s + more_s, now_s + more_s / 2};
}

static void find_cells(sw_cluster *cluster, swi_booking *booking)
{
    swi_calendar *calendar = &cluster->calendar;
    standing now = standing_of(cluster, booking);
    double due_wall_s = swi_min(sw_clock_wall_s(&cluster->clock, now.due_s), booking->until_wall_s);
    booking->takes_room_now = booking->kind == SWI_RUNNING;
    if (booking->kind == SWI_CLAIMED) {
        double from_wall_s = booking->start_wall_s - SKEW_WALL_S;
        booking->takes_room_now = from_wall_s <= calendar->wall_s;
        if (booking->takes_room_now)
            now.start_s = -INFINITY;
        else
            due_wall_s = swi_min(from_wall_s, due_wall_s);
    }
    booking->cells = cells_between(
        calendar, now.start_s, swi_min(now.end_s, swi_simulated_s(cluster, booking->until_wall_s)));
    /* Rounding must not make it due again at once, unless it is over. */
    if (booking->until_wall_s > calendar->wall_s)
        due_wall_s = swi_max(due_wall_s, nextafter(calendar->wall_s, INFINITY));
    if (due_wall_s < INFINITY)
        swi_heap_put(&calendar->agenda, &booking->due, due_wall_s);
}

void swi_row_add(swi_row *row, swi_cells cells, double amount)
{
    if (cells.first == 0 && cells.end == SWI_WINDOW_CELLS)
        row->always += amount;
    else if (amount != 0)
        for (size_t cell = cells.first; cell < cells.end; cell++)
            row->cells[cell] += amount;
}

void swi_line_lay(swi_line *line, const swi_booking *booking, int sign)
{
    swi_size size = swi_size_of(&booking->requests);
    for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++)
        swi_row_add(&line->of[r], booking->cells, size.of[r] * booking->pods * sign);
}

/* Pods end, but others take their place, so the nodes' present draw is taken to stay. The site's
 * row has the pods that come and go as planned. */
static void lay_draw(const swi_booking *booking, int sign)
{
    swi_site *site = booking->node->site;
    if (!booking->shifted || !site)
        return;
    double milliwatts = round(booking->watts * MILLI) * booking->pods * sign;
    swi_row_add(&site->shifted_mw, booking->cells, milliwatts);
    if (booking->kind == SWI_RUNNING)
        site->shifted_mw.always -= milliwatts;
    site->shifted_count += sign;
}

void swi_calendar_count_draw(const swi_node *node, int sign)
{
    for (const swi_booking *booking = node->bookings; booking; booking = booking->next)
        lay_draw(booking, sign);
}

static void lay(sw_cluster *cluster, const swi_booking *booking, int sign)
{
    swi_node *node = booking->node;
    if (booking->takes_room_now)
        swi_resources_add(booking->kind == SWI_RUNNING ? &node->requested : &node->claimed,
                          &booking->requests, booking->pods * sign);
    if (booking->kind == SWI_RUNNING && !booking->daemon)
        node->tenants += (uint32_t)(booking->pods * sign);
    node->planned_count += (booking->kind == SWI_PLANNED) * sign;
    if (node->line)
        swi_line_lay(node->line, booking, sign);
    if (booking->limited)
        swi_row_add(&cluster->calendar.limited, booking->cells, booking->pods * sign);
    swi_pools_lay(cluster, booking, sign);
    lay_draw(booking, sign);
    swi_node_draw_changed(node);
    if (booking->shifted && node->site)
        swi_site_load_changed(cluster, node->site);
}

void swi_book(sw_cluster *cluster, swi_booking *booking, swi_node *node)
{
    booking->node = swi_node_keep(node);
    DL_APPEND(node->bookings, booking);
    DL_APPEND2(cluster->calendar.bookings[booking->kind], booking, kind_prev, kind_next);
    if (booking->service) {
        booking->service->users++;
        DL_APPEND2(booking->service->replicas, booking, replica_prev, replica_next);
    }
    find_cells(cluster, booking);
    lay(cluster, booking, +1);
    if (booking->takes_room_now)
        swi_node_changed(cluster, node);
}

void swi_cancel(sw_cluster *cluster, swi_booking *booking)
{
    swi_node *node = booking->node;
    if (!node)
        return;
    lay(cluster, booking, -1);
    swi_heap_remove(&cluster->calendar.agenda, &booking->due);
    DL_DELETE(node->bookings, booking);
    DL_DELETE2(cluster->calendar.bookings[booking->kind], booking, kind_prev, kind_next);
    if (booking->service)
        DL_DELETE2(booking->service->replicas, booking, replica_prev, replica_next);
    swi_service_let_go(cluster, booking->service);
    booking->node = NULL;
    if (booking->takes_room_now)
        swi_node_changed(cluster, node);
    swi_node_let_go(cluster, node);
}

static void refresh(sw_cluster *cluster, swi_booking *booking)
{
    bool took_room = booking->takes_room_now;
    lay(cluster, booking, -1);
    swi_heap_remove(&cluster->calendar.agenda, &booking->due);
    find_cells(cluster, booking);
    lay(cluster, booking, +1);
    if (booking->takes_room_now != took_room)
        swi_node_changed(cluster, booking->node);
}

void swi_booking_set_run(sw_cluster *cluster, swi_booking *booked, double run_s)
{
    if (run_s == booked->run_s)
        return;
    booked->run_s = run_s;
    refresh(cluster, booked);
}

void swi_booking_set_tenure(const sw_cluster *cluster, swi_booking *booked, swi_tenure tenure)
{
    if (tenure == booked->tenure)
        return;
    booked->tenure = tenure;
    swi_node_draw_changed(booked->node);
    if (booked->node->site && swi_is_limited(&booked->node->site->outlook))
        swi_site_load_changed(cluster, booked->node->site);
}

/* Lines that are still needed are made again when they are next asked for. */
static void move_window(sw_cluster *cluster)
{
    swi_calendar *calendar = &cluster->calendar;
    calendar->origin_s = swi_cell_start_s(calendar->now_s) - SW_SLOT_S;
    swi_fleet_changed(cluster);
    SWI_EACH(swi_node, node, cluster->nodes) {
        free(node->line);
        node->line = NULL;
        for (swi_booking *booking = node->bookings; booking; booking = booking->next)
            refresh(cluster, booking);
    }
    swi_tenants_forget(cluster, calendar->now_s);
}

void swi_calendar_outdate(swi_calendar *calendar)
{
    calendar->origin_s = INFINITY;
}

void swi_calendar_advance(sw_cluster *cluster, double wall_s)
{
    swi_calendar *calendar = &cluster->calendar;
    calendar->wall_s = wall_s;
    calendar->now_s = swi_simulated_s(cluster, wall_s);
    if (!swi_within(calendar->now_s - calendar->origin_s, 0, SWI_WINDOW_SPARE_CELLS * SWI_CELL_S))
        move_window(cluster);
    calendar->present = (size_t)swi_clamp((calendar->now_s - calendar->origin_s) / SWI_CELL_S, 0,
                                          SWI_WINDOW_SPARE_CELLS);
    while (calendar->agenda.first && calendar->agenda.first->key <= wall_s) {
        swi_booking *booking = SWI_OWNER(calendar->agenda.first, swi_booking, due);
        if (booking->until_wall_s <= wall_s)
            swi_cancel(cluster, booking);
        else
            refresh(cluster, booking);
    }
}

static const swi_line *line_of(swi_node *node)
{
    if (!node->line && (node->line = calloc(1, sizeof *node->line)))
        for (const swi_booking *booking = node->bookings; booking; booking = booking->next)
            swi_line_lay(node->line, booking, +1);
    return node->line;
}

int swi_pods_that_fit(swi_node *node, const swi_resources *requests, swi_cells cells, int wanted)
{
    const swi_line *line = line_of(node);
    if (!line)
        return 0;
    swi_size size = swi_size_of(requests), capacity = swi_size_of(&node->allocatable);
    double count = wanted;
    for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++) {
        const swi_row *row = &line->of[r];
        double free_always = capacity.of[r] - row->always, each = size.of[r];
        for (size_t cell = cells.first; each > 0 && cell < cells.end; cell++) {
            double left = free_always - row->cells[cell];
            if (left < each)
                return 0;
            if (left < count * each)
                count = floor(left / each);
        }
    }
    return (int)count;
}

void swi_add_pods_that_fit(swi_node *node, const swi_resources *requests, swi_cells cells,
                           float *counts)
{
    const swi_line *line = line_of(node);
    swi_size size = swi_size_of(requests), capacity = swi_size_of(&node->allocatable);
    for (size_t cell = cells.first; line && cell < cells.end; cell++) {
        double count = SW_PODS_MAX;
        for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++) {
            double left = capacity.of[r] - line->of[r].always - line->of[r].cells[cell];
            count = left < count * size.of[r] ? swi_max(left, 0) / size.of[r] : count;
        }
        counts[cell - cells.first] += count >= 1 ? (float)(int)count : 0;
    }
}

bool swi_may_ever_fit(swi_node *node, const swi_resources *requests)
{
    const swi_line *line = line_of(node);
    swi_size size = swi_size_of(requests), left = swi_size_of(&node->allocatable);
    for (size_t r = 0; line && r < SWI_RESOURCE_COUNT; r++)
        left.of[r] = swi_max(left.of[r] - line->of[r].always, 0);
    return swi_size_within(&size, &left);
}

int swi_pods_that_fit_now(const sw_cluster *cluster, const swi_node *node,
                          const swi_resources *requests, int wanted)
{
    swi_size size = swi_size_of(requests), left = swi_free_size(swi_room_of(cluster, node));
    double count = wanted;
    for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++)
        if (size.of[r] > 0)
            count = swi_clamp(left.of[r] / size.of[r], 0, count);
    return (int)count;
}

double swi_busy_until_s(const sw_cluster *cluster, const swi_node *node, double start_s)
{
    double until_s = start_s;
    for (const swi_booking *booking = node->bookings; booking; booking = booking->next) {
        standing stay = standing_of(cluster, booking);
        if (!booking->daemon && stay.start_s <= start_s)
            until_s = swi_max(stay.end_s, until_s);
    }
    return until_s;
}

void swi_booked_draw(const sw_cluster *cluster, const swi_site *site, float draw_w[SWI_CELLS_MAX])
{
    const swi_calendar *calendar = &cluster->calendar;
    bool by_node = swi_is_limited(&site->outlook);
    const swi_row *row =
        by_node ? swi_site_draw_w(cluster, swi_entry_of(cluster, site)->site) : &site->shifted_mw;
    double unit_w = by_node ? site->outlook.microgrid.pue : 1 / MILLI;
    double now_w = by_node ? row->always * unit_w : swi_site_nodes_w(site) + row->always / MILLI;
    double first = (swi_outlook_start_s(&site->outlook) - calendar->origin_s) / SWI_CELL_S;
    ptrdiff_t cell = (ptrdiff_t)swi_clamp(first, -SWI_CELLS_MAX, SWI_WINDOW_CELLS);
    ptrdiff_t present = (ptrdiff_t)calendar->present, last = SWI_WINDOW_CELLS - 1;
    for (size_t i = 0; i < SWI_CELLS_MAX; i++, cell++) {
        double amount = row->cells[cell < present ? present : cell > last ? last : cell];
        draw_w[i] = (float)swi_max(now_w + amount * unit_w, 0);
    }
}
