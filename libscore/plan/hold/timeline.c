#include "plan/hold/timeline.h"

/* Sums of floats are a little off, and an exact fit must still fit. */
#define TOLERANCE 1e-3

static size_t bounded(double cell, size_t count)
{
    return (size_t)swi_clamp(cell, 0, (double)count);
}

/* The first cell that begins at or after the time. */
static size_t cell_after(const swi_timeline *line, double time_s, size_t count)
{
    return bounded(ceil((time_s - line->origin_s) / SWI_CELL_S - 1e-6), count);
}

void swi_timeline_begin(swi_timeline *line, double now_s, double until_s)
{
    line->now_s = now_s;
    line->origin_s = swi_cell_start_s(now_s);
    line->count = cell_after(line, until_s + SWI_CELL_S, SWI_CELLS_MAX);
    memset(line->cpu, 0, (line->count + 1) * sizeof *line->cpu);
    memset(line->memory_gib, 0, (line->count + 1) * sizeof *line->memory_gib);
}

void swi_timeline_add(swi_timeline *line, swi_span span, float cpu, float memory_gib)
{
    if (span.end_s < span.start_s)
        return;
    size_t first = bounded((span.start_s - line->origin_s) / SWI_CELL_S + 1e-6, line->count);
    size_t end = cell_after(line, span.end_s, line->count);
    if (end <= first && first < line->count)
        end = first + 1;
    line->cpu[first] += cpu;
    line->cpu[end] -= cpu;
    line->memory_gib[first] += memory_gib;
    line->memory_gib[end] -= memory_gib;
}

void swi_timeline_add_node(swi_timeline *line, const sw_cluster *cluster, const swi_node *node)
{
    for (const swi_booking *booking = node->bookings; booking; booking = booking->next)
        swi_timeline_add(line, swi_booked_span(cluster, booking, line->now_s),
                         (float)swi_cpu_of(&booking->requests),
                         (float)swi_memory_gib_of(&booking->requests));
}

void swi_timeline_sum(swi_timeline *line)
{
    for (size_t cell = 1; cell < line->count; cell++) {
        line->cpu[cell] += line->cpu[cell - 1];
        line->memory_gib[cell] += line->memory_gib[cell - 1];
    }
}

void swi_timeline_filter(const swi_timeline *line, const swi_starts *starts, double cpu_limit,
                         double memory_limit_gib, bool *fits)
{
    double next_full_s = INFINITY;
    for (size_t cell = line->count; cell-- > 0;) {
        if (line->cpu[cell] > cpu_limit + TOLERANCE ||
            line->memory_gib[cell] > memory_limit_gib + TOLERANCE)
            next_full_s = line->origin_s + (double)cell * SWI_CELL_S;
        if (cell < starts->count && swi_start_s(starts, cell) + starts->room_s > next_full_s)
            fits[cell] = false;
    }
}
